// A native <select> menu is a window of its own, which no frame shows. Just before one opens,
// have Chromium draw it inside the page instead, without moving anything around it.
(() => {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(`
    select[data-cua-menu], select[data-cua-menu]::picker(select) { appearance: base-select !important; }
    select[data-cua-menu] { align-items: center; min-block-size: 0; overflow: hidden; white-space: nowrap; }
    select[data-cua-menu]::picker(select) { color: #000; background: #fff; }
  `);

  function prepare(event) {
    const select = event.composedPath().find((node) => node instanceof HTMLSelectElement);
    if (!select || select.multiple || select.size > 1 || "cuaMenu" in select.dataset) return;
    const { offsetWidth, offsetHeight } = select;
    const { adoptedStyleSheets } = select.getRootNode();
    if (!adoptedStyleSheets.includes(sheet)) adoptedStyleSheets.push(sheet);
    select.dataset.cuaMenu = "";
    Object.assign(select.style, { boxSizing: "border-box", width: `${offsetWidth}px`, height: `${offsetHeight}px` });
    void select.offsetWidth; // Lay it out now, ahead of the event's default action.
  }

  addEventListener("pointerdown", prepare, true);
  addEventListener("keydown", (event) => (event.key === " " || event.key === "Enter" || event.altKey) && prepare(event), true);
})();

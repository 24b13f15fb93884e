import { div, h } from "../dom";

/** Move a view beside its notebook. Returns whether there is a notebook to dock to. */
export function dock(root: HTMLElement, signal: AbortSignal): boolean {
  const panel = root.closest<HTMLElement>(".jp-NotebookPanel");
  const notebook = root.closest<HTMLElement>(".jp-Notebook");
  if (!panel || !notebook || panel.querySelector(".cua-side")) return false;

  const grip = h("div", "grip", { title: "Drag to resize" });
  grip.onpointerdown = (event) => grip.setPointerCapture(event.pointerId);
  grip.onpointermove = (event) => {
    if (!grip.hasPointerCapture(event.pointerId)) return;
    const { right, width } = panel.getBoundingClientRect();
    const share = Math.max(0.2, Math.min(0.75, (right - event.clientX) / width));
    panel.style.setProperty("--cua-side", `${share * 100}%`);
  };

  const note = div("docked", "The screen is docked beside the notebook.");
  root.replaceWith(note);
  const side = h("aside", "side", { ariaLabel: "Live screen" }, grip, root);
  side.style.top = `${notebook.offsetTop}px`;
  panel.append(side);
  signal.addEventListener("abort", () => {
    side.remove();
    note.remove();
  });
  return true;
}

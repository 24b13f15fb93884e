// Where live views go on a notebook's page, and for how long.

import type { AnyModel } from "@anywidget/types";
import { h } from "./dom";
import type { Traits } from "./protocol";

/** Mount a view in each of a widget's slots, now and whenever one is shown later. */
export function fillSlots(
  token: string,
  mount: (slot: HTMLElement, signal: AbortSignal) => void,
  signal: AbortSignal,
) {
  const filled = new Map<Element, AbortController>();
  const scan = () => {
    for (const [slot, life] of filled) {
      if (slot.isConnected) continue;
      life.abort();
      filled.delete(slot);
    }
    for (const slot of document.querySelectorAll<HTMLElement>(`.cua-slot-${token}`)) {
      if (filled.has(slot)) continue;
      const life = new AbortController();
      filled.set(slot, life);
      mount(slot, AbortSignal.any([life.signal, signal]));
    }
  };
  // A slot announces itself with an empty animation, which costs less than watching the page.
  const announced = (event: AnimationEvent) => event.animationName === "cua-slot" && scan();
  document.addEventListener("animationstart", announced, { signal });
  scan();
}

export function hideRecord(token: string, signal: AbortSignal) {
  const record = `.cua-record-${token}`;
  const rule = `${record}, .jp-OutputArea-child:has(${record}) { display: none !important }`;
  const style = document.head.appendChild(h("style", "", {}, rule));
  signal.addEventListener("abort", () => style.remove());
}

interface Signal {
  connect(slot: (sender: unknown, status: string) => void): void;
  disconnect(slot: (sender: unknown, status: string) => void): void;
}

/** JupyterLab tells a widget nothing when its kernel goes, so ask the kernel's own signals. */
export function watchKernel(
  model: AnyModel<Traits>,
  on: { back: () => void; gone: () => void },
  signal: AbortSignal,
) {
  const { kernel } = model.widget_manager as { kernel?: Record<string, Signal | undefined> };
  const changed = (_: unknown, status = "dead") => {
    if (["restarting", "autorestarting", "dead"].includes(status)) on.gone();
    const link = ["connected", "connecting", "disconnected"].indexOf(status);
    if (link >= 0) document.body.toggleAttribute(`data-cua-offline`, link > 0);
    if (link === 0) on.back();
  };
  for (const name of ["statusChanged", "connectionStatusChanged", "disposed"]) {
    kernel?.[name]?.connect(changed);
    signal.addEventListener("abort", () => kernel?.[name]?.disconnect(changed));
  }
  signal.addEventListener("abort", () => document.body.removeAttribute("data-cua-offline"));
}

/** Put code in a new cell below the one that holds `anchor`. Resolves to whether that worked. */
export async function insertCell(anchor: HTMLElement, code: string): Promise<boolean> {
  const cell = anchor.closest<HTMLElement>(".jp-Cell");
  const insert = anchor
    .closest(".jp-NotebookPanel")
    ?.querySelector<HTMLElement>('[data-command="notebook:insert-cell-below"]');
  if (!cell || !insert || !cell.classList.contains("jp-mod-active")) return false;
  const following = cell.nextElementSibling;
  // The toolbar's buttons act on one or the other, by version.
  for (const type of ["mousedown", "click"]) {
    insert.dispatchEvent(new MouseEvent(type, { bubbles: true }));
  }
  for (let tries = 0; tries < 40; tries++) {
    await new Promise((resolve) => setTimeout(resolve, 25));
    const added = cell.nextElementSibling;
    const editor = added !== following && added?.querySelector<HTMLElement>(".cm-content");
    if (!editor) continue;
    const clipboardData = new DataTransfer();
    clipboardData.setData("text/plain", code);
    editor.focus();
    editor.dispatchEvent(new ClipboardEvent("paste", { clipboardData, cancelable: true }));
    return editor.textContent !== "";
  }
  return false;
}

// A stepper with no widget of its own: in a row of the table, or in an exported page.

import type { AnyModel } from "@anywidget/types";
import { Channel } from "../channel";
import { div } from "../dom";
import type { Traits } from "../protocol";
import { stepper } from "../stepper/stepper";

export type Ask = { type: string; [field: string]: any };
type Listener = (...args: unknown[]) => void;

/** As much of a widget's model as a `Channel` uses, with `answer` in the kernel's place. */
export function localModel(traits: Partial<Traits>, answer: (question: Ask) => Promise<unknown>) {
  const listeners = new Map<string, Set<Listener>>();
  const emit = (event: string, ...args: unknown[]) =>
    listeners.get(event)?.forEach((listener) => listener(...args));
  const model = {
    get: (name: keyof Traits) => traits[name],
    set(name: keyof Traits, value: unknown) {
      if (traits[name] === value) return;
      Object.assign(traits, { [name]: value });
      emit(`change:${name}`);
    },
    save_changes() {},
    on: (event: string, listener: Listener) =>
      listeners.set(event, (listeners.get(event) ?? new Set()).add(listener)),
    off: (event: string, listener: Listener) => listeners.get(event)?.delete(listener),
    send({ questions = [] }: { questions?: Ask[] }) {
      for (const { id, ...question } of questions) {
        answer(question as Ask).then(
          (value) => emit("msg:custom", { type: "reply", id, value }),
          (error: Error) => emit("msg:custom", { type: "reply", id, error: error.message }),
        );
      }
    },
  };
  return model as unknown as AnyModel<Traits>;
}

/** The stepper is built on the page, as it measures itself, and leaves it when `signal` aborts. */
export function embedStepper(host: HTMLElement, model: AnyModel<Traits>, signal: AbortSignal) {
  const root = host.appendChild(div("root"));
  stepper(root, new Channel(model, signal));
  signal.addEventListener("abort", () => root.remove());
  return root;
}

import { expect, test } from "vitest";
import { chordOf } from "./keyboard";

const none = { ctrlKey: false, altKey: false, shiftKey: false, metaKey: false, altGraph: false };

test.each([
  ["a letter is text", { key: "A", shiftKey: true }, false, null],
  ["a named key", { key: "Tab", shiftKey: true }, false, ["shift", "Tab"]],
  ["a shortcut", { key: "S", ctrlKey: true, shiftKey: true }, false, ["ctrl", "shift", "s"]],
  ["AltGr makes text", { key: "@", ctrlKey: true, altKey: true, altGraph: true }, false, null],
  ["Option makes text on a Mac", { key: "å", altKey: true }, true, null],
  ["Command is Control", { key: "c", metaKey: true }, true, ["ctrl", "c"]],
  ["a Cyrillic shortcut", { key: "с", code: "KeyC", ctrlKey: true }, false, ["ctrl", "c"]],
  ["a modifier alone", { key: "Control", ctrlKey: true }, false, null],
])("%s", (_, press, mac, chord) => {
  expect(chordOf({ ...none, code: "", ...press }, mac)).toEqual(chord);
});

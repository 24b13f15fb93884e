import { expect, test } from "vitest";
import { Channel } from "../channel";
import { localModel } from "./embedded";

const connect = (answer: Parameters<typeof localModel>[1]) =>
  new Channel(localModel({ index: 0 }, answer), new AbortController().signal);

test("each question gets its own answer, in whatever order they come", async () => {
  const channel = connect(({ wait }) => new Promise((done) => setTimeout(done, wait, wait)));
  const answers = [channel.ask("slow", { wait: 20 }), channel.ask("quick", { wait: 1 })];
  expect(await Promise.all(answers)).toEqual([20, 1]);
});

test("a failed answer rejects with its message", async () => {
  const channel = connect(() => Promise.reject(new Error("No picture.")));
  await expect(channel.ask("picture")).rejects.toThrow("No picture.");
});

test("a trait tells its followers only when it changes", () => {
  const channel = connect(async () => null);
  const seen: number[] = [];
  channel.follow("index", (index) => seen.push(index));
  for (const index of [3, 3, 1]) channel.set("index", index);
  expect(seen).toEqual([0, 3, 1]);
});

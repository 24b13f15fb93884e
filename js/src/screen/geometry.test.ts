import fc from "fast-check";
import { expect, test } from "vitest";
import type { Point, Size } from "../protocol";
import { Notches, toFraction, toScreen } from "./geometry";

fc.configureGlobal({ seed: 1 });

const side = fc.integer({ min: 320, max: 8192 });
const length = (min: number) => fc.double({ min, max: 4000, noNaN: true });
const box = fc.record({
  left: length(-4000),
  top: length(-4000),
  width: length(40),
  height: length(40),
});

test("a click on a pixel's mark lands on that pixel at any scale", () => {
  fc.assert(
    fc.property(side, side, fc.nat(), fc.nat(), box, (width, height, i, j, shown) => {
      const size: Size = [width, height];
      const pixel: Point = [i % width, j % height];
      const [x, y] = toFraction(pixel, size);
      const onPage: Point = [shown.left + x * shown.width, shown.top + y * shown.height];
      expect(toScreen(onPage, shown, size)).toEqual(pixel);
    }),
  );
});

test("a drag past the edge stays on the screen", () => {
  const shown = { left: 10, top: 10, width: 512, height: 384 };
  expect(toScreen([-50, 9999], shown, [1024, 768])).toEqual([0, 767]);
});

test("small wheel movements add up, and turning back starts afresh", () => {
  const wheel = new Notches();
  expect([40, 40, 40, -90, -20].map((delta) => wheel.add(delta, false))).toEqual([0, 0, 1, 0, -1]);
  expect(new Notches().add(6, true)).toBe(2);
});

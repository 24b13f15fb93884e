import type { Point, Size } from "../protocol";

export type Box = { left: number; top: number; width: number; height: number };

/** The screen pixel under a point of the page, however the picture is scaled. */
export function toScreen([x, y]: Point, box: Box, [width, height]: Size): Point {
  const along = (offset: number, shown: number, real: number) =>
    Math.max(0, Math.min(real - 1, Math.floor((offset / shown) * real)));
  return [along(x - box.left, box.width, width), along(y - box.top, box.height, height)];
}

/** Where the middle of a screen pixel lies in the picture, from 0 to 1. */
export function toFraction([x, y]: Point, [width, height]: Size): Point {
  return [(x + 0.5) / width, (y + 0.5) / height];
}

export function place(element: HTMLElement, point: Point, size: Size) {
  const [x, y] = toFraction(point, size);
  Object.assign(element.style, { left: `${x * 100}%`, top: `${y * 100}%` });
}

/** Give a `.cua-frame` the shape of a screen. */
export function shape(element: HTMLElement, [width, height]: Size) {
  element.style.setProperty("--width", `${width}`);
  element.style.setProperty("--height", `${height}`);
}

const PIXELS_PER_NOTCH = 100;

/** Adds a touchpad's many small movements up to whole notches of a wheel. */
export class Notches {
  private rest = 0;

  add(delta: number, inLines: boolean): number {
    if (delta * this.rest < 0) this.rest = 0;
    this.rest += inLines ? delta / 3 : delta / PIXELS_PER_NOTCH;
    const whole = Math.trunc(this.rest);
    this.rest -= whole;
    return whole || 0;
  }
}

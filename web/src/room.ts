// How much room a figure has. Python chooses the most detailed one that stays readable in it.

import { isProjecting } from "./projector";

/** The width and height in pixels, and the smallest size of text. */
export type Room = [number, number, number];
export type Size = "wide" | "narrow";

const narrow = matchMedia("(max-width: 700px)");

/** Which of the two prepared figures suits this window. */
export const sizeNow = (): Size => (narrow.matches ? "narrow" : "wide");

export function onResize(listener: () => unknown) {
  narrow.addEventListener("change", listener);
}

export function roomIn(element: HTMLElement): Room {
  if (isProjecting()) return [innerWidth - 40, 0.55 * innerHeight, 14];
  const width = element.clientWidth || innerWidth - 24;
  return [width, narrow.matches ? 450 : Math.max(340, 0.5 * innerHeight), 10.5];
}

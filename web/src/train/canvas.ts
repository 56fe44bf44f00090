// What the Train view's pictures share: a sharp canvas, the page's colours, and little maps.

import { h } from "../dom";

export type Pen = CanvasRenderingContext2D;
export type Point = [x: number, y: number];

const CLASS_COLOURS = 8; // train.css has --class-0 to --class-7
const MAX_UNZOOMED_FONT = 20; // pixels; when the page's type is larger, the pictures grow with it

/** A canvas that is never shown, for reading colours and for making images. */
const scratch = h("canvas").getContext("2d", { willReadFrequently: true }) as Pen;
const colours = new Map<string, string>();
export const darkMode = matchMedia("(prefers-color-scheme: dark)");
darkMode.addEventListener("change", () => colours.clear());

/** A colour of the style sheets, as #rrggbb. */
export function colour(name: string): string {
  if (!colours.has(name)) {
    scratch.fillStyle = getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
    colours.set(name, scratch.fillStyle);
  }
  return colours.get(name) ?? "";
}

/**
 * A canvas that stays sharp at any size. `name` is its class, and `label` is for screen readers.
 */
export class Canvas {
  readonly element: HTMLCanvasElement;
  private size = { width: 0, height: 0 };
  private zoom = 1;

  constructor(name: string, label: string, resized: () => unknown) {
    this.element = h("canvas", { class: name, role: "img", "aria-label": label });
    new ResizeObserver(([entry]) => {
      this.size = entry?.contentRect ?? this.size;
      const fontSize = Number.parseFloat(getComputedStyle(document.documentElement).fontSize);
      this.zoom = Math.max(1, fontSize / MAX_UNZOOMED_FONT);
      resized();
    }).observe(this.element);
  }

  /** Where a pointer is, in the pen's units. */
  placeOf({ offsetX, offsetY }: MouseEvent): Point {
    return [offsetX / this.zoom, offsetY / this.zoom];
  }

  /** Clear it, and return a pen and the size in its units: CSS pixels, or more on a projector. */
  begin() {
    const width = this.size.width / this.zoom;
    const height = this.size.height / this.zoom;
    const across = Math.round(this.size.width * devicePixelRatio);
    const down = Math.round(this.size.height * devicePixelRatio);
    if (this.element.width !== across || this.element.height !== down) {
      Object.assign(this.element, { width: across, height: down });
    }
    const pen = this.element.getContext("2d") as Pen;
    pen.reset();
    pen.scale(this.zoom * devicePixelRatio, this.zoom * devicePixelRatio);
    pen.font = "12px system-ui, sans-serif";
    pen.textBaseline = "middle";
    return { pen, width, height };
  }
}

/** Write text in the colour named `ink`. It is squeezed if it is wider than `room`. */
export function write(
  pen: Pen,
  text: string,
  x: number,
  y: number,
  align: CanvasTextAlign = "center",
  ink = "grey",
  room?: number,
) {
  pen.fillStyle = colour(ink);
  pen.textAlign = align;
  pen.fillText(text, x, y, room);
}

/** Draw a line through the points, in the colour named `ink`. */
export function polyline(
  pen: Pen,
  points: Point[],
  ink: string,
  width: number,
  dash: number[] = [],
) {
  pen.beginPath();
  for (const [x, y] of points) pen.lineTo(x, y);
  Object.assign(pen, { strokeStyle: colour(ink), lineWidth: width });
  pen.setLineDash(dash);
  pen.stroke();
}

/** A number in few characters, such as −0.123 or 4.5e-6. What Python sends as null is ∞. */
export function short(x: number | null | undefined, digits = 3) {
  if (typeof x !== "number") return "∞";
  const rounded = String(Number(x.toPrecision(digits)));
  const tooLong = /^0\.000.*|^\d{6,}/; // as 0.000123 and 123000 are
  return rounded.replace(tooLong, x.toExponential(1)).replace(/^-/, "−");
}

export const bytesOf = (base64: string) => {
  const text = atob(base64);
  return Uint8Array.from({ length: text.length }, (_, i) => text.charCodeAt(i));
};

/**
 * An image whose pixel i has the colour of class `kind(i)`, and the opacity `strength(i)` out of
 * 255. The next call draws over it.
 */
export function tinted(
  width: number,
  height: number,
  kind: (i: number) => number,
  strength: (i: number) => number,
) {
  const inks = Array.from({ length: CLASS_COLOURS }, (_, k) =>
    Number.parseInt(colour(`class-${k}`).slice(1), 16),
  );
  const image = new ImageData(width, height);
  for (let i = 0; i < width * height; i++) {
    const ink = inks[kind(i)] ?? 0;
    image.data[4 * i] = ink >> 16;
    image.data[4 * i + 1] = (ink >> 8) & 255;
    image.data[4 * i + 2] = ink & 255;
    image.data[4 * i + 3] = strength(i);
  }
  Object.assign(scratch.canvas, { width, height });
  scratch.putImageData(image, 0, 0);
  return scratch.canvas;
}

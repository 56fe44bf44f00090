// The network: each unit's little map, the weights between them, and each layer's gradient size.

import {
  bytesOf,
  Canvas,
  colour,
  type Pen,
  type Point,
  polyline,
  short,
  tinted,
  write,
} from "./canvas";
import type { Frame, Run } from "./types";

const NAMES_WIDTH = 58; // pixels for the names of the inputs
const BARS_HEIGHT = 84; // and for the bars
const DECADES = 7; // the bars run from 1e-6 to 10
const REACH = 9; // how near a pointer must come to a wire
const MAX_SIDE = 54; // of a unit's map
const ZERO_BYTE = 127; // stands for an output of 0 in a map

interface Unit {
  number: number; // among the inputs and all units
  name: string;
  at: Point; // the middle of its left side
  bias?: number; // its place among the weights; an input has none
}
interface Wire {
  from: Unit;
  to: Unit;
  weight: number; // its place among the weights
}

/** Returns a function that draws the map of a unit's output into a rectangle. */
export function unitMapPainter(pen: Pen, run: Run, frame: Frame) {
  const maps = bytesOf(frame.maps);
  const cells = run.grid / 2; // along each side of a map
  const level = (i: number) => (maps[i] ?? ZERO_BYTE) - ZERO_BYTE;
  const kind = (i: number) => Number(level(i) > 0);
  const allMaps = tinted(cells, maps.length / cells, kind, (i) => 1.6 * Math.abs(level(i)));
  // The maps lie one under another. Half a cell is cut off each end, or the next would blur in.
  return (unit: number, left: number, top: number, width: number, height: number) =>
    pen.drawImage(allMaps, 0, unit * cells + 0.5, cells, cells - 1, left, top, width, height);
}

/** The picture of the network. It calls `redraw` when its size or the pointer's place changes. */
export class Wiring {
  readonly canvas: Canvas;
  private units: Unit[] = [];
  private wires: Wire[] = [];
  private side = 0; // of a unit's map
  /** The place among the units or the wires of what the pointer is on. */
  pointed: { unit?: number; wire?: number } = {};

  constructor(redraw: () => unknown) {
    this.canvas = new Canvas(
      "wiring",
      "The units, the weights and each layer's gradient size",
      redraw,
    );
    const { element } = this.canvas;
    const point = (event: PointerEvent) => {
      this.pointed = this.partAt(this.canvas.placeOf(event));
      redraw();
    };
    element.addEventListener("pointermove", point);
    element.addEventListener("pointerdown", point);
    element.addEventListener("pointerleave", ({ pointerType }) => {
      if (pointerType === "mouse") this.pointed = {};
      redraw();
    });
  }

  /** The index of the unit at this place, or else of the nearest wire within reach. */
  private partAt([x, y]: Point) {
    const { side } = this;
    const unit = this.units.findIndex(
      ({ at }) => x >= at[0] && x <= at[0] + side && Math.abs(y - at[1]) <= side / 2,
    );
    if (unit >= 0) return { unit };
    const distances = this.wires.map(({ from, to }) => {
      const share = (x - from.at[0] - side) / (to.at[0] - from.at[0] - side);
      const height = from.at[1] + share * (to.at[1] - from.at[1]);
      return share < 0 || share > 1 ? Infinity : Math.abs(y - height);
    });
    const least = Math.min(...distances);
    return least < REACH ? { wire: distances.indexOf(least) } : {};
  }

  /** A sentence about the unit or the wire that the pointer is on. */
  caption(frame: Frame) {
    const unit = this.units[this.pointed.unit ?? -1];
    const wire = this.wires[this.pointed.wire ?? -1];
    if (wire)
      return `The weight from ${wire.from.name} to ${wire.to.name} is ${short(frame.weights[wire.weight])}.`;
    if (!unit) return "Point at a unit or a wire, or tap it.";
    const bias = unit.bias === undefined ? "" : ` Its bias is ${short(frame.weights[unit.bias])}.`;
    return `The large map now shows ${unit.name}.${bias}`;
  }

  /**
   * Place the units, in a column for each layer, and join them with wires. `room` is the height.
   */
  private layOut({ sizes, inputs }: Run, width: number, room: number) {
    const tallest = Math.max(...sizes);
    const rowHeight = room / tallest;
    const columnWidth = (width - NAMES_WIDTH) / sizes.length;
    this.side = Math.min(MAX_SIDE, rowHeight * 0.86, columnWidth * 0.62); // the rest is gaps
    const pitch = Math.min(this.side * 1.5, rowHeight); // from a unit to the one below
    this.units = [];
    this.wires = [];
    let place = 0; // among the weights
    let previousLayer: Unit[] = [];
    for (const [n, size] of sizes.entries()) {
      const x = NAMES_WIDTH + (n * (width - NAMES_WIDTH - this.side - 10)) / (sizes.length - 1);
      for (let j = 0; j < size; j++) {
        const name = n ? `unit ${j + 1} of layer ${n}` : (inputs[j] ?? "");
        const to: Unit = {
          number: this.units.length,
          name,
          at: [x, room / 2 + (j - (size - 1) / 2) * pitch],
        };
        for (const from of previousLayer) this.wires.push({ from, to, weight: place++ });
        if (n) to.bias = place++;
        this.units.push(to);
      }
      previousLayer = this.units.slice(-size);
    }
  }

  draw(run: Run, frame: Frame) {
    const { pen, width, height } = this.canvas.begin();
    this.layOut(run, width, height - BARS_HEIGHT);
    this.drawWires(pen, frame);
    this.drawUnits(pen, run, frame);
    const isCrowded = run.sizes.length > 5 && width < 480;
    this.drawBars(pen, frame, height - 16, isCrowded);
  }

  /** Draw each weight: thicker if it is larger, dashed if negative, and pale at a dead unit. */
  private drawWires(pen: Pen, frame: Frame) {
    for (const [i, { from, to, weight: place }] of this.wires.entries()) {
      const weight = frame.weights[place] ?? 0;
      const ends: Point[] = [[from.at[0] + this.side, from.at[1]], to.at];
      const thickness = 0.3 + 3.5 * Math.tanh(Math.abs(weight) / 3);
      let ink = weight < 0 ? "class-0" : "class-1";
      if (frame.dead[from.number] || frame.dead[to.number]) ink = "line";
      pen.globalAlpha = 0.75;
      if (i === this.pointed.wire) polyline(pen, ends, "ink", thickness + 3);
      polyline(pen, ends, ink, thickness, weight < 0 ? [6, 3] : []);
    }
    pen.globalAlpha = 1;
    pen.setLineDash([]);
  }

  private drawUnits(pen: Pen, run: Run, frame: Frame) {
    const { side } = this;
    const paintMap = unitMapPainter(pen, run, frame);
    for (const { number, name, at, bias } of this.units) {
      const [left, middle] = at;
      const top = middle - side / 2;
      const isPointed = number === this.pointed.unit;
      pen.fillStyle = colour(frame.dead[number] ? "line" : "paper");
      pen.fillRect(left, top, side, side);
      if (frame.dead[number])
        write(pen, "dead", left + side / 2, middle, "center", "ink", side - 2);
      else paintMap(number, left, top, side, side);
      pen.strokeStyle = colour(isPointed ? "ink" : "grey");
      pen.lineWidth = isPointed ? 3 : 1;
      pen.strokeRect(left, top, side, side);
      if (bias === undefined)
        write(pen, name, NAMES_WIDTH - 5, middle, "right", "ink", NAMES_WIDTH - 6);
    }
  }

  /** Draw a bar under each layer for the size of its gradient. They stand at the height `floor`. */
  private drawBars(pen: Pen, frame: Frame, floor: number, isCrowded: boolean) {
    write(pen, "gradient size", 0, floor - 24, "left", "gradient");
    write(pen, "(log scale)", 0, floor - 9, "left");
    const lefts = [...new Set(this.units.map(({ at }) => at[0]))].slice(1);
    for (const [i, size] of frame.gradients.entries()) {
      const share = size === null ? 1 : 1 + (Math.log10(size) - 1) / DECADES;
      const barHeight = Math.max(0.02, Math.min(1, share)) * (BARS_HEIGHT - 34);
      const middle = (lefts[i] ?? 0) + this.side / 2;
      pen.fillStyle = colour("gradient");
      pen.fillRect(middle - 8, floor - barHeight, 16, barHeight);
      write(pen, short(size, 2), middle, floor - barHeight - 8, "center", "gradient");
      write(pen, isCrowded ? `${i + 1}` : `layer ${i + 1}`, middle, floor + 9);
    }
  }
}

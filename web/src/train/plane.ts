// The data, over what the network predicts at each place. With one input, that is a curve.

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
import { unitMapPainter } from "./wiring";

export const MARKS = ["■", "●", "▲", "◆", "▼", "★", "✚", "✖"]; // so that classes differ without colour
const CORNERS = [4, 0, 3, 4, 3, 5, 6, 8]; // of each of those marks; the circle has none
const TURNS = [0.125, 0, 0.75, 0, 0.25, 0.75, 0, 0]; // clockwise from the right to a corner
const MARGIN = 18; // pixels for the axes, on the left and below
const REACH = 24; // how near a click must come to a point
const RADIUS = 3.6;
const CHOSEN_RADIUS = 8;
const MAX_DIGITS = 15; // about all that a float has

type Range = [low: number, high: number];

/** The part of the canvas inside the axes, and the ranges of the data that it shows. */
interface Plot {
  pen: Pen;
  right: number;
  bottom: number;
  across: Range;
  up: Range;
}

/** The picture of the data. `clicked` is told the index of a point that is clicked. */
export class Plane {
  readonly canvas: Canvas;
  chosen = -1; // the index of the point that is drawn large
  private places: Point[] = []; // of the points, as last drawn

  constructor(redraw: () => unknown, clicked: (point: number) => unknown) {
    this.canvas = new Canvas("plane", "The data points, over the network's predictions", redraw);
    this.canvas.element.addEventListener("click", (event) => {
      const [across, down] = this.canvas.placeOf(event);
      const distances = this.places.map(([x, y]) => Math.hypot(x - across, y - down));
      const least = Math.min(...distances);
      if (least < REACH) clicked(distances.indexOf(least));
    });
  }

  /** Draw the points over the network's output, or over the output of `unit` if one is given. */
  draw(run: Run, frame: Frame, unit?: number) {
    const { pen, width, height } = this.canvas.begin();
    const [across = [0, 1], up = rangeOfTargets(run)] = run.box;
    const plot: Plot = { pen, right: width - 1, bottom: height - MARGIN, across, up };
    const isCurve = !run.box[1] && !run.classes.length; // a regression on one input
    if (unit !== undefined) drawUnitMap(plot, run, frame, unit);
    else if (!isCurve) drawPredictionMap(plot, run, frame);
    this.drawPoints(plot, run);
    if (isCurve) drawPredictionCurve(plot, run, frame);
    pen.clearRect(0, plot.bottom, width, MARGIN);
    drawAxes(plot, run, height);
  }

  private drawPoints(plot: Plot, run: Run) {
    this.places = run.points.map(([x, y]) => placeIn(plot, Number(x), Number(y)));
    const targets = targetsOf(run);
    for (const [i, place] of this.places.entries()) {
      const isHeld = Boolean(run.points[i]?.at(-1));
      const radius = i === this.chosen ? CHOSEN_RADIUS : RADIUS;
      mark(plot.pen, place, kindOf(run, targets[i] ?? 0), isHeld, radius);
    }
  }
}

const targetsOf = (run: Run) => run.points.map((point) => Number(point.at(-2)));

/** The range of the targets, with a margin. It is the vertical axis when there is one input. */
function rangeOfTargets(run: Run): Range {
  const targets = targetsOf(run);
  const low = Math.min(...targets);
  const high = Math.max(...targets);
  const margin = 0.2 * (high - low);
  return [low - margin, high + margin];
}

/** Which mark a point gets: that of its class, or for a regression on two inputs, of its sign. */
function kindOf(run: Run, target: number) {
  if (run.classes.length) return target;
  return run.box[1] ? Number(target > 0) : 1;
}

/** Where on the canvas a point of the data lies. */
function placeIn({ right, bottom, across, up }: Plot, x: number, y: number): Point {
  return [
    MARGIN + ((x - across[0]) / (across[1] - across[0])) * (right - MARGIN),
    bottom - ((y - up[0]) / (up[1] - up[0])) * bottom,
  ];
}

function drawUnitMap({ pen, right, bottom }: Plot, run: Run, frame: Frame, unit: number) {
  const paintMap = unitMapPainter(pen, run, frame);
  paintMap(unit, MARGIN, 0, right - MARGIN, bottom);
}

/** Colour each place by its predicted class, more strongly where the network is surer. */
function drawPredictionMap({ pen, right, bottom }: Plot, run: Run, frame: Frame) {
  const classes = bytesOf(frame.classes);
  const strength = bytesOf(frame.strength);
  const opacity = (i: number) => 8 * Math.sqrt(strength[i] ?? 0); // at most half opaque
  const map = tinted(run.grid, run.grid, (i) => classes[i] ?? 0, opacity);
  pen.drawImage(map, MARGIN, 0, right - MARGIN, bottom);
}

function drawPredictionCurve(plot: Plot, run: Run, frame: Frame) {
  const [low, high] = plot.across;
  const x = (i: number) => low + ((i + 0.5) / run.grid) * (high - low);
  const points = frame.line.map((y, i) => placeIn(plot, x(i), y));
  polyline(plot.pen, points, "ink", 2.5);
}

/** Draw the border and both axes. It leaves the pen turned, so it comes last. */
function drawAxes({ pen, right, bottom, across, up }: Plot, run: Run, height: number) {
  Object.assign(pen, { strokeStyle: colour("line"), lineWidth: 1 });
  pen.strokeRect(MARGIN, 0.5, right - MARGIN, bottom);
  axis(pen, run.columns[0] ?? "", across, MARGIN, right, height - 8);
  pen.rotate(-Math.PI / 2);
  axis(pen, run.columns[1] ?? run.target, up, -bottom, 0, 8);
}

/** Write the name of an axis between its two ends, which get enough digits to differ. */
function axis(pen: Pen, name: string, [low, high]: Range, from: number, to: number, y: number) {
  const digits = 2 + Math.ceil(Math.log10(Math.max(-low, high, high - low) / (high - low)) || 0);
  write(pen, short(low, Math.min(digits, MAX_DIGITS)), from, y, "left");
  write(pen, name, (from + to) / 2, y, "center", "ink", (to - from) / 2);
  write(pen, short(high, Math.min(digits, MAX_DIGITS)), to, y, "right");
}

/** Draw a data point in the shape and colour of its kind. A held-out point is hollow. */
function mark(pen: Pen, [x, y]: Point, kind: number, isHeld: boolean, radius: number) {
  const corners = CORNERS[kind] ?? 0;
  pen.beginPath();
  if (!corners) pen.arc(x, y, radius, 0, 2 * Math.PI);
  for (let i = 0; i < corners; i++) {
    const angle = 2 * Math.PI * (i / corners + (TURNS[kind] ?? 0));
    const isNotch = corners > 4 && i % 2 === 1; // of a star or a cross
    const reach = radius * (isNotch ? 0.7 : 1.3);
    pen.lineTo(x + reach * Math.cos(angle), y + reach * Math.sin(angle));
  }
  pen.closePath();
  const ink = colour(`class-${kind}`);
  const paper = colour("paper");
  Object.assign(pen, {
    fillStyle: isHeld ? paper : ink,
    strokeStyle: isHeld ? ink : paper,
    lineWidth: isHeld ? 1.5 : 0.8,
  });
  pen.fill();
  pen.stroke();
}

// The training and validation loss by epoch, over those of earlier runs.

import { type Canvas, type Pen, type Point, polyline, short, write } from "./canvas";
import type { Frame } from "./types";

type Curve = Frame["curves"][number];
export interface EarlierRun {
  label: string;
  curve: Curve;
}

const LEFT = 40; // pixels to the left of the axes
const TOP = 22; // above them
const BELOW = 18; // and below them
const LEGEND_Y = 8;
const MIN_EPOCHS = 10; // on the axis
const MAX_EARLIER_LOSS = 4; // times this run's highest; an earlier run that exploded is cut off
const LOOKS: [name: string, ink: string, dash: number[]][] = [
  ["training", "value", []],
  ["validation", "ink", [5, 3]],
];

/** The colour of the i-th earlier run. The first two class colours are left to the data. */
export const inkOfEarlier = (i: number) => `class-${2 + i}`;

export function drawCurves(canvas: Canvas, frame: Frame, earlier: EarlierRun[]) {
  const { pen, width, height } = canvas.begin();
  const bottom = height - BELOW;
  const { maxEpoch, maxLoss } = limitsFor(frame, earlier);
  const at = ([epoch, loss]: Curve[number]): Point => [
    LEFT + (epoch / maxEpoch) * (width - LEFT - 2),
    bottom - Math.min(1, (loss ?? maxLoss) / maxLoss) * (bottom - TOP),
  ];
  drawAxes(pen, [width, bottom], maxEpoch, maxLoss);
  for (const [i, { curve }] of earlier.entries()) polyline(pen, curve.map(at), inkOfEarlier(i), 1);
  for (const [i, [name, ink, dash]] of LOOKS.entries()) {
    const curve = frame.curves[i] ?? [];
    if (i > 0 && !curve.length) continue; // there is no validation loss
    polyline(pen, curve.map(at), ink, 2, dash);
    const newest = curve.length ? curve.at(-1)?.[1] : frame.loss;
    const left = LEFT + (i * (width - LEFT)) / 2.15; // the second starts just before the middle
    drawLegendEntry(pen, left, `${name} ${short(newest)}`, ink, dash);
  }
}

/** Where the two axes end. */
function limitsFor(frame: Frame, earlier: EarlierRun[]) {
  const lossesOf = (curve: Curve) => curve.map(([, loss]) => loss ?? 0);
  const highest = Math.max(...frame.curves.flatMap(lossesOf), frame.loss ?? 0) || 1;
  const earlierLosses = earlier.flatMap(({ curve }) => lossesOf(curve));
  const earlierEpochs = earlier.map(({ curve }) => curve.at(-1)?.[0] ?? 0);
  return {
    maxEpoch: Math.max(frame.epochs, MIN_EPOCHS, ...earlierEpochs),
    maxLoss: Math.min(Math.max(highest, ...earlierLosses), MAX_EARLIER_LOSS * highest),
  };
}

function drawAxes(pen: Pen, [right, bottom]: Point, maxEpoch: number, maxLoss: number) {
  const corners: Point[] = [
    [LEFT, TOP],
    [LEFT, bottom],
    [right, bottom],
  ];
  polyline(pen, corners, "line", 1);
  write(pen, "loss", 0, LEGEND_Y, "left", "ink");
  write(pen, short(maxLoss, 2), LEFT - 4, TOP + 4, "right", "grey", LEFT - 4);
  write(pen, "0", LEFT - 4, bottom, "right");
  write(pen, `epoch ${maxEpoch}`, right, bottom + 10, "right");
}

/** Draw a short piece of a curve's line, and the text after it. */
function drawLegendEntry(pen: Pen, left: number, text: string, ink: string, dash: number[]) {
  const ends: Point[] = [
    [left, LEGEND_Y],
    [left + 14, LEGEND_Y],
  ];
  polyline(pen, ends, ink, 2, dash);
  write(pen, text, left + 18, LEGEND_Y, "left", ink);
}

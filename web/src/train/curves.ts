// The training and validation loss by epoch, over those of earlier runs.

import { type Canvas, polyline, short, write } from "./canvas";
import type { Frame } from "./types";

type Curve = Frame["curves"][number];
export interface EarlierRun {
  label: string;
  curve: Curve;
}

const LEFT = 40;
const LOOKS: [name: string, ink: string, dash: number[]][] = [
  ["training", "value", []],
  ["validation", "ink", [5, 3]],
];
export const inkOfEarlier = (i: number) => `class-${2 + i}`;

export function drawCurves(canvas: Canvas, frame: Frame, earlier: EarlierRun[]) {
  const { pen, width, height } = canvas.begin();
  const top = 22;
  const bottom = height - 18;
  const own = frame.curves.flat().map(([, loss]) => loss ?? 0);
  const highest = Math.max(...own, frame.loss ?? 0) || 1;
  const before = earlier.flatMap(({ curve }) => curve.map(([, loss]) => loss ?? 0));
  const most = Math.min(Math.max(highest, ...before), 4 * highest); // a run that exploded is cut off
  const last = Math.max(frame.epochs, 10, ...earlier.map(({ curve }) => curve.at(-1)?.[0] ?? 0));
  const at = ([epoch, loss]: Curve[number]): [number, number] => [
    LEFT + (epoch / last) * (width - LEFT - 2),
    bottom - Math.min(1, (loss ?? most) / most) * (bottom - top),
  ];
  polyline(
    pen,
    [
      [LEFT, top],
      [LEFT, bottom],
      [width, bottom],
    ],
    "line",
    1,
  );
  write(pen, "loss", 0, 8, "left", "ink");
  write(pen, short(most, 2), LEFT - 4, top + 4, "right", "grey", LEFT - 4);
  write(pen, "0", LEFT - 4, bottom, "right");
  write(pen, `epoch ${last}`, width, bottom + 10, "right");
  for (const [i, { curve }] of earlier.entries()) polyline(pen, curve.map(at), inkOfEarlier(i), 1);
  for (const [i, [name, ink, dash]] of LOOKS.entries()) {
    const curve = frame.curves[i] ?? [];
    if (i && !curve.length) continue;
    const left = LEFT + (i * (width - LEFT)) / 2.15;
    polyline(pen, curve.map(at), ink, 2, dash);
    polyline(
      pen,
      [
        [left, 8],
        [left + 14, 8],
      ],
      ink,
      2,
      dash,
    );
    const now = curve.length ? curve.at(-1)?.[1] : frame.loss;
    write(pen, `${name} ${short(now)}`, left + 18, 8, "left", ink);
  }
}

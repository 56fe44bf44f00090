// The training and validation loss, by epoch.

import { type Canvas, polyline, short, write } from "./canvas";
import type { Frame } from "./types";

const LEFT = 40;
const LOOKS: [string, string, number[]][] = [
  ["training", "ink", []],
  ["validation", "class-2", [5, 3]],
];

export function drawCurves(canvas: Canvas, frame: Frame) {
  const { pen, width, height } = canvas.begin();
  const [top, bottom] = [22, height - 18];
  const losses = frame.curves.flat().map(([, loss]) => loss ?? 0);
  const [most, last] = [Math.max(...losses, frame.loss ?? 0) || 1, Math.max(frame.epochs, 10)];
  const at = ([epoch, loss]: [number, number | null]): [number, number] => [
    LEFT + (epoch / last) * (width - LEFT - 2),
    bottom - ((loss ?? most) / most) * (bottom - top),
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
  LOOKS.forEach(([name, ink, dash], i) => {
    const curve = frame.curves[i] ?? [];
    const left = LEFT + (i * (width - LEFT)) / 2.15;
    if (i && !curve.length) return;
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
    write(
      pen,
      `${name} ${short(curve.length ? curve.at(-1)?.[1] : frame.loss)}`,
      left + 18,
      8,
      "left",
      ink,
    );
  });
}

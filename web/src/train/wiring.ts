// The network: each unit's little map, the weights between them, and each layer's gradient size.

import { bytesOf, type Canvas, colour, polyline, short, tinted, write } from "./canvas";
import type { Frame, Run } from "./types";

const [LABELS, BARS, DECADES] = [58, 84, 7]; // the bars run from 1e-6 to 10

export function drawWiring(canvas: Canvas, run: Run, frame: Frame) {
  const { pen, width, height } = canvas.begin();
  const { sizes } = run;
  const room = height - BARS;
  const side = Math.min(
    54,
    (room / Math.max(...sizes)) * 0.86,
    ((width - LABELS) / sizes.length) * 0.62,
  );
  const x = (n: number) => LABELS + (n * (width - LABELS - side - 10)) / (sizes.length - 1);
  const pitch = Math.min(side * 1.5, room / Math.max(...sizes));
  const y = (n: number, j: number) => room / 2 + (j - ((sizes[n] ?? 1) - 1) / 2) * pitch;
  const first = (n: number) => sizes.slice(0, n).reduce((a, b) => a + b, 0);

  let place = 0;
  for (let n = 1; n < sizes.length; n++) {
    for (let j = 0; j < (sizes[n] ?? 0); j++, place++) {
      for (let i = 0; i < (sizes[n - 1] ?? 0); i++) {
        const weight = frame.weights[place++] ?? 0;
        const isDead = frame.dead[first(n) + j] || frame.dead[first(n - 1) + i];
        const ends: [number, number][] = [
          [x(n - 1) + side, y(n - 1, i)],
          [x(n), y(n, j)],
        ];
        pen.globalAlpha = 0.75;
        const ink = isDead ? "line" : weight < 0 ? "negative" : "positive";
        polyline(
          pen,
          ends,
          ink,
          0.3 + 3.5 * Math.tanh(Math.abs(weight) / 3),
          weight < 0 ? [6, 3] : [],
        );
      }
    }
  }
  pen.globalAlpha = 1;
  pen.setLineDash([]);

  const [maps, cells] = [bytesOf(frame.maps), run.grid / 2];
  const level = (i: number) => (maps[i] ?? 127) - 127;
  const sheet = tinted(
    cells,
    maps.length / cells,
    (i) => Number(level(i) > 0),
    (i) => 1.6 * Math.abs(level(i)),
  );
  sizes.forEach((size, n) => {
    for (let j = 0; j < size; j++) {
      const [unit, top] = [first(n) + j, y(n, j) - side / 2];
      pen.fillStyle = colour(frame.dead[unit] ? "line" : "paper");
      pen.fillRect(x(n), top, side, side);
      if (frame.dead[unit]) write(pen, "dead", x(n) + side / 2, y(n, j), "center", "ink", side - 2);
      else pen.drawImage(sheet, 0, unit * cells + 0.5, cells, cells - 1, x(n), top, side, side);
      Object.assign(pen, { strokeStyle: colour("grey"), lineWidth: 1 });
      pen.strokeRect(x(n), top, side, side);
      if (!n) write(pen, run.inputs[j] ?? "", LABELS - 5, y(n, j), "right", "ink", LABELS - 6);
    }
  });

  const floor = height - 16;
  write(pen, "gradient size", 0, floor - 24, "left", "gradient");
  write(pen, "(log scale)", 0, floor - 9, "left");
  frame.gradients.forEach((size, i) => {
    const share =
      size === null ? 1 : Math.max(0.02, Math.min(1, 1 + (Math.log10(size) - 1) / DECADES));
    const [middle, tall] = [x(i + 1) + side / 2, share * (BARS - 34)];
    pen.fillStyle = colour("gradient");
    pen.fillRect(middle - 8, floor - tall, 16, tall);
    write(pen, short(size, 2), middle, floor - tall - 8, "center", "gradient");
    write(pen, sizes.length > 5 && width < 480 ? `${i + 1}` : `layer ${i + 1}`, middle, floor + 9);
  });
}

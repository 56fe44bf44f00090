// The data, over what the network predicts at each place. With one input, that is a curve.

import { bytesOf, Canvas, colour, type Pen, polyline, short, tinted, write } from "./canvas";
import type { Frame, Run } from "./types";
import { unitMaps } from "./wiring";

export const MARKS = ["■", "●", "▲", "◆", "▼", "★", "✚", "✖"]; // so that classes differ without colour
const CORNERS = [4, 0, 3, 4, 3, 5, 6, 8];
const TURNS = [0.125, 0, 0.75, 0, 0.25, 0.75, 0, 0];
const MARGIN = 18;

export class Plane {
  readonly canvas: Canvas;
  chosen = -1;
  private places: [number, number][] = [];

  constructor(redraw: () => unknown, clicked: (point: number) => unknown) {
    this.canvas = new Canvas("plane", "The data points, over the network's predictions", redraw);
    this.canvas.element.addEventListener("click", (event) => {
      const [across, down] = this.canvas.placeOf(event);
      const distances = this.places.map(([x, y]) => Math.hypot(x - across, y - down));
      const least = Math.min(...distances);
      if (least < 24) clicked(distances.indexOf(least));
    });
  }

  /** With `unit`, it shows that unit's output in place of the network's. */
  draw(run: Run, frame: Frame, unit?: number) {
    const { pen, width, height } = this.canvas.begin();
    const [right, bottom] = [width - 1, height - MARGIN];
    const targets = run.points.map((point) => Number(point.at(-2)));
    const [low, high] = [Math.min(...targets), Math.max(...targets)];
    const [across = [0, 1], up = [low - 0.2 * (high - low), high + 0.2 * (high - low)]] = run.box;
    const at = (x: number, y: number): [number, number] => [
      MARGIN + ((x - across[0]) / (across[1] - across[0])) * (right - MARGIN),
      bottom - ((y - up[0]) / (up[1] - up[0])) * bottom,
    ];
    if (unit !== undefined) {
      const cells = run.grid / 2;
      const sheet = unitMaps(run, frame);
      pen.drawImage(
        sheet,
        0,
        unit * cells + 0.5,
        cells,
        cells - 1,
        MARGIN,
        0,
        right - MARGIN,
        bottom,
      );
    } else if (run.box[1] || run.classes.length) {
      const [classes, strength] = [bytesOf(frame.classes), bytesOf(frame.strength)];
      const map = tinted(
        run.grid,
        run.grid,
        (i) => classes[i] ?? 0,
        (i) => 8 * Math.sqrt(strength[i] ?? 0),
      );
      pen.drawImage(map, MARGIN, 0, right - MARGIN, bottom);
    }
    this.places = run.points.map(([x, y]) => at(Number(x), Number(y)));
    this.places.forEach((place, i) => {
      const kind = run.classes.length
        ? (targets[i] ?? 0)
        : run.box[1]
          ? Number((targets[i] ?? 0) > 0)
          : 1;
      mark(pen, place, kind, Boolean(run.points[i]?.at(-1)), i === this.chosen ? 8 : 3.6);
    });
    if (!run.box[1] && !run.classes.length) {
      const x = (i: number) => across[0] + ((i + 0.5) / run.grid) * (across[1] - across[0]);
      polyline(
        pen,
        frame.line.map((y, i) => at(x(i), y)),
        "ink",
        2.5,
      );
    }
    pen.clearRect(0, bottom, width, MARGIN);
    Object.assign(pen, { strokeStyle: colour("line"), lineWidth: 1 });
    pen.strokeRect(MARGIN, 0.5, right - MARGIN, bottom);
    axis(pen, run.columns[0] ?? "", across, MARGIN, right, height - 8);
    pen.rotate(-Math.PI / 2);
    axis(pen, run.columns[1] ?? run.target, up, -bottom, 0, 8);
  }
}

function axis(
  pen: Pen,
  name: string,
  [low, high]: [number, number],
  from: number,
  to: number,
  y: number,
) {
  const digits = 2 + Math.ceil(Math.log10(Math.max(-low, high, high - low) / (high - low)) || 0);
  write(pen, short(low, Math.min(digits, 15)), from, y, "left");
  write(pen, name, (from + to) / 2, y, "center", "ink", (to - from) / 2);
  write(pen, short(high, Math.min(digits, 15)), to, y, "right");
}

/** A held-out point is hollow. */
function mark(pen: Pen, [x, y]: [number, number], kind: number, isHeld: boolean, radius: number) {
  const corners = CORNERS[kind] ?? 0;
  pen.beginPath();
  if (!corners) pen.arc(x, y, radius, 0, 2 * Math.PI);
  for (let i = 0; i < corners; i++) {
    const angle = 2 * Math.PI * (i / corners + (TURNS[kind] ?? 0));
    const reach = radius * (corners > 4 && i % 2 ? 0.7 : 1.3);
    pen.lineTo(x + reach * Math.cos(angle), y + reach * Math.sin(angle));
  }
  pen.closePath();
  const [ink, paper] = [colour(`class-${kind}`), colour("paper")];
  Object.assign(pen, {
    fillStyle: isHeld ? paper : ink,
    strokeStyle: isHeld ? ink : paper,
    lineWidth: isHeld ? 1.5 : 0.8,
  });
  pen.fill();
  pen.stroke();
}

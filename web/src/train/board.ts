// All that moves during a run: the three pictures, and the numbers beside them.

import { h } from "../dom";
import { Canvas, darkMode } from "./canvas";
import { drawCurves, type EarlierRun, inkOfEarlier } from "./curves";
import { MARKS, Plane } from "./plane";
import type { Frame, Run } from "./types";
import { Wiring } from "./wiring";

export interface Shown {
  run: Run;
  frame: Frame;
}

export class Board {
  private shown?: Shown;
  private earlier: EarlierRun[] = [];
  private isDue = false;
  readonly plane: Plane;
  readonly wiring = new Wiring(() => this.redraw());
  readonly curves = new Canvas("curves", "The loss by epoch", () => this.redraw());
  readonly clock = h("span", { class: "clock" });
  readonly legend = h("p", { class: "tip legend" });
  readonly caption = h("p", { class: "tip caption" });
  readonly accuracy = h("p", { class: "tip" });
  readonly earlierLegend = h("p", { class: "tip legend earlier" });

  constructor(clicked: (point: number) => unknown) {
    this.plane = new Plane(() => this.redraw(), clicked);
    darkMode.addEventListener("change", () => this.redraw());
  }

  /** Without a run, the pictures are empty, since the last ones belong to other settings. */
  follow(shown?: Shown, earlier: EarlierRun[] = []) {
    this.shown = shown;
    this.earlier = earlier;
    this.plane.chosen = -1;
    this.wiring.pointed = {};
    this.legend.replaceChildren(...(shown ? keysOf(shown.run) : []));
    const keys = earlier.map(({ label }, i) => key("―", inkOfEarlier(i), `earlier: ${label}`));
    this.earlierLegend.replaceChildren(...keys);
    this.redraw();
  }

  redraw() {
    if (this.isDue) return;
    this.isDue = true;
    requestAnimationFrame(() => {
      this.isDue = false;
      if (this.shown) this.draw(this.shown);
      else this.clear();
    });
  }

  private clear() {
    for (const canvas of [this.plane.canvas, this.wiring.canvas, this.curves]) canvas.begin();
    for (const text of [this.clock, this.caption, this.accuracy]) text.textContent = "";
  }

  private draw({ run, frame }: Shown) {
    this.wiring.draw(run, frame);
    this.plane.draw(run, frame, this.wiring.pointed.unit);
    drawCurves(this.curves, frame, this.earlier);
    this.caption.textContent = this.wiring.caption(frame);
    this.clock.textContent = `Epoch ${frame.epochs}, update ${frame.updates}`;
    const [training, held] = frame.accuracy.map((share) => `${Math.round(100 * share)}%`);
    let words = `The loss is ${run.loss}.`;
    if (training)
      words += ` It gets ${training} of the training points right${held ? `, and ${held} of the validation points` : ""}.`;
    this.accuracy.textContent = words;
  }
}

const key = (mark: string, ink: string, words: string) =>
  h(
    "span",
    {},
    h("span", { style: `color:var(--${ink})`, "aria-hidden": "true" }, mark),
    ` ${words}`,
  );

function keysOf({ classes, points, box }: Run) {
  const names = classes.length || !box[1] ? classes : ["below the mean", "above it"];
  const keys = names.map((name, k) => key(MARKS[k] ?? "", `class-${k}`, name));
  if (points.some((point) => point.at(-1))) keys.push(key("○", "grey", "validation"));
  return keys;
}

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

/** Draws the run that it follows. `clicked` is told the index of a data point that is clicked. */
export class Board {
  private shown?: Shown;
  private earlier: EarlierRun[] = [];
  private isDue = false; // a drawing is already asked for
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

  /** Show this run from now on, over the losses of earlier ones. Without a run, show nothing. */
  follow(shown?: Shown, earlier: EarlierRun[] = []) {
    this.shown = shown;
    this.earlier = earlier;
    this.plane.chosen = -1;
    this.wiring.pointed = {};
    this.legend.replaceChildren(...(shown ? legendOf(shown.run) : []));
    const entries = earlier.map(({ label }, i) =>
      legendEntry("―", inkOfEarlier(i), `earlier: ${label}`),
    );
    this.earlierLegend.replaceChildren(...entries);
    this.redraw();
  }

  /** Draw before the next paint, and only once however often this is called. */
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
    this.accuracy.textContent = lossAndAccuracy(run, frame);
  }
}

/** The sentences that name the loss function and, for classes, give the share that is right. */
function lossAndAccuracy(run: Run, frame: Frame) {
  const [training, held] = frame.accuracy.map((share) => `${Math.round(100 * share)}%`);
  const loss = `The loss is ${run.loss}.`;
  if (!training) return loss;
  const right = `It gets ${training} of the training points right`;
  if (!held) return `${loss} ${right}.`;
  return `${loss} ${right}, and ${held} of the validation points.`;
}

const legendEntry = (mark: string, ink: string, words: string) =>
  h(
    "span",
    {},
    h("span", { style: `color:var(--${ink})`, "aria-hidden": "true" }, mark),
    ` ${words}`,
  );

/** The legend of the data points. A regression on two inputs colours them by their target. */
function legendOf({ classes, points, box }: Run) {
  const names = classes.length || !box[1] ? classes : ["below the mean", "above it"];
  const entries = names.map((name, k) => legendEntry(MARKS[k] ?? "", `class-${k}`, name));
  if (points.some((point) => point.at(-1))) entries.push(legendEntry("○", "grey", "validation"));
  return entries;
}

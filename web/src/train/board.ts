// All that moves during a run: the pictures, the numbers beside them, and the diagnosis.

import { h } from "../dom";
import { Canvas, darkMode } from "./canvas";
import { drawCurves } from "./curves";
import { MARKS, Plane } from "./plane";
import type { Session } from "./session";
import type { Diagnosis } from "./types";
import { drawWiring } from "./wiring";

export class Board {
  session?: Session;
  private isDue = false;
  readonly plane: Plane;
  readonly wiring = new Canvas(
    "wiring",
    "The units, the weights and each layer's gradient size",
    () => this.redraw(),
  );
  readonly curves = new Canvas("curves", "The loss by epoch", () => this.redraw());
  readonly clock = h("span", { class: "clock" });
  readonly legend = h("p", { class: "tip legend" });
  readonly accuracy = h("p", { class: "tip" });
  readonly diagnosis = h("div", { class: "diagnosis" });

  constructor(clicked: (point: number) => unknown) {
    this.plane = new Plane(() => this.redraw(), clicked);
    darkMode.addEventListener("change", () => this.redraw());
  }

  follow(session: Session) {
    this.session = session;
    this.plane.chosen = -1;
    const { classes, points, box } = session.run;
    const names = classes.length || !box[1] ? classes : ["below the mean", "above it"];
    const keys = names.map((name, k) =>
      h("span", {}, h("span", { style: `color:var(--class-${k})` }, MARKS[k]), ` ${name}`),
    );
    this.legend.replaceChildren(
      ...keys,
      h("span", {}, points.some((point) => point.at(-1)) && "hollow: held out"),
    );
    this.redraw();
  }

  redraw() {
    if (this.isDue) return;
    this.isDue = true;
    requestAnimationFrame(() => {
      this.isDue = false;
      if (this.session) this.draw(this.session);
    });
  }

  private draw({ run, frame }: Session) {
    this.plane.draw(run, frame);
    drawWiring(this.wiring, run, frame);
    drawCurves(this.curves, frame);
    this.clock.textContent = `Epoch ${frame.epochs}, update ${frame.updates}`;
    const [training, held] = frame.accuracy.map((share) => `${Math.round(100 * share)}%`);
    const right = training ? ` Right: ${training}${held ? `, held out ${held}` : ""}.` : "";
    this.accuracy.textContent = `Loss: ${run.loss}.${right}`;
  }

  tell({ findings, notes, hasLearned }: Diagnosis) {
    const isStarting = (this.session?.frame.epochs ?? 0) < 30;
    const shown = findings.filter(({ kind }) => !(kind === "chance" && isStarting)).slice(0, 2);
    const parts = shown.map(({ problem, remedy }) =>
      h("p", {}, problem, " ", h("span", { class: "tip" }, `Try: ${remedy}`)),
    );
    const verdict = hasLearned
      ? "Healthy."
      : "Nothing is wrong with the layers, but it has not learned yet.";
    if (!parts.length)
      parts.push(
        h("p", {}, verdict, " ", hasLearned && h("span", { class: "tip" }, notes.join(" "))),
      );
    this.diagnosis.classList.toggle("alarm", shown.length > 0);
    this.diagnosis.replaceChildren(h("h2", {}, "Diagnosis"), ...parts);
  }
}

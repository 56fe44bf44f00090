// The worked pass of one data point, at the weights as they are now.

import { button, h, row } from "../dom";
import { python } from "../python/client";
import { Stepper, type Steps, wholeSolution } from "../stepper";

export class PointDialog {
  private readonly stepper = new Stepper();
  private readonly title = h("h2", { id: "point-title" });
  private readonly solution = h("div");
  readonly element: HTMLDialogElement = h(
    "dialog",
    { "aria-labelledby": "point-title" },
    row(
      this.title,
      button("Close", () => this.element.close()),
    ),
    this.stepper.element,
    this.solution,
  );

  async open(point: string, updates: number) {
    const { result } = await python.call<Steps>("training.at_point", { point });
    this.title.textContent = `Point ${point}, with the weights after ${updates} updates`;
    this.element.showModal();
    this.stepper.show(result, result.frames.length);
    this.solution.replaceChildren(h("h2", {}, "The whole pass"), wholeSolution(result.frames));
    this.stepper.element.querySelector<HTMLElement>("button.main")?.focus();
  }
}

// The worked pass of one data point, at the weights as they are now.

import { button, h, row } from "../dom";
import { python } from "../python/client";
import { Stepper, type Steps } from "../stepper";

export class PointDialog {
  private readonly stepper = new Stepper();
  private readonly title = h("h2", { id: "point-title" });
  readonly element: HTMLDialogElement = h(
    "dialog",
    { "aria-labelledby": "point-title" },
    row(
      this.title,
      button("Close", () => this.element.close()),
    ),
    this.stepper.element,
  );

  async open(point: string, updates: number) {
    const { result } = await python.call<Steps>("training.at_point", { point });
    this.title.textContent = `Point ${point}, with the weights after ${updates} updates`;
    this.element.showModal();
    this.stepper.show(result, 0);
    this.stepper.element.querySelector<HTMLElement>("button.main")?.focus();
  }
}

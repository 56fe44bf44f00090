// The worked pass of one data point, at the weights as they are now.

import { button, h, row } from "../dom";
import { Player } from "../player/player";
import type { Steps } from "../player/types";
import { python } from "../python/client";

export class PointDialog {
  private readonly player = new Player("Hide results");
  private readonly title = h("h2", { id: "point-title" });
  readonly element: HTMLDialogElement = h(
    "dialog",
    { "aria-labelledby": "point-title" },
    row(
      this.title,
      button("Close", () => this.element.close()),
    ),
    this.player.element,
  );

  constructor() {
    this.element.addEventListener("close", () => this.player.pause());
  }

  async open(point: string, updates: number) {
    const room = [Math.min(0.96 * innerWidth, 1150) - 36, 0.55 * innerHeight, 10.5];
    const { result } = await python.call<Steps>("training.at_point", { point, room });
    this.title.textContent = `Point ${point}, with the weights after ${updates} updates`;
    this.element.showModal();
    this.player.show(result, 1);
    this.player.element.querySelector<HTMLElement>("button.main")?.focus();
  }
}

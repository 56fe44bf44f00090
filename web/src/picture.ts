// A diagram from Python, in which numbers can be changed and parts lit.

import { h } from "./dom";

const [LEAST_SCALE, MOST_SCALE] = [0.78, 1.7]; // pixels for a point

export class Picture {
  readonly element = h("div", {
    class: "picture",
    role: "group",
    "aria-label": "Diagram",
    tabindex: 0,
  });
  private slots = new Map<SVGElement, string>(); // and the text that each came with

  show(svg: string) {
    this.element.innerHTML = svg; // Python has escaped the labels
    const { width, height } = (this.element.firstElementChild as SVGSVGElement).viewBox.baseVal;
    const [least, most] = [LEAST_SCALE, MOST_SCALE].map((k) => [width * k, height * k]);
    const style = `min-width:${least?.[0]}px;min-height:${least?.[1]}px;max-width:${most?.[0]}px`;
    this.element.firstElementChild?.setAttribute("style", style);
    const slots = [...this.element.querySelectorAll<SVGElement>("[data-slot]")];
    this.slots = new Map(slots.map((slot) => [slot, textOf(slot).textContent ?? ""]));
    for (const label of this.element.querySelectorAll(".label")) centre(label);
  }

  write(texts: Record<string, string>, fresh: Record<string, string>) {
    for (const [slot, first] of this.slots) {
      const key = slot.dataset.slot ?? "";
      const indent = textOf(slot) === slot ? "" : "\u00a0";
      textOf(slot).replaceChildren(key in texts ? `${indent}${texts[key]}` : first);
      slot.classList.toggle("fresh", key in fresh);
    }
  }

  light(ids: string[]) {
    for (const part of this.element.querySelectorAll(".node, .edge")) {
      part.classList.toggle("lit", ids.includes(part.id));
    }
    const box = this.element.querySelector(".node.lit")?.getBoundingClientRect();
    const frame = this.element.getBoundingClientRect();
    if (!box) return;
    this.element.scrollBy(
      (box.left + box.right - frame.left - frame.right) / 2,
      (box.top + box.bottom - frame.top - frame.bottom) / 2,
    );
  }

  /** Make buttons of these boxes. */
  offer(labels: Record<string, string>, chosen: (id: string) => unknown) {
    for (const node of this.element.querySelectorAll<SVGElement>(".node:not(.label)")) {
      if (!(node.id in labels)) continue;
      node.setAttribute("role", "button");
      node.setAttribute("aria-description", labels[node.id] ?? "");
      node.tabIndex = 0;
      node.addEventListener("click", () => chosen(node.id));
      node.addEventListener("keydown", (event) => {
        if (event.key !== "Enter" && event.key !== " ") return;
        event.preventDefault();
        chosen(node.id);
      });
    }
  }
}

/** In a figure of a solution, the slot is the text itself. */
const textOf = (slot: SVGElement) => slot.querySelector("text") ?? slot;

/** A weight stays in the middle of its wire when its number gets longer. */
function centre(label: Element) {
  const [text, ...others] = label.querySelectorAll("text");
  const xs = [...(label.querySelector("polygon")?.points ?? [])].map((point) => point.x);
  if (others.length || !xs.length) return;
  text?.setAttribute("x", String((Math.min(...xs) + Math.max(...xs)) / 2));
  text?.setAttribute("text-anchor", "middle");
  label.classList.add("weight");
}

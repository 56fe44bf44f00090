// A figure from Python, in which numbers can be changed and parts lit.

import { h } from "../dom";

const UNKNOWN = /^(not yet|\?|× \?)$/; // what a slot says before its number is known

/** An SVG figure. Its slots are the places whose text can change. */
export class Figure {
  readonly element = h("div", { class: "figure" });
  private slots = new Map<SVGElement, string>(); // with the text that each came with

  get svg() {
    return this.element.firstElementChild as SVGSVGElement;
  }

  show(svg: string) {
    this.element.innerHTML = svg; // Python has escaped the labels
    const { width, height } = this.svg.viewBox.baseVal;
    this.svg.removeAttribute("style");
    this.element.style.setProperty("--width", String(width));
    this.element.style.setProperty("--height", String(height));
    const slots = [...this.element.querySelectorAll<SVGElement>("[data-slot]")];
    this.slots = new Map(slots.map((slot) => [slot, textOf(slot).textContent ?? ""]));
    for (const label of this.element.querySelectorAll(".label")) centre(label);
  }

  /** Put each text in its slot, and reset the other slots. Those in `fresh` have just changed. */
  write(texts: Record<string, string>, fresh: Record<string, string> = {}) {
    for (const [slot, first] of this.slots) {
      const key = slot.dataset.slot ?? "";
      const text = texts[key];
      const indent = textOf(slot) === slot ? "" : "\u00a0";
      textOf(slot).textContent = text === undefined ? first : indent + text;
      slot.classList.toggle("fresh", key in fresh);
      slot.classList.toggle("unknown", !(key in fresh) && UNKNOWN.test(text ?? ""));
    }
  }

  /** Light the nodes and edges with these ids, in the colour of the forward or backward pass. */
  light(ids: string[], isBackward: boolean) {
    this.element.classList.toggle("backward", isBackward);
    for (const part of this.element.querySelectorAll(".node, .edge")) {
      part.classList.toggle("lit", ids.includes(part.id));
    }
  }
}

/** The element with a slot's text. In the figure of a solution, that is the slot itself. */
const textOf = (slot: SVGElement) => slot.querySelector("text") ?? slot;

/** Keep a weight in the middle of its wire when its number gets longer. */
function centre(label: Element) {
  const [text, ...others] = label.querySelectorAll("text");
  const xs = [...(label.querySelector("polygon")?.points ?? [])].map((point) => point.x);
  if (others.length || !xs.length) return;
  text?.setAttribute("x", String((Math.min(...xs) + Math.max(...xs)) / 2));
  text?.setAttribute("text-anchor", "middle");
  label.classList.add("weight");
}

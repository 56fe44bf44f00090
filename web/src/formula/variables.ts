// A field and a slider for each variable of the formula.

import { h, textField } from "../dom";

export class Variables {
  readonly element = h("div", { class: "variables" });
  private readonly typed = new Map<string, string>(); // also of names that the formula has lost
  private rows = new Map<string, [HTMLInputElement, HTMLInputElement]>();

  constructor(private readonly edited: () => unknown) {}

  get values() {
    return Object.fromEntries([...this.rows].map(([name, [field]]) => [name, field.value]));
  }

  /** From a link or an example. */
  set(values: [string, string][]) {
    this.typed.clear();
    for (const [name, text] of values) this.typed.set(name.normalize("NFKC"), text);
    this.rows = new Map();
  }

  list(names: string[]) {
    if (names.join() === [...this.rows.keys()].join() && this.rows.size) return;
    this.rows = new Map(names.map((name, i) => [name, this.controls(name, String(2 + i))]));
    const lines = [...this.rows].map(([name, [field, slider]]) =>
      h(
        "div",
        {},
        h("label", {}, h("var", {}, name.replace(/^lambda_$/, "lambda")), " = ", field),
        slider,
      ),
    );
    this.element.replaceChildren(...lines);
  }

  /** Move the sliders to the numbers that Python read from the fields. */
  follow(numbers: Record<string, number>) {
    for (const [name, [, slider]] of this.rows) {
      const x = numbers[name] ?? 0;
      if (slider === document.activeElement) continue;
      const reach =
        x && Math.abs(x) < 0.5 ? 1 : 5 * 2 ** Math.max(0, Math.ceil(Math.log2(Math.abs(x) / 4.5)));
      Object.assign(slider, { min: -reach, max: reach, step: reach / 50 }, { value: x });
    }
  }

  private controls(name: string, otherwise: string): [HTMLInputElement, HTMLInputElement] {
    const change = (text: string) => {
      this.typed.set(name, text);
      this.edited();
    };
    if (!this.typed.has(name)) this.typed.set(name, otherwise);
    const field = textField(this.typed.get(name) ?? "", { name }, change);
    const slider = h("input", { type: "range", "aria-label": `Slider for ${name}` });
    slider.addEventListener("input", () => {
      field.value = slider.value;
      change(slider.value);
    });
    return [field, slider];
  }
}

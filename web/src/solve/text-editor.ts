// Typing equations, with a field and a slider for each name that they leave without a value.

import { button, h, row, textField, typeset } from "../dom";
import { python } from "../python/client";
import type { Typed } from "./source";

interface OpenName {
  name: string;
  html: string;
  meant: string; // such as "w x" for wx
}
const SIGNS = ["σ", "δ", "η", "²", "ᵀ", "⊙", "·", "½"];
const HELP = [
  ["x = [1, 2]", "a given number, vector or matrix"],
  ["z = W x + b", "a step; a space multiplies, and the last step is the loss"],
  ["σ(z)  tanh  relu  softmax  exp  log  sum  mean", "functions"],
  ["W^T   a ⊙ b   u · v", "transpose, entry by entry, dot product"],
  ["δ = dL/dz", "your own name for a gradient"],
  ["learn W, b at 0.1", "which gradients you want, and one update"],
];

export class TextEditor {
  private readonly area = h("textarea", {
    name: "equations",
    "aria-label": "Your equations",
    spellcheck: "false",
    autocapitalize: "off",
    autocorrect: "off",
  });
  private readonly pointer = h("p", { class: "pointer", "aria-hidden": "true" });
  private readonly variables = h("div", { class: "variables" });
  private kind: Typed["kind"] = "exercise";
  private typed = new Map<string, string>(); // also for names that the text has lost
  private names: string[] = [];
  readonly element: HTMLElement;

  /** `message` is where errors about the text appear. */
  constructor(
    message: HTMLElement,
    private readonly edited: () => unknown,
  ) {
    this.area.addEventListener("input", () => this.changed());
    const signs = SIGNS.map((sign) =>
      button(sign, () => this.insert(sign), { "aria-label": `Type ${sign}` }),
    );
    const help = HELP.map(([code, words]) => h("p", {}, h("code", {}, code), " ", words));
    this.element = h(
      "div",
      { class: "text-editor" },
      this.area,
      h("div", { class: "signs" }, ...signs),
      message,
      this.pointer,
      this.variables,
      h("details", { class: "tip" }, h("summary", {}, "What can I type?"), ...help),
    );
  }

  get source(): Typed {
    const values = this.names.map((name) => [name, this.typed.get(name.normalize("NFKC")) ?? ""]);
    return { kind: this.kind, text: this.area.value, values: Object.fromEntries(values) };
  }

  set source({ kind, text, values }: Typed) {
    this.kind = kind;
    this.area.value = text;
    this.names = Object.keys(values);
    this.typed = new Map(Object.entries(values).map(([name, x]) => [name.normalize("NFKC"), x]));
    this.variables.replaceChildren();
    this.fitText();
  }

  private changed() {
    this.fitText();
    this.edited();
  }

  private fitText() {
    this.area.rows = Math.min(14, Math.max(3, this.area.value.split("\n").length + 1));
  }

  private insert(sign: string) {
    this.area.setRangeText(sign, this.area.selectionStart, this.area.selectionEnd, "end");
    this.area.focus();
    this.changed();
  }

  /** Make the fields for the names in the text. Returns those that have no value yet. */
  async listNames() {
    this.pointAt(null);
    this.variables.classList.add("unsure"); // its questions are about the text as it was
    const { result: found } = await python.call<OpenName[]>("exercises.names", {
      source: this.source,
    });
    this.variables.classList.remove("unsure");
    const names = found.map(({ name }) => name);
    if (names.join() !== this.names.join() || this.variables.children.length !== names.length) {
      this.names = names;
      this.variables.replaceChildren(...found.map((name) => this.controls(name)));
    }
    const { values } = this.source;
    return names.filter((name) => !values[name]?.trim());
  }

  private controls({ name, html, meant }: OpenName) {
    const key = name.normalize("NFKC");
    const change = (text: string) => {
      this.typed.set(key, text);
      question.hidden = !meant || Boolean(text);
      this.edited();
    };
    const field = textField(
      this.typed.get(key) ?? "",
      { name, "aria-label": `Value of ${name}` },
      change,
    );
    const slider = h("input", {
      type: "range",
      min: -5,
      max: 5,
      step: 0.1,
      "aria-label": `Slider for ${name}`,
      "data-name": name,
    });
    slider.addEventListener("input", () => {
      field.value = slider.value;
      change(slider.value);
    });
    const correct = button(`Yes, write ${meant}`, () => {
      const whole = new RegExp(`(?<![\\p{L}_])${name}(?![\\p{L}\\d_])`, "gu"); // it is only letters and digits
      this.area.value = this.area.value.replace(whole, meant);
      this.changed();
    });
    const question = row(
      h("span", {}, `Did you mean ${meant}? If ${name} is one name, give it a value.`),
      correct,
    );
    question.hidden = !meant || Boolean(field.value);
    return h(
      "div",
      {},
      h("div", { class: "variable group" }, typeset("span", html), "=", field, slider),
      question,
    );
  }

  /** Move the sliders to the numbers that Python read from the fields. */
  follow(numbers: Record<string, number>) {
    for (const slider of this.variables.querySelectorAll<HTMLInputElement>("[type=range]")) {
      if (slider === document.activeElement) continue;
      const x = numbers[slider.dataset.name ?? ""] ?? 0;
      const doublings = Math.max(0, Math.ceil(Math.log2(Math.abs(x) / 4.5)));
      const reach = x && Math.abs(x) < 0.5 ? 1 : 5 * 2 ** doublings;
      Object.assign(slider, { min: -reach, max: reach, step: reach / 50 }, { value: x });
    }
  }

  /** Show the line that has an error, with the place marked. */
  pointAt(place: number | null) {
    this.pointer.replaceChildren();
    if (place === null) return;
    const letters = [...this.area.value];
    const before = letters.slice(0, place).join("").split("\n").at(-1) ?? "";
    const [marked = "", ...after] = letters.slice(place).join("").split("\n")[0] ?? "";
    this.pointer.append(
      before.slice(-60),
      h("mark", {}, marked.trim() || "␣"),
      after.join("").slice(0, 60),
    );
    this.area.setAttribute("aria-invalid", "true");
  }
}

// Stepping through the frames that Python worked out, with practice. Python also marks the answers.

import { button, h, row, textField } from "./dom";
import { Picture } from "./picture";
import { python } from "./python/client";

export interface Frame {
  phase: string;
  html: string;
  hidden: string; // the working without its answers
  questions: [string, unknown[]][];
  texts: Record<string, string>;
  lit: string[];
}
export interface Steps {
  picture: string;
  frames: Frame[];
  boxes: Record<string, number[]>;
  names: string[];
}
export type Mark = [kind: "right" | "follows" | "wrong" | "unclear", message: string];

export class Stepper {
  readonly picture = new Picture();
  private frames: Frame[] = [];
  private at = 0;
  private asked = -1; // which question of the frame is open
  private readonly phase = h("h2");
  private readonly working = h("div", {
    class: "working",
    tabindex: 0,
    role: "group",
    "aria-label": "Working",
  });
  private readonly question = h("span");
  private readonly answer = textField("", { name: "answer", size: 12 });
  private readonly form = h(
    "form",
    { class: "row" },
    h("label", {}, this.question, this.answer),
    h("button", {}, "Check"),
  );
  private readonly reply = h("p", { class: "reply" });
  private readonly slider = h("input", { type: "range", min: 0, "aria-label": "Step" });
  private readonly practice = h("input", { type: "checkbox" });
  private readonly back = button("Back", () => this.go(this.at - 1, false));
  private readonly next = button("Next", () => this.forward(), { class: "main" });
  readonly element = h(
    "section",
    { class: "stepper", "aria-label": "Steps" },
    this.picture.element,
    row(
      this.back,
      this.next,
      this.slider,
      h("label", { class: "tick" }, this.practice, "Practice"),
    ),
    h("div", { "aria-live": "polite" }, this.phase, this.working, this.form, this.reply),
  );

  constructor() {
    this.form.hidden = true;
    this.slider.addEventListener("input", () => this.go(this.slider.valueAsNumber));
    this.practice.addEventListener("change", () =>
      this.go(this.practice.checked && this.isAtEnd ? 1 : this.at),
    );
    this.form.addEventListener("submit", (event) => {
      event.preventDefault();
      this.check();
    });
    document.addEventListener("keydown", (event) => this.pressed(event));
  }

  private get isAtEnd() {
    return this.at >= this.frames.length - 1;
  }

  /** Without `at`, it stays where it is: at the same step, or at the end. */
  show(steps: Steps, at = this.isAtEnd ? steps.frames.length : this.at) {
    this.frames = steps.frames;
    this.slider.max = String(steps.frames.length - 1);
    this.picture.show(steps.picture);
    this.go(at);
  }

  private go(at: number, asks = this.practice.checked) {
    this.at = Math.max(0, Math.min(this.frames.length - 1, at));
    this.asked = asks && this.frames[this.at]?.hidden ? 0 : -1;
    this.reply.textContent = this.answer.value = "";
    this.draw();
  }

  private forward() {
    if (this.asked >= 0) this.go(this.at, false);
    else this.go(this.isAtEnd ? 0 : this.at + 1);
    if (!this.form.hidden) this.answer.focus();
  }

  private draw() {
    const frame = this.frames[this.at];
    if (!frame) return;
    const isHidden = this.asked >= 0;
    const texts = Object.assign({}, ...this.frames.slice(0, this.at + 1).map((f) => f.texts));
    for (const key of isHidden ? Object.keys(frame.texts) : []) texts[key] = "?";
    this.picture.write(texts, this.at ? frame.texts : {});
    this.picture.light(frame.lit);
    this.phase.textContent = frame.phase;
    this.working.innerHTML = isHidden ? frame.hidden : frame.html; // Python has escaped the labels
    this.form.hidden = !frame.questions[this.asked];
    this.question.textContent = `${frame.questions[this.asked]?.[0]} = `;
    this.slider.value = String(this.at);
    this.slider.setAttribute("aria-valuetext", frame.phase);
    this.next.textContent = isHidden ? "Reveal" : this.isAtEnd ? "Start" : "Next";
    this.back.setAttribute("aria-disabled", String(this.at === 0));
  }

  private async check() {
    const questions = this.frames[this.at]?.questions ?? [];
    const question = questions[this.asked];
    if (!question) return;
    const { result } = await python.call<Mark>("formula.mark", {
      typed: this.answer.value,
      bands: question[1],
    });
    if (this.frames[this.at]?.questions[this.asked] !== question) return;
    if (result[0] === "right") {
      this.asked = this.asked + 1 < questions.length ? this.asked + 1 : -1;
      this.answer.value = "";
      this.draw();
    }
    this.reply.textContent = result[1];
    this.reply.dataset.kind = result[0];
    if (this.form.hidden) this.next.focus();
    else this.answer.select();
  }

  private pressed(event: KeyboardEvent) {
    const isTyping = (event.target as Element).matches(
      "input:not([type=checkbox]), select, textarea",
    );
    if (isTyping || event.altKey || event.ctrlKey || event.metaKey || !this.element.offsetParent)
      return;
    if (event.key === "ArrowRight" && !this.isAtEnd) this.forward();
    else if (event.key === "ArrowLeft") this.go(this.at - 1, false);
    else return;
    event.preventDefault();
  }
}

/** All the frames, one under another. */
export function wholeSolution(frames: Frame[]) {
  const solution = h("div", {
    class: "solution",
    tabindex: 0,
    role: "group",
    "aria-label": "The whole solution",
  });
  frames.forEach((frame, i) => {
    if (frame.phase !== frames[i - 1]?.phase) solution.append(h("h3", {}, frame.phase));
    solution.insertAdjacentHTML("beforeend", frame.html);
  });
  return solution;
}

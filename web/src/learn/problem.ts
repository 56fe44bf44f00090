// A problem that is asked one line at a time. Python makes its numbers, and marks each line.

import { button, h, row, textField, typeset } from "../dom";
import { Message } from "../messages";
import { Figure } from "../player/figure";
import { python } from "../python/client";
import { roomIn } from "../room";
import { codeOf, loadProgress, type Progress, saveProgress } from "./progress";
import "./problem.css";

type Numbers = Record<string, number>;
interface Line {
  kind?: undefined;
  key: string;
  section: string;
  label: string;
  rows: string[][]; // the names of the entries that are asked for, if any are
  needs: string[];
  hint: string;
  worked: string;
}
/** A part in symbols or in words. */
interface Extra {
  kind: "derive" | "write";
  key: string;
  prompt: string;
  answer: string;
}
export interface Sheet {
  picture: string;
  givens: string[];
  equations: string[];
  definitions: string[];
  decimals: number;
  steps: Line[];
}
export interface Setting {
  key: string; // under which the progress is kept
  task?: object;
  numbers: Numbers;
  sheet?: Sheet; // for those numbers
  prompts?: Record<string, string>;
  extras?: Extra[];
  /** It is called in place of showing new numbers here. */
  renewed?(numbers: Numbers): unknown;
  finished?(): unknown;
}
type Marks = Record<string, [verdict: "right" | "wrong" | "unclear" | "blank", message: string]>;

export const freshNumbers = async (task: object, seed = Math.floor(Math.random() * 1e9)) =>
  (await python.call<Numbers>("problems.fresh", { task, seed })).result;

export class Problem {
  private readonly message = new Message();
  private readonly given = h("div", { class: "given" });
  private readonly done = h("div", { class: "done working" });
  private readonly open = h("div", { class: "open" });
  readonly element = h(
    "div",
    { class: "problem" },
    this.given,
    this.done,
    this.open,
    this.message.element,
  );
  private progress: Progress;
  private steps: (Line | Extra)[] = [];
  private decimals = 4;

  constructor(private readonly setting: Setting) {
    const kept = loadProgress(setting.key);
    const task = codeOf(setting.task);
    this.progress = kept?.task === task ? kept : this.begun(setting.numbers, kept?.isSolved);
  }

  private begun(numbers: Numbers, isSolved = false): Progress {
    const task = codeOf(this.setting.task);
    return { version: 1, task, numbers, step: 0, typed: {}, wasHelped: false, isSolved };
  }

  /** Call it once the element is on the page. */
  async show() {
    const { task, numbers, extras = [] } = this.setting;
    let sheet = codeOf(numbers) === codeOf(this.progress.numbers) ? this.setting.sheet : undefined;
    if (task && !sheet) {
      this.open.replaceChildren(h("p", { class: "tip" }, "Python is setting this problem…"));
      const request = { task, numbers: this.progress.numbers, room: roomIn(this.given) };
      sheet = (await python.call<Sheet>("problems.sheet", request)).result;
    }
    this.steps = [...(sheet?.steps ?? []), ...extras];
    if (sheet) this.drawGiven(sheet);
    this.drawSteps();
  }

  /** Whether she has begun it and not come to its end. */
  get isUnderWay() {
    return this.progress.step > 0 && this.progress.step < this.steps.length;
  }

  scrollToStep() {
    this.open.scrollIntoView({ block: "center" });
  }

  private drawGiven({ picture, givens, equations, definitions, decimals }: Sheet) {
    const figure = new Figure();
    if (picture) figure.show(picture);
    this.decimals = decimals;
    this.given.replaceChildren(
      flowing(givens),
      flowing(equations),
      figure.element,
      h("div", { class: "tip" }, flowing(definitions)),
    );
  }

  private drawSteps() {
    const { progress, steps } = this;
    const isOnlyShown = (step?: Line | Extra) => step && !step.kind && !step.rows.length;
    while (isOnlyShown(steps[progress.step])) progress.step += 1;
    const done = steps.slice(0, progress.step);
    this.done.innerHTML = done
      .map((step) => (step.kind ? step.prompt + step.answer : step.worked))
      .join("");
    const step = steps[progress.step];
    this.open.replaceChildren(step ? this.question(step) : this.ending());
  }

  private question(step: Line | Extra) {
    const asked = this.steps.filter((each) => each.kind || each.rows.length);
    const count = `Step ${asked.indexOf(step) + 1} of ${asked.length}`;
    const isBackward = !step.kind && step.section === "Backward pass";
    const heading = h(
      "p",
      { class: isBackward ? "count gradient" : "count value" },
      step.kind ? count : `${count} · ${step.section}`,
    );
    const prompt = typeset(
      "div",
      step.kind ? step.prompt : (this.setting.prompts?.[step.key] ?? ""),
    );
    if (step.kind === "write") {
      const show = button("I have an answer: show me yours", () => this.advance(), {
        class: "main",
      });
      return h("div", { class: "question" }, heading, prompt, show);
    }
    const rows = step.kind ? [[step.key]] : step.rows;
    const reply = h("p", { class: "reply", role: "status" });
    const fields = rows.flat().map((name) => this.field(name, reply));
    const grid = h("div", { class: "grid", style: `--columns:${rows[0]?.length}` }, ...fields);
    const hint = typeset("div", step.kind ? "" : step.hint, { class: "working" });
    hint.hidden = !step.kind && step.section === "Backward pass"; // to derive it is the exercise
    const showHint = button("Hint", () => {
      hint.hidden = false;
      showHint.hidden = true;
    });
    showHint.hidden = !hint.hidden;
    const giveUp = button(step.kind ? "Skip" : "Show me", () => {
      this.progress.wasHelped = true;
      this.advance();
    });
    const label = step.kind ? h("span", {}, step.key) : typeset("span", step.label);
    const round = `Round to ${this.decimals} decimals.`;
    const how = "You may also type the sum itself, as in 2*0.3 + 1.";
    const form = h(
      "form",
      { class: "question" },
      heading,
      prompt,
      hint,
      !step.kind && h("div", { class: "needs" }, flowing(step.needs)),
      h("div", { class: "numbers" }, label, "=", grid),
      reply,
      row(h("button", { class: "main" }, "Check"), showHint, giveUp),
      !step.kind && h("p", { class: "tip" }, step === asked[0] ? `${round} ${how}` : round),
    );
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      this.check(step, fields, reply).catch(this.message.error);
    });
    return form;
  }

  private field(name: string, reply: HTMLElement) {
    const attributes = { name, "aria-label": `Your answer for ${name}`, enterkeyhint: "go" };
    const field = textField(this.progress.typed[name] ?? "", attributes, (text) => {
      this.progress.typed[name] = text;
      field.dataset.kind = "";
      reply.textContent = ""; // it was about another answer
      this.save();
    });
    return field;
  }

  private async check(step: Line | Extra, fields: HTMLInputElement[], reply: HTMLElement) {
    const typed = () => Object.fromEntries(fields.map((field) => [field.name, field.value]));
    const answers = typed();
    this.open.querySelector(".praise")?.remove();
    const empty = fields.find((field) => !field.value.trim());
    reply.dataset.kind = "";
    if (empty) {
      reply.textContent = fields.length > 1 ? "Fill in each box." : "Type your answer first.";
      return empty.focus();
    }
    reply.textContent = python.isReady
      ? ""
      : "Python is still loading. It will check this in a moment.";
    const { task } = this.setting;
    const { numbers } = this.progress;
    const request = { task, numbers, key: step.key, answers, in_symbols: step.kind === "derive" };
    const { result: marks } = await python.call<Marks>("problems.mark", request);
    if (!reply.isConnected || codeOf(typed()) !== codeOf(answers)) return;
    for (const field of fields) field.dataset.kind = marks[field.name]?.[0];
    const culprit = fields.find((field) => field.dataset.kind !== "right");
    if (!culprit) return this.advance("Right.");
    const [kind, words] = marks[culprit.name] ?? [];
    reply.textContent = words ?? "";
    reply.dataset.kind = kind;
    culprit.focus();
  }

  private advance(praise = "") {
    const { progress } = this;
    progress.step += 1;
    progress.typed = {};
    this.drawSteps();
    const isOver = progress.step >= this.steps.length;
    if (isOver && !progress.wasHelped) progress.isSolved = true;
    this.save();
    if (praise)
      this.open.prepend(
        h("p", { class: "reply praise", "data-kind": "right", role: "status" }, praise),
      );
    this.open.querySelector<HTMLElement>("input, button")?.focus({ preventScroll: true });
    this.open.scrollIntoView({ block: "nearest" });
    if (isOver) this.setting.finished?.();
  }

  private ending() {
    const words = this.progress.wasHelped
      ? "That is the whole working. Now try it alone, with new numbers."
      : "You have solved it.";
    const { task } = this.setting;
    const again = button("Again, with new numbers", () => this.renew().catch(this.message.error), {
      class: this.progress.wasHelped ? "main" : undefined,
    });
    return h("div", { class: "question" }, h("p", { class: "count" }, words), task && again);
  }

  private async renew() {
    const numbers = await freshNumbers(this.setting.task ?? {});
    if (this.setting.renewed) return this.setting.renewed(numbers);
    this.progress = this.begun(numbers, this.progress.isSolved);
    this.save();
    await this.show();
    this.element.scrollIntoView();
  }

  private save() {
    const isKept = saveProgress(this.setting.key, this.progress);
    this.message.note(...(isKept ? [] : ["This browser cannot keep your progress."]));
  }
}

/** Typeset items side by side, as many to a line as fit. */
export const flowing = (items: string[]) =>
  h("div", { class: "flowing" }, ...items.map((item) => typeset("span", item)));

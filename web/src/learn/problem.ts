// A problem that is asked one line at a time. Python makes its numbers, and marks each line.

import { button, h, onSubmit, row, textField, typeset } from "../dom";
import { Message } from "../messages";
import { Figure } from "../player/figure";
import { python } from "../python/client";
import { roomIn } from "../room";
import { codeOf, loadProgress, type Progress, saveProgress } from "./progress";
import "./problem.css";

type Numbers = Record<string, number>;
/** A step that is a line of the working, with numbers to compute. */
interface Line {
  kind?: undefined;
  key: string;
  section: string;
  label: string;
  rows: string[][]; // the names of the entries that are asked for, if any are
  needs: string[]; // the earlier results that it uses
  hint: string;
  worked: string; // the line with its answer
}
/** A step that is answered in symbols (derive) or in words (write). */
interface Extra {
  kind: "derive" | "write";
  key: string;
  prompt: string;
  answer: string;
}
type Step = Line | Extra;
/** A problem with its numbers filled in, as Python typesets it. */
export interface Sheet {
  picture: string;
  givens: string[];
  equations: string[];
  definitions: string[];
  decimals: number;
  steps: Line[];
}
/** What a problem is made from. */
export interface ProblemSpec {
  key: string; // under which the progress is kept
  task?: object; // the exercise, which only Python reads
  numbers: Numbers;
  sheet?: Sheet; // for those numbers
  prompts?: Record<string, string>;
  extras?: Extra[];
  /** If this is given, it gets the new numbers, and the problem does not show them itself. */
  renewed?(numbers: Numbers): unknown;
  finished?(): unknown;
}
type Marks = Record<string, [verdict: "right" | "wrong" | "unclear" | "blank", message: string]>;

const isLine = (step: Step): step is Line => !step.kind;
/** Whether a step needs an answer. A line without entries to fill in is only shown. */
const isAsked = (step: Step) => !isLine(step) || step.rows.length > 0;
const isBackward = (step: Step) => isLine(step) && step.section === "Backward pass";
const answersIn = (fields: HTMLInputElement[]) =>
  Object.fromEntries(fields.map((field) => [field.name, field.value]));

/** Have Python draw new numbers for an exercise. */
export const freshNumbers = async (task: object, seed = Math.floor(Math.random() * 1e9)) =>
  (await python.call<Numbers>("problems.fresh", { task, seed })).result;

/** Shows what is given, the steps that are done, and the question for the step that is open. */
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
  private steps: Step[] = [];
  private decimals = 4;

  constructor(private readonly spec: ProblemSpec) {
    const kept = loadProgress(spec.key);
    const task = codeOf(spec.task);
    this.progress = kept?.task === task ? kept : this.progressAtStart(spec.numbers, kept?.isSolved);
  }

  private progressAtStart(numbers: Numbers, isSolved = false): Progress {
    const task = codeOf(this.spec.task);
    return { version: 1, task, numbers, step: 0, typed: {}, wasHelped: false, isSolved };
  }

  /** Draw the problem as far as it is done. Call this once the element is on the page. */
  async show() {
    const { task, numbers, extras = [] } = this.spec;
    let sheet = codeOf(numbers) === codeOf(this.progress.numbers) ? this.spec.sheet : undefined;
    if (task && !sheet) {
      this.open.replaceChildren(h("p", { class: "tip" }, "Python is setting this problem…"));
      const request = { task, numbers: this.progress.numbers, room: roomIn(this.given) };
      sheet = (await python.call<Sheet>("problems.sheet", request)).result;
    }
    this.steps = [...(sheet?.steps ?? []), ...extras];
    if (sheet) this.drawGiven(sheet);
    this.drawSteps();
  }

  /** Whether the student has begun it and not come to its end. */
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

  /** Draw the steps that are done, and the next one that asks something. */
  private drawSteps() {
    const { progress, steps } = this;
    const isOnlyShown = (step?: Step) => step && !isAsked(step);
    while (isOnlyShown(steps[progress.step])) progress.step += 1;
    const done = steps.slice(0, progress.step);
    this.done.innerHTML = done
      .map((step) => (isLine(step) ? step.worked : step.prompt + step.answer))
      .join("");
    const step = steps[progress.step];
    this.open.replaceChildren(step ? this.question(step) : this.ending());
  }

  private question(step: Step) {
    if (isLine(step)) return this.numberQuestion(step);
    return step.kind === "derive" ? this.symbolQuestion(step) : this.wordQuestion(step);
  }

  /** Ask for the numbers of a line. A backward line hides its formula: to find it is the exercise. */
  private numberQuestion(line: Line) {
    const hint = typeset("div", line.hint, { class: "working" });
    hint.hidden = isBackward(line);
    const { form, grid, reply } = this.answerForm(line, line.rows);
    form.append(
      this.heading(line),
      typeset("div", this.spec.prompts?.[line.key] ?? ""),
      hint,
      h("div", { class: "needs" }, flowing(line.needs)),
      h("div", { class: "numbers" }, typeset("span", line.label), "=", grid),
      reply,
      this.buttons(hint, "Show me"),
      this.roundingTip(line),
    );
    return form;
  }

  /** Ask for a formula. */
  private symbolQuestion(extra: Extra) {
    const noHint = h("div", { class: "working" });
    const { form, grid, reply } = this.answerForm(extra, [[extra.key]]);
    form.append(
      this.heading(extra),
      typeset("div", extra.prompt),
      noHint,
      h("div", { class: "numbers" }, h("span", {}, extra.key), "=", grid),
      reply,
      this.buttons(noHint, "Skip"),
    );
    return form;
  }

  /** Ask for an answer in words. It is not marked: the student compares it with ours. */
  private wordQuestion(extra: Extra) {
    const show = button("I have an answer: show me yours", () => this.advance(), { class: "main" });
    return h("div", { class: "question" }, this.heading(extra), typeset("div", extra.prompt), show);
  }

  /** A heading such as "Step 2 of 5 · Forward pass". */
  private heading(step: Step) {
    const asked = this.steps.filter(isAsked);
    const count = `Step ${asked.indexOf(step) + 1} of ${asked.length}`;
    const text = isLine(step) ? `${count} · ${step.section}` : count;
    return h("p", { class: isBackward(step) ? "count gradient" : "count value" }, text);
  }

  /**
   * An empty form that checks the step, and two parts for the caller to put in it: a grid with a
   * field for each name in `rows`, and the place for the reply.
   */
  private answerForm(step: Step, rows: string[][]) {
    const reply = h("p", { class: "reply", role: "status" });
    const fields = rows.flat().map((name) => this.field(name, reply));
    const grid = h("div", { class: "grid", style: `--columns:${rows[0]?.length}` }, ...fields);
    const form = h("form", { class: "question" });
    onSubmit(form, () => this.check(step, fields, reply).catch(this.message.error));
    return { form, grid, reply };
  }

  /** The buttons to check, to show the hint if it is hidden, and to give up on the step. */
  private buttons(hint: HTMLElement, giveUpLabel: string) {
    const showHint = button("Hint", () => {
      hint.hidden = false;
      showHint.hidden = true;
    });
    showHint.hidden = !hint.hidden;
    const giveUp = button(giveUpLabel, () => {
      this.progress.wasHelped = true;
      this.advance();
    });
    return row(h("button", { class: "main" }, "Check"), showHint, giveUp);
  }

  private roundingTip(line: Line) {
    const round = `Round to ${this.decimals} decimals.`;
    const how = "You may also type the sum itself, as in 2*0.3 + 1.";
    const isFirst = line === this.steps.find(isAsked);
    return h("p", { class: "tip" }, isFirst ? `${round} ${how}` : round);
  }

  /** A field for one answer. What is typed in it is kept with the progress. */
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

  /** Have Python mark the answers in the fields, once all are filled in. */
  private async check(step: Step, fields: HTMLInputElement[], reply: HTMLElement) {
    const answers = answersIn(fields);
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
    const { task } = this.spec;
    const { numbers } = this.progress;
    const request = { task, numbers, key: step.key, answers, in_symbols: step.kind === "derive" };
    const { result: marks } = await python.call<Marks>("problems.mark", request);
    const isCurrent = reply.isConnected && codeOf(answersIn(fields)) === codeOf(answers);
    if (isCurrent) this.showMarks(marks, fields, reply);
  }

  /** Go on if every answer is right. Otherwise say what is wrong with the first that is not. */
  private showMarks(marks: Marks, fields: HTMLInputElement[], reply: HTMLElement) {
    for (const field of fields) field.dataset.kind = marks[field.name]?.[0];
    const culprit = fields.find((field) => field.dataset.kind !== "right");
    if (!culprit) return this.advance("Right.");
    const [kind, words] = marks[culprit.name] ?? [];
    reply.textContent = words ?? "";
    reply.dataset.kind = kind;
    culprit.focus();
  }

  /** Go on to the next step, with any praise for this one above it. */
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
    if (isOver) this.spec.finished?.();
  }

  /** What stands in place of a question after the last step. */
  private ending() {
    const words = this.progress.wasHelped
      ? "That is the whole working. Now try it alone, with new numbers."
      : "You have solved it.";
    const { task } = this.spec;
    const again = button("Again, with new numbers", () => this.renew().catch(this.message.error), {
      class: this.progress.wasHelped ? "main" : undefined,
    });
    return h("div", { class: "question" }, h("p", { class: "count" }, words), task && again);
  }

  /** Start again with new numbers. */
  private async renew() {
    const numbers = await freshNumbers(this.spec.task ?? {});
    if (this.spec.renewed) return this.spec.renewed(numbers);
    this.progress = this.progressAtStart(numbers, this.progress.isSolved);
    this.save();
    await this.show();
    this.element.scrollIntoView();
  }

  private save() {
    const isKept = saveProgress(this.spec.key, this.progress);
    this.message.note(...(isKept ? [] : ["This browser cannot keep your progress."]));
  }
}

/** Typeset items side by side, as many to a line as fit. */
export const flowing = (items: string[]) =>
  h("div", { class: "flowing" }, ...items.map((item) => typeset("span", item)));

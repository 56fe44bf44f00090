// Steps through the frames that Python worked out. The site and the offline page both use it.

import { button, h, textField } from "../dom";
import { replyTo } from "./answers";
import { Stage } from "./stage";
import type { Frame, Steps } from "./types";
import "./colours.css";
import "./player.css";

const TRIES = 3;
const SECONDS_PER_FRAME = 1.8;
const READABLE = 0.8; // pixels for a point of the figure
const PANS: Record<string, [number, number]> = {
  ArrowLeft: [60, 0],
  ArrowRight: [-60, 0],
  ArrowUp: [0, 60],
  ArrowDown: [0, -60],
};

export class Player {
  private steps: Steps = { picture: "", frames: [], boxes: {}, names: [] };
  private at = 0;
  private isHidden = false; // the frame's result is
  private asked = 0; // which of the frame's questions is open
  private misses = 0;
  private chosen = ""; // the id of the part of the figure that was clicked
  private timer = 0;

  private readonly stage = new Stage();
  private readonly phase = h("h2", { class: "phase" });
  private readonly working = h("div", { class: "working" });
  private readonly question = h("span", { class: "asked" });
  private readonly answer = textField("", { class: "answer", size: 12 });
  private readonly form = h(
    "form",
    { hidden: true },
    h("label", {}, this.question, " = ", this.answer),
    h("button", {}, "Check"),
  );
  private readonly reply = h("p", { class: "reply" });
  private readonly details = h("div", { class: "details", "aria-live": "polite" });
  private readonly panel = h(
    "div",
    { class: "panel", tabindex: 0, role: "group", "aria-label": "The working" },
    h("div", { "aria-live": "polite" }, this.phase, this.working, this.form, this.reply),
    this.details,
  );
  private readonly back = button("Back", () => this.move(-1), { class: "back" });
  private readonly next = button("Next", () => this.move(1), { class: "next main" });
  private readonly play = button("Play", () => this.togglePlay(), { class: "play" });
  private readonly slider = h("input", { type: "range", min: 0, "aria-label": "Step" });
  private readonly quiz = h("input", { type: "checkbox", class: "quiz" });
  readonly element: HTMLElement;

  /** `explain` is told the names of a part that was clicked, in place of the usual details. */
  constructor(
    quizLabel: string,
    private readonly explain?: (names: number[]) => unknown,
  ) {
    const quiz = h("label", { title: "Hide each result at first (Q)" }, this.quiz, quizLabel);
    const controls = [this.back, this.next, this.play, this.slider, quiz, this.stage.buttons];
    const bar = h("div", { class: "controls", role: "group", "aria-label": "Steps" }, ...controls);
    this.element = h("section", { class: "player" }, this.stage.element, bar, this.panel);
    this.slider.addEventListener("input", () => {
      this.pause();
      this.go(this.slider.valueAsNumber);
    });
    this.quiz.addEventListener("change", () => this.go(this.at, false));
    this.form.addEventListener("submit", (event) => {
      event.preventDefault();
      this.check();
    });
    this.stage.element.addEventListener("click", (event) => {
      const part = (event.target as Element).closest(".node[role]");
      if (part && !this.stage.isEndOfDrag(event)) this.choose(part.id);
    });
    this.element.addEventListener("click", ({ detail, target }) => {
      // A click leaves no focus on a control, so that Space is always Next.
      if (!this.fillsWindow || !detail || this.form.contains(target as Node)) return;
      setTimeout(() => (document.activeElement as HTMLElement).blur());
    });
    document.addEventListener("keydown", (event) => this.pressed(event));
    new ResizeObserver(() => this.arrange()).observe(this.element);
  }

  get fillsWindow() {
    return this.element.classList.contains("fills");
  }

  set fillsWindow(fills: boolean) {
    this.element.classList.toggle("fills", fills);
    this.element.classList.remove("beside");
    this.stage.isZoomedByHand = false;
    this.stage.zoomTo(1);
  }

  private get last() {
    return this.steps.frames.length - 1;
  }

  private get frame() {
    return this.steps.frames[this.at] as Frame;
  }

  /** Without `at`, it stays where it is: at the same step, or at the end. */
  show(steps: Steps, at = this.at >= this.last ? steps.frames.length : this.at) {
    this.steps = steps;
    this.slider.max = String(this.last);
    this.stage.figure.show(steps.picture);
    for (const part of this.stage.element.querySelectorAll<SVGElement>(
      ".node:not(.label, .wire)",
    )) {
      if (!steps.boxes[part.id]?.length) continue;
      part.setAttribute("role", "button");
      part.tabIndex = 0;
      part.addEventListener(
        "focus",
        () => part.matches(":focus-visible") && this.stage.follow([part]),
      );
    }
    this.go(at, false);
    this.arrange();
  }

  go(at: number, asks = this.quiz.checked) {
    this.at = Math.max(0, Math.min(this.last, at));
    this.isHidden = asks && this.frame.hidden !== "";
    this.asked = 0;
    this.misses = 0;
    this.reply.textContent = "";
    this.answer.value = "";
    this.panel.scrollTop = 0;
    this.draw();
    this.followStep();
  }

  private forward() {
    if (this.isHidden) this.go(this.at, false);
    else if (this.at < this.last) this.go(this.at + 1);
    else if (!this.fillsWindow) this.go(0);
  }

  private move(direction: 1 | -1) {
    this.pause();
    if (direction > 0) this.forward();
    else this.go(this.at - 1, false);
  }

  pause() {
    clearInterval(this.timer);
    this.timer = 0;
    this.play.textContent = "Play";
  }

  private togglePlay() {
    if (this.timer) return this.pause();
    const isOver = () => this.at === this.last && !this.isHidden;
    this.timer = setInterval(() => {
      this.forward();
      if (isOver()) this.pause();
    }, SECONDS_PER_FRAME * 1000);
    this.play.textContent = "Pause";
    if (isOver()) this.go(0);
    else this.forward();
  }

  private draw() {
    const { frame, isHidden } = this;
    const known = this.steps.frames.slice(0, isHidden ? this.at : this.at + 1);
    const texts: Record<string, string> = Object.assign({}, ...known.map((each) => each.texts));
    for (const slot of isHidden ? Object.keys(frame.texts) : []) texts[slot] = "?";
    this.stage.figure.write(texts, this.at ? frame.texts : {});
    this.stage.figure.light(frame.lit, frame.isBackward);
    for (const part of this.stage.element.querySelectorAll(".node")) {
      part.classList.toggle("chosen", part.id === this.chosen);
    }
    this.phase.textContent = frame.phase;
    this.phase.classList.toggle("backward", frame.isBackward);
    this.working.innerHTML = isHidden ? frame.hidden : frame.html; // Python has escaped the labels
    const question = isHidden ? frame.questions[this.asked] : undefined;
    this.form.hidden = !question;
    this.question.textContent = question?.[0] ?? "";
    this.slider.value = String(this.at);
    this.slider.setAttribute("aria-valuetext", `${frame.phase}, ${this.at} of ${this.last}`);
    const isOver = this.at === this.last && !isHidden;
    const startsAgain = isOver && !this.fillsWindow;
    this.next.textContent = startsAgain ? "Start" : "Next";
    if (isHidden) this.next.textContent = "Reveal";
    this.next.setAttribute("aria-disabled", String(isOver && !startsAgain));
    this.back.setAttribute("aria-disabled", String(this.at === 0));
    if (!this.explain) this.drawDetails(known);
  }

  private drawDetails(known: Frame[]) {
    const added = known.flatMap((frame) => frame.added);
    const parts = (this.steps.boxes[this.chosen] ?? []).flatMap((name) => {
      const lines = added.filter(([to]) => to === name).map(([, line]) => line);
      return [
        h("h3", {}, `Added into the gradient of ${this.steps.names[name]}`),
        ...(lines.length ? lines : ["Nothing yet."]).map((line) => h("p", {}, line)),
      ];
    });
    const tip = h("p", {}, "Click a node to see what was added into its gradient.");
    this.details.replaceChildren(...(parts.length ? parts : [tip]));
    this.details.hidden = !this.steps.frames.some((frame) => frame.added.length);
  }

  private choose(id: string) {
    this.chosen = this.chosen === id ? "" : id;
    this.draw();
    if (!this.chosen) return;
    if (this.explain) this.explain(this.steps.boxes[id] ?? []);
    else this.details.scrollIntoView({ block: "nearest" });
  }

  private check() {
    const { questions } = this.frame;
    const [kind, message] = replyTo(this.answer.value, questions[this.asked]?.[1] ?? []);
    if (kind === "wrong") this.misses += 1;
    const wasLastTry = this.misses === TRIES;
    if (kind === "right" || wasLastTry) {
      this.asked += 1;
      this.misses = 0;
    }
    if (this.asked === questions.length) {
      this.answer.blur();
      this.forward();
    } else {
      this.draw();
      this.answer.select();
    }
    this.reply.textContent = wasLastTry ? `${message} That was the last try.` : message;
    this.reply.dataset.kind = kind;
  }

  private followStep() {
    const changed = [...this.stage.element.querySelectorAll(".node.lit, .fresh")];
    const first = this.steps.frames[1]?.lit[0];
    this.stage.follow(
      this.at || !first ? changed : [...this.stage.element.querySelectorAll(`#${first}`)],
    );
  }

  /** Put the working under the figure or beside it, whichever leaves the figure larger. */
  private arrange() {
    const { clientWidth: width, clientHeight: height } = this.element;
    if (!height || !this.steps.frames.length) return; // a notebook hides what is scrolled away
    this.stage.start(() => !this.fillsWindow || window !== window.top);
    if (!this.fillsWindow) return;
    this.element.classList.remove("beside");
    const tallest = this.tallestWorking();
    this.element.style.setProperty("--working", `${Math.min(tallest, height / 2)}px`);
    const under = this.stage.fittedScale;
    this.element.classList.add("beside");
    const gains = this.stage.fittedScale > (tallest > height / 2 ? 0.8 : 1.1) * under;
    this.element.classList.toggle("beside", (width > 640 && gains) || height <= 480);
    const scale = this.stage.fittedScale;
    const isTooSmall = scale < (width > 640 ? 0.55 : 0.7);
    if (!this.stage.isZoomedByHand) this.stage.zoomTo(isTooSmall ? READABLE / scale : 1);
    this.followStep();
  }

  /** In pixels, with room for the heading and a question. The longest step is taken as the tallest. */
  private tallestWorking() {
    const [givens, ...steps] = this.steps.frames as [Frame, ...Frame[]];
    const longest = steps.reduce(
      (a, b) => (b.html.length > a.html.length ? b : a),
      steps[0] ?? givens,
    );
    this.working.innerHTML = longest.html;
    const lines = longest.questions.length ? 6.5 : 2.5;
    const height = this.working.offsetHeight + lines * this.phase.offsetHeight;
    this.draw();
    return height;
  }

  private pressed(event: KeyboardEvent) {
    const dialog = document.querySelector("dialog[open]");
    const isInUse = this.element.checkVisibility({ visibilityProperty: true });
    if (!isInUse || (dialog && !dialog.contains(this.element))) return;
    if (event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) return;
    const action = this.actionFor(event);
    if (!action) return;
    event.preventDefault();
    action();
  }

  private actionFor({ key, shiftKey, target }: KeyboardEvent): (() => unknown) | undefined {
    const focused = target as HTMLElement;
    if (this.fillsWindow && key === "PageDown") return () => this.move(1); // as a clicker sends
    if (this.fillsWindow && key === "PageUp") return () => this.move(-1);
    if (focused === this.answer) return key === "Escape" ? () => focused.blur() : undefined;
    const isField = focused.matches("input, select, textarea") && !this.element.contains(focused);
    if (isField) return undefined;
    const pan = PANS[key];
    if (shiftKey && pan) return () => this.stage.pan(...pan);
    if (key === "ArrowRight") return () => this.move(1);
    if (key === "ArrowLeft") return () => this.move(-1);
    const isPress = (key === " " || key === "Enter") && !shiftKey;
    if (isPress && focused.matches(".node")) return () => this.choose(focused.id);
    if (!this.fillsWindow) return undefined;
    if (isPress) return focused.matches("button, a, .quiz") ? undefined : () => this.move(1);
    if (!this.form.hidden && /^[\d.−-]$/.test(key)) {
      this.answer.focus(); // the key then lands in it
      return undefined;
    }
    const actions: Record<string, () => unknown> = {
      home: () => this.go(0),
      end: () => this.go(this.last, false),
      p: () => this.togglePlay(),
      q: () => this.quiz.click(),
      "+": () => this.stage.zoomBy(1.4),
      "=": () => this.stage.zoomBy(1.4),
      "-": () => this.stage.zoomBy(1 / 1.4),
      "0": () => this.stage.fit(),
    };
    return actions[key.toLowerCase()];
  }
}

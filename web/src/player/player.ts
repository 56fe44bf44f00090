// Steps through the frames that Python worked out. The site and the offline page both use it.

import { button, h, onSubmit, textField } from "../dom";
import { replyTo } from "./answers";
import { Stage, ZOOM_STEP } from "./stage";
import type { Frame, Steps } from "./types";
import "./colours.css";
import "./player.css";

const TRIES = 3; // at each question
const SECONDS_PER_FRAME = 1.8;

// Scales of the figure, in pixels for each of its points.
const READABLE_SCALE = 0.8; // a figure that is too small is zoomed to this
const MIN_WIDE_SCALE = 0.55; // below this it is too small, in a wide window
const MIN_NARROW_SCALE = 0.7; // and in a narrow one

const NARROW_WIDTH = 640; // pixels; up to this, the working belongs under the figure
const LOW_HEIGHT = 480; // up to this, it always goes beside the figure

const PAN = 60; // pixels, for Shift and an arrow key
const PANS: Record<string, [right: number, down: number]> = {
  ArrowLeft: [PAN, 0],
  ArrowRight: [-PAN, 0],
  ArrowUp: [0, PAN],
  ArrowDown: [0, -PAN],
};
const STARTS_A_NUMBER = /^[\d.−-]$/;

type Action = () => unknown;

/** A figure, the working of one step, and the controls. As a quiz, it first hides each result. */
export class Player {
  private steps: Steps = { picture: "", frames: [], boxes: {}, names: [] };
  private at = 0; // the index of the frame on show
  private isHidden = false; // whether the frame's result is hidden
  private asked = 0; // which of the frame's questions is open
  private misses = 0; // wrong answers to that question
  private chosen = ""; // the id of the part of the figure that was clicked
  private timer = 0; // 0 unless it is playing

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

  /**
   * `quizLabel` names the box that hides results. If `explain` is given, it is told the names of a
   * part of the figure that was clicked, and the player shows no details of its own.
   */
  constructor(
    quizLabel: string,
    private readonly explain?: (names: number[]) => unknown,
  ) {
    const quiz = h("label", { title: "Hide each result at first (Q)" }, this.quiz, quizLabel);
    const controls = [this.back, this.next, this.play, this.slider, quiz, this.stage.buttons];
    const bar = h("div", { class: "controls", role: "group", "aria-label": "Steps" }, ...controls);
    this.element = h("section", { class: "player" }, this.stage.element, bar, this.panel);
    this.listenToControls();
    this.listenToClicks();
    document.addEventListener("keydown", (event) => this.onKey(event));
    new ResizeObserver(() => this.arrange()).observe(this.element);
  }

  private listenToControls() {
    this.slider.addEventListener("input", () => {
      this.pause();
      this.go(this.slider.valueAsNumber);
    });
    this.quiz.addEventListener("change", () => this.go(this.at, false));
    onSubmit(this.form, () => this.check());
  }

  private listenToClicks() {
    this.stage.element.addEventListener("click", (event) => {
      const part = (event.target as Element).closest(".node[role]");
      if (part && !this.stage.isEndOfDrag(event)) this.choose(part.id);
    });
    this.element.addEventListener("click", ({ detail, target }) => {
      // A click leaves no focus on a control, so that Space is always Next.
      if (!this.fillsWindow || !detail || this.form.contains(target as Node)) return;
      setTimeout(() => (document.activeElement as HTMLElement).blur());
    });
  }

  /** Whether the player has the window to itself, as offline and on a projector. */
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

  /** Whether the last frame is on show, with its result. */
  private get isOver() {
    return this.at === this.last && !this.isHidden;
  }

  /** Show new steps, at the frame `at`. By default it stays at the same step, or at the end. */
  show(steps: Steps, at = this.at >= this.last ? steps.frames.length : this.at) {
    this.steps = steps;
    this.slider.max = String(this.last);
    this.stage.figure.show(steps.picture);
    this.makeNodesButtons();
    this.go(at, false);
    this.arrange();
  }

  /** Let each node that stands for a name be clicked, and be reached with Tab. */
  private makeNodesButtons() {
    const nodes = this.stage.element.querySelectorAll<SVGElement>(".node:not(.label, .wire)");
    for (const node of nodes) {
      if (!this.steps.boxes[node.id]?.length) continue;
      node.setAttribute("role", "button");
      node.tabIndex = 0;
      node.addEventListener("focus", () => {
        if (node.matches(":focus-visible")) this.stage.follow([node]);
      });
    }
  }

  /** Go to a frame. With `asks`, its result is hidden at first. */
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

  /**
   * Reveal the result, or else go to the next frame. On a shared page, the first follows the last.
   */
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
    this.timer = setInterval(() => {
      this.forward();
      if (this.isOver) this.pause();
    }, SECONDS_PER_FRAME * 1000);
    this.play.textContent = "Pause";
    if (this.isOver) this.go(0);
    else this.forward();
  }

  private draw() {
    const known = this.steps.frames.slice(0, this.isHidden ? this.at : this.at + 1);
    this.drawFigure(known);
    this.drawWorking();
    this.drawControls();
    if (!this.explain) this.drawDetails(known);
  }

  /** Write the numbers of the known frames into the figure, and light this frame's parts. */
  private drawFigure(known: Frame[]) {
    const { frame } = this;
    const texts: Record<string, string> = Object.assign({}, ...known.map((each) => each.texts));
    if (this.isHidden) {
      for (const slot of Object.keys(frame.texts)) texts[slot] = "?";
    }
    this.stage.figure.write(texts, this.at ? frame.texts : {});
    this.stage.figure.light(frame.lit, frame.isBackward);
    for (const part of this.stage.element.querySelectorAll(".node")) {
      part.classList.toggle("chosen", part.id === this.chosen);
    }
  }

  private drawWorking() {
    const { frame, isHidden } = this;
    this.phase.textContent = frame.phase;
    this.phase.classList.toggle("backward", frame.isBackward);
    this.working.innerHTML = isHidden ? frame.hidden : frame.html; // Python has escaped the labels
    const question = isHidden ? frame.questions[this.asked] : undefined;
    this.form.hidden = !question;
    this.question.textContent = question?.[0] ?? "";
  }

  private drawControls() {
    this.slider.value = String(this.at);
    this.slider.setAttribute("aria-valuetext", `${this.frame.phase}, ${this.at} of ${this.last}`);
    const startsAgain = this.isOver && !this.fillsWindow;
    if (this.isHidden) this.next.textContent = "Reveal";
    else this.next.textContent = startsAgain ? "Start" : "Next";
    this.next.setAttribute("aria-disabled", String(this.isOver && !startsAgain));
    this.back.setAttribute("aria-disabled", String(this.at === 0));
  }

  /** List what the known frames have added into the gradient of the chosen node. */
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

  /** Choose the node with this id and explain it, or let go of it if it was chosen. */
  private choose(id: string) {
    this.chosen = this.chosen === id ? "" : id;
    this.draw();
    if (!this.chosen) return;
    if (this.explain) this.explain(this.steps.boxes[id] ?? []);
    else this.details.scrollIntoView({ block: "nearest" });
  }

  /** Reply to the typed answer, and go on if it is right or was the last try. */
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

  /** Keep in view what this frame changes, or on the first frame, where the working will start. */
  private followStep() {
    const start = this.steps.frames[1]?.lit[0];
    const selector = this.at === 0 && start ? `#${start}` : ".node.lit, .fresh";
    this.stage.follow([...this.stage.element.querySelectorAll(selector)]);
  }

  /** Fit the player to its size. */
  private arrange() {
    const { clientWidth: width, clientHeight: height } = this.element;
    if (!height || !this.steps.frames.length) return; // a notebook hides what is scrolled away
    this.stage.start(() => !this.fillsWindow || window !== window.top);
    if (!this.fillsWindow) return;
    const isWide = width > NARROW_WIDTH;
    this.placeWorking(isWide, height);
    const scale = this.stage.fittedScale;
    const isTooSmall = scale < (isWide ? MIN_WIDE_SCALE : MIN_NARROW_SCALE);
    if (!this.stage.isZoomedByHand) this.stage.zoomTo(isTooSmall ? READABLE_SCALE / scale : 1);
    this.followStep();
  }

  /** Try the working under the figure and beside it, and keep what leaves the figure larger. */
  private placeWorking(isWide: boolean, height: number) {
    this.element.classList.remove("beside");
    const tallest = this.tallestWorking();
    this.element.style.setProperty("--working", `${Math.min(tallest, height / 2)}px`);
    const scaleIfUnder = this.stage.fittedScale;
    this.element.classList.add("beside");
    const scaleIfBeside = this.stage.fittedScale;
    // A working that would not fit under the figure is worth a somewhat smaller figure.
    const gainNeeded = tallest > height / 2 ? 0.8 : 1.1;
    const gains = scaleIfBeside > gainNeeded * scaleIfUnder;
    this.element.classList.toggle("beside", (isWide && gains) || height <= LOW_HEIGHT);
  }

  /**
   * The height in pixels that the working needs, with its heading and any question. The step with
   * the longest markup is taken to be the tallest.
   */
  private tallestWorking() {
    const [givens, ...steps] = this.steps.frames as [Frame, ...Frame[]];
    const longest = steps.reduce(
      (a, b) => (b.html.length > a.html.length ? b : a),
      steps[0] ?? givens,
    );
    this.working.innerHTML = longest.html;
    const extraLines = longest.questions.length ? 6.5 : 2.5;
    const height = this.working.offsetHeight + extraLines * this.phase.offsetHeight;
    this.draw();
    return height;
  }

  /** Act on a key that is pressed anywhere on the page, unless the player is hidden or covered. */
  private onKey(event: KeyboardEvent) {
    const dialog = document.querySelector("dialog[open]");
    const isInUse = this.element.checkVisibility({ visibilityProperty: true });
    if (!isInUse || (dialog && !dialog.contains(this.element))) return;
    if (event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) return;
    const action = this.actionFor(event);
    if (!action) return;
    event.preventDefault();
    action();
  }

  /** What a key does, or undefined if it is left to the browser. */
  private actionFor({ key, shiftKey, target }: KeyboardEvent): Action | undefined {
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
    if (!this.form.hidden && STARTS_A_NUMBER.test(key)) {
      this.answer.focus(); // the key then lands in it
      return undefined;
    }
    return this.shortcutFor(key);
  }

  /** The single keys that work when the player fills the window. */
  private shortcutFor(key: string): Action | undefined {
    const actions: Record<string, Action> = {
      home: () => this.go(0),
      end: () => this.go(this.last, false),
      p: () => this.togglePlay(),
      q: () => this.quiz.click(),
      "+": () => this.stage.zoomBy(ZOOM_STEP),
      "=": () => this.stage.zoomBy(ZOOM_STEP),
      "-": () => this.stage.zoomBy(1 / ZOOM_STEP),
      "0": () => this.stage.fit(),
    };
    return actions[key.toLowerCase()];
  }
}

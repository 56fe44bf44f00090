// The Train view: watch a network learn, change it, and work through one point.

import { copyLinkButton } from "../copy-link";
import { button, contentOf, download, fileButton, h, row, select, textField } from "../dom";
import { type Link, type View, writeLink } from "../link";
import { Message, showTrouble } from "../messages";
import { isProjecting } from "../projector";
import { oneAtATime, prepared, python, Refusal } from "../python/client";
import { Advice } from "./advice";
import { Board } from "./board";
import type { EarlierRun } from "./curves";
import { PointDialog } from "./point";
import { Session } from "./session";
import { Controls, LABELS } from "./settings";
import type { Choices, CsvFile, Run, Settings } from "./types";
import "./train.css";

const PACES: [string, string][] = [
  ["1", "1 epoch/s"],
  ["8", "8 epochs/s"],
  ["40", "40 epochs/s"],
  ["1e9", "Fastest"],
];
const DATA = ["data", "file", "target", "points", "noise", "held", "missing"]; // these change what a loss means
const MAX_EARLIER = 4;
const CHANGED_RATE =
  "The rate has changed during this run. The Python code repeats that, but a link starts with the new rate.";
const OWN_DATA = "A link holds no data, so whoever opens it needs your file.";

const isSame = (a: Settings, b: Settings) => JSON.stringify(a) === JSON.stringify(b);
const slug = (title: string) => title.toLowerCase().replaceAll(" ", "-");
const settingsIn = (changes = ""): Settings => Object.fromEntries(new URLSearchParams(changes));

export async function create(): Promise<View> {
  const { choices, run } = await prepared<{ choices: Choices; run: Run }>("train");
  return new TrainView(choices, run);
}

class TrainView {
  readonly element = h("div", { class: "train" });
  private readonly message = new Message(this.element);
  private readonly board = new Board((point) => this.work(String(point + 1)));
  private readonly advice = new Advice((settings) => this.apply(settings), this.message.error);
  private readonly dialog = new PointDialog();
  private readonly controls: Controls;
  private readonly lessonText = h("div", { class: "lesson row" });
  private readonly lessons: HTMLSelectElement;
  private readonly play = button("Play", () => this.toggle(), { class: "main" });
  private readonly pace = select(PACES, "40", () => {}, { "aria-label": "Pace" });
  private readonly rate = textField("", { name: "rate", inputmode: "decimal", size: 5 });
  private readonly point = textField("1", {
    name: "point",
    "aria-label": "Number of a point",
    inputmode: "numeric",
    size: 3,
  });
  private settings: Settings;
  private lesson = "";
  private session?: Session;
  private sessionSettings: Settings = {};
  private earlier: { settings: Settings; curve: EarlierRun["curve"] }[] = [];
  private playsOn = false; // as soon as the next run is there

  constructor(
    private readonly choices: Choices,
    private readonly firstRun: Run,
  ) {
    this.settings = { ...choices.defaults };
    const opener = fileButton(
      "Open CSV",
      ".csv,.tsv,.txt",
      (file) => this.upload(file),
      this.message.error,
    );
    this.controls = new Controls(choices, opener, (changes, isClick) =>
      this.change(changes, isClick),
    );
    const titles = choices.presets.map(({ title }): [string, string] => [slug(title), title]);
    const chosen = (name: string) => {
      this.choose(name);
      this.change({}, true);
    };
    this.lessons = select([["", "Choose a lesson…"], ...titles], "", chosen, {
      "aria-label": "Lesson",
    });
    this.rate.addEventListener("change", () => this.setRate(this.rate.value));
    document.addEventListener("keydown", (event) => this.clicker(event));
    this.element.append(this.toolbar(), this.lessonText, this.columns(), this.dialog.element);
  }

  private toolbar() {
    const scaled = (factor: number) => () => {
      const rate = Number(this.rate.value.replace(",", ".")) * factor;
      this.setRate(String(Number(rate.toPrecision(1)) || 0.01));
    };
    const rate = h(
      "span",
      { class: "counter rate" },
      h("label", {}, "Rate ", this.rate),
      button("−", scaled(1 / 3), { "aria-label": "Lower rate" }),
      button("+", scaled(3), { "aria-label": "Higher rate" }),
    );
    const step = button("Step", () => this.session?.step(1), { title: "One update, on one batch" });
    const parts = [this.play, step, button("Reset", () => this.restart()), rate, this.pace];
    return h("div", { class: "toolbar row group" }, ...parts, this.board.clock, this.lessons);
  }

  private columns() {
    const { board, controls } = this;
    const tip = h("span", { class: "tip" }, "Click a point, or");
    const picker = h(
      "form",
      { class: "row group picker" },
      tip,
      this.point,
      h("button", {}, "Work it out"),
    );
    picker.addEventListener("submit", (event) => {
      event.preventDefault();
      this.work(this.point.value);
    });
    const scale = h(
      "p",
      { class: "tip scale" },
      "negative",
      h("span", { "aria-hidden": "true" }),
      "positive",
    );
    const files = row(
      copyLinkButton(() => this.link()),
      button("Python code", () => this.save("py", "train.py")),
      button("Save the model", () => this.save("json", "model.json")),
    );
    const column = (title: string, pictures: Node[], controls: Node[]) =>
      h("section", {}, h("h2", {}, title), ...pictures, h("div", { class: "knobs" }, ...controls));
    return h(
      "div",
      { class: "board" },
      column(
        "The data, and the prediction",
        [board.plane.canvas.element, board.legend],
        [controls.data, picker],
      ),
      column(
        "What each unit sees",
        [board.wiring.canvas.element, scale, board.caption],
        [controls.network],
      ),
      column(
        "The loss",
        [
          board.curves.element,
          board.earlierLegend,
          board.accuracy,
          this.message.element,
          this.advice.element,
        ],
        [controls.learning, files],
      ),
    );
  }

  /** It has every setting, so that it means the same if a lesson or a default changes. */
  private link(): Link {
    const isOfAFile = (key: string) => ["file", "target", "columns", "missing"].includes(key);
    const all = Object.entries(this.settings);
    const fields = all.filter(([key]) => this.settings.data === "csv" || !isOfAFile(key));
    return { kind: "train", main: this.lesson, fields };
  }

  private get preset() {
    return this.choices.presets.find(({ title }) => slug(title) === this.lesson);
  }

  private choose(lesson: string) {
    this.lesson = lesson;
    if (!this.preset) this.lesson = "";
    this.settings = { ...this.choices.defaults, ...settingsIn(this.preset?.changes) };
  }

  private change(changes: Settings, isClick: boolean) {
    if ("data" in changes) this.lesson = ""; // its text is about other data
    Object.assign(this.settings, changes);
    writeLink(this.link(), isClick);
    if (isClick) this.fill();
    this.restart();
  }

  private apply(remedy: Settings) {
    this.playsOn = true;
    this.lesson = ""; // its text is about the run that is now cured
    this.change(remedy, true);
  }

  private fill() {
    const { preset } = this;
    this.controls.fill(this.settings);
    this.rate.value = this.settings.rate ?? "";
    this.lessons.value = this.lesson;
    const cures = Object.entries(preset?.cures ?? {}).map(([words, changes]) =>
      button(words, () => this.apply(settingsIn(changes))),
    );
    this.lessonText.replaceChildren(
      ...(preset ? [h("p", {}, `${preset.watch} Press Play to see it, and then:`), ...cures] : []),
    );
  }

  private async setRate(rate: string) {
    this.rate.value = rate;
    if (!this.session?.frame.updates || this.session.frame.ending || this.session.isOver)
      return this.change({ rate }, true);
    try {
      await python.call("training.set_rate", { rate });
      this.settings.rate = rate;
      this.sessionSettings.rate = `changed to ${rate}`;
      writeLink(this.link(), true);
      this.message.note(CHANGED_RATE);
    } catch (error) {
      this.message.error(error);
    }
  }

  private readonly restart = oneAtATime(async () => {
    const settings = { ...this.settings };
    const before = this.session;
    const wasRefused = before?.isOver;
    this.playsOn ||= before?.isPlaying ?? false;
    before?.end();
    this.advice.follow();
    if (before && wasRefused && isSame(settings, this.sessionSettings)) {
      before.resume(); // she has taken back a setting that was refused
      this.message.note();
      return this.follow(before);
    }
    const first = { run: this.firstRun, frame: this.firstRun.frame };
    if (!before) this.board.follow(isSame(settings, this.choices.defaults) ? first : undefined);
    try {
      const { result: run, notes } = await python.call<Run>("training.start", { settings });
      const curve = before?.frame.curves[0] ?? [];
      if (curve.length > 1) this.earlier.push({ settings: this.sessionSettings, curve });
      this.sessionSettings = settings;
      this.message.note(...run.notes, ...notes, ...(settings.data === "csv" ? [OWN_DATA] : []));
      const session = new Session(run, {
        changed: () => this.changed(),
        diagnosed: (found) => this.advice.tell(found),
        failed: this.message.error,
      });
      this.follow(session);
    } catch (error) {
      this.playsOn = false;
      this.board.follow();
      this.changed();
      this.message.error(error);
    }
  });

  private follow(session: Session) {
    this.session = session;
    this.board.follow(session, this.earlierRuns(this.sessionSettings));
    this.advice.follow(session);
    if (this.playsOn) session.play(() => Number(this.pace.value));
    this.playsOn = false;
    session.diagnose();
    this.changed();
  }

  /** The last few runs on the same data, each labelled with the settings in which it differs. */
  private earlierRuns(now: Settings): EarlierRun[] {
    const differences = (then: Settings) =>
      Object.keys(now).filter((key) => then[key] !== now[key]);
    const isComparable = (then: Settings) => !differences(then).some((key) => DATA.includes(key));
    this.earlier = this.earlier
      .filter(({ settings }) => isComparable(settings))
      .slice(-MAX_EARLIER);
    return this.earlier.map(({ settings, curve }) => {
      const said = differences(settings).map(
        (key) => `${LABELS[key] ?? key} ${settings[key] || "none"}`,
      );
      return { label: said.join(", ") || "the same", curve };
    });
  }

  private changed() {
    const { session } = this;
    this.play.textContent = session?.isPlaying || this.playsOn ? "Pause" : "Play";
    this.board.redraw();
    if (!session?.frame.ending || session.isOver) return;
    if (!session.frame.hasDiverged) return this.message.note(session.frame.ending);
    const tenth = Number((Number(this.settings.rate?.replace(",", ".")) / 10).toPrecision(6));
    const again = () => this.apply({ rate: String(tenth || 0.01) });
    this.message.error(session.frame.ending);
    this.message.add(h("br"), button("Start again at a tenth of the rate", again));
  }

  private toggle() {
    if (!this.session || this.session.isOver) this.playsOn = !this.playsOn;
    else if (this.session.isPlaying) this.session.pause();
    else this.session.play(() => Number(this.pace.value));
    this.changed();
  }

  private clicker(event: KeyboardEvent) {
    if (!isProjecting() || !this.element.isConnected || this.dialog.element.open) return;
    if (event.key === "PageDown") this.toggle();
    else if (event.key === "PageUp") this.restart();
    else return;
    event.preventDefault();
  }

  private async work(point: string) {
    const { session } = this;
    if (!session || session.isOver) return;
    await session.step(0);
    this.board.plane.chosen = Number(point) - 1;
    this.point.value = point;
    this.board.redraw();
    this.dialog.open(point, session.frame.updates).catch(this.message.error);
  }

  private async upload(file: File) {
    try {
      this.controls.add(
        (await python.call<CsvFile>("training.upload", await contentOf(file))).result,
      );
    } catch (error) {
      this.message.error(new Refusal((error as Error).message, "data"));
    }
  }

  private async save(kind: string, name: string) {
    try {
      await this.session?.step(0);
      const { result } = await python.call<{ text: string; note: string }>("training.export", {
        kind,
      });
      download(name, result.text);
      if (result.note) this.message.note(result.note);
    } catch (error) {
      this.message.error(error);
    }
  }

  open({ main, fields }: Link) {
    const before = JSON.stringify(this.settings);
    this.dialog.element.close();
    this.choose(main);
    const isKnown = ([key]: [string, string]) => Object.hasOwn(this.settings, key);
    const unknown = fields.find((field) => !isKnown(field))?.[0] ?? (main !== this.lesson && main);
    if (unknown)
      showTrouble(
        `This link has a part that is not known here, and was left out: ${unknown.slice(0, 40)}`,
      );
    Object.assign(this.settings, Object.fromEntries(fields.filter(isKnown)));
    this.fill();
    if (!this.session || JSON.stringify(this.settings) !== before) this.restart();
  }

  leave() {
    this.dialog.element.close();
    this.session?.pause();
  }
}

// The Train view: watch a network learn, pause it, and work through one point.

import { button, contentOf, download, fileButton, h, row, select, textField } from "../dom";
import { type Fields, type View, writeLink } from "../link";
import { Message, showTrouble } from "../messages";
import { oneAtATime, python, savedReply } from "../python/client";
import { Board } from "./board";
import { PointDialog } from "./point";
import { Session } from "./session";
import { fillSettings } from "./settings";
import type { Choices, Run, Settings } from "./types";

const PACES: [string, string][] = [
  ["1", "1 epoch/s"],
  ["8", "8 epochs/s"],
  ["40", "40 epochs/s"],
  ["1e9", "Fastest"],
];

export async function create(): Promise<View> {
  const { result: choices } = await savedReply<Choices>("training.choices");
  const form = h("div", { class: "settings" });
  const message = new Message(form);
  const lesson = h("p", { class: "lesson" });
  const dialog = new PointDialog();
  const board = new Board((point) => work(String(point + 1)));
  let settings: Settings = { ...choices.defaults };
  let [preset, columns, playsOn] = ["", [] as string[], false];

  const restart = oneAtATime(async () => {
    playsOn ||= board.session?.isPlaying ?? false;
    board.session?.end();
    try {
      const { result: run } = await python.call<Run>("training.start", { settings });
      const session = new Session(run, {
        changed,
        diagnosed: (found) => board.tell(found),
        failed: message.error,
      });
      board.follow(session);
      message.note(...run.notes);
      if (playsOn) session.play(() => Number(pace.value));
      playsOn = false;
      session.diagnose();
    } catch (error) {
      message.error(error);
      board.session = undefined;
    }
    changed();
  });

  function changed() {
    const { session } = board;
    play.textContent = session?.isPlaying ? "Pause" : "Play";
    pictures.classList.toggle("stale", !session);
    board.redraw();
    if (!session?.frame.ending) return;
    message.error(session.frame.ending);
    message.element.append(" ", button("Start again at a tenth of the rate", lowerRate));
  }

  function lowerRate() {
    settings.rate = String(
      Number((Number(settings.rate?.replace(",", ".")) / 10).toPrecision(6)) || 0.01,
    );
    edited(true);
  }

  function edited(isClick: boolean) {
    const fields: Fields = Object.entries(settings).filter(
      ([key, text]) => text || key !== "target",
    );
    writeLink({ view: "train", main: preset, fields }, isClick);
    if (isClick) fill();
    restart();
  }

  function fill() {
    fillSettings(form, settings, choices, columns, opener, edited);
    lesson.textContent = choices.presets.find((p) => slug(p.title) === preset)?.watch ?? "";
    lessons.value = preset;
  }

  function toggle() {
    if (board.session?.isPlaying) board.session.pause();
    else if (board.session) board.session.play(() => Number(pace.value));
    else playsOn = true; // as soon as Python has loaded
    changed();
  }

  async function work(point: string) {
    const { session } = board;
    if (!session) return;
    await session.step(0);
    board.plane.chosen = Number(point) - 1;
    pointField.value = point;
    board.redraw();
    const clear = () => session.frame.ending || message.note(...session.run.notes);
    dialog.open(point, session.frame.updates).then(clear, message.error);
  }

  async function upload(file: File) {
    try {
      columns = (await python.call<string[]>("training.upload", await contentOf(file))).result;
      Object.assign(settings, { data: "csv", target: columns.at(-1) });
      preset = "";
      edited(true);
    } catch (error) {
      message.error(error);
    }
  }

  function choose(name: string) {
    const found = choices.presets.find((p) => slug(p.title) === name);
    preset = found ? name : "";
    settings = { ...choices.defaults, ...Object.fromEntries(new URLSearchParams(found?.changes)) };
  }

  const save = (label: string, kind: string, name: string) =>
    button(
      label,
      () =>
        board.session &&
        python
          .call<string>("training.export", { kind })
          .then(({ result }) => download(name, result), message.error),
    );
  const opener = fileButton("Open CSV", ".csv,.tsv,.txt", upload, message.error);
  const play = button("Play", toggle, { class: "main" });
  const pace = select(PACES, "8", () => {}, { "aria-label": "Pace" });
  const titles = choices.presets.map(({ title }): [string, string] => [slug(title), title]);
  const lessons = select(
    [["", "Choose a lesson…"], ...titles],
    "",
    (name) => {
      choose(name);
      edited(true);
    },
    { "aria-label": "Lesson" },
  );
  const pointField = textField("1", {
    "aria-label": "Number of a point",
    inputmode: "numeric",
    size: 3,
  });
  const picker = h(
    "form",
    { class: "row" },
    h("span", { class: "tip" }, "Click a point, or"),
    pointField,
    h("button", {}, "Work it out"),
  );
  picker.addEventListener("submit", (event) => {
    event.preventDefault();
    work(pointField.value);
  });
  const toolbar = row(
    play,
    button("Step", () => board.session?.step(1), { title: "One update, on one batch" }),
    button("Reset", restart),
    pace,
    board.clock,
    lessons,
  );
  const pictures = h(
    "div",
    { class: "board" },
    h(
      "div",
      {},
      board.plane.canvas.element,
      board.legend,
      picker,
      board.curves.element,
      board.accuracy,
    ),
    h(
      "div",
      {},
      board.wiring.element,
      h(
        "p",
        { class: "tip" },
        "Each square is one unit's output. Blue is positive; orange and dashed is negative. The bars are for the mean loss, and the diagnosis is for single points.",
      ),
      board.diagnosis,
    ),
  );
  const files = row(
    save("Save the model", "json", "model.json"),
    save("Python code", "py", "train.py"),
  );
  return {
    element: h(
      "div",
      { class: "train" },
      h("div", { class: "toolbar" }, toolbar, lesson, message.element),
      pictures,
      h("div", { class: "controls" }, form, files),
      dialog.element,
    ),
    open({ main, fields }) {
      const before = JSON.stringify(settings);
      dialog.element.close();
      choose(main);
      const unknown =
        fields.find(([key]) => !Object.hasOwn(settings, key))?.[0] ?? (main !== preset && main);
      if (unknown)
        showTrouble(
          `This link has a part that is not known here, and was left out: ${unknown.slice(0, 40)}`,
        );
      Object.assign(
        settings,
        Object.fromEntries(fields.filter(([key]) => Object.hasOwn(settings, key))),
      );
      fill();
      if (!board.session || JSON.stringify(settings) !== before) restart();
    },
    leave() {
      dialog.element.close();
      board.session?.pause();
    },
  };
}

const slug = (title: string) => title.toLowerCase().replaceAll(" ", "-");

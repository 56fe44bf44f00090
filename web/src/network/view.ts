// The Network view: edit a small network, and step through its worked solution.

import { button, contentOf, download, fileButton, h, row } from "../dom";
import { type Fields, type Link, type View, writeLink } from "../link";
import { Message, showTrouble } from "../messages";
import { oneAtATime, python, savedReply } from "../python/client";
import { Stepper, type Steps, wholeSolution } from "../stepper";
import { type Choices, type Entries, fillEditor, sizesOf } from "./editor";
import { problemPage } from "./problem";

interface Shown extends Steps {
  entries: Entries;
}
const FILES = { toml: "Save", tex: "LaTeX", md: "Markdown", svg: "SVG" };

export async function create(): Promise<View> {
  const [first, choices] = await Promise.all([
    savedReply<Shown>("network.show"),
    savedReply<Choices>("network.choices"),
  ]);
  const editor = h("div", { class: "editor" });
  const message = new Message(editor);
  const stepper = new Stepper();
  const solution = h("div");
  const element = h("div");
  const problems = new Map<string, HTMLElement>(); // with the answers that were typed
  let entries = first.result.entries; // as typed
  let good = entries;
  let linked = ""; // the link that the page shows, so that coming back to the tab loses no typing
  let changes: Promise<unknown> = Promise.resolve(); // each starts from the result of the last
  let later = 0; // the long part of the page waits for a pause in the typing

  function draw(shown: Shown, at?: number) {
    good = shown.entries;
    stepper.element.classList.remove("stale");
    stepper.show(shown, at);
    clearTimeout(later);
    later = setTimeout(
      () =>
        solution.replaceChildren(h("h2", {}, "The whole solution"), wholeSolution(shown.frames)),
      300,
    );
  }

  function link(isStep: boolean, more: Fields = []) {
    const to = linkTo(good, more);
    linked = JSON.stringify(to);
    writeLink(to, isStep);
  }

  const refresh = oneAtATime(async () => {
    try {
      draw((await python.call<Shown>("network.show", { entries })).result);
      message.note();
      link(false);
    } catch (error) {
      message.error(error);
      stepper.element.classList.add("stale");
    }
  });

  function edit(to: Entries) {
    entries = structuredClone(to);
    const reshaped = (resize: (sizes: number[]) => number[], loss?: string) =>
      change("network.reshape", () => ({
        entries,
        sizes: resize(sizesOf(entries)),
        loss: loss ?? entries.loss,
      }));
    fillEditor(editor, entries, choices.result, { edited: refresh, reshaped });
  }

  async function load(to: Entries, at?: number, decimals = 4) {
    const { result } = await python.call<Shown>("network.show", { entries: to, decimals });
    if (!editor.isConnected) element.replaceChildren(page);
    edit(result.entries);
    draw(result, at);
    message.note();
  }

  function change(request: string, parameters: () => object) {
    changes = changes
      .then(async () => {
        const { result, notes } = await python.call<Entries>(request, await parameters());
        await load(result);
        message.note(...notes);
        link(true);
      })
      .catch(message.error);
  }

  async function ask(seed: string) {
    const solve = (numbers: Entries, decimals: number) =>
      load(numbers, 0, decimals).then(() => link(true));
    const key = JSON.stringify([good, seed]);
    const form = problems.get(key) ?? (await problemPage(good, seed, newProblem, solve));
    problems.set(key, form);
    element.replaceChildren(form);
    scrollTo(0, 0);
  }

  function newProblem() {
    const seed = String(Math.floor(Math.random() * 1e6));
    ask(seed).then(() => link(true, [["problem", seed]]), message.error);
  }

  const save = ([kind, label]: [string, string]) =>
    button(label, () =>
      python
        .call<string>("network.export", { entries, kind })
        .then(({ result }) => download(`network.${kind}`, result), message.error),
    );
  const open = (file: File) => change("network.read", () => contentOf(file));
  const actions = row(
    button("Apply the update", () => change("network.update", () => ({ entries })), {
      class: "main",
    }),
    button("Give me a problem", newProblem),
  );
  const files = row(
    fileButton("Open", ".toml,.txt", open, message.error),
    ...Object.entries(FILES).map(save),
  );
  const page = h(
    "div",
    { class: "beside network" },
    h("div", { class: "controls" }, actions, message.element, editor, files),
    h("div", {}, stepper.element, solution),
  );
  element.append(page);
  edit(entries);
  return {
    element,
    async open(to) {
      const { main, fields } = to;
      if (JSON.stringify(to) === linked) return;
      linked = JSON.stringify(to);
      if (!stepper.element.querySelector("svg")) draw(first.result, 0);
      python.start();
      const seed = fields.find(([key]) => key === "problem")?.[1];
      const given = fields.filter(([key]) => key !== "problem");
      if (!main && !fields.length && good === first.result.entries) return;
      stepper.element.classList.add("stale");
      page.inert = true; // what is typed now would be replaced
      try {
        const name = /^[\d-]*$/.test(main) ? "two-two-one" : main;
        const isWhole = name !== main && given.some(([key]) => key === "W1");
        const named = isWhole
          ? {}
          : (await python.call<Entries>("network.example", { name })).result;
        await load({ ...named, ...entriesIn(given) });
        if (seed !== undefined) await ask(seed);
      } catch (error) {
        showTrouble(`This link cannot be opened: ${(error as Error).message}.`);
        stepper.element.classList.remove("stale");
        linked = "";
      }
      page.inert = false;
    },
  };
}

function linkTo(entries: Entries, more: Fields = []): Link {
  const text = (key: string, value: unknown) =>
    isWords(key) ? String(value) : JSON.stringify(value);
  const fields: Fields = Object.entries(entries).map(([key, value]) => [key, text(key, value)]);
  return { view: "network", main: sizesOf(entries).join("-"), fields: [...fields, ...more] };
}

const isWords = (key: string) => ["activation", "output", "loss"].includes(key);

function entriesIn(fields: Fields): Entries {
  const read = ([key, text]: [string, string]) => {
    if (key === "activation") return [key, text.includes(",") ? text.split(",") : text || []];
    try {
      return [key, isWords(key) ? text : JSON.parse(text)];
    } catch {
      throw new Error(`its ${key.slice(0, 20)} is damaged`);
    }
  };
  return Object.fromEntries(fields.map(read));
}

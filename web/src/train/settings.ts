// The controls of the Train view. Python checks every setting.

import { counter, h, labelled, refill, select, textField } from "../dom";
import type { Choices, Settings } from "./types";

const listed = (text = "") => text.split(",").filter(Boolean);

/** `columns` are those of the user's file. `changed` is told if the controls must be made again. */
export function fillSettings(
  parent: HTMLElement,
  settings: Settings,
  choices: Choices,
  columns: string[],
  opener: HTMLElement,
  changed: (isClick: boolean) => unknown,
) {
  const set = (name: string, isClick: boolean) => (value: string) => {
    settings[name] = value;
    changed(isClick);
  };
  const typed = (label: string, name: string) =>
    labelled(
      label,
      textField(
        settings[name] ?? "",
        { name, inputmode: "decimal", "data-key": name },
        set(name, false),
      ),
    );
  const chosen = (
    label: string,
    name: string,
    options: (string | [string, string])[] = choices.options[name] ?? [],
  ) =>
    labelled(
      label,
      select(options, settings[name] ?? "", set(name, true), { name, "data-key": name }),
    );
  const group = (title: string, ...parts: Node[]) =>
    h("fieldset", {}, h("legend", {}, title), ...parts);

  const features = listed(settings.features);
  const feature = ([name, label]: [string, string]) => {
    const box = h("input", {
      type: "checkbox",
      checked: features.includes(name),
      "data-key": name,
    });
    const wanted = (other: string) => (other === name ? box.checked : features.includes(other));
    box.addEventListener("change", () =>
      set("features", true)(Object.keys(choices.features).filter(wanted).join()),
    );
    return h("label", { class: "tick" }, box, label);
  };
  const isLine = settings.data === "wave" || (settings.data === "csv" && columns.length === 2);
  const offered = Object.entries(choices.features).filter(
    ([name]) => !(isLine && name.includes("2")),
  );

  const layers = listed(settings.layers).slice(0, choices.layers).map(Number);
  const resize = (to: number[]) => set("layers", true)(to.join());
  const deeper = (n: number) => resize([...layers, layers.at(-1) ?? 4].slice(0, n));
  const units = (size: number, i: number) =>
    h(
      "div",
      { class: "field" },
      h("span", {}, `Layer ${i + 1}`),
      counter(`units in layer ${i + 1}`, size, [1, choices.units], (to) =>
        resize(layers.with(i, to)),
      ),
    );

  const sets = (choices.options.data ?? []).map((name): [string, string] => [name, name]);
  if (columns.length || settings.data === "csv") sets.push(["csv", "your file"]);
  const source =
    settings.data === "csv"
      ? [chosen("Target", "target", columns)]
      : [typed("Points", "points"), typed("Noise", "noise")];
  refill(
    parent,
    group(
      "Data",
      chosen("Data set", "data", sets),
      ...source,
      typed("Held out", "held"),
      typed("Seed", "seed"),
      opener,
    ),
    group("Inputs", h("div", { class: "row ticks" }, ...offered.map(feature))),
    group(
      "Network",
      h(
        "div",
        { class: "field" },
        h("span", {}, "Hidden layers"),
        counter("layers", layers.length, [0, choices.layers], deeper),
      ),
      ...layers.map(units),
      chosen("Activation", "activation"),
      chosen("Start", "init"),
      typed("Dropout", "dropout"),
    ),
    group(
      "Learning",
      chosen("Optimiser", "optimizer"),
      typed("Rate", "rate"),
      typed("Batch size", "batch"),
      typed("Weight decay", "decay"),
    ),
  );
}

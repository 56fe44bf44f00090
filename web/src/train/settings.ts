// The controls of the Train view, each under the picture that it changes. Python checks every setting.

import { button, counter, h, labelled, refill, select, svg, textField } from "../dom";
import type { Choices, CsvFile, Settings } from "./types";

export const LABELS: Record<string, string> = {
  points: "Points",
  noise: "Noise",
  held: "Validation",
  seed: "Seed",
  target: "Target",
  missing: "Missing values",
  activation: "Activation",
  init: "Start",
  dropout: "Dropout",
  optimizer: "Optimiser",
  momentum: "Momentum",
  batch: "Batch size",
  decay: "Weight decay",
  l1: "L1",
  stop: "Stop at epoch",
};
const MISSING: [string, string][] = [
  ["drop", "drop the row"],
  ["mean", "use the mean"],
];

const listed = (text = "") => text.split(",").filter(Boolean);
const group = (...parts: (Node | false)[]) => h("div", { class: "settings group" }, ...parts);

export class Controls {
  readonly data = h("div");
  readonly network = h("div");
  readonly learning = h("div");
  private settings: Settings = {};
  private readonly files = new Map<CsvFile, Settings>(); // with what she chose for each

  /** `changed` is told if it was a click, after which the controls are made again. */
  constructor(
    private readonly choices: Choices,
    private readonly opener: HTMLElement,
    private readonly changed: (changes: Settings, isClick: boolean) => unknown,
  ) {}

  add(file: CsvFile) {
    const [target = "", ...others] = file.columns.toReversed();
    const columns = JSON.stringify(others.toReversed());
    const settings = { data: "csv", file: file.file, target, columns, features: "x1,x2" };
    for (const other of this.files.keys()) {
      if (other.name === file.name) this.files.delete(other); // she has edited it
    }
    this.files.set(file, settings);
    this.changed(settings, true);
  }

  fill(settings: Settings) {
    this.settings = settings;
    const file = [...this.files.keys()].find((each) => each.file === settings.file);
    const isOwn = settings.data === "csv";
    const { target = "", columns = "" } = settings;
    if (file && isOwn) Object.assign(this.files.get(file) ?? {}, { target, columns });
    let source = [
      group(this.typed("points"), this.typed("noise"), this.typed("held"), this.typed("seed")),
    ];
    if (isOwn) source = file ? this.columnsOf(file) : [];
    refill(this.data, this.dataSets(), ...source);
    refill(this.network, ...(isOwn ? [] : [this.features()]), ...this.layers());
    const momentum = settings.optimizer === "SGD" && this.typed("momentum");
    const penalties = [this.typed("decay"), this.typed("l1")];
    refill(
      this.learning,
      group(
        this.chosen("optimizer"),
        momentum,
        this.typed("batch"),
        ...penalties,
        this.typed("stop"),
      ),
    );
  }

  private typed(name: string) {
    const attributes = { name, inputmode: "decimal", "data-key": name };
    const field = textField(this.settings[name] ?? "", attributes);
    field.addEventListener("change", () => this.changed({ [name]: field.value }, false));
    return labelled(LABELS[name] ?? "", field);
  }

  private chosen(
    name: string,
    options: (string | [string, string])[] = this.choices.options[name] ?? [],
  ) {
    const picked = (value: string) => this.changed({ [name]: value }, true);
    const menu = select(options, this.settings[name] ?? "", picked, { name, "data-key": name });
    return labelled(LABELS[name] ?? "", menu);
  }

  private dataSets() {
    const choice = (label: string, changes: Settings, isChosen: boolean) =>
      button(label, () => this.changed(changes, true), {
        "aria-pressed": String(isChosen),
        "data-key": `${changes.data} ${changes.file}`,
      });
    const sets = Object.entries(this.choices.data).map(([data, points]) => {
      const element = choice("", { data }, this.settings.data === data);
      Object.assign(element, { ariaLabel: data, title: data, className: "thumbnail" });
      element.append(thumbnail(points));
      return element;
    });
    const own = [...this.files].map(([{ file, name }, settings]) =>
      choice(name, settings, this.settings.data === "csv" && this.settings.file === file),
    );
    const place = h("span", { name: "data" });
    return h(
      "div",
      { class: "row group sets", role: "group", "aria-label": "Data set" },
      ...sets,
      ...own,
      this.opener,
      place,
    );
  }

  private columnsOf({ columns }: CsvFile) {
    const { target } = this.settings;
    const ticked: string[] = JSON.parse(this.settings.columns || "[]");
    const setInputs = (names: string[], more = {}) =>
      this.changed({ columns: JSON.stringify(names), ...more }, true);
    const retarget = (to: string) =>
      setInputs(
        ticked.filter((name) => name !== to),
        { target: to },
      );
    const targets = select(columns, target ?? "", retarget, {
      name: "target",
      "data-key": "target",
    });
    const inputs = columns.filter((name) => name !== target);
    const ticks = this.ticks(
      "columns",
      inputs.map((name) => [name, name]),
      ticked,
      setInputs,
    );
    return [
      ticks,
      group(
        labelled("Target", targets),
        this.chosen("missing", MISSING),
        this.typed("held"),
        this.typed("seed"),
      ),
    ];
  }

  private features() {
    const all = Object.entries(this.choices.features);
    const offered = all.filter(([name]) => this.settings.data !== "wave" || !name.includes("2"));
    const set = (names: string[]) => this.changed({ features: names.join() }, true);
    return this.ticks("features", offered, listed(this.settings.features), set);
  }

  private ticks(
    field: string,
    options: [string, string][],
    ticked: string[],
    set: (names: string[]) => unknown,
  ) {
    const tick = ([name, label]: [string, string]) => {
      const box = h("input", {
        type: "checkbox",
        checked: ticked.includes(name),
        "data-key": `${field} ${name}`,
      });
      const isWanted = (other: string) => (other === name ? box.checked : ticked.includes(other));
      box.addEventListener("change", () => set(options.map(([other]) => other).filter(isWanted)));
      return h("label", { class: "tick" }, box, label);
    };
    return h(
      "div",
      { class: "row group ticks" },
      h("span", { class: "tip", name: field }, "Inputs"),
      ...options.map(tick),
    );
  }

  private layers() {
    const { choices } = this;
    const layers = listed(this.settings.layers).slice(0, choices.layers).map(Number);
    const resize = (to: number[]) => this.changed({ layers: to.join() }, true);
    const deeper = (n: number) => resize([...layers, layers.at(-1) ?? 4].slice(0, n));
    const field = (label: string, control: HTMLElement) =>
      h("div", { class: "field" }, h("span", { name: "layers" }, label), control);
    const units = (size: number, i: number) =>
      field(
        `Layer ${i + 1}`,
        counter(`units in layer ${i + 1}`, size, [1, choices.units], (to) =>
          resize(layers.with(i, to)),
        ),
      );
    return [
      group(
        field("Hidden layers", counter("layers", layers.length, [0, choices.layers], deeper)),
        ...layers.map(units),
      ),
      group(this.chosen("activation"), this.chosen("init"), this.typed("dropout")),
    ];
  }
}

function thumbnail(points: Choices["data"][string]) {
  const spread = (axis: 0 | 1) => {
    const all = points.map((point) => point[axis]);
    const low = Math.min(...all);
    return (x: number) => 4 + (32 * (x - low)) / (Math.max(...all) - low);
  };
  const across = spread(0);
  const up = spread(1);
  const picture = svg("svg", { viewBox: "0 0 40 40", "aria-hidden": "true" });
  for (const [x, y, kind] of points) {
    picture.append(
      svg("circle", { cx: across(x), cy: 40 - up(y), r: 1.5, fill: `var(--class-${kind})` }),
    );
  }
  return picture;
}

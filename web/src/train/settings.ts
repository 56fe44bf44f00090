// The controls of the Train view, each under the picture that it changes. Python checks every setting.

import {
  button,
  counter,
  h,
  labelled,
  type MenuOption,
  refill,
  select,
  svg,
  textField,
} from "../dom";
import type { Choices, CsvFile, Settings } from "./types";

/** What the page calls each setting. */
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
const FIRST_LAYER_UNITS = 4; // for a hidden layer that has none before it to copy
const THUMBNAIL_SIDE = 40;
const THUMBNAIL_MARGIN = 4;

const splitAtCommas = (text = "") => text.split(",").filter(Boolean);
/** A group of controls. An error about one of them appears right under it. */
const group = (...parts: (Node | false)[]) => h("div", { class: "settings group" }, ...parts);

/** The controls for the data, the network and the learning, each in an element of its uploads. */
export class Controls {
  readonly data = h("div");
  readonly network = h("div");
  readonly learning = h("div");
  private settings: Settings = {};
  private readonly files = new Map<CsvFile, Settings>(); // with the columns last chosen for each

  /**
   * `opener` is the button that opens a file. `changed` is given the settings that the user has
   * changed, and whether that was by a click, after which `fill` must be called again.
   */
  constructor(
    private readonly choices: Choices,
    private readonly opener: HTMLElement,
    private readonly changed: (changes: Settings, isClick: boolean) => unknown,
  ) {}

  /** Offer an uploaded file as a data set, and choose it, with its last column as the target. */
  addFile(file: CsvFile) {
    const [target = "", ...others] = file.columns.toReversed();
    const columns = JSON.stringify(others.toReversed());
    const settings = { data: "csv", file: file.file, target, columns, features: "x1,x2" };
    for (const other of this.files.keys()) {
      if (other.name === file.name) this.files.delete(other); // an older version of it
    }
    this.files.set(file, settings);
    this.changed(settings, true);
  }

  /** Make all the controls anew, showing these settings. */
  fill(settings: Settings) {
    this.settings = settings;
    this.rememberColumns();
    refill(this.data, this.dataSets(), ...this.dataControls());
    refill(this.network, ...this.networkControls());
    refill(this.learning, this.learningControls());
  }

  private get usesFile() {
    return this.settings.data === "csv";
  }

  /** The file that the settings name, if it has been uploaded. */
  private get file() {
    return [...this.files.keys()].find(({ file }) => file === this.settings.file);
  }

  /** Note the file's target and inputs, for when it is chosen again. */
  private rememberColumns() {
    const { file } = this;
    const { target = "", columns = "" } = this.settings;
    if (file && this.usesFile) Object.assign(this.files.get(file) ?? {}, { target, columns });
  }

  private dataControls() {
    if (this.usesFile) return this.file ? this.fileControls(this.file) : [];
    return [group(...["points", "noise", "held", "seed"].map((name) => this.numberField(name)))];
  }

  private networkControls() {
    const neurons = group(this.menu("activation"), this.menu("init"), this.numberField("dropout"));
    if (this.usesFile) return [this.layerCounters(), neurons];
    return [this.featureTicks(), this.layerCounters(), neurons];
  }

  private learningControls() {
    return group(
      this.menu("optimizer"),
      this.settings.optimizer === "SGD" && this.numberField("momentum"),
      ...["batch", "decay", "l1", "stop"].map((name) => this.numberField(name)),
    );
  }

  private numberField(name: string) {
    const attributes = { name, inputmode: "decimal", "data-key": name };
    const field = textField(this.settings[name] ?? "", attributes);
    field.addEventListener("change", () => this.changed({ [name]: field.value }, false));
    return labelled(LABELS[name] ?? "", field);
  }

  private menu(name: string, options: MenuOption[] = this.choices.options[name] ?? []) {
    const picked = (value: string) => this.changed({ [name]: value }, true);
    const menu = select(options, this.settings[name] ?? "", picked, { name, "data-key": name });
    return labelled(LABELS[name] ?? "", menu);
  }

  /** A button for each built-in data set and each uploaded file. */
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
    const uploads = [...this.files].map(([{ file, name }, settings]) =>
      choice(name, settings, this.usesFile && this.settings.file === file),
    );
    const errorAnchor = h("span", { name: "data" }); // errors about the data appear under this row
    return h(
      "div",
      { class: "row group sets", role: "group", "aria-label": "Data set" },
      ...sets,
      ...uploads,
      this.opener,
      errorAnchor,
    );
  }

  /** The controls for an uploaded file, which include its inputs and its target. */
  private fileControls({ columns }: CsvFile) {
    const { target } = this.settings;
    const ticked: string[] = JSON.parse(this.settings.columns || "[]");
    const setInputs = (names: string[]) => this.changed({ columns: JSON.stringify(names) }, true);
    const setTarget = (to: string) => {
      const inputs = ticked.filter((name) => name !== to);
      this.changed({ columns: JSON.stringify(inputs), target: to }, true);
    };
    const attributes = { name: "target", "data-key": "target" };
    const targets = select(columns, target ?? "", setTarget, attributes);
    const others = columns.filter((name) => name !== target);
    const options = others.map((name): [string, string] => [name, name]);
    return [
      this.ticks("columns", options, ticked, setInputs),
      group(
        labelled("Target", targets),
        this.menu("missing", MISSING),
        this.numberField("held"),
        this.numberField("seed"),
      ),
    ];
  }

  /** A tick box for each feature that can be an input. The wave has no x2, so it offers fewer. */
  private featureTicks() {
    const all = Object.entries(this.choices.features);
    const offered = all.filter(([name]) => this.settings.data !== "wave" || !name.includes("2"));
    const set = (names: string[]) => this.changed({ features: names.join() }, true);
    return this.ticks("features", offered, splitAtCommas(this.settings.features), set);
  }

  /** A row of tick boxes for the setting `field`. After a change, `set` gets the ticked names. */
  private ticks(
    field: string,
    options: [name: string, label: string][],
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

  /** A counter for the number of hidden layers, and one for the units of each. */
  private layerCounters() {
    const { layers: maxLayers, units: maxUnits } = this.choices;
    const sizes = splitAtCommas(this.settings.layers).slice(0, maxLayers).map(Number);
    const setSizes = (to: number[]) => this.changed({ layers: to.join() }, true);
    const setDepth = (depth: number) =>
      setSizes([...sizes, sizes.at(-1) ?? FIRST_LAYER_UNITS].slice(0, depth));
    const field = (label: string, control: HTMLElement) =>
      h("div", { class: "field" }, h("span", { name: "layers" }, label), control);
    const units = sizes.map((size, i) => {
      const setSize = (to: number) => setSizes(sizes.with(i, to));
      const control = counter(`units in layer ${i + 1}`, size, [1, maxUnits], setSize);
      return field(`Layer ${i + 1}`, control);
    });
    const depth = counter("layers", sizes.length, [0, maxLayers], setDepth);
    return group(field("Hidden layers", depth), ...units);
  }
}

/** A small picture of a data set's points, for its button. */
function thumbnail(points: Choices["data"][string]) {
  const room = THUMBNAIL_SIDE - 2 * THUMBNAIL_MARGIN;
  const scaleFor = (axis: 0 | 1) => {
    const all = points.map((point) => point[axis]);
    const low = Math.min(...all);
    const high = Math.max(...all);
    return (x: number) => THUMBNAIL_MARGIN + (room * (x - low)) / (high - low);
  };
  const across = scaleFor(0);
  const up = scaleFor(1);
  const viewBox = `0 0 ${THUMBNAIL_SIDE} ${THUMBNAIL_SIDE}`;
  const picture = svg("svg", { viewBox, "aria-hidden": "true" });
  for (const [x, y, kind] of points) {
    const fill = `var(--class-${kind})`;
    picture.append(svg("circle", { cx: across(x), cy: THUMBNAIL_SIDE - up(y), r: 1.5, fill }));
  }
  return picture;
}

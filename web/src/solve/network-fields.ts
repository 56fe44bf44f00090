// The controls of a network: its sizes, activations and loss, and a field for each number.

import { counter, h, labelled, type MenuOption, refill, row, select, textField } from "../dom";
import { type Cell, type Entries, sizesOf } from "./source";

/** What the menus offer, and the most units and layers that a network may have. */
export interface Choices {
  activations: string[];
  losses: string[];
  units: number;
  layers: number;
}
interface Actions {
  edited(): unknown;
  /** `resize` is given the sizes as they are by then, since other changes may be waiting. */
  reshaped(resize: (sizes: number[]) => number[], loss?: string): unknown;
}

/** An error about one of these fields appears right under them. */
const group = (...parts: Node[]) => h("div", { class: "row group" }, ...parts);

const NEW_LAYER_UNITS = 2;
const sameSizes = (sizes: number[]) => sizes;

/** Fill `parent` with the controls of a network. They change `entries` in place. */
export function fillFields(
  parent: HTMLElement,
  entries: Entries,
  choices: Choices,
  actions: Actions,
) {
  refill(parent, ...new NetworkFields(entries, choices, actions).sections());
}

/** Makes the controls for a network of one shape. Layers count from 1, and 0 is the inputs. */
class NetworkFields {
  private readonly sizes: number[];
  private readonly depth: number;

  constructor(
    private readonly entries: Entries,
    private readonly choices: Choices,
    private readonly actions: Actions,
  ) {
    this.sizes = sizesOf(entries);
    this.depth = this.sizes.length - 1;
  }

  sections() {
    const layers = this.sizes.slice(1).map((_, i) => this.layerSection(i + 1));
    return [this.inputSection(), ...layers, this.lossSection()];
  }

  private inputSection() {
    const heading = row(
      h("h2", {}, "Inputs"),
      this.sizeCounter("inputs", 0),
      h("h2", {}, "Layers"),
      this.depthCounter(),
    );
    return h("section", {}, heading, group(this.grid("x", h("b", {}, "x"))));
  }

  private layerSection(layer: number) {
    const heading = row(
      h("h2", {}, `Layer ${layer}`),
      this.sizeCounter(`neurons in layer ${layer}`, layer),
      this.activationMenu(layer),
    );
    const parameters = group(...this.parameter("W", layer), ...this.parameter("b", layer));
    return h("section", {}, heading, parameters);
  }

  private lossSection() {
    const { loss, y } = this.entries;
    const outputs = this.sizes[this.depth] ?? 0;
    const isClass = loss === "cross_entropy" && [y].flat(2).length < outputs;
    return h(
      "section",
      {},
      group(labelled("Loss", this.lossMenu())),
      group(this.grid("y", isClass ? "class, from 0" : "target y"), this.grid("lr", "rate η")),
    );
  }

  /** A counter for the size of a layer. It asks for a difference, so that quick clicks add up. */
  private sizeCounter(name: string, layer: number) {
    const { units } = this.choices;
    const shown = this.sizes[layer] ?? 1;
    return counter(name, shown, [1, units], (to) => {
      const moved = (size: number) => Math.max(1, Math.min(units, size + to - shown));
      this.actions.reshaped((sizes) => sizes.map((size, i) => (i === layer ? moved(size) : size)));
    });
  }

  /** A counter that adds or removes the last hidden layer. */
  private depthCounter() {
    const { layers } = this.choices;
    const deeper = (sizes: number[]) =>
      sizes.length > layers ? sizes : sizes.toSpliced(-1, 0, NEW_LAYER_UNITS);
    const shallower = (sizes: number[]) => (sizes.length > 2 ? sizes.toSpliced(-2, 1) : sizes);
    return counter("layers", this.depth, [1, layers], (to) =>
      this.actions.reshaped(to > this.depth ? deeper : shallower),
    );
  }

  private activationMenu(layer: number) {
    const { entries, choices, actions } = this;
    const isOutput = layer === this.depth;
    const options = isOutput ? [...choices.activations, "softmax"] : choices.activations;
    const chosen = (name: string) => {
      if (isOutput) entries.output = name;
      else entries.activation[layer - 1] = name;
      // A softmax needs at least two outputs, which Python sees to.
      if (name === "softmax") actions.reshaped(sameSizes);
      else actions.edited();
    };
    const label = `Activation of layer ${layer}`;
    const current = entries.activation[layer - 1] ?? entries.output;
    return select(options, current, chosen, { "aria-label": label, "data-key": label });
  }

  private lossMenu() {
    const losses = this.choices.losses.map((name): MenuOption => [name, name.replaceAll("_", " ")]);
    const chosen = (loss: string) => this.actions.reshaped(sameSizes, loss);
    return select(losses, this.entries.loss, chosen, { name: "loss", "data-key": "loss" });
  }

  /** The grid of a layer's weights or biases, in a list that is empty if the layer has none. */
  private parameter(letter: "W" | "b", layer: number) {
    const name = `${letter}${layer}`;
    if (!(name in this.entries)) return []; // a network file may leave a bias out
    const { learn } = this.entries;
    const isFixed = Array.isArray(learn) && !(learn as Cell[]).includes(name);
    const symbol = h("span", {}, h("b", {}, letter), h("sup", {}, `(${layer})`));
    const label = h("span", {}, symbol, isFixed ? " fixed" : "");
    return [this.grid(name, label, letter === "b")];
  }

  /** A label, and a field for each number of the entry `name`. */
  private grid(name: string, label: Node | string, isColumn = false) {
    const rows = this.fieldRows(name);
    const style = `--columns:${isColumn ? 1 : rows[0]?.length}`;
    const grid = h("div", { class: "grid", style }, ...rows.flat());
    return h("div", { class: "numbers" }, h("span", {}, label), grid);
  }

  /** The fields of an entry, row by row, whether it is a number, a vector or a matrix. */
  private fieldRows(name: string) {
    const value = this.entries[name];
    if (!Array.isArray(value)) return [[this.scalarField(name, value)]];
    if (!Array.isArray(value[0])) return [this.vectorFields(name, value as Cell[])];
    return value.map((cells, j) => this.vectorFields(`${name}[${j}]`, cells as Cell[]));
  }

  private scalarField(name: string, value?: Cell) {
    return this.field(name, value, (text) => {
      if (text || name !== "lr") this.entries[name] = text;
      else delete this.entries.lr; // then the solution has no update
    });
  }

  private vectorFields(name: string, cells: Cell[]) {
    return cells.map((cell, i) =>
      this.field(`${name}[${i}]`, cell, (text) => {
        cells[i] = text;
      }),
    );
  }

  /** The field for one number, with a name such as W1[0][1]. `store` is given what is typed. */
  private field(name: string, value: Cell | undefined, store: (text: string) => void) {
    const attributes = { name, "aria-label": name, "data-key": name };
    return textField(String(value ?? ""), attributes, (text) => {
      store(text);
      this.actions.edited();
    });
  }
}

// The controls of a network: its sizes, activations and loss, and a field for each number.

import { counter, h, labelled, refill, row, select, textField } from "../dom";
import { type Cell, type Entries, type Numbers, sizesOf } from "./source";

export interface Choices {
  activations: string[];
  losses: string[];
  units: number;
  layers: number;
}
interface Actions {
  edited(): unknown;
  reshaped(resize: (sizes: number[]) => number[], loss?: string): unknown;
}

/** An error about one of these fields appears right under them. */
const group = (...parts: Node[]) => h("div", { class: "row group" }, ...parts);

/** The controls change `entries` in place. */
export function fillFields(
  parent: HTMLElement,
  entries: Entries,
  choices: Choices,
  actions: Actions,
) {
  const sizes = sizesOf(entries);
  const last = sizes.length - 1;
  const same = (now: number[]) => now;
  const size = (name: string, n: number) =>
    counter(name, sizes[n] ?? 1, [1, choices.units], (to) => {
      const moved = (x: number) => Math.max(1, Math.min(choices.units, x + to - (sizes[n] ?? 1)));
      actions.reshaped((now) => now.map((x, i) => (i === n ? moved(x) : x)));
    });

  function activation(n: number) {
    const options = n === last ? [...choices.activations, "softmax"] : choices.activations;
    const chosen = (name: string) => {
      if (n < last) entries.activation[n - 1] = name;
      else entries.output = name;
      if (name === "softmax") actions.reshaped(same);
      else actions.edited();
    };
    const label = `Activation of layer ${n}`;
    return select(options, entries.activation[n - 1] ?? entries.output, chosen, {
      "aria-label": label,
      "data-key": label,
    });
  }

  function numbers(name: string, label: Node | string, isColumn = false) {
    const field = (
      holder: Record<string, Numbers> | Cell[],
      key: string | number,
      place: string,
    ) => {
      const slots = holder as Record<string | number, Numbers>;
      const attributes = { name: place, "aria-label": place, "data-key": place };
      return textField(String(slots[key] ?? ""), attributes, (text) => {
        if (text || name !== "lr") slots[key] = text;
        else delete entries.lr; // then the solution has no update
        actions.edited();
      });
    };
    const line = (cells: Cell[], place: string) =>
      cells.map((_, i) => field(cells, i, `${place}[${i}]`));
    const value = entries[name];
    const rows = !Array.isArray(value)
      ? [[field(entries, name, name)]]
      : Array.isArray(value[0])
        ? value.map((cells, j) => line(cells as Cell[], `${name}[${j}]`))
        : [line(value as Cell[], name)];
    const style = `--columns:${isColumn ? 1 : rows[0]?.length}`;
    return h(
      "div",
      { class: "numbers" },
      h("span", {}, label),
      h("div", { class: "grid", style }, ...rows.flat()),
    );
  }

  const symbol = (letter: string, n: number) =>
    h("span", {}, h("b", {}, letter), h("sup", {}, `(${n})`));
  function parameter(letter: string, n: number) {
    const name = `${letter}${n}`;
    if (!(name in entries)) return []; // a network file may leave a bias out
    const isFixed = Array.isArray(entries.learn) && !(entries.learn as Cell[]).includes(name);
    const label = h("span", {}, symbol(letter, n), isFixed ? " fixed" : "");
    return [numbers(name, label, letter === "b")];
  }
  const layer = (n: number) =>
    h(
      "section",
      {},
      row(h("h2", {}, `Layer ${n}`), size(`neurons in layer ${n}`, n), activation(n)),
      group(...parameter("W", n), ...parameter("b", n)),
    );
  const deeper = (layers: number) =>
    actions.reshaped((now) => {
      if (layers > last) return now.length > choices.layers ? now : now.toSpliced(-1, 0, 2);
      return now.length > 2 ? now.toSpliced(-2, 1) : now;
    });
  const loss = select(
    choices.losses.map((name): [string, string] => [name, name.replaceAll("_", " ")]),
    entries.loss,
    (to) => actions.reshaped(same, to),
    {
      name: "loss",
      "data-key": "loss",
    },
  );
  const isClass =
    entries.loss === "cross_entropy" && [entries.y].flat(2).length < (sizes[last] ?? 0);
  refill(
    parent,
    h(
      "section",
      {},
      row(
        h("h2", {}, "Inputs"),
        size("inputs", 0),
        h("h2", {}, "Layers"),
        counter("layers", last, [1, choices.layers], deeper),
      ),
      group(numbers("x", h("b", {}, "x"))),
    ),
    ...sizes.slice(1).map((_, i) => layer(i + 1)),
    h(
      "section",
      {},
      group(labelled("Loss", loss)),
      group(numbers("y", isClass ? "class, from 0" : "target y"), numbers("lr", "rate η")),
    ),
  );
}

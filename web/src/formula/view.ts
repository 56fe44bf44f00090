// The Formula view: type a formula, and follow its values and gradients.

import { button, h, labelled, row } from "../dom";
import { type Fields, type View, writeLink } from "../link";
import { Message } from "../messages";
import { oneAtATime, python, Refusal, savedReply } from "../python/client";
import { Stepper, type Steps } from "../stepper";
import { Variables } from "./variables";

interface Inputs {
  text: string;
  values: Record<string, string>;
}
interface Shown extends Steps {
  numbers: Record<string, number>;
}
interface Example {
  name: string;
  about: string;
  formula: string; // empty for a network
  values: Record<string, number>;
}

export async function create(): Promise<View> {
  const [first, examples] = await Promise.all([
    savedReply<Shown, Inputs>("formula.show"),
    savedReply<Example[]>("formula.examples"),
  ]);
  const controls = h("div", { class: "controls" });
  const message = new Message(controls);
  const stepper = new Stepper();
  const why = h("div", { class: "why", "aria-live": "polite" });
  const pointer = h("p", { class: "pointer", "aria-hidden": "true" });
  const formula = h("textarea", {
    name: "formula-text",
    rows: 2,
    spellcheck: "false",
    autocapitalize: "off",
  });
  let good = first.arguments;
  let chosen: string | undefined; // the name of the node that is explained
  let toLink: "edit" | "step" | undefined;

  const refresh = oneAtATime(async () => {
    const text = formula.value;
    try {
      variables.list((await python.call<string[]>("formula.names", { text })).result);
      const inputs = { text, values: variables.values };
      const { result, notes } = await python.call<Shown>("formula.show", inputs);
      draw(inputs, result);
      message.note(...notes);
      if (toLink)
        writeLink(
          { view: "formula", main: text, fields: Object.entries(inputs.values) },
          toLink === "step",
        );
    } catch (error) {
      message.error(error);
      stepper.element.classList.add("stale");
      point(text, error instanceof Refusal ? error.place : null);
    }
  });
  const edited = () => {
    toLink = "edit";
    refresh();
  };
  const variables = new Variables(edited);

  function point(text: string, place: string | number | null) {
    pointer.replaceChildren();
    if (typeof place !== "number") return;
    const letters = [...text];
    const [before, after] = [letters.slice(0, place), letters.slice(place + 1)];
    pointer.append(
      before.slice(-60).join(""),
      h("mark", {}, letters[place]?.trim() || "␣"),
      after.slice(0, 60).join(""),
    );
    formula.setAttribute("aria-invalid", "true");
  }

  function draw(inputs: Inputs, shown: Shown) {
    good = inputs;
    pointer.replaceChildren();
    stepper.element.classList.remove("stale");
    stepper.show(shown);
    variables.follow(shown.numbers);
    const nameOf = (id: string) => shown.names[shown.boxes[id]?.[0] ?? 0] ?? "";
    const ids = Object.keys(shown.boxes);
    const explain = async (id?: string) => {
      chosen = id && nameOf(id);
      for (const node of stepper.element.querySelectorAll(".node"))
        node.classList.toggle("chosen", node.id === id);
      if (!id)
        return why.replaceChildren(
          h("p", { class: "tip" }, "Click a node to see why it has its gradient."),
        );
      const { result } = await python.call<string>("formula.explain", {
        ...good,
        node: shown.boxes[id]?.[0],
      });
      why.replaceChildren(h("h2", {}, `Why ${nameOf(id)} has its gradient`), h("pre", {}, result));
    };
    const labels = Object.fromEntries(
      ids.map((id) => [id, `Explain the gradient of ${nameOf(id)}`]),
    );
    stepper.picture.offer(labels, async (id) => {
      await explain(nameOf(id) === chosen ? undefined : id);
      why.scrollIntoView({ block: "nearest" });
    });
    explain(ids.find((id) => nameOf(id) === chosen));
  }

  function load(text: string, values: Fields, how?: "step") {
    formula.value = text;
    variables.set(values);
    variables.list(values.map(([name]) => name).slice(0, 30));
    toLink = how;
    refresh();
  }

  const offer = ({ name, about, formula: text, values }: Example) => {
    const fields: Fields = Object.entries(values).map(([key, x]) => [key, String(x)]);
    const open = () => (text ? load(text, fields, "step") : location.assign(`#network=${name}`));
    return button(name, open, { title: about });
  };
  formula.addEventListener("input", edited);
  controls.append(
    labelled("Formula", formula),
    pointer,
    message.element,
    variables.element,
    h("h2", {}, "Examples"),
    row(...examples.result.map(offer)),
    h(
      "p",
      { class: "tip" },
      "Write + − * / ^, and functions such as exp, ln, sqrt, sin, tanh, sigmoid, relu and max. Name a step as in q = x + y, with ; between steps.",
    ),
  );
  return {
    element: h("div", { class: "beside" }, controls, h("div", {}, stepper.element, why)),
    open({ main, fields }) {
      const isNew = !stepper.element.querySelector("svg");
      load(main || first.arguments.text, main ? fields : Object.entries(first.arguments.values));
      if (!isNew) return;
      draw(first.arguments, first.result);
      if (!main) return;
      stepper.element.classList.add("stale");
      message.note("The picture shows an example until Python has loaded.");
    },
  };
}

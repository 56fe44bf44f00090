// One thing to move. Python solved the exercise ahead for each position of the slider.

import { h, svg, typeset } from "../dom";
import { Figure } from "../player/figure";
import { onResize, type Size, sizeNow } from "../room";
import "./mover.css";

/** The exercise at one position of the slider. */
interface Position {
  point: [x: number, loss: number, slope: number];
  labels: [string, string, string]; // the same three, as text
  texts: Record<string, string>; // the numbers in the figure, by slot
}
/** An exercise, solved for each value of the one number `name` that can be moved. */
export interface Moves {
  name: string;
  symbols: [moved: string, loss: string, slope: string];
  pictures: Record<Size, string>;
  frames: Position[];
  start: number;
}

const WIDTH = 280;
const HEIGHT = 130;
const MARGIN = 12;
const HALF_TANGENT = 46; // its length on each side of the dot
const FLOW_MS = 1500; // how long the wires stay lit after a move

/** A figure with a slider, beside the loss curve and the numbers at the slider's position. */
export function moverFor({ name, symbols, pictures, frames, start }: Moves) {
  const figure = new Figure();
  const last = frames.length - 1;
  const slider = h("input", {
    type: "range",
    min: 0,
    max: last,
    value: start,
    "aria-label": `Move ${name}`,
  });
  const numbers = ["value", "value", "gradient"].map((kind) => h("b", { class: kind }));
  const [moved, loss, slope] = symbols.map((symbol, i) =>
    h("span", { class: "reading" }, typeset("span", symbol), " = ", numbers[i]),
  );
  const advice = h("p", { class: "advice" });
  const curve = new Curve(frames);

  function draw() {
    const { point, labels, texts } = frames[slider.valueAsNumber] as Position;
    figure.write(texts);
    curve.mark(point);
    for (const [i, number] of numbers.entries()) number.textContent = labels[i] ?? "";
    slider.setAttribute("aria-valuetext", `${labels[0]}, loss ${labels[1]}, gradient ${labels[2]}`);
    advice.textContent = adviceFor(point[2]);
  }

  function show() {
    figure.show(pictures[sizeNow()]);
    draw();
  }

  let flowTimer = 0;
  slider.addEventListener("input", () => {
    draw();
    flow(figure, true);
    clearTimeout(flowTimer);
    flowTimer = setTimeout(() => flow(figure, false), FLOW_MS);
  });
  onResize(show);
  show();
  return h(
    "section",
    { class: "mover" },
    figure.element,
    h("label", { class: "handle" }, moved, slider),
    h(
      "div",
      { class: "result" },
      curve.element,
      h("div", { class: "readings" }, loss, slope),
      advice,
    ),
  );
}

function adviceFor(slope: number) {
  if (slope === 0) return "The slope is 0: the curve is flat here.";
  if (slope < 0) return "The slope is negative, so move right to go down.";
  return "The slope is positive, so move left to go down.";
}

/** Light all the wires as in a backward pass, or put them out. */
function flow(figure: Figure, isOn: boolean) {
  figure.element.classList.add("backward");
  for (const wire of figure.element.querySelectorAll(".edge")) wire.classList.toggle("lit", isOn);
}

/** The loss over the slider's range, with the tangent at its position. */
class Curve {
  private readonly dot = svg("circle", { r: 5.5 });
  private readonly tangent = svg("line", {});
  readonly element: SVGElement;
  private readonly scale: [number, number];
  private readonly origin: [number, number];

  constructor(frames: Position[]) {
    const xs = frames.map(({ point }) => point[0]);
    const ys = frames.map(({ point }) => point[1]);
    this.origin = [Math.min(...xs), Math.min(...ys)];
    this.scale = [
      (WIDTH - 2 * MARGIN) / (Math.max(...xs) - this.origin[0]),
      (HEIGHT - 2 * MARGIN) / (Math.max(...ys) - this.origin[1] || 1),
    ];
    const points = frames.map(({ point }) => this.placeOf(point).join()).join(" ");
    const label = "The loss for each position of the slider, and its slope here";
    this.element = svg("svg", {
      class: "curve",
      viewBox: `0 0 ${WIDTH} ${HEIGHT}`,
      role: "img",
      "aria-label": label,
    });
    this.element.append(svg("polyline", { points }), this.tangent, this.dot);
  }

  private placeOf([x, y]: Position["point"]): [number, number] {
    const across = MARGIN + (x - this.origin[0]) * this.scale[0];
    return [across, HEIGHT - MARGIN - (y - this.origin[1]) * this.scale[1]];
  }

  /** Move the dot and the tangent to this point. */
  mark(point: Position["point"]) {
    const [x, y] = this.placeOf(point);
    const angle = Math.atan((point[2] * this.scale[1]) / this.scale[0]);
    const right = HALF_TANGENT * Math.cos(angle);
    const up = HALF_TANGENT * Math.sin(angle);
    const ends = { x1: x - right, y1: y + up, x2: x + right, y2: y - up };
    for (const [name, at] of Object.entries(ends)) this.tangent.setAttribute(name, String(at));
    this.dot.setAttribute("cx", String(x));
    this.dot.setAttribute("cy", String(y));
  }
}

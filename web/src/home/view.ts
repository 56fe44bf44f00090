// The front page. All of its numbers were computed when the site was built.

import { h } from "../dom";
import { type Moves, moverFor } from "../learn/mover";
import type { View } from "../link";
import { prepared } from "../python/client";
import "./home.css";

const WAYS_ON = [
  [
    "#learn",
    "Learn it",
    "Short chapters from a slope to attention, with problems that mark your work.",
  ],
  [
    "#exercise",
    "Solve my exercise",
    "Type it as your course prints it, and get each step in your own letters.",
  ],
  ["#train", "Train a network", "Watch it learn, break it, and see which remedy works."],
];

export async function create(): Promise<View> {
  const ways = WAYS_ON.map(([href, title, words]) =>
    h("a", { href }, h("strong", {}, title), h("span", {}, words)),
  );
  const element = h(
    "div",
    { class: "home" },
    h("h1", {}, "Backpropagation, one number at a time"),
    h(
      "p",
      { class: "lead" },
      "Move the weight. ",
      h("span", { class: "value" }, "Values"),
      " flow forward, and ",
      h("span", { class: "gradient" }, "gradients"),
      " flow back. That is how a neural network learns.",
    ),
    moverFor(await prepared<Moves>("front")),
    h("nav", { class: "ways", "aria-label": "Ways on" }, ...ways),
  );
  return { element, open() {} };
}

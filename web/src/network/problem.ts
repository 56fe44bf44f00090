// A fresh exercise with the network's shape. Python makes it and marks it.

import { button, h, row, textField, typeset } from "../dom";
import { Picture } from "../picture";
import { python } from "../python/client";
import type { Mark } from "../stepper";
import type { Entries } from "./editor";

interface Problem {
  picture: string;
  givens: string[];
  rules: string[];
  blocks: { label: string; rows: string[][] }[];
  decimals: number;
  entries: Entries;
}

export async function problemPage(
  entries: Entries,
  seed: string,
  another: () => unknown,
  solve: (entries: Entries, decimals: number) => unknown,
) {
  const { result: problem } = await python.call<Problem>("network.problem", { entries, seed });
  const picture = new Picture();
  const score = h("p", { class: "reply", role: "status" });
  const block = ({ label, rows }: Problem["blocks"][number]) => {
    const fields = rows.flat().map((name) => textField("", { name, "aria-label": name }));
    const grid = h("div", { class: "grid wide", style: `--columns:${rows[0]?.length}` }, ...fields);
    return h(
      "div",
      {},
      h("div", { class: "numbers" }, typeset("span", label), grid),
      h("p", { class: "reply" }),
    );
  };
  const blocks = problem.blocks.map(block);
  const form = h(
    "form",
    { class: "problem" },
    h("h2", {}, "Work one step of backpropagation by hand"),
    h("div", { class: "formulas" }, ...problem.givens.map((markup) => typeset("span", markup))),
    picture.element,
    h("ul", {}, ...problem.rules.map((markup) => typeset("li", markup))),
    h("div", { class: "answers" }, ...blocks),
    row(
      h("button", { class: "main" }, "Check my answers"),
      button("Show the solution", () => solve(problem.entries, problem.decimals)),
      button("Another problem", another),
    ),
    score,
  );
  picture.show(problem.picture);
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const answers = Object.fromEntries(new FormData(form));
    const { result: marks } = await python.call<Record<string, Mark>>("network.mark", {
      entries,
      seed,
      answers,
    });
    for (const part of blocks) showMarks(part, marks);
    const count = (verdict: string) =>
      Object.values(marks).filter(([kind]) => kind === verdict).length;
    const following = count("follows");
    const credit = following ? `, with credit for ${following} more` : "";
    score.textContent = `${count("right")} of ${Object.keys(answers).length} right${credit}.`;
  });
  return form;
}

function showMarks(block: HTMLElement, marks: Record<string, Mark>) {
  const fields = [...block.querySelectorAll("input")];
  for (const field of fields) {
    const kind = marks[field.name]?.[0];
    field.dataset.kind = kind ?? "";
    field.setAttribute("aria-invalid", String(kind === "wrong" || kind === "unclear"));
  }
  const given = fields.map((field) => marks[field.name]).filter((mark) => mark !== undefined);
  const first = (verdict: string) => given.find(([kind]) => kind === verdict);
  const told = first("wrong") ?? first("unclear") ?? first("follows") ?? first("right");
  const reply = block.lastElementChild as HTMLElement;
  reply.textContent = told?.[1] ?? "";
  reply.dataset.kind = told?.[0] ?? "";
}

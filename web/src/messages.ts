// Telling the user what went wrong, or what was changed for her.

import { h } from "./dom";
import { Refusal } from "./python/client";

/** A message stands in `element`. An error about a field inside `scope` moves beside that field. */
export class Message {
  private readonly text = h("p", { class: "message", role: "status" });
  readonly element = h("div", {}, this.text);

  constructor(private readonly scope?: HTMLElement) {}

  note(...lines: string[]) {
    this.show(lines.map(asSentence).join(" "), false);
  }

  error = (error: unknown) => {
    const words = error instanceof Error ? error.message : String(error);
    this.show(asSentence(words), true, error instanceof Refusal ? error.place : null);
  };

  add(...parts: Node[]) {
    this.text.append(...parts);
  }

  private show(words: string, isError: boolean, place: string | number | null = null) {
    this.text.textContent = words;
    this.text.classList.toggle("error", isError);
    let culprit: Element | undefined;
    for (const field of this.scope?.querySelectorAll("[name]") ?? []) {
      const isCulprit = field.getAttribute("name") === place;
      field.setAttribute("aria-invalid", String(isCulprit));
      if (isCulprit) culprit = field;
    }
    const label = culprit?.closest(".field")?.firstElementChild?.textContent;
    if (label) this.text.textContent = words.replace(/^This\b/, label);
    const group = culprit?.closest(".group");
    if (group) group.after(this.text);
    else if (this.text.parentElement !== this.element) this.element.append(this.text);
  }
}

/** It starts with a capital, unless it starts with a name such as x or a.csv. */
function asSentence(words: string) {
  const start = /^(a|an|the|this|that|there|it|its|line|row|column|use|with|no|at)\b(?![.\d_])/;
  const capitalized = words.replace(start, (word) => word.charAt(0).toUpperCase() + word.slice(1));
  return capitalized.replace(/[^.?!…]$/, "$&.");
}

/** At the top of the page, for what concerns no single field. */
export function showTrouble(text: string, ...waysOn: HTMLElement[]) {
  const box = h("div", { class: "message error row" }, h("span", {}, text), ...waysOn);
  document.getElementById("trouble")?.replaceChildren(...(text ? [box] : []));
}

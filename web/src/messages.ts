// Telling the user what went wrong, or what was changed for them.

import { h } from "./dom";
import { Refusal } from "./python/client";

/** The field that an error names is marked, if it lies inside `scope`. */
export class Message {
  readonly element = h("p", { class: "message", role: "status" });

  constructor(private readonly scope?: HTMLElement) {}

  note(...lines: string[]) {
    this.show(lines.join(" "), false);
  }

  error = (error: unknown) => {
    const text = error instanceof Error ? error.message : String(error);
    this.show(text.replace(/[^.?!]$/, "$&."), true, error instanceof Refusal ? error.place : null);
  };

  private show(text: string, isError: boolean, place: string | number | null = null) {
    this.element.textContent = text;
    this.element.classList.toggle("error", isError);
    for (const field of this.scope?.querySelectorAll("[name]") ?? []) {
      field.setAttribute("aria-invalid", String(field.getAttribute("name") === place));
    }
  }
}

/** At the top of the page, for what concerns no single field. */
export function showTrouble(text: string, ...waysOn: HTMLElement[]) {
  const parts = text
    ? [h("div", { class: "message error row" }, h("span", {}, text), ...waysOn)]
    : [];
  document.getElementById("trouble")?.replaceChildren(...parts);
}

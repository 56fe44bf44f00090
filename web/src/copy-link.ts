// The button that copies a view's link.

import { button, h } from "./dom";
import { hashOf, type Link } from "./link";

const COPIED_MS = 2000; // how long the button says that it has copied

/** A button that copies the address of the link that `current` returns at the click. */
export function copyLinkButton(current: () => Link) {
  const holder = h("span", { class: "row" });
  const copy = async () => {
    const address = new URL(hashOf(current()), location.href).href;
    try {
      await navigator.clipboard.writeText(address);
      element.textContent = "Copied";
      setTimeout(() => element.replaceChildren("Copy link"), COPIED_MS);
    } catch {
      // A page without https has no clipboard, so the address is shown to be copied by hand.
      const field = h("input", {
        type: "text",
        readonly: true,
        value: address,
        "aria-label": "Link",
      });
      holder.replaceChildren(element, field);
      field.select();
    }
  };
  const element = button("Copy link", copy, { "aria-live": "polite" });
  holder.append(element);
  return holder;
}

// The button that copies a view's link.

import { button, h } from "./dom";
import { hashOf, type Link } from "./link";

export function copyLinkButton(current: () => Link) {
  const holder = h("span", { class: "row" });
  const copy = async () => {
    const address = new URL(hashOf(current()), location.href).href;
    try {
      await navigator.clipboard.writeText(address);
      element.textContent = "Copied";
      setTimeout(() => element.replaceChildren("Copy link"), 2000);
    } catch {
      // A page without https has no clipboard, so she copies it herself.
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

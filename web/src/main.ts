// Shows the view that the address names. Each view loads when it is first opened.

import "./styles/base.css";
import "./styles/pictures.css";
import "./styles/views.css";
import { button } from "./dom";
import { forgetEdits, type Link, readLink, VIEWS, type View, type ViewName } from "./link";
import { showTrouble } from "./messages";

const MODULES = {
  formula: () => import("./formula/view"),
  network: () => import("./network/view"),
  train: () => import("./train/view"),
  lab: () => import("./labs/view"),
};
const views = new Map<ViewName, Promise<View>>();
let shown: View | undefined;

function currentLink(): Link {
  try {
    showTrouble("");
    return readLink(location.hash);
  } catch (error) {
    showTrouble(`This link cannot be opened: ${(error as Error).message}. Here is the first page.`);
    return readLink("");
  }
}

async function route() {
  forgetEdits();
  const [link, hash] = [currentLink(), location.hash];
  for (const name of VIEWS) document.getElementById(name)?.removeAttribute("aria-current");
  const tab = document.getElementById(link.view);
  tab?.setAttribute("aria-current", "page");
  if (link.main || link.fields.length) tab?.setAttribute("href", hash);
  document.title = `${tab?.textContent} · chalkgrad`;
  try {
    const made = views.get(link.view) ?? MODULES[link.view]().then(({ create }) => create());
    views.set(link.view, made);
    const view = await made;
    if (location.hash !== hash) return;
    if (view !== shown) {
      shown?.leave?.();
      shown?.element.remove();
      document.querySelector("main")?.append(view.element);
    }
    shown = view;
    view.open(link);
  } catch {
    showTrouble(
      "A part of this page could not be downloaded.",
      button("Try again", () => location.reload()),
    );
  }
}

addEventListener("hashchange", route);
route();

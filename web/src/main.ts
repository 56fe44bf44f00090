// Shows the view that the address names. Each view loads when it is first opened.

import "./player/colours.css";
import "./styles/base.css";
import { button } from "./dom";
import * as home from "./home/view";
import { forgetEdits, type Link, readLink, tabOf, type View, type ViewName } from "./link";
import { showTrouble } from "./messages";
import { startProjector } from "./projector";

const MODULES = {
  home: async () => home, // it comes with this file, so that the front page is quick
  learn: () => import("./learn/view"),
  solve: () => import("./solve/view"),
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
    showTrouble(`This link cannot be opened: ${(error as Error).message}. Here is the front page.`);
    return readLink("");
  }
}

async function route() {
  forgetEdits();
  const link = currentLink();
  const hash = location.hash;
  const name = tabOf(link);
  document.querySelector("header [aria-current]")?.removeAttribute("aria-current");
  const tab = document.getElementById(`tab-${name}`);
  tab?.setAttribute("aria-current", "page");
  if (link.main || link.fields.length) tab?.setAttribute("href", hash);
  const subject = name === "home" ? "Backpropagation, step by step" : tab?.textContent;
  document.title = `${subject} · chalkgrad`;
  try {
    const made = views.get(name) ?? MODULES[name]().then(({ create }) => create());
    views.set(name, made);
    const view = await made;
    if (location.hash !== hash) return;
    if (view !== shown) {
      shown?.leave?.();
      shown?.element.remove();
      document.querySelector("main")?.append(view.element);
      scrollTo(0, 0);
    }
    shown = view;
    await view.open(link);
  } catch {
    const again = button("Try again", () => location.reload());
    showTrouble("A part of this page could not be downloaded.", again);
  }
}

addEventListener("hashchange", route);
startProjector();
route();

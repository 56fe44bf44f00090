// The address holds a view's inputs: #formula=x*y&x=2&y=3&link-version=1. docs/site.md has the format.

export const VIEWS = ["formula", "network", "train", "lab"] as const;
export type ViewName = (typeof VIEWS)[number];
export type Fields = [string, string][];
export interface Link {
  view: ViewName;
  main: string;
  fields: Fields;
}
export interface View {
  element: HTMLElement;
  open(link: Link): unknown;
  leave?(): void;
}

const VERSION = 1;
const VERSION_KEY = "link-version"; // no variable can have this name
const LONGEST = 8000;
const PAUSE = 1000; // milliseconds; edits that follow each other faster are one step for Back

export function readLink(hash: string): Link {
  if (hash.length > LONGEST) throw new Error(`it is longer than ${LONGEST} characters`);
  const parts = hash.slice(1).split("&").filter(Boolean);
  const [[view, main] = ["formula", ""], ...fields] = parts.map(keyAndValue);
  const version = fields.find(([key]) => key === VERSION_KEY)?.[1] ?? "1";
  if (version !== String(VERSION)) throw new Error("it was made by another version of this site");
  const known = VIEWS.find((name) => name === view);
  if (!known) throw new Error("it names no view");
  return { view: known, main, fields: fields.filter(([key]) => key !== VERSION_KEY) };
}

function keyAndValue(part: string): [string, string] {
  const [key = "", ...rest] = part.split("=");
  try {
    return [decodeURIComponent(key), decodeURIComponent(rest.join("="))]; // a + stays a +
  } catch {
    throw new Error("it is damaged, or was cut short");
  }
}

const encoded = (text: string) => encodeURIComponent(text).replace(/%2C/g, ",");
let lastWritten = Number.NEGATIVE_INFINITY;
let waiting = 0;

/** Call this when the address changes by itself, so that no later write undoes that. */
export function forgetEdits() {
  clearTimeout(waiting);
  lastWritten = Number.NEGATIVE_INFINITY;
}

/** `isStep` makes it a step of its own for Back, as a click on a button should be. */
export function writeLink({ view, main, fields }: Link, isStep = false) {
  const pairs = [[view, main], ...fields, [VERSION_KEY, String(VERSION)]];
  const hash = `#${pairs.map((pair) => pair.map(encoded).join("=")).join("&")}`;
  const tab = document.getElementById(view);
  tab?.setAttribute("href", hash);
  if (hash === location.hash || !tab?.hasAttribute("aria-current")) return;
  clearTimeout(waiting);
  if (isStep || performance.now() - lastWritten > PAUSE) history.pushState(null, "", hash);
  else waiting = setTimeout(() => history.replaceState(null, "", hash), 250); // browsers limit these
  lastWritten = isStep ? Number.NEGATIVE_INFINITY : performance.now();
}

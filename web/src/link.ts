// The address holds a view's inputs: #exercise=L%3Dx*y&x=2&y=3&link-version=1. See docs/site.md.

const TABS = {
  "": "home",
  learn: "learn",
  exercise: "solve",
  formula: "solve",
  network: "solve",
  train: "train",
  lab: "lab",
} as const;
export type ViewName = (typeof TABS)[keyof typeof TABS];
export type Fields = [string, string][];
export interface Link {
  kind: keyof typeof TABS;
  main: string;
  fields: Fields;
}
export interface View {
  element: HTMLElement;
  open(link: Link): unknown;
  leave?(): void;
}

const VERSION = "1";
const VERSION_KEY = "link-version"; // no variable can have this name
const MAX_LENGTH = 60_000;
const PAUSE = 1000; // milliseconds; edits that follow each other faster are one step for Back

export const tabOf = ({ kind }: Link): ViewName => TABS[kind];

export function readLink(hash: string): Link {
  if (hash.length > MAX_LENGTH) throw new Error(`it is longer than ${MAX_LENGTH} characters`);
  // In a message, the end of the sentence often sticks to the link.
  const bare = hash.replace(/(link-version=\d+)[^\w&]+$/, "$1").replace(/[.,]$/, "");
  const parts = bare.slice(1).split("&").filter(Boolean);
  const [[kind, main] = ["", ""], ...fields] = parts.map(keyAndValue);
  const version = fields.find(([key]) => key === VERSION_KEY)?.[1] ?? VERSION;
  if (version !== VERSION) throw new Error("it was made by another version of this site");
  if (!Object.hasOwn(TABS, kind)) throw new Error("it names no view");
  const own = fields.filter(([key]) => key !== VERSION_KEY);
  return { kind: kind as Link["kind"], main, fields: own };
}

function keyAndValue(part: string): [string, string] {
  const [key = "", ...rest] = part.split("=");
  try {
    return [decodeURIComponent(key), decodeURIComponent(rest.join("="))]; // a + stays a +
  } catch {
    throw new Error("it is damaged, or was cut short");
  }
}

/** Brackets are encoded too, since Markdown and chat programs would end the link at one. */
function encoded(text: string) {
  const safe = encodeURIComponent(text.toWellFormed()).replaceAll("%2C", ",");
  return safe.replaceAll("(", "%28").replaceAll(")", "%29");
}

export function hashOf({ kind, main, fields }: Link) {
  const pairs = [[kind, main], ...fields, [VERSION_KEY, VERSION]];
  return `#${pairs.map((pair) => pair.map(encoded).join("=")).join("&")}`;
}

let lastWritten = Number.NEGATIVE_INFINITY;
let waiting = 0;

/** Call this when the address changes by itself, so that no later write undoes that. */
export function forgetEdits() {
  clearTimeout(waiting);
  lastWritten = Number.NEGATIVE_INFINITY;
}

/** `isStep` makes it a step of its own for Back, as a click on a button should be. */
export function writeLink(link: Link, isStep = false) {
  const hash = hashOf(link);
  if (hash.length > MAX_LENGTH) return;
  const tab = document.getElementById(`tab-${tabOf(link)}`);
  tab?.setAttribute("href", hash);
  clearTimeout(waiting);
  if (hash === location.hash || !tab?.hasAttribute("aria-current")) return;
  const write = () => history.replaceState(null, "", hash);
  const sinceLast = performance.now() - lastWritten;
  if (isStep || sinceLast > PAUSE) history.pushState(null, "", hash);
  else waiting = setTimeout(write, 150); // browsers limit how often this may be done
  lastWritten = isStep ? Number.NEGATIVE_INFINITY : performance.now();
}

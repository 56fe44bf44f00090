// The address holds the editor that is open. This keeps the other one's work too, for this tab.

import type { Network, Source, Typed } from "./source";

interface Drafts {
  text: Typed;
  network: Network;
}

/** Keep an exercise as the draft of the editor that it belongs to. */
export function keepDraft(source: Source) {
  const editor = source.kind === "network" ? "network" : "text";
  try {
    sessionStorage.setItem(`chalkgrad.draft.${editor}`, JSON.stringify(source));
  } catch {
    // A browser that keeps nothing still has the address.
  }
}

/** What an editor last held in this tab, if anything. */
export function draftOf<K extends keyof Drafts>(editor: K): Drafts[K] | undefined {
  try {
    return JSON.parse(sessionStorage.getItem(`chalkgrad.draft.${editor}`) ?? "") as Drafts[K];
  } catch {
    return undefined;
  }
}

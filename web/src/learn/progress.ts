// How far a student has come in each problem. It is kept in this browser; docs/site.md has the format.

export interface Progress {
  version: 1;
  task: string; // a short code for the exercise, which a lecturer may have changed since
  numbers: Record<string, number>;
  step: number; // how many steps are done
  typed: Record<string, string>; // in the step that is open
  wasHelped: boolean; // an answer was shown to her, with these numbers
  isSolved: boolean; // she has once reached the end without that
}

export const chapterKey = (chapter: string, problem: number) =>
  `chalkgrad.course.${chapter}.${problem + 1}`;

export function codeOf(thing: unknown) {
  let code = 0;
  for (const letter of JSON.stringify(thing) ?? "") {
    code = (Math.imul(code, 31) + (letter.codePointAt(0) ?? 0)) >>> 0;
  }
  return code.toString(36);
}

export function loadProgress(key: string): Progress | undefined {
  try {
    const found = JSON.parse(localStorage.getItem(key) ?? "null");
    return found?.version === 1 ? found : undefined;
  } catch {
    return undefined;
  }
}

/** Returns false if the browser keeps nothing, or holds what a later version of the site wrote. */
export function saveProgress(key: string, progress: Progress): boolean {
  try {
    const before = loadProgress(key);
    if (!before && localStorage.getItem(key) !== null) return false;
    const isSolved = progress.isSolved || Boolean(before?.isSolved); // perhaps in another tab
    localStorage.setItem(key, JSON.stringify({ ...progress, isSolved }));
    return true;
  } catch {
    return false;
  }
}

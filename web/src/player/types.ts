// What Player.data in viz/playback sends.

/** Answers from `low` to `high` get this reply. An end that is not finite comes as text. */
export type Band = [low: number | string, high: number | string, kind: Verdict, message: string];
export type Verdict = "right" | "wrong" | "unclear";

/** One step of the working. */
export interface Frame {
  phase: string;
  isBackward: boolean;
  html: string;
  hidden: string; // the working without its answers
  questions: [asked: string, Band[]][];
  texts: Record<string, string>; // the numbers in the figure that change, by slot
  lit: string[]; // the ids of the figure's parts that light up
  added: [name: number, line: string][]; // what this step adds into which gradient
}

/** All that a player shows: a figure in SVG, and the steps through it. */
export interface Steps {
  picture: string;
  frames: Frame[];
  boxes: Record<string, number[]>; // for each part of the figure, its indices in `names`
  names: string[];
}

// What Player.data in viz/playback sends.

/** Answers from `low` to `high` get this reply. An end that is not finite comes as text. */
export type Band = [low: number | string, high: number | string, kind: Verdict, message: string];
export type Verdict = "right" | "wrong" | "unclear";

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

export interface Steps {
  picture: string;
  frames: Frame[];
  boxes: Record<string, number[]>; // for each part of the figure, the names that it stands for
  names: string[];
}

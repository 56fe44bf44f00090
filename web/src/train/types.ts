// What chalkgrad/browser/training.py and run.py send. A number that is not finite comes as null.

export type Settings = Record<string, string>;

export interface Choices {
  defaults: Settings;
  presets: { title: string; watch: string; changes: string; cures: Record<string, string> }[];
  options: Record<string, string[]>;
  data: Record<string, [x: number, y: number, kind: number][]>; // a few points of each set
  features: Record<string, string>;
  layers: number;
  units: number;
}

export interface Frame {
  epochs: number;
  updates: number;
  ending: string; // why the run cannot go on
  hasDiverged: boolean;
  loss: number | null;
  accuracy: number[]; // on the training and the held-out points
  curves: [number, number | null][][]; // training and validation
  gradients: (number | null)[]; // by layer
  weights: number[]; // each neuron's weights and then its bias, layer by layer
  dead: boolean[]; // for the inputs and then each unit
  classes: string; // base64, with a byte for each place of the grid
  strength: string;
  maps: string; // the same at half the size, for the inputs and then each unit; 127 is 0
  line: number[]; // the output along the first input
}

export interface Run {
  points: (number | boolean)[][]; // one or two inputs, the target, and whether it is held out
  box: [number, number][];
  grid: number;
  sizes: number[];
  batches: number; // in an epoch
  loss: string;
  inputs: string[];
  columns: string[];
  target: string;
  classes: string[]; // none for a regression
  notes: string[];
  frame: Frame;
}

export interface Remedy {
  words: string;
  settings: Settings;
}

export interface Diagnosis {
  findings: { kind: string; problem: string; remedy: Remedy | null }[];
  hasLearned: boolean;
  tried: (Remedy & { loss: number | null })[];
  measure: string;
}

export interface Trials extends Diagnosis {
  progress: number;
  isDone: boolean;
}

export interface CsvFile {
  file: string; // its number
  name: string;
  columns: string[];
}

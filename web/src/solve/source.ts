// An exercise as the page holds it, and as a link holds it. See chalkgrad/browser/sources.py.

import type { Fields, Link } from "../link";
import { python } from "../python/client";

export type Cell = number | string;
export type Numbers = Cell | Cell[] | Cell[][];
/** The entries of a network file. Python reads the text of a field. */
export interface Entries {
  activation: string[];
  output: string;
  loss: string;
  [name: string]: Numbers;
}
export interface Typed {
  kind: "exercise" | "formula"; // a formula comes from an old link, and keeps its old meaning
  text: string;
  values: Record<string, string>;
}
export interface Network {
  kind: "network";
  entries: Entries;
}
export type Source = Typed | Network;

const isWords = (key: string) => ["activation", "output", "loss"].includes(key);

export function sizesOf(entries: Entries): number[] {
  const names = Object.keys(entries).filter((name) => name.startsWith("W"));
  const matrices = names.map((name) => entries[name] as Cell[][]);
  return [matrices[0]?.[0]?.length ?? 0, ...matrices.map((matrix) => matrix.length)];
}

export function linkTo(source: Source, more: Fields = []): Link {
  if (source.kind !== "network") {
    return {
      kind: source.kind,
      main: source.text,
      fields: [...Object.entries(source.values), ...more],
    };
  }
  const fields: Fields = Object.entries(source.entries).map(([key, value]) => [
    key,
    isWords(key) ? String(value) : JSON.stringify(value),
  ]);
  return { kind: "network", main: sizesOf(source.entries).join("-"), fields: [...fields, ...more] };
}

/** `usual` is the network for a link that gives only some entries, or only sizes. */
export async function sourceIn({ kind, main, fields }: Link, usual: Entries): Promise<Source> {
  if (kind !== "network") {
    const isName = kind === "exercise" && /^[a-z][a-z\d-]{2,}$/.test(main) && !fields.length;
    const typed: Typed = {
      kind: kind as Typed["kind"],
      text: main,
      values: Object.fromEntries(fields),
    };
    return isName ? named(main).catch(() => typed) : typed;
  }
  const given = entriesIn(fields);
  const isSizes = /^[\d-]*$/.test(main);
  let base: object = usual;
  if (!isSizes) base = ((await named(main)) as Network).entries;
  else if ("W1" in given) base = {};
  else if (main && main !== sizesOf(usual).join("-")) {
    const request = { entries: usual, sizes: main.split("-"), loss: usual.loss, typed: {} };
    base = (await python.call<Entries>("network.reshape", request)).result;
  }
  if (!base) throw new Error(`${main.slice(0, 40)} is no network`);
  const entries = { ...base, ...given } as Entries;
  return { kind, entries: isLaidOut(entries) ? entries : await laidOut(entries) };
}

async function named(name: string) {
  return (await python.call<Source>("exercises.example", { name })).result;
}

/** A link that was written by hand may have a short form, such as y=1, which Python spells out. */
async function laidOut(entries: Entries) {
  return (await python.call<Entries>("network.spelled_out", { entries })).result;
}

function isLaidOut(entries: Entries) {
  const isList = (key: string) => Array.isArray(entries[key]) && entries[key].length > 0;
  const isMatrix = (key: string) => isList(key) && (entries[key] as Cell[]).every(Array.isArray);
  const depth = Object.keys(entries).filter((key) => key.startsWith("W")).length;
  const hasShape = (key: string) => {
    if (/^W[1-4]$/.test(key)) return isMatrix(key) && Number(key[1]) <= depth;
    return /^(x|y|b[1-4]|learn)$/.test(key) ? isList(key) : isWords(key) || key === "lr";
  };
  const hasAll = ["x", "y", "W1", "output", "loss"].every((key) => key in entries);
  const isSmall = JSON.stringify(entries).length < 8000;
  const hasActivations =
    Array.isArray(entries.activation) && entries.activation.length === depth - 1;
  return hasAll && hasActivations && isSmall && Object.keys(entries).every(hasShape);
}

function entriesIn(fields: Fields): Partial<Entries> {
  const read = ([key, text]: [string, string]) => {
    if (key === "activation") return [key, text.split(",").filter(Boolean)];
    try {
      return [key, isWords(key) ? text : JSON.parse(text)];
    } catch {
      throw new Error(`its ${key.slice(0, 20)} is damaged`);
    }
  };
  return Object.fromEntries(fields.map(read));
}

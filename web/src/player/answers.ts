// Looking a typed number up among the answers and the mistakes that Python has computed.

import type { Band, Verdict } from "./types";

const NUMBER = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/;

/** A number or a fraction, after any working. It is NaN for anything else. */
function numberIn(typed: string): number {
  const last =
    typed
      .replace(/[=\s]+$/, "")
      .split(/[=≈]/)
      .at(-1) ?? "";
  const text = last.toLowerCase().replace(/[−–—]/g, "-").replaceAll(",", ".");
  const parts = text.split("/").map((part) => part.trim());
  if (parts.length === 1 && /^-?(inf|∞)$/.test(text.trim())) {
    return text.includes("-") ? -Infinity : Infinity;
  }
  if (parts.length > 2 || !parts.every((part) => NUMBER.test(part))) return Number.NaN;
  return Number(parts[0]) / Number(parts[1] ?? 1);
}

export function replyTo(typed: string, bands: Band[]): [Verdict, string] {
  const answer = numberIn(typed);
  const band = bands.find(([low, high, kind]) => {
    const isInside = Number(low) <= answer && answer <= Number(high);
    return isInside && !(kind === "unclear" && Number.isInteger(answer));
  });
  if (!band) return ["unclear", "Type a number, such as -0.25 or 1/4."];
  const [, , kind, message] = band;
  const [whole, before, after] = typed.match(/(?<![\d.])([1-9]\d{0,2}),(\d{3})(?!\d)/) ?? [];
  if (kind === "right" || !whole) return [kind, message];
  return [
    "unclear",
    `${whole} could be ${before}.${after} or ${before}${after}: write one of those`,
  ];
}

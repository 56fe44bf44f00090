// Looking a typed number up among the answers and the mistakes that Python has computed.

import type { Band, Verdict } from "./types";

const NUMBER = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/; // such as 2, -0.5, .5 or 1e-3
/** A number such as 1,250, whose comma could be a decimal point or could mark the thousands. */
const AMBIGUOUS_COMMA = /(?<![\d.])([1-9]\d{0,2}),(\d{3})(?!\d)/;

/** Read the number or fraction that ends an answer, as in "2*3 = 6". Anything else gives NaN. */
function numberIn(typed: string): number {
  const sides = typed.replace(/[=\s]+$/, "").split(/[=≈]/);
  const last = sides.at(-1) ?? "";
  const text = last.toLowerCase().replace(/[−–—]/g, "-").replaceAll(",", ".");
  const parts = text.split("/").map((part) => part.trim());
  if (parts.length === 1 && /^-?(inf|∞)$/.test(text.trim())) {
    return text.includes("-") ? -Infinity : Infinity;
  }
  if (parts.length > 2 || !parts.every((part) => NUMBER.test(part))) return Number.NaN;
  return Number(parts[0]) / Number(parts[1] ?? 1);
}

/** The verdict and the message for a typed answer, from the first band that holds it. */
export function replyTo(typed: string, bands: Band[]): [Verdict, string] {
  const answer = numberIn(typed);
  const band = bands.find(([low, high, kind]) => {
    const isInside = Number(low) <= answer && answer <= Number(high);
    return isInside && !(kind === "unclear" && Number.isInteger(answer));
  });
  if (!band) return ["unclear", "Type a number, such as -0.25 or 1/4."];
  const [, , kind, message] = band;
  const [whole, before, after] = typed.match(AMBIGUOUS_COMMA) ?? [];
  if (kind === "right" || !whole) return [kind, message];
  return [
    "unclear",
    `${whole} could be ${before}.${after} or ${before}${after}: write one of those`,
  ];
}

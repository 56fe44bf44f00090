// Reading a typed answer, and finding the reply that Python prepared for it.
"use strict";

// A number or a little arithmetic. NaN if it is neither.
function readNumber(text) {
  const tokens = text.match(/(\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|\*\*|\S/g) || [];
  const take = (...signs) => signs.includes(tokens[0]) && tokens.shift();
  const atom = () => {
    if (take("(")) { const inside = sum(); return take(")") ? inside : NaN; }
    return take("inf") ? Infinity : Number(tokens.shift());
  };
  const signed = () => {
    if (take("-")) return -signed();
    if (take("+")) return signed();
    const base = atom();
    return take("^", "**") ? base ** signed() : base;
  };
  const chain = (part, signs, combine) => () => {
    let result = part();
    for (let sign; (sign = take(...signs)); ) result = combine(result, sign, part());
    return result;
  };
  const product = chain(signed, ["*", "/"], (a, sign, b) => (sign === "*" ? a * b : a / b));
  const sum = chain(product, ["+", "-"], (a, sign, b) => (sign === "+" ? a + b : a - b));
  const result = sum();
  return tokens.length ? NaN : result;
}

// Each band is [low, high, kind, message], as in engine/explain/marking.py.
function replyTo(typed, bands) {
  const text = typed.toLowerCase().replace(/[= ]+$/, "").split(/[=≈]/).pop()
    .replace(/[−–—]/g, "-").replace(/[×·⋅x]/g, "*").replace(/÷/g, "/").replace(/∞/g, "inf");
  const answer = readNumber(text.replace(/(\d),(\d)/g, "$1.$2"));
  if (Number.isNaN(answer)) return ["unclear", "Type a number, or arithmetic such as 0.5 * 3."];
  const [, , kind, message] = bands.find(([low, high, kind]) =>
    Number(low) <= answer && answer <= Number(high) && !(kind === "unclear" && Number.isInteger(answer)));
  const comma = kind !== "right" && text.match(/(?<![\d.])([1-9]\d{0,2}),(\d{3})(?!\d)/);
  if (!comma) return [kind, message];
  return ["unclear", `${comma[0]} could be ${comma[1]}.${comma[2]} or ${comma[1]}${comma[2]}: write one of those`];
}

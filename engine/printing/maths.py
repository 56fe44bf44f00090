"""Textbook notation as a tree. unicode.py, latex.py and mathml.py each write it in one format."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from typing import Literal, NamedTuple

from engine import ops
from engine.explain.names import Name
from engine.formatting import abridged, plain
from engine.printing.formulas import ATOM, POWER, PRODUCT, SIGNED, SUM, function_name
from engine.symbolic import Applied, Symbol, Term

LARGEST = 6  # rows or columns of a matrix that are all shown
GREEK_NAMES = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho "
    "varsigma sigma tau upsilon phi chi psi omega"
)
GREEK = {name: chr(ord("α") + i) for i, name in enumerate(GREEK_NAMES.split())}
SYMBOLS = GREEK | {"yhat": "ŷ", "y_hat": "ŷ"}
Kind = Literal[
    "symbol", "bold", "text", "number", "sign", "mark",
    "row", "group", "brackets", "fraction", "scripts", "root", "matrix",
]  # fmt: skip


class Math(NamedTuple):
    """A "sign" has space around it, and a "mark" has none. A line may break inside a "row"."""

    kind: Kind
    text: str = ""
    parts: tuple[Math, ...] = ()


NOTHING, DOTS = Math("row"), Math("mark", "⋯")


def row(*parts: Math | str) -> Math:
    """Parts side by side. A string is a sign, such as "+"."""
    items = (Math("sign", part) if isinstance(part, str) else part for part in parts)
    return Math("row", "", tuple(p for m in items for p in (m.parts if m.kind == "row" else [m])))


def group(*parts: Math | str) -> Math:
    return row(*parts)._replace(kind="group")


def joined(sign: str, parts: Iterable[Math]) -> Math:
    return row(*[item for part in parts for item in (sign, part)][1:])


def brackets(inside: Math) -> Math:
    return inside if inside.kind == "matrix" else Math("brackets", "", (inside,))


def fraction(top: Math, bottom: Math) -> Math:
    return Math("fraction", "", (top, bottom))


def scripts(base: Math, below: Math = NOTHING, above: Math = NOTHING) -> Math:
    if base.kind == "scripts":  # add to those that it has
        base, below, above = base.parts[0], row(base.parts[1], below), row(base.parts[2], above)
    return Math("scripts", "", (base, below, above)) if row(below, above).parts else base


def transposed(m: Math) -> Math:
    return scripts(m, above=Math("mark", "⊤"))


def derivative(of: Math, by: Math) -> Math:
    return fraction(group(Math("mark", "∂"), of), group(Math("mark", "∂"), by))


def call(function: Math, *args: Math) -> Math:
    return group(function, brackets(joined(",", args)))


def matrix(rows: Sequence[Sequence[Math]]) -> Math:
    """A single entry needs no brackets."""
    if len(rows) == len(rows[0]) == 1:
        return rows[0][0]
    gap = [Math("mark", "⋮")] * len(rows[0])
    shown = (abridged(cells, LARGEST, DOTS) for cells in abridged(rows, LARGEST, gap))
    return Math("matrix", "", tuple(Math("row", "", tuple(cells)) for cells in shown))


def numeral(text: str) -> Math:
    """A number as Python prints it, such as "-0.5" or "3e-07"."""
    digits, _, exponent = text.replace("-", "−").replace("inf", "∞").partition("e")
    if not exponent:
        return Math("text" if text == "nan" else "number", digits)
    power = scripts(Math("number", "10"), above=numeral(str(int(text.partition("e")[2]))))
    return group(Math("number", digits), "×", power)


def variable(
    symbol: str, layer: int | None = None, indices: Sequence[int] = (), *, bold: bool = False
) -> Math:
    """The layer is a superscript, and the indices count from 1."""
    below = ("," if any(i >= 9 for i in indices) else "").join(str(i + 1) for i in indices)
    letter = SYMBOLS.get(symbol, symbol)
    base = Math(("bold" if bold else "symbol") if len(letter) == 1 else "text", letter)
    above = Math("number", f"({layer})") if layer else NOTHING
    return scripts(base, Math("number", below) if below else NOTHING, above)


def name_in_book(name: str) -> Math:
    """A node's name as a textbook writes it. What is not a letter with an index stays text."""
    if isinstance(name, Name):
        own = variable("w" if name.symbol == "W" else name.symbol, name.layer, name.indices)
        return group(Math("text", name.prefix), own) if name.prefix else own
    typed = re.fullmatch(r"(y_hat|[^\W\d_₀-₉]+)_?([0-9₀-₉]*)", name)
    if not typed or len(SYMBOLS.get(typed[1], typed[1])) > 1 or name.endswith("_"):
        return Math("text", plain(name))
    index = unicodedata.normalize("NFKC", typed[2])
    return scripts(variable(typed[1]), Math("number", index) if index else NOTHING)


def name_in_code(name: str) -> Math:
    return Math("symbol" if len(name) == 1 and name.isalpha() else "text", plain(name))


def function_symbol(name: str) -> Math:
    known = {"sigmoid": "σ", "relu": "ReLU", "maximum": "max", "minimum": "min"}.get(name, name)
    return Math("symbol" if len(known) == 1 else "text", known)


def factor(m: Math) -> Math:
    """A number that follows a sign gets brackets if it is negative."""
    return brackets(m) if _precedence(m) < POWER and _starts_negative(m) else m


def _starts_negative(m: Math) -> bool:
    is_run = m.kind in ("row", "group", "fraction") and m.parts
    return _starts_negative(m.parts[0]) if is_run else m.kind != "text" and m.text[:1] == "−"


def _precedence(m: Math) -> int:
    if m.kind == "text" and re.search(r"[-+*/ ]", m.text):
        return SUM - 1  # a label such as "a + b"
    is_product = m.kind == "group" and Math("sign", "×") in m.parts
    return PRODUCT if is_product else SIGNED if _starts_negative(m) else ATOM


def _is_long_sum(m: Math) -> bool:
    signs = sum(part.kind == "sign" and part.text in "+−" for part in m.parts)
    return m.kind == "row" and signs > 0 and _size(m) > 18


def _size(m: Math) -> int:
    return sum(map(_size, m.parts)) if m.parts else bool(m.text)


def _open_brackets(inside: Math) -> Math:
    """Brackets inside which a line may break."""
    return row(Math("mark", "["), inside, Math("mark", "]"))


def typeset(term: Term, symbols: Callable[[int], Math], times: str = "·") -> Math:
    """A formula, with symbols(i) in the place of symbol i."""
    return _typeset(term, symbols, times)[0]


def _typeset(term: Term, symbols: Callable[[int], Math], times: str) -> tuple[Math, int]:
    if not isinstance(term, Applied):
        leaf = symbols(term.index) if isinstance(term, Symbol) else numeral(f"{term:.10g}")
        return leaf, _precedence(leaf)
    op, args = term.op, term.args

    def part(i: int, least: int = SUM - 1, first: bool = True) -> Math:
        found, precedence = _typeset(args[i], symbols, times)
        if precedence >= least and (first or not _starts_negative(found)):
            return found
        return _open_brackets(found) if _is_long_sum(found) else brackets(found)

    if op is ops.weighted_sum:
        n = len(args) // 2
        terms = [
            DOTS if i is None else row(part(i, PRODUCT, i == 0), "·", part(n + i, PRODUCT, False))
            for i in abridged(range(n), LARGEST, None)
        ]
        return joined("+", terms + [part(i, SUM, False) for i in range(2 * n, len(args))]), SUM
    match op.family, len(args):
        case "+", 2:
            return row(part(0, SUM), "+", part(1, SUM, False)), SUM
        case "-", 2:
            return row(part(0, SUM), "−", part(1, PRODUCT, False)), SUM
        case "*", 2:
            sign = times if all(isinstance(arg, Applied | Symbol) for arg in args) else "·"
            return row(part(0, PRODUCT), sign, part(1, PRODUCT, False)), PRODUCT
        case "/", 2 if isinstance(args[1], float) and _is_long_sum(part(0)):
            return row(fraction(numeral("1"), part(1)), "·", _open_brackets(part(0))), PRODUCT
        case "/", 2 if isinstance(args[1], float) and part(0).kind == "fraction":
            return row(fraction(numeral("1"), part(1)), "·", part(0, PRODUCT, False)), PRODUCT
        case "/", 2:
            return fraction(part(0), part(1)), POWER
        case "neg", 1:
            return row(Math("mark", "−"), part(0, PRODUCT, False)), PRODUCT
        case "sqrt", 1:
            return Math("root", "", (part(0),)), POWER
        case "abs", 1:
            return group(Math("mark", "|"), part(0), Math("mark", "|")), ATOM
        case ("**", 2) | ("power", 1) if len(args) == 2 or op.setting is not None:
            base, exponent = part(0, ATOM), part(1) if args[1:] else numeral(f"{op.setting:.10g}")
            has_one = base.kind == "scripts" and base.parts[2] != NOTHING
            return scripts(brackets(base) if has_one else base, above=exponent), POWER
    inside = abridged([part(i) for i in range(len(args))], LARGEST, DOTS)
    inside += [] if op.setting is None else [numeral(f"{op.setting:.10g}")]
    return call(function_symbol(function_name(op)), *inside), ATOM

"""Writing out a node's formula and its local derivatives, in names or in numbers."""

import math
from collections.abc import Sequence

from engine import ops
from engine.explain.names import Names, is_inline
from engine.formula import Call, Inline, Symbol, Term, forward_formula, partial_formula
from engine.graph import rule_of
from engine.ops import Op
from engine.text import DIGITS, abridged, number, plain, rounded
from engine.value import Value

# How tightly a piece of text holds together; a looser piece inside a tighter one gets brackets.
SUM, PRODUCT, SIGNED, POWER, ATOM = range(5)
INFIX = {"+": SUM, "-": SUM, "*": PRODUCT, "/": PRODUCT}
Piece = tuple[str, int]


def write(term: Term, symbols: Sequence[str]) -> str:
    return _piece(term, symbols)[0]


def _piece(term: Term, symbols: Sequence[str]) -> Piece:
    if isinstance(term, Call):
        return _applied(term.op.name, [_piece(arg, symbols) for arg in term.args])
    return _atom(symbols[term.index] if isinstance(term, Symbol) else f"{term:g}")


def _atom(text: str) -> Piece:
    return text, SIGNED if text.startswith("-") else ATOM


def _applied(name: str, args: Sequence[Piece]) -> Piece:
    def held(i: int, least: int) -> str:
        text, tightness = args[i]
        return text if tightness >= least else f"({text})"

    if name in INFIX and len(args) == 2:
        level = INFIX[name]
        right = held(1, ATOM if level == SUM and args[1][0].startswith("-") else level + 1)
        return f"{held(0, level)} {name} {right}", level
    if name == "**" and len(args) == 2:
        return f"{held(0, ATOM)}**{held(1, ATOM)}", POWER
    if name.startswith("**") and len(args) == 1:
        return held(0, ATOM) + _short_exponent(name), POWER
    if name == "neg" and len(args) == 1:
        return f"-{held(0, POWER)}", SIGNED
    function, _, setting = plain(name).replace("ReLU", "relu").partition("(")
    inside = abridged([text for text, _ in args], 5, "...") + [setting[:-1]] * bool(setting)
    return f"{function or 'op'}({', '.join(inside)})", ATOM


def _short_exponent(name: str) -> str:
    try:
        return f"**{float(name[2:]):g}"
    except ValueError:  # a closure node may call itself anything
        return plain(name)


def node_formula(node: Value, names: Names, digits: int = DIGITS) -> str:
    """The right-hand side that made a node, such as `q * z`. A leaf has none."""
    return formula_over(node, [names.operand(child, digits) for child in node._prev])


def formula_over(node: Value, symbols: Sequence[str]) -> str:
    op = rule_of(node)
    if op is ops.weighted_sum:
        n, bias = len(symbols) // 2, node._prev[-1]
        terms = abridged(
            [f"{w}*{x}" for w, x in zip(symbols[:n], symbols[n:-1], strict=True)], 3, "..."
        )
        if not (terms and is_inline(bias) and bias.data == 0):
            terms.append(symbols[-1])
        return " + ".join(terms)
    if isinstance(op, Inline) and (term := forward_formula(op)) is not None:
        return write(term, symbols)
    return _applied(node._op, [_atom(text) for text in symbols])[0] if symbols else ""


def local_term(node: Value, i: int) -> Term | None:
    """d(node)/d(input i) over the node's inputs and output; None if only a number is known."""
    op = rule_of(node)
    if op is ops.weighted_sum:
        n = len(node._prev) // 2
        return 1.0 if i == 2 * n else Symbol((i + n) % (2 * n))
    return partial_formula(op, i) if op else None


def local_in_names(node: Value, i: int, names: Names, digits: int = DIGITS) -> str:
    term = local_term(node, i)
    if term is None:
        return ""
    if isinstance(term, Symbol):  # spares naming all the inputs of a wide dot
        return names.operand(
            node._prev[term.index] if term.index < len(node._prev) else node, digits
        )
    symbols = (*node._prev, node) if isinstance(term, Call) else ()
    return write(term, [names.operand(v, digits) for v in symbols])


def local_in_numbers(node: Value, i: int, local: float, digits: int = DIGITS) -> str:
    """The formula with its numbers put in, or "" if it is a single name or number.

    More digits are shown where the usual ones would not give the result, as in 1 * (1 - 1).
    """
    op, term = rule_of(node), local_term(node, i)
    if op is None or not isinstance(term, Call):
        return ""
    while digits < 17 and not math.isclose(from_rounded(op, node, digits)[i], local, rel_tol=0.01):
        if not math.isfinite(local):
            break
        digits += 1
    return write(term, [number(x, digits) for x in node._saved])


def from_rounded(op: Op, node: Value, digits: int) -> Sequence[float]:
    """The local derivatives that a reader gets from the numbers as shown."""
    try:
        return op.slopes([rounded(x, digits) for x in node._saved])
    except (ArithmeticError, ValueError):  # rounding reached the edge of a partial's domain
        return [math.nan] * len(node._prev)

"""The Formula view: a typed formula as a graph to step through."""

from typing import Any

from chalkgrad.browser.fields import number_in
from chalkgrad.examples import EXAMPLES
from engine import Value, parse, why
from engine.equations.arithmetic import without_noise
from engine.equations.arrays import Array
from engine.explain import quiz
from engine.explain.marking import Band
from engine.explain.names import Names
from engine.graph import gradients
from engine.parsing.formulas import variables
from engine.parsing.tokens import canonical_name
from engine.printing.equations import Line, stated
from engine.printing.mathml import line_html
from engine.printing.maths import derivative
from engine.printing.notation import name_in_book
from engine.printing.rounding import Rounding
from viz import player

__all__ = ["examples", "names", "show", "explain", "mark"]
MOST_NODES, LONGEST = 60, 1000
Typed = dict[str, str]


def examples() -> list[dict[str, Any]]:
    return [
        {
            "name": name,
            "about": f"{e.about}. From {e.source}.",
            "formula": e.formula,
            "values": e.given,
        }
        for name, e in EXAMPLES.items()
    ]


def names(text: str) -> list[str]:
    if len(text) > LONGEST:
        raise ValueError(f"a formula here has at most {LONGEST:,} characters")
    if len(found := variables(text)) > MOST_NODES // 2:
        raise ValueError(f"a formula here has at most {MOST_NODES // 2} variables")
    return found


def _graph(text: str, values: Typed) -> tuple[Value, Names]:
    typed = {canonical_name(name): values[name] for name in values}
    root = parse(text, **{name: number_in(typed.get(name, ""), name) for name in names(text)})
    known = Names([root])
    if (size := sum(node in known for node in known.nodes)) > MOST_NODES:
        raise ValueError(f"this formula has {size} nodes, and the limit here is {MOST_NODES}")
    return root, known


def show(text: str, values: Typed) -> dict[str, Any]:
    root, known = _graph(text, values)
    grads, rounding, result = gradients(root), Rounding(4, True), name_in_book(known[root])
    leaves = [node for node in known.nodes if node in known and not node._prev]
    found = [(result, root.data)]
    found += [(derivative(result, name_in_book(known[v])), grads[v]) for v in leaves]
    lines = [Line("", stated(symbol, Array.of(without_noise(x)), rounding)) for symbol, x in found]
    steps = player(root, level="op", notation="book").data()
    summary = {"phase": "The result and its gradients", "html": "".join(map(line_html, lines))}
    steps["frames"].append(summary | {"hidden": "", "questions": [], "texts": {}, "lit": []})
    return steps | {"numbers": {canonical_name(known[v]): v.data for v in leaves}}


def explain(text: str, values: Typed, node: int) -> str:
    root, known = _graph(text, values)
    return "\n".join(why(root, known.nodes[node]).lines())


def mark(typed: str, bands: list[list[Any]]) -> quiz.Reply:
    """The bands are those that a frame came with."""
    rules = [Band(float(low), float(high), kind, message) for low, high, kind, message in bands]
    return quiz.mark(typed, rules, "Type a number, or arithmetic such as 0.5 * 3.")

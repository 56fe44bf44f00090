"""The nudge test: a gradient predicts how the result changes when one leaf moves a little."""

import math

from engine.explain.names import Names
from engine.graph import data_when_used, expect_value, gradients, required_rule
from engine.text import DIGITS, Printable, number, table
from engine.value import Value, record


def nudge(root: Value, leaf: Value | str, h: float = 0.001, *, digits: int = DIGITS) -> "Nudge":
    """Recompute root with one leaf moved by h. The graph itself stays as it is."""
    names = Names([expect_value(root, "nudge")])
    return Nudge(root, names.find(leaf), h, names, digits)


class Nudge(Printable):
    """`change` is what happened to the root; `predicted` is `gradient` * h."""

    def __init__(self, root: Value, leaf: Value, h: float, names: Names, digits: int) -> None:
        if leaf._prev:
            raise ValueError(f"{names[leaf]} is computed from other nodes: nudge a leaf instead")
        data = data_when_used(root)
        start = data.get(leaf, leaf.data)
        if not math.isfinite(h) or start + h == start:
            raise ValueError(f"h = {h} does not move {number(start)}: try one such as 0.001")
        moved = {leaf: Value(start + h, label=names[leaf])}
        for node in names.nodes:
            if any(child in moved for child in node._prev):
                op = required_rule(node, "nudge")
                inputs = zip(node._prev, node._saved, strict=False)
                moved[node] = record(op, [moved.get(child, x) for child, x in inputs])
        before = data.get(root, root.data)
        self.h, self.gradient = h, gradients(root)[leaf]
        self.change, self.predicted = moved[root].data - before, self.gradient * h
        self._names = names[leaf], names[root], names.derivative(root, leaf)
        self._moves = (start, start + h), (before, moved[root].data)
        self._digits = digits

    def lines(self) -> list[str]:
        leaf, root, derivative = self._names
        moves = ["{} -> {}".format(*(number(x, self._digits + 4) for x in m)) for m in self._moves]
        h, gradient, change, predicted = (
            number(x, self._digits) for x in (self.h, self.gradient, self.change, self.predicted)
        )
        rows = [
            [f"change in {root}", moves[1], change],
            [f"{derivative} * h", f"{gradient} * {h}", predicted],
        ]
        if math.isclose(self.change, self.predicted, rel_tol=0.05):
            verdict = "They agree, and a smaller h brings them closer still."
        else:
            verdict = (
                "They differ: the slope changes within h (a curve or a kink). Try a smaller h."
            )
        if self.change == self.predicted:
            verdict = "They agree exactly."
        body = [*table(rows, right=[2], gap="   "), verdict]
        return [f"Nudge {leaf} by h = {h}:  {moves[0]}", *(f"  {line}" for line in body)]

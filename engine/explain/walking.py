"""The walk: the backward pass one node at a time, forwards and backwards."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator

from engine.explain.formulas import formula_over, node_formula
from engine.explain.names import Names
from engine.explain.nudging import Nudge
from engine.explain.quiz import Score, run_quiz
from engine.explain.step import Contribution, Step, Steps
from engine.graph import added_by_closure, data_when_used, expect_value, local_slopes, rule_of
from engine.text import (
    DIGITS,
    WIDTH,
    Notice,
    Printable,
    Text,
    abridged,
    checked_digits,
    number,
    packed,
    table,
)
from engine.value import Value, backward_order

MOST_ROWS = 2001  # in a printed table


def walk(root: Value, *, digits: int = DIGITS) -> "Walk":
    """Start a backward pass from zero gradients, to be taken one `step()` at a time."""
    return Walk(root, Names([expect_value(root, "walk")]), digits)


class Walk(Printable):
    """A backward pass that can pause and undo. It sets each `.grad` as it goes."""

    def __init__(self, root: Value, names: Names, digits: int = DIGITS) -> None:
        self.root, self.names, self.digits = root, names, checked_digits(digits)
        self._order = backward_order(root)  # the order of `backward`, hence the same bits
        self._data = data_when_used(root)
        self._uses = Counter(child for node in self._order for child in node._prev)
        self._last_step = {c: n for n, node in enumerate(self._order, 1) for c in node._prev}
        self.reset()

    def reset(self) -> Text:
        """Go back to the start, where only the root has a gradient."""
        self.taken: list[Step] = []
        self._undo: list[dict[Value, float | None]] = []
        self._grads: dict[Value, float] = {}
        for node in self.names.nodes:
            node.grad = 0
        self._set(self.root, 1.0)
        return Text(f"At the start: {self.gradient_name(self.root)} = 1.")

    def __len__(self) -> int:
        return len(self._order)

    @property
    def done(self) -> bool:
        return len(self.taken) == len(self._order)

    def __iter__(self) -> Iterator[Step]:
        while not self.done:
            yield self._advance()

    def step(self) -> Step | Notice:
        """Apply the chain rule at the next node."""
        if self.done:
            return Notice("The walk is finished. Use back() or reset() to see steps again.")
        return self._advance()

    def back(self) -> Text:
        """Undo the last step. The saved numbers return, since subtracting would round."""
        if not self.taken:
            return Notice("This is the start, so there is no step to undo.")
        for node, before in self._undo.pop().items():
            self._set(node, before)
        step = self.taken.pop()
        return Text(f"Undid step {step.number} of {len(self)}, at {self.names[step.node]}.")

    def run(self, until: Value | str | None = None) -> Steps:
        """Take all remaining steps, or those that complete the gradient of one node."""
        last = len(self) if until is None else self._last_step.get(self.names.find(until), 0)
        return Steps(self._advance() for _ in range(len(self.taken), last))

    def ask(self) -> Score:
        """Have the student predict the next step, then reveal it."""
        return run_quiz(self, 1)

    def quiz(self) -> Score:
        """`ask` for every remaining step."""
        return run_quiz(self, len(self))

    def nudge(self, leaf: Value | str, h: float = 0.001) -> Nudge:
        """Move one leaf by h, and compare the change in the root with gradient * h."""
        return Nudge(self.root, self.names.find(leaf), h, self.names, self.digits)

    def _advance(self) -> Step:
        node = self._order[len(self.taken)]
        upstream, slopes = self._grads[node], local_slopes(node)
        undo = {child: self._grads.get(child) for child in node._prev}
        if is_ours := bool(rule_of(node)):
            amounts, totals = [upstream * local for local in slopes], {}
        else:
            amounts, totals = added_by_closure(node, upstream), self._run_closure(node)
        contributions = []
        for i, (child, local, amount) in enumerate(zip(node._prev, slopes, amounts, strict=True)):
            if not is_ours and child not in totals:
                continue  # a closure reports once for an input that it lists twice
            before = self._grads.get(child)
            self._set(child, (before or 0.0) + amount if is_ours else totals.pop(child))
            if child in self.names:
                contributions.append(Contribution(child, local, amount, child.grad, before, i))
        self._undo.append(undo)
        self.taken.append(Step(node, upstream, tuple(contributions), len(self.taken) + 1, self))
        return self.taken[-1]

    def _run_closure(self, node: Value) -> dict[Value, float]:
        for involved in (node, *node._prev):
            involved.grad = self._grads.get(involved, 0.0)
        node._backward()
        return {child: float(child.grad) for child in node._prev}

    def _set(self, node: Value, gradient: float | None) -> None:
        if gradient is None:
            del self._grads[node]
            node.grad = 0
        else:
            node.grad = self._grads[node] = gradient

    def value(self, node: Value) -> float:
        """The node's number when the graph was built."""
        return self._data.get(node, node.data)

    def gradient(self, node: Value) -> float | None:
        """What the node has received so far, or None if nothing has reached it yet."""
        return self._grads.get(node)

    def gradient_name(self, node: Value) -> str:
        return self.names.derivative(self.root, node)

    def is_complete(self, node: Value) -> bool:
        return len(self.taken) >= self._last_step.get(node, 0)

    def uses(self, node: Value) -> int:
        return self._uses[node]

    def changes(self, nodes: Iterable[Value]) -> list[str]:
        """A note for each leaf whose data is no longer what the graph was built from."""
        leaves = dict.fromkeys(v for v in nodes if not v._prev and not math.isnan(self.value(v)))
        notes = [
            f"Note: {self.names[v]} changed from {number(self.value(v), 8)} to {number(v.data, 8)} "
            "after the graph was built. The walk uses the old number; build it again for the new."
            for v in leaves
            if v.data != self.value(v)
        ]
        return abridged(notes, 3, f"... and {len(notes) - 2:,} more leaves changed ...")

    def forward(self) -> Text:
        """The forward pass: the leaves, then each node's formula, its numbers and its value."""
        leaves, rows = [], [["node", "formula", "with numbers", "value"]]
        for node in self._listed():
            if node is None:
                rows.append(["..."])
            elif not node._prev:
                leaves.append(f"{self.names[node]} = {self._shown(node)}")
            else:
                formula = node_formula(node, self.names, self.digits)
                numbers = formula_over(node, [self._shown(child) for child in node._prev])
                rows.append([self.names[node], formula, numbers, self._shown(node)])
        lines = table(rows, right=[3])
        if max(map(len, lines)) > WIDTH:  # put the numbers under their formula
            narrow = [["node", "formula", "value"]]
            for row in rows[1:]:
                narrow += [[*row[:2], ""], ["", f"= {row[2]}", row[3]]] if row[1:] else [row]
            lines = table(narrow, right=[2])
        return Text(*packed(leaves), *lines, *self.changes(self.names.nodes))

    def _shown(self, node: Value) -> str:
        return number(self.value(node), self.digits)

    def lines(self) -> list[str]:
        rows = [["node", "value", "gradient", ""]]
        for node in self._listed():
            if node is None:
                rows.append(["..."])
                continue
            gradient = self.gradient(node)
            rows.append(
                [
                    self.names[node],
                    self._shown(node),
                    "not yet" if gradient is None else number(gradient, self.digits),
                    "" if gradient is None or self.is_complete(node) else "so far",
                ]
            )
        state = "finished" if self.done else f"{len(self.taken)} of {len(self)} steps taken"
        title = f"Walk from {self.names[self.root]}: {state}"
        return [title, *table(rows, right=[1, 2]), *self.changes(self.names.nodes)]

    def _listed(self) -> list[Value | None]:
        """Leaves first, then the computed nodes in forward order."""
        named = sorted(
            (v for v in self.names.nodes if v in self.names), key=lambda v: bool(v._prev)
        )
        return abridged(named, MOST_ROWS, None)

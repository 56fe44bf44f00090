"""One step of the backward pass: what a node handed to each of its inputs, and how it reads."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from engine.explain.formulas import local_in_names, local_in_numbers, node_formula
from engine.graph import rule_of
from engine.text import WIDTH, Printable, abridged, count, number, table, wrapped
from engine.value import Value

if TYPE_CHECKING:
    from engine.explain.walking import Walk

MOST_SHOWN = 9  # contributions in print; the Step holds them all
ROOM = WIDTH - 2  # for a line of working, after its indent


@dataclass(frozen=True)
class Contribution:
    """amount = upstream * local went into `input`, taking its gradient from before to total."""

    input: Value
    local: float
    amount: float
    total: float
    before: float | None  # None if this is the first contribution
    position: int  # which of the node's inputs this is


@dataclass(frozen=True, repr=False)
class Step(Printable):
    """The chain rule at one node. Constants are left out of `contributions`."""

    node: Value
    upstream: float
    contributions: tuple[Contribution, ...]
    number: int
    walk: Walk

    def heading(self) -> list[str]:
        walk, node = self.walk, self.node
        formula = node_formula(node, walk.names, walk.digits)
        title = f"Step {self.number} of {len(walk)}:  {walk.names[node]} = {formula}"
        title += f" = {self._show(walk.value(node))}"
        upstream = f"upstream {walk.gradient_name(node)} = {self._show(self.upstream)}"
        fits = len(title) + len(upstream) + 5 <= WIDTH
        return [f"{title}     {upstream}"] if fits else [title, f"  {upstream}"]

    def shown(self) -> list[Contribution]:
        """The contributions that fit in print: all of them, except for a wide node."""
        return [c for c in abridged(self.contributions, MOST_SHOWN, None) if c]

    def local_lines(self, c: Contribution) -> list[str]:
        """The local derivative from its name to its number, each stage once."""
        names, digits = self.walk.names, self.walk.digits
        stages = [
            names.derivative(self.node, c.input),
            local_in_names(self.node, c.position, names, digits),
            local_in_numbers(self.node, c.position, c.local, digits),
            self._show(c.local),
        ]
        lines = [f"local {stages[0]}"]
        for stage in dict.fromkeys(filter(None, stages[1:])):
            if len(f"{lines[-1]} = {stage}") > ROOM:
                lines.append(" " * len(f"local {stages[0]}"))
            lines[-1] += f" = {stage}"
        return lines

    def lines(self) -> list[str]:
        return self.heading() + self.working()

    def working(self) -> list[str]:
        body = self._table(times=" * ")
        if any(len(line) > ROOM for line in body):
            body = self._table(times="*")
        notes = [*self._shared_notes(), *self.walk.changes(self.node._prev)]
        if rule_of(self.node) is None:
            notes.append("This node has a closure for a rule, so only what it added is known.")
        body = body or ["Its inputs are constants, so there is nothing to pass on."]
        return [f"  {line}" for line in body] + [line for n in notes for line in wrapped(n, "  ")]

    def _table(self, times: str) -> list[str]:
        rows: list[list[str]] = []
        for c in abridged(self.contributions, MOST_SHOWN, None):
            hidden = len(self.contributions) - MOST_SHOWN + 1
            rows += self._rows(c, times) if c else [[f"... {hidden:,} more, in .contributions"]]
        return table(rows, gap=" ")

    def _rows(self, c: Contribution, times: str) -> list[list[str]]:
        walk, amount = self.walk, self._show(c.amount)
        target, now = walk.gradient_name(c.input), f"  now {self._show(c.total)}"
        if rule_of(self.node) is None:
            return [[target, f"+= {amount}", now]]
        factor = local_in_names(self.node, c.position, walk.names, walk.digits)
        needs_a_line = not factor or local_in_numbers(self.node, c.position, c.local, walk.digits)
        names = f"+= upstream{times}{'local' if needs_a_line else factor}"
        numbers = f"= {self._show(self.upstream)}{times}{self._show(c.local)}"
        local = self.local_lines(c) if needs_a_line else []
        return [*([line] for line in local), [target, names, numbers, f"= {amount}", now]]

    def _shared_notes(self) -> Iterator[str]:
        for c in self.shown():
            if c.before is not None:
                n, name = self.walk.uses(c.input), self.walk.names[c.input]
                before, amount, total = map(self._show, (c.before, abs(c.amount), c.total))
                yield (
                    f"{name} is used {'twice' if n == 2 else count(n, 'time')}, so its gradients "
                    f"add up: {before} {'-' if c.amount < 0 else '+'} {amount} = {total}"
                )

    def _show(self, x: float) -> str:
        return number(x, self.walk.digits)


class Steps(Printable, list[Step]):
    """The steps that one `run` took."""

    def lines(self) -> list[str]:
        lines: list[str] = []
        for step in abridged(self, 41, None):
            lines += step.lines() if step else [f"... {len(self) - 40:,} more steps ..."]
        return lines or ["No steps were needed."]

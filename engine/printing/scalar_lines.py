"""The lines of working for a scalar graph: a node's value, and the chain rule for its gradient."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from engine.explain.names import Names
from engine.explain.walk import ChainRule, Contribution
from engine.formatting import abridged
from engine.graph import data_when_used, gradients, local_slopes, rule_of
from engine.printing.equations import Line, Rounding, Section, equation, given
from engine.printing.maths import DOTS, Math, derivative, joined, numeral, row, typeset
from engine.symbolic import (
    Symbol,
    Term,
    clamp_note,
    evaluate,
    formula_of,
    local_formula,
    substituted,
    total,
)
from engine.value import Value

MOST_TERMS = 8  # of a sum that is written out


@dataclass
class ScalarWriter:
    root: Value
    names: Names
    rounding: Rounding
    notation: Callable[[str], Math]

    def symbol(self, node: Value) -> Math:
        is_named = node in self.names
        return self.notation(self.names[node]) if is_named else numeral(f"{node.data:.10g}")

    def gradient(self, node: Value) -> Math:
        return derivative(self.symbol(self.root), self.symbol(node))

    def forward(self, node: Value, words: str = "") -> Line:
        term, saved = formula_of(node), node._saved or [v.data for v in (*node._prev, node)]
        symbols = [self.symbol(node), typeset(term, lambda i: self.symbol(node._prev[i]))]
        return self._line(
            words, symbols, term, saved[:-1], saved[-1], can_compute=bool(rule_of(node))
        )

    def chain_rule(
        self, child: Value, uses: Sequence[tuple[Value, int, float]], result: float,
        words: str = "", before: float | None = None,
    ) -> Line:  # fmt: skip
        """A sum over uses: each is a node, the child's place among its inputs, and its gradient."""
        numbers: list[float] = []
        symbols: list[Math] = []

        def operand(number: float, symbol: Math) -> Symbol:
            numbers.append(number)
            symbols.append(symbol)
            return Symbol(len(numbers) - 1)

        terms: list[Term] = []
        rule: list[Math] = []
        if before is not None:
            terms, rule = [operand(before, Math("text", "earlier"))], [Math("text", "earlier")]
        for node, i, upstream in uses:
            local = derivative(self.symbol(node), self.symbol(child))
            rule.append(row(self.gradient(node), "·", local))
            first, term = operand(upstream, self.gradient(node)), local_formula(node, i)
            if term is None:
                terms.append(first * operand(local_slopes(node)[i], local))
                continue
            near = (*node._prev, node)
            inside = substituted(term, lambda k: operand(node._saved[k], self.symbol(near[k])))  # noqa: B023
            terms.append(first * inside)
        whole = total(terms)
        sides = [self.gradient(child), joined("+", abridged(rule, MOST_TERMS, DOTS))]
        is_short = len(terms) <= MOST_TERMS
        sides += [typeset(whole, symbols.__getitem__)] if is_short else []
        if any(clamp_note(node, i) for node, i, _ in uses):
            words = f"{words}. The derivative is clamped here, as in PyTorch".removeprefix(". ")
        return self._line(words, sides, whole, numbers, result, can_compute=is_short)

    def upstream(self, step: ChainRule) -> Line:
        return given("", self.gradient(step.node), step.upstream, self.rounding)

    def contribution(self, step: ChainRule, c: Contribution) -> Line:
        return self.chain_rule(
            c.input, [(step.node, c.position, step.upstream)], c.total, "", c.before
        )

    def _line(
        self, words: str, symbols: list[Math], term: Term, numbers: Sequence[float], result: float,
        can_compute: bool,
    ) -> Line:  # fmt: skip
        return equation(
            words,
            symbols,
            lambda shown: typeset(term, shown.__getitem__),
            lambda shown: evaluate(term, shown) if can_compute else float("nan"),
            [list(numbers)],
            result,
            self.rounding,
        )

    def solution(self) -> tuple[list[Section], dict[str, float]]:
        """The whole working, and each node's value and gradient by name."""
        names, root = self.names, self.root
        nodes, grads = [v for v in names.nodes if v in names], gradients(root)
        data = {v: v.data for v in nodes} | data_when_used(root)
        uses = defaultdict(list)
        for node in nodes:
            for i, child in enumerate(node._prev):
                uses[child].append((node, i, grads[node]))
        leaves, computed = ([v for v in nodes if bool(v._prev) == has] for has in (False, True))
        givens = [given("", self.symbol(v), data[v], self.rounding) for v in leaves]
        forward = [self.forward(v) for v in computed]
        backward = [given("Start at the result", self.gradient(root), 1.0, self.rounding)]
        for node in [*computed[::-1], *leaves][1:]:
            n = len(uses[node])
            words = "The chain rule" if n == 1 else f"The chain rule, added up over its {n} uses"
            backward.append(self.chain_rule(node, uses[node], grads[node], words))
            backward[-1].name = names.derivative(root, node)
        for line, node in zip(forward, computed, strict=True):
            line.name = str(names[node])
        for line in forward[:1]:
            line.words = "Compute each node from its inputs"
        parts = {"Given": givens, "Forward pass": forward, "Backward pass": backward}
        values = {str(names[v]): data[v] for v in nodes}
        values |= {names.derivative(root, v): grads[v] for v in nodes}
        return [Section(title, lines) for title, lines in parts.items() if lines], values

"""why: a gradient as a sum over paths, each the product of the local derivatives along it."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from engine import ops
from engine.explain.formulas import local_term
from engine.explain.names import Names
from engine.formula import Symbol
from engine.graph import expect_value, local_slopes, rule_of
from engine.text import DIGITS, Printable, abridged, checked_digits, count, number
from engine.value import Value

TINY = 1e-3  # a gradient below this is worth explaining
WEAK = 0.05  # and a factor below this is worth blaming


@dataclass(frozen=True)
class Path:
    """`factors[k]` is the local derivative from `nodes[k]` to `nodes[k + 1]`."""

    nodes: tuple[Value, ...]
    factors: tuple[float, ...]
    product: float
    positions: tuple[int, ...]  # which input of each node the path takes


class _Tail(NamedTuple):
    """A path from some node down to the target, as a linked list that shares its end."""

    product: float
    position: int = 0
    factor: float = 1.0
    rest: int = -1  # where the rest of the path stands in the pool of tails


class _Below(NamedTuple):
    """All paths from one node to the target: how many, the largest, and the sum of the others."""

    number: int
    largest: list[int]
    remainder: float
    total: float


def why(root: Value, value: Value | str, *, limit: int = 8, digits: int = DIGITS) -> Why:
    """Explain d(root)/d(value) path by path. Beyond `limit` paths, the rest are summed."""
    if not isinstance(limit, int) or not 1 <= limit <= 10_000:
        raise ValueError(f"limit is the number of paths to list, from 1 to 10,000, not {limit!r}")
    names = Names([expect_value(root, "why")])
    if isinstance(value, str):
        value = names.find(value)
    elif expect_value(value, "why") not in names:
        names = Names([root, value])
    return Why(root, value, names, limit, digits)


class Why(Printable):
    """`total` is the gradient: the products of `paths`, plus the `remainder` of all `count`."""

    def __init__(self, root: Value, value: Value, names: Names, limit: int, digits: int) -> None:
        self._root, self._value, self._names = root, value, names
        self._digits = checked_digits(digits)
        # Paths multiply with depth, so they are never listed. A node's largest paths are among
        # those that continue its inputs' largest, and the others can be summed as they drop out.
        pool = [_Tail(1.0)]
        below = {value: _Below(1, [0], 0.0, 1.0)}
        for node in names.nodes:
            if node is not value and any(child in below for child in node._prev):
                below[node] = _gather(node, below, pool, limit)
        self.count, largest, self.remainder, self.total = below.get(root, _Below(0, [], 0.0, 0.0))
        self.paths = [_unfold(root, pool[i], pool) for i in largest]

    def lines(self) -> list[str]:
        names, root, value = self._names, self._root, self._value
        title = f"{names.derivative(root, value)} = {self._show(self.total)}"
        if not self.count:
            return [
                f"{title}: there is no path, so {names[root]} does not depend on {names[value]}."
            ]
        lines = [f"{title}, {'along' if self.count == 1 else 'the sum over'} {_paths(self.count)}:"]
        for path in self.paths:
            route = abridged([names[node] for node in path.nodes], 9, "...")
            factors = abridged([self._show(factor) for factor in path.factors], 9, "...")
            product = dict.fromkeys([" * ".join(factors) or "1", self._show(path.product)])
            lines += [f"  {' -> '.join(route)}", f"      {' = '.join(product)}"]
        terms = [path.product for path in self.paths]
        if self.count > len(terms):
            others = _paths(self.count - len(terms))
            lines.append(f"  The other {others}, none larger: {self._show(self.remainder)} in all")
            terms.append(self.remainder)
        if len(terms) > 1:
            shown = [f"({self._show(x)})" if x < 0 else self._show(x) for x in terms]
            lines.append(
                f"  Sum: {' + '.join(abridged(shown, 9, '...'))} = {self._show(self.total)}"
            )
        return lines + abridged(list(dict.fromkeys(self._reasons())), 5, "...")

    def _reasons(self) -> Iterator[str]:
        if not abs(self.total) < TINY:
            blocked = [path for path in self.paths if path.product == 0]
            yield from (f"A path is 0 because {why}." for p in blocked for why in self._blame(p))
            return
        if abs(self.paths[0].product) >= TINY:
            yield f"It is {'tiny' if self.total else '0'} because the paths cancel each other."
            return
        for path in self.paths[:1] if self.total else self.paths:
            for reason in self._blame(path):
                yield f"It is {'tiny' if self.total else '0'} because {reason}."

    def _blame(self, path: Path) -> list[str]:
        sizes = [abs(factor) for factor in path.factors]
        worst = min(sizes)
        if worst >= WEAK:
            small = [k for k, size in enumerate(sizes) if size < 1]
            cause = self._cause(path, sizes.index(worst))
            return [f"{count(len(small), 'factor')} below 1 multiply up; in the smallest, {cause}"]
        return [self._cause(path, k) for k, size in enumerate(sizes) if size == worst][:2]

    def _cause(self, path: Path, k: int) -> str:
        names, node, child = self._names, path.nodes[k], path.nodes[k + 1]
        op, term = rule_of(node), local_term(node, path.positions[k])
        factor = f"{names.derivative(node, child)} = {self._show(path.factors[k])}"
        if op is None:
            return f"the closure at {names[node]} gives {factor}"
        at = f"{names[child]} = {self._show(node._saved[path.positions[k]])}"
        if isinstance(term, Symbol) and term.index < len(node._prev):
            other = node._prev[term.index]
            source = ", a ReLU that is off" if other._op == "ReLU" and not other.data else ""
            named = f"the input {names[other]} =" if other in names else "the constant"
            return f"{names[child]} is multiplied by {named} {self._show(path.factors[k])}{source}"
        if op is ops.relu:
            return f"the ReLU {names[node]} is off ({at}), so {factor}"
        if op in (ops.sigmoid, ops.tanh) and abs(path.factors[k]) < WEAK:
            return f"the {op.name} {names[node]} is saturated ({at}), so {factor}"
        if op in (ops.maximum, ops.minimum):
            return f"the {op.name} {names[node]} chose its other input, so {factor}"
        return f"'{op.name}' has the slope {factor} at {at}"

    def _show(self, x: float) -> str:
        return number(x, self._digits)


def _gather(node: Value, below: dict[Value, _Below], pool: list[_Tail], limit: int) -> _Below:
    paths, remainder, total = 0, 0.0, 0.0
    tails: list[_Tail] = []
    for position, (child, local) in enumerate(zip(node._prev, local_slopes(node), strict=True)):
        if under := below.get(child):
            paths += under.number
            total += local * under.total
            remainder += local * under.remainder if under.remainder else 0.0
            tails += [_Tail(local * pool[i].product, position, local, i) for i in under.largest]
    tails.sort(key=lambda tail: -abs(tail.product))
    remainder += sum(tail.product for tail in tails[limit:])
    start = len(pool)
    pool += tails[:limit]
    return _Below(paths, list(range(start, len(pool))), remainder, total)


def _unfold(root: Value, tail: _Tail, pool: list[_Tail]) -> Path:
    nodes, factors, positions, product = [root], [], [], tail.product
    while tail.rest >= 0:
        nodes.append(nodes[-1]._prev[tail.position])
        factors.append(tail.factor)
        positions.append(tail.position)
        tail = pool[tail.rest]
    return Path(tuple(nodes), tuple(factors), product, tuple(positions))


def _paths(n: int) -> str:
    return count(n, "path") if n < 10**15 else f"about 10^{math.log10(n):.0f} paths"

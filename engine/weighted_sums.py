"""Finding the weighted sums in a graph, whether written as `dot` or as `sum(w*x ...)`."""

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import chain
from typing import NamedTuple

from engine import ops
from engine.graph import rule_of
from engine.value import Constant, Value


class Sum(NamedTuple):
    """The terms of one weighted sum, such as w1*x1 + w2*x2 + b."""

    products: list[tuple[Value, Value]]
    others: list[Value]  # terms that are not products, such as a bias
    inside: list[Value]  # the + and * nodes that only this sum uses


def weighted_sums(nodes: Sequence[Value], keep: Collection[Value]) -> dict[Value, Sum]:
    """Find the sums among nodes that are in forward order, and key each by its last node.

    A node in `keep` is never merged into the inside of a sum: it stays a term of its own.
    """
    uses = Counter(map(id, chain.from_iterable(node._prev for node in nodes)))
    sums: dict[Value, Sum] = {}
    inner: set[Value] = set()
    for node in reversed(nodes):
        if not node._prev or node in inner:
            continue
        if rule_of(node) is ops.weighted_sum:
            n = len(node._prev) // 2
            products = list(zip(node._prev[:n], node._prev[n:-1], strict=True))
            bias = node._prev[-1]
            others = [] if _is_zero(bias) else [bias]
            sums[node] = Sum(products, others, [])
        elif rule_of(node) is ops.add:
            found = Sum([], [], [])
            stack = list(reversed(node._prev))
            while stack:
                term = stack.pop()
                can_merge = term._prev and uses[id(term)] == 1 and term not in keep
                op = rule_of(term) if can_merge else None
                if op is ops.add:
                    stack += reversed(term._prev)
                elif op is ops.mul:
                    found.products.append((term._prev[0], term._prev[1]))
                else:
                    if not _is_zero(term):
                        found.others.append(term)
                    continue
                found.inside.append(term)
            if found.inside:
                sums[node] = found
                inner.update(found.inside)
    return sums


def _is_zero(node: Value) -> bool:
    """Tell whether it is a constant 0, such as the start of Python's `sum` or a `dot`'s bias."""
    return type(node) is Constant and node.data == 0

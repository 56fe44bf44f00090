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
            sums[node] = _sum_of_dot(node)
        elif rule_of(node) is ops.add:
            written_out = _sum_of_additions(node, uses, keep)
            if written_out.inside:
                sums[node] = written_out
                inner.update(written_out.inside)
    return sums


def _sum_of_dot(node: Value) -> Sum:
    """The terms of a `dot`, whose inputs are the ws, then the xs, and then the bias."""
    n = len(node._prev) // 2
    products = list(zip(node._prev[:n], node._prev[n:-1], strict=True))
    bias = node._prev[-1]
    others = [] if _is_zero(bias) else [bias]
    return Sum(products, others, inside=[])


def _sum_of_additions(last: Value, uses: Counter[int], keep: Collection[Value]) -> Sum:
    """The terms of the additions that end at `last`. `uses` counts each node's uses, by its id."""
    products = []
    others = []
    inside = []
    stack = list(reversed(last._prev))
    while stack:
        term = stack.pop()
        can_merge = term._prev and uses[id(term)] == 1 and term not in keep
        op = rule_of(term) if can_merge else None
        if op is ops.add:
            stack += reversed(term._prev)
            inside.append(term)
        elif op is ops.mul:
            products.append((term._prev[0], term._prev[1]))
            inside.append(term)
        elif not _is_zero(term):
            others.append(term)
    return Sum(products, others, inside)


def _is_zero(node: Value) -> bool:
    """Tell whether it is a constant 0, such as the start of Python's `sum` or a `dot`'s bias."""
    return type(node) is Constant and node.data == 0

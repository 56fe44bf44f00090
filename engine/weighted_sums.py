"""Finding the weighted sums in a graph, whether written as `dot` or as `sum(w*x ...)`."""

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import chain
from typing import NamedTuple

from engine import ops
from engine.graph import rule_of
from engine.value import Constant, Value


class Sum(NamedTuple):
    products: list[tuple[Value, Value]]
    others: list[Value]  # terms that are no products, such as a bias
    inside: list[Value]  # the + and * nodes that only this sum uses


def weighted_sums(nodes: Sequence[Value], keep: Collection[Value]) -> dict[Value, Sum]:
    """The sums among nodes in forward order, by their last node. None has a `keep` node inside."""
    uses = Counter(map(id, chain.from_iterable(node._prev for node in nodes)))
    sums: dict[Value, Sum] = {}
    inner: set[Value] = set()
    for node in reversed(nodes):
        if not node._prev or node in inner:
            continue
        if rule_of(node) is ops.weighted_sum:
            n = len(node._prev) // 2
            products = list(zip(node._prev[:n], node._prev[n:-1], strict=True))
            sums[node] = Sum(products, [v for v in node._prev[-1:] if not _is_zero(v)], [])
        elif rule_of(node) is ops.add:
            found = Sum([], [], [])
            stack = list(reversed(node._prev))
            while stack:
                term = stack.pop()
                op = (
                    rule_of(term)
                    if term._prev and uses[id(term)] == 1 and term not in keep
                    else None
                )
                if op is ops.add:
                    stack += reversed(term._prev)
                elif op is ops.mul:
                    found.products.append((term._prev[0], term._prev[1]))
                else:
                    found.others.extend([] if _is_zero(term) else [term])
                    continue
                found.inside.append(term)
            if found.inside:
                sums[node] = found
                inner.update(found.inside)
    return sums


def _is_zero(node: Value) -> bool:
    """The 0 that Python's `sum` starts from, or the bias that a `dot` was not given."""
    return type(node) is Constant and node.data == 0

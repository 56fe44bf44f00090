"""why: a gradient as a sum over paths, each the product of the local derivatives along it."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from engine.explain.names import Names
from engine.graph import local_slopes, passed_back
from engine.support.formatting import checked_digits
from engine.value import Value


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
    is_shut: bool = False  # every path meets a shut gate, so even an infinite factor gives 0


class SumOverPaths:
    """`total` is the gradient: the products of `paths`, plus the `remainder` of all `count`."""

    def __init__(self, root: Value, value: Value, names: Names, limit: int, digits: int) -> None:
        self._root = root
        self._value = value
        self._names = names
        self._digits = checked_digits(digits)
        # Paths multiply with depth, so they are never listed. A node's largest paths are among
        # those that continue its inputs' largest, and the others can be summed as they drop out.
        pool = [_Tail(1.0)]
        below = {value: _Below(1, [0], 0.0, 1.0)}
        for node in names.nodes:
            if node is not value and any(child in below for child in node._prev):
                below[node] = _gather(node, below, pool, limit)
        self.count, largest, self.remainder, self.total, _ = below.get(
            root, _Below(0, [], 0.0, 0.0)
        )
        self.paths = [_unfold(root, pool[i], pool) for i in largest]


def _gather(node: Value, below: dict[Value, _Below], pool: list[_Tail], limit: int) -> _Below:
    paths = 0
    remainder = 0.0
    total = 0.0
    all_shut = True
    tails: list[_Tail] = []
    for position, (child, local) in enumerate(zip(node._prev, local_slopes(node), strict=True)):
        under = below.get(child)
        if not under:
            continue
        paths += under.number
        is_shut = under.is_shut or (not local and not passed_back(node, math.inf, local))
        total += 0.0 if is_shut else local * under.total
        remainder += local * under.remainder if under.remainder and not is_shut else 0.0
        for i in under.largest:
            tails.append(_Tail(0.0 if is_shut else local * pool[i].product, position, local, i))
        all_shut &= is_shut
    tails.sort(key=lambda tail: -abs(tail.product))
    remainder += sum(tail.product for tail in tails[limit:])
    start = len(pool)
    pool += tails[:limit]
    return _Below(paths, list(range(start, len(pool))), remainder, total, all_shut)


def _unfold(root: Value, tail: _Tail, pool: list[_Tail]) -> Path:
    nodes = [root]
    factors = []
    positions = []
    product = tail.product
    while tail.rest >= 0:
        nodes.append(nodes[-1]._prev[tail.position])
        factors.append(tail.factor)
        positions.append(tail.position)
        tail = pool[tail.rest]
    return Path(tuple(nodes), tuple(factors), product, tuple(positions))

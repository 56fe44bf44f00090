"""Dot products that share their vectors are the entries of a matrix product.

In attention, each query meets many keys. That is found here from the sharing alone.
"""

from collections.abc import Sequence
from typing import NamedTuple

from engine.compiled.schedule import Cell

MAX_WASTE = 4  # entries that are computed, for each one that is wanted
Vector = tuple[Cell, ...]


class Blocks(NamedTuple):
    """Each block is its left vectors times its right vectors. Short vectors end in zeros."""

    lefts: list[list[Vector]]
    rights: list[list[Vector]]
    entries: list[tuple[int, int, int]]  # of each dot product: its block, row and column

    @property
    def shape(self) -> tuple[int, int, int]:
        return len(self.lefts), max(map(len, self.lefts)), max(map(len, self.rights))


def as_blocks(pairs: Sequence[tuple[Vector, Vector]]) -> Blocks:
    found = _joined(_extended(pairs))
    blocks, rows, columns = found.shape
    if blocks * rows * columns <= MAX_WASTE * len(pairs):
        return found
    alone = [(i, 0, 0) for i in range(len(pairs))]
    return Blocks([[a] for a, _ in pairs], [[b] for _, b in pairs], alone)


def _extended(pairs: Sequence[tuple[Vector, Vector]]) -> list[tuple[Vector, Vector]]:
    """One vector of a pair may give way to a longer one that starts with it, since the other
    vector's zeros cancel the rest."""
    by_length = sorted(pairs, key=lambda pair: len(pair[0]))
    lefts, rights = ({pair[side][0]: pair[side] for pair in by_length} for side in (0, 1))
    found = []
    for a, b in pairs:
        long_a = lefts[a[0]]
        long_b = rights[b[0]]
        if len(long_b) > len(b) and long_b[: len(b)] == b:
            found.append((a, long_b))
        else:
            found.append((long_a if long_a[: len(a)] == a else a, b))
    return found


def _joined(pairs: Sequence[tuple[Vector, Vector]]) -> Blocks:
    """Vectors that meet, directly or through others, are in one block."""
    meets: list[dict[Vector, list[Vector]]] = [{}, {}]
    for a, b in pairs:
        meets[0].setdefault(a, []).append(b)
        meets[1].setdefault(b, []).append(a)
    sides: list[list[list[Vector]]] = [[], []]
    places: list[dict[Vector, tuple[int, int]]] = [{}, {}]
    for start in (a for a in meets[0] if a not in places[0]):
        sides[0].append([])
        sides[1].append([])
        queue = [(0, start)]
        for side, vector in queue:
            if vector not in places[side]:
                places[side][vector] = len(sides[side]) - 1, len(sides[side][-1])
                sides[side][-1].append(vector)
                queue += [(1 - side, other) for other in meets[side][vector]]
    return Blocks(sides[0], sides[1], [(*places[0][a], places[1][b][1]) for a, b in pairs])

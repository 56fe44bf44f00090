"""Dot products that share their vectors are the entries of a matrix product.

In attention, each query meets many keys. Such products are found here only from which
vectors the dot products share.
"""

from collections.abc import Sequence
from typing import NamedTuple

from engine.compiled.schedule import Cell

MAX_WASTE = 4  # the most entries that may be computed for each entry that is wanted
Vector = tuple[Cell, ...]


class Blocks(NamedTuple):
    """Dot products, arranged as a stack of matrix products, which are called blocks.

    A block holds the dot product of each of its left vectors with each of its right vectors. Short
    vectors are padded with zeros.
    """

    lefts: list[list[Vector]]
    rights: list[list[Vector]]
    entries: list[tuple[int, int, int]]  # of each dot product: its block, row and column

    @property
    def shape(self) -> tuple[int, int, int]:
        return len(self.lefts), max(map(len, self.lefts)), max(map(len, self.rights))


def as_blocks(pairs: Sequence[tuple[Vector, Vector]]) -> Blocks:
    """Arrange dot products in blocks. If that wastes too much work, each gets its own block."""
    joined = _joined(_extended(pairs))
    blocks, rows, columns = joined.shape
    if blocks * rows * columns <= MAX_WASTE * len(pairs):
        return joined
    alone = [(i, 0, 0) for i in range(len(pairs))]
    return Blocks([[a] for a, _ in pairs], [[b] for _, b in pairs], alone)


def _extended(pairs: Sequence[tuple[Vector, Vector]]) -> list[tuple[Vector, Vector]]:
    """Replace one vector of each pair by a longer vector that starts with it, if there is one.

    More pairs then share a vector. The dot product stays the same, because the other vector is
    padded with zeros, which cancel the extra entries.
    """
    by_length = sorted(pairs, key=lambda pair: len(pair[0]))
    # The longest vector on each side that starts with a given cell.
    lefts = {a[0]: a for a, _ in by_length}
    rights = {b[0]: b for _, b in by_length}
    extended = []
    for a, b in pairs:
        long_a = lefts[a[0]]
        long_b = rights[b[0]]
        if len(long_b) > len(b) and long_b[: len(b)] == b:
            extended.append((a, long_b))
        elif long_a[: len(a)] == a:
            extended.append((long_a, b))
        else:
            extended.append((a, b))
    return extended


def _joined(pairs: Sequence[tuple[Vector, Vector]]) -> Blocks:
    """Put vectors in one block if they are paired, directly or through other vectors."""
    # In `meets`, `sides` and `places`, item 0 is for the left vectors and item 1 for the right.
    meets: list[dict[Vector, list[Vector]]] = [{}, {}]
    for a, b in pairs:
        meets[0].setdefault(a, []).append(b)
        meets[1].setdefault(b, []).append(a)
    sides: list[list[list[Vector]]] = [[], []]
    places: list[dict[Vector, tuple[int, int]]] = [{}, {}]  # its block, and its position there
    for start in meets[0]:
        if start in places[0]:
            continue
        sides[0].append([])
        sides[1].append([])
        queue = [(0, start)]
        for side, vector in queue:
            if vector not in places[side]:
                places[side][vector] = len(sides[side]) - 1, len(sides[side][-1])
                sides[side][-1].append(vector)
                queue += [(1 - side, other) for other in meets[side][vector]]
    entries = []
    for a, b in pairs:
        block, row = places[0][a]
        _, column = places[1][b]
        entries.append((block, row, column))
    return Blocks(sides[0], sides[1], entries)

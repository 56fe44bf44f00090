"""An array: a number, a vector or a matrix, always with rows and columns."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from itertools import product
from typing import Any, NamedTuple

Shape = tuple[int, int]  # rows and columns. A vector has one of either.
SCALAR: Shape = (1, 1)


class Array(NamedTuple):
    """The entries go row by row. They may be numbers, Values, or anything else."""

    shape: Shape
    entries: list[Any]

    @classmethod
    def of(cls, nested: Any) -> Array:
        """The array for one entry, for a list of entries as a column, or for a list of rows."""
        if not isinstance(nested, list):
            return cls(SCALAR, [nested])
        if not isinstance(nested[0], list):
            return cls((len(nested), 1), list(nested))
        return cls((len(nested), len(nested[0])), [entry for row in nested for entry in row])

    def nested(self, depth: int) -> Any:
        """At depth 0 the one entry, at depth 1 a flat list, and at depth 2 a list of rows."""
        if depth == 0:
            return self.entries[0]
        return list(self.entries) if depth == 1 else self.rows()

    def rows(self) -> list[list[Any]]:
        width = self.shape[1]
        return [self.entries[i : i + width] for i in range(0, len(self.entries), width)]

    def columns(self) -> list[list[Any]]:
        width = self.shape[1]
        return [self.entries[j::width] for j in range(width)]

    def map(self, function: Callable[[Any], Any]) -> Array:
        return Array(self.shape, [function(entry) for entry in self.entries])

    def stretched(self, shape: Shape) -> list[Any]:
        """The entries of this array after broadcasting to a shape."""
        if self.shape == shape:
            return self.entries
        rows = self.rows()
        if self.shape[1] != shape[1]:
            rows = [row * shape[1] for row in rows]
        if self.shape[0] != shape[0]:
            rows = rows * shape[0]
        return [entry for row in rows for entry in row]


def size_of(shape: Shape) -> int:
    return shape[0] * shape[1]


def is_vector(shape: Shape) -> bool:
    return shape != SCALAR and 1 in shape


def broadcast(*shapes: Shape) -> Shape:
    """The shape that all of these stretch to. They must fit."""
    return max((rows for rows, _ in shapes), default=1), max((n for _, n in shapes), default=1)


def indices(shape: Shape, depth: int) -> Iterator[tuple[int, ...]]:
    """How a user points at each entry, in order: with no index, with one, or with two."""
    sides = [(), (size_of(shape),), shape][depth]
    return product(*map(range, sides))


def entry_names(name: str, shape: Shape, depth: int) -> list[str]:
    """A name for each entry, in order.

    >>> entry_names("W", (1, 2), 2)
    ['W[0][0]', 'W[0][1]']
    """
    return [name + "".join(f"[{i}]" for i in index) for index in indices(shape, depth)]


def split_entry(name: str) -> tuple[str, tuple[int, ...]]:
    """The name of an entry as the array's name and the indices.

    >>> split_entry("W[0][1]"), split_entry("W^[1]")
    (('W', (0, 1)), ('W^[1]', ()))
    """
    whole = re.sub(r"(?<!\^)(\[\d+\])+$", "", name)
    return whole, tuple(map(int, re.findall(r"\d+", name[len(whole) :])))

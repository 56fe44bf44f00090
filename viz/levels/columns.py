"""Boxes in columns, and wires that carry a link through the columns that it skips."""

from collections import defaultdict

from viz.levels.placing import Stack
from viz.scene import Box, Link


class Columns:
    """The columns of a picture, as they are filled.

    `of` has the number of each box's column, and `wiring` has the links that lead into wires.
    """

    def __init__(self) -> None:
        self.of: dict[Box, int] = {}
        self.wiring: list[Link] = []
        self._stacks: dict[int, list[Stack]] = defaultdict(list)
        self._wires: dict[tuple[object, ...], Box] = {}

    def stacks(self) -> list[list[Stack]]:
        return [self._stacks[column] for column in sorted(self._stacks)]

    def add(self, stack: Stack, column: int, under: Box | None = None) -> None:
        """Put a stack at the foot of a column, or right under one of its boxes."""
        stacks = self._stacks[column]
        boxes = [other.box for other in stacks]
        position = boxes.index(under) + 1 if under and under in boxes else len(stacks)
        stacks.insert(position, stack)
        self.of[stack.box] = column

    def carried(self, sources: list[Box], column: int) -> list[Box]:
        """Return the boxes at which the links from `sources` into a column start.

        Sources that are further back than the previous column are replaced by one shared wire.
        """
        for n in range(min((self.of[box] for box in sources), default=column) + 1, column):
            behind = [box for box in sources if self.of[box] < n]
            sources = [box for box in sources if box not in behind] + [self._wire(behind, n)]
        return sources

    def _wire(self, sources: list[Box], column: int) -> Box:
        """Return the wire that carries `sources` through a column, and make it at its first use."""
        key = (column, *sources)
        if key not in self._wires:
            wire = Box([], "wire", [])
            self._wires[key] = wire
            has_front = any(stack.front for stack in self._stacks[column])
            front = [Box([], "wire", [])] if has_front else []
            entrance = front[0] if front else wire
            self.wiring += [Link(box, entrance, None, arrow=False) for box in sources]
            self.wiring += [Link(box, wire, None, arrow=False) for box in front]
            self.add(Stack(wire, front), column)
        return self._wires[key]

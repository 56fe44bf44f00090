"""Placing boxes in columns by hand, where Graphviz would shuffle the neurons."""

from collections.abc import Sequence
from typing import NamedTuple

from viz.scene import Box, Link

SPACE = 9  # points between the boxes of a column
LEAD = 28  # points between a box and the small boxes in front of it


class Stack(NamedTuple):
    """A box, and the small ones that stand right in front of it."""

    box: Box
    front: Sequence[Box] = ()
    spreads: bool = False  # a column of these is as broad as the one before, so links run level


def place(
    columns: Sequence[Sequence[Stack]], gaps: Sequence[float], direction: str
) -> tuple[float, float]:
    """Set each box's position, with gaps[i] before column i. Returns the width and height."""
    is_vertical = direction in ("TB", "BT")

    def size(box: Box) -> tuple[float, float]:
        """Return a box's size along the direction of the links, and across it."""
        width, height = box.size()
        return (height, width + SPACE) if is_vertical else (width, height + SPACE)

    def put(box: Box, along: float, across: float, length: float) -> None:
        box.width, box.height = (0, length) if is_vertical else (length, 0)
        if direction in ("RL", "TB"):
            along *= -1
        box.position = (across, along) if is_vertical else (along, -across)

    start = 0.0
    breadth = 0.0
    before = 0.0
    for column, gap in zip(columns, gaps, strict=True):
        front = max((size(box)[0] for stack in column for box in stack.front), default=0)
        main = max(size(stack.box)[0] for stack in column)
        middle = start + gap + (front + LEAD if front else 0) + main / 2
        spans = [sum(size(box)[1] for box in stack.front) for stack in column]
        blocks = [max(size(s.box)[1], span) for s, span in zip(column, spans, strict=True)]
        if all(stack.spreads for stack in column):
            blocks = [block * max(1, before / sum(blocks)) for block in blocks]
        before = sum(blocks)
        edge = -before / 2
        breadth = max(breadth, before)
        for stack, span, block in zip(column, spans, blocks, strict=True):
            put(stack.box, middle, edge + block / 2, main)
            across = edge + (block - span) / 2
            for box in stack.front:
                put(box, start + gap + front / 2, across + size(box)[1] / 2, front)
                across += size(box)[1]
            edge += block
        start = middle + main / 2
    return (breadth, start) if is_vertical else (start, breadth)


def label_position(link: Link, direction: str) -> tuple[float, float]:
    """Return where the label goes on a link between placed boxes.

    That is halfway along the link, on the side away from its target's other links.
    """
    x0, y0 = link.source.position or (0, 0)
    x1, y1 = link.target.position or (0, 0)
    if direction in ("TB", "BT"):
        shift = (link.source.size()[1] - link.target.size()[1]) / 4 * (1 if y1 > y0 else -1)
        return (x0 + x1) / 2 + (52 if x0 >= x1 else -52), (y0 + y1) / 2 + shift
    shift = (link.source.width - link.target.width) / 4 * (1 if x1 > x0 else -1)
    clear = 14 + min(abs(y0 - y1) / 2.5, 36)
    return (x0 + x1) / 2 + shift, (y0 + y1) / 2 + (clear if y0 >= y1 else -clear)


def snake(boxes: Sequence[Box], direction: str, per_line: int = 5) -> None:
    """Place a chain of boxes in lines that turn round at each end, so that it fits a page."""
    width, height = (max(box.size()[i] for box in boxes) + 44 for i in (0, 1))
    for i, box in enumerate(boxes):
        box.width = width - 44
        line, slot = divmod(i, per_line)
        if line % 2:
            slot = per_line - 1 - slot
        if direction in ("RL", "TB"):
            slot *= -1
        if direction in ("TB", "BT"):
            box.position = (line * width, slot * height)
        else:
            box.position = (slot * width, -line * height)

"""Placing boxes in columns by hand, where Graphviz would shuffle the neurons."""

from collections.abc import Sequence
from typing import NamedTuple

from viz.scene import Box, Link

# All lengths are in points.
BOX_GAP = 9  # between the boxes of a column
FRONT_GAP = 28  # between a box and the small boxes in front of it
SNAKE_GAP = 44  # between the boxes of a chain
LABEL_BESIDE = 52  # from an upright link to the middle of its label
# A label stands further from a sloping link than from a level one, so that its ends stay clear.
LABEL_ABOVE = 14  # from a level link to the middle of its label
RISE_PER_POINT = 2.5  # the label moves one point further off for each so many that the link rises
MAX_EXTRA_ABOVE = 36
VERTICAL = ("TB", "BT")
DESCENDING = ("RL", "TB")  # links run towards smaller x or y; in Graphviz, y runs upwards


class Stack(NamedTuple):
    """A box, and the small ones that stand right in front of it."""

    box: Box
    front: Sequence[Box] = ()
    spreads: bool = False  # a column of these is as broad as the one before, so links run level


def place(
    columns: Sequence[Sequence[Stack]], gaps: Sequence[float], direction: str
) -> tuple[float, float]:
    """Set each box's position, with gaps[i] before column i. Returns the width and height."""
    end = 0.0
    breadths: list[float] = []
    for column, gap in zip(columns, gaps, strict=True):
        slots = _slots(column, breadths[-1] if breadths else 0, direction)
        end = _place_column(column, slots, end + gap, direction)
        breadths.append(sum(slots))
    breadth = max(breadths, default=0)
    return (breadth, end) if direction in VERTICAL else (end, breadth)


def _length(box: Box, direction: str) -> float:
    """Return a box's size along the direction of the links."""
    width, height = box.size()
    return height if direction in VERTICAL else width


def _breadth(boxes: Sequence[Box], direction: str) -> float:
    """Return the room that boxes need side by side, across the direction of the links."""
    axis = 0 if direction in VERTICAL else 1
    return sum(box.size()[axis] + BOX_GAP for box in boxes)


def _slots(column: Sequence[Stack], previous_breadth: float, direction: str) -> list[float]:
    """Return the breadth that each stack of a column gets."""
    slots = [max(_breadth([s.box], direction), _breadth(s.front, direction)) for s in column]
    if all(stack.spreads for stack in column):
        stretch = max(1, previous_breadth / sum(slots))
        return [slot * stretch for slot in slots]
    return slots


def _place_column(
    column: Sequence[Stack], slots: list[float], start: float, direction: str
) -> float:
    """Put each stack in the middle of its slot, and return where the column ends."""
    front_length = max((_length(box, direction) for s in column for box in s.front), default=0)
    length = max(_length(stack.box, direction) for stack in column)
    middle = start + (front_length + FRONT_GAP if front_length else 0) + length / 2
    edge = -sum(slots) / 2
    for stack, slot in zip(column, slots, strict=True):
        _put(stack.box, middle, edge + slot / 2, length, direction)
        across = edge + (slot - _breadth(stack.front, direction)) / 2
        for box in stack.front:
            breadth = _breadth([box], direction)
            _put(box, start + front_length / 2, across + breadth / 2, front_length, direction)
            across += breadth
        edge += slot
    return middle + length / 2


def _put(box: Box, along: float, across: float, length: float, direction: str) -> None:
    """Set a box's position, and stretch it to the length that its column shares."""
    if direction in DESCENDING:
        along = -along
    if direction in VERTICAL:
        box.width, box.height = 0, length
        box.position = across, along
    else:
        box.width, box.height = length, 0
        box.position = along, -across


def label_position(link: Link, direction: str) -> tuple[float, float]:
    """Return where the label goes on a link between placed boxes.

    That is halfway along the link, on the side away from its target's other links.
    """
    x0, y0 = link.source.position or (0, 0)
    x1, y1 = link.target.position or (0, 0)
    # If the boxes differ in size, `shift` leads from halfway between their middles to halfway
    # between their sides.
    if direction in VERTICAL:
        shift = (link.source.size()[1] - link.target.size()[1]) / 4 * (1 if y1 > y0 else -1)
        return (x0 + x1) / 2 + (LABEL_BESIDE if x0 >= x1 else -LABEL_BESIDE), (y0 + y1) / 2 + shift
    shift = (link.source.width - link.target.width) / 4 * (1 if x1 > x0 else -1)
    offset = LABEL_ABOVE + min(abs(y0 - y1) / RISE_PER_POINT, MAX_EXTRA_ABOVE)
    return (x0 + x1) / 2 + shift, (y0 + y1) / 2 + (offset if y0 >= y1 else -offset)


def snake(boxes: Sequence[Box], direction: str, per_line: int = 5) -> None:
    """Place a chain of boxes in lines that turn round at each end, so that it fits a page."""
    width = max(box.size()[0] for box in boxes) + SNAKE_GAP
    height = max(box.size()[1] for box in boxes) + SNAKE_GAP
    for i, box in enumerate(boxes):
        box.width = width - SNAKE_GAP
        line, step = divmod(i, per_line)
        if line % 2:
            step = per_line - 1 - step
        if direction in DESCENDING:
            step *= -1
        if direction in VERTICAL:
            box.position = (line * width, step * height)
        else:
            box.position = (step * width, -line * height)

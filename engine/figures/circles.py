"""The figure that every textbook has: round neurons in columns, with the weights on the wires."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise

from engine.figures.figure import (
    LINE,
    Figure,
    Keys,
    Label,
    Point,
    Role,
    Shape,
    Wire,
    stacked,
    text_width,
)
from engine.printing.maths import Math

MAX_NEURONS = 8  # the most neurons in one column
MAX_LAYERS = 6
MAX_WRITTEN = 16  # weights into a column; more become lines of different thickness
MAX_ROUND = 4  # neurons in a column; with more, they become flat, to keep the figure low
Path = tuple[Point, ...]


@dataclass(eq=False)
class Circle:
    labels: list[Label]
    keys: Keys
    role: Role = "inner"
    under: Label | None = None  # the neuron's delta, which is written under it


@dataclass(eq=False)
class Connection:
    source: Circle
    target: Circle
    keys: Keys
    label: Label | None = None
    weight: float | None = None


@dataclass
class Circles:
    """What the figure shows. `result` is the box after the last column, with the loss."""

    columns: list[list[Circle]]
    connections: list[Connection]
    result: Circle | None = None
    outputs: list[Circle] = field(default_factory=list)  # the neurons with a wire to the result
    headings: Sequence[str] = ()


def circles(network: Circles, is_upright: bool = False) -> Figure:
    """Lay out a network from left to right or, if `is_upright`, from top to bottom."""
    return _Layout(network, is_upright).figure


class _Layout:
    def __init__(self, network: Circles, is_upright: bool) -> None:
        self.network = network
        self.is_upright = is_upright
        self.figure = Figure("neuron")
        self.shapes: dict[Circle, Shape] = {}
        self.column_of = {unit: n for n, column in enumerate(network.columns) for unit in column}
        self.arriving = Counter(self.column_of[c.target] for c in network.connections)
        self.is_flat = max(map(len, network.columns)) > MAX_ROUND
        end = self._place_columns()
        self._connect()
        if network.result:
            self._place_result(network.result, end)

    def _turned(self, along: float, across: float) -> Point:
        """Convert distances along and across the flow of the network to (x, y), or back."""
        return (across, along) if self.is_upright else (along, across)

    def _rows(self, neuron: Circle) -> list[list[Label]]:
        """A neuron's labels, one to a row. A flat neuron has two to a row, its delta included."""
        if not self.is_flat:
            return [[label] for label in neuron.labels]
        labels = [*neuron.labels, neuron.under] if neuron.under else neuron.labels
        step = 2 if len(labels) > 2 else 1
        return [labels[i : i + step] for i in range(0, len(labels), step)]

    def _size(self, column: list[Circle]) -> Point:
        """The width and height that all the neurons of a column share."""
        rows = [row for neuron in column for row in self._rows(neuron)]
        count = max(len(self._rows(neuron)) for neuron in column)
        width = max(len(row) * (max(label.width for label in row) + 8) for row in rows)
        if self.is_flat:
            return max(width * 1.12 + 8, 40), LINE * count + 18
        diameter = max(math.hypot(width, LINE * (count - 0.6)) + 4, 38)
        return diameter, min(diameter, LINE * count + 34)

    def _gap_before(self, n: int, span: float) -> float:
        """The length of the wires into column n: enough for their labels, and not steep."""
        labels = [c.label for c in self.network.connections if self.column_of[c.target] == n]
        if not any(labels) or self.arriving[n] > MAX_WRITTEN:
            return max(50, span * 0.4)
        room = max(label.width for label in labels if label)
        if self.is_upright:
            room = 0
        if self.arriving[n] < 3:
            lanes = 1
        elif self.arriving[n] < 7:
            lanes = 2
        else:
            lanes = 3
        return max(lanes * (room + 18) + 40, span * (0.9 if lanes > 2 else 0.5))

    def _place_columns(self) -> float:
        """Place the neurons and the headings, and return where the last column ends."""
        columns = self.network.columns
        sizes = [self._turned(*self._size(column)) for column in columns]
        has_deltas = not self.is_flat and any(unit.under for unit in self.column_of)
        pitch = max(across for _, across in sizes) + (LINE + 10 if has_deltas else 8)
        if any(connection.label for connection in self.network.connections) and not self.is_flat:
            pitch = max(pitch, 110 if self.is_upright else 96)  # labels need room between wires
        span = (max(map(len, columns)) - 1) * pitch
        top = -span / 2 - max(across for _, across in sizes) / 2 - LINE
        end = 0.0
        for n, (column, (length, breadth)) in enumerate(zip(columns, sizes, strict=True)):
            middle = end + (self._gap_before(n, span) if n else 0) + length / 2
            if n and self.network.headings:
                names = " ".join(self.network.headings[n - 1 : n + 1])
                middle = max(middle, end - sizes[n - 1][0] / 2 + 0.55 * text_width(names) + 16)
            end = middle + length / 2
            for heading in self.network.headings[n : n + 1]:
                self.figure.labels.append(
                    Label(Math("text", heading), style="title", at=(middle, top))
                )
            for j, neuron in enumerate(column):
                at = self._turned(middle, (j - (len(column) - 1) / 2) * pitch)
                self._place(neuron, Shape("ellipse", at, self._turned(length, breadth)))
        return end

    def _place(self, neuron: Circle, shape: Shape) -> None:
        """Add a neuron's shape to the figure, with its labels inside and its delta under it."""
        shape.role = neuron.role
        shape.keys = neuron.keys
        x, y = shape.at
        rows = (
            self._rows(neuron) if shape.kind == "ellipse" else [[label] for label in neuron.labels]
        )
        for i, row in enumerate(rows):
            step = max(label.width for label in row) + 8
            for k, label in enumerate(row):
                at = x + step * (k - (len(row) - 1) / 2), y + LINE * (i - (len(rows) - 1) / 2)
                shape.labels.append(label._replace(at=at))
        if neuron.under and not self.is_flat:
            self.figure.labels += stacked([neuron.under], (x, y + shape.size[1] / 2 + LINE / 2 + 2))
        self.shapes[neuron] = shape
        self.figure.shapes.append(shape)

    def _place_result(self, result: Circle, start: float) -> None:
        size = max(label.width for label in result.labels) + 18, LINE * len(result.labels) + 12
        at = self._turned(start + 30 + self._turned(*size)[0] / 2, 0)
        self._place(result, Shape("box", at, size))
        for output in self.network.outputs:
            self.figure.wires.append(Wire(list(self._path(output, result)), result.keys))

    def _connect(self) -> None:
        """Add the wires, and find a place for the label of each weight."""
        connections = self.network.connections
        paths = [self._path(connection.source, connection.target) for connection in connections]
        weights = [abs(c.weight) for c in connections if c.weight and math.isfinite(c.weight)]
        labelled: list[tuple[Label, int]] = []
        for i, (connection, path) in enumerate(zip(connections, paths, strict=True)):
            is_faded = "off" in (connection.source.role, connection.target.role)
            wire = Wire(list(path), connection.keys, is_faded=is_faded)
            if self.arriving[self.column_of[connection.target]] > MAX_WRITTEN:
                wire.has_arrow = False
                if connection.weight is not None:
                    wire.weight = max(-1.0, min(1.0, connection.weight / max(weights, default=1)))
            elif connection.label:
                labelled.append((connection.label, i))
            self.figure.wires.append(wire)
        taken: list[tuple[Point, float, float]] = [
            (label.at, _rounded_up(label.width), LINE) for label in self.figure.labels
        ]
        taken += [(shape.at, *shape.size) for shape in self.figure.shapes]
        wanted = tuple((i, _rounded_up(label.width)) for label, i in labelled)
        places = _label_places(tuple(paths), wanted, tuple(taken))
        for (label, _), at in zip(labelled, places, strict=True):
            self.figure.labels.append(label._replace(at=at))

    def _path(self, source: Circle, target: Circle) -> Path:
        """A straight wire or, if other neurons are in its way, the flattest arc that is clear."""
        first = self.shapes[source]
        last = self.shapes[target]
        columns = range(
            self.column_of[source] + 1, self.column_of.get(target, len(self.network.columns))
        )
        between = [self.shapes[unit] for n in columns for unit in self.network.columns[n]]
        if not between:
            return _edge_of(first, last.at), _edge_of(last, first.at)
        arcs = [
            _arc(first, last, self._turned(0, bend)) for bend in (0, -110, 110, -200, 200, -320)
        ]
        return min(arcs, key=lambda arc: sum(_is_in(s, at, 12) for s in between for at in arc))


def _rounded_up(width: float) -> int:
    """Round a label's width up to a multiple of 8.

    Copies of a figure with slightly different numbers then share the cached places of labels.
    """
    return math.ceil(width / 8) * 8


def _is_in(shape: Shape, at: Point, margin: float = 0) -> bool:
    """Whether a point lies inside an ellipse that is enlarged by `margin`."""
    return math.hypot(*((at[i] - shape.at[i]) / (shape.size[i] / 2 + margin) for i in (0, 1))) < 1


def _edge_of(shape: Shape, towards: Point) -> Point:
    """The point where a line from the shape's middle to `towards` crosses its outline."""
    steps = [(towards[i] - shape.at[i]) / (shape.size[i] / 2) for i in (0, 1)]
    share = 1 / (math.hypot(*steps) if shape.kind == "ellipse" else max(map(abs, steps)))
    return _between(shape.at, towards, share)


def _between(start: Point, end: Point, share: float) -> Point:
    """The point that lies this share of the way from start to end. A share of 0.5 is halfway."""
    return start[0] + share * (end[0] - start[0]), start[1] + share * (end[1] - start[1])


def _arc(first: Shape, last: Shape, bend: Point) -> Path:
    """A quadratic Bézier curve between two shapes, whose control point is `bend` off the middle."""
    middle = _between(first.at, last.at, 0.5)
    control = middle[0] + bend[0], middle[1] + bend[1]
    start = _edge_of(first, control)
    end = _edge_of(last, control)
    shares = [k / 16 for k in range(17)]
    return tuple(
        _between(_between(start, control, t), _between(control, end, t), t) for t in shares
    )


def _along(path: Path, count: int) -> list[Point]:
    """Points spread over a path, without its ends."""
    segments = list(pairwise(path))
    places = [len(segments) * k / (count + 1) for k in range(1, count + 1)]
    return [_between(*segments[int(place)], place % 1) for place in places]


@lru_cache(maxsize=64)
def _label_places(
    paths: tuple[Path, ...],
    wanted: tuple[tuple[int, int], ...],
    taken: tuple[tuple[Point, float, float], ...],
) -> list[Point]:
    """A place on its wire for each label: on no other label or neuron, and clear of other wires.

    `wanted` has each label's wire and width, and `taken` the middle and size of what is in the way.
    """
    boxes = list(taken)
    for i, width in wanted:
        others = [path for j, path in enumerate(paths) if j != i and _overlap(path, paths[i])]
        segments = [segment for path in others for segment in pairwise(path)]
        spots = _along(paths[i], 23)
        # A spot costs most for covering a label or a neuron, less for a wire through it or near
        # it, and least for its distance from the middle of its own wire, which is spot 11.
        costs = [
            10 * sum(_covered(at, width, box) for box in boxes)
            + sum(_crosses(segment, at, width) for segment in segments)
            + sum(_crosses(segment, at, width + 16, 2) for segment in segments) / 2
            + abs(k - 11) / 40
            for k, at in enumerate(spots)
        ]
        boxes.append((spots[costs.index(min(costs))], width, LINE))
    return [at for at, _, _ in boxes[len(taken) :]]


def _overlap(first: Path, second: Path) -> bool:
    """Whether two wires come near enough for one to cross the other's label."""
    for axis in (0, 1):
        ours = [point[axis] for point in first]
        theirs = [point[axis] for point in second]
        if min(ours) > max(theirs) + LINE or min(theirs) > max(ours) + LINE:
            return False
    return True


def _covered(at: Point, width: float, box: tuple[Point, float, float]) -> float:
    """Return 0 if a label is clear of a box, and else 1 plus the depth of overlap in lines."""
    middle, other_width, other_height = box
    across = (width + other_width) / 2 + 3 - abs(at[0] - middle[0])
    down = (LINE + other_height) / 2 - abs(at[1] - middle[1])
    return 1 + min(across, down) / LINE if across > 0 and down > 0 else 0


def _crosses(segment: tuple[Point, Point], at: Point, width: float, lines: float = 1) -> bool:
    """Whether a straight piece of wire runs through a label."""
    (x0, y0), (x1, y1) = segment
    if abs(at[0] - (x0 + x1) / 2) > (abs(x1 - x0) + width) / 2:
        return False
    distance = abs((y1 - y0) * (at[0] - x0) - (x1 - x0) * (at[1] - y0))
    return distance < abs(y1 - y0) * width / 2 + abs(x1 - x0) * LINE * 0.4 * lines

"""A box for each equation, with its shape, its value above its arrow, and its gradient below."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from engine.equations.arrays import SCALAR, size_of
from engine.equations.exercise import Equation
from engine.figures.contents import Contents
from engine.figures.figure import LINE, Figure, Label, Point, Role, Shape, Wire, math_width, stacked
from engine.printing.maths import Math, row

MAX_FORMULA = 250  # points; a longer formula is left out of its box
MAX_NARROW_FORMULA = 180  # the limit in a figure with no numbers
LANE = 9  # the gap between two wires that run side by side
APART = 22  # the gap between two givens, so that they do not read as a chain
TAG = 22  # the height of a given's name over the box that uses it
STUB = 14  # the length of the wire from a given's name down to the box


@dataclass
class _Grid:
    """The labels of the entries of a value or a gradient. `rows` is empty if they are hidden."""

    rows: list[list[Label]]

    @cached_property
    def step(self) -> float:
        """The width of one column."""
        return max((label.width for cells in self.rows for label in cells), default=0) + 9

    @property
    def size(self) -> Point:
        return (self.step * len(self.rows[0]) + 4, LINE * len(self.rows)) if self.rows else (0, 0)

    def add_to(self, figure: Figure, at: Point) -> None:
        labels = []
        for j, column in enumerate(zip(*self.rows, strict=True)):
            labels += stacked(
                list(column), (at[0] + self.step * (j - (len(self.rows[0]) - 1) / 2), at[1])
            )
        if labels[1:]:
            figure.shapes.append(Shape("matrix", at, self.size, labels=labels))
        else:
            figure.labels += labels


class _Box:
    """A box, with the names of the givens that it uses over it, and the arrow that leaves it."""

    def __init__(self, contents: Contents, name: str, max_entries: int, lead: str = "") -> None:
        """Measure the block of a name. Arrays of more than `max_entries` show no numbers.

        `lead` names the given that starts the chain, if one does. That given has a block of its
        own, so its name is not put over this box.
        """
        self.contents = contents
        self.name = name
        solution = contents.solution
        exercise = contents.solution.exercise
        self.line: Equation | None = exercise.lines.get(name)
        used = self.line.printed[0].names if self.line else ()
        self.givens = [name for name in used if name in exercise.shapes and name != lead]
        self.sources = [name for name in used if name in exercise.lines or name == lead]
        title = solution.symbol(name)
        if self.line:
            longest = MAX_FORMULA if max_entries else MAX_NARROW_FORMULA
            whole = row(title, "=", solution.typeset(self.line.printed[0]))
            title = whole if math_width(whole) < longest else title
        self.labels = [Label(title)]
        if exercise.shape_of(name) != SCALAR:
            self.labels.append(
                Label(Math("text", "{}×{}".format(*exercise.shape_of(name))), style="faint")
            )
        self.tags = [Label(solution.symbol(given)) for given in self.givens]
        self.value = self._grid(name, max_entries)
        # The exercise's own name for a gradient may stand for a multiple of it. An arrow has no
        # name to say so, and so it shows the gradient itself.
        gradient = exercise.gradient_name(name) if contents.gradient_name(name) else None
        self.gradient = self._grid(gradient, max_entries, is_gradient=True)
        tags = sum(tag.width + 18 for tag in self.tags)
        self.size = (
            max(max(label.width for label in self.labels) + 18, tags),
            LINE * len(self.labels) + 8,
        )
        self.arrow = max(self.value.size[0], self.gradient.size[0], 4) + 32
        self.at: Point = (0, 0)

    def _grid(self, name: str | None, max_entries: int, is_gradient: bool = False) -> _Grid:
        contents = self.contents
        height, width = shape = contents.solution.exercise.shape_of(self.name)
        if not name or not contents.has_number(name) or size_of(shape) > max_entries:
            return _Grid([])
        label = contents.gradient if is_gradient else contents.value
        return _Grid([[label(name, i * width + j) for j in range(width)] for i in range(height)])

    @property
    def has_numbers(self) -> bool:
        return bool(self.value.rows or self.gradient.rows)

    @property
    def width(self) -> float:
        return self.size[0] + self.arrow

    @property
    def above(self) -> float:
        """How far the block reaches above its arrow."""
        return max(self.size[1] / 2 + (TAG + STUB if self.tags else 0), self.value.size[1] + 5)

    @property
    def below(self) -> float:
        """How far the block reaches below its arrow."""
        return max(self.size[1] / 2, self.gradient.size[1] + 5)

    @property
    def end(self) -> float:
        """The x at which the block's arrow ends."""
        return self.at[0] + self.size[0] / 2 + self.arrow

    def add_box(self, figure: Figure, role: Role) -> None:
        figure.shapes.append(
            Shape("box", self.at, self.size, role, (self.name,), stacked(self.labels, self.at))
        )

    def add_numbers(self, figure: Figure) -> None:
        x = self.end - self.arrow / 2 - 7
        y = self.at[1]
        self.value.add_to(figure, (x, y - self.value.size[1] / 2 - 4))
        self.gradient.add_to(figure, (x, y + self.gradient.size[1] / 2 + 5))


class Boxes:
    """Lays out an exercise as a box for each equation, in rows or in one column.

    Arrays of more than `max_entries` show no numbers. `names` chooses some of the equations.
    """

    def __init__(self, contents: Contents, max_entries: int = 0, names: Sequence[str] = ()) -> None:
        self.contents = contents
        exercise = contents.solution.exercise
        self.exercise = exercise
        lines = [line for line in exercise.forward if line.role == "forward"]
        self.uses = Counter(name for line in lines for name in line.printed[0].names)
        givens = (_Box(contents, name, max_entries) for name in exercise.shapes if self.uses[name])
        self.givens = [block for block in givens if block.has_numbers]
        # A given that alone makes the first line starts the chain, as in a textbook's graph.
        first = lines[0].printed[0].names if lines else ()
        self.blocks = [b for b in self.givens if set(first) == {b.name} and self.uses[b.name] <= 2]
        lead = self.blocks[0].name if self.blocks else ""
        self.givens = [block for block in self.givens if block.name != lead]
        for name in names or [line.name for line in lines]:
            self.blocks.append(_Box(contents, name, max_entries, lead))
        self.is_partial = any(
            not block.has_numbers and contents.has_number(block.name) for block in self.blocks
        )

    def _role(self, name: str) -> Role:
        if name in self.exercise.lines:
            return "result" if name == self.exercise.loss else "inner"
        if name not in self.exercise.learned:
            return "input"
        return "shared" if self.uses[name] > 1 else "parameter"

    def widths(self) -> list[float]:
        """The widths that are worth trying for `in_rows`."""
        total = sum(block.width for block in self.blocks)
        widest = max(block.width for block in [*self.blocks, *self.givens])
        givens = sum(block.width + APART for block in self.givens)
        # One row, and then 2 to 6 rows, with some slack because a block cannot be split.
        shares = [total] + [(total + widest / 2) / n for n in range(2, 7)]
        return sorted({max(widest, width) + 1 for width in (*shares, givens, 560, 700, 850)})

    def in_rows(self, width: float) -> Figure:
        """The givens with their numbers, and under them the equations, read like lines of text."""
        figure = Figure("layer")
        top = 0.0
        for blocks in _wrapped(self.givens, width, APART):
            top = _place_row(blocks, top, APART) + 8
        for block in self.givens:
            block.add_box(figure, self._role(block.name))
            block.add_numbers(figure)
            stub = [(block.end - block.arrow, block.at[1]), (block.end - 12, block.at[1])]
            figure.wires.append(Wire(stub, has_arrow=False))
        rows = _wrapped(self.blocks, width, 0)
        neighbours = {(a.name, b.name) for blocks in rows for a, b in pairwise(blocks)}
        by_name = {block.name: block for block in self.blocks}
        pairs = [(by_name[name], block) for block in self.blocks for name in block.sources]
        detours = [(a, b) for a, b in pairs if (a.name, b.name) not in neighbours]
        channels: dict[_Box, list[float]] = {}  # the free lanes under each block's row
        top += 8
        for blocks in rows:
            bottom = _place_row(blocks, top, 0)
            count = sum(a in blocks or (b in blocks[1:]) for a, b in detours)
            lanes = [bottom + LANE * (k + 1) for k in range(count)]
            channels |= dict.fromkeys(blocks, lanes)
            top = bottom + LANE * count + 10
        for block in self.blocks:
            self._add_block(figure, block, [b for a, b in pairs if a is block], neighbours)
        for k, (source, target) in enumerate(detours):
            is_first = any(target is blocks[0] for blocks in rows)
            points = _detour(source, target, channels, is_first, -16 - LANE * (k % 4))
            figure.wires.append(Wire(points, (source.name,)))
        self._add_notes(figure)
        return figure

    def _add_block(
        self,
        figure: Figure,
        block: _Box,
        users: list[_Box],
        neighbours: set[tuple[str, str]],
    ) -> None:
        """Draw a block: its box, its numbers, its arrow, and the names of its givens."""
        x, y = block.at
        block.add_box(figure, self._role(block.name))
        block.add_numbers(figure)
        goes_on = any((block.name, user.name) in neighbours for user in users)
        end = block.end if goes_on else block.end - 12
        if users or block.has_numbers:
            points = [(x + block.size[0] / 2, y), (end, y)]
            figure.wires.append(Wire(points, (block.name,), has_arrow=goes_on or not users))
        left = x - sum(tag.width + 18 for tag in block.tags) / 2
        edge = y - block.size[1] / 2
        for given, tag in zip(block.givens, block.tags, strict=True):
            middle = left + tag.width / 2 + 9
            self._add_tag(figure, given, tag, (middle, edge - STUB - TAG / 2))
            figure.wires.append(Wire([(middle, edge - STUB), (middle, edge)], (given,)))
            left += tag.width + 18

    def _add_tag(self, figure: Figure, given: str, tag: Label, at: Point) -> None:
        """Draw the small box that holds a given's name."""
        size = tag.width + 12, TAG
        figure.shapes.append(
            Shape("box", at, size, self._role(given), (given,), stacked([tag], at))
        )

    def _add_notes(self, figure: Figure) -> None:
        notes = []
        if self.contents.shows == "everything" and any(block.has_numbers for block in self.blocks):
            notes.append("Above each arrow is the value, and below it the gradient.")
            if self.is_partial:
                notes.append("Large arrays show no numbers.")
        if any(shape.role == "shared" for shape in figure.shapes):
            notes.append("A thick outline marks a shared parameter.")
        is_wide = figure.bounds()[2] > 7 * len(" ".join(notes))
        if is_wide and notes:
            notes = [" ".join(notes)]
        for note in notes:
            figure.add_note(note)

    def in_column(self) -> Figure:
        """The equations under one another, with no numbers, for a narrow place."""
        figure = Figure("layer")
        half = max(label.width for block in self.blocks for label in block.labels) / 2 + 9
        top = 0.0
        for block in self.blocks:
            block.size = 2 * half, max(block.size[1], (TAG + 2) * ((len(block.tags) + 1) // 2))
            block.at = 0, top + block.size[1] / 2
            top += block.size[1] + 18
            block.add_box(figure, self._role(block.name))
            self._add_tags_beside(figure, block, -half)
        order = {block.name: i for i, block in enumerate(self.blocks)}
        lane = half + 4
        for block in self.blocks:
            for source in (self.blocks[order[name]] for name in block.sources if name in order):
                start = source.at[1]
                end = block.at[1]
                points = [(0.0, start + source.size[1] / 2), (0.0, end - block.size[1] / 2)]
                if order[source.name] + 1 != order[block.name]:
                    lane += LANE
                    points = [
                        (half, start + 4),
                        (lane, start + 4),
                        (lane, end - 4),
                        (half, end - 4),
                    ]
                figure.wires.append(Wire(points, (source.name,)))
        return figure

    def _add_tags_beside(self, figure: Figure, block: _Box, edge: float) -> None:
        """The names of a box's givens, two to a row on its left."""
        pairs = list(zip(block.givens, block.tags, strict=True))
        rows = [pairs[i : i + 2] for i in range(0, len(pairs), 2)]
        for i, tags in enumerate(rows):
            y = block.at[1] + (TAG + 2) * (i - (len(rows) - 1) / 2)
            right = edge - STUB
            figure.wires.append(Wire([(right, y), (edge, y)], tuple(given for given, _ in tags)))
            for given, tag in reversed(tags):
                self._add_tag(figure, given, tag, (right - tag.width / 2 - 6, y))
                right -= tag.width + 15


def _wrapped(blocks: list[_Box], width: float, gap: float) -> list[list[_Box]]:
    """Split the blocks into rows no wider than `width`, as words are wrapped into lines."""
    rows: list[list[_Box]] = []
    for block in blocks:
        if not rows or sum(other.width + gap for other in rows[-1]) + block.width > width:
            rows.append([])
        rows[-1].append(block)
    return rows


def _place_row(blocks: list[_Box], top: float, gap: float) -> float:
    """Put blocks side by side, and return where they end at the bottom."""
    y = top + max(block.above for block in blocks)
    left = 0.0
    for block in blocks:
        block.at = left + block.size[0] / 2, y
        left += block.width + gap
    return y + max(block.below for block in blocks)


def _detour(
    source: _Box,
    target: _Box,
    channels: dict[_Box, list[float]],
    is_first: bool,
    margin: float,
) -> list[Point]:
    """A wire that leaves an arrow's end, runs under the row, and comes up into its target.

    To a later row it goes by the left margin. Each wire takes a lane of its own from `channels`.
    `is_first` says that the target starts its row, so the wire enters it from the left.
    """
    start = source.end - 12
    lane = channels[source].pop(0)
    points = [(start, source.at[1]), (start, lane)]
    x, y = target.at
    if is_first:
        return [*points, (margin, lane), (margin, y), (x - target.size[0] / 2, y)]
    if channels[target] is not channels[source]:
        points.append((margin, lane))
        lane = channels[target].pop(0)
        points.append((margin, lane))
    x += LANE * (len(channels[target]) % 3 - 1)
    return [*points, (x, lane), (x, y + target.size[1] / 2)]

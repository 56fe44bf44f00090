"""A plan: which similar nodes become one array operation, and where in the tables they live."""

import math
from bisect import bisect
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.compiled.blocks import Vector, as_blocks
from engine.compiled.lowering import Lowering
from engine.compiled.schedule import ROWS, Cell, Kind, Task, in_batches
from engine.compiled.trace import Trace
from engine.ops import Op
from engine.support.formatting import abridged, count, plain, table

# Sums of different lengths are padded with zeros. That may multiply the work by this much at most.
MAX_PADDING = 2
MAX_LINES = 61  # a longer description of a plan is shortened with dots
Places = NDArray[np.intp]


class Operand(NamedTuple):
    """An array of cells: their table (SHARED or ROWS), and the line of each in that table.

    `learns` tells whether any of them depends on a parameter, and so needs a gradient.
    """

    space: int
    places: Places
    learns: bool


class Group(NamedTuple):
    """One array operation.

    A "matmul" has the operands W and x, where x ends in a row of ones for each bias. If W is used
    several times over, x has a first axis for those uses. A "pick" has the values and the indices.
    A "dot" has two stacks of vectors, and multiplies each left vector by each right vector of the
    same block. `nodes` counts the nodes of the graph that the group stands for.
    """

    kind: Kind
    out: Operand
    operands: list[Operand]
    nodes: int


class Plan:
    """The array operations that compute a trace, in the order in which they run."""

    def __init__(self, traced: Trace) -> None:
        lowered = Lowering(traced)
        self.n_inputs = len(traced.inputs)
        self.n_params = len(traced.params)
        self.constants = lowered.constants
        # The last fixed line of each table holds 0, to fill up short sums.
        self.zeros = [self.n_params + len(self.constants), self.n_inputs + 1]
        self.sizes = [place + 1 for place in self.zeros]  # of SHARED and ROWS, so far
        self.ones = [self.n_inputs]  # a row of ones follows each group, to carry the biases
        self.groups: list[Group] = []
        for similar in in_batches(lowered.tasks):
            self.groups += [self._group(part) for part in _parts(similar)]
        self.outputs = _operand(lowered.outputs)
        # These two kinds work on entries that the graph does not use, too.
        self.has_unused = any(group.kind in ("dot", "pick") for group in self.groups)

    def _group(self, tasks: list[Task]) -> Group:
        """Make one array operation of similar tasks, and give their cells places in a table."""
        first = tasks[0]
        lead = max(range(len(first.inputs)), key=lambda i: first.inputs[i].space)
        if first.kind != "pick":
            # Put the tasks in the order of their inputs, so that those need no copying.
            tasks.sort(key=lambda task: task.inputs[lead].place)
        cells = [cell for task in tasks for cell in task.cells]
        space = cells[0].space
        start = self.sizes[space]
        size = len(cells)
        places: Any = range(size)
        if first.kind == "dot":
            blocks = as_blocks([(tuple(t.inputs[::2]), tuple(t.inputs[1::2])) for t in tasks])
            operands = [self._stack(blocks.lefts), self._stack(blocks.rights)]
            coordinates = tuple(np.array(blocks.entries).T)
            places = np.ravel_multi_index(coordinates, blocks.shape).tolist()
            size = math.prod(blocks.shape)
        else:
            operands = self._operands(tasks)
        for place, cell in zip(places, cells, strict=True):
            cell.place = start + place
        self.sizes[space] += size
        if space == ROWS:
            self.ones.append(self.sizes[ROWS])
            self.sizes[ROWS] += 1
        out = _operand(cells)._replace(places=np.arange(start, start + size))
        return Group(first.kind, out, operands, sum(cell.size for cell in cells))

    def _operands(self, tasks: list[Task]) -> list[Operand]:
        """Gather the inputs of similar tasks into arrays, for every kind except "dot"."""
        kind = tasks[0].kind
        inputs = [task.inputs for task in tasks]
        if isinstance(kind, Op):
            return [_operand(column) for column in zip(*inputs, strict=True)]
        if kind == "pick":
            values = [row[:-1] for row in inputs]
            indices = [row[-1] for row in inputs]
            return [self._matrix(values), _operand(indices)]
        if kind == "sum":
            return [self._matrix(inputs)]
        if kind == "max":  # a short row is filled up with its own first cell, since 0 could win
            width = max(map(len, inputs))
            return [self._matrix([_padded(row, width, row[0]) for row in inputs])]
        weights = tasks[0].weights
        ones = Cell(ROWS, place=self.ones[bisect(self.ones, inputs[0][-1].place)])
        x = self._matrix([_padded(xs, len(weights[0]), ones) for xs in inputs])
        if len(tasks) == 1:  # W is used once, so x needs no axis for the uses
            x = x._replace(places=x.places[0])
        return [self._matrix(weights), x]

    def _stack(self, blocks: list[list[Vector]]) -> Operand:
        """Return blocks of vectors as one operand with three axes, padded with zeros."""
        height = max(map(len, blocks))
        filled: list[Vector] = []
        for rows in blocks:
            filled += rows
            filled += [()] * (height - len(rows))
        matrix = self._matrix(filled)
        return matrix._replace(places=matrix.places.reshape(len(blocks), height, -1))

    def _matrix(self, rows: Sequence[Sequence[Cell]]) -> Operand:
        """Return rows of cells as one operand with two axes. Short rows are padded with zeros."""
        space = rows[0][0].space
        width = max(map(len, rows))
        zero = Cell(space, place=self.zeros[space])
        flat = _operand([cell for row in rows for cell in _padded(row, width, zero)])
        return flat._replace(places=flat.places.reshape(len(rows), width))

    def lines(self) -> list[str]:
        """Describe the plan, with a line for each group. Repeats of one Op share a line."""
        rows = []
        for _, run in groupby(self.groups, lambda g: g.kind if isinstance(g.kind, Op) else id(g)):
            groups = list(run)
            nodes = sum(group.nodes for group in groups)
            becomes = self._describe(groups[0])
            if len(groups) > 1:
                becomes += f", and {count(len(groups) - 1, 'more time')}"
            rows.append([count(nodes, "node") if nodes else "", "->", becomes])
        title = (
            f"{count(sum(group.nodes for group in self.groups), 'scalar node')} per example -> "
            f"{count(len(self.groups), 'array operation')} per batch "
            f"({count(self.n_inputs, 'input')}, {count(self.n_params, 'parameter')})"
        )
        return [
            title,
            *(f"  {line}" for line in table(abridged(rows, MAX_LINES, ["..."]), right=[0])),
        ]

    def _describe(self, group: Group) -> str:
        n = len(group.out.places)
        batch = "batch" if group.out.space == ROWS else "1"
        if isinstance(group.kind, Op):
            return f"'{plain(group.kind.name)}' on each element of ({n} x {batch})"
        *blocks, rows, width = map(int, group.operands[0].places.shape)
        if blocks:
            columns = group.operands[1].places.shape[1]
            if rows * columns > 1:
                product = f"({rows} x {width}) @ ({width} x {columns})"
                return f"{count(blocks[0], 'matrix product')} {product} within each example"
        if group.kind == "matmul":
            k = self.width_without_ones(group.operands[1])
            uses = f"{n // rows} * " if n > rows else ""
            bias = " + bias" if k < width else ""
            return f"matrix product ({rows} x {k}) @ ({k} x {uses}batch){bias}"
        is_padded = self.zeros[group.operands[0].space] in group.operands[0].places
        most = "up to " if is_padded else ""
        what = {
            "sum": f"sum of {most}{width} terms",
            "max": f"largest of up to {width} values",
            "dot": f"dot product of {most}{width} pairs",
            "pick": f"look-up among {width} values",
        }[group.kind]
        return f"{what}, giving ({n} x {batch})"

    def width_without_ones(self, x: Operand) -> int:
        """Count the real inputs in the x of a matrix product, without the ones for its biases."""
        return int(np.isin(np.atleast_2d(x.places)[0], self.ones, invert=True).sum())


def _parts(tasks: list[Task]) -> Iterator[list[Task]]:
    """Split similar tasks into parts, so that no part needs too much padding with zeros."""
    part: list[Task] = []
    work = 0
    for task in sorted(tasks, key=lambda task: -len(task.inputs)):
        work += len(task.inputs)
        if part and (len(part) + 1) * len(part[0].inputs) > MAX_PADDING * work:
            yield part
            part = []
            work = len(task.inputs)
        part.append(task)
    yield part


def _padded(row: Sequence[Cell], width: int, filler: Cell) -> list[Cell]:
    return list(row) + [filler] * (width - len(row))


def _operand(cells: Sequence[Cell]) -> Operand:
    index = np.array([cell.place for cell in cells], dtype=np.intp)
    return Operand(cells[0].space, index, any(cell.learns for cell in cells))

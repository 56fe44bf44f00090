"""From a traced graph to a plan: which like nodes become one array operation, and where they live.

A node that depends on an input has one number per row of the batch, and lives in the ROWS
table. Any other node (a parameter, a constant, their square) has one number, in SHARED.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine import ops
from engine.compiled.trace import Trace, Traced
from engine.formatting import abridged, count, plain, table
from engine.graph import rule_of
from engine.ops import Op
from engine.value import Constant, Value
from engine.weighted_sums import Sum, weighted_sums

SHARED, ROWS = 0, 1
MOST_LONE_PRODUCTS = 8  # more sums than this, each over inputs of its own, are multiplied out
Kind = Op | Literal["matmul", "sum"]


@dataclass(eq=False, slots=True)
class Cell:
    """One scalar of the plan. It stands for `size` nodes of the graph."""

    space: int
    learns: bool = False  # a parameter lies under it, so backward must pass through
    level: int = 0
    place: int = -1
    size: int = 1


class Operand(NamedTuple):
    space: int
    places: NDArray[np.intp]
    learns: bool


class Group(NamedTuple):
    """One array operation. A "matmul" has the operands W and x, where x ends in a row of ones."""

    kind: Kind
    out: Operand
    operands: list[Operand]
    nodes: int


class Plan:
    def __init__(self, traced: Trace) -> None:
        params = traced.params
        self.n_inputs, self.n_params = len(traced.inputs), len(params)
        self.sizes = [len(params), self.n_inputs + 1]  # of SHARED and ROWS, so far
        self.ones = [self.n_inputs]  # a row of ones follows each group, to carry the biases
        self.constants: dict[int, float] = {}
        self._cells = {p: Cell(SHARED, True, place=i) for i, p in enumerate(params)}
        self._cells |= {x: Cell(ROWS, place=i) for i, x in enumerate(traced.inputs)}
        self._literals: dict[str, Cell] = {}
        self._alike: dict[Hashable, list[tuple[Cell, Sequence[Cell]]]] = defaultdict(list)
        self._lower(traced.nodes, traced.outputs)
        one = Cell(ROWS, place=self.n_inputs)
        outputs = [self._cells[v] for v in traced.outputs]
        outputs = [c if c.space == ROWS else self._add(ops.mul, [c, one], size=0) for c in outputs]
        by_level = sorted(self._alike.items(), key=lambda item: item[1][0][0].level)
        self.groups = [self._group(key, members) for key, members in by_level]
        self.outputs = _operand(outputs)
        del self._cells, self._alike

    def _lower(self, nodes: list[Value], outputs: list[Value]) -> None:
        older = [node for node in nodes if node._prev and not isinstance(node, Traced)]
        sums = weighted_sums([v for v in nodes if isinstance(v, Traced)], {*outputs, *older})
        inside = {node for found in sums.values() for node in found.inside}
        per_row = {x for x, cell in self._cells.items() if cell.space == ROWS}
        for node in nodes:
            if not per_row.isdisjoint(node._prev):
                per_row.add(node)
        reads = {v: tuple(b if b in per_row else a for a, b in sums[v].products) for v in sums}
        readers = Counter(reads.values())
        lone = {node for node, xs in reads.items() if xs and readers[xs] == 1}
        for node in nodes:
            if node in self._cells or node in inside:
                continue
            if node in sums:
                multiply_out = node in lone and len(lone) > MOST_LONE_PRODUCTS
                self._cells[node] = self._sum(sums[node], multiply_out)
            elif isinstance(node, Traced) and (op := rule_of(node)):
                self._cells[node] = self._add(op, [self._cells[child] for child in node._prev])
            else:
                self._cells[node] = self._leaf(node)

    def _leaf(self, node: Value) -> Cell:
        is_literal = isinstance(node, Constant)
        if is_literal and repr(node.data) in self._literals:
            return self._literals[repr(node.data)]
        cell = Cell(SHARED, place=self.sizes[SHARED])
        self.sizes[SHARED] += 1
        self.constants[cell.place] = node.data
        if is_literal:
            self._literals[repr(node.data)] = cell
        return cell

    def _sum(self, found: Sum, multiply_out: bool) -> Cell:
        """Products of a weight and a row, with the biases, make one row of a matrix product."""
        ws, xs, terms = [], [], [self._cells[v] for v in found.others]
        size = 1 + len(found.inside)
        for a, b in found.products:
            w, x = self._cells[a], self._cells[b]
            if w.space == x.space or multiply_out:
                terms.append(self._add(ops.mul, [w, x], size=int(bool(found.inside))))
                size -= bool(found.inside)
            else:
                ws.append(w if w.space == SHARED else x)
                xs.append(x if w.space == SHARED else w)
        shared, rows = ([t for t in terms if t.space == space] for space in (SHARED, ROWS))
        if xs:
            rows.append(self._add("matmul", ws + shared, tuple(xs), size))
            shared, size = [], 0
        parts = [self._total(cells) for cells in (shared, rows) if cells]
        total = self._total(parts) if parts else self._leaf(Constant(0.0))
        total.size += size
        return total

    def _total(self, terms: list[Cell]) -> Cell:
        if len(terms) == 1:
            return terms[0]
        return self._add(ops.add if len(terms) == 2 else "sum", terms, size=0)

    def _add(self, kind: Kind, args: list[Cell], xs: tuple[Cell, ...] = (), size: int = 1) -> Cell:
        under = (*args, *xs)
        learns = any(c.learns for c in under)
        cell = Cell(max(c.space for c in under), learns, 1 + max(c.level for c in under), size=size)
        shape = tuple((c.space, c.learns) for c in args) if isinstance(kind, Op) else len(args)
        self._alike[kind, xs, cell.level, cell.space, shape].append((cell, args))
        return cell

    def _group(self, key: Any, members: list[tuple[Cell, Sequence[Cell]]]) -> Group:
        kind, xs, _, space, _ = key
        cells, args = [cell for cell, _ in members], [args for _, args in members]
        for place, cell in enumerate(cells, self.sizes[space]):
            cell.place = place
        self.sizes[space] += len(cells)
        if space == ROWS:
            self.ones.append(self.sizes[ROWS])
            self.sizes[ROWS] += 1
        if isinstance(kind, Op):
            operands = [_operand(column) for column in zip(*args, strict=True)]
        else:
            flat = _operand([c for row in args for c in row])
            operands = [flat._replace(places=flat.places.reshape(len(cells), -1))]
        if xs:
            ones = next(place for place in self.ones if place > xs[-1].place)
            operands.append(_operand([*xs, *[Cell(ROWS, place=ones)] * (len(args[0]) - len(xs))]))
        return Group(kind, _operand(cells), operands, sum(cell.size for cell in cells))

    def lines(self) -> list[str]:
        rows = []
        for (nodes, becomes), run in groupby(map(self._describe, self.groups)):
            times = len(list(run))
            rows.append([nodes, "->", becomes + (f", {times} times over" if times > 1 else "")])
        title = (
            f"{count(sum(group.nodes for group in self.groups), 'scalar node')} per example -> "
            f"{count(len(self.groups), 'array operation')} per batch "
            f"({count(self.n_inputs, 'input')}, {count(self.n_params, 'parameter')})"
        )
        return [title, *(f"  {line}" for line in table(abridged(rows, 25, ["..."]), right=[0]))]

    def _describe(self, group: Group) -> tuple[str, str]:
        n, batch = len(group.out.places), "batch" if group.out.space == ROWS else "1"
        if group.kind == "matmul":
            k = int(np.isin(group.operands[1].places, self.ones, invert=True).sum())
            bias = " + bias" if k < len(group.operands[1].places) else ""
            becomes = f"matrix product ({n} x {k}) @ ({k} x batch){bias}"
        elif group.kind == "sum":
            becomes = f"sum of {group.operands[0].places.shape[1]} terms, giving ({n} x {batch})"
        else:
            becomes = f"'{plain(group.kind.name)}' on each element of ({n} x {batch})"
        return count(group.nodes, "node") if group.nodes else "(part of a dot)", becomes


def _operand(cells: Sequence[Cell]) -> Operand:
    index = np.array([cell.place for cell in cells], dtype=np.intp)
    return Operand(cells[0].space, index, any(cell.learns for cell in cells))

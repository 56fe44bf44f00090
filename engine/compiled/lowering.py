"""From a traced graph to tasks: its sums of products become matrix products and dot products.

A node that depends on an input has one number per row of the batch, and lives in the ROWS
table. Any other node (a parameter, a constant, their square) has one number, in SHARED.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from engine import ops
from engine.compiled.schedule import ROWS, SHARED, Cell, Kind, Task
from engine.compiled.trace import Trace, Traced
from engine.graph import rule_of
from engine.lookup import gather
from engine.value import Constant, Value
from engine.weighted_sums import Sum, weighted_sums

# A sum whose inputs no other sum shares would be a matrix product of its own. If there are more
# such sums than this, their terms are multiplied element by element instead.
MAX_LONE_PRODUCTS = 8


class _Products(NamedTuple):
    """The products of a weighted sum, sorted by how they will be computed."""

    weights: list[Cell]  # SHARED cells, for a row of a matrix product
    xs: list[Cell]  # the ROWS cell that each of those weights multiplies
    pairs: list[Cell]  # ROWS cells for a dot product: a1, b1, a2, b2, ...
    singles: list[Cell]  # the results of the other products, which are multiplied one by one


class Lowering:
    """The tasks that compute a trace, with the cells of its outputs.

    The SHARED table starts with the parameters and then the constants. The ROWS table starts with
    the inputs, and then a line of ones.
    """

    def __init__(self, traced: Trace) -> None:
        self.tasks: list[Task] = []
        self.constants: dict[int, float] = {}
        self.one = Cell(ROWS, place=len(traced.inputs))
        self._n_params = len(traced.params)
        self._cells = {id(p): Cell(SHARED, True, i) for i, p in enumerate(traced.params)}
        self._cells |= {id(x): Cell(ROWS, place=i) for i, x in enumerate(traced.inputs)}
        self._literals: dict[str, Cell] = {}
        self._products: dict[tuple[object, ...], Task] = {}  # by their inputs
        self._lifted: dict[Cell, Cell] = {}
        self._lower(traced)
        self.outputs = [*map(self._per_row, self._cells_of(traced.outputs))]
        self._sort_weights()

    def _sort_weights(self) -> None:
        """Sort the rows of weights, so that every use of one matrix has them in the same order."""
        for task in self._products.values():
            rows = sorted(zip(task.weights, task.cells, strict=True), key=lambda r: r[0][0].place)
            task.weights, task.cells = map(list, zip(*rows, strict=True))

    def _cells_of(self, nodes: Sequence[Value]) -> list[Cell]:
        return [*map(self._cells.__getitem__, map(id, nodes))]

    def _lower(self, traced: Trace) -> None:
        """Give each node of the trace a cell, and add the tasks that compute those cells."""
        older = [node for node in traced.nodes if node._prev and not isinstance(node, Traced)]
        made: list[Value] = [node for node in traced.nodes if isinstance(node, Traced)]
        sums = weighted_sums(made, {*traced.outputs, *older})
        inside = {id(node) for weighted in sums.values() for node in weighted.inside}
        maxima, chained = _detached_maxima(made, traced.outputs)
        inside |= chained
        lone = _lone_sums(sums, _depending_on(traced.inputs, made))
        multiplied_out = lone if len(lone) > MAX_LONE_PRODUCTS else set()
        sum_ids = set(map(id, sums))
        for node in traced.nodes:
            node_id = id(node)
            if node_id in self._cells or node_id in inside:
                continue
            if node_id in sum_ids:
                cell = self._sum(sums[node], multiply_out=node_id in multiplied_out)
            elif node_id in maxima:
                cell = self._largest(self._cells_of(maxima[node_id]))
            else:
                cell = self._single(node)
            self._cells[node_id] = cell

    def _single(self, node: Value) -> Cell:
        """Return a cell for a node that is not merged with others: one operation, or a leaf."""
        op = rule_of(node) if isinstance(node, Traced) else None
        if not op:
            return self._leaf(node)
        cells = self._cells_of(node._prev)
        return self._pick(cells) if op is gather else self._add(op, cells)

    def _leaf(self, node: Value) -> Cell:
        """Return a cell for a node whose number is fixed. Equal Constants share one cell."""
        is_literal = isinstance(node, Constant)
        if is_literal and repr(node.data) in self._literals:
            return self._literals[repr(node.data)]
        cell = Cell(SHARED, place=self._n_params + len(self.constants))
        self.constants[cell.place] = node.data
        if is_literal:
            self._literals[repr(node.data)] = cell
        return cell

    def _per_row(self, cell: Cell) -> Cell:
        """Return a cell in ROWS with this cell's number. A SHARED cell is multiplied by ones."""
        if cell.space == SHARED and cell not in self._lifted:
            self._lifted[cell] = self._add(ops.mul, [cell, self.one], size=0)
        return self._lifted.get(cell, cell)

    def _pick(self, cells: list[Cell]) -> Cell:
        *values, index = cells
        if any(cell.space == ROWS for cell in values):
            values = [self._per_row(cell) for cell in values]
        return self._add("pick", [*values, self._per_row(index)])

    def _largest(self, cells: list[Cell]) -> Cell:
        """Return a cell for the detached maximum of the cells, which passes on no gradient."""
        if any(cell.space == ROWS for cell in cells):
            cells = [self._per_row(cell) for cell in cells]
        largest = self._add("max", cells, size=len(cells))
        largest.learns = False
        return largest

    def _sum(self, weighted: Sum, multiply_out: bool) -> Cell:
        """Add the tasks for a weighted sum, and return the cell of its total.

        The products of a SHARED weight and a ROWS cell, with the biases, make one row of a matrix
        product, unless `multiply_out` is set. The products of two ROWS cells make a dot product.
        """
        weights, xs, pairs, singles = self._sorted_products(weighted, multiply_out)
        terms = self._cells_of(weighted.others) + singles
        # The nodes of the graph that no cell has counted yet.
        size = 1 + len(weighted.inside) - sum(cell.size for cell in singles)
        shared = [term for term in terms if term.space == SHARED]
        rows = [term for term in terms if term.space == ROWS]
        if xs:
            rows.append(self._row_of_product(weights + shared, xs))
            rows[-1].size = size
            shared = []
            size = 0
        if pairs:
            rows.append(self._add("dot" if len(pairs) > 2 else ops.mul, pairs, size))
            size = 0
        parts = [self._total(cells) for cells in (shared, rows) if cells]
        total = self._total(parts) if parts else self._leaf(Constant(0.0))
        total.size += size
        return total

    def _sorted_products(self, weighted: Sum, multiply_out: bool) -> _Products:
        """Sort a sum's products by the tables of their factors, and add tasks for the singles."""
        weights = []
        xs = []
        pairs = []
        singles = []
        product_size = 1 if weighted.inside else 0  # a `dot` node has no * nodes of its own
        cells = self._cells
        for a, b in weighted.products:
            w = cells[id(a)]
            x = cells[id(b)]
            if w.space != x.space and not multiply_out:
                if w.space == ROWS:
                    w, x = x, w
                weights.append(w)
                xs.append(x)
            elif w.space == x.space == ROWS:
                pairs += [w, x]
            else:
                singles.append(self._add(ops.mul, [w, x], size=product_size))
        return _Products(weights, xs, pairs, singles)

    def _row_of_product(self, weights: list[Cell], xs: list[Cell]) -> Cell:
        """Add a row of weights to the matrix that multiplies xs, and return that row's result."""
        key = (len(weights), *xs)
        if key not in self._products:
            self._products[key] = Task("matmul", xs)
            self.tasks.append(self._products[key])
        task = self._products[key]
        task.weights.append(weights)
        task.cells.append(Cell(ROWS, any(cell.learns for cell in (*weights, *xs))))
        return task.cells[-1]

    def _total(self, terms: list[Cell]) -> Cell:
        if len(terms) == 1:
            return terms[0]
        return self._add(ops.add if len(terms) == 2 else "sum", terms, size=0)

    def _add(self, kind: Kind, inputs: list[Cell], size: int = 1) -> Cell:
        """Add a task, and return the cell that it computes. It is in ROWS if any input is."""
        space = max([cell.space for cell in inputs])
        learns = any([cell.learns for cell in inputs])  # noqa: C419 (a short list is faster)
        cell = Cell(space, learns, size=size)
        self.tasks.append(Task(kind, inputs, [cell]))
        return cell


def _depending_on(inputs: Sequence[Value], nodes: Sequence[Value]) -> set[int]:
    """Return the ids of the inputs, and of those nodes that are computed from them."""
    ids = set(map(id, inputs))
    for node in nodes:
        if not ids.isdisjoint(map(id, node._prev)):
            ids.add(id(node))
    return ids


def _lone_sums(sums: Mapping[Value, Sum], per_row: set[int]) -> set[int]:
    """Return the ids of the sums whose weights multiply a vector x that no other sum reads.

    `per_row` has the ids of the nodes that depend on an input.
    """
    vectors = {}  # for each sum's id, the ids of the nodes of its x
    for node, weighted in sums.items():
        x = [id(b) if id(b) in per_row else id(a) for a, b in weighted.products]
        vectors[id(node)] = tuple(x)
    readers = Counter(vectors.values())
    return {sum_id for sum_id, x in vectors.items() if x and readers[x] == 1}


def _detached_maxima(
    nodes: Sequence[Value], outputs: Sequence[Value]
) -> tuple[dict[int, list[Value]], set[int]]:
    """Find each `reduce(maximum, values).detach()`, as in softmax, which can be one operation.

    Return the values under the id of each such result, and the ids of the `maximum` nodes.
    """
    detached = [node for node in nodes if node._rule is ops.detach]
    if not detached:
        return {}, set()
    uses = Counter(map(id, chain(outputs, *(node._prev for node in nodes))))
    maxima = {}
    chained = set()
    for node in detached:
        [link] = node._prev
        values = []
        while isinstance(link, Traced) and link._rule is ops.maximum and uses[id(link)] == 1:
            chained.add(id(link))
            link, value = link._prev
            values.append(value)
        if values:
            maxima[id(node)] = [link, *reversed(values)]
    return maxima, chained

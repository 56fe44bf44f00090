"""A compiled function: it replays the plan on batches, and keeps itself honest against Values."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from engine.compiled.kernels import Array
from engine.compiled.plain import Plain, check_single
from engine.compiled.plan import ROWS, SHARED, Plan
from engine.compiled.run import Program
from engine.compiled.tables import as_table
from engine.compiled.trace import CannotCompile, Function, Trace, trace
from engine.formatting import Printable, number
from engine.graph import forward_order, gradients
from engine.value import Constant, Value

MOST_NUMBERS = 2**19  # in a table of one pass; a larger batch is replayed in pieces
MOST_RETRACED = 20_000  # nodes; a larger function is checked on rows alone, to save time
UNSEEN = "it depends on something that a trace cannot see, such as chance or a changed variable"
MOST_PROGRAMS = 8  # batch sizes whose arrays are kept


class Compiled(Plain, Printable):
    """Printing it shows the plan.

    Where NumPy meets a division by 0, an overflow or a domain error, the batch is run again on
    Values. So it raises, or gives inf, exactly as they do.
    """

    def __init__(self, f: Function, params: Iterable[Value], n_inputs: int) -> None:
        if not hasattr(n_inputs, "__index__") or n_inputs < 1:
            raise ValueError(f"n_inputs is the length of one row, at least 1, not {n_inputs!r}")
        super().__init__(f, params)
        traced = trace(f, self.params, n_inputs)
        self._plan, self._is_single = Plan(traced, self.params), traced.is_single
        self._shared, self._grads = np.zeros((2, self._plan.sizes[SHARED]))
        self._shared[list(self._plan.constants)] = list(self._plan.constants.values())
        self.theta, self.gradient = (a[: len(self.params)] for a in (self._shared, self._grads))
        self._piece = max(16, MOST_NUMBERS // self._plan.sizes[ROWS])
        self._programs: dict[int, Program] = {}
        self._passes, self._next_check, self._gradient_is_checked = 0, 1, False
        is_small = sum(self._plan.sizes) <= MOST_RETRACED
        self._constants = _constants_in(traced) if is_small else None
        self._read_leaves()

    def lines(self) -> list[str]:
        return self._plan.lines()

    def forward(self, rows: Any) -> Array:
        """f of each row: one number per row for a bare Value, or else a row of numbers."""
        table = self._start(rows)
        outputs = (
            self.values([table]) if len(table) else np.empty((0, len(self._plan.outputs.places)))
        )
        return outputs[:, 0] if self._is_single else outputs

    def backward(self, rows: Any) -> float:
        """Return the mean of f over the rows, and add its gradient to each parameter's `.grad`."""
        table = self._start(rows)
        if not len(table):
            raise ValueError("backward takes a mean, so it needs at least one row")
        mean = self.mean_gradient([table])
        for p, amount in zip(self.params, self.gradient.tolist(), strict=True):
            p.grad += amount
        return mean

    def _start(self, rows: Any) -> Array:
        table = as_table(rows, "rows")
        if len(table) and table.shape[1] != self._plan.n_inputs:
            raise ValueError(
                f"this was compiled for rows of {self._plan.n_inputs} number(s), but these have "
                f"{table.shape[1]}: pass a list of rows, even for one example"
            )
        self._read_leaves()
        self._passes, self._next_check = 0, 1  # the caller may have changed anything since
        return table

    def _read_leaves(self) -> None:
        self.theta[:] = [p.data for p in self.params]
        for place, leaf in self._plan.other_leaves.items():
            self._shared[place] = leaf.data

    def values(self, blocks: Sequence[Array]) -> Array:
        try:
            with np.errstate(all="raise", under="ignore"):
                self._check(blocks)
                return np.concatenate([p.outputs.T.copy() for p in self._replay(blocks)])
        except (ArithmeticError, ValueError):
            return super().values(blocks)

    def mean_gradient(self, blocks: Sequence[Array]) -> float:
        check_single(len(self._plan.outputs.places))
        try:
            with np.errstate(all="raise", under="ignore"):
                self._check(blocks)
                self._check_gradient(blocks)
                return self._mean_gradient(blocks)
        except (ArithmeticError, ValueError):
            return super().mean_gradient(blocks)

    def _mean_gradient(self, blocks: Sequence[Array]) -> float:
        rows, total = len(blocks[0]), 0.0
        pieces = np.zeros_like(self.gradient) if rows > self._piece else None
        for program in self._replay(blocks):
            program.backward()
            total += float(np.add.reduce(program.outputs, None))
            if pieces is not None:
                pieces += self.gradient * (program.outputs.size / rows)
        if pieces is not None:
            self.gradient[:] = pieces
        return total / rows

    def _replay(self, blocks: Sequence[Array]) -> Iterator[Program]:
        """Run the forward pass on each piece of the table in turn."""
        rows = len(blocks[0])
        for start in range(0, rows, self._piece):
            size = min(self._piece, rows - start)
            if size not in self._programs:
                if len(self._programs) == MOST_PROGRAMS:
                    self._programs.clear()
                self._programs[size] = Program(self._plan, self._shared, self._grads, size)
            program = self._programs[size]
            program.load(blocks if size == rows else [b[start : start + size] for b in blocks])
            program.forward.run()
            yield program

    def _check(self, blocks: Sequence[Array]) -> None:
        """Compare some rows with the plain engine, on passes 1, 16, 256 and so on."""
        self._passes += 1
        if self._passes < self._next_check:
            return
        self._next_check *= 16
        if self._constants is not None:
            again = trace(self.f, self.params, self._plan.n_inputs)
            if _constants_in(again) != self._constants:
                raise CannotCompile(f"its plain numbers differ from call to call, so {UNSEEN}")
        last = len(blocks[0]) - 1
        sample = [b[sorted({0, last // 2, last}) if self._passes == 1 else [last]] for b in blocks]
        [program] = self._replay(sample)
        for replayed, outputs in zip(program.outputs.T, self.graphs(sample), strict=True):
            _compare("value", replayed, [v.data for v in outputs], _numbers_under(outputs))

    def _check_gradient(self, blocks: Sequence[Array]) -> None:
        if not self._gradient_is_checked:
            sample = [block[:1] for block in blocks]
            self._mean_gradient(sample)
            [[out]] = self.graphs(sample)
            grads = gradients(out)
            right = [grads.get(p, 0.0) for p in self.params]
            _compare("gradient", self.gradient, right, grads.values())
            self._gradient_is_checked = True


def _constants_in(traced: Trace) -> list[str]:
    return [repr(v.data) for v in forward_order(traced.outputs) if isinstance(v, Constant)]


def _numbers_under(outputs: list[Value]) -> Iterator[float]:
    for node in forward_order(outputs):
        yield node.data


def _compare(what: str, replayed: Array, plain: list[float], inside: Iterable[float]) -> None:
    """Sums are added in another order, so allow rounding at the size of the numbers inside."""
    if len(replayed) != len(plain):
        raise CannotCompile("the number of its outputs changes from call to call")
    with np.errstate(all="ignore"):
        same = np.isclose(replayed, plain, rtol=1e-6, atol=0, equal_nan=True)
        if not same.all():
            slack = 1e-9 * max((abs(x) for x in inside if math.isfinite(x)), default=0.0)
            same |= abs(replayed - plain) <= slack
    if not same.all():
        i = int(same.argmin())
        raise CannotCompile(
            f"on a real row the replay gives the {what} {number(replayed[i], 8)} and plain Values "
            f"give {number(plain[i], 8)}, so {UNSEEN}"
        )

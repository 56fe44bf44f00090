"""A compiled function: it replays a plan on batches, for as long as that plan is known to hold."""

import math
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from engine.compiled.kernels import Array
from engine.compiled.plain import Plain, check_single
from engine.compiled.plan import Plan
from engine.compiled.purity import Impure, check_constants, check_repeats, signature
from engine.compiled.reach import Reach
from engine.compiled.run import Program
from engine.compiled.schedule import ROWS, SHARED
from engine.compiled.snapshot import Snapshot
from engine.compiled.tables import as_table
from engine.compiled.trace import CannotCompile, Function, Trace, trace
from engine.compiled.undo import undone
from engine.graph import is_parameter
from engine.support.formatting import Printable
from engine.value import Value

MAX_NUMBERS = 2**20  # the most numbers in the ROWS table; a larger batch is replayed in pieces
MIN_PIECE = 16  # the fewest rows in such a piece
MAX_PROGRAMS = 8  # the most batch sizes whose arrays are kept at one time


class Compiled(Plain, Printable):
    """A function of one example that runs on whole batches. Printing it shows the plan.

    `code` lists what f calls, if f is a wrapper of ours. With `every_leaf`, the other leaves
    that f uses join the parameters.

    Where NumPy meets a division by 0, an overflow or a domain error, the batch is run again on
    Values. So it raises, or gives inf, exactly as Values do.
    """

    # Each compilation sets these anew.
    snapshot: Snapshot  # all that f can reach, as it was then
    _stores: bool  # f keeps something, such as activations
    _first_nodes: list[Value]  # those of the first trace, if f was traced twice
    # These exist once there is a plan.
    _plan: Plan
    _programs: dict[int, Program]  # by batch size
    _shared: Array  # the numbers of the SHARED table
    _grads: Array  # and their gradients
    _piece: int  # how many rows are replayed at once

    def __init__(
        self,
        f: Function,
        params: Iterable[Value],
        n_inputs: int,
        code: Sequence[object] = (),
        *,
        every_leaf: bool = False,
        quiet: bool = False,
    ) -> None:
        if not hasattr(n_inputs, "__index__") or n_inputs < 1:
            raise ValueError(f"n_inputs is the length of one row, at least 1, not {n_inputs!r}")
        super().__init__(f, params)
        self.has_warned = quiet
        self._n_inputs = n_inputs
        self._code = code or [f]
        self._every_leaf = every_leaf
        self._signature: list[Hashable] = []
        # The last row that was replayed, and theta as it was then, for `keep_activations`.
        self._last_row: tuple[list[Array], Array] | None = None
        self._why_not = ""
        self._compile(may_refuse=True)

    def _compile(self, may_refuse: bool) -> None:
        """Trace f and make a plan, or fall back on Values if no trace holds for every call.

        If f cannot be traced at all, `may_refuse` says whether to raise CannotCompile or to fall
        back then too.
        """
        self.snapshot = Snapshot(self._code, self.params)
        try:
            with undone(self.snapshot):
                traced = self._checked_trace()
        except Impure as error:
            self.use_values(str(error))
            return
        except CannotCompile as error:
            if may_refuse:
                raise
            self.use_values(error.cause)
            return
        if traced is None:
            return
        others = self._other_leaves(traced) if self._every_leaf else []
        if others:
            self.params += others
            self._compile(may_refuse=False)
        else:
            self._make_plan(traced)

    def _make_plan(self, traced: Trace) -> None:
        """Plan the trace. `theta` and `gradient` become views of the start of the shared arrays."""
        self._plan = Plan(traced)
        self._programs = {}
        self._shared, self._grads = np.zeros((2, self._plan.sizes[SHARED]))
        self._shared[list(self._plan.constants)] = list(self._plan.constants.values())
        self.theta = self._shared[: len(self.params)]
        self.gradient = self._grads[: len(self.params)]
        self._piece = max(MIN_PIECE, MAX_NUMBERS // self._plan.sizes[ROWS])
        self.is_compiled = True
        self.read()

    def use_values(self, reason: str) -> None:
        """Give up the plan, and say why."""
        self.is_compiled = False
        self._why_not = reason
        self.theta, self.gradient = np.zeros((2, len(self.params)))
        self.warn(
            f"this runs on plain Values, which is slower, because {reason}. "
            "compiled=False does the same without this warning"
        )
        self.read()

    def _trace(self) -> Trace:
        return trace(self.f, self.params, self._n_inputs)

    def _checked_trace(self) -> Trace | None:
        """Return a trace that holds for every call, or None if the plan already has that graph."""
        reach = self.snapshot.reach
        if reach.opaque:
            raise Impure(f"it uses `{reach.opaque}`, whose effects a trace cannot follow")
        traced = self._trace()
        self._stores = not self.snapshot.is_current()
        self.is_single = traced.is_single
        check_constants(traced)
        self._first_nodes = traced.nodes
        known = self._signature
        if not reach.has_users_code:
            self._signature = []
            return traced
        self._signature = signature(traced)
        if self._stores or self._signature != known:
            traced = check_repeats(traced, self._trace, lambda: Reach(self._code, self.params))
        return None if self._signature == known else traced

    def _other_leaves(self, traced: Trace) -> list[Value]:
        """Return the leaves outside `params` that the function does not make anew on each call."""
        lasting = set(self._first_nodes) - set(self.params)
        return [node for node in traced.nodes if is_parameter(node) and node in lasting]

    def is_as_compiled(self) -> bool:
        """Tell whether the plan still holds, because nothing that f can reach has changed."""
        return self.is_compiled and self.snapshot.is_current()

    def refresh(self) -> None:
        """Compile again if anything that f can reach has changed, and read the parameters."""
        if self.is_compiled and not self.is_as_compiled():
            self._compile(may_refuse=False)
        self.read()

    def keep_activations(self) -> None:
        """If the function stores what it computed, run the last row again so that it does."""
        if self._last_row:
            row, theta = self._last_row
            now = self.theta.copy()
            self._last_row = None
            self.theta[:] = theta
            try:
                super().values(row)
            finally:
                self.theta[:] = now
                self.write_back()

    def lines(self) -> list[str]:
        if self.is_compiled:
            return self._plan.lines()
        return [f"It runs on Values, because {self._why_not}."]

    def forward(self, rows: Any) -> Array:
        """Return f of each row: a number if f returns a bare Value, or else a row of numbers."""
        table = self._start(rows)
        width = len(self._plan.outputs.places) if self.is_compiled else 1
        outputs = self.values([table]) if len(table) else np.empty((0, width))
        self.keep_activations()
        return outputs[:, 0] if self.is_single else outputs

    def backward(self, rows: Any) -> float:
        """Return the mean of f over the rows, and add its gradient to each parameter's `.grad`."""
        table = self._start(rows)
        if not len(table):
            raise ValueError("backward takes a mean, so it needs at least one row")
        mean = self.mean_gradient([table])
        self.keep_activations()
        for p, amount in zip(self.params, self.gradient.tolist(), strict=True):
            p.grad += amount
        return mean

    def _start(self, rows: Any) -> Array:
        """Check the rows and return them as a table, after bringing the plan up to date."""
        table = as_table(rows, "rows")
        if len(table) and table.shape[1] != self._n_inputs:
            raise ValueError(
                f"this was compiled for rows of {self._n_inputs} number(s), but these have "
                f"{table.shape[1]}: pass a list of rows, even for one example"
            )
        self.refresh()
        return table

    def values(self, blocks: Sequence[Array]) -> Array:
        if self.is_compiled:
            with suppress(ArithmeticError, ValueError):
                return self._values(blocks)
            self._last_row = None
        return super().values(blocks)

    def replayed(self, blocks: Sequence[Array]) -> Array | None:
        """Return what the plan alone gives, or None where it fails. No code of the user's runs."""
        try:
            return self._values(blocks)
        except (ArithmeticError, ValueError):
            return None
        finally:
            self._last_row = None

    def mean_gradient(self, blocks: Sequence[Array]) -> float:
        if self.is_compiled:
            check_single(len(self._plan.outputs.places))
            try:
                mean = self._mean_gradient(blocks)
                self._check(self.gradient, mean)
                return mean
            except (ArithmeticError, ValueError):
                self._last_row = None
        return super().mean_gradient(blocks)

    @np.errstate(all="raise", under="ignore")
    def _values(self, blocks: Sequence[Array]) -> Array:
        pieces = [self._replay(piece).outputs.T.copy() for piece in self._pieces(blocks)]
        outputs = np.concatenate(pieces)
        self._check(outputs)
        return outputs

    @np.errstate(all="raise", under="ignore")
    def _mean_gradient(self, blocks: Sequence[Array]) -> float:
        rows = len(blocks[0])
        if rows <= self._piece:
            return self._replay(blocks).backward() / rows
        total = 0.0
        gradient = np.zeros_like(self.gradient)
        for piece in self._pieces(blocks):
            total += self._replay(piece).backward()
            gradient += self.gradient * (len(piece[0]) / rows)
        self.gradient[:] = gradient
        return total / rows

    def _check(self, results: Array, mean: float = 0.0) -> None:
        """Raise if there is a nan that might not be there on Values, so that Values are used.

        A plan multiplies its unused entries by 0, so a nan can spread further than on Values.
        """
        if self._plan.has_unused and (math.isnan(mean) or math.isnan(results.max(initial=0))):
            raise FloatingPointError

    def _pieces(self, blocks: Sequence[Array]) -> Iterator[list[Array]]:
        """Split a batch into runs of rows that are small enough to replay at once."""
        for start in range(0, len(blocks[0]), self._piece):
            yield [block[start : start + self._piece] for block in blocks]

    def _replay(self, blocks: Sequence[Array]) -> Program:
        """Run the forward pass on a batch, and return the program that holds its results."""
        size = len(blocks[0])
        if size not in self._programs:
            if len(self._programs) == MAX_PROGRAMS:
                self._programs.clear()
            self._programs[size] = Program(self._plan, self._shared, self._grads, size)
        program = self._programs[size]
        self._last_row = None
        program.run(blocks)
        if self._stores:
            self._last_row = [block[-1:] for block in blocks], self.theta.copy()
        return program

"""A plan bound to arrays for one batch size: its forward and backward pass as NumPy calls."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from engine import ops
from engine.compiled.kernels import Array, Calls
from engine.compiled.plan import ROWS, SHARED, Group, Operand, Plan
from engine.ops import Op
from engine.symbolic import partial_formula


class Program:
    """Each table has a line for each node, and a column for each row of the batch."""

    def __init__(self, plan: Plan, shared: Array, shared_grads: Array, batch: int) -> None:
        self.plan = plan
        self.values = [shared[:, None], np.zeros((plan.sizes[ROWS], batch))]
        self.values[ROWS][plan.ones] = 1.0
        self._by_row = self.values[ROWS].T
        self.forward = Calls()
        self._operands = [self._bind_forward(group) for group in plan.groups]
        self.outputs = self._read(plan.outputs)
        self._shared_grads = shared_grads
        self._backward: Calls | None = None

    def run(self, blocks: Sequence[Array]) -> None:
        start = 0
        for block in blocks:
            self._by_row[:, start : (start := start + block.shape[1])] = block
        self.forward.run()

    def _read(self, operand: Operand) -> Array:
        """The operand's lines: a view if they are evenly spaced, else gathered on each pass."""
        table = self.values[operand.space]
        lines = _view(table, operand.places)
        if lines is None:
            lines = np.empty((*operand.places.shape, table.shape[1]))
            self.forward.add(np.take, table, operand.places, 0, lines, "clip")
        return lines

    def _bind_forward(self, group: Group) -> list[Array]:
        args, out = [self._read(operand) for operand in group.operands], self._read(group.out)
        if group.kind == "matmul":
            self.forward.add(np.matmul, args[0][..., 0], args[1], out)
        elif group.kind == "sum":
            self.forward.add(np.add.reduce, args[0], 1, None, out)
        else:
            self.forward.op(group.kind, args, out)
        return [*args, out]

    def backward(self) -> float:
        """Leave the gradient of the output's mean in the shared gradients, and return its sum."""
        if self._backward is None:
            grads = [self._shared_grads[:, None], np.zeros_like(self.values[ROWS])]
            self._backward = _Backward(self.plan, grads, self._operands)
        self._backward.run()
        return float(np.add.reduce(self.outputs, None))


class _Backward(Calls):
    """The chain rule for each group, last to first."""

    def __init__(self, plan: Plan, grads: list[Array], operands: list[list[Array]]) -> None:
        self._grads, self._ones = grads, plan.ones
        self._reached = [np.zeros(len(table), dtype=bool) for table in grads]
        self._to_clear: set[int] = set()
        batch = grads[ROWS].shape[1]
        self._give(plan.outputs, batch, lambda out: self.add(out.fill, 1 / batch))
        for group, saved in zip(reversed(plan.groups), reversed(operands), strict=True):
            space, index, learns = group.out
            if learns and self._reached[space][index].any():
                self._bind(group, saved, grads[space][index[0] : index[-1] + 1])
        if not self._reached[SHARED][: plan.n_params].all():
            self._to_clear.add(SHARED)
        self[:0] = [partial(grads[space].fill, 0.0) for space in self._to_clear]

    def _bind(self, group: Group, saved: list[Array], upstream: Array) -> None:
        batch = upstream.shape[1]
        if group.kind == "matmul":
            (weights, inputs), (w, x, _) = group.operands, saved
            n = int(np.isin(inputs.places, self._ones, invert=True).sum())
            self._give(weights, 1, lambda out: self.add(np.matmul, upstream, x.T, out[..., 0]))
            inputs = inputs._replace(places=inputs.places[:n])
            self._give(inputs, batch, lambda out: self.add(np.matmul, w[:, :n, 0].T, upstream, out))
        elif group.kind == "sum":
            spread = upstream[:, None]
            self._give(group.operands[0], batch, lambda out: self.add(np.copyto, out, spread))
        else:
            for i, operand in enumerate(group.operands):
                self._bind_partial(group.kind, i, operand, saved, upstream)

    def _bind_partial(self, op: Op, i: int, to: Operand, saved: list[Array], up: Array) -> None:
        term = partial_formula(op, i)
        constant = term if isinstance(term, float) else None

        def produce(out: Array) -> None:
            if constant == 1:
                self.add(np.copyto, out, up)
            elif term is None:
                local = self.one_by_one(lambda *numbers: op.slopes(numbers)[i], saved, None)
                self.op(ops.mul, [up, local], out)
            else:
                self.op(ops.mul, [up, self.formula(term, saved)], out)

        if constant != 0:
            self._give(to, up.shape[1], produce)

    def _give(self, to: Operand, columns: int, produce: Callable[[Array], Any]) -> None:
        """`grad += amount`, where `produce` adds the calls that put the amount into an array."""
        if not to.learns:
            return
        table, index, reached = self._grads[to.space], to.places, self._reached[to.space]
        distinct = np.bincount(index.ravel() - index.min()).max() == 1
        target = _view(table, index) if distinct else None
        if target is not None and columns == table.shape[1] and not reached[index].any():
            produce(target)  # the first to arrive need not add
        else:
            if not reached[index].all():
                self._to_clear.add(to.space)
            amount = np.empty((*index.shape, columns))
            produce(amount)
            if to.space == SHARED and columns > 1:
                amount = self._summed(amount, -1)
            if index.ndim == 1 and not distinct and index.min() == index.max():
                amount, target = self._summed(amount, 0), table[index[0] : index[0] + 1]
            if target is None:
                self.add(np.add.at, table, index, amount)
            else:
                self.add(np.add, target, amount, target)
        reached[index] = True

    def _summed(self, amount: Array, axis: int) -> Array:
        total: Array = np.zeros_like(amount).sum(axis, keepdims=True)
        self.add(np.add.reduce, amount, axis, None, total, True)
        return total


def _view(table: Array, index: NDArray[np.intp]) -> Array | None:
    """table[index] without a copy, if the lines are evenly spaced in a way that BLAS accepts."""
    first = int(index.flat[0])
    step = int(index[1].flat[0]) - first if len(index) > 1 else index[0].size
    spaced = first + step * np.arange(len(index))
    if index.ndim == 2:
        spaced = spaced[:, None] + np.arange(index.shape[1])
    if step < (index.shape[1] if index.ndim == 2 else 0) or not np.array_equal(index, spaced):
        return None
    line, column = table.strides
    strides = (step * line, *[line] * (index.ndim - 1), column)
    return as_strided(table[first:], (*index.shape, table.shape[1]), strides)

"""A function of one example over a table of them, row by row on Values.

This is what `compiled=False` runs, and what the compiled path is checked against.
"""

import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from engine.compiled.kernels import Array
from engine.compiled.trace import Function, as_outputs
from engine.graph import Input, expect_value, gradients
from engine.value import Value


class Plain:
    """The parameters' numbers live in `theta`; a table is given as blocks of its columns."""

    def __init__(self, f: Function, params: Iterable[Value]) -> None:
        self.f = f
        self.params = list(dict.fromkeys(expect_value(p, "the list of parameters") for p in params))
        if any(p._prev for p in self.params):
            raise ValueError("each parameter must be a leaf, such as Value(0.5), not a result")
        self.theta = np.array([p.data for p in self.params], dtype=float)
        self.gradient = np.zeros_like(self.theta)

    def write_back(self) -> None:
        for p, number in zip(self.params, self.theta.tolist(), strict=True):
            p.data = number

    def graphs(self, blocks: Sequence[Array]) -> Iterator[list[Value]]:
        self.write_back()
        for parts in zip(*blocks, strict=True):
            yield as_outputs(self.f([Input(x) for part in parts for x in part.tolist()]))

    def values(self, blocks: Sequence[Array]) -> Array:
        """A row of outputs for each row of the table."""
        return np.array([[v.data for v in outputs] for outputs in self.graphs(blocks)])

    def mean_gradient(self, blocks: Sequence[Array]) -> float:
        """Return the mean of f's single output, and leave that mean's gradient in `gradient`."""
        total, rows = 0.0, len(blocks[0])
        self.gradient[:] = 0.0
        for outputs in self.graphs(blocks):
            check_single(len(outputs))
            grads = gradients(outputs[0])
            total += outputs[0].data
            with np.errstate(all="ignore"):
                self.gradient += np.array([grads.get(p, 0.0) for p in self.params]) / rows
            if math.isnan(total):
                break
        return total / rows


def check_single(outputs: int) -> None:
    if outputs != 1:
        raise ValueError(f"backward needs one Value per row, such as a loss, not {outputs}")

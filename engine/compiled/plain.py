"""Running a function of one example on a whole table, row by row, with ordinary Values."""

import math
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from contextvars import ContextVar
from typing import Any

import numpy as np

from engine.compiled.kernels import Array
from engine.compiled.trace import Function, as_outputs
from engine.explain.names import Name
from engine.graph import Input, expect_value, gradients, is_parameter, setting
from engine.support.callers import warn
from engine.support.formatting import abridged
from engine.value import Constant, Value

STALE = (
    "a node was computed from the parameters before this pass, so it is stale: it keeps its old "
    "number while they change. Compute it again inside the loss or the model"
)
MAX_SHOWN = 20  # numbers of an example, in the note on an error
_in_users_code = ContextVar("in_users_code", default=False)


def _staying_data(method: Any) -> Any:
    """Wrap an operator of Value, so that arithmetic on data and constants gives a Datum again."""

    def operator(*operands: Any) -> Value:
        out: Value = method(*operands)
        if out is NotImplemented or not all(isinstance(v, Datum | Constant) for v in out._prev):
            return out
        datum = Datum(out.data, out._prev)
        datum._rule = out._rule
        datum._saved = out._saved
        return datum

    return operator


def _as_number(method: Any) -> Any:
    """Wrap a function of numbers, so that it receives the `.data` of each Datum."""
    return lambda *operands: method(*(v.data if isinstance(v, Datum) else v for v in operands))


class Datum(Input):
    """A number of the data. It is a Value, and also does what the plain number would do."""

    __add__ = _staying_data(Value.__add__)
    __sub__ = _staying_data(Value.__sub__)
    __mul__ = _staying_data(Value.__mul__)
    __truediv__ = _staying_data(Value.__truediv__)
    __pow__ = _staying_data(Value.__pow__)
    __neg__ = _staying_data(Value.__neg__)
    __abs__ = _staying_data(Value.__abs__)
    __radd__ = _staying_data(Value.__radd__)
    __rsub__ = _staying_data(Value.__rsub__)
    __rmul__ = _staying_data(Value.__rmul__)
    __rtruediv__ = _staying_data(Value.__rtruediv__)
    __rpow__ = _staying_data(Value.__rpow__)

    __float__ = _as_number(float)
    __int__ = _as_number(int)
    __bool__ = _as_number(bool)
    __round__ = _as_number(round)
    __floor__ = _as_number(math.floor)
    __ceil__ = _as_number(math.ceil)
    __eq__ = _as_number(lambda a, b: a == b)
    __mod__ = _as_number(lambda a, b: Datum(a % b))
    __floordiv__ = _as_number(lambda a, b: Datum(a // b))

    def __index__(self) -> int:
        if not self.data.is_integer():
            raise TypeError(f"an index must be a whole number, but the data holds {self.data}")
        return int(self.data)

    def __hash__(self) -> int:
        """Hash as the number in the user's code, where it may be the key of a dictionary.

        Everywhere else, hash by identity, because each node of a graph is distinct.
        """
        return hash(self.data) if _in_users_code.get() else object.__hash__(self)


class Plain:
    """A function of one example that runs on a table, one row at a time, on Values.

    The parameters' numbers are kept in the array `theta`. A table is given as `blocks`, which are
    arrays of its columns, side by side.
    """

    is_compiled = False
    is_single = False  # f returns a bare Value

    def __init__(self, f: Function, params: Iterable[Value]) -> None:
        self.f = f
        self.has_warned = False
        self.params = list(dict.fromkeys(expect_value(p, "the list of parameters") for p in params))
        if any(p._prev for p in self.params):
            raise ValueError("each parameter must be a leaf, such as Value(0.5), not a result")
        self.theta, self.gradient = np.zeros((2, len(self.params)))
        self.other_gradients: dict[Value, float] = {}  # of the leaves that are not in `params`
        self._last_graph: dict[Value, float] = {}
        self.read()

    def read(self) -> None:
        """Copy each parameter's `.data` into `theta`."""
        self.theta[:] = [p.data for p in self.params]

    def refresh(self) -> None:
        """Catch up with what the user's code may have changed. Call it after such code has run."""
        self.read()

    def write_back(self) -> None:
        """Copy `theta` into each parameter's `.data`."""
        for p, number in zip(self.params, self.theta.tolist(), strict=True):
            p.data = number

    def keep_activations(self) -> None:
        """Leave in the model whatever running the last row would have stored there.

        On Values the row really ran, so there is nothing to do.
        """

    def graphs(self, blocks: Sequence[Array]) -> Iterator[list[Value]]:
        """Run f on each row of the table, and yield its outputs."""
        self.write_back()
        labels = [Name("x", None, (i,)) for i in range(blocks[-1].shape[1])]
        for parts in zip(*blocks, strict=True):
            row: list[Value] = [Datum(x) for part in parts for x in part.tolist()]
            for x, label in zip(row[::-1], labels[::-1], strict=False):
                x.label = label
            try:
                with setting(_in_users_code, True):
                    result = self.f(row)
            except (ArithmeticError, LookupError, ValueError) as error:
                shown = abridged([f"{x:g}" for x in parts[-1]], MAX_SHOWN, "...")
                error.add_note(f"This happened on the example [{', '.join(shown)}].")
                raise
            self.is_single = not isinstance(result, Iterable)
            yield as_outputs(result)
        self.read()  # the function may have set some parameters, as for a running mean

    def values(self, blocks: Sequence[Array]) -> Array:
        """A row of outputs for each row of the table."""
        return np.array([[v.data for v in outputs] for outputs in self.graphs(blocks)])

    def mean_gradient(self, blocks: Sequence[Array]) -> float:
        """Return the mean of f's single output, and leave that mean's gradient in `gradient`."""
        total = 0.0
        rows = len(blocks[0])
        sums = defaultdict[Value, float](float)
        for row, outputs in enumerate(self.graphs(blocks)):
            check_single(len(outputs))
            grads = gradients(outputs[0])
            total = total + outputs[0].data
            for leaf in filter(is_parameter, grads):
                sums[leaf] += grads[leaf] / rows
            if row == 0 and _has_stale_node(grads, self._last_graph):
                self.warn(STALE)
            self._last_graph = grads
        self.gradient[:] = [sums.pop(p, 0.0) for p in self.params]
        self.other_gradients = sums
        return total / rows

    def warn(self, message: str) -> None:
        """Give a warning, unless this object has given one already."""
        if not self.has_warned:
            self.has_warned = True
            warn(message)


def _has_stale_node(graph: Iterable[Value], last_graph: Container[Value]) -> bool:
    """Tell whether the graph has a node whose number is out of date.

    Such a node was in the last graph too, uses no data, and has as an input a parameter that has
    changed since the node was computed.
    """
    uses_data: set[Value] = set()
    for node in graph:
        if isinstance(node, Datum) or not uses_data.isdisjoint(node._prev):
            uses_data.add(node)
        elif node._prev and node in last_graph:
            inputs = zip(node._prev, node._saved, strict=False)
            if any(is_parameter(child) and child.data != saved for child, saved in inputs):
                return True
    return False


def check_single(outputs: int) -> None:
    if outputs != 1:
        raise ValueError(f"backward needs one Value per row, such as a loss, not {outputs}")

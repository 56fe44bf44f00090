"""Running a function once on Values without numbers, to record the graph it always builds.

A graph holds for every row only if no number steered the code that built it. So during the
trace, inputs, parameters and all that comes of them refuse to show their data.
"""

import math
import pickle
import random
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple, NoReturn

import numpy as np

from engine import value as core
from engine.graph import Input, is_our_code
from engine.ops import Op
from engine.value import Value, as_value

Function = Callable[[list[Value]], Any]


class CannotCompile(TypeError):
    def __init__(self, cause: str) -> None:
        super().__init__(
            f"this cannot be compiled: {cause}. Pass compiled=False to run it on plain Values "
            "(or, in place of compile_batch, call the function row by row)"
        )


class Trace(NamedTuple):
    inputs: list[Value]
    outputs: list[Value]
    is_single: bool  # f returned a bare Value


_one_at_a_time = threading.RLock()
_refusals: list[CannotCompile] = []  # kept, in case the traced code swallows or replaces the error


def _refuse(act: str, mend: str) -> NoReturn:
    frame = sys._getframe(2)
    while frame.f_back and frame.f_globals.get("__name__") == core.__name__:
        frame = frame.f_back
    code = frame.f_code
    if "_backward" in (*code.co_names, *code.co_varnames):
        act, mend = "makes a closure node", "write it as Op(name, forward, partial)"
    _refusals.append(CannotCompile(f"{code.co_name} (line {frame.f_lineno}) {act}; {mend}"))
    raise _refusals[-1]


class Traced(Value):
    __slots__ = ()
    is_traced = True  # for code that must ask without importing this module, and so NumPy

    def _read(self, *_: object) -> NoReturn:
        _refuse("reads the .data of a traced Value", "compute with the Value itself")

    def _branch(self, *_: object) -> NoReturn:
        _refuse("branches on a traced Value", "maximum, minimum and relu need no branch")

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Value):
            _refuse("branches on a traced Value with ==", "use arithmetic on it instead")
        return self is other

    def __hash__(self) -> int:
        if not is_our_code(sys._getframe(1)):
            _refuse("looks a traced Value up in a dict or set", "use arithmetic on it instead")
        return object.__hash__(self)

    data = property(_read, _read)
    __float__ = __index__ = _read
    __lt__ = __le__ = __gt__ = __ge__ = __bool__ = _branch


@cache
def _traced(kind: type[Value]) -> type[Value]:
    return Traced if kind is Value else type(kind.__name__, (Traced, kind), {"__slots__": ()})


def trace(f: Function, params: Sequence[Value], n_inputs: int) -> Trace:
    inputs: list[Value] = [Input(0.0, label=f"x[{i}]") for i in range(n_inputs)]
    dice = _dice()
    with _one_at_a_time, _tracing([*inputs, *params]):
        result = f(list(inputs))
    if _dice() != dice:
        raise CannotCompile("it draws random numbers, which a trace would freeze")
    return Trace(inputs, as_outputs(result), not isinstance(result, Iterable))


def _dice() -> object:
    return random.getstate(), pickle.dumps(np.random.get_state())


def as_outputs(result: Any) -> list[Value]:
    outputs = list(result) if isinstance(result, Iterable) else [result]
    if not outputs or not all(isinstance(v, Value | float | int) for v in outputs):
        raise TypeError(f"the function must return a Value or a list of them, not {result!r}")
    return [as_value(v) for v in outputs]


@contextmanager
def _tracing(leaves: Sequence[Value]) -> Iterator[None]:
    """Stand in for the core's two recording functions, so that the core needs no hook."""
    record, record2 = core.record, core.record2
    kinds = [(leaf, type(leaf)) for leaf in leaves]

    def record_blind(op: Op, inputs: Iterable[Value | float]) -> Value:
        children = [x if isinstance(x, Value) else as_value(x) for x in inputs]
        if not any(isinstance(child, Traced) for child in children):
            return record(op, children)
        out = Value(0.0, children, op.name)
        out._rule, out._saved = op, (math.nan,) * (len(children) + 1)
        kinds.append((out, Value))
        out.__class__ = Traced
        return out

    _refusals.clear()
    try:
        for leaf, kind in kinds:
            leaf.__class__ = _traced(kind)  # type: ignore[arg-type]
        core.record, core.record2 = record_blind, lambda op, a, b: record_blind(op, (a, b))
        yield
    finally:
        core.record, core.record2 = record, record2
        for node, kind in kinds:
            node.__class__ = kind
        if _refusals:
            raise _refusals[0] from None

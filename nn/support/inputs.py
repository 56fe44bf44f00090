"""What modules take and give: one Value or several, and sizes that are whole numbers."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from engine import Value
from engine.explain.names import Name
from engine.graph import Input

Inputs = Iterable[Value | float] | Value | float
Outputs = Any  # a list of Values or, as in micrograd, the bare Value when there is only one
# Every example has the same names for its inputs, so each Name is made only once.
_cached_name = lru_cache(maxsize=4096)(Name)


def is_several(x: Any) -> bool:
    """Whether x is a collection, such as a list or an array, and not one number or a string."""
    if isinstance(x, list):
        return True
    return isinstance(x, Iterable) and not isinstance(x, str) and getattr(x, "ndim", 1) != 0


def as_list(x: Inputs, name: str = "x") -> list[Value]:
    """One Value or several, always as a list. Plain numbers become leaves x[0], x[1], ..."""
    items: Any = x if is_several(x) else [x]
    return [v if isinstance(v, Value) else _leaf(v, name, i) for i, v in enumerate(items)]


def is_sequence(outputs: Any) -> bool:
    """Whether a model's outputs are a sequence, with a list of scores for each position."""
    is_listed = isinstance(outputs, list | tuple) or getattr(outputs, "ndim", 0) == 2
    return is_listed and len(outputs) > 0 and is_several(outputs[0])


def flattened(outputs: Any, name: str = "x") -> list[Value]:
    """Return a model's outputs as one list. A sequence's positions follow one another."""
    rows = outputs if is_sequence(outputs) else [outputs]
    return [v for row in rows for v in as_list(row, name)]


def _leaf(number: Any, name: str, i: int) -> Value:
    """Make the leaf name[i] for an input that was given as a plain number."""
    if type(number) is not float and is_several(number):  # the first test is only for speed
        raise TypeError(
            f"{name}[{i}] is a whole row, but modules, losses and softmax take one example at a "
            "time: write [f(row) for row in rows], as for each position, or predict(model, rows)"
        )
    return Input(number, label=_cached_name(name, None, (i,)))


class Shared(list[Value]):
    """A layer's inputs. Its neurons all use this one list, and need not check it again."""


def one_for_each(weights: list[Any], x: Inputs) -> list[Value]:
    """Return a neuron's inputs as a list, after checking that there is one for each weight."""
    xs = x if type(x) is Shared else as_list(x)
    if len(xs) != len(weights):
        raise ValueError(
            f"this neuron takes {len(weights)} input(s) but got {len(xs)}: "
            "pass one example at a time, with one number for each weight"
        )
    return xs


def bare_if_single(values: list[Value]) -> Outputs:
    return values[0] if len(values) == 1 else values


def check_count(what: str, count: Any, least: int = 1) -> int:
    """Return `count` as an int if it is a whole number of at least `least`, or else raise."""
    if isinstance(count, bool) or not hasattr(count, "__index__") or count < least:
        raise ValueError(f"{what} must be a whole number of at least {least}, not {count!r}")
    return int(count)

"""The same scalar code at array speed: trace one example, plan it, and replay whole batches."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from engine.value import Value

if TYPE_CHECKING:
    from engine.compiled.batch import Compiled


def compile_batch(
    f: Callable[[list[Value]], Any], params: Iterable[Value], n_inputs: int
) -> Compiled:
    """Compile f, which maps one example's inputs to a Value or a list of Values.

    >>> w = Value(3)
    >>> square_error = compile_batch(lambda row: (w * row[0] - row[1]) ** 2, [w], 2)
    >>> square_error.forward([[1, 2], [2, 3]]).tolist()
    [1.0, 9.0]
    >>> square_error.backward([[1, 2], [2, 3]]), w.grad
    (5.0, 7.0)
    """
    from engine.compiled.batch import Compiled  # NumPy loads on first use

    return Compiled(f, params, n_inputs)

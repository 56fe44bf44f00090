"""Two more uses of the Ops' partials: `grad` gives gradients as graphs, `jvp` is forward mode."""

import math
from collections.abc import Iterable, Sequence
from contextvars import Context
from typing import Any

from engine import ops
from engine.graph import expect_value, forward_order, required_rule
from engine.ops import Op
from engine.value import Constant, Value, as_value, backward_order, tracer


def grad(y: Value, xs: Iterable[Value] | Value) -> list[Value]:
    """dy/dx for each x, as Values that can be differentiated again. No `.grad` changes.

    >>> x = Value(2)
    >>> [slope] = grad(x**4, [x])
    >>> slope.data, grad(slope, [x])[0].data
    (32.0, 48.0)
    """
    wanted = _values(xs, "grad")
    # While `fit` runs, a context variable stops the nodes of the data from being hashed by
    # identity. So the nodes are sorted in an empty context, and then looked up by their ids.
    forward = Context().run(forward_order, [expect_value(y, "grad")])
    backward = Context().run(backward_order, y)
    depends = set(map(id, wanted))  # the xs, and every node that is computed from one
    for node in forward:
        if not depends.isdisjoint(map(id, node._prev)):
            depends.add(id(node))
    totals: dict[int, Value] = {id(y): Constant(1.0)}
    for node in backward:
        positions = [i for i, child in enumerate(node._prev) if id(child) in depends]
        if not positions:
            continue
        times = _gated if required_rule(node, "grad").is_gate else ops.mul
        for i, local in zip(positions, _slopes_as_values(node, positions), strict=True):
            child_id = id(node._prev[i])
            amount = times(totals[id(node)], local)
            totals[child_id] = totals[child_id] + amount if child_id in totals else amount
    return [totals.get(id(x), Constant(0.0)) for x in wanted]


def _gated(upstream: Value, local: Value) -> Value:
    """Return upstream * local for a gate such as ReLU: 0 if local is 0, even if upstream is inf."""
    is_shut = not tracer.get() and not math.isfinite(upstream.data) and not local.data
    return local if is_shut else upstream * local


def _slopes_as_values(node: Value, positions: Sequence[int]) -> list[Value]:
    """Return d(node)/d(input) as a Value, for the input at each of the given positions."""
    op = required_rule(node, "grad")
    nodes = [_as_it_was(v, x) for v, x in zip((*node._prev, node), node._saved, strict=True)]
    if op is ops.weighted_sum:
        slopes = ops.weighted_sum.slopes(nodes)
        return [as_value(slopes[i]) for i in positions]
    return [_slope_as_value(op, i, nodes) for i in positions]


def _slope_as_value(op: Op, i: int, nodes: list[Value]) -> Value:
    """Call the Op's partial for input i on `nodes`, which are its inputs and then its output."""
    try:
        return as_value(op.partials[i](*nodes))
    except (ArithmeticError, ValueError):
        # The partial is undefined here, as for sqrt at 0. Use its limit, whose own slope is nan.
        limit = op.slopes([node.data for node in nodes])[i]
        return as_value(Op("limit", lambda x: limit, lambda x, out: math.nan)(nodes[i]))
    except TypeError as error:
        raise TypeError(
            f"grad calls the partial of {op.name!r} on Values, and that failed ({error}). "
            "Use only arithmetic and Ops in it, such as ops.cos(x) in place of math.cos(x)"
        ) from None


def _as_it_was(node: Value, saved: float) -> Value:
    """Return the node or, if its `.data` has changed, a stand-in that holds the saved number."""
    if math.isnan(saved) or node.data == saved:
        return node
    return as_value(Op("saved", lambda x: saved, lambda x, out: 1.0)(node))


def jvp(y: Value, xs: Iterable[Value] | Value, tangents: Iterable[float] | float) -> float:
    """Forward mode: how fast y changes when each x moves at the speed of its tangent.

    >>> a, b = Value(2), Value(5)
    >>> jvp(a * b, [a, b], [1, 0])
    5.0
    """
    tangent = _starting_tangents(xs, tangents)
    for node in forward_order([expect_value(y, "jvp")]):
        if any(child in tangent for child in node._prev):
            terms = _passed_forward(node, tangent)
            if terms:
                tangent[node] = sum(terms, tangent.get(node, 0.0))
    return tangent.get(y, 0.0)


def _starting_tangents(
    xs: Iterable[Value] | Value, tangents: Iterable[float] | float
) -> dict[Value, float]:
    """Pair each x that moves with its tangent. An x that is listed twice gets the sum of both."""
    moved = _values(xs, "jvp")
    speeds = list(tangents) if isinstance(tangents, Iterable) else [tangents]
    if len(moved) != len(speeds):
        raise ValueError(
            f"jvp needs one tangent for each x, but got {len(speeds)} for {len(moved)}"
        )
    tangent: dict[Value, float] = {}
    for x, speed in zip(moved, speeds, strict=True):
        number = as_value(speed).data
        if number:  # an input at rest adds nothing, even at slope inf
            tangent[x] = tangent.get(x, 0.0) + number
    return tangent


def _passed_forward(node: Value, tangent: dict[Value, float]) -> list[float]:
    """Return slope * tangent for each input of the node that moves. A shut gate passes nothing."""
    op = required_rule(node, "jvp")
    terms = []
    for child, slope in zip(node._prev, op.slopes(node._saved), strict=True):
        is_shut = op.is_gate and not slope
        if child in tangent and not is_shut:
            terms.append(slope * tangent[child])
    return terms


def _values(xs: Any, caller: str) -> list[Value]:
    """One Value or several, as a list. Anything else raises a TypeError that names the caller."""
    return [expect_value(x, caller) for x in (xs if isinstance(xs, Iterable) else [xs])]

"""gradcheck: does backward agree with what happens when each input is nudged?"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from engine.differences import TOLERANCE, Slope, one_sided
from engine.graph import forward_order, gradients, local_slopes
from engine.text import Printable, number, table
from engine.value import Value

Function = Callable[..., Any]
Verdict = Literal["ok", "kink", "edge", "wrong"]


@dataclass(frozen=True)
class InputCheck:
    """One input: where it stood, the gradient from backward, and the slopes measured beside it."""

    at: float
    got: float
    left: Slope | None
    right: Slope | None
    verdict: Verdict

    @property
    def measured(self) -> Slope:
        sides = [side for side in (self.left, self.right) if side]
        best = min(sides, key=lambda side: side.error, default=Slope(math.nan))
        return best._replace(value=0.0) if abs(best.value) < best.error else best


@dataclass(frozen=True, repr=False)
class GradientReport(Printable):
    """Truthy unless a gradient is wrong. A kink is no failure: there is no slope to get right."""

    inputs: list[InputCheck]

    def __bool__(self) -> bool:
        return all(check.verdict != "wrong" for check in self.inputs)

    def lines(self) -> list[str]:
        rows = [["input", "at", "backward", "measured", ""]]
        for i, check in enumerate(self.inputs):
            numbers = [number(x, 8) for x in (check.at, check.got, check.measured.value)]
            if check.verdict == "kink":
                numbers[-1] = "-"
            rows.append([str(i), *numbers, _remark(check)])
        return [f"gradcheck {'passed' if self else 'FAILED'}", *table(rows, right=range(4))]


def _remark(check: InputCheck) -> str:
    left, right, measured = check.left, check.right, check.measured.value
    if check.verdict == "kink" and left and right and not left.agrees(right):
        sides = [number(0 if side.agrees(0) else side.value) for side in (left, right)]
        return "kink: the slope is {} on the left and {} on the right".format(*sides)
    if check.verdict == "wrong" and measured and math.isfinite(measured + check.got):
        return f"wrong: off by {number(100 * abs(check.got / measured - 1), 2)}%"
    return {
        "kink": "kink inside the graph: backward is right just beside this point",
        "edge": "edge of the domain: there is no slope on both sides",
    }.get(check.verdict, check.verdict)


def gradcheck(f: Function, *numbers: float, tolerance: float = TOLERANCE) -> GradientReport:
    """Check the gradient of f, a function of Values, at the given numbers.

    >>> bool(gradcheck(lambda a, b: a * b.tanh(), 2.0, 0.5))
    True
    """
    if not numbers:
        raise ValueError("gradcheck needs a number for each input, as in gradcheck(f, 2.0, 0.5)")
    point = [x.data if isinstance(x, Value) else Value(x).data for x in numbers]
    if not all(map(math.isfinite, point)):
        raise ValueError(f"gradcheck needs finite numbers to nudge, but got {point}")
    return GradientReport([_with_neighbours(f, point, i, tolerance) for i in range(len(point))])


def _with_neighbours(f: Function, point: list[float], i: int, tolerance: float) -> InputCheck:
    """A point that fails is a kink or an edge if backward is right on both sides of it."""
    check = check_input(f, point, i, tolerance)
    if check.verdict == "ok":
        return check
    verdict: Verdict = "kink" if check.left and check.right else "edge"
    sides = [moved(point, i, point[i] + side * 1e-6 * (abs(point[i]) or 1)) for side in (-1, 1)]
    sides = [beside for beside in sides if math.isfinite(value_at(f, beside))]
    if any(check_input(f, beside, i, tolerance).verdict == "wrong" for beside in sides):
        verdict = "wrong"
    elif check.verdict == "wrong" and not _some_slope_jumps(f, sides):
        verdict = "wrong"  # the function is smooth here, and so is every node in it
    return InputCheck(check.at, check.got, check.left, check.right, verdict)


def _some_slope_jumps(f: Function, sides: list[list[float]]) -> bool:
    graphs = [forward_order([call(f, [Value(x) for x in side])]) for side in sides]
    slopes = [[local for v in nodes if v._prev for local in local_slopes(v)] for nodes in graphs]
    if len(slopes) < 2 or len(slopes[0]) != len(slopes[1]):
        return True
    return not all(
        math.isclose(a, b, rel_tol=1e-3, abs_tol=1e-3) for a, b in zip(*slopes, strict=True)
    )


def check_input(f: Function, point: Sequence[float], i: int, tolerance: float) -> InputCheck:
    leaves = [Value(x) for x in point]
    grads = gradients(call(f, leaves))
    got = grads.get(leaves[i], 0.0)
    effects = (abs(node.data * gradient) for node, gradient in grads.items())
    size = sum(filter(math.isfinite, effects))  # how far rounding inside f can move its result
    left, right = (
        one_sided(lambda x: value_at(f, moved(point, i, x)), point[i], side, size)
        for side in (-1, 1)
    )
    if not left or not right:
        return InputCheck(point[i], got, left, right, "edge")
    if not left.agrees(right, tolerance):
        return InputCheck(point[i], got, left, right, "kink")
    agrees = left.agrees(got, tolerance) and right.agrees(got, tolerance)
    return InputCheck(point[i], got, left, right, "ok" if agrees else "wrong")


def call(f: Function, leaves: Sequence[Value]) -> Value:
    out = f(*leaves)
    if not isinstance(out, Value):
        raise TypeError(
            f"the function must return one Value, but it returned {type(out).__name__}: "
            "compute with the Values it is given, and end it with `return out`"
        )
    return out


def value_at(f: Function, point: Sequence[float]) -> float:
    """f's number at a point, or nan outside its domain."""
    try:
        return call(f, [Value(x) for x in point]).data
    except (ArithmeticError, ValueError):
        return math.nan
    except TypeError as error:
        if "not a complex" in str(error):  # Python's own answer to (-1) ** 0.5, in a closure
            return math.nan
        raise


def moved(point: Sequence[float], i: int, x: float) -> list[float]:
    return [*point[:i], x, *point[i + 1 :]]

"""Slopes measured by nudging an input, each with an estimate of its own error."""

import math
import sys
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

TOLERANCE = 1e-6  # relative, so that a gradient of 1e-13 is checked as strictly as one of 1


class Slope(NamedTuple):
    value: float
    error: float = 0.0

    def agrees(self, other: "Slope | float", tolerance: float = TOLERANCE) -> bool:
        value, error = other if isinstance(other, Slope) else (other, 0.0)
        slack = 4 * (self.error + error)
        return math.isclose(self.value, value, rel_tol=tolerance, abs_tol=slack)

    def times(self, factor: float) -> "Slope":
        return Slope(self.value * factor, self.error * abs(factor))


def rounding_size(gradients: Mapping[Any, float]) -> float:
    """How far rounding inside a graph can move its result, in units of the rounding error."""
    effects: list[float] = [abs(node.data * gradient) for node, gradient in gradients.items()]
    return sum(filter(math.isfinite, effects))


def one_sided(f: Callable[[float], float], x: float, side: int, size: float) -> Slope | None:
    """The slope of f to the right (side 1) or left (side -1) of x; None outside f's domain.

    No single step suits every function, so it shrinks until halving it changes nothing that
    rounding could not explain. `size` is the magnitude of the numbers that f rounds inside.
    Each side is measured apart, because a central difference hides a kink in its average.
    """
    middle = f(x)
    tries: list[Slope] = []
    # Few binary digits, so that it adds to x exactly; but no round number, as a period might be.
    h = side * 741455 * 2.0 ** (math.frexp(max(abs(x), 1))[1] - 27)
    while abs(h) > max(64 * math.ulp(x), 1e-300 if x else 1e-18):
        near, half, far = (f(x + k * h) - middle for k in (0.5, 1, 2))
        coarse, fine = (4 * half - far) / (2 * h), (4 * near - half) / h
        h /= 4
        if not math.isfinite(coarse + fine):
            continue
        rounding = 4 * sys.float_info.epsilon * max(size, abs(middle), abs(far)) / abs(h)
        tries.append(Slope(fine, abs(fine - coarse) + rounding))
        if abs(fine - coarse) <= max(rounding, 1e-8 * abs(fine)):
            return tries[-1]
    if not tries:
        return None
    best = min(tries, key=lambda slope: slope.error)
    if abs(tries[-1].value) > 100 * abs(best.value) and best.error > 0.1 * abs(best.value):
        return Slope(math.copysign(math.inf, tries[-1].value))  # it never stopped growing
    return best

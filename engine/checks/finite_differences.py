"""Slopes measured by nudging an input, each with an estimate of its own error."""

import math
import sys
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

TOLERANCE = 1e-6  # relative, so that a gradient of 1e-13 is checked as strictly as one of 1
MARGIN = 4  # an error is only estimated, so this many times the estimate is allowed
# The first step, as a share of the power of 2 above x. It has few binary digits, so that x + h is
# exact. But it is not a round number, which might be a period of f.
FIRST_STEP = 741455 / 2**27
MIN_STEP_ULPS = 64  # the shortest step, in units of the last place of x
MIN_STEP_AT_0 = 1e-18
SETTLED = 1e-8  # a slope has settled if halving the step changes it by less than this share
USABLE_ERROR = 0.1  # a slope that has not settled is still used if its error is below this share
GROWTH = 100  # slopes that grew by more than this factor may be on their way to infinity


class Slope(NamedTuple):
    """A measured slope, with an estimate of how far it may be from the true one."""

    value: float
    error: float = 0.0

    def agrees(self, other: "Slope | float", tolerance: float = TOLERANCE) -> bool:
        """Tell whether two slopes are equal, within their errors or the relative tolerance."""
        value, error = other if isinstance(other, Slope) else (other, 0.0)
        slack = MARGIN * (self.error + error)
        return math.isclose(self.value, value, rel_tol=tolerance, abs_tol=slack)

    def times(self, factor: float) -> "Slope":
        return Slope(self.value * factor, self.error * abs(factor))


def rounding_size(gradients: Mapping[Any, float]) -> float:
    """How far rounding inside a graph can move its result, in units of the rounding error."""
    effects: list[float] = [abs(node.data * gradient) for node, gradient in gradients.items()]
    return sum(filter(math.isfinite, effects))


def one_sided(f: Callable[[float], float], x: float, side: int, size: float) -> Slope | None:
    """The slope of f to the right (side 1) or left (side -1) of x, or None if none can be measured.

    No single step suits every function, so the step shrinks until halving it changes nothing that
    rounding could not explain. `size` is the magnitude of the numbers that f rounds inside.
    Each side is measured apart, because a central difference hides a kink in its average.
    """
    at_x = f(x)
    tries: dict[float, Slope] = {}  # by the length of the step
    _, exponent = math.frexp(max(abs(x), 1))
    h = side * math.ldexp(FIRST_STEP, exponent)  # FIRST_STEP * 2**exponent
    min_step = MIN_STEP_ULPS * math.ulp(x) if x else MIN_STEP_AT_0
    while abs(h) > min_step:
        near, mid, far = (f(x + k * h) - at_x for k in (0.5, 1, 2))
        # These are second-order one-sided differences, with the steps h and h / 2.
        coarse = (4 * mid - far) / (2 * h)
        fine = (4 * near - mid) / h
        h /= 4
        if not math.isfinite(coarse + fine):
            continue
        spacing = sys.float_info.epsilon * max(size, abs(at_x), abs(far), sys.float_info.min)
        rounding = 4 * spacing / abs(h)
        tries[abs(h)] = Slope(fine, abs(fine - coarse) + rounding)
        if abs(fine - coarse) <= max(rounding, SETTLED * abs(fine)):
            return tries[abs(h)]
    if not tries:
        return None
    return _unsettled(tries, blur=size / abs(x) * min_step if x else 0.0)


def _unsettled(tries: dict[float, Slope], blur: float) -> Slope | None:
    """Choose a slope, or None, when the measurements were still changing at the shortest step.

    If they kept growing, the slope is infinite, unless f changed by no more than `blur`, which is
    as much as finite derivatives explain. In that case a kink or the edge of the domain lies nearer
    than the shortest step. Beside a kink, the longer steps give the slope beyond it. Beside an edge
    they give nothing, and the result is None.
    """
    best_step = min(tries, key=lambda step: tries[step].error)
    best = tries[best_step]
    last = tries[min(tries)]
    if best.error <= USABLE_ERROR * abs(best.value) or abs(last.value) <= GROWTH * abs(best.value):
        return best
    if abs(last.value) * min(tries) > MARGIN * blur:
        return Slope(math.copysign(math.inf, last.value))
    return best if best.error * best_step <= MARGIN * blur else None

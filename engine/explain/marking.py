"""Marking a predicted number: is it right, and if not, which mistake would give it?

The rules are a list of ranges, so that a web page can apply them without Python.
"""

import math
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from engine.explain.walk import ChainRule, Contribution
from engine.graph import local_slopes
from engine.support.formatting import number, rounded
from engine.symbolic import evaluate

CLOSE = "Close. Give it to three significant digits."
SIGN = "The size is right, but the sign is wrong."
PRODUCT = "That is not it. Multiply the upstream gradient by the local derivative."
Mistakes = Iterator[tuple[float, str]]


class Band(NamedTuple):
    """A range of answers, with the verdict and the message that they get.

    In a list of bands, the first that holds an answer decides. An "unclear" band holds no whole
    number.
    """

    low: float
    high: float
    kind: Literal["right", "wrong", "unclear"]
    message: str

    def holds(self, answer: float) -> bool:
        is_inside = self.low <= answer <= self.high or (math.isnan(answer) and math.isnan(self.low))
        return is_inside and not (self.kind == "unclear" and answer.is_integer())


def near(right: float, digits: int = 3) -> tuple[float, float]:
    """Return the range of numbers that equal `right` to so many significant digits.

    For 1.23 it is about 1.225 to 1.235. Only 0 is near 0, however tiny another number is.
    """
    if not math.isfinite(right) or not right:
        return right, right
    error = 0.5001 * 10.0 ** (math.floor(math.log10(abs(right))) - digits + 1)
    return right - error, right + error


def _bands(accepted: list[float], mistakes: Mistakes, otherwise: str) -> list[Band]:
    """Return the bands in order: right answers, close ones, known mistakes, and all the rest.

    The first of `accepted` is the exact answer. `otherwise` is the message for all the rest.
    """
    bands = [Band(*near(x), "right", "Right.") for x in dict.fromkeys(accepted)]
    bands.append(Band(*near(accepted[0], 2), "unclear", CLOSE))
    bands += [Band(*near(x), "wrong", message) for x, message in mistakes]
    if abs(accepted[0]) < 1e-3:
        small = "It is small, but it is not 0. Give it with an exponent, as in 2.5e-07."
        bands.append(Band(0, 0, "wrong", small))
    return [*bands, Band(-math.inf, math.inf, "wrong", otherwise)]


def bands_for(step: ChainRule, c: Contribution) -> list[Band]:
    """Return the bands for the gradient that an input has after one contribution.

    An answer is right if it is exact, or if it follows from the rounded numbers on the screen.
    """
    digits = step.walk.digits
    slopes = [c.local, rounded(c.local, digits)]
    if c.formula is not None and len(step.node._prev) <= 9:
        reworked = evaluate(c.formula, [rounded(x, digits) for x in step.node._saved])
        if Band(*near(c.local, 1), "right", "").holds(reworked):
            slopes.append(reworked)
    amounts = [rounded(step.upstream, digits) * local for local in slopes]
    amounts += [rounded(amount, digits) for amount in (c.amount, *amounts)]
    carried = [rounded(c.before or 0.0, digits) + amount for amount in amounts]
    accepted = [c.total, rounded(c.total, digits), *filter(None, carried)]
    if c.before and abs(c.total) < 1e-13 * abs(c.before):
        accepted.append(0.0)  # contributions that cancel leave only rounding
    return _bands(accepted, _mistakes(step, c), PRODUCT)


def bands_for_number(
    right: float, last_place: float = 0.0, *factors: float, named: Iterable[tuple[float, str]] = ()
) -> list[Band]:
    """Return the bands for a question whose answer is `right`.

    `last_place` is the unit of the last printed digit, such as 0.001. If the answer is a product,
    `factors` are its upstream gradient and its local derivative. `named` has wrong numbers, each
    with the message that names its mistake.
    """

    def mistakes() -> Mistakes:
        yield from named
        yield -right, SIGN
        if factors:
            yield from _one_factor(*factors)

    bands = _bands(
        [right], mistakes(), PRODUCT if factors else "That is not it. Work it out again."
    )
    error = 1.5 * last_place if abs(right) > 2 * last_place else 0.0
    return [Band(right - error, right + error, "right", "Right."), *bands]


def _one_factor(upstream: float, local: float) -> Mistakes:
    """Yield the two mistakes of giving one factor of the chain rule in place of the product."""
    yield local, "That is only the local derivative. Multiply it by the upstream gradient."
    yield upstream, "That is only the upstream gradient. Multiply it by the local derivative."


def _mistakes(step: ChainRule, c: Contribution) -> Mistakes:
    """What each common mistake would give. Where two give the same number, the first is told."""
    walk = step.walk
    name = step.walk.names[c.input]
    if c.before:
        earlier = number(c.before, walk.digits)
        yield c.amount, f"That is this step's share. Add the earlier contribution, {earlier}."
    yield -c.total, SIGN
    yield (c.before or 0.0) - c.amount, "The sign of this step's share is wrong."
    shares = list(_one_factor(step.upstream, c.local))
    for other, local in list(zip(step.node._prev, local_slopes(step.node), strict=True))[:20]:
        if other is not c.input:
            message = f"That uses the other operand's partial, the one for {walk.names[other]}."
            shares.append(
                (step.upstream * local, f"{message} Differentiate with respect to {name}.")
            )
    for share, message in shares:  # with or without the earlier contribution
        for answer in dict.fromkeys([(c.before or 0.0) + share, share]):
            yield answer, message
    for node in (c.input, step.node):
        yield walk.value(node), f"That is the forward value of {walk.names[node]}, not a gradient."
    yield step.upstream + c.local, "That adds upstream and local. The chain rule multiplies them."

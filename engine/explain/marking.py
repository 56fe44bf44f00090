"""Marking a predicted gradient: is it right, and if not, which mistake would give that number?"""

import math
from collections.abc import Iterator

from engine.explain.walk import ChainRule, Contribution
from engine.formatting import number, rounded
from engine.graph import local_slopes
from engine.symbolic import evaluate


def matches(answer: float, right: float, digits: int = 3) -> bool:
    """Equal to so many significant digits. So 0 matches only 0, however tiny the number."""
    if not math.isfinite(right) or not right:
        return answer == right or (math.isnan(answer) and math.isnan(right))
    last_place = 10.0 ** (math.floor(math.log10(abs(right))) - digits + 1)
    return answer != 0 and abs(answer - right) <= 0.5001 * last_place


def is_right(answer: float, step: ChainRule, c: Contribution) -> bool:
    """Right exactly, or as worked from the rounded numbers on the screen."""
    if c.before and abs(c.total) < 1e-13 * abs(c.before) and answer == 0:
        return True  # contributions that cancel leave only rounding
    digits = step.walk.digits
    locals_ = [c.local, rounded(c.local, digits)]
    shown = [rounded(x, digits) for x in step.node._saved]
    if c.formula is not None and matches(reworked := evaluate(c.formula, shown), c.local, 1):
        locals_.append(reworked)
    amounts = [rounded(step.upstream, digits) * local for local in locals_]
    amounts += [rounded(amount, digits) for amount in (c.amount, *amounts)]
    carried = [rounded(c.before or 0.0, digits) + amount for amount in amounts]
    candidates = [c.total, rounded(c.total, digits), *filter(None, carried)]
    return any(matches(answer, right) for right in candidates)


def diagnosis(answer: float, step: ChainRule, c: Contribution) -> str:
    for result, message in _mistakes(step, c):
        if matches(answer, result):
            return message
    if answer == 0 and abs(c.total) < 1e-3:
        return "It is small, but it is not 0. Give it with an exponent, as in 2.5e-07."
    return "That is not it. Multiply the upstream gradient by the local derivative."


def _mistakes(step: ChainRule, c: Contribution) -> Iterator[tuple[float, str]]:
    """What each common mistake would give. Where two give the same number, the first is told."""
    walk, name = step.walk, step.walk.names[c.input]

    def with_or_without_earlier(amount: float, message: str) -> Iterator[tuple[float, str]]:
        yield (c.before or 0.0) + amount, message
        yield amount, message

    if c.before:
        earlier = number(c.before, walk.digits)
        yield c.amount, f"That is this step's share. Add the earlier contribution, {earlier}."
    yield -c.total, "The size is right, but the sign is wrong."
    yield (c.before or 0.0) - c.amount, "The sign of this step's share is wrong."
    yield from with_or_without_earlier(
        c.local, "That is only the local derivative. Multiply it by the upstream gradient."
    )
    yield from with_or_without_earlier(
        step.upstream, "That is only the upstream gradient. Multiply it by the local derivative."
    )
    slopes, inputs = local_slopes(step.node), step.node._prev
    for other, local in zip(inputs, slopes, strict=True):
        if other is not c.input:
            yield from with_or_without_earlier(
                step.upstream * local,
                f"That uses the other operand's partial, the one for {walk.names[other]}. "
                f"Differentiate with respect to {name}.",
            )
    for node in (c.input, step.node):
        yield walk.value(node), f"That is the forward value of {walk.names[node]}, not a gradient."
    yield step.upstream + c.local, "That adds upstream and local. The chain rule multiplies them."

"""The six losses. Each takes (prediction, target) for one example, and returns one Value."""

import math
from collections.abc import Callable, Iterable
from typing import Any

from engine import Op, Value, dot, maximum, ops
from engine.symbolic import Guarded, Inline
from nn.activations import log_softmax
from nn.inputs import Inputs, as_list
from nn.record.calls import recorded

Loss = Callable[[Any, Any], Value]
TINY = math.exp(-100)  # as in PyTorch, a probability of exactly 0 costs 100 and not infinity

# Each of these is one node, so that a walk shows the derivative as textbooks write it.
half_square = Inline(
    "half_squared_error",
    lambda yhat, y: (y - yhat) ** 2 / 2,
    lambda yhat, y, out: yhat - y,
    lambda yhat, y, out: y - yhat,
)
bce = Guarded(
    "bce",
    lambda p, y: -(y * ops.log(p + TINY) + (1 - y) * ops.log(1 - p + TINY)),
    lambda p, y, out: (p - y) / maximum(p * (1 - p), 1e-12),
    lambda p, y, out: ops.log(1 - p + TINY) - ops.log(p + TINY),
    textbook=[lambda p, y, out: (p - y) / (p * (1 - p)), lambda p, y, out: ops.log((1 - p) / p)],
    note="The probability is so close to 0 or 1 that the derivative of bce is clamped, as in "
    "PyTorch. bce_with_logits needs no clamp.",
)
bce_of_logit = Guarded(
    "bce_with_logits",
    lambda z, y: y * ops.softplus(-z) + (1 - y) * ops.softplus(z),
    lambda z, y, out: (1 - y) * ops.sigmoid(z) - y * ops.sigmoid(-z),  # sigmoid(38) rounds to 1
    lambda z, y, out: -z,
    textbook=[lambda z, y, out: ops.sigmoid(z) - y, lambda z, y, out: -z],
)


def half_squared_error(prediction: Inputs, target: Inputs) -> Value:
    """The sum of (y - yhat)**2 / 2, whose derivative is simply yhat - y."""
    return _total([half_square(p, y) for p, y in _pairs(prediction, target)])


def mse(prediction: Inputs, target: Inputs) -> Value:
    """The mean of (yhat - y)**2."""
    return _mean([(p - y) ** 2 for p, y in _pairs(prediction, target)])


def binary_cross_entropy(prediction: Inputs, target: Inputs) -> Value:
    """For probabilities, as from a sigmoid head, and targets from 0 to 1."""
    _check_targets(target, lambda y: 0 <= y <= 1, "binary_cross_entropy", "from 0 to 1")
    pairs = _pairs(prediction, target)
    try:
        return _mean([bce(p, y) for p, y in pairs])
    except ValueError:
        raise ValueError(
            "binary_cross_entropy needs probabilities from 0 to 1, but got "
            f'{[p.data for p, _ in pairs]}: use output="sigmoid", or bce_with_logits for raw scores'
        ) from None


def bce_with_logits(prediction: Inputs, target: Inputs) -> Value:
    """A sigmoid and binary cross-entropy in one, safe for scores of any size."""
    _check_targets(target, lambda y: 0 <= y <= 1, "bce_with_logits", "from 0 to 1")
    return _mean([bce_of_logit(z, y) for z, y in _pairs(prediction, target)])


def hinge(prediction: Inputs, target: Inputs) -> Value:
    """max(0, 1 - y * score), for raw scores and targets of -1 or 1."""
    _check_targets(target, lambda y: y in (-1, 1), "hinge", "of -1 or 1 (2 * y - 1 makes them)")
    return _mean([(1 - y * score).relu() for score, y in _pairs(prediction, target)])


@recorded("cross-entropy")
def cross_entropy(prediction: Inputs, target: Inputs) -> Value:
    """-log softmax(logits)[target]. The target is a class number, or a probability per class."""
    scores = as_list(prediction, "z")
    if len(scores) < 2:
        raise ValueError("cross_entropy needs a score for each class; for one, use bce_with_logits")
    return -_picked(log_softmax(scores), target)


def _picked(logs: list[Value], target: Inputs) -> Value:
    if isinstance(target, Iterable):
        _check_targets(target, lambda y: 0 <= y <= 1, "cross_entropy", "from 0 to 1 in a list")
        return dot([y for _, y in _pairs(logs, target)], logs)
    k = class_number(target, len(logs))
    if isinstance(k, Value):  # pick the class by arithmetic, which can be compiled
        return dot([1 - abs(ops.sign(k - j)) for j in range(len(logs))], logs)
    return logs[int(k)]


def _checked_class(k: float, classes: float) -> float:
    if k not in range(int(classes)):
        raise ValueError(f"with {classes:g} scores, a class is 0 to {classes - 1:g}, not {k}")
    return k


class_number = Op("class", _checked_class, lambda k, n, out: 0.0, lambda k, n, out: 0.0)


def _pairs(prediction: Inputs, target: Inputs) -> list[tuple[Value, Value]]:
    predictions, targets = as_list(prediction, "yhat"), as_list(target, "y")
    if len(predictions) != len(targets) or not targets:
        raise ValueError(
            f"there are {len(predictions)} prediction(s) and {len(targets)} target(s): "
            "a loss needs one target for each output"
        )
    if not isinstance(target, Value | Iterable):
        targets[0].label = "y"
    return list(zip(predictions, targets, strict=True))


def _check_targets(target: Any, suits: Callable[[float], bool], loss: str, needs: str) -> None:
    for y in target if isinstance(target, Iterable) else [target]:
        if not isinstance(y, Value) and not suits(Value(y).data):
            raise ValueError(f"{loss} needs targets {needs}, but got {y}")


def _total(terms: list[Value]) -> Value:
    return sum(terms[1:], terms[0])


def _mean(terms: list[Value]) -> Value:
    return _total(terms) / len(terms) if len(terms) > 1 else terms[0]

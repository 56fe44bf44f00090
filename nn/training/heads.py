"""Which head suits which loss. A model's head is the activation of its last layer."""

from typing import NamedTuple

from engine import Value, ops
from engine.graph import rule_of
from nn.losses import (
    Loss,
    bce_with_logits,
    binary_cross_entropy,
    check_score_count,
    cross_entropy,
    hinge,
)
from nn.record.layers import unit_at


class Needs(NamedTuple):
    """What a loss needs of a model's outputs and of the labels."""

    head: str | None = None  # None if any head will do
    cut: float | None = None  # a single output above this means the higher of two classes
    low_label: int = 0  # the label of the lower of two classes; that of the higher one is 1


NEEDS: dict[Loss, Needs] = {
    binary_cross_entropy: Needs("sigmoid", cut=0.5),
    bce_with_logits: Needs("linear", cut=0.0),
    hinge: Needs("linear", cut=0.0, low_label=-1),
    cross_entropy: Needs("linear"),
}
SQUARED_ERRORS = ("mse", "half_squared_error")
CUTS = {loss.__name__: needs.cut for loss, needs in NEEDS.items() if needs.cut is not None}


def needs_of(loss: Loss) -> Needs:
    """What a loss needs. The squared errors and a user's own loss need nothing."""
    return next((needs for known, needs in NEEDS.items() if known is loss), Needs())


def check_head(loss: Loss, outputs: list[Value]) -> None:
    """Raise ValueError, with the fix, if a model's outputs do not suit the loss."""
    out = outputs[0]
    op = rule_of(out)
    is_softmax = op is ops.div and rule_of(out._prev[0]) is ops.exp
    needed = needs_of(loss).head
    if needed == "linear" and (is_softmax or op is ops.sigmoid):
        other = ", or use binary_cross_entropy" if op is ops.sigmoid else ""
        raise ValueError(
            f"{loss.__name__} expects logits (raw scores), but the model ends in a "
            f'{"softmax" if is_softmax else "sigmoid"}: build it with output="linear"{other}'
        )
    unit = unit_at(out)
    is_linear = op is ops.weighted_sum or (unit and unit.activation == "linear")
    if needed == "sigmoid" and is_linear:
        raise ValueError(
            "binary_cross_entropy expects probabilities, but the model gives raw scores: "
            'build it with output="sigmoid", or use bce_with_logits'
        )
    if loss is cross_entropy:
        check_score_count(len(outputs))

"""What a neuron does to its weighted sum, and what an output layer does to all of them."""

from collections.abc import Callable
from functools import reduce
from typing import Any

from engine import Op, Value, maximum, ops
from nn.module import Inputs, as_list
from nn.parts import marked

Activation = str | Callable[[Value], Value]


def _fires(z: Any) -> Any:
    return 1 - ops.step(-z)


def _same(x: float) -> float:
    return x


def _flat(x: float, out: float) -> float:
    return 0.0


threshold = Op("threshold", _fires, _flat)  # 1 from z = 0 on, so that a unit can test x >= 1
detach = Op("detach", _same, _flat)  # the same number, but no gradient passes

ACTIVATIONS: dict[str, Callable[[Value], Value]] = {
    "linear": lambda z: z,
    "relu": lambda z: z.relu(),
    "leaky_relu": lambda z: z.leaky_relu(),
    "sigmoid": lambda z: z.sigmoid(),
    "tanh": lambda z: z.tanh(),
    "step": threshold,
}


def checked_activation(activation: Activation) -> Activation:
    """A name from ACTIVATIONS, however it was capitalised, or a function as it is."""
    if callable(activation):
        return activation
    name = str(activation).strip().lower().replace("-", "_").replace(" ", "_")
    name = {"threshold": "step", "leakyrelu": "leaky_relu"}.get(name, name)
    if name == "softmax":
        raise ValueError('softmax acts on a whole layer: write MLP(..., output="softmax")')
    if name not in ACTIVATIONS:
        raise ValueError(
            f"unknown activation {activation!r}: choose from {', '.join(ACTIVATIONS)}, "
            "or pass a function of one Value"
        )
    return name


def activation_name(activation: Activation) -> str:
    if isinstance(activation, str):
        return activation
    name = getattr(activation, "name", None) or getattr(activation, "__name__", "")
    return name if name.isidentifier() else "custom"


def softmax(zs: Inputs) -> list[Value]:
    """Turn scores (logits) into probabilities that add up to 1."""
    scores = as_list(zs, "z")
    exps = [z.exp() for z in _shifted(scores)]
    total = sum(exps[1:], exps[0])
    return marked("softmax", [e / total for e in exps], scores)


def log_softmax(zs: Inputs) -> list[Value]:
    """log(softmax(zs)), without taking the log of a probability that has rounded to 0."""
    scores = as_list(zs, "z")
    shifted = _shifted(scores)
    exps = [z.exp() for z in shifted]
    log_total = sum(exps[1:], exps[0]).log()
    return marked("log softmax", [z - log_total for z in shifted], scores)


def _shifted(scores: list[Value]) -> list[Value]:
    """Subtract the largest score, so that exp cannot overflow.

    Softmax ignores a common shift, so the shift needs no gradient. It is found with `maximum`
    and not through `.data`, which lets the compiled path find it anew for every row.
    """
    if not scores:
        raise ValueError("softmax needs at least one score, but the list is empty")
    largest = detach(reduce(maximum, scores))
    return [z - largest for z in scores]

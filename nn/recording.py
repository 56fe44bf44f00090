"""Watching a forward pass: which neurons fired, on what, and with which result."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from engine import Value
from nn.module import Module

if TYPE_CHECKING:
    from nn.mlp import Neuron

T = TypeVar("T")


class Firing(NamedTuple):
    neuron: Neuron
    inputs: list[Value]
    z: Value
    a: Value

    @property
    def kind(self) -> str:
        """The activation's name, also when it was given as a function, such as Value.relu."""
        return (
            self.a._op.lower()
            if self.a._op in ("ReLU", "sigmoid", "tanh") and self.a._prev == (self.z,)
            else self.neuron.kind
        )


firings: ContextVar[list[Firing] | None] = ContextVar("firings", default=None)


@contextmanager
def setting(variable: ContextVar[T], value: T) -> Iterator[T]:
    token = variable.set(value)
    try:
        yield value
    finally:
        variable.reset(token)


def watch(model: Callable[[Any], Any], x: Any) -> tuple[Any, list[list[Firing]]]:
    """model(x), and its firings by layer: a layer is neurons in a row with the same inputs."""
    log: list[Firing] = []
    with setting(firings, log):
        out = model(x)
    return out, [list(layer) for _, layer in groupby(log, key=lambda firing: firing.inputs)]


@contextmanager
def in_mode(model: Module, *, training: bool) -> Iterator[None]:
    """Switch dropout on or off for a while, then put each module back as it was."""
    if not isinstance(model, Module):
        raise TypeError(f"expected a model, such as an MLP, not a {type(model).__name__}")
    changed = [module for module in model.modules() if module.training != training]
    for module in changed:
        module.training = training
    try:
        yield
    finally:
        for module in changed:
            module.training = not training

"""The base of every network: finding parameters, and switching between training and use."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from types import MethodType
from typing import Any, Self

from engine import Value
from engine.graph import is_parameter
from nn.record.attributes import contents
from nn.record.calls import Recorded
from nn.record.state import load_numbers, named_parameters, numbers_of
from nn.record.summary import Summary
from nn.support.inputs import Inputs, Outputs


class Parameter(Value):
    """A leaf that a module learns. It acts as any Value does; diagrams give it its own look."""


@dataclass
class LastFit:
    """What a model remembers of its training, for plots and `diagnose`."""

    loss: str = ""  # its name
    updates: int = 0
    columns: tuple[str, ...] = ()  # the names that came with X and y, if any did
    classes: tuple[str, ...] = ()

    _watched = ()  # no pass reads these, so a change in them calls for no new trace


class Module(Recorded):
    """Subclass it, keep Values or other Modules in attributes, and write `__call__`."""

    training = True
    _last_fit = LastFit()  # `fit` gives the model one of its own

    def __call__(self, x: Inputs) -> Outputs:
        raise NotImplementedError(f"{type(self).__name__} needs a __call__(self, x) method")

    def parameters(self) -> list[Value]:
        """Every leaf Value in this module's attributes, at any depth, each once."""
        return [v for v in _search(self, ask_parts=True) if is_parameter(v)]

    def named_parameters(self) -> list[tuple[str, Value]]:
        """Each parameter with its name, such as "attn.q.W[0][1]"."""
        return named_parameters(self)

    def _weights_by_name(self) -> Iterable[tuple[str, Value]]:
        """Those that have a shorter name than their path."""
        return ()

    def state_dict(self) -> dict[str, float]:
        """Each number by its name. It goes to JSON and back exactly."""
        return numbers_of(self)

    def load_state_dict(self, state: Mapping[str, float]) -> None:
        """Take the numbers of a `state_dict`. If any does not fit, nothing is changed."""
        load_numbers(self, state)

    def modules(self) -> list[Module]:
        """This module and all inside it, each once."""
        return [m for m in _search(self, ask_parts=False) if isinstance(m, Module)]

    def zero_grad(self) -> None:
        for p in self.parameters():
            p.grad = 0

    def train(self, mode: bool = True) -> Self:
        """Switch dropout on."""
        for module in self.modules():
            module.training = mode
        return self

    def eval(self) -> Self:
        """Switch dropout off."""
        return self.train(False)

    def summary(self, nin: int | None = None) -> Summary:
        """Shapes, parameter counts and multiplications. A module of your own may need `nin`."""
        return Summary(self, nin)


def _search(root: Module, *, ask_parts: bool) -> Iterator[Any]:
    """All that root holds, in the order of assignment. A part may list its own parameters."""
    seen: dict[int, object] = {}
    stack: list[Any] = [root]
    while stack:
        item = stack.pop()
        if id(item) in seen:
            continue
        yield seen.setdefault(id(item), item)
        own_list = getattr(item, "parameters", None) if ask_parts and item is not root else None
        if isinstance(own_list, MethodType) and own_list.__func__ is not Module.parameters:
            stack += list(own_list())[::-1]
        elif isinstance(item, Module):
            stack += [part for _, part in contents(item)][::-1]

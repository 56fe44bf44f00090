"""The base of every network: finding parameters, and switching between training and use."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from types import MethodType
from typing import TYPE_CHECKING, Any, Self

from engine import Value
from engine.graph import Input
from engine.value import Constant

if TYPE_CHECKING:
    from nn.summary import Summary

Inputs = Iterable[Value | float] | Value | float
Outputs = Any  # a list of Values or, as in micrograd, the bare Value when there is only one


class Parameter(Value):
    """A leaf that a module learns. It acts as any Value does; diagrams give it its own look."""


class Module:
    """Subclass it, keep Values or other Modules in attributes, and write `__call__`."""

    training = True

    def __call__(self, x: Inputs) -> Outputs:
        raise NotImplementedError(f"{type(self).__name__} needs a __call__(self, x) method")

    def parameters(self) -> list[Value]:
        """Every leaf Value in this module's attributes, at any depth, each once."""
        values = [v for v in _search(self, ask_modules=True) if isinstance(v, Value)]
        return [v for v in values if not v._prev and not isinstance(v, Constant | Input)]

    def modules(self) -> list[Module]:
        """This module and all inside it, each once."""
        return [m for m in _search(self, ask_modules=False) if isinstance(m, Module)]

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
        from nn.summary import Summary  # it reads the modules that build on this one

        return Summary(self, nin)


def _search(root: Module, *, ask_modules: bool) -> Iterator[Value | Module]:
    """The Values and Modules under root, in the order in which they were assigned."""
    seen: dict[int, object] = {}
    stack: list[Any] = [root]
    while stack:
        item = stack.pop()
        if id(item) in seen:
            continue
        seen[id(item)] = item
        if isinstance(item, Value):
            yield item
        elif isinstance(item, Module):
            yield item
            has_own_list = item is not root and type(item).parameters is not Module.parameters
            inside = item.parameters() if ask_modules and has_own_list else vars(item).values()
            stack.extend(reversed(list(inside)))
        elif ask_modules and isinstance(getattr(item, "parameters", None), MethodType):
            stack.extend(reversed(list(item.parameters())))  # it acts as a Module does
        elif isinstance(item, dict):
            stack.extend(reversed(item.values()))
        elif isinstance(item, list | tuple):
            stack.extend(reversed(item))
        elif getattr(item, "dtype", None) == "object" and hasattr(item, "flat"):
            stack.extend(reversed(list(item.flat)))  # a NumPy array of Values


def as_list(x: Inputs, name: str = "x") -> list[Value]:
    """One Value or several, always as a list. Plain numbers become leaves x[0], x[1], ..."""
    items: Any = x if isinstance(x, Iterable) and not isinstance(x, str) else [x]
    return [
        v if isinstance(v, Value) else Input(v, label=f"{name}[{i}]") for i, v in enumerate(items)
    ]


def bare_if_single(values: list[Value]) -> Outputs:
    return values[0] if len(values) == 1 else values


def check_count(what: str, count: Any, least: int = 1) -> int:
    if isinstance(count, bool) or not hasattr(count, "__index__") or count < least:
        raise ValueError(f"{what} must be a whole number of at least {least}, not {count!r}")
    return int(count)

"""Named worked examples, with their sources."""

import difflib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from engine import Value, parse
from nn import MLP, half_squared_error


@dataclass(frozen=True)
class Example:
    about: str
    source: str
    values: Mapping[str, float]
    formula: str = ""  # without one, it is a sigmoid network of 2 inputs and 2 hidden neurons

    def build(self, values: Mapping[str, float]) -> Value:
        if unknown := values.keys() - self.values.keys():
            raise ValueError(f"this example has no {min(unknown)}: it has {', '.join(self.values)}")
        numbers = {**self.values, **values}
        if self.formula:
            return parse(self.formula, **numbers)
        xs, ys = (
            [Value(x, label=name) for name, x in numbers.items() if name[0] == c] for c in "xy"
        )
        model = MLP(2, [2, len(ys)], activation="sigmoid", output="sigmoid", init=0.0)
        for p in model.parameters():
            p.data = Value(numbers[p.label]).data
        loss = half_squared_error(model(xs), ys).named("L")
        for j, error in enumerate(loss._prev if len(ys) > 1 else ()):
            error.label = f"E[{j}]"
        return loss


def _network(**parts: Any) -> dict[str, float]:
    """Flatten W1=[[0.5, ...], ...] into {"W1[0][0]": 0.5, ...}."""
    flat: dict[str, float] = {}
    for name, part in parts.items():
        if isinstance(part, list):
            flat |= _network(**{f"{name}[{i}]": item for i, item in enumerate(part)})
        else:
            flat[name] = part
    return flat


# fmt: off
EXAMPLES = {
    "two-two-one": Example(
        "A 2-2-1 sigmoid network with half squared error", "chalkgrad's reference example",
        _network(x=[0, 1], y=0, W1=[[0.5, -0.3], [0.2, 0.8]], b1=[0.1, -0.2],
                 W2=[[0.7, -0.5]], b2=[0.05]),
    ),
    "cs231n": Example(
        "(x + y) z", 'Stanford CS231n notes, "optimization-2"',
        {"x": -2, "y": 5, "z": -4}, "q = x + y; f = q * z",
    ),
    "olah": Example(
        "(a + b)(b + 1), where b is used twice", 'Olah, "Calculus on Computational Graphs"',
        {"a": 2, "b": 1}, "c = a + b; d = b + 1; e = c * d",
    ),
    "baydin": Example(
        "ln x1 + x1 x2 - sin x2", "Baydin et al., JMLR 18, table 3",
        {"x1": 2, "x2": 5},
        "v1 = ln(x1); v2 = x1 * x2; v3 = sin(x2); v4 = v1 + v2; y = v4 - v3",
    ),
    "mazur": Example(
        "A 2-2-2 sigmoid network", 'Mazur, "A Step by Step Backpropagation Example"',
        _network(x=[0.05, 0.10], y=[0.01, 0.99], W1=[[0.15, 0.20], [0.25, 0.30]], b1=[0.35, 0.35],
                 W2=[[0.40, 0.45], [0.50, 0.55]], b2=[0.60, 0.60]),
    ),
}
# fmt: on


def example(name: str, /, **values: float) -> Value:
    """A fresh graph of a named example; `values` replace some of its numbers.

    >>> example("cs231n").data, example("cs231n", z=2).data
    (-12.0, 6.0)
    """
    found = find_example(name)
    if found is None:
        raise ValueError(f"there is no example {name!r}: choose from {', '.join(EXAMPLES)}")
    return found.build(values)


def find_example(name: str) -> Example | None:
    return EXAMPLES.get("-".join(name.lower().replace("_", " ").split()))


def similar_example(name: str) -> str | None:
    return next(iter(difflib.get_close_matches(name.strip().lower()[:40], EXAMPLES, 1, 0.7)), None)

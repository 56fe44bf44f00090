"""A module's numbers by name, for any module, also one of your own that `save` cannot write."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from numbers import Real
from typing import Any

from engine import Value
from engine.explain.names import Name
from engine.formatting import abridged, plain
from nn.attributes import contents
from nn.record.calls import Recorded


def _parts(module: Any, path: str, prefix: str, seen: set[int]) -> Iterator[tuple[str, str, Any]]:
    """Each module and leaf, with its path and with the name that walks and diagrams give it."""
    seen.add(id(module))
    yield path, prefix, module
    has_labels = module._labels_its_parts or module._is_neuron
    for attribute, part in contents(module):
        if isinstance(part, Value):
            is_labelled = has_labels and isinstance(part.label, Name)
            yield path + attribute, prefix + part.label if is_labelled else path + attribute, part
        elif isinstance(part, Recorded) and id(part) not in seen:
            inner = f"{path}{attribute}."
            keeps = module._labels_its_parts and (part._labels_its_parts or part._is_neuron)
            yield from _parts(part, inner, prefix if keeps else inner, seen)


def named_parameters(module: Any) -> list[tuple[str, Value]]:
    found = {
        id(part): (path, name) for path, name, part in list(_parts(module, "", "", set()))[::-1]
    }
    params = list(dict.fromkeys(module.parameters()))
    names = [found.get(id(p), (f"parameters()[{i}]",) * 2) for i, p in enumerate(params)]
    uses = Counter(name for _, name in names)
    pairs = zip(names, params, strict=True)
    return [(str(name if uses[name] == 1 else path), p) for (path, name), p in pairs]


def _measured(module: Any) -> dict[str, tuple[list[float], int]]:
    """Numbers that are kept but not learned, such as the means of a Standardize."""
    return {
        f"{path}{name}[{i}]": (getattr(part, name), i)
        for path, _, part in _parts(module, "", "", set())
        for name in getattr(type(part), "_measured", ())
        for i in range(len(getattr(part, name)))
    }


def numbers_of(module: Any) -> dict[str, float]:
    learned = {name: float(p.data) for name, p in named_parameters(module)}
    return learned | {name: numbers[i] for name, (numbers, i) in _measured(module).items()}


def load_numbers(module: Any, state: Mapping[str, Any]) -> None:
    if not isinstance(state, Mapping):
        raise TypeError(f"expected a dictionary such as state_dict() gives, not {state!r:.40}")
    params, measured = dict(named_parameters(module)), _measured(module)
    problems = {
        "missing": [name for name in (*params, *measured) if name not in state],
        "not in the model": [name for name in state if name not in params and name not in measured],
        "not one finite number": [name for name, x in state.items() if not _is_finite(x)],
    }
    if any(problems.values()):
        listed = (f"{what}: {_some(names)}" for what, names in problems.items() if names)
        raise ValueError(
            f"nothing was loaded, since some entries do not fit ({'; '.join(listed)}). "
            "It needs the state_dict() of a model with the same parts and sizes"
        )
    for name, p in params.items():
        p.data = float(state[name])
    for name, (numbers, i) in measured.items():
        numbers[i] = float(state[name])


def _some(names: list[str]) -> str:
    return ", ".join(abridged([*map(plain, names)], 5, f"... ({len(names):,} in all)"))


def _is_finite(x: object) -> bool:
    return isinstance(x, Real) and not isinstance(x, bool) and abs(x) < 1e308 and not math.isnan(x)  # type: ignore[operator]

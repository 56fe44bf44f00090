"""A module's numbers by name, for any module, also one of your own that `save` cannot write."""

import re
from collections import Counter
from collections.abc import Mapping
from numbers import Real
from typing import Any

from engine import Value
from engine.support.formatting import abridged, plain
from nn.record.attributes import contents
from nn.record.calls import modules_in


def named_parameters(module: Any) -> list[tuple[str, Value]]:
    """Each parameter of a module with its name, such as "attn.q.W[0][1]".

    The names follow from the structure alone. Labels would not do, since they can change.
    """
    modules = list(modules_in(module))
    found = dict[int, str]()
    for path, part in modules:
        for name, p in part._weights_by_name():
            found.setdefault(id(p), path + name)
    leaves = [(path + name, p) for path, part in modules for name, p in contents(part)]
    leaves.sort(key=lambda leaf: -len(re.findall(r"[.\[]", leaf[0])))  # a table before its alias
    for name, p in leaves:
        found.setdefault(id(p), name)
    uses = Counter(found.values())
    named = []
    for i, p in enumerate(dict.fromkeys(module.parameters())):
        name = found.get(id(p), "")
        is_usable = uses[name] == 1 and " at 0x" not in name  # as under a key that is an object
        named.append((name if is_usable else f"parameters()[{i}]", p))
    return named


def _measured(module: Any) -> dict[str, tuple[list[float], int]]:
    """Numbers that are kept but not learned, such as the means of a Standardize."""
    return {
        f"{path}{name}[{i}]": (getattr(part, name), i)
        for path, part in modules_in(module)
        for name in getattr(type(part), "_measured", ())
        for i in range(len(getattr(part, name)))
    }


def numbers_of(module: Any) -> dict[str, float]:
    """A module's `state_dict`."""
    learned = {name: float(p.data) for name, p in named_parameters(module)}
    return learned | {name: numbers[i] for name, (numbers, i) in _measured(module).items()}


def load_numbers(module: Any, state: Mapping[str, Any]) -> None:
    """Put the numbers of a `state_dict` into a module, after checking that all of them fit."""
    if not isinstance(state, Mapping):
        raise TypeError(f"expected a dictionary such as state_dict() gives, not {state!r:.40}")
    params = dict(named_parameters(module))
    measured = _measured(module)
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
    return isinstance(x, Real) and not isinstance(x, bool) and abs(x) < 1e308  # type: ignore[operator]

"""A source is a formula, an example's name, a network file or a saved model, with its values."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from chalkgrad.examples import EXAMPLES, Example, find_example, similar_example
from chalkgrad.network_files import loss_named, read_network
from engine.callers import warn
from engine.formatting import plain
from engine.parsing.formulas import variables
from nn import Module, load
from nn.files import PathLike
from nn.losses import Loss

Source = PathLike | Module | Example


def read_source(
    source: Source, values: Mapping[str, Any], loss: Loss | str | None = None,
    lr: float | None = None,
) -> Example:  # fmt: skip
    """`values`, `loss` and `lr` take the place of the source's own."""
    chosen = loss if callable(loss) or loss is None else loss_named(loss)
    if isinstance(source, Module | Example):
        found = source if isinstance(source, Example) else Example("", "", {}, model=source)
    elif (path := Path(source)).suffix.lower() in (".toml", ".json", ".txt"):
        if not path.expanduser().is_file():
            raise FileNotFoundError(f"there is no file {path}")
        is_model = path.suffix.lower() == ".json"
        found = Example("", "", {}, model=load(path)) if is_model else read_network(path, chosen)
    else:
        found = find_example(str(source)) or _formula(str(source), values)
    if found.model:
        settings = {"loss": chosen or found.loss, "lr": found.lr if lr is None else lr}
        return replace(found, **settings).with_values(values)  # type: ignore[arg-type]
    if chosen:
        raise ValueError("--loss is for a network; a formula is its own loss")
    if lr is not None:
        raise ValueError("--lr is for a network: a formula does not say what its parameters are")
    return found.with_values(values) if found.about else found


def _formula(text: str, values: Mapping[str, Any]) -> Example:
    if not values and (meant := similar_example(text)):
        raise ValueError(f"there is no example {text!r}: did you mean {meant}?")
    if not values and re.fullmatch(r"[^\W\d]\w+(-[^\W\d]{3,})*", text.strip()):
        raise ValueError(
            f"there is no example {text!r}: choose from {', '.join(EXAMPLES)}, "
            'or give a formula, such as "x * y + 1"'
        )
    if lists := [name for name in values if isinstance(values[name], list)]:
        raise ValueError(f"{lists[0]} is a list, but each name of a formula is one number")
    if unused := sorted(values.keys() - {"e", "pi", *variables(text)}):
        warn(plain(f"the formula takes no value for {', '.join(unused)}."))
    return Example("", "", values, text)

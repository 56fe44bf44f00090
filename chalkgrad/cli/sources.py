"""What a command works on: a formula, an example, a network file or a saved model, with values."""

import re
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from chalkgrad.examples import Example, find_example, similar_example
from chalkgrad.network_files import loss_named, read_network
from engine.formatting import plain
from engine.parsing.parser import read_number, variables
from engine.parsing.translation import python_name
from nn import load


def read_source(words: list[str], loss: str | None = None) -> Example:
    if not words:
        raise ValueError('name an example, such as two-two-one, or give a formula: "x * y" x=2 y=3')
    values, path = _values(words[1:]), Path(words[0])
    chosen = loss_named(loss) if loss else None
    if path.suffix.lower() in (".toml", ".json") and not path.expanduser().is_file():
        raise FileNotFoundError(f"there is no file {path}")
    if path.suffix.lower() == ".json":
        found = Example("", "", {}, model=load(path))
    elif path.suffix.lower() in (".toml", ".txt"):
        found = read_network(path.expanduser(), chosen)
    elif not (found := find_example(words[0]) or _formula(words[0], values)).model:
        if chosen:
            raise ValueError("--loss is for a network; a formula is its own loss")
        return found.with_values(values) if found.about else found
    return replace(found, loss=chosen or found.loss).with_values(values)


def _formula(text: str, values: dict[str, Any]) -> Example:
    if not values and (meant := similar_example(text)):
        raise ValueError(f"there is no example {text!r}: did you mean {meant}?")
    if lists := [name for name in values if isinstance(values[name], list)]:
        raise ValueError(f"{lists[0]} is a list, but each name of a formula is one number")
    if unused := sorted(values.keys() - {"e", "pi", *variables(text)}):
        print(plain(f"Note: the formula takes no value for {', '.join(unused)}."), file=sys.stderr)
    return Example("", "", values, text)


def _values(words: list[str]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for word in _assignments(words):
        name, equals, text = word.rstrip(",; ").partition("=")
        if not equals or not (name := python_name(name.strip())):
            raise ValueError(
                f"{word!r} is not NAME=VALUE. Put the whole formula in quotes, "
                'then the values: "x * y" x=2 y=3'
            )
        if name in values:
            raise ValueError(f"{name} is given two values: keep one")
        try:
            values[name] = _value(text.strip())
        except ValueError as error:
            raise ValueError(f"the value of {name} is not a number: {error}") from None
    return values


def _value(text: str) -> Any:
    """A number, a list or a list of rows. With decimal commas, a list is written [0,5; 1]."""
    if not (text.startswith("[") and text.endswith("]")):
        return read_number(text)
    if "[" in (inside := text[1:-1]):
        if re.sub(r"\[[^][]*\]|[,; ]", "", inside):
            raise ValueError("write rows as [[2,1],[0,3]]")
        return [_value(part) for part in re.findall(r"\[[^][]*\]", inside)]
    parts = inside.strip(",; ").split(";" if ";" in inside else "," if "," in inside else None)
    return [read_number(part) for part in parts]


def _assignments(words: list[str]) -> list[str]:
    """Join what the shell has split, as in `x = [2, 1]`, and split `x=2,y=3`."""
    joined: list[str] = []
    for word in words:
        last = joined[-1] if joined else ""
        is_open = last.count("[") > last.count("]") or (last.endswith("=") and "=" not in word)
        joined.append(
            f"{joined.pop()} {word}" if last and (is_open or word.startswith("=")) else word
        )
        joined[-1] = re.sub(r" *= *", "=", joined[-1])
    return [part for word in joined for part in re.split(r"[,; ]+(?=[^\W\d][^=,; ]* *=)", word)]

"""A network file states one exercise in TOML. docs/worked.md describes it."""

import io
import math
import re
import tomllib
from pathlib import Path
from typing import Any

from chalkgrad.examples import Example
from engine.formatting import count
from nn import MLP, cross_entropy
from nn.activations import checked_activation
from nn.analysis.worked import as_rows
from nn.losses import BUILT_IN, Loss

LARGEST = 5_000_000  # bytes
SETTINGS = ("activation", "output", "loss", "lr", "x", "y")
COMMAS = "write decimals with a point, as in 0.5"


def loss_named(name: object) -> Loss:
    losses = {loss.__name__: loss for loss in BUILT_IN}
    if (key := re.sub(r"[- ]", "_", str(name).strip().lower())) not in losses:
        raise ValueError(f"there is no loss {name!r}: choose from {', '.join(losses)}")
    return losses[key]


def read_network(path: Path, loss: Loss | None = None) -> Example:
    """`loss` takes the place of the file's own."""
    with path.expanduser().open("rb") as file:
        return network_in(file.read(LARGEST + 1), str(path), loss)


def network_in(content: bytes, path: str, loss: Loss | None = None) -> Example:
    try:
        if len(content) > LARGEST:
            raise ValueError(f"it is larger than {LARGEST // 10**6} MB")
        text = io.TextIOWrapper(io.BytesIO(content), "utf-8-sig").read()
        return exercise_of(tomllib.loads(text), loss)
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text: save it again as UTF-8") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        advice = f'Put names in straight quotes, as in "relu", and {COMMAS}'
        raise ValueError(f"{path} cannot be read: {error}. {advice}") from None
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def entries_of(exercise: Example) -> dict[str, Any]:
    """The entries of its file. x and y are lists, also of one number."""
    model = exercise.model
    assert isinstance(model, MLP)
    *hidden, output = (layer.neurons[0].kind for layer in model.layers)
    output = "softmax" if model.softmax or exercise.loss is cross_entropy else output
    entries: dict[str, Any] = {"activation": hidden, "output": output}
    entries |= {"loss": exercise.loss.__name__} | (
        {} if exercise.lr is None else {"lr": exercise.lr}
    )
    rows, has_rows = as_rows(model, *exercise.x_and_y())
    entries["x"], entries["y"] = map(list, zip(*rows, strict=True) if has_rows else rows[0])
    for n, layer in enumerate(model.layers, 1):
        entries[f"W{n}"] = [[w.data for w in neuron.w] for neuron in layer.neurons]
        entries[f"b{n}"] = [neuron.b.data for neuron in layer.neurons]
    return entries


def exercise_of(read: dict[str, Any], loss: Loss | None = None) -> Example:
    entries: dict[str, Any] = {}
    for typed, entry in read.items():
        key = re.sub(r"^w(?=\d+$)", "W", typed.lower())
        if key not in SETTINGS and not re.fullmatch(r"[Wb][1-9]\d?", key):
            raise ValueError(f"{typed!r} is no key: use {', '.join(SETTINGS)}, W1, b1, W2, ...")
        if key in entries:
            raise ValueError(f"{key} is given twice: keep one")
        entries[key] = entry
    depth = max((int(key[1:]) for key in entries if key not in SETTINGS), default=1)
    x = _entry(entries, "x", "a list with a number for each input, as in x = [2, 1]")
    rows = x if isinstance(x, list) and x and isinstance(x[0], list) else None
    size = len(rows[0] if rows else x if isinstance(x, list) else [x])
    _shaped(entries, "x", [len(rows), size] if rows else [size], "the inputs")
    weights, biases = [], []
    for n in range(1, depth + 1):
        W = _entry(entries, f"W{n}", f"a row of {count(size, 'weight')} for each neuron")
        neurons = len(W) if isinstance(W, list) and W and isinstance(W[0], list) else 1
        source = "x" if n == 1 else f"layer {n - 1}"
        meaning = f"a row for each neuron, with a weight for each number of {source}"
        weights.append(_shaped(entries, f"W{n}", [neurons, size], meaning))
        biases.append(_shaped(entries, f"b{n}", [size := neurons], f"one for each row of W{n}"))
    loss = loss or loss_named(entries.get("loss", "half_squared_error"))
    y = _entry(entries, "y", "the target")
    first = y[0] if rows and _is_list(y) else y
    is_class = loss is cross_entropy and not (isinstance(first, list) and first[1:])
    shape = [len(rows)] if rows else []
    meaning = "a class number, from 0" if is_class else "a target for each output"
    _shaped(entries, "y", [*shape, 1 if is_class else size], meaning)
    output = str(entries.get("output", "linear"))
    if output.strip().lower() == "softmax" and loss is cross_entropy:
        output = "linear"  # that loss applies softmax itself
    activation = entries.get("activation", "relu")
    for name in activation if isinstance(activation, list) else [activation]:
        checked_activation(name)
    lr = _shaped(entries, "lr", [], "the learning rate") if "lr" in entries else None
    model = MLP.from_weights(weights, biases, activation=activation, output=output)
    return Example("", "", {"x": x, "y": y}, model=model, loss=loss, lr=lr)


def _is_list(entry: Any) -> bool:
    return isinstance(entry, list) and bool(entry)


def _entry(entries: dict[str, Any], key: str, meaning: str) -> Any:
    if key not in entries:
        raise ValueError(f"{key} is missing. It is {meaning}")
    return entries[key]


def _shaped(entries: dict[str, Any], key: str, shape: list[int], meaning: str) -> Any:
    """The entry as nested lists of this shape. Brackets around a single thing may be left out."""
    words = ["a number", count(shape[-1], "number") if shape else ""][bool(shape)]
    expected = f"{count(shape[0], 'row')} of {words}" if shape[1:] else words

    def shaped(entry: Any, shape: list[int]) -> Any:
        if not shape and type(entry) in (int, float) and math.isfinite(entry):
            return entry
        if shape and isinstance(entry, list) and len(entry) == shape[0]:
            return [shaped(item, shape[1:]) for item in entry]
        if shape[:1] == [1]:
            return [shaped(entry, shape[1:])]
        advice = f"; {COMMAS}" * isinstance(found, list | str)
        raise ValueError(f"{key} must be {expected} ({meaning}), but it is {found!r:.80}{advice}")

    return shaped(found := _entry(entries, key, f"{expected}: {meaning}"), shape)

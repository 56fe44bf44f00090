"""Checking that data, model and loss suit each other, before any training time is spent."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from engine.compiled.kernels import Array
from engine.compiled.tables import finite_table
from engine.support.callers import warn
from engine.support.formatting import abridged, count, plain
from nn.blocks import input_size
from nn.data.dataset import Labels, Rows
from nn.losses import Loss
from nn.module import Module
from nn.record.layers import checked_model
from nn.training.targets import rules_for, unsuitable

USE_LIKE = "Read this file with read_csv(..., like=train), where train is the training data set"


def inputs_table(model: Module, X: Any) -> Array:
    """Return X as an array, if it has the columns that the model takes."""
    table = finite_table(X, "X")
    wanted = input_size(checked_model(model))
    _check_columns(model._last_fit.columns, _columns_of(X))
    if wanted is not None and wanted != table.shape[1]:
        problem = f"the model takes {count(wanted, 'input')}, but the rows of X have"
        if _columns_of(X):
            raise ValueError(
                f"{problem} {table.shape[1]}: {_listed(X.columns)}. Make the model for "
                "len(data.columns) inputs, and read a test file with like="
            )
        raise ValueError(
            f"{problem} {table.shape[1]}. "
            "X is a list of rows, so a single example is [[x0, x1, ...]]"
        )
    return table


def examples(model: Module, X: Any, y: Any) -> tuple[Array, Array]:
    """Return X and y as arrays, if they suit the model and each other."""
    table = inputs_table(model, X)
    targets = finite_table(y, "y")
    if len(table) != len(targets):
        raise ValueError(
            f"X has {count(len(table), 'row')} and y has {len(targets):,}: give one target per row"
        )
    _check_classes(model._last_fit.classes, _classes_of(y))
    return table, targets


def remember_names(model: Module, X: Any, y: Any) -> None:
    """Keep the names of the training data in the model, to compare later data with them."""
    model._last_fit = replace(model._last_fit, columns=_columns_of(X), classes=_classes_of(y))


def _columns_of(X: Any) -> tuple[str, ...]:
    return tuple(X.columns) if isinstance(X, Rows) else ()


def _classes_of(y: Any) -> tuple[str, ...]:
    return tuple(y.classes) if isinstance(y, Labels) else ()


def _check_columns(trained: Sequence[str], given: Sequence[str]) -> None:
    """Refuse data in which a column has moved or gone, or a one-hot column is a different one.

    A column that was only renamed may pass.
    """
    if trained == given or set(trained).isdisjoint(given):
        return
    changes = _changes(trained, given)
    if len(trained) != len(given) or any(new in trained or "=" in new for new in changes):
        raise ValueError(
            f"the model was trained on the columns {_listed(trained)}, "
            f"but X has {_listed(given)}. {USE_LIKE}"
        )


def _check_classes(trained: Sequence[str], given: Sequence[str]) -> None:
    """Refuse classes that are numbered differently than in training.

    Classes that are all new are allowed, since they belong to another task.
    """
    are_related = not set(map(str.casefold, trained)).isdisjoint(map(str.casefold, given))
    if are_related and _changes(trained, given):
        raise ValueError(
            f"the model was trained on the classes {_listed(trained)}, but y has "
            f"{_listed(given)}, so the same number means another class. {USE_LIKE}"
        )


def _changes(trained: Sequence[str], given: Sequence[str]) -> list[str]:
    """Return the given names that stand where another stood in training."""
    pairs = zip(trained, given, strict=False)
    return [new for old, new in pairs if old.casefold() != new.casefold()]


def check_class_count(y: Any, n: int) -> None:
    """Warn if y names fewer classes than the n that the model tells apart.

    This check needs no record of the training, which is missing after `load` or a user's own loop.
    """
    classes = _classes_of(y)
    if 0 < len(classes) < n:
        warn(
            f"the model tells {n} classes apart, but y has only {_listed(classes)}, so their "
            f"numbers may differ from those in training. {USE_LIKE}"
        )


def _listed(names: Sequence[str]) -> str:
    return plain(", ".join(abridged(names, 13, "...")))


def check_targets(loss: Loss, n: int, targets: Array, positions: int) -> None:
    """Check all the targets of a built-in loss, for a model with n outputs."""
    for rule in rules_for(loss, n, targets.shape[1], positions):
        labels = targets.sum(axis=1, keepdims=True) if rule.of_sums else targets
        suit = rule.suits(labels)
        if not suit.all():
            i, j = np.argwhere(~suit)[0]
            raise unsuitable(loss, rule, i, targets[i, j] if positions else labels[i, j])

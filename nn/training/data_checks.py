"""Checking that data, model and loss suit each other, before any training time is spent."""

from typing import Any

import numpy as np

from engine.compiled.kernels import Array
from engine.compiled.tables import finite_table
from engine.formatting import count
from nn import losses
from nn.blocks import input_size
from nn.losses import Loss
from nn.module import Module
from nn.record.layers import checked_model


def inputs_table(model: Module, X: Any) -> Array:
    table, wanted = finite_table(X, "X"), input_size(checked_model(model))
    if wanted not in (None, table.shape[1]):
        raise ValueError(
            f"the model takes {count(wanted or 0, 'input')}, but the rows of X have "
            f"{table.shape[1]}. X is a list of rows, so a single example is [[x0, x1, ...]]"
        )
    return table


def examples(model: Module, X: Any, y: Any) -> tuple[Array, Array]:
    table, targets = inputs_table(model, X), finite_table(y, "y")
    if len(table) != len(targets):
        raise ValueError(
            f"X has {count(len(table), 'row')} and y has {len(targets):,}: give one target per row"
        )
    return table, targets


def check_targets_of(loss: Loss, n: int, y: list[float]) -> None:
    """The same, for one example."""
    if loss in losses.BUILT_IN:
        check_targets(loss, n, finite_table([y], "y"))


def check_targets(loss: Loss, n: int, targets: Array) -> None:
    """Check all the targets of a built-in loss, for a model with n outputs."""
    name = loss.__name__
    if loss is losses.cross_entropy and targets.shape[1] == 1:
        _check_labels(targets, np.isin(targets, range(n)), name, f"class numbers from 0 to {n - 1}")
        return
    if targets.shape[1] != n:
        raise ValueError(
            f"the model has {count(n, 'output')}, but each row of y has {targets.shape[1]}: "
            f"{name} needs one target per output (cross_entropy takes class numbers)"
        )
    if loss is losses.hinge:
        _check_labels(targets, np.isin(targets, (-1, 1)), name, "-1 or 1; 2 * y - 1 makes them")
    elif loss not in (losses.mse, losses.half_squared_error):
        needs = "labels from 0 to 1; (y + 1) / 2 makes them from -1 and 1"
        _check_labels(targets, (targets >= 0) & (targets <= 1), name, needs)
    if loss is losses.cross_entropy:
        sums = targets.sum(axis=1, keepdims=True)
        _check_labels(sums, abs(sums - 1) < 1e-3, name, "rows that add up to 1, or class numbers")


def _check_labels(targets: Array, suit: Any, loss: str, needs: str) -> None:
    if not suit.all():
        i, j = np.argwhere(~suit)[0]
        raise ValueError(
            f"row {i} of y gives the label {targets[i, j]:g}, but {loss} needs {needs}"
        )

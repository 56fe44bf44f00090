"""Checking that data, model and loss suit each other, before any training time is spent."""

from typing import Any

import numpy as np

from engine.compiled.kernels import Array
from engine.compiled.tables import finite_table
from engine.formatting import count
from nn.blocks import input_size
from nn.losses import Loss
from nn.module import Module
from nn.record.layers import checked_model
from nn.targets import rules_for, unsuitable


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


def check_targets(loss: Loss, n: int, targets: Array, positions: int) -> None:
    """Check all the targets of a built-in loss, for a model with n outputs."""
    for rule in rules_for(loss, n, targets.shape[1], positions):
        labels = targets.sum(axis=1, keepdims=True) if rule.of_sums else targets
        if not (suit := rule.suits(labels)).all():
            i, j = np.argwhere(~suit)[0]
            raise unsuitable(loss, rule, i, targets[i, j] if positions else labels[i, j])

"""Checking that data, model and loss suit each other, before any training time is spent."""

from typing import Any

import numpy as np

from engine import Value, ops
from engine.compiled.kernels import Array
from engine.compiled.tables import as_table
from engine.formatting import count
from engine.graph import rule_of
from nn import losses
from nn.blocks import input_size
from nn.losses import Loss
from nn.module import Module

WANT_LOGITS = (losses.bce_with_logits, losses.cross_entropy, losses.hinge)
ELEMENTWISE = (losses.half_squared_error, losses.mse, losses.binary_cross_entropy, *WANT_LOGITS)


def inputs_table(model: Module, X: Any) -> Array:
    table, wanted = _finite_table(X, "X"), input_size(model)
    if wanted not in (None, table.shape[1]):
        raise ValueError(
            f"the model takes {count(wanted or 0, 'input')}, but the rows of X have "
            f"{table.shape[1]}. X is a list of rows, so a single example is [[x0, x1, ...]]"
        )
    return table


def examples(model: Module, X: Any, y: Any) -> tuple[Array, Array]:
    table, targets = inputs_table(model, X), _finite_table(y, "y")
    if len(table) != len(targets):
        raise ValueError(
            f"X has {count(len(table), 'row')} and y has {len(targets):,}: give one target per row"
        )
    return table, targets


def _finite_table(data: Any, name: str) -> Array:
    table = as_table(data, name)
    if not table.size:
        raise ValueError(f"{name} is empty: it needs at least one example")
    if not np.isfinite([table.min(), table.max()]).all():
        i, j = np.argwhere(~np.isfinite(table))[0]
        column = repr(data.columns[j]) if hasattr(data, "columns") else j
        raise ValueError(
            f"{name} holds {table[i, j]} in row {i}, column {column}: drop that row, or fill it in"
        )
    return table


def targets_for(loss: Loss, outputs: list[Value], targets: Array) -> Array:
    """The targets as the loss takes them, given the model's outputs for some example."""
    if not callable(loss):
        raise TypeError(f"loss must be a function, such as mse or cross_entropy, not {loss!r}")
    if loss not in ELEMENTWISE:
        return targets
    _check_head(loss, outputs[0])
    name, n = loss.__name__, len(outputs)
    if loss is losses.cross_entropy and n == 1:
        raise ValueError(
            "cross_entropy needs an output for each class; for one, use bce_with_logits"
        )
    if loss is losses.cross_entropy and targets.shape[1] == 1:
        _check_labels(targets, np.isin(targets, range(n)), name, f"class numbers from 0 to {n - 1}")
        return np.asarray(targets == np.arange(n), dtype=float)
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
    return targets


def _check_labels(targets: Array, suit: Any, loss: str, needs: str) -> None:
    if not suit.all():
        i, j = np.argwhere(~suit)[0]
        raise ValueError(
            f"row {i} of y gives the label {targets[i, j]:g}, but {loss} needs {needs}"
        )


def _check_head(loss: Loss, out: Value) -> None:
    op = rule_of(out)
    is_softmax = op is ops.div and rule_of(out._prev[0]) is ops.exp
    if loss in WANT_LOGITS and (is_softmax or op is ops.sigmoid):
        other = ", or use binary_cross_entropy" if op is ops.sigmoid else ""
        raise ValueError(
            f"{loss.__name__} expects logits (raw scores), but the model ends in a "
            f'{"softmax" if is_softmax else "sigmoid"}: build it with output="linear"{other}'
        )
    if loss is losses.binary_cross_entropy and op is ops.weighted_sum:
        raise ValueError(
            "binary_cross_entropy expects probabilities, but the model gives raw scores: "
            'build it with output="sigmoid", or use bce_with_logits'
        )

"""Measuring each layer of a model on a data set. nn/diagnosis.py judges what is measured here."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine import Value
from engine.compiled.kernels import Array
from nn.losses import Loss
from nn.module import Module, as_list
from nn.objective import Objective, batched
from nn.recording import Firing, in_mode, watch

FLAT_BEYOND = {"sigmoid": 6.0, "tanh": 3.0}  # past this |z|, the slope is under 1% of its peak
SATURATED_SHARE = 0.9  # of the rows
GRADIENT_ROWS = 64
ROWS_AT_ONCE = 4096


@dataclass(frozen=True)
class Vitals:
    """One layer. `gradient` is the root mean square over its parameters and over examples.

    Examples are measured apart, since their mean gradient cancels to 0 in a trained network too.
    """

    activation: str
    units: int
    gradient: float
    off: float  # the share of ReLUs that is off on a typical row, which is normal
    dead: list[int]  # ReLUs that are off on every row
    saturated: list[int]
    twins: list[list[int]]  # sets of units with the same weights and bias
    feeds_next_directly: bool


def measure(
    model: Module, X: Any, y: Any, loss: Loss, compiled: bool
) -> tuple[list[Vitals], float]:
    """The vitals of each layer and the mean loss, with dropout off. The model stays as it is."""
    with in_mode(model, training=False), np.errstate(all="ignore"):
        objective = Objective(model, X, y, loss, compiled)
        layers = watch(model, as_list(objective.inputs[0].tolist()))[1]
        if not layers:
            raise ValueError("there are no layers to examine: build the model from Layer or Neuron")
        off, flat, mean_loss = _shares(objective, layers)
        squares = _squared_gradients(objective)
    vitals, start = [], 0
    for layer, following in zip(layers, [*layers[1:], []], strict=True):
        units, start = slice(start, start + len(layer)), start + len(layer)
        is_relu = np.array([firing.kind == "relu" for firing in layer])
        params = [p for firing in layer for p in firing.neuron.parameters()]
        vitals.append(
            Vitals(
                activation=layer[0].kind,
                units=len(layer),
                gradient=math.sqrt(sum(squares.get(p, 0.0) for p in params) / len(params)),
                off=float((off[units] * is_relu).mean()),
                dead=np.flatnonzero(is_relu & (off[units] == 1)).tolist(),
                saturated=np.flatnonzero(flat[units] >= SATURATED_SHARE).tolist(),
                twins=_twins(layer),
                feeds_next_directly=bool(following) and following[0].inputs == [f.a for f in layer],
            )
        )
    return vitals, mean_loss


def _shares(objective: Objective, layers: list[list[Firing]]) -> tuple[Array, Array, float]:
    """For each unit, the share of all rows on which it is off, and on which it is flat."""

    def sums_and_loss(row: list[Value]) -> list[Value]:
        loss, fired = watch(objective, row)
        return [*(firing.z for layer in fired for firing in layer), loss]

    n, width = len(objective.inputs), objective.targets.shape[1] + objective.inputs.shape[1]
    runner = batched(sums_and_loss, objective.model.parameters(), width, objective.compiled)
    limits = [FLAT_BEYOND.get(f.kind, math.inf) for layer in layers for f in layer]
    off, flat, total = np.zeros(len(limits)), np.zeros(len(limits)), 0.0
    for start in range(0, n, ROWS_AT_ONCE):
        table = runner.values(objective.blocks(slice(start, start + ROWS_AT_ONCE)))
        off += (table[:, :-1] <= 0).sum(axis=0)
        flat += (abs(table[:, :-1]) > limits).sum(axis=0)
        total += float(table[:, -1].sum())
    return off / n, flat / n, total / n


def _squared_gradients(objective: Objective) -> dict[Value, float]:
    runner, n = objective.runner(objective.model.parameters()), len(objective.inputs)
    rows = np.unique(np.linspace(0, n - 1, GRADIENT_ROWS).astype(int))
    squares = np.zeros_like(runner.gradient)
    for row in rows:
        runner.mean_gradient(objective.blocks([row]))
        squares += runner.gradient**2 / len(rows)
    return dict(zip(runner.params, squares.tolist(), strict=True))


def _twins(layer: list[Firing]) -> list[list[int]]:
    alike: dict[tuple[object, ...], list[int]] = {}
    for j, firing in enumerate(layer):
        numbers = (f"{p.data + 0.0:.9g}" for p in firing.neuron.parameters())
        alike.setdefault((firing.kind, *numbers), []).append(j)
    return [units for units in alike.values() if len(units) > 1]

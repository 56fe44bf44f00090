"""Measuring each layer of a model on a data set, for `diagnose` to judge."""

import math
from dataclasses import dataclass
from typing import Any

from engine import Value
from nn.losses import Loss
from nn.module import Module
from nn.record.layers import LayerRecord, Unit, fired_in, in_mode, one_pass

FLAT_BEYOND = {"sigmoid": 6.0, "tanh": 3.0}  # past this |z|, the slope is under 1% of its peak
SATURATED_SHARE = 0.9  # of the rows
GRADIENT_ROWS = 64
ROWS_AT_ONCE = 4096
Shares = dict[Unit, float]


@dataclass(frozen=True)
class LayerStatistics:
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
    name: str = ""  # its number or, inside a user's own module, its path


def measure(
    model: Module, X: Any, y: Any, loss: Loss, compiled: bool
) -> tuple[list[LayerStatistics], float]:
    """Each layer's statistics and the mean loss, with dropout off. The model stays as it is."""
    import numpy as np

    from nn.training.objective import Objective

    with in_mode(model, training=False), np.errstate(all="ignore"):
        objective = Objective(model, X, y, loss, compiled)
        layers = one_pass(model, objective.inputs[0].tolist())[1]
        if not layers:
            raise ValueError("there are no layers to examine: build the model from Layer or Neuron")
        off, flat, mean_loss = _shares(objective, layers)
        squares = _squared_gradients(objective)
    found = []
    for layer in layers:
        units, params = layer.units, layer.parameters
        relus = {j: off[unit] for j, unit in enumerate(units) if unit.activation == "relu"}
        outputs = [unit.a for unit in units]
        statistics = LayerStatistics(
            activation=layer.activation,
            units=len(units),
            gradient=math.sqrt(sum(squares.get(p, 0.0) for p in params) / len(params)),
            off=sum(relus.values()) / len(units),
            dead=[j for j, share in relus.items() if share == 1],
            saturated=[j for j, u in enumerate(units) if flat[u] >= SATURATED_SHARE],
            twins=_twins(layer),
            feeds_next_directly=any(other.units[0].inputs == outputs for other in layers),
            name=layer.name,
        )
        found.append(statistics)
    return found, mean_loss


def _shares(objective: Any, layers: list[LayerRecord]) -> tuple[Shares, Shares, float]:
    """For each neuron, the share of all its calls in which it is off, and in which it is flat."""
    import numpy as np

    from nn.training.objective import batched

    def sums_and_loss(row: list[Value]) -> list[Value]:
        loss, units = fired_in(objective, row)
        return [*(unit.z for unit in units), loss]

    n, width = len(objective.inputs), objective.targets.shape[1] + objective.inputs.shape[1]
    runner = batched(sums_and_loss, objective.model.parameters(), width, objective.compiled)
    units = [unit for layer in layers for calls in layer.neurons for unit in calls]
    units.sort(key=lambda unit: unit.time)
    limits = [FLAT_BEYOND.get(unit.activation, math.inf) for unit in units]
    counts, total = np.zeros((2, len(units))), 0.0
    for start in range(0, n, ROWS_AT_ONCE):
        table = runner.values(objective.blocks(slice(start, start + ROWS_AT_ONCE)))
        counts += (table[:, :-1] <= 0).sum(axis=0), (abs(table[:, :-1]) > limits).sum(axis=0)
        total += float(table[:, -1].sum())
    column = {unit: i for i, unit in enumerate(units)}
    calls = {c[0]: [column[unit] for unit in c] for layer in layers for c in layer.neurons}
    off, flat = ({u: float(row[i].mean()) / n for u, i in calls.items()} for row in counts)
    return off, flat, total / n


def _squared_gradients(objective: Any) -> dict[Value, float]:
    runner, n = objective.runner(objective.model.parameters()), len(objective.inputs)
    rows = {i * (n - 1) // (GRADIENT_ROWS - 1) for i in range(GRADIENT_ROWS)}
    squares = 0 * runner.gradient
    for row in sorted(rows):
        runner.mean_gradient(objective.blocks([row]))
        squares += runner.gradient**2 / len(rows)
    return dict(zip(runner.params, squares.tolist(), strict=True))


def _twins(layer: LayerRecord) -> list[list[int]]:
    alike: dict[tuple[object, ...], list[int]] = {}
    for j, unit in enumerate(layer.units):
        numbers = (f"{p.data + 0.0:.9g}" for p in unit.parameters)
        alike.setdefault((unit.activation, *numbers), []).append(j)
    return [units for units in alike.values() if len(units) > 1]

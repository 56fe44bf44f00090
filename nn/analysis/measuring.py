"""Measuring a model on a data set, for `diagnose` to judge."""

import math
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np

from engine import Value
from engine.compiled.kernels import Array
from engine.compiled.plain import Plain
from engine.compiled.snapshot import Snapshot
from engine.compiled.trace import CannotCompile
from nn.analysis.findings import LayerStatistics
from nn.inputs import as_list, bare_if_single, flattened, is_sequence
from nn.losses import Loss, cross_entropy
from nn.module import Module
from nn.record.layers import LayerRecord, Unit, fired_in, layers_in
from nn.training.objective import Objective

FLAT_BEYOND = {"sigmoid": 6.0, "tanh": 3.0}  # past this |z|, the slope is under 1% of its peak
SATURATED_SHARE = 0.9  # of the rows
GRADIENT_ROWS, SAMPLE_ROWS, ROWS_AT_ONCE = 64, 512, 4096


class Measurements:
    """All are taken with dropout off. They may raise an ArithmeticError on huge parameters."""

    def __init__(self, model: Module, X: Any, y: Any, loss: Loss, compiled: bool) -> None:
        self.objective = Objective(model, X, y, loss, training=False)
        self.params, self._compiled = model.parameters(), compiled
        self.state = Snapshot([model, loss])
        self.reached: dict[Value, bool] = {}  # by a gradient, for each parameter outside the layers
        self.rows, self._is_traced = len(self.objective.inputs), False

    def prepare(self) -> None:
        """Take in the model's parameters as they are now."""
        if not self._is_traced:
            self._trace()
        self._is_traced = True
        self._loss.read()
        self._all.read()

    def loss_and_gradient(self, parameters: Array) -> tuple[float, Array]:
        self._loss.theta[:] = parameters
        loss = self._loss.mean_gradient(self.objective.blocks(slice(None), self._loss))
        return loss, self._loss.gradient

    def _trace(self) -> None:
        first = self.objective.blocks([0], plain := Plain(self.objective, self.params))
        with self.state:
            self.layers = layers_in(fired_in(lambda _: plain.values(first), None)[1])
        prediction = self.objective.prediction
        self.positions = len(prediction) if is_sequence(prediction) else 0
        self.outputs = len(flattened(prediction)) // (self.positions or 1)
        self._units = [unit for layer in self.layers for calls in layer.neurons for unit in calls]
        self._units.sort(key=lambda unit: unit.time)
        self._seen = self.layers[0].units[0] if self.layers else None
        self._loss, self._all = self._runner(None), self._runner(self._sums_inputs_and_loss)

    def _runner(self, f: Any) -> Plain:
        """It runs on Values, without a warning, where it cannot be compiled."""
        with suppress(CannotCompile):
            return self.objective.runner(self.params, self._compiled, f, quiet=True)
        return self.objective.runner(self.params, False, f)

    def _sums_inputs_and_loss(self, row: list[Value]) -> list[Any]:
        loss, units = fired_in(self.objective, row)
        fired = dict(zip(_keys(units), units, strict=True))  # a pass may skip some neurons
        found = [fired.get(key) for key in _keys(self._units)]
        first = found[self._units.index(self._seen)] if self._seen else None
        inputs = (
            first.inputs if first else [math.nan] * len(self._seen.inputs if self._seen else ())
        )
        return [*(unit.z if unit else math.nan for unit in found), *inputs, loss]

    def _sample(self, size: int) -> list[int]:
        return sorted({i * (self.rows - 1) // (size - 1) for i in range(size)})

    def statistics(self) -> tuple[list[LayerStatistics], Array, float]:
        """For each layer; the size of each input as the first layer sees it; and the mean loss."""
        off, flat, sizes, loss = self._over_all_rows()
        squares, rows = np.zeros(len(self.params)), self._sample(GRADIENT_ROWS)
        for row in rows:
            self._loss.mean_gradient(self.objective.blocks([row], self._loss))
            squares += self._loss.gradient**2 / len(rows)
        square_of, found = dict(zip(self._loss.params, squares.tolist(), strict=True)), []
        in_layers = {p for layer in self.layers for p in layer.parameters}
        self.reached = {p: bool(x) for p, x in square_of.items() if p not in in_layers}
        for layer in self.layers:
            units, params = layer.units, layer.parameters
            relus = {j: off[unit] for j, unit in enumerate(units) if unit.activation == "relu"}
            outputs = [unit.a for unit in units]
            statistics = LayerStatistics(
                activation=layer.activation,
                units=len(units),
                gradient=math.sqrt(sum(square_of.get(p, 0.0) for p in params) / len(params)),
                off=sum(relus.values()) / len(units),
                dead=[j for j, share in relus.items() if share == 1],
                saturated=[j for j, unit in enumerate(units) if flat[unit] >= SATURATED_SHARE],
                twins=_identical(layer),
                feeds_next_directly=any(other.units[0].inputs == outputs for other in self.layers),
                name=layer.name,
            )
            found.append(statistics)
        return found, sizes, loss

    def _over_all_rows(self) -> tuple[dict[Unit, float], dict[Unit, float], Array, float]:
        """For each neuron, the share of its calls in which it is off, and in which it is flat."""
        limits = [FLAT_BEYOND.get(unit.activation, math.inf) for unit in self._units]
        sums, n = list[Any](), len(limits)
        for start in range(0, self.rows, ROWS_AT_ONCE):
            blocks = self.objective.blocks(slice(start, start + ROWS_AT_ONCE), self._all)
            z, inputs, loss = np.hsplit(self._all.values(blocks), [n, -1])
            sums.append([part.sum(axis=0) for part in (z <= 0, abs(z) > limits, inputs**2, loss)])
        *shares, squares, mean = (np.sum(parts, 0) / self.rows for parts in zip(*sums, strict=True))
        column = {unit: i for i, unit in enumerate(self._units)}
        calls = {c[0]: [column[unit] for unit in c] for layer in self.layers for c in layer.neurons}
        off, flat = ({u: float(row[i].mean()) for u, i in calls.items()} for row in shares)
        return off, flat, np.sqrt(squares), float(mean[0])

    def dead_at(self, parameters: Sequence[float]) -> int:
        """How many ReLUs are dead with other parameters, such as those before training."""
        self._all.theta[:] = parameters
        off = self._over_all_rows()[0]
        return sum(share == 1 and unit.activation == "relu" for unit, share in off.items())

    def is_downhill(self, parameters: Sequence[float], rate: float) -> bool:
        """Whether a step of gradient descent from these parameters lowers the loss."""
        runner = self._loss
        blocks, runner.theta[:] = (
            self.objective.blocks(self._sample(SAMPLE_ROWS), runner),
            parameters,
        )
        with suppress(ArithmeticError, ValueError):
            before = runner.mean_gradient(blocks)
            runner.theta -= rate * runner.gradient
            return bool(runner.values(blocks).mean() <= before)
        return False

    @cached_property
    def constant_loss(self) -> float:
        """The lowest loss of a model that ignores its inputs. For each usual loss, the best
        output is the mean target, or its logit, log, sign or median."""
        targets, loss = self.objective.targets, self.objective.loss
        if self.positions:  # the entropy of the classes, with the weight that the loss gives each
            is_real = targets >= 0
            weights = (is_real / is_real.sum(axis=1, keepdims=True).clip(1))[is_real] / len(targets)
            shares = np.unique(targets[is_real], return_inverse=True)[1]
            return -math.fsum(p * math.log(p) for p in np.bincount(shares, weights).tolist())
        is_class = self.outputs > 1 and targets.shape[1] == 1
        mean = (targets == np.arange(self.outputs) if is_class else targets).mean(axis=0)
        p = mean.clip(1e-9, 1 - 1e-9)
        guesses = [mean, np.log(p / (1 - p)), np.log(p), np.sign(mean), np.median(targets, axis=0)]
        rows, counts = np.unique(targets, axis=0, return_counts=True)
        if len(rows) > SAMPLE_ROWS:
            rows = np.repeat(rows, counts, axis=0)[self._sample(SAMPLE_ROWS)]
            counts = np.ones(len(rows), dtype=int)
        found = []
        for guess in [np.log(p)] if loss is cross_entropy else guesses:
            with suppress(ArithmeticError, ValueError, TypeError, LookupError):
                output = bare_if_single(as_list(guess.tolist()))
                each = [self.objective.loss_of(output, row).data for row in rows.tolist()]
                found.append(float(np.average(each, weights=counts)))
        return min(found, default=math.nan)


def _keys(units: Sequence[Unit]) -> list[tuple[int, int]]:
    """What tells a call from the others in every pass: its neuron, and which call of it it is."""
    calls, keys = Counter[int](), []
    for unit in units:
        calls[neuron := id(unit.weights)] += 1
        keys.append((neuron, calls[neuron]))
    return keys


def _identical(layer: LayerRecord) -> list[list[int]]:
    alike: dict[tuple[object, ...], list[int]] = {}
    for j, unit in enumerate(layer.units):
        numbers = (f"{p.data + 0.0:.9g}" for p in unit.parameters)
        alike.setdefault((unit.activation, *numbers), []).append(j)
    return [units for units in alike.values() if len(units) > 1]

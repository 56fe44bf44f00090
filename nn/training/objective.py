"""A model and its loss as one function of a row of numbers, which is what the engine can batch."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from engine import Value
from engine.compiled.batch import Compiled
from engine.compiled.kernels import Array
from engine.compiled.plain import Plain
from engine.compiled.snapshot import Snapshot
from engine.compiled.trace import CannotCompile, Traced, extra_input
from engine.graph import setting
from nn.dropout import mask_source
from nn.inputs import as_list, is_sequence
from nn.losses import BUILT_IN, Loss, check_head
from nn.module import Module
from nn.record.layers import switched
from nn.training.data_checks import check_targets, examples

MOST_LABELS = 100  # more different targets than this are no class labels


class Objective:
    """A row holds the targets and then the inputs.

    A trace asks for more inputs before those: a mask for each dropout. `blocks` supplies them.
    """

    def __init__(self, model: Module, X: Any, y: Any, loss: Loss, *, training: bool) -> None:
        self.inputs, self.targets = examples(model, X, y)
        if not callable(loss):
            raise TypeError(f"loss must be a function, such as mse or cross_entropy, not {loss!r}")
        self.model, self.loss, self.training = model, loss, training
        self.modules, self.generator = model.modules(), np.random.default_rng(0)
        self.prediction: Any = None  # of the last call
        self._checked_shape = 0, 0
        self._width = self.targets.shape[1] + self.inputs.shape[1]
        self._drop_rates: list[float] = []

    def runner(
        self, params: Iterable[Value], compiled: bool, f: Any = None, **options: bool
    ) -> Plain:
        """What runs the objective or f, a function that calls it, on a table."""
        if not compiled:
            return Plain(f or self, params)
        try:
            runner = Compiled(f or self, params, self._width, [self.model, self.loss], **options)
        except CannotCompile:
            self._try_rows([0])  # an error that plain numbers give too is the one to show
            raise
        if runner.is_compiled and self.loss not in BUILT_IN:  # it cannot check a traced target
            _, rows = np.unique(self.targets, axis=0, return_index=True)
            extremes = [*self.targets.argmin(axis=0), *self.targets.argmax(axis=0)]
            self._try_rows(rows if len(rows) <= MOST_LABELS else extremes[:MOST_LABELS])
        return runner

    def _try_rows(self, rows: Any) -> None:
        def losses(x: list[Value]) -> list[Value]:
            prediction = self.model(x)
            return [self.loss_of(prediction, self.targets[row].tolist()) for row in rows]

        state, mode = Snapshot([self.model, self.loss]), switched(self.modules, self.training)
        with state, mode, setting(mask_source, lambda p: 1.0), suppress(OverflowError):
            Plain(losses, []).values([self.inputs[:1]])

    def blocks(self, rows: Any, runner: Plain) -> Sequence[Array]:
        """The columns of some rows."""
        if isinstance(rows, slice):
            blocks = [self.targets[rows], self.inputs[rows]]
        else:
            blocks = [self.targets.take(rows, 0), self.inputs.take(rows, 0)]  # faster than [rows]
        if runner.is_compiled and self._drop_rates:
            rates = np.array(self._drop_rates)
            kept = self.generator.random((len(blocks[0]), len(rates))) >= rates
            blocks.insert(0, kept / (1 - rates))
        return blocks

    def __call__(self, row: list[Value]) -> Value:
        start, first_input = len(row) - self._width, len(row) - self.inputs.shape[1]
        is_traced, masks = isinstance(row[0], Traced), iter(row[:start])
        if is_traced:
            self._drop_rates = []

        def mask(p: float) -> Value | float:
            if is_traced:
                self._drop_rates.append(p)
                return extra_input()
            return next(masks) if start else (self.generator.random() >= p) / (1 - p)

        with setting(mask_source, mask), switched(self.modules, self.training):
            prediction = self.model(row[first_input:])
            target: list[Any] = row[start:first_input]
            return self.loss_of(prediction, target if is_traced else [v.data for v in target])

    def loss_of(self, prediction: Any, target: list[Any]) -> Value:
        self.prediction = prediction
        if self.loss in BUILT_IN:
            positions = len(prediction) if is_sequence(prediction) else 0
            outputs = as_list(prediction[0] if positions else prediction, "yhat")
            if (positions, len(outputs)) != self._checked_shape:
                check_head(self.loss, outputs)
                check_targets(self.loss, len(outputs), self.targets, positions)
                self._checked_shape = positions, len(outputs)
            prediction = prediction if positions else outputs
        target = [int(t) if isinstance(t, float) and t.is_integer() else t for t in target]
        loss = self.loss(prediction, target[0] if len(target) == 1 else target)
        if not isinstance(loss, Value):
            raise TypeError(f"a loss must return one Value, not a {type(loss).__name__}")
        return loss

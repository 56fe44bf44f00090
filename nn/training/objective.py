"""A model and its loss as one function of a row of numbers, which is what the engine can batch."""

from collections.abc import Iterable, Sequence, Sized
from contextlib import suppress
from typing import Any

import numpy as np

from engine import Value
from engine.compiled.batch import Compiled
from engine.compiled.kernels import Array
from engine.compiled.plain import Plain
from engine.compiled.snapshot import Snapshot
from engine.compiled.trace import CannotCompile, Traced, extra_input
from engine.compiled.undo import undone
from engine.graph import setting
from nn.dropout import mask_source
from nn.losses import BUILT_IN, Loss
from nn.module import Module
from nn.record.layers import switched
from nn.support.inputs import as_list, is_sequence
from nn.training.data_checks import check_targets, examples
from nn.training.heads import check_head

MAX_LABELS = 100  # more different targets than this are no class labels


class Objective:
    """The loss of a model as a function of one row, which holds the targets and then the inputs.

    A compiled objective takes more numbers at the front of the row: a mask for each dropout.
    `blocks` supplies them.
    """

    def __init__(self, model: Module, X: Any, y: Any, loss: Loss, *, training: bool) -> None:
        self.inputs, self.targets = examples(model, X, y)
        if not callable(loss):
            raise TypeError(f"loss must be a function, such as mse or cross_entropy, not {loss!r}")
        self.model = model
        self.loss = loss
        self.training = training
        self.modules = model.modules()
        self.generator = np.random.default_rng(0)
        self.prediction: Any = None  # the model's output in the last call
        self._X = X if isinstance(X, Sized) else self.inputs  # an iterator can be read only once
        self._y = y if isinstance(y, Sized) else self.targets
        self._checked_shape = 0, 0  # the positions and outputs that the targets are known to suit
        self._width = self.targets.shape[1] + self.inputs.shape[1]
        self._drop_rates: list[float] = []

    def read_data_again(self) -> None:
        """Take in any change that the user's code has made to her X and y."""
        if isinstance(self._X, np.ndarray) and isinstance(self._y, np.ndarray):
            return  # the tables are the user's own arrays, so they have any changes already
        inputs, targets = examples(self.model, self._X, self._y)
        if (inputs.shape[1], targets.shape[1]) != (self.inputs.shape[1], self.targets.shape[1]):
            raise ValueError("the rows of X or y changed their length in training: start a new run")
        positions, outputs = self._checked_shape
        if outputs and not np.array_equal(targets, self.targets):
            check_targets(self.loss, outputs, targets, positions)
        self.inputs = inputs
        self.targets = targets

    def runner(
        self, params: Iterable[Value], compiled: bool, f: Any = None, **options: bool
    ) -> Plain:
        """Return a runner, which computes the objective on many rows at a time.

        If `f` is given, the runner computes f instead. The last output of f must be the loss.
        """
        if not compiled:
            return Plain(f or self, params)
        try:
            runner = Compiled(f or self, params, self._width, [self.model, self.loss], **options)
        except CannotCompile:
            self._losses_on_values([0])  # an error that plain numbers give too is the one to show
            raise
        if runner.is_compiled and self.loss not in BUILT_IN:
            self._compare_with_values(runner)
        return runner

    def refresh(self, runner: Plain) -> None:
        """Bring a runner up to date, after the user's code has run."""
        if isinstance(runner, Compiled) and runner.is_as_compiled():
            runner.read()
        else:
            self.modules = self.model.modules()
            runner.refresh()

    def _compare_with_values(self, runner: Compiled) -> None:
        """Check that the user's own loss gives the same numbers compiled as it does on Values.

        Such a loss may check its targets or test their type, so it is tried on real targets. If the
        numbers differ, the runner goes back to Values.
        """
        _, rows = np.unique(self.targets, axis=0, return_index=True)
        if len(rows) > MAX_LABELS:
            rows = np.concatenate([self.targets.argmin(axis=0), self.targets.argmax(axis=0)])
            rows = rows[:MAX_LABELS]
        expected = self._losses_on_values(rows)
        if expected is None:
            return
        masks = np.ones((len(rows), len(self._drop_rates)))
        inputs = self.inputs[:1].repeat(len(rows), axis=0)
        found = runner.replayed([masks, self.targets[rows], inputs])
        if found is not None and not np.allclose(found[:, -1], expected, 1e-6, equal_nan=True):
            runner.use_values("the loss acts differently in a trace, as after a test of type")

    def _losses_on_values(self, rows: Any) -> Array | None:
        """Return the loss of the first input with the target of each row, or None on overflow."""

        def losses(x: list[Value]) -> list[Value]:
            prediction = self.model(x)
            return [self.loss_of(prediction, self.targets[row].tolist()) for row in rows]

        with (
            undone(Snapshot([self.model, self.loss])),
            switched(self.modules, self.training),
            setting(mask_source, lambda p: 1.0),
            suppress(OverflowError),
        ):
            found: Array = Plain(losses, []).values([self.inputs[:1]])[0]
            return found
        return None

    def blocks(self, rows: Any, runner: Plain) -> Sequence[Array]:
        """Return some rows of the data as arrays side by side: any dropout masks, y, then X."""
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
        first_target = len(row) - self._width
        first_input = len(row) - self.inputs.shape[1]
        masks = iter(row[:first_target])
        is_traced = isinstance(row[0], Traced)
        if is_traced:
            self._drop_rates = []

        def mask(p: float) -> Value | float:
            if is_traced:
                self._drop_rates.append(p)
                return extra_input()
            if first_target:
                return next(masks)
            is_kept = self.generator.random() >= p
            return is_kept / (1 - p)  # 0 if the unit is dropped

        with setting(mask_source, mask), switched(self.modules, self.training):
            prediction = self.model(row[first_input:])
            target: list[Any] = row[first_target:first_input]
            return self.loss_of(prediction, target if is_traced else [v.data for v in target])

    def loss_of(self, prediction: Any, target: list[Any]) -> Value:
        """Return the loss of one prediction. Targets that are whole numbers are passed as ints."""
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

"""A model and its loss as one function of a row of numbers, which is what the engine can batch."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from engine import Value
from engine.compiled.batch import Compiled
from engine.compiled.kernels import Array
from engine.compiled.plain import Plain
from engine.compiled.trace import Traced
from engine.graph import setting
from nn.dropout import mask_source
from nn.inputs import as_list
from nn.losses import Loss
from nn.module import Module
from nn.training.data_checks import examples, targets_for

MOST_LABELS = 100  # more different targets than this are no class labels


def batched(
    f: Callable[[list[Value]], Any], params: Iterable[Value], width: int, compiled: bool
) -> Plain:
    return Compiled(f, params, width) if compiled else Plain(f, params)


class Objective:
    """A row holds the targets, then the dropout masks, then the inputs."""

    def __init__(self, model: Module, X: Any, y: Any, loss: Loss, compiled: bool) -> None:
        self.model, self.loss, self.compiled = model, loss, compiled
        self.inputs, targets = examples(model, X, y)
        drop_rates: list[float] = []

        def note_and_keep(p: float) -> float:
            drop_rates.append(p)
            return 1.0

        with setting(mask_source, note_and_keep):
            prediction = model(as_list(self.inputs[0].tolist()))
        self.targets = targets_for(loss, as_list(prediction), targets)
        if self.targets.shape[1] == 1 and len(labels := np.unique(self.targets)) <= MOST_LABELS:
            for label in labels.tolist():  # a loss can check a plain label, but not a traced one
                with suppress(OverflowError):
                    loss(prediction, _plain(label))
        self.drop_rates = np.array(drop_rates)

    def runner(self, params: Iterable[Value]) -> Plain:
        width = self.targets.shape[1] + len(self.drop_rates) + self.inputs.shape[1]
        return batched(self, params, width, self.compiled)

    def blocks(self, rows: Any, generator: np.random.Generator | None = None) -> Sequence[Array]:
        """The columns of some rows, with fresh masks from the generator if there is dropout."""
        targets, inputs = self.targets[rows], self.inputs[rows]
        if generator is None or not len(self.drop_rates):
            return targets, inputs
        kept = generator.random((len(inputs), len(self.drop_rates))) >= self.drop_rates
        return targets, kept / (1 - self.drop_rates), inputs

    def __call__(self, row: list[Value]) -> Value:
        n, first_input = self.targets.shape[1], len(row) - self.inputs.shape[1]
        target: list[Any] = row[:n]
        if not isinstance(row[0], Traced):  # plain numbers, which a loss may index or branch with
            target = [_plain(v.data) for v in target]
        masks = iter(row[n:first_input])
        with setting(mask_source, lambda p: next(masks)):
            prediction = self.model(row[first_input:])
        loss = self.loss(prediction, target[0] if n == 1 else target)
        if not isinstance(loss, Value):
            raise TypeError(f"a loss must return one Value, not a {type(loss).__name__}")
        return loss


def _plain(x: float) -> float:
    return int(x) if float(x).is_integer() else x

"""fit and predict. NumPy loads when one of them is first called."""

from __future__ import annotations

import math
import random
import sys
import warnings
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from engine.text import Printable, count, number
from nn.init import Seed, generator
from nn.losses import Loss
from nn.module import Module, check_count
from nn.progress import Progress
from nn.recording import in_mode

if TYPE_CHECKING:
    from engine.compiled.kernels import Array


@dataclass(repr=False)
class History(Printable):
    """`loss` has the mean loss of each whole epoch; `stopped` says why it ended early."""

    loss: list[float] = field(default_factory=list)
    updates: int = 0
    stopped: str = ""

    def lines(self) -> list[str]:
        line = f"{count(len(self.loss), 'epoch')}, {count(self.updates, 'update')}"
        if self.loss:
            line += f": loss {number(self.loss[0])} -> {number(self.loss[-1])}"
        return [line, self.stopped] if self.stopped else [line]


def fit(
    model: Module,
    X: Any,
    y: Any,
    *,
    loss: Loss,
    optimizer: Any,
    epochs: int,
    batch_size: int | None = None,
    seed: Seed = None,
    progress: bool = True,
    compiled: bool = True,
) -> History:
    """Train on shuffled batches (by default, one of all rows), with dropout switched on."""
    import numpy as np

    from nn.descent import Descent
    from nn.objective import Objective

    history, epochs = History(), check_count("epochs", epochs, least=0)
    shuffler = np.random.default_rng((generator(seed) or random).getrandbits(64))
    with in_mode(model, training=True), np.errstate(all="ignore"):
        objective = Objective(model, X, y, loss, compiled)
        size = check_count(
            "batch_size", len(objective.inputs) if batch_size is None else batch_size
        )
        descent, mean, epoch = Descent(objective, optimizer), 0.0, 0
        bar = Progress(epochs, progress)
        try:
            for epoch in range(1, epochs + 1):
                mean = descent.epoch(size, shuffler, bar, epoch - 1)
                if math.isnan(mean):
                    break
                history.loss.append(mean)
        except KeyboardInterrupt:
            history.stopped = f"Interrupted in epoch {epoch}. The model keeps what it has learned."
        finally:
            stayed_finite = descent.finish() and not math.isnan(mean)
            bar.close()
    history.updates = descent.updates
    if not stayed_finite:
        history.stopped = (
            f"The loss stopped being finite in epoch {epoch}, so training ended with the last "
            "finite parameters. Try a smaller learning rate, or scale the data to about -1 to 1."
        )
        warnings.warn(history.stopped, RuntimeWarning, stacklevel=2)
    elif history.stopped:
        print(history.stopped, file=sys.stderr)
    return history


def predict(model: Module, X: Any, *, compiled: bool = True) -> Array:
    """The model's outputs for each row, with dropout off: a flat array if it has one output."""
    from nn.data import inputs_table
    from nn.objective import batched

    with in_mode(model, training=False):
        table = inputs_table(model, X)
        outputs = batched(model, model.parameters(), table.shape[1], compiled).values([table])
    return outputs[:, 0] if outputs.shape[1] == 1 else outputs

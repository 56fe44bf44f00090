"""fit and predict. NumPy loads when one of them is first called."""

from __future__ import annotations

import math
import random
import sys
import warnings
from typing import TYPE_CHECKING, Any

from nn.init import Seed, generator
from nn.inputs import check_count
from nn.losses import Loss
from nn.module import Module
from nn.record.layers import in_mode
from nn.training.history import History
from nn.training.progress import Progress

if TYPE_CHECKING:
    from engine.compiled.kernels import Array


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

    from nn.training.loop import Descent
    from nn.training.objective import Objective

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
    from nn.training.data_checks import inputs_table
    from nn.training.objective import batched

    with in_mode(model, training=False):
        table = inputs_table(model, X)
        outputs = batched(model, model.parameters(), table.shape[1], compiled).values([table])
    return outputs[:, 0] if outputs.shape[1] == 1 else outputs

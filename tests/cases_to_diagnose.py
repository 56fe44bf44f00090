"""Broken and healthy training runs, and the run of a student who follows a remedy.

benchmarks/diagnose.py uses `Run` for many more of them.
"""

import random
import warnings
from dataclasses import dataclass, replace

import numpy as np

import chalkgrad as c


def moons(seed):
    return c.datasets.moons(100, noise=0.15, seed=seed)


def noisy(seed):
    return c.datasets.moons(30, noise=0.45, seed=seed)


def circles(seed):
    return c.datasets.circles(seed=seed)


def blobs(seed):
    return c.datasets.blobs(seed=seed)


def in_grams(seed):
    X, y = moons(seed)
    return [[a, 1000 * b + 3000] for a, b in X], y


def curve(seed):
    source = random.Random(seed)
    X = [[source.uniform(-2, 2), source.uniform(-2, 2)] for _ in range(100)]
    return X, [a * a + b + source.gauss(0, 0.1) for a, b in X]


@dataclass(frozen=True)
class Run:
    """The settings of a training run. The defaults make a healthy one."""

    data: object = moons
    sizes: tuple = (16, 1)
    activation: str = "relu"
    init: object = "he"
    output: str = "linear"
    gain: float = 1.0  # the first weights are multiplied by it
    bias: float = 0.0  # of each neuron in the first layer
    dropout: float = 0.0
    loss: object = c.bce_with_logits
    optimizer: object = c.SGD
    lr: float = 0.3
    weight_decay: float | None = None
    epochs: int = 300
    batch_size: int | None = None
    scale_inputs: bool = False
    scale_targets: bool = False
    seed: int | None = None  # of the weights, if it is not that of the data
    validates: bool = True

    def trained(self, seed):
        """The model, its data and its history."""
        X, y = self.data(seed)
        X_held, y_held = self.data(seed + 1000)  # another sample of the same kind
        if self.scale_targets:
            y, y_held = ((np.array(part) - np.mean(y)) / np.std(y) for part in (y, y_held))
        model = self._untrained_model(X, seed)
        decay = {} if self.weight_decay is None else {"weight_decay": self.weight_decay}
        with warnings.catch_warnings(action="ignore"):
            history = c.fit(
                model, X, y, loss=self.loss, epochs=self.epochs, batch_size=self.batch_size,
                optimizer=self.optimizer(model.parameters(), self.lr, **decay), seed=seed,
                progress=False, validation=(X_held, y_held) if self.validates else None,
            )  # fmt: skip
        return model, X, y, history

    def diagnosis(self, seed, **options):
        model, X, y, history = self.trained(seed)
        return c.diagnose(model, X, y, loss=self.loss, history=history, **options)

    def following(self, remedy):
        """The run with the first thing that the remedy says to try."""
        changes = dict(remedy.changes)
        if "hidden" in changes:
            changes["sizes"] = (*changes.pop("hidden"), self.sizes[-1])
        if "optimizer" in changes:
            changes["optimizer"] = getattr(c, changes["optimizer"])
        if "init" in changes:
            changes |= {"gain": 1.0, "bias": 0.0}
        return replace(self, **changes)

    def _untrained_model(self, X, seed):
        model = c.MLP(
            len(X[0]), self.sizes, activation=self.activation, output=self.output, init=self.init,
            dropout=self.dropout, seed=seed if self.seed is None else self.seed,
        )  # fmt: skip
        for p in model.parameters():
            p.data *= self.gain
        for neuron in model.layers[0].neurons:
            neuron.b.data = self.bias
        if self.scale_inputs:
            return c.Sequential(c.Standardize(X), model)
        return model


QUICK = {"batch_size": 10, "epochs": 60}
DEEP = {"sizes": (12,) * 7 + (1,), "activation": "sigmoid", "init": "glorot"}
# Each broken run follows the kind of finding that names its cause.
BROKEN = {
    "diverges": ("diverged", Run(curve, loss=c.mse, lr=5, activation="leaky_relu")),
    "kills its ReLUs": ("diverged", Run(loss=c.mse, lr=2, sizes=(16, 16, 1))),
    "SGD at 50": ("diverged", Run(lr=50, batch_size=10, epochs=60)),
    "oscillates": ("diverged", Run(curve, loss=c.mse, activation="tanh", lr=0.25, **QUICK)),
    "Adam at 3": ("diverged", Run(optimizer=c.Adam, lr=3, sizes=(16, 16, 1), **QUICK)),
    "rate too low": ("slow", Run(circles, lr=1e-5)),
    "no hidden layer": ("chance", Run(circles, sizes=(1,))),
    "overfits": ("overfitting", Run(noisy, (32, 32, 1), optimizer=c.Adam, lr=0.01, epochs=600)),
    "unscaled": ("unscaled", Run(in_grams)),
    "unscaled, tanh": ("unscaled", Run(in_grams, activation="tanh", optimizer=c.Adam, lr=0.02)),
    "dead from the start": ("dead", Run(bias=-9, optimizer=c.Adam, lr=0.05)),
    "deep sigmoid": ("vanishing", Run(lr=0.02, **DEEP)),
    "equal weights": ("identical", Run(activation="tanh", init=0.5)),
}  # fmt: skip
HEALTHY = {
    "SGD": Run(),
    "slow SGD": Run(lr=0.03, activation="sigmoid", init="glorot"),
    "small batches": Run(lr=0.1, batch_size=4, epochs=40),
    "Adam": Run(optimizer=c.Adam, lr=0.01, sizes=(16, 16, 1), epochs=100),
    "Adam in batches": Run(optimizer=c.Adam, lr=0.01, batch_size=16, epochs=60, init="uniform"),
    "dropout": Run(dropout=0.5, optimizer=c.Adam, lr=0.01),
    "dropout with SGD": Run(dropout=0.5, lr=0.1, batch_size=20, epochs=100),
    "three classes": Run(blobs, (8, 3), "tanh", "glorot", loss=c.cross_entropy),
    "regression": Run(curve, loss=c.mse, lr=0.02, batch_size=10, epochs=60),
    "standardized": Run(in_grams, scale_inputs=True),
    "circles": Run(circles, optimizer=c.AdamW, lr=0.02),
}

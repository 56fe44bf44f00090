"""Broken and healthy training runs, and a student who follows the first advice.

benchmarks/diagnose.py runs them over many seeds.
"""

import random
import re
import warnings
from dataclasses import dataclass, replace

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
    data: object = moons
    sizes: tuple = (16, 1)
    activation: str = "relu"
    init: object = "he"
    bias: float = 0.0
    dropout: float = 0.0
    loss: object = c.bce_with_logits
    optimizer: object = c.SGD
    lr: float = 0.3
    epochs: int = 300
    batch_size: int | None = None
    standardize: bool = False

    def diagnosis(self, seed):
        X, y = self.data(seed)
        options = {"activation": self.activation, "init": self.init, "dropout": self.dropout}
        model = c.MLP(2, self.sizes, seed=seed, **options)
        for neuron in model.layers[0].neurons:
            neuron.b.data = self.bias
        model = c.Sequential(c.Standardize(X), model) if self.standardize else model
        with warnings.catch_warnings(action="ignore"):
            history = c.fit(
                model, X, y, loss=self.loss, optimizer=self.optimizer(model.parameters(), self.lr),
                epochs=self.epochs, batch_size=self.batch_size, seed=seed, progress=False,
                validation=self.data(seed + 1000),
            )  # fmt: skip
        return c.diagnose(model, X, y, loss=self.loss, history=history)

    def following(self, remedy):
        """The run with the first thing that the remedy says to try."""
        first = re.split(r"(?<!model), |\. ", remedy)[0]
        changes = {
            "Standardize": lambda: {"standardize": True},
            "Adam": lambda: {"optimizer": c.Adam},
            "lr=": lambda: {"lr": float(re.search(r"lr=(\d[\d.e-]*\d|\d)", first)[1])},
            "epochs=": lambda: {"epochs": int(first.partition("=")[2])},
            "init=": lambda: {"init": re.search(r'init="(\w+)"', first)[1]},
            "relu": lambda: {"activation": re.search(r"\w*relu", first)[0]},
            "hidden layer": lambda: {"sizes": (16, *self.sizes)},
        }
        made = [change().items() for words, change in changes.items() if words in first]
        return replace(self, **dict(item for items in made for item in items))


QUICK = {"batch_size": 10, "epochs": 60}
DEEP = {"sizes": (12,) * 7 + (1,), "activation": "sigmoid", "init": "glorot"}
BROKEN = {
    "diverges": ("diverged", Run(curve, loss=c.mse, lr=5, activation="leaky_relu")),
    "kills its ReLUs": ("diverged", Run(loss=c.mse, lr=2, sizes=(16, 16, 1))),
    "SGD at 50": ("diverged", Run(lr=50, batch_size=10, epochs=60)),
    "oscillates": ("diverged", Run(curve, loss=c.mse, activation="tanh", lr=0.25, **QUICK)),
    "Adam at 3": ("diverged", Run(optimizer=c.Adam, lr=3, sizes=(16, 16, 1), **QUICK)),
    "rate too low": ("chance", Run(circles, lr=1e-5)),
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
    "standardized": Run(in_grams, standardize=True),
    "circles": Run(circles, optimizer=c.AdamW, lr=0.02),
}


def outcome(name, seed):
    """Whether the first finding is the cause, and whether following its advice cures the run."""
    cause, run = BROKEN[name]
    found = run.diagnosis(seed).findings
    if not found:
        return False, False
    return found[0].kind == cause, bool(run.following(found[0].remedy).diagnosis(seed))

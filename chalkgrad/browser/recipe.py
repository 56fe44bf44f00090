"""From the Train view's settings to a Trainer, and to Python code that makes the same one."""

import math
from collections.abc import Callable
from pathlib import Path
from statistics import fmean, pstdev
from typing import Any

import nn
from chalkgrad.browser.fields import FieldError, choice_in, number_in, whole_in
from nn import datasets

DATA = ("moons", "circles", "xor", "spirals", "blobs", "wave")
FEATURES: dict[str, tuple[str, str, Callable[[float, float], float]]] = {  # label, code, function
    "x1": ("x₁", "x1", lambda x1, x2: x1),
    "x2": ("x₂", "x2", lambda x1, x2: x2),
    "x1x1": ("x₁²", "x1 * x1", lambda x1, x2: x1 * x1),
    "x2x2": ("x₂²", "x2 * x2", lambda x1, x2: x2 * x2),
    "x1x2": ("x₁x₂", "x1 * x2", lambda x1, x2: x1 * x2),
    "sin1": ("sin πx₁", "sin(pi * x1)", lambda x1, x2: math.sin(math.pi * x1)),
    "sin2": ("sin πx₂", "sin(pi * x2)", lambda x1, x2: math.sin(math.pi * x2)),
}
CHOICES = {
    "activation": ("tanh", "relu", "leaky_relu", "sigmoid", "linear"),
    "init": ("glorot", "he", "uniform", "equal"),
    "optimizer": ("SGD", "Adam", "AdamW"),
}
MOST_LAYERS, MOST_UNITS, MOST_ROWS, MOST_COLUMNS, MOST_CLASSES = 6, 8, 2000, 8, 8
Settings = dict[str, str]


class Recipe:
    """Each step of the set-up also adds its line to `code`."""

    def __init__(self, settings: Settings, file: Path | None) -> None:
        self.settings, self.seed = settings, whole_in(settings["seed"], "seed", 0, 10**9)
        self.code = ["from math import pi, sin", "", "from chalkgrad import *", ""]
        self.notes: list[str] = []
        self.classes: list[str] = []  # empty for a regression
        self.target = settings["target"] if file else "y"
        self.X, self.y = self._own_data(file) if file else self._built_in_data()
        rows = list(range(len(self.y)))
        self.training, self.held = rows, list[int]()
        if share := number_in(settings["held"], "held", 0, 0.9):
            (self.training, _), (self.held, _) = datasets.split(rows, rows, share, self.seed)
            self.code += [f"(X, y), (X_held, y_held) = datasets.split(X, y, {share}, {self.seed})"]
        self._choose_features()
        self.scaling = nn.Standardize(self.part(self.training)[0]) if file else None
        self.trainer = self._trainer()

    def _built_in_data(self) -> tuple[Any, Any]:
        name = choice_in(self.settings["data"], "data", DATA)
        n = whole_in(self.settings["points"], "points", 10, MOST_ROWS)
        noise = number_in(self.settings["noise"], "noise", 0, 1)
        X, y = getattr(datasets, name)(n, noise=noise, seed=self.seed)
        self.code += [f"X, y = datasets.{name}({n}, noise={noise}, seed={self.seed})"]
        self.classes = [] if name == "wave" else [f"class {k}" for k in sorted(set(y))]
        self.columns = ["x₁", "x₂"][: len(X[0])]
        return X, y

    def _own_data(self, file: Path) -> tuple[Any, Any]:
        table = datasets.read_csv(file, target := self.settings["target"])
        self.code += [f"X, y = datasets.read_csv({file.name!r}, {target!r})"]
        X, y, labels = table.X, list(table.y), sorted(set(table.y))
        if len(y) > MOST_ROWS or len(table.columns) > MOST_COLUMNS:
            raise ValueError(
                f"{file.name} has {len(y):,} rows and {len(table.columns)} inputs, and the limits "
                f"here are {MOST_ROWS:,} and {MOST_COLUMNS}. Keep fewer, or use fit in Python"
            )
        if len(labels) == 1 or len(table.classes) > MOST_CLASSES:
            raise ValueError(
                f"{target!r} has {len(labels)} class(es), and needs 2 to {MOST_CLASSES}"
            )
        self.columns = table.columns
        self.notes += ["Each input is standardized to mean 0 and deviation 1."]
        if self.columns[2:]:
            self.notes += ["The maps show the first two columns, with the others at their mean."]
        if len(labels) <= MOST_CLASSES and all(isinstance(t, int) for t in labels):
            self.classes = table.classes or [f"{target} = {label}" for label in labels]
            self.code += [] if table.classes else [f"y = [{labels}.index(t) for t in y]"]
            return X, [labels.index(t) for t in y]
        mean, spread = fmean(y), pstdev(y)
        self.target += ", standardized"
        self.code += [f"y = [(t - {mean}) / {spread} for t in y]"]
        self.notes += [f"The network predicts ({target} − {mean:.4g}) / {spread:.4g}."]
        return X, [(t - mean) / spread for t in y]

    def _choose_features(self) -> None:
        typed = filter(None, self.settings["features"].split(","))
        chosen = [choice_in(name, "features", FEATURES) for name in dict.fromkeys(typed)]
        self._features = [FEATURES[k] for k in chosen if self.columns[1:] or "2" not in k]
        if not self._features:
            raise FieldError("the network needs at least one input: tick x₁", "features")
        for i, (label, code, _) in enumerate(self._features):
            if "sin" in code and all(abs(self.features(row)[i]) < 1e-6 for row in self.X):
                raise FieldError(f"{label} is 0 for every whole number: untick it", "features")
        own = dict(zip(("x₁", "x₂"), self.columns, strict=False))
        self.inputs = [own.get(label, label) for label, _, _ in self._features] + self.columns[2:]
        names = ["x1,", "x1, x2", "x1, x2, *others"][min(len(self.columns), 3) - 1]
        made = ", ".join([code for _, code, _ in self._features] + ["*others"] * ("*" in names))
        for X in ["X", "X_held"][: 1 + bool(self.held)] if made != names.rstrip(",") else []:
            self.code += [f"{X} = [[{made}] for {names} in {X}]"]

    def features(self, row: list[float]) -> list[float]:
        x1, x2, *others = row if row[1:] else [*row, 0.0]
        return [f(x1, x2) for _, _, f in self._features] + others

    def part(self, rows: list[int]) -> tuple[list[list[float]], list[float]]:
        return [self.features(self.X[i]) for i in rows], [self.y[i] for i in rows]

    def _trainer(self) -> nn.Trainer:
        settings, classes = self.settings, len(self.classes)
        typed = list(filter(None, settings["layers"].split(",")))
        if len(typed) > MOST_LAYERS:
            raise FieldError(f"a network here has at most {MOST_LAYERS} hidden layers", "layers")
        sizes = [whole_in(size, "layers", 1, MOST_UNITS) for size in typed]
        sizes += [classes if classes > 2 else 1]
        activation, init, optimizer = (choice_in(settings[k], k, CHOICES[k]) for k in CHOICES)
        options: dict[str, Any] = {
            "activation": activation,
            "init": 0.5 if init == "equal" else init,
            "dropout": number_in(settings["dropout"], "dropout", 0, 0.9),
            "seed": self.seed,
        }
        rates = {"lr": number_in(settings["rate"], "rate", 0, 1000)}
        rates["weight_decay"] = number_in(settings["decay"], "decay", 0, 10)
        self.loss = {0: nn.mse, 2: nn.bce_with_logits}.get(classes, nn.cross_entropy)
        self.batch = whole_in(settings["batch"], "batch", 1, MOST_ROWS)
        self.network = nn.MLP(len(self.inputs), sizes, **options)
        model = nn.Sequential(self.scaling, self.network) if self.scaling else self.network
        self.code += [f"model = MLP({len(self.inputs)}, {sizes}, {_keywords(options)})"]
        self.code += ["model = Sequential(Standardize(X), model)"] * bool(self.scaling)
        self.code += [
            f"optimizer = {optimizer}(model.parameters(), {_keywords(rates)})",
            f"trainer = Trainer(model, X, y, loss={self.loss.__name__}, optimizer=optimizer,",
            f"                  batch_size={self.batch}, seed={self.seed}"
            + ", validation=(X_held, y_held)" * bool(self.held) + ")",
        ]  # fmt: skip
        return nn.Trainer(
            model, *self.part(self.training), loss=self.loss, batch_size=self.batch, seed=self.seed,
            optimizer=getattr(nn, optimizer)(model.parameters(), **rates),
            validation=self.part(self.held) if self.held else None,
        )  # fmt: skip

    def program(self) -> str:
        """It repeats the run as far as it has come."""
        history = self.trainer.history
        epochs, steps = divmod(history.updates, math.ceil(len(self.training) / self.batch))
        lines = [*self.code, f"for _ in range({epochs}):", "    trainer.epoch()"]
        lines += [f"for _ in range({steps}):", "    trainer.step()"] * bool(steps)
        lines += ["print(trainer.history)"]
        lines += [f"print(diagnose(model, X, y, {self.loss.__name__}, history=trainer.history))"]
        return "\n".join(lines) + "\n"


def _keywords(options: dict[str, Any]) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in options.items())

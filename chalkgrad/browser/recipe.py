"""From the Train view's settings to a Trainer, and to Python code that makes the same one."""

import json
import math
from collections.abc import Callable
from pathlib import Path
from statistics import fmean, pstdev
from typing import Any

import nn
from chalkgrad.browser.fields import FieldError, choice_in, number_in, whole_in
from nn import datasets
from nn.losses import Loss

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
MAX_LAYERS = 6
MAX_UNITS = 8
MAX_ROWS = 2000
MAX_COLUMNS = 8
MAX_CLASSES = 8
MAX_EPOCHS = 20_000
Settings = dict[str, str]


class Recipe:
    """The data, the network and the Trainer that the settings describe.

    Each step of the set-up also adds its line of Python to `code`.
    """

    def __init__(self, settings: Settings, file: Path | None) -> None:
        self.settings = settings
        self.seed = whole_in(settings["seed"], "seed", 0, 10**9)
        self.epochs = whole_in(settings["stop"].strip() or MAX_EPOCHS, "stop", 1, MAX_EPOCHS)
        self.rate_changes: dict[int, float] = {}  # by the number of updates before each
        self.code = ["from math import pi, sin", "", "from chalkgrad import *", ""]
        self.notes: list[str] = []
        self.classes: list[str] = []  # empty for a regression
        self.target = settings["target"] if file else "y"
        self.X, self.y = self._own_data(file) if file else self._built_in_data()
        rows = list(range(len(self.y)))
        self.training = rows
        self.held: list[int] = []
        share = number_in(settings["held"], "held", 0, 0.9)
        if share:
            (self.training, _), (self.held, _) = datasets.split(rows, rows, share, self.seed)
            self.code += [f"(X, y), (X_held, y_held) = datasets.split(X, y, {share}, {self.seed})"]
        self._choose_features()
        self.scaling = nn.Standardize(self.part(self.training)[0]) if file else None
        self.trainer = self._trainer()

    def _built_in_data(self) -> tuple[Any, Any]:
        name = choice_in(self.settings["data"], "data", DATA)
        n = whole_in(self.settings["points"], "points", 10, MAX_ROWS)
        noise = number_in(self.settings["noise"], "noise", 0, 1)
        X, y = getattr(datasets, name)(n, noise=noise, seed=self.seed)
        self.code += [f"X, y = datasets.{name}({n}, noise={noise}, seed={self.seed})"]
        self.classes = [] if name == "wave" else [f"class {k}" for k in sorted(set(y))]
        self.columns = ["x₁", "x₂"][: len(X[0])]
        return X, y

    def _own_data(self, file: Path) -> tuple[Any, Any]:
        target = self.settings["target"]
        columns = json.loads(self.settings["columns"] or "null")
        missing: Any = choice_in(self.settings["missing"], "missing", ("drop", "mean"))
        if columns == []:
            raise FieldError("the network needs at least one input: tick a column", "columns")
        table = datasets.read_csv(file, target, columns, missing)
        self.code += [
            f"X, y = datasets.read_csv({file.name!r}, {target!r}, {columns}, {missing!r})"
        ]
        self.notes += [
            f"{column.name}: {column.description}."
            for column in table.report
            if column.filled or column.unit
        ]
        self.notes += [note for note in table.notes if note.startswith("Left out")]
        X = table.X
        y = list(table.y)
        labels = sorted(set(y))
        if len(y) > MAX_ROWS:
            raise ValueError(f"{file.name} has {len(y):,} rows, and the limit here is {MAX_ROWS:,}")
        if len(table.columns) > MAX_COLUMNS:
            widest = max(table.report, key=lambda column: len(column.inputs))
            fix = "Untick some columns"
            if len(widest.inputs) > 1:
                fix = f"Untick {widest.name}, whose texts take {len(widest.inputs)} of them"
            raise ValueError(
                f"that makes {len(table.columns)} inputs, and the limit is {MAX_COLUMNS}. {fix}"
            )
        if len(labels) == 1 or len(table.classes) > MAX_CLASSES:
            raise ValueError(
                f"{target!r} has {len(labels)} class(es), and needs 2 to {MAX_CLASSES}"
            )
        self.columns = table.columns
        self.notes += ["Each input is standardized to mean 0 and deviation 1."]
        if len(self.columns) > 2:
            self.notes += ["The maps show the first two columns, with the others at their mean."]
        if len(labels) <= MAX_CLASSES and all(isinstance(t, int) for t in labels):
            self.classes = table.classes or [f"{target} = {label}" for label in labels]
            if not table.classes:
                self.code += [f"y = [{labels}.index(t) for t in y]"]
            return X, [labels.index(t) for t in y]
        mean = fmean(y)
        spread = pstdev(y)
        self.target += ", standardized"
        self.code += [f"y = [(t - {mean}) / {spread} for t in y]"]
        self.notes += [f"The network predicts ({target} − {mean:.4g}) / {spread:.4g}."]
        return X, [(t - mean) / spread for t in y]

    def _choose_features(self) -> None:
        typed = filter(None, self.settings["features"].split(","))
        chosen = [choice_in(name, "features", FEATURES) for name in dict.fromkeys(typed)]
        has_x2 = len(self.columns) > 1
        self._features = [FEATURES[name] for name in chosen if has_x2 or "2" not in name]
        if not self._features:
            raise FieldError("the network needs at least one input: tick x₁", "features")
        for i, (label, code, _) in enumerate(self._features):
            if "sin" in code and all(abs(self.features(row)[i]) < 1e-6 for row in self.X):
                raise FieldError(f"{label} is 0 for every whole number: untick it", "features")
        own = dict(zip(("x₁", "x₂"), self.columns, strict=False))
        self.inputs = [own.get(label, label) for label, _, _ in self._features] + self.columns[2:]
        self._add_feature_code()

    def _add_feature_code(self) -> None:
        """Add the lines that turn each row into its features, unless those are the row itself."""
        terms = [code for _, code, _ in self._features]
        if len(self.columns) == 1:
            names = "x1,"
        elif len(self.columns) == 2:
            names = "x1, x2"
        else:
            names = "x1, x2, *others"
            terms.append("*others")
        features = ", ".join(terms)
        if features == names.rstrip(","):
            return
        self.code += [f"X = [[{features}] for {names} in X]"]
        if self.held:
            self.code += [f"X_held = [[{features}] for {names} in X_held]"]

    def features(self, row: list[float]) -> list[float]:
        """Return the network's inputs for a row: the chosen features, then any further columns."""
        x1, x2, *others = row if row[1:] else [*row, 0.0]
        return [f(x1, x2) for _, _, f in self._features] + others

    def part(self, rows: list[int]) -> tuple[list[list[float]], list[float]]:
        """Return the inputs and the targets of the rows with these numbers."""
        return [self.features(self.X[i]) for i in rows], [self.y[i] for i in rows]

    def _network(self) -> nn.MLP:
        settings = self.settings
        typed = list(filter(None, settings["layers"].split(",")))
        if len(typed) > MAX_LAYERS:
            raise FieldError(f"a network here has at most {MAX_LAYERS} hidden layers", "layers")
        sizes = [whole_in(size, "layers", 1, MAX_UNITS) for size in typed]
        sizes.append(len(self.classes) if len(self.classes) > 2 else 1)
        init = self._choice("init")
        options: dict[str, Any] = {
            "activation": self._choice("activation"),
            "init": 0.5 if init == "equal" else init,
            "dropout": number_in(settings["dropout"], "dropout", 0, 0.9),
            "seed": self.seed,
        }
        self.code.append(f"model = MLP({len(self.inputs)}, {sizes}, {_keywords(options)})")
        return nn.MLP(len(self.inputs), sizes, **options)

    def _choice(self, name: str) -> str:
        return choice_in(self.settings[name], name, CHOICES[name])

    def _with_l1(self, loss: Loss) -> Loss:
        """Return the loss with the L1 term, which pulls the weights to exactly 0."""
        l1 = number_in(self.settings["l1"], "l1", 0, 10)
        if not l1:
            self.code.append(f"loss = {loss.__name__}")
            return loss
        weights = [w for layer in self.network.layers for unit in layer.neurons for w in unit.w]
        self.code += [
            "weights = [w for layer in model.layers for unit in layer.neurons for w in unit.w]",
            "def loss(prediction, target):",
            f"    return {loss.__name__}(prediction, target) + {l1} * sum(map(abs, weights))",
        ]
        return lambda prediction, target: loss(prediction, target) + l1 * sum(map(abs, weights))

    def _optimizer(self, model: nn.Module) -> Any:
        name = self._choice("optimizer")
        options = {
            "lr": number_in(self.settings["rate"], "rate", 0, 1000),
            "weight_decay": number_in(self.settings["decay"], "decay", 0, 10),
        }
        if name == "SGD":
            options["momentum"] = number_in(self.settings["momentum"], "momentum", 0, 0.999)
        self.code.append(f"optimizer = {name}(model.parameters(), {_keywords(options)})")
        return getattr(nn, name)(model.parameters(), **options)

    def _trainer(self) -> nn.Trainer:
        self.network = self._network()
        self.data_loss = {0: nn.mse, 2: nn.bce_with_logits}.get(len(self.classes), nn.cross_entropy)
        self.loss = self._with_l1(self.data_loss)
        model: nn.Module = self.network
        if self.scaling:
            model = nn.Sequential(self.scaling, self.network)
            self.code.append("model = Sequential(Standardize(X), model)")
        optimizer = self._optimizer(model)
        self.batch = whole_in(self.settings["batch"], "batch", 1, MAX_ROWS)
        self.batches = math.ceil(len(self.training) / self.batch)
        validation = "(X_held, y_held)" if self.held else None
        self.code += [
            "trainer = Trainer(model, X, y, loss=loss, optimizer=optimizer,",
            f"    batch_size={self.batch}, seed={self.seed}, validation={validation})",
        ]
        return nn.Trainer(
            model,
            *self.part(self.training),
            loss=self.loss,
            optimizer=optimizer,
            batch_size=self.batch,
            seed=self.seed,
            validation=self.part(self.held) if self.held else None,
        )

    def program(self, is_unstable: bool) -> str:
        """Return Python code that repeats the run as far as it has come."""
        lines = list(self.code)
        if is_unstable:
            lines.append("# This run is unstable. It magnifies the last digits of its arithmetic,")
            lines.append("# so on another machine it may end with another loss.")
        done = 0
        for updates, rate in self.rate_changes.items():
            lines += [*_steps(updates - done), f"optimizer.lr = {rate}"]
            done = updates
        lines += _steps(self.trainer.history.updates - done)
        lines.append("print(trainer.history)")
        lines.append("print(diagnose(model, X, y, loss, history=trainer.history))")
        return "\n".join(lines) + "\n"


def _steps(count: int) -> list[str]:
    """Return the lines of Python that take `count` training steps."""
    return [f"for _ in range({count}):", "    trainer.step()"] if count else []


def _keywords(options: dict[str, Any]) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in options.items())

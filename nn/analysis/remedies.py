"""The changes that could be made to a run. The rules advise them, and the trials test them.

A change is a setting and its new value. docs/training.md lists the settings.
"""

import math
from collections.abc import Mapping, Sequence
from statistics import median
from typing import Any

import numpy as np

from engine.compiled.kernels import Array
from engine.graph import forward_order
from engine.support.formatting import number
from nn.analysis.chance import UNSUITED, ConstantGuess
from nn.analysis.findings import Remedy
from nn.analysis.measuring import Measurements
from nn.blocks import Sequential, Standardize
from nn.dropout import Dropout
from nn.losses import BUILT_IN
from nn.mlp import MLP, Neuron
from nn.module import Module
from nn.training.heads import needs_of
from nn.training.history import History

Changes = Mapping[str, Any]
LARGE = 3.0  # a column with a larger root mean square may be worth scaling
SMALL = 0.2  # a column with a smaller standard deviation may be worth scaling
USUAL_UNITS = 16
FEW_EPOCHS = 10
FEW_UPDATES = 150
ENOUGH_UPDATES = 500
RELUS = ("relu", "leaky_relu")
RANGES = {  # the lowest and the highest output of each activation
    "sigmoid": (0, 1),
    "softmax": (0, 1),
    "step": (0, 1),
    "tanh": (-1, 1),
    "relu": (0, math.inf),
    "leaky_relu": (0, math.inf),  # in practice, since it shrinks what is negative 100 times
}


def remedy(**changes: Any) -> Remedy:
    """The advice to make these changes, in words."""
    phrases = [_in_words(setting, value) for setting, value in changes.items()]
    return Remedy(listed(phrases, "and"), changes)


def listed(phrases: Sequence[str], conjunction: str) -> str:
    """Join phrases as in "a, b and c"."""
    if len(phrases) < 2:
        return "".join(phrases)
    return f"{', '.join(phrases[:-1])} {conjunction} {phrases[-1]}"


def _in_words(setting: str, value: Any) -> str:
    match setting:
        case "scale_inputs":
            return "inputs scaled with Standardize(X)"
        case "scale_targets":
            return "targets scaled to (y - mean) / std"
        case "optimizer":
            return str(value)
        case "hidden":
            if len(value) > 1:
                return f"hidden layers of {value}"
            return f"a hidden layer of {value[0]}"
        case "seed":
            return f"another random start (seed={value})"
        case "activation" | "output" | "init":
            return f'{setting}="{value}"'
    return f"{setting}={value:g}" if isinstance(value, float) else f"{setting}={value}"


def plain_network(model: Module) -> MLP | None:
    """Return the model if it is an MLP, or the only MLP in a Sequential, or else None."""
    steps: list[Any] = model.steps if type(model) is Sequential else [model]
    networks = [step for step in steps if type(step) is MLP]
    return networks[0] if len(networks) == 1 else None


def init_for(activation: str) -> str:
    return "he" if activation in RELUS else "glorot"


def higher(rate: float) -> float:
    """The next rate of 0.01, 0.03, 0.1, 0.3 and so on that is about three times this one."""
    return _round_rate(rate * 10**0.5)


def lower(rate: float) -> float:
    """The next rate of 0.3, 0.1, 0.03, 0.01 and so on that is about a third of this one."""
    return _round_rate(rate / 10**0.5)


def _round_rate(rate: float) -> float:
    """Round a rate to the nearest of 0.01, 0.03, 0.1, 0.3 and so on, on a log scale."""
    return float(number(10 ** (round(2 * math.log10(rate)) / 2), 1))


def _is_off_scale(table: Array) -> bool:
    """Whether some column has numbers so large, or so close together, that scaling may help."""
    spread = table.std(axis=0)
    size = np.sqrt((table**2).mean(axis=0))
    varies = spread > 1e-9 * size
    is_rare_flag = np.isin(table, (0, 1)).all(axis=0)  # as in a one-hot column
    return bool(((size > LARGE) | (varies & (spread < SMALL) & ~is_rare_flag)).any())


class Remedies:
    """The remedies that apply to one run.

    A method such as `wider` returns those of one sort, with the best first. Its list is empty if
    none applies.
    """

    def __init__(self, measured: Measurements, history: History | None) -> None:
        self.measured = measured
        self.history = history
        self.setup = history.setup if history else None
        self.modules = measured.model.modules()
        self.hidden = [layer.activation for layer in measured.layers[:-1]]
        self.start = history.first_parameters if history else ()
        if len(self.start) != len(measured.params):
            self.start = ()
        self.is_adam = bool(history and "adam" in history.optimizer.lower())
        self.rate = self.setting("lr") or (history.lr if history else 0.0)  # 0 if it is not known

    def setting(self, name: str) -> float:
        """A number that the optimiser had when the run began, or 0 if it had none."""
        value = self.setup.attributes.get(name) if self.setup else None
        return float(value) if isinstance(value, int | float) else 0.0

    def for_kind(self, kind: str) -> list[Remedy]:
        """The remedies for one kind of finding."""
        sorts = {
            "unscaled": [self.scaled_inputs],
            "unscaled_target": [self.scaled_targets],
            "output": [self.linear_output],
            "decay": [self.no_decay],
            "dropout": [self.no_dropout],
            "diverged": [self.lower_rate],
            "start": [self.new_start],
            "slow": [self.higher_rate, self.if_short_longer],
            "small": [self.wider],
            "exploding": [self.new_start, self.scaled_inputs, self.scaled_targets],
            "vanishing": [self.other_activation, self.new_start],
            "saturated": [self.scaled_inputs, self.new_start, self.other_activation],
            "dead": [self.new_start, self.other_activation],
            "identical": [self.new_start],
            "linear": [self.other_activation],
            "chance": [self.first_hidden_layer, self.adam, self.wider, self.longer],
            "overfitting": [self.shorter, self.more_decay],
        }
        found: list[Remedy] = []
        for sort in sorts.get(kind, []):
            found += sort()
        return list(dict.fromkeys(found))  # without repeats

    def scaled_inputs(self) -> list[Remedy]:
        if any(isinstance(m, Standardize) or m._takes_indices for m in self.modules):
            return []
        return [remedy(scale_inputs=True)] if _is_off_scale(self.measured.objective.inputs) else []

    def scaled_targets(self) -> list[Remedy]:
        if self.measured.is_regression and _is_off_scale(self.measured.objective.targets):
            return [remedy(scale_targets=True)]
        return []

    def linear_output(self) -> list[Remedy]:
        measured = self.measured
        is_needed = needs_of(measured.objective.loss).head == "sigmoid"
        return [remedy(output="linear")] if measured.head in RANGES and not is_needed else []

    def no_decay(self) -> list[Remedy]:
        return [remedy(weight_decay=0)] if self.setting("weight_decay") else []

    def more_decay(self) -> list[Remedy]:
        """Suggest a stronger weight decay.

        AdamW needs far more than the others, since its decay is not rescaled along with the
        gradient.
        """
        if not self.setup or "weight_decay" not in self.setup.attributes:
            return []
        is_decoupled = self.history and self.history.optimizer == "AdamW"
        usual = (1.0, 0.3) if is_decoupled else (0.01, 0.03)
        return [remedy(weight_decay=x) for x in usual if x > 2 * self.setting("weight_decay")]

    def no_dropout(self) -> list[Remedy]:
        has_some = any(isinstance(module, Dropout) and module.p for module in self.modules)
        return [remedy(dropout=0)] if has_some else []

    @property
    def usual_rate(self) -> float:
        """The learning rate that suits most networks with this optimiser and its momentum."""
        if self.is_adam:
            return 0.01
        return _round_rate(0.1 * max(1 - self.setting("momentum"), 0.001))

    def lower_rate(self) -> list[Remedy]:
        """Suggest a rate that is at least about ten times lower.

        Except with Adam, it is lowered further until a step at three times that rate goes downhill
        from the start of the run.
        """
        if not self.rate:
            return []
        rate = min(lower(lower(self.rate)), self.usual_rate)
        if self.start and not self.is_adam:
            for _ in range(12):
                if self.measured.is_downhill(self.start, 3 * rate):
                    break
                rate = lower(rate)
        return [remedy(lr=rate)]

    def higher_rate(self) -> list[Remedy]:
        return [remedy(lr=self.usual_rate)] if 0 < self.rate < self.usual_rate / 20 else []

    def adam(self) -> list[Remedy]:
        if not self.is_adam:
            return [remedy(optimizer="Adam", lr=0.01)]
        return [] if 0.003 <= self.rate <= 0.05 else [remedy(lr=0.01)]

    def new_start(self) -> list[Remedy]:
        if not self.measured.layers or self._has_usual_start():
            return []
        return [remedy(init=init_for(self.hidden[0] if self.hidden else ""))]

    def _has_usual_start(self) -> bool:
        """Whether the run began with the `init` that suits its activation."""
        suitable = init_for(self.hidden[0] if self.hidden else "")
        neurons = (module for module in self.modules if isinstance(module, Neuron))
        return all(n._init.lower() == suitable for n in neurons) and not self.odd_start()

    def odd_start(self) -> str:
        """Describe what is far from usual in the initial weights and biases, or return ""."""
        params = self.measured.params
        first = dict(zip(params, self.start or [p.data for p in params], strict=True))
        neurons = [m for m in self.modules if isinstance(m, Neuron) and m.b in first]
        if not neurons:
            return ""
        weights = median(math.hypot(*(first.get(w, 0.0) for w in n.w)) for n in neurons)
        if not 0.05 < weights < 6:
            return f"a neuron's weights had a length of {number(weights, 2)}, and about 1 is usual"
        large = [first[n.b] for n in neurons if abs(first[n.b]) > 3]
        if 3 * len(large) > len(neurons):
            return f"its biases were as far out as {number(max(large, key=abs), 2)}, and 0 is usual"
        return ""

    def other_seed(self, seed: int) -> list[Remedy]:
        return [remedy(seed=seed + 1)] if self.measured.layers and self._has_usual_start() else []

    def other_activation(self) -> list[Remedy]:
        if not self.hidden:
            return []
        if "relu" in self.hidden:
            return [remedy(activation="leaky_relu"), remedy(activation="tanh", init="glorot")]
        usual = ("relu", "tanh") if len(self.hidden) > 2 else ("tanh", "relu")
        others = [name for name in usual if set(self.hidden) != {name}]
        return [remedy(activation=name, init=init_for(name)) for name in others]

    def first_hidden_layer(self) -> list[Remedy]:
        if len(self.measured.layers) != 1:
            return []
        return [remedy(hidden=[USUAL_UNITS], activation="tanh")]

    def wider(self) -> list[Remedy]:
        """Suggest wider hidden layers or, if there is one and it is wide, a second one."""
        network = plain_network(self.measured.model)
        sizes = [len(layer.neurons) for layer in network.layers[:-1]] if network else []
        if not sizes:
            return []
        if min(sizes) < USUAL_UNITS:
            return [remedy(hidden=[max(size, USUAL_UNITS) for size in sizes])]
        return [remedy(hidden=[*sizes, USUAL_UNITS])] if len(sizes) == 1 else []

    @property
    def planned_epochs(self) -> int:
        """The epochs that the run had or, if it diverged, that it was meant to have."""
        done = len(self.history.loss) if self.history else 0
        has_diverged = self.history and self.history.diverged
        return max(done, self.setup.epochs) if self.setup and has_diverged else done

    @property
    def batches(self) -> int:
        """The number of updates in an epoch."""
        return math.ceil(self.measured.rows / self.setup.batch_size) if self.setup else 1

    @property
    def is_short(self) -> bool:
        """Whether `fit` made too few updates for almost any network.

        The run of a Trainer never counts as short, since it may still go on.
        """
        epochs = self.planned_epochs if self.setup and self.setup.epochs else 0
        return 0 < epochs < FEW_EPOCHS and epochs * self.batches < FEW_UPDATES

    def longer(self) -> list[Remedy]:
        if self.is_short:
            epochs = ENOUGH_UPDATES / self.batches
            rounded = float(f"{epochs:.1g}")  # to one significant digit
            return [remedy(epochs=int(rounded))]
        return [remedy(epochs=3 * self.planned_epochs)] if self.planned_epochs else []

    def if_short_longer(self) -> list[Remedy]:
        return self.longer() if self.is_short else []

    def shorter(self) -> list[Remedy]:
        """Suggest stopping at the epoch with the lowest validation loss."""
        losses = self.history.validation if self.history else []
        return [remedy(epochs=losses.index(min(losses)) + 1)] if losses else []

    def loss_reads_parameters(self) -> bool:
        """Whether the loss uses the model's parameters by itself, as an L2 penalty does."""
        measured = self.measured
        if measured.objective.loss in BUILT_IN:
            return False
        guess = ConstantGuess(measured.outputs, measured.positions)([])
        try:
            loss = measured.objective.loss_of(guess, measured.objective.targets[0].tolist())
        except UNSUITED:
            return True
        return not set(measured.params).isdisjoint(forward_order([loss]))

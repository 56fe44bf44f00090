"""The changes that could be made to a run. The rules advise them, and the trials test them.

A change is a setting and its new value. docs/training.md lists the settings.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from engine.compiled.kernels import Array
from engine.formatting import number
from engine.graph import forward_order
from nn.analysis.chance import UNSUITED, ConstantGuess
from nn.analysis.findings import Remedy
from nn.analysis.measuring import Measurements
from nn.blocks import Sequential, Standardize
from nn.dropout import Dropout
from nn.losses import BUILT_IN, binary_cross_entropy
from nn.mlp import MLP, Neuron
from nn.module import Module
from nn.training.history import History

Changes = Mapping[str, Any]
LARGE, SMALL = 3.0, 0.2  # a column beyond these sizes may be worth scaling
USUAL_UNITS = 16
RELUS = ("relu", "leaky_relu")
RANGES = {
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
    return Remedy(" and ".join(phrases), changes)


def _in_words(setting: str, value: Any) -> str:
    match setting:
        case "scale_inputs":
            return "inputs scaled with Standardize(X)"
        case "scale_targets":
            return "targets scaled to (y - mean) / std"
        case "optimizer":
            return str(value)
        case "hidden":
            return f"hidden layers of {value}" if value[1:] else f"a hidden layer of {value[0]}"
        case "seed":
            return f"another random start (seed={value})"
        case "activation" | "output" | "init":
            return f'{setting}="{value}"'
    return f"{setting}={value:g}" if isinstance(value, float) else f"{setting}={value}"


def plain_network(model: Module) -> MLP | None:
    """The MLP that a model is or, in a Sequential, the only one among its steps."""
    steps: list[Any] = model.steps if type(model) is Sequential else [model]
    networks = [step for step in steps if type(step) is MLP]
    return networks[0] if len(networks) == 1 else None


def init_for(activation: str) -> str:
    return "he" if activation in RELUS else "glorot"


def higher(rate: float) -> float:
    """The next rate of 0.01, 0.03, 0.1, 0.3 and so on that is about three times this one."""
    return _round_rate(rate * 10**0.5)


def lower(rate: float) -> float:
    return _round_rate(rate / 10**0.5)


def _round_rate(rate: float) -> float:
    return float(number(10 ** (round(2 * math.log10(rate)) / 2), 1))


def _is_off_scale(table: Array) -> bool:
    spread = table.std(axis=0)
    size = np.sqrt((table**2).mean(axis=0))
    varies = spread > 1e-9 * size
    is_rare_flag = np.isin(table, (0, 1)).all(axis=0)  # as in a one-hot column
    return bool(((size > LARGE) | (varies & (spread < SMALL) & ~is_rare_flag)).any())


class Remedies:
    """Each method gives the remedies of one sort that apply to this run, with the best first."""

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
            "exploding": [self.new_start, self.scaled_inputs, self.scaled_targets],
            "vanishing": [self.other_activation, self.new_start],
            "saturated": [self.scaled_inputs, self.new_start, self.other_activation],
            "dead": [self.new_start, self.other_activation],
            "identical": [self.new_start],
            "linear": [self.other_activation],
            "chance": [self.first_hidden_layer, self.adam, self.wider, self.longer],
            "overfitting": [self.shorter, self.more_decay],
        }
        return [found for sort in sorts.get(kind, []) for found in sort()]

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
        is_needed = measured.objective.loss is binary_cross_entropy
        return [remedy(output="linear")] if measured.head in RANGES and not is_needed else []

    def no_decay(self) -> list[Remedy]:
        return [remedy(weight_decay=0)] if self.setting("weight_decay") else []

    def more_decay(self) -> list[Remedy]:
        """AdamW needs far more, since its decay is not rescaled along with the gradient."""
        if not self.setup or "weight_decay" not in self.setup.attributes:
            return []
        is_apart = self.history and self.history.optimizer == "AdamW"
        usual = (1.0, 0.3) if is_apart else (0.01, 0.03)
        return [remedy(weight_decay=x) for x in usual if x > 2 * self.setting("weight_decay")]

    def no_dropout(self) -> list[Remedy]:
        has_some = any(isinstance(module, Dropout) and module.p for module in self.modules)
        return [remedy(dropout=0)] if has_some else []

    @property
    def usual_rate(self) -> float:
        if self.is_adam:
            return 0.01
        return _round_rate(0.1 * max(1 - self.setting("momentum"), 0.001))

    def lower_rate(self) -> list[Remedy]:
        if not self.rate:
            return []
        rate = min(lower(lower(self.rate)), self.usual_rate)
        if self.start and not self.is_adam:
            for _ in range(12):
                if self.measured.is_downhill(self.start, 3 * rate):
                    break
                rate = lower(rate)
        return [remedy(lr=rate)]

    def adam(self) -> list[Remedy]:
        if not self.is_adam:
            return [remedy(optimizer="Adam", lr=0.01)]
        return [] if 0.003 <= self.rate <= 0.05 else [remedy(lr=0.01)]

    def new_start(self) -> list[Remedy]:
        if not self.measured.layers or self._has_usual_start():
            return []
        return [remedy(init=init_for(self.hidden[0] if self.hidden else ""))]

    def _has_usual_start(self) -> bool:
        """Whether the run began from weights that suit its activation, and from biases of 0."""
        params = self.measured.params
        first = dict(zip(params, self.start or [p.data for p in params], strict=True))
        neurons = [m for m in self.modules if isinstance(m, Neuron) and m.b in first]
        suitable = init_for(self.hidden[0] if self.hidden else "")
        if any(neuron._init.lower() != suitable or first[neuron.b] for neuron in neurons):
            return False
        gains = [sum(first.get(w, 0.0) * first.get(w, 0.0) for w in n.w) for n in neurons]
        return 0.1 * len(gains) < sum(gains) < 4 * len(gains)  # both inits give each about 1

    def other_seed(self, seed: int) -> list[Remedy]:
        return [remedy(seed=seed + 1)] if self.measured.layers and self._has_usual_start() else []

    def other_activation(self) -> list[Remedy]:
        if not self.hidden:
            return []
        if "relu" in self.hidden:
            return [remedy(activation="leaky_relu"), remedy(activation="tanh", init="glorot")]
        others = [name for name in ("tanh", "relu") if set(self.hidden) != {name}]
        return [remedy(activation=name, init=init_for(name)) for name in others]

    def first_hidden_layer(self) -> list[Remedy]:
        if len(self.measured.layers) != 1:
            return []
        return [remedy(hidden=[USUAL_UNITS], activation="tanh")]

    def wider(self) -> list[Remedy]:
        network = plain_network(self.measured.model)
        sizes = [len(layer.neurons) for layer in network.layers[:-1]] if network else []
        if not sizes:
            return []
        if min(sizes) < USUAL_UNITS:
            return [remedy(hidden=[max(size, USUAL_UNITS) for size in sizes])]
        return [remedy(hidden=[*sizes, USUAL_UNITS])] if len(sizes) == 1 else []

    def longer(self) -> list[Remedy]:
        epochs = len(self.history.loss) if self.history else 0
        return [remedy(epochs=3 * epochs)] if epochs else []

    def shorter(self) -> list[Remedy]:
        held = self.history.validation if self.history else []
        return [remedy(epochs=held.index(min(held)) + 1)] if held else []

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

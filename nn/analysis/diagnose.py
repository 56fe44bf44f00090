"""Why a network does not learn: what is wrong, where, and what to try."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import fmean
from typing import TYPE_CHECKING, Any

from engine.formatting import abridged, number, plain
from nn.analysis.findings import Diagnosis, Finding, LayerStatistics
from nn.losses import Loss
from nn.mlp import Neuron
from nn.module import Module
from nn.training.history import History

if TYPE_CHECKING:
    from nn.analysis.measuring import Measurements

STEEP = 1e3  # gradients that differ by more than this between layers cannot share a learning rate
HUGE = 1e3
STALLED, HIGH_LOSS = 1e-4, 0.05  # so small a gradient at so high a loss is no minimum
ALARM_SHARE = 0.5  # of a layer's units; healthy networks often have a few dead or saturated ones
CHANCE = 0.98  # of the best constant guess's loss
TRAINED = 100  # updates; after so many, a loss at chance is a problem even without the history
LARGE_INPUT, LARGER = 10, 20  # a column is unscaled above this size, and so many times another's

# A remedy is what it would bring in, if the model may have that already, and its words.
SCALED = "scaled", "inputs scaled with Standardize(X)"
SMALL_TARGETS = "", "targets scaled to about -1 to 1"


def diagnose(
    model: Module, X: Any, y: Any, loss: Loss, *, compiled: bool = True,
    history: History | None = None,
) -> Diagnosis:  # fmt: skip
    """Examine a model on its data and, given its `history`, the run. The model stays as it is."""
    from nn.analysis.measuring import Measurements

    if not isinstance(history, History | None):
        raise TypeError(f"history must be what fit returned, not {history!r:.40}")
    measured = Measurements(model, X, y, loss, compiled)
    with measured.state:
        return examine(model, measured, history, getattr(X, "columns", ()))


def examine(
    model: Module, measured: Measurements, history: History | None, columns: Sequence[object] = ()
) -> Diagnosis:
    """To follow a run, keep the Measurements: they trace the model only once."""
    import numpy as np

    with np.errstate(all="ignore"):
        return _Examination(model, measured, history).diagnosis(columns)


class _Examination:
    def __init__(self, model: Module, measured: Measurements, history: History | None) -> None:
        self.model, self.measured, self.history = model, measured, history
        self.layers: list[LayerStatistics] = []
        self.sizes: Sequence[float] = []
        self.loss, self.chance, self.is_measured = math.inf, math.nan, False
        try:
            measured.prepare()
            self.layers, sizes, self.loss = measured.statistics()
            self.sizes, self.chance = sizes.tolist(), measured.constant_loss
            self.is_measured = True
        except (ArithmeticError, ValueError) as error:
            is_huge = not all(abs(p.data) < 1e30 for p in measured.params)
            if not (is_huge or isinstance(error, OverflowError)):
                raise
        start = history.first_parameters if history and self.is_measured else ()
        self.start = start if len(start) == len(measured.params) else ()
        modules = model.modules()
        self.in_use = {type(module).__name__ for module in modules}
        self.in_use |= {m._init.lower() for m in modules if isinstance(m, Neuron)}
        self.in_use |= {layer.activation for layer in self.layers[:-1]}
        self.in_use |= {history.optimizer} if history else set()
        self.in_use |= {"scaled"} if max(self.sizes, default=0) < 3 else set()
        self.rate = history.lr if history else 0.0  # 0 if it is not known
        self.is_adam = not self.in_use.isdisjoint(["Adam", "AdamW"])

    def diagnosis(self, columns: Sequence[object]) -> Diagnosis:
        inside = [f for n in range(1, len(self.layers) + 1) for f in self.in_layer(n)]
        across = list(self.across_layers()) if self.layers and math.isfinite(self.loss) else []
        rate = list(self.rate_too_high(inside))
        if self.history and not rate and self.loss < 0.5 * self.chance:  # it learns without them
            inside = [finding for finding in inside if finding.kind != "dead"]
        found = [*self.unscaled(columns), *rate, *across, *inside]
        alarms = {finding.layer for finding in inside if finding.kind == "dead"}
        losses = self.history.loss if self.history else []
        is_still = losses[1:] and losses[-1] > 0.99 * losses[0]  # a lucky start is no learning
        has_learned = not self.loss >= (0.9 if is_still else CHANCE) * self.chance > 0
        trained = self.history.updates if self.history else self.model._last_fit.updates >= TRAINED
        found += [self.at_chance()] if trained and not has_learned else self.overfitting()
        notes = [
            f"Dead ReLUs {self.some(layer, layer.dead)}. They are off on the whole data set, "
            "but the others can still learn."
            for n, layer in enumerate(self.layers, 1)
            if layer.dead and n not in alarms
        ]
        notes += [] if found else self.unreached()
        if not (found or has_learned):
            notes.append(
                f"A constant guess does as well ({number(self.chance)}). That is normal before "
                "training. After it, pass history= to find out why."
            )
        return Diagnosis(self.layers, self.loss, found, abridged(notes, 4, "..."), has_learned)

    def unreached(self) -> list[str]:
        """Notes on tables and other parameters outside the layers."""
        reached, groups = self.measured.reached, defaultdict[str, bool](bool)
        for name, p in self.model.named_parameters() if not all(reached.values()) else ():
            groups[re.sub(r"(\[\d+\])+$", "", name)] |= reached.get(p, True)
        return [
            f"No gradient reaches {plain(name)}, so it cannot learn. Is it unused, or detached?"
            for name, is_reached in groups.items()
            if not is_reached
        ]

    def remedies(self, *options: tuple[str, str]) -> str:
        """The options that are not in use yet."""
        left = [
            words for needs, words in options if not {*needs.split()} <= self.in_use or not needs
        ]
        return f"{', '.join(left[:-1])}, or {left[-1]}." if left[1:] else f"{left[0]}."

    def unscaled(self, columns: Sequence[object]) -> Iterator[Finding]:
        least = min((size for size in self.sizes if size > 0), default=math.inf)
        if large := [i for i, s in enumerate(self.sizes) if s > max(LARGE_INPUT, LARGER * least)]:
            has_names = len(columns) == len(self.sizes)
            names = [plain(repr(columns[i])) if has_names else str(i) for i in large]
            yield Finding(
                "unscaled",
                1,
                f"Unscaled inputs: the numbers in column {', '.join(abridged(names, 5, '...'))} "
                f"are as large as {number(max(self.sizes), 2)}, and those in another about "
                f"{number(least, 2)}. No learning rate suits both.",
                "Sequential(Standardize(X), model), which brings every column to the same scale.",
            )

    def rate_too_high(self, inside: list[Finding]) -> Iterator[Finding]:
        history, sign = self.history, ""
        losses = history.loss if history else []
        late = losses[len(losses) // 2 :]
        rises = [max(0.0, after - before) for before, after in pairwise(late)]
        dead = sum(len(layer.dead) for layer in self.layers)
        is_poor = self.loss > 0.25 * self.chance
        if history and history.diverged:
            sign = "the loss stopped being finite"
        elif not math.isfinite(self.loss):
            sign = f"the loss is {number(self.loss)}"
        elif losses and self.loss > 2 * max(losses[0], self.chance):
            sign = f"the loss rose from {number(losses[0])} to {number(self.loss)}"
        elif self.start and is_poor and any(f.kind == "dead" for f in inside):
            if dead > 1.5 * (before := self.measured.dead_at(self.start)):
                sign = (
                    f"its steps killed ReLUs ({before} were dead before training, and {dead} now)"
                )
        elif self.start and is_poor and self.has_exploded():
            sign = "its steps made the weights many times larger, without learning"
        is_jumping = len(rises) >= 4 and fmean(rises) > 0.03 * self.chance
        if not sign and is_jumping and self.overshoots():
            sign = f"the loss jumps up and down, from {number(min(late))} to {number(max(late))}"
        if sign:
            rate = f" of {number(self.rate)}" if self.rate else ""
            likely = "is" if history else "was probably"
            problem = f"The learning rate{rate} {likely} too high: {sign}."
            yield Finding("diverged", 0, problem, f"a new model, with {self.lower_rate()}.")

    def has_exploded(self) -> bool:
        now = math.hypot(*(p.data for p in self.measured.params))
        return self.loss >= 0.9 * self.chance and now > 10 * math.hypot(*self.start) > 0

    def overshoots(self) -> bool:
        """Dropout and small batches make a loss jump too, so see if the rate can be the cause."""
        if not (rate := self.rate):
            return "Dropout" not in self.in_use
        if self.is_adam:
            return rate > 0.1
        return not self.measured.is_downhill([p.data for p in self.measured.params], 3 * rate)

    def lower_rate(self) -> str:
        if not self.rate:
            return "a learning rate that is 10 to 100 times smaller"
        rate = min(self.rate / 10, 0.01 if self.is_adam else 0.1)
        for _ in range(12 if self.start and not self.is_adam else 0):
            rate /= 1 if self.measured.is_downhill(self.start, 3 * rate) else 3
        return f"lr={number(rate, 1)}"

    def at_chance(self) -> Finding:
        options = [("", "more hidden units"), ("", "more epochs")]
        if not (self.is_adam and 0.003 <= self.rate <= 0.05):
            options.insert(0, ("", "Adam with lr=0.01"))
        if len(self.layers) == 1:
            options.insert(0, ("", "a hidden layer"))
        return Finding(
            "chance",
            0,
            f"It has hardly learned: its loss is {number(self.loss)}, and a constant guess that "
            f"ignores the inputs gets {number(self.chance)}.",
            f"{self.remedies(*options)} Check too that each target belongs to its row.",
        )

    def overfitting(self) -> list[Finding]:
        held, losses = (self.history.validation, self.history.loss) if self.history else ([], [])
        if len(held) < 5:
            return []
        best, last = held.index(min(held)), len(held) // 5
        has_risen = min(held[-last:]) > max(1.25 * held[best], held[best] + 0.1 * self.chance)
        if not (has_risen and fmean(losses[-last:]) < losses[best]):
            return []
        problem = (
            f"Overfitting: the validation loss was lowest in epoch {best + 1} "
            f"({number(held[best])}) and has risen to {number(held[-1])}, while the "
            "training loss kept falling."
        )
        options = [("", f"epochs={best + 1}"), ("", "more data"), ("Dropout", "dropout")]
        return [Finding("overfitting", 0, problem, self.remedies(*options, ("AdamW", "AdamW")))]

    def across_layers(self) -> Iterator[Finding]:
        layers, sizes = self.layers, [layer.gradient for layer in self.layers]
        first, last, head = sizes[0], sizes[-1], layers[-1].activation
        span = f"{number(first)} in layer {layers[0].name} and {number(last)} in layer "
        span += layers[-1].name
        if not all(size < HUGE for size in sizes) or first > STEEP * last > 0:
            yield Finding(
                "exploding",
                sizes.index(max(sizes)) + 1,
                f"Exploding gradients: their size is {span}, so one update would ruin the weights.",
                self.remedies(
                    self.smaller_weights("he"), SCALED, ("LayerNorm", "LayerNorm"), SMALL_TARGETS
                ),
            )
        elif last < STALLED and self.loss > HIGH_LOSS and head in ("sigmoid", "tanh", "step"):
            yield Finding(
                "vanishing" if head == "step" else "saturated",
                len(layers),
                f"The loss is high, but the output's {head} is flat (saturated) on this data, so "
                f"the gradient vanishes for every layer: its size is {span}.",
                self.remedies(("", 'output="linear" with bce_with_logits'), SCALED),
            )
        elif first < last / STEEP and not any(len(layer.dead) == layer.units for layer in layers):
            reach = max(n for n, size in enumerate(sizes, 1) if size < last / STEEP)
            remedy = self.remedies(
                ("relu he", 'relu with init="he"'), ("", "fewer layers"),
                ("LayerNorm", "LayerNorm"), ("Residual", "Residual blocks"),
            )  # fmt: skip
            if "step" in self.in_use:
                remedy = "sigmoid or relu in place of step, whose slope is 0 everywhere."
            where = {1: "layer 1", 2: "layers 1 and 2"}.get(reach, f"layers 1 to {reach}")
            problem = f"Vanishing gradients: their size is {span}, so {where} can hardly learn."
            yield Finding("vanishing", 1, problem, remedy)

    def smaller_weights(self, init: str) -> tuple[str, str]:
        return init, f'smaller weights (init="{init}")'

    def some(self, layer: LayerStatistics, units: list[int]) -> str:
        listed = ", ".join(abridged([str(j) for j in units], 9, "..."))
        return f"in layer {layer.name}: {len(units)} of {layer.units} (numbered {listed})"

    def in_layer(self, n: int) -> Iterator[Finding]:
        layer, is_hidden = self.layers[n - 1], n < len(self.layers)
        if len(layer.dead) >= ALARM_SHARE * layer.units:
            yield Finding(
                "dead",
                n,
                f"Dead units {self.some(layer, layer.dead)} are off on the whole data set, so they "
                "get no gradient and cannot recover. Being off on some inputs only is normal.",
                self.remedies(
                    ("", "leaky_relu in their place"), SCALED, ("", "a smaller learning rate")
                ),
            )
        if is_hidden and len(layer.saturated) >= ALARM_SHARE * layer.units:
            options = [SCALED, self.smaller_weights("glorot"), ("", "relu in their place")]
            yield Finding(
                "saturated",
                n,
                f"Saturated units {self.some(layer, layer.saturated)} are on the flat ends of "
                f"{layer.activation} for nearly every input, where almost no gradient passes.",
                self.remedies(*options),
            )
        can_differ = layer.activation != "linear" or layer.feeds_next_directly
        if is_hidden and layer.twins and can_differ:
            units = self.some(layer, sorted(j for same in layer.twins for j in same))
            yield Finding(
                "identical",
                n,
                f"Identical units {units} have the same weights as another, so they compute the "
                "same thing. With equal weights after them too, they stay equal.",
                'a random start (init="he" or "glorot") to break the symmetry.',
            )
        if layer.activation == "linear" and layer.feeds_next_directly:
            yield Finding(
                "linear",
                n,
                f"No activation after layer {layer.name}: it and the next collapse into one linear "
                f"layer, W{n + 1} W{n}, and can do no more than it could.",
                'an activation such as "relu" or "tanh" between them.',
            )

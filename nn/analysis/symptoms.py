"""The rules of `diagnose`: what can be seen in a model, its data and its history."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from statistics import fmean

import numpy as np

from engine.support.formatting import abridged, count, number, plain
from nn.analysis.findings import Diagnosis, Finding, LayerStatistics, Remedy
from nn.analysis.measuring import Measurements
from nn.analysis.remedies import RANGES, Remedies
from nn.dropout import Dropout
from nn.mlp import Neuron
from nn.training.history import History

STEEP = 1e3  # gradients that differ by more than this between layers cannot share a learning rate
HUGE = 1e3  # a gradient of this size has exploded

# A gradient below STALLED at a loss above HIGH_LOSS means that the model is stuck, not done.
STALLED = 1e-4
HIGH_LOSS = 0.05

# Dead or saturated units are a problem from this share of a layer on. Healthy networks have a few.
ALARM_SHARE = 0.5

# A loss is at chance, failing or poor above these shares of the best constant guess's loss.
CHANCE = 0.98
FAILING = 0.5
POOR = 0.25

TRAINED = 100  # updates; after so many, a loss at chance is a problem even without the history
LARGE = 10  # a column with a larger root mean square is unscaled
TINY = 0.05  # columns are also unscaled if all their standard deviations are below this
LARGER = 20  # a large column that is so many times another is a problem even before training

# These kinds of finding can follow from a fault in the data or the optimiser. They then do not go
# away by themselves, so they are given the remedy for that fault.
CONSEQUENCES = ("exploding", "vanishing", "dead", "saturated", "chance")

# What else can be tried for each kind of finding. These are not settings, so no trial tests them.
IDEAS = {
    "unscaled": ["inputs scaled with Standardize(X)"],
    "output": ['output="linear" with bce_with_logits'],
    "diverged": ["a learning rate that is 10 to 100 times smaller"],
    "exploding": ["LayerNorm"],
    "vanishing": ["fewer layers", "LayerNorm", "Residual blocks"],
    "identical": ["a random start for each unit"],
    "chance": ["more epochs"],
    "overfitting": ["more data"],
}
# These kinds always get their IDEAS. The other kinds get them only if no remedy applies.
ADD_IDEAS = ("exploding", "vanishing", "overfitting")


class Symptoms:
    """One examination. Each rule is a method that yields its findings."""

    def __init__(self, measured: Measurements, history: History | None) -> None:
        self.measured = measured
        self.history = history
        self.losses = history.loss if history else []
        self.layers: list[LayerStatistics] = []
        self.input_sizes: Sequence[float] = []
        self.loss = math.inf
        self.chance = math.nan
        try:
            measured.prepare()
            self.chance = measured.constant_loss
            self.layers, activity = measured.statistics()
            self.input_sizes = activity.input_sizes
            self.loss = activity.loss
        except (ArithmeticError, ValueError) as error:
            is_huge = not all(abs(p.data) < 1e30 for p in measured.params)
            if not (is_huge or isinstance(error, OverflowError)):
                raise
        self.remedies = Remedies(measured, history)
        self.is_poor = not self.loss <= POOR * self.chance
        self.is_failing = not self.loss <= FAILING * self.chance

    def diagnosis(self) -> Diagnosis:
        """Apply all the rules, and list the causes before what follows from them."""
        inside: list[Finding] = []  # the findings within single layers
        for n in range(1, len(self.layers) + 1):
            inside += self.in_layer(n)
        rate = list(self.rate_too_high(inside))
        if self.history and not rate and self.loss < 0.5 * self.chance:
            # The network learns without its dead units, so they are no problem.
            inside = [finding for finding in inside if finding.kind != "dead"]
        causes = [
            *self.unscaled_inputs(),
            *self.output_out_of_reach(),
            *self.unscaled_targets(),
            *self.bad_start(inside),
            *rate,
            *self.too_much_decay(),
        ]
        found = [
            *causes,
            *self.across_layers(),
            *inside,
            *self.too_narrow(),
            *self.too_slow(),
            *self.at_chance(),
            *self.overfitting(),
        ]
        for i, finding in enumerate(found):
            follows = finding.kind in CONSEQUENCES if causes else finding.kind == "chance"
            if follows:
                found[i] = replace(finding, remedy=found[0].remedy)
        has_learned = self.beats_chance() and not self.is_untrained()
        notes = abridged(list(self.notes(found)), 4, "...")
        return Diagnosis(self.layers, self.loss, found, notes, has_learned)

    def finding(self, kind: str, layer: int, problem: str, remedies_of: str = "") -> Finding:
        """A finding with the remedies for its kind, or for the kind `remedies_of`."""
        sort = remedies_of or kind
        remedies = self.remedies.for_kind(sort)
        options: list[str] = list(remedies)
        if sort in ADD_IDEAS or not options:
            options += IDEAS.get(sort, ["a new model"])
        words = options[0]
        if len(options) > 1:
            words += f". Otherwise try {'; '.join(options[1:])}"
        changes = remedies[0].changes if remedies else {}
        return Finding(kind, layer, problem, Remedy(f"{words}.", changes))

    def beats_chance(self) -> bool:
        """Whether the loss is clearly below the best constant guess's, or that is not known."""
        is_still = len(self.losses) > 1 and self.losses[-1] > 0.99 * self.losses[0]
        share = 0.9 if is_still else CHANCE  # a lucky start is no learning
        is_at_chance = self.loss >= share * self.chance > 0
        return not is_at_chance

    def is_untrained(self) -> bool:
        """Whether there is evidence that the model has never been trained.

        A user's own training loop leaves no record, but it moves the biases, which all start at 0.
        """
        if self.measured.model._last_fit.updates:
            return False
        biases = [m.b.data for m in self.remedies.modules if isinstance(m, Neuron)]
        return self.history is not None or (bool(biases) and not any(biases))

    def is_trained(self) -> bool:
        """Whether training is on record, so that a high loss counts as a problem."""
        if self.history:
            return bool(self.history.updates or self.history.diverged)
        return self.measured.model._last_fit.updates >= TRAINED

    def notes(self, found: list[Finding]) -> Iterator[str]:
        """Yield remarks that are worth knowing, but are no reason to worry."""
        alarms = {finding.layer for finding in found if finding.kind == "dead"}
        dead = [
            _some(layer, layer.dead)
            for n, layer in enumerate(self.layers, 1)
            if layer.dead and n not in alarms
        ]
        if dead:
            yield (
                f"Dead ReLUs {'; '.join(abridged(dead, 4, '...'))}. They are off on the whole "
                "data set, but the others can still learn."
            )
        if found:
            return
        yield from self.unreached()
        if not self.beats_chance():
            yield (
                f"A constant guess does as well ({number(self.chance)}). That is normal before "
                "training. After it, pass history= to find out why."
            )

    def unreached(self) -> Iterator[str]:
        """Notes on tables and other parameters outside the layers that get no gradient."""
        reached = self.measured.reached
        if all(reached.values()):
            return
        groups = defaultdict[str, bool](bool)
        for name, p in self.measured.model.named_parameters():
            group = re.sub(r"(\[\d+\])+$", "", name)  # table[2][0] belongs to table
            groups[group] |= reached.get(p, True)
        for group, is_reached in groups.items():
            if not is_reached:
                yield f"No gradient reaches {plain(group)}, so it cannot learn. Is it in use?"

    def unscaled_inputs(self) -> Iterator[Finding]:
        sizes = self.input_sizes
        least = min((size for size in sizes if size > 0), default=math.inf)
        large = [i for i, size in enumerate(sizes) if size > max(LARGE, LARGER * least)]
        if large:
            columns = self.measured.columns
            has_names = len(columns) == len(sizes)
            names = [plain(repr(columns[i])) if has_names else str(i) for i in large]
            problem = (
                f"Unscaled inputs: the numbers in column {', '.join(abridged(names, 5, '...'))} "
                f"are as large as {number(max(sizes), 2)}, and those in another about "
                f"{number(least, 2)}. No learning rate suits both."
            )
            yield self.finding("unscaled", 1, problem)
        elif self.is_trained() and self.is_poor and self.remedies.scaled_inputs():
            scale = _wrong_scale(self.measured.objective.inputs)
            if scale:
                yield self.finding("unscaled", 1, f"An input is not scaled: {scale}.")

    def unscaled_targets(self) -> Iterator[Finding]:
        if self.remedies.scaled_targets() and not self.loss < 0.1 * self.chance:
            scale = _wrong_scale(self.measured.objective.targets)
            is_large = abs(self.measured.objective.targets).max() > LARGE
            if scale and (is_large or self.is_trained()):
                yield self.finding("unscaled_target", 0, f"The target is not scaled: {scale}.")

    def output_out_of_reach(self) -> Iterator[Finding]:
        head = self.measured.head
        targets = self.measured.objective.targets
        if head not in RANGES or not self.measured.is_regression:
            return
        low, high = RANGES[head]
        gaps = targets - targets.clip(low, high)
        if (gaps**2).mean() > 0.03 * targets.var(axis=0).mean():
            reach = f"from {low} to {high}" if high < math.inf else f"from {low} up"
            problem = (
                f"The output cannot reach {(gaps != 0).mean():.0%} of the targets: {head} gives "
                f"numbers {reach}, and they run from {number(targets.min())} to "
                f"{number(targets.max())}."
            )
            yield self.finding("output", len(self.layers), problem)

    def bad_start(self, inside: list[Finding]) -> Iterator[Finding]:
        """Yield a finding if a failing run began with unusual weights or biases.

        Identical units, and units that were dead from the start, have findings of their own.
        """
        if not (self.remedies.start and self.is_trained() and self.is_failing):
            return
        oddity = self.remedies.odd_start()
        is_explained = any(finding.kind in ("identical", "dead") for finding in inside)
        if oddity and not (is_explained and self.loss < 2 * self.chance):
            yield self.finding("start", 0, f"It started badly: {oddity}.")

    def too_narrow(self) -> Iterator[Finding]:
        if self.is_trained() and self.is_failing and self.remedies.wider():
            for n, layer in enumerate(self.layers[:-1], 1):
                if layer.units == 1:
                    problem = f"Layer {layer.name} has one unit, through which all must pass."
                    yield self.finding("small", n, problem)

    def too_slow(self) -> Iterator[Finding]:
        remedies = self.remedies
        if not (self.history and self.losses and self.is_poor):
            return
        if remedies.higher_rate() and self.is_failing:
            problem = f"It learns too slowly: the learning rate of {number(remedies.rate)} is low."
            yield self.finding("slow", 0, problem)
        elif remedies.is_short and (self.is_failing or not self.history.validation):
            problem = f"It has had only {count(self.history.updates, 'update')}, which is too few."
            yield self.finding("slow", 0, problem)

    def too_much_decay(self) -> Iterator[Finding]:
        decay = self.remedies.setting("weight_decay")
        if not (decay and self.is_trained() and self.is_poor and math.isfinite(self.loss)):
            return
        now = math.hypot(*(p.data for p in self.measured.params))
        before = math.hypot(*self.remedies.start)
        has_shrunk = now < 0.5 * before
        is_held_back = now < before and self.measured.gain_from_growing() > 0.5 * self.loss
        if has_shrunk or is_held_back:
            problem = (
                f"The weight decay of {number(decay)} is too strong: it has shrunk the weights to "
                f"{now / before:.0%} of their first size, which is too small to fit the data."
            )
            yield self.finding("decay", 0, problem)

    def rate_too_high(self, inside: list[Finding]) -> Iterator[Finding]:
        sign = self.sign_of_high_rate(inside)
        if not sign:
            return
        if self.remedies.rate:
            problem = f"The learning rate of {number(self.remedies.rate)} is too high: {sign}."
        else:
            problem = f"The learning rate was probably too high: {sign}."
        yield self.finding("diverged", 0, problem)

    def sign_of_high_rate(self, inside: list[Finding]) -> str:
        """Describe the evidence that the learning rate is too high, or return "" if none."""
        losses = self.losses
        start = self.remedies.start
        if self.history and self.history.diverged:
            return "the loss stopped being finite"
        if not math.isfinite(self.loss):
            return f"the loss is {number(self.loss)}"
        if losses and self.loss > 2 * max(losses[0], self.chance):
            return f"the loss rose from {number(losses[0])} to {number(self.loss)}"
        if self.remedies.is_adam and self.remedies.rate <= 0.1:
            return ""  # each of Adam's steps is then small, whatever the gradient is
        if start and self.is_poor and any(finding.kind == "dead" for finding in inside):
            dead = sum(len(layer.dead) for layer in self.layers)
            before = self.measured.dead_at(start)
            if dead > 1.5 * before:
                return (
                    f"its steps killed ReLUs ({before} were dead before training, and {dead} now)"
                )
        size = math.hypot(*(p.data for p in self.measured.params))
        if self.loss >= 0.9 * self.chance and size > 10 * math.hypot(*start) > 0:
            return "its steps made the weights many times larger, without learning"
        late = losses[len(losses) // 2 :]
        rises = [max(0.0, after - before) for before, after in pairwise(late)]
        if len(rises) >= 4 and fmean(rises) > 0.03 * self.chance and self.overshoots():
            return f"the loss jumps up and down, from {number(min(late))} to {number(max(late))}"
        return ""

    def overshoots(self) -> bool:
        """Whether the rate can be why the loss jumps. Dropout and small batches also do that."""
        rate = self.remedies.rate
        if not rate:
            return not any(isinstance(module, Dropout) for module in self.remedies.modules)
        if self.remedies.is_adam:
            return True
        return not self.measured.is_downhill([p.data for p in self.measured.params], 3 * rate)

    def at_chance(self) -> Iterator[Finding]:
        if self.is_trained() and not self.beats_chance():
            problem = (
                f"It has hardly learned: its loss is {number(self.loss)}, and a constant guess "
                f"that ignores the inputs gets {number(self.chance)}."
            )
            yield self.finding("chance", 0, problem)

    def overfitting(self) -> Iterator[Finding]:
        validation = self.history.validation if self.history else []
        if len(validation) < 5 or not self.beats_chance():
            return
        lowest = min(validation)
        best = validation.index(lowest)
        last = len(validation) // 5  # the number of epochs in the last fifth of the run
        has_risen = min(validation[-last:]) > max(1.25 * lowest, lowest + 0.1 * self.chance)
        if has_risen and fmean(self.losses[-last:]) < self.losses[best]:
            problem = (
                f"Overfitting: the validation loss was lowest in epoch {best + 1} "
                f"({number(lowest)}) and has risen to {number(validation[-1])}, while the "
                "training loss kept falling."
            )
            yield self.finding("overfitting", 0, problem)

    def across_layers(self) -> Iterator[Finding]:
        """Compare the layers' gradient sizes, to find exploding or vanishing gradients."""
        layers = self.layers
        if not layers or not math.isfinite(self.loss):
            return
        sizes = [layer.gradient for layer in layers]
        first = sizes[0]
        last = sizes[-1]
        head = layers[-1].activation
        span = (
            f"{number(first)} in layer {layers[0].name} and "
            f"{number(last)} in layer {layers[-1].name}"
        )
        has_failed = self.is_poor or not self.is_trained()
        if has_failed and (not all(size < HUGE for size in sizes) or first > STEEP * last > 0):
            problem = (
                f"Exploding gradients: their size is {span}, so one update would ruin the weights."
            )
            yield self.finding("exploding", sizes.index(max(sizes)) + 1, problem)
        elif last < STALLED and self.loss > HIGH_LOSS and head in ("sigmoid", "tanh", "step"):
            problem = (
                f"The loss is high, but the output's {head} is flat (saturated) on this data, so "
                f"the gradient vanishes for every layer: its size is {span}."
            )
            kind = "vanishing" if head == "step" else "saturated"
            yield self.finding(kind, len(layers), problem, remedies_of="output")
        elif first < last / STEEP and not any(len(layer.dead) == layer.units for layer in layers):
            reach = max(n for n, size in enumerate(sizes, 1) if size < last / STEEP)
            where = {1: "layer 1", 2: "layers 1 and 2"}.get(reach, f"layers 1 to {reach}")
            problem = f"Vanishing gradients: their size is {span}, so {where} can hardly learn."
            if "step" in self.remedies.hidden:
                problem += " The slope of step is 0 everywhere."
            yield self.finding("vanishing", 1, problem)

    def in_layer(self, n: int) -> Iterator[Finding]:
        """Look in layer n for dead, saturated or identical units, or a missing activation."""
        layer = self.layers[n - 1]
        is_hidden = n < len(self.layers)
        if len(layer.dead) >= ALARM_SHARE * layer.units:
            problem = (
                f"Dead units {_some(layer, layer.dead)} are off on the whole data set, so they "
                "get no gradient and cannot recover. Being off on some inputs only is normal."
            )
            yield self.finding("dead", n, problem, remedies_of="" if is_hidden else "output")
        if is_hidden and len(layer.saturated) >= ALARM_SHARE * layer.units:
            problem = (
                f"Saturated units {_some(layer, layer.saturated)} are on the flat ends of "
                f"{layer.activation} for nearly every input, where almost no gradient passes."
            )
            yield self.finding("saturated", n, problem)
        can_differ = layer.activation != "linear" or layer.feeds_next_directly
        if is_hidden and layer.twins and can_differ:
            units = _some(layer, sorted(j for same in layer.twins for j in same))
            problem = (
                f"Identical units {units} have the same weights as another, so they compute the "
                "same thing. With equal weights after them too, they stay equal."
            )
            yield self.finding("identical", n, problem)
        if layer.activation == "linear" and layer.feeds_next_directly:
            problem = (
                f"No activation after layer {layer.name}: it and the next collapse into one linear "
                f"layer, W{n + 1} W{n}, and can do no more than it could."
            )
            yield self.finding("linear", n, problem)


def _wrong_scale(table: np.ndarray) -> str:
    """What is wrong with the scale of some columns, in words, or nothing."""
    sizes = np.sqrt((table**2).mean(axis=0))
    spreads = table.std(axis=0)
    if sizes.max() > LARGE:
        column = table[:, sizes.argmax()]
    elif 0 < spreads.max() < TINY:
        column = table[:, spreads.argmax()]
    else:
        return ""
    return (
        f"its numbers have the mean {number(column.mean())} and the standard deviation "
        f"{number(column.std())}, where a new network suits about 0 and 1"
    )


def _some(layer: LayerStatistics, units: list[int]) -> str:
    """Describe some units of a layer, as in "in layer 1: 2 of 8 (numbered 0, 5)"."""
    listed = ", ".join(abridged([str(j) for j in units], 9, "..."))
    return f"in layer {layer.name}: {len(units)} of {layer.units} (numbered {listed})"

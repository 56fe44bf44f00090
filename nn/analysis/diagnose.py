"""Why a network does not learn: what is wrong, where, and what to try."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from engine.formatting import Printable, abridged, count, number, table, wrapped
from nn.analysis.layer_statistics import LayerStatistics, measure
from nn.losses import Loss
from nn.module import Module

Vitals = LayerStatistics  # its name in pickles from version 0.1.0
STEEP = 1e3  # gradients that differ by more than this between layers cannot share a learning rate
HUGE = 1e3
STALLED, HIGH_LOSS = 1e-4, 0.05  # so small a gradient at so high a loss is no minimum
ALARM_SHARE = 0.5  # of a layer's units; healthy networks often have a few dead or saturated ones


@dataclass(frozen=True)
class Finding:
    """`kind` is vanishing, exploding, dead, saturated, identical or linear. Layers count from 1."""

    kind: str
    layer: int
    problem: str
    remedy: str


@dataclass(frozen=True, repr=False)
class Diagnosis(Printable):
    """Truthy when the network is healthy, that is, when there are no `findings`."""

    layers: list[LayerStatistics]
    loss: float
    findings: list[Finding]

    def __bool__(self) -> bool:
        return not self.findings

    def lines(self) -> list[str]:
        rows = [["layer", "units", "activation", "gradient size", "off per input", "always off"]]
        for n, layer in enumerate(self.layers, 1):
            is_relu = layer.activation == "relu"
            off = [f"{layer.off:.0%}", str(len(layer.dead))] if is_relu else ["-", "-"]
            start = [layer.name or str(n), str(layer.units), layer.activation]
            rows.append([*start, number(layer.gradient), *off])
        if all(layer.activation != "relu" for layer in self.layers):
            rows = [row[:4] for row in rows]
        lines = [*table(abridged(rows, 26, ["..."]), right=[0, 1, 3, 4, 5]), ""]
        for finding in abridged(self.findings, 7, None):
            if finding is None:
                lines.append(f"... and {len(self.findings) - 6} more, in .findings ...")
                continue
            lines += wrapped(finding.problem)
            lines += wrapped(finding.remedy, "  Try: ")
        verdict = f"{count(len(self.findings), 'problem')} found." if self.findings else "Healthy."
        return [*lines, f"{verdict} The mean loss is {number(self.loss)}."]


def diagnose(model: Module, X: Any, y: Any, loss: Loss, *, compiled: bool = True) -> Diagnosis:
    """Examine a model on its data. Its parameters and gradients stay as they are."""
    layers, mean_loss = measure(model, X, y, loss, compiled)
    findings = [f for n in range(1, len(layers) + 1) for f in _in_layer(n, layers)]
    return Diagnosis(layers, mean_loss, [*_across_layers(layers, mean_loss), *findings])


def _across_layers(layers: list[LayerStatistics], loss: float) -> Iterator[Finding]:
    sizes = [layer.gradient for layer in layers]
    first, last = sizes[0], sizes[-1]
    span = f"{number(first)} in layer 1 and {number(last)} in layer {len(layers)}"
    if not all(size < HUGE for size in sizes) or first > STEEP * last > 0:
        worst = max(range(len(sizes)), key=lambda n: sizes[n]) + 1
        yield Finding(
            "exploding",
            worst,
            f"Exploding gradients: their size is {span}, so one update would ruin the weights.",
            'smaller weights (init="he" or "glorot"), data scaled to about -1 to 1, or LayerNorm.',
        )
    elif (
        last < STALLED and loss > HIGH_LOSS and layers[-1].activation in ("sigmoid", "tanh", "step")
    ):
        is_step = layers[-1].activation == "step"
        yield Finding(
            "vanishing" if is_step else "saturated",
            len(layers),
            f"The loss is high, but the output's {layers[-1].activation} is flat (saturated) on "
            f"this data, so the gradient vanishes for every layer: its size is {span}.",
            'output="linear" with bce_with_logits, and inputs scaled to about -1 to 1.',
        )
    elif first < last / STEEP and not any(len(layer.dead) == layer.units for layer in layers):
        reach = max(n for n, size in enumerate(sizes, 1) if size < last / STEEP)
        remedy = 'relu with init="he", fewer layers, LayerNorm, or Residual blocks.'
        if any(layer.activation == "step" for layer in layers):
            remedy = "sigmoid or relu in place of step, whose slope is 0 everywhere."
        where = {1: "layer 1", 2: "layers 1 and 2"}.get(reach, f"layers 1 to {reach}")
        problem = f"Vanishing gradients: their size is {span}, so {where} can hardly learn."
        yield Finding("vanishing", 1, problem, remedy)


def _in_layer(n: int, layers: list[LayerStatistics]) -> Iterator[Finding]:
    layer, is_hidden = layers[n - 1], n < len(layers)

    def some(units: list[int]) -> str:
        listed = ", ".join(abridged([str(j) for j in units], 9, "..."))
        return f"in layer {layer.name}: {len(units)} of {layer.units} (numbered {listed})"

    if len(layer.dead) >= ALARM_SHARE * layer.units:
        yield Finding(
            "dead",
            n,
            f"Dead units {some(layer.dead)} are off on the whole data set, so they get no "
            "gradient and cannot recover. Being off on some inputs only is normal.",
            "leaky_relu, centred inputs, biases that start at 0, or a smaller learning rate.",
        )
    if is_hidden and len(layer.saturated) >= ALARM_SHARE * layer.units:
        yield Finding(
            "saturated",
            n,
            f"Saturated units {some(layer.saturated)} sit on the flat ends of "
            f"{layer.activation} for nearly every input, where almost no gradient passes.",
            'inputs scaled to about -1 to 1, smaller weights (init="glorot"), or relu.',
        )
    if is_hidden and layer.twins and (layer.activation != "linear" or layer.feeds_next_directly):
        yield Finding(
            "identical",
            n,
            f"Identical units {some(sorted(j for twins in layer.twins for j in twins))} have the "
            "same weights as another, so they compute the same thing. With equal weights after "
            "them too, they get equal updates and stay equal.",
            'a random start (init="he" or "glorot") to break the symmetry.',
        )
    if layer.activation == "linear" and layer.feeds_next_directly:
        yield Finding(
            "linear",
            n,
            f"No activation between layers {n} and {n + 1}: they collapse into one linear layer, "
            f"W{n + 1} W{n}, and can do no more than it could.",
            'an activation such as "relu" or "tanh" between them.',
        )

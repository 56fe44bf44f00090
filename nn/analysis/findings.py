"""What `diagnose` reports, and how it prints."""

from collections.abc import Sequence
from dataclasses import dataclass

from engine.formatting import Printable, abridged, count, number, table, wrapped


@dataclass(frozen=True)
class LayerStatistics:
    """`gradient` is the root mean square over the layer's parameters and over examples.

    Examples are measured one by one, since their mean gradient is 0 in a trained network too.
    """

    activation: str
    units: int
    gradient: float
    off: float  # the share of ReLUs that is off on a typical row, which is normal
    dead: list[int]  # ReLUs that are off on every row
    saturated: list[int]
    twins: list[list[int]]  # sets of units with the same weights and bias
    feeds_next_directly: bool
    name: str = ""  # its number or, inside a user's own module, its path


Vitals = LayerStatistics  # its name in pickles from version 0.1.0


@dataclass(frozen=True)
class Finding:
    """docs/training.md lists the kinds. Layers count from 1, and 0 is the whole network."""

    kind: str
    layer: int
    problem: str
    remedy: str


@dataclass(frozen=True, repr=False)
class Diagnosis(Printable):
    """Truthy when there are no `findings`. They are in order, with the likeliest cause first."""

    layers: list[LayerStatistics]
    loss: float
    findings: list[Finding]
    notes: Sequence[str] = ()  # worth knowing, but no reason to worry
    has_learned: bool = True  # its loss is below that of the best constant guess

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
        lines = [*table(abridged(rows, 26, ["..."]), right=[0, 1, 3, 4, 5]), ""] * bool(self.layers)
        for finding in abridged(self.findings, 7, None):
            if finding is None:
                lines.append(f"... and {len(self.findings) - 6} more, in .findings ...")
            else:
                lines += [*wrapped(finding.problem), *wrapped(finding.remedy, "  Try: ")]
        lines += [line for note in self.notes for line in wrapped(note, "Note: ")]
        verdict = "Healthy." if self.has_learned else "Nothing is wrong with the layers."
        verdict = f"{count(len(self.findings), 'problem')} found." if self.findings else verdict
        return [*lines, f"{verdict} The mean loss is {number(self.loss)}."]

"""What a training run gives back."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from engine.formatting import Printable, count, number


@dataclass(repr=False)
class History(Printable):
    """`loss` and `validation` have a mean loss for each epoch; `stopped` says why it ended early.

    The other fields are for `diagnose`.
    """

    loss: list[float] = field(default_factory=list)
    updates: int = 0
    stopped: str = ""
    validation: list[float] = field(default_factory=list)
    diverged: bool = False
    optimizer: str = field(default="", compare=False)
    lr: float = field(default=0.0, compare=False)
    first_parameters: Sequence[float] = field(default=(), compare=False)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({"validation": []} | state)  # version 0.1.0 had no validation

    def lines(self) -> list[str]:
        line = f"{count(len(self.loss), 'epoch')}, {count(self.updates, 'update')}"
        for lead, losses in ((": loss", self.loss), (", validation", self.validation)):
            line += f"{lead} {number(losses[0])} -> {number(losses[-1])}" if losses else ""
        return [line, self.stopped] if self.stopped else [line]

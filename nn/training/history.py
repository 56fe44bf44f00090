"""What a training run gives back."""

from dataclasses import dataclass, field

from engine.formatting import Printable, count, number


@dataclass(repr=False)
class History(Printable):
    """`loss` has the mean loss of each whole epoch; `stopped` says why it ended early."""

    loss: list[float] = field(default_factory=list)
    updates: int = 0
    stopped: str = ""

    def lines(self) -> list[str]:
        line = f"{count(len(self.loss), 'epoch')}, {count(self.updates, 'update')}"
        if self.loss:
            line += f": loss {number(self.loss[0])} -> {number(self.loss[-1])}"
        return [line, self.stopped] if self.stopped else [line]

"""A progress bar that stays away from short runs, and works in terminals, notebooks and logs."""

import math
import os
import sys
import time
from contextlib import suppress

QUIET_SECONDS = 1.0
WIDTH = 24


def say(text: str) -> None:
    """On standard error or, since a notebook shows that as an error, on its standard output."""
    stream = sys.stdout if "ipykernel" in sys.modules else sys.stderr
    with suppress(AttributeError, ValueError, OSError):  # the stream may be closed
        stream.write(text)
        stream.flush()


class Progress:
    def __init__(self, epochs: int, wanted: bool) -> None:
        self.epochs, self.start, self.shown = epochs, time.monotonic(), 0.0
        self.due = self.start + QUIET_SECONDS if wanted else math.inf
        self.redraws = "ipykernel" in sys.modules or os.isatty(2)

    def is_due(self) -> bool:
        return time.monotonic() >= self.due

    def show(self, epochs_done: float, loss: float) -> None:
        now, share = time.monotonic(), epochs_done / self.epochs
        self.due, self.shown = now + (0.1 if self.redraws else 5.0), epochs_done
        bar = ("#" * round(WIDTH * share)).ljust(WIDTH, ".")
        epoch, left = math.ceil(epochs_done), (now - self.start) * (1 - share) / share
        line = f"[{bar}] epoch {epoch}/{self.epochs}  loss {loss:<9.4g} {left:4.0f} s left"
        say(f"\r{line}" if self.redraws else f"{line}\n")

    def close(self, losses: list[float]) -> None:
        if 0 < self.shown < len(losses):
            self.show(len(losses), losses[-1])
        if self.shown and self.redraws:
            say("\n")

"""A progress bar that stays away from short runs, and works in terminals, notebooks and logs."""

import math
import os
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TypeVar

from engine.support.callers import in_notebook

T = TypeVar("T")
QUIET_SECONDS = 1.0
WIDTH = 24


def say(text: str) -> None:
    """Write to standard error, or in a notebook, which shows that in red, to standard output."""
    stream = sys.stdout if in_notebook() else sys.stderr
    with suppress(AttributeError, ValueError, OSError):  # the stream may be closed
        stream.write(text)
        stream.flush()


class Progress:
    """A bar that counts up to a total, as in "epoch 3/20", or without one shows a percentage."""

    def __init__(self, total: int | None, noun: str, wanted: bool = True) -> None:
        self.total = total
        self.noun = noun
        self.start = time.monotonic()
        self.shown = 0.0
        self.due = self.start + QUIET_SECONDS if wanted else math.inf
        self.redraws = in_notebook() or os.isatty(2)

    def is_due(self) -> bool:
        return time.monotonic() >= self.due

    def show(self, done: float, loss: float | None = None) -> None:
        now = time.monotonic()
        self.due = now + (0.1 if self.redraws else 5.0)
        self.shown = done
        share = done / (self.total or 1)
        bar = ("#" * round(WIDTH * share)).ljust(WIDTH, ".")
        state = f"{math.ceil(done)}/{self.total}" if self.total else f"{share:.0%}"
        if loss is not None:
            state += f"  loss {loss:<9.4g}"
        seconds_left = (now - self.start) * (1 - share) / share
        line = f"[{bar}] {self.noun} {state} {seconds_left:4.0f} s left"
        say(f"\r{line}" if self.redraws else f"{line}\n")

    def close(self, done: float, loss: float | None = None) -> None:
        if 0 < self.shown < done:
            self.show(done, loss)
        if self.shown and self.redraws:
            say("\n")


def with_progress(items: Sequence[T], noun: str) -> Iterator[T]:
    """Yield the items, with a progress bar if that takes long."""
    bar = Progress(len(items), noun)
    done = 0
    try:
        for item in items:
            yield item
            done += 1
            if bar.is_due():
                bar.show(done)
    finally:
        bar.close(done)

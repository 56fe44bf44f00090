"""A progress bar that stays away from short runs, and works in terminals, notebooks and logs."""

import sys
import time

QUIET_SECONDS = 1.0
WIDTH = 24


class Progress:
    def __init__(self, epochs: int, wanted: bool) -> None:
        self.epochs, self.start, self.shown = epochs, time.monotonic(), False
        self.due = self.start + QUIET_SECONDS if wanted else float("inf")
        self.redraws = sys.stderr.isatty() or "ipykernel" in sys.modules

    def show(self, epochs_done: float, loss: float) -> None:
        now, share = time.monotonic(), epochs_done / self.epochs
        if now < self.due and not (self.shown and share == 1):
            return
        self.due, self.shown = now + (0.1 if self.redraws else 5.0), True
        bar = ("#" * round(WIDTH * share)).ljust(WIDTH, ".")
        epoch, left = -int(-epochs_done // 1), (now - self.start) * (1 - share) / share
        line = f"[{bar}] epoch {epoch}/{self.epochs}  loss {loss:<9.4g} {left:4.0f} s left"
        print(f"\r{line}" if self.redraws else f"{line}\n", end="", file=sys.stderr, flush=True)

    def close(self) -> None:
        if self.shown and self.redraws:
            print(file=sys.stderr)

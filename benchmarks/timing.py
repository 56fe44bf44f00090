"""Timing that the benchmarks share."""

import gc
import platform
import statistics
import time
from collections.abc import Callable, Sequence


def race(works: Sequence[Callable[[], object]], rounds: int = 7, turn: float = 1.0) -> list[float]:
    """The median seconds per call of each work.

    They take turns, so that a busy moment falls on all alike. The garbage collector stays on,
    as it is for users, and each turn ends by collecting its own garbage on its own clock.
    """
    times: list[list[float]] = [[] for _ in works]
    for _ in range(rounds):
        for work, seconds in zip(works, times, strict=True):
            calls, start = 0, time.perf_counter()
            while calls < 4 or time.perf_counter() - start < turn:
                work()
                calls += 1
            gc.collect()
            seconds.append((time.perf_counter() - start) / calls)
    return [statistics.median(seconds) for seconds in times]


def hardware() -> str:
    return f"Python {platform.python_version()} on {platform.system()} {platform.machine()}"

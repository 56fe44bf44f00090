"""Data sets: small ones in the plane, as (X, y) with classes from 0, and your own."""

import copy
import math
import random
from collections.abc import Callable
from typing import Any

from nn.data.reading import read_csv as read_csv
from nn.init import Seed, generator
from nn.support.inputs import check_count

Data = tuple[list[list[float]], list[int]]
Curve = Callable[[int, float], tuple[float, float]]  # a class and a position from 0 to 1 along it


def xor(n: int = 4, *, noise: float = 0.0, seed: Seed = 0) -> Data:
    """The four corners of the unit square, in turn; the class is 1 where the two inputs differ."""
    source = _noise(noise, seed)
    corners = [divmod(i % 4, 2) for i in range(check_count("n", n))]
    return [[c + source.gauss(0, noise) for c in at] for at in corners], [a ^ b for a, b in corners]


def wave(n: int = 100, *, noise: float = 0.1, seed: Seed = 0) -> tuple[Any, list[float]]:
    """For regression: one input from -2 to 2, and the target sin(2x)."""
    source = _noise(noise, seed)
    X = [[source.uniform(-2, 2)] for _ in range(check_count("n", n))]
    return X, [math.sin(2 * x) + source.gauss(0, noise) for [x] in X]


def moons(n: int = 100, *, noise: float = 0.1, seed: Seed = 0) -> Data:
    """Two half circles that reach into each other."""

    def curve(k: int, t: float) -> tuple[float, float]:
        x = math.cos(math.pi * t)
        y = math.sin(math.pi * t)
        return (1 - x, 0.5 - y) if k else (x, y)

    return _along(curve, 2, n, noise, seed)


def circles(n: int = 100, *, noise: float = 0.05, seed: Seed = 0) -> Data:
    """A ring of radius 1 around a ring of radius 0.5."""
    return _along(lambda k, t: _polar(1 - k / 2, t), 2, n, noise, seed)


def spirals(n: int = 200, *, classes: int = 2, noise: float = 0.02, seed: Seed = 0) -> Data:
    """Arms that wind once around the origin."""
    return _along(lambda k, t: _polar(0.15 + 0.85 * t, t + k / classes), classes, n, noise, seed)


def blobs(n: int = 150, *, classes: int = 3, noise: float = 0.25, seed: Seed = 0) -> Data:
    """Clouds whose centres are spread around the unit circle."""
    return _along(lambda k, t: _polar(1, k / classes), classes, n, noise, seed)


def split(X: Any, y: Any, test: float = 0.25, seed: Seed = None) -> tuple[Any, Any]:
    """Shuffle the examples, and hold out the share `test`. Returns (X, y), (X_test, y_test)."""
    if len(X) != len(y):
        raise ValueError(f"X has {len(X):,} rows and y has {len(y):,}: give one target per row")
    if not 0 < test < 1 or not 0 < (held := round(test * len(X))) < len(X):
        raise ValueError(
            f"test is the share to hold out, such as 0.25, and must leave a row on each side; "
            f"{test} of {len(X):,} rows does not"
        )
    order = (generator(seed) or random).sample(range(len(X)), len(X))
    first, second = ((_take(X, rows), _take(y, rows)) for rows in (order[held:], order[:held]))
    return first, second


def _take(data: Any, rows: list[int]) -> Any:
    if hasattr(data, "shape"):  # an array or a data frame
        return getattr(data, "iloc", data)[rows]
    part = copy.copy(data) if isinstance(data, list) else []  # a copy keeps the columns' names
    part[:] = [data[i] for i in rows]
    return part


def _polar(radius: float, turns: float) -> tuple[float, float]:
    return radius * math.cos(math.tau * turns), radius * math.sin(math.tau * turns)


def _noise(noise: float, seed: Seed) -> Any:
    if not 0 <= noise < math.inf:
        raise ValueError(f"noise is a standard deviation, so it must be 0 or more, not {noise}")
    return generator(seed) or random


def _along(curve: Curve, classes: int, n: int, noise: float, seed: Seed) -> Data:
    check_count("n", n, least=check_count("classes", classes, least=2))
    source = _noise(noise, seed)
    each = math.ceil(n / classes)
    places = [(i % classes, (i // classes + 0.5) / each) for i in range(n)]
    source.shuffle(places)
    X = [[c + source.gauss(0, noise) for c in curve(k, t)] for k, t in places]
    return X, [k for k, _ in places]

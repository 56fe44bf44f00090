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
# A curve takes a class and a position from 0 to 1, and gives a point on that class's curve.
Curve = Callable[[int, float], tuple[float, float]]


def xor(n: int = 4, *, noise: float = 0.0, seed: Seed = 0) -> Data:
    """The four corners of the unit square, in turn; the class is 1 where the two inputs differ."""
    source = _noise_source(noise, seed)
    corners = [divmod(i % 4, 2) for i in range(check_count("n", n))]
    X = [[a + source.gauss(0, noise), b + source.gauss(0, noise)] for a, b in corners]
    y = [a ^ b for a, b in corners]
    return X, y


def wave(n: int = 100, *, noise: float = 0.1, seed: Seed = 0) -> tuple[Any, list[float]]:
    """For regression: one input from -2 to 2, and the target sin(2x)."""
    source = _noise_source(noise, seed)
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

    def curve(k: int, t: float) -> tuple[float, float]:
        radius = 0.15 + 0.85 * t  # grows to 1, and starts above 0 so that the arms do not meet
        return _polar(radius, t + k / classes)

    return _along(curve, classes, n, noise, seed)


def blobs(n: int = 150, *, classes: int = 3, noise: float = 0.25, seed: Seed = 0) -> Data:
    """Clouds whose centres are spread around the unit circle."""
    return _along(lambda k, t: _polar(1, k / classes), classes, n, noise, seed)


def split(X: Any, y: Any, test: float = 0.25, seed: Seed = None) -> tuple[Any, Any]:
    """Shuffle the examples, and hold out the share `test`. Returns (X, y), (X_test, y_test)."""
    if len(X) != len(y):
        raise ValueError(f"X has {len(X):,} rows and y has {len(y):,}: give one target per row")
    test_size = round(test * len(X)) if 0 < test < 1 else 0
    if not 0 < test_size < len(X):
        raise ValueError(
            f"test is the share to hold out, such as 0.25, and must leave a row on each side; "
            f"{test} of {len(X):,} rows does not"
        )
    source = generator(seed) or random
    order = source.sample(range(len(X)), len(X))
    train_rows = order[test_size:]
    test_rows = order[:test_size]
    train_data = _take(X, train_rows), _take(y, train_rows)
    test_data = _take(X, test_rows), _take(y, test_rows)
    return train_data, test_data


def _take(data: Any, rows: list[int]) -> Any:
    """Return these rows of a list, an array or a data frame."""
    if hasattr(data, "shape"):  # an array or a data frame
        return getattr(data, "iloc", data)[rows]
    part = copy.copy(data) if isinstance(data, list) else []  # a copy keeps the columns' names
    part[:] = [data[i] for i in rows]
    return part


def _polar(radius: float, turns: float) -> tuple[float, float]:
    return radius * math.cos(math.tau * turns), radius * math.sin(math.tau * turns)


def _noise_source(noise: float, seed: Seed) -> Any:
    """Check the amount of noise, and return the random generator to draw it from."""
    if not 0 <= noise < math.inf:
        raise ValueError(f"noise is a standard deviation, so it must be 0 or more, not {noise}")
    return generator(seed) or random


def _along(curve: Curve, classes: int, n: int, noise: float, seed: Seed) -> Data:
    """Spread n points evenly along the classes' curves, shuffle them, and add Gaussian noise."""
    class_count = check_count("classes", classes, least=2)
    check_count("n", n, least=class_count)
    source = _noise_source(noise, seed)
    per_class = math.ceil(n / classes)
    places = [(i % classes, (i // classes + 0.5) / per_class) for i in range(n)]
    source.shuffle(places)
    X = [[c + source.gauss(0, noise) for c in curve(k, t)] for k, t in places]
    return X, [k for k, _ in places]

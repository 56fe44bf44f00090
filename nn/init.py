"""Where weights start. Biases always start at 0."""

import math
import random
from numbers import Real

Init = str | float
Seed = int | random.Random | None


def generator(seed: Seed) -> random.Random | None:
    """A private generator for a seed. None stands for the global one, which micrograd uses."""
    if seed is None or isinstance(seed, random.Random):
        return seed
    if not hasattr(seed, "__index__"):
        raise TypeError(f"seed must be a whole number, not {seed!r}")
    return random.Random(int(seed))


def initial_weights(init: Init, nin: int, nout: int, seed: Seed) -> list[float]:
    """The weights of one neuron, in a layer of nin inputs and nout neurons."""
    source = generator(seed) or random
    if isinstance(init, Real) and math.isfinite(init):
        return [float(init)] * nin
    match str(init).strip().lower():
        case "uniform":
            return [source.uniform(-1, 1) for _ in range(nin)]
        case "glorot" | "xavier":
            variance = 2 / (nin + nout)
        case "he" | "kaiming":
            variance = 2 / nin  # twice 1/nin, because ReLU halves the mean square
        case _:
            raise ValueError(f'unknown init {init!r}: choose "uniform", "glorot", "he" or a number')
    return [source.gauss(0, math.sqrt(variance)) for _ in range(nin)]

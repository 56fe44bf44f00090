"""The mean and the standard deviation of each column, without mistaking rounding for variation."""

import numpy as np

from engine.compiled.kernels import Array

ROUNDING = 1e-13  # relative: the errors of a few hundred operations on floats
RESIDUE = 2.0**-64  # what is left of a sum such as 0.1 + 0.2 - 0.3 is a small multiple of this
MAX_RESIDUE = 1e-14  # and it is smaller than this
FLOAT32_ROUNDING = 4 * float(np.finfo(np.float32).eps)  # takes the place of ROUNDING for float32
MAX_EXACT_INTEGER = 2**53  # a float holds every whole number up to this one


def mean_and_spread(table: Array) -> tuple[list[float], list[float]]:
    """Return the mean and the standard deviation of each column.

    A constant column gets the standard deviation 1, so that it is safe to divide by.
    """
    rounding = FLOAT32_ROUNDING if table.dtype == np.float32 else ROUNDING
    means = []
    spreads = []
    for column in table.astype(float).T:
        exponent = np.frexp(abs(column).max())[1]
        scaled = np.ldexp(column, -exponent)  # exact, and its squares neither overflow nor vanish
        means.append(float(np.ldexp(scaled.mean(), exponent)))
        spread = float(np.ldexp(scaled.std(), exponent))
        spreads.append(1.0 if _is_constant(column, rounding) else spread)
    return means, spreads


def _is_constant(column: Array, rounding: float) -> bool:
    """Whether the numbers in a column differ by no more than rounding errors."""
    low = float(column.min())
    high = float(column.max())
    size = max(abs(low), abs(high))
    if size < MAX_EXACT_INTEGER and (column % 1 == 0).all():  # whole numbers are exact
        return low == high
    if size < MAX_RESIDUE and (column % RESIDUE == 0).all():
        return True
    return high - low <= rounding * size

"""Numbers rounded as a student rounds them, and arrays of them as matrices."""

import math
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache
from typing import NamedTuple

from engine.equations.arithmetic import Number
from engine.equations.arrays import Array
from engine.printing.maths import DOTS, Math, matrix, numeral
from engine.support.formatting import abridged

MAX_ROWS = 10  # a matrix with more rows is shortened with dots
MAX_ROW_LENGTH = 62  # a row of more characters is shortened too, if it has more than 6 columns
SHORTENED = 6  # how many rows or columns a shortened matrix has
HALF_UP = Context(prec=60, rounding=ROUND_HALF_UP)


class Rounding(NamedTuple):
    """Rounds to `digits` decimals or, with `significant`, to that many significant digits.

    A tiny number never looks like 0.

    >>> from fractions import Fraction
    >>> Rounding(4).text(Fraction(1, 32)), Rounding(4).text(Fraction(1, 4)), Rounding(4).text(0.25)
    ('0.0313', '0.25', '0.2500')
    """

    digits: int
    significant: bool = False

    def full(self, x: Number, extra: int = 0) -> str:
        """Write x rounded, with its zeros at the end, and `extra` more digits than usual."""
        return _rounded(float(x), self.digits, self.significant, extra)

    def is_exact(self, x: Number, extra: int = 0) -> bool:
        """Whether rounding leaves x unchanged. A finite float never counts as exact."""
        if isinstance(x, float):
            return not math.isfinite(x)
        return Decimal(self.full(x, extra)).as_integer_ratio() == x.as_integer_ratio()

    def text(self, x: Number, extra: int = 0) -> str:
        """Write x. A rounded number keeps its zeros at the end, and an exact one has none."""
        text = self.full(x, extra)
        if "." not in text or (x and not self.is_exact(x, extra)):
            return text
        digits, e, exponent = text.partition("e")
        return digits.rstrip("0").rstrip(".") + e + exponent

    def last_place(self, x: Number) -> float:
        """The unit of the last digit of x when it is rounded, such as 0.001 for 2.718."""
        return 10.0 ** int(Decimal(self.full(x)).as_tuple().exponent) if math.isfinite(x) else 0.0

    def holds(self, computed: float, result: Number) -> bool:
        """Whether `computed` agrees with the printed result, to within 1 in its last digit."""
        shown = float(self.full(result))
        limit = self.last_place(result) * (1.001 if result else 0.001)
        return computed == shown or abs(computed - shown) <= limit

    def matrix(self, numbers: Array, extra: int = 0) -> Math:
        """One numeral, or a matrix of them. A large one has dots in its middle."""
        height, width = numbers.shape
        rows = abridged(range(height), SHORTENED if height > MAX_ROWS else height, None)
        first_row = numbers.entries[: min(width, MAX_ROW_LENGTH)] if width > SHORTENED else []
        length = sum(len(self.text(abs(x), extra)) + 3 for x in first_row)
        columns = abridged(range(width), SHORTENED if length > MAX_ROW_LENGTH else width, None)

        def cell(i: int | None, j: int | None) -> Math:
            if i is None or j is None:
                return DOTS if j is None else Math("mark", "⋮")
            return numeral(self.text(numbers.entries[i * width + j], extra))

        return matrix([[cell(i, j) for j in columns] for i in rows])


@lru_cache(maxsize=4096)
def _rounded(x: float, digits: int, significant: bool, extra: int) -> str:
    if not x or not math.isfinite(x):
        return f"{x + 0.0:.{digits}f}"
    decimal = Decimal(f"{x:.15g}")  # without a float's noise, so that a half is a half
    size = decimal.adjusted()
    if not -6 <= size < 9:
        places = (digits - 1 if significant else max(digits - 2, 1)) + extra
        return f"{HALF_UP.quantize(decimal, Decimal(1).scaleb(size - places)):.{places}e}"
    places = (digits - 1 - size if significant else max(digits, 1 - size)) + extra
    return f"{HALF_UP.quantize(decimal, Decimal(1).scaleb(-max(places, 0))):f}"

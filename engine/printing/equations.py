"""A line of working: symbols, then numbers, then the result, with enough digits to be true."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import lru_cache
from typing import Any, NamedTuple

from engine.printing.maths import Math, matrix, numeral, row

Numbers = Any  # a number, a list of them (a column), or a list of rows
MOST_EXTRA_DIGITS = 13


def flat(numbers: Numbers) -> list[Any]:
    return [x for item in numbers for x in flat(item)] if isinstance(numbers, list) else [numbers]


def each(f: Callable[..., Any], *arrays: Numbers) -> Numbers:
    """f of the entries at each place, in arrays of one shape."""
    if not isinstance(arrays[0], list):
        return f(*arrays)
    return [each(f, *items) for items in zip(*arrays, strict=True)]


def arranged(entries: Numbers) -> Math:
    """One entry, a column or a matrix."""
    rows = entries if isinstance(entries, list) else [entries]
    return matrix([item if isinstance(item, list) else [item] for item in rows])


class Rounding(NamedTuple):
    """To so many decimals or, with `significant`, digits. A tiny number never looks like 0."""

    digits: int
    significant: bool = False

    @lru_cache(maxsize=4096)  # noqa: B019 (a Rounding is two numbers, which may stay)
    def full(self, x: float, extra: int = 0) -> str:
        if not x or not math.isfinite(x):
            return f"{x + 0.0:.{self.digits}f}"
        size, digits = math.floor(math.log10(abs(x))), self.digits + extra
        if not -6 <= size < 9:
            return f"{x:.{digits - 1 if self.significant else max(self.digits - 2, 1) + extra}e}"
        places = digits - 1 - size if self.significant else max(digits, 1 - size + extra)
        return f"{x:.{max(places, 0)}f}"

    def is_exact(self, x: float) -> bool:
        """1 - 1e-14 is no rounding error: a saturated unit's slope comes from that difference."""
        shown = float(self.full(x))
        error = 2e-16 if abs(shown) == 1 or abs(shown) > 1e5 else 1e-13
        return math.isclose(x, shown, rel_tol=error) or math.isnan(x)

    def text(self, x: float, extra: int = 0) -> str:
        """A rounded number keeps its zeros at the end, and an exact one has none."""
        text = self.full(x, extra)
        if not Rounding(self.digits + extra, self.significant).is_exact(x) or "." not in text:
            return text
        digits, e, exponent = text.partition("e")
        return digits.rstrip("0").rstrip(".") + e + exponent

    def math(self, numbers: Numbers, extra: int = 0) -> Math:
        return arranged(each(lambda x: numeral(self.text(x, extra)), numbers))

    def last_place(self, x: float) -> float:
        return 10.0 ** int(Decimal(self.full(x)).as_tuple().exponent) if math.isfinite(x) else 0.0

    def holds(self, computed: float, result: float) -> bool:
        """Whether a reader who computes this gets the printed result, or is one off at its end."""
        shown = float(self.full(result))
        limit = self.last_place(result) * (1.001 if result else 0.001)
        return computed == shown or abs(computed - shown) <= limit


@dataclass
class Line:
    """`words` say what it is. Each of the `sides` after the first starts with = or ≈."""

    words: str
    sides: list[Math]
    result: Numbers = None  # as printed; None for a line that only states something
    name: str = ""  # of the result, as in "delta1"
    layer: int = 0
    factors: tuple[Numbers, Numbers] | None = None  # upstream and local, if it is their product


@dataclass
class Section:
    title: str
    lines: list[Line] = field(default_factory=list)


def given(words: str, symbol: Math, numbers: Numbers, rounding: Rounding, **more: Any) -> Line:
    sign = "=" if all(map(rounding.is_exact, flat(numbers))) else "≈"
    return Line(words, [symbol, row(sign, rounding.math(numbers))], numbers, **more)


def together(first: Line, second: Line) -> Line:
    """Two givens on one line."""
    return Line(first.words, [*first.sides, row("and", *second.sides)])


def equation(
    words: str,
    symbols: Sequence[Math],
    write: Callable[..., Math],
    compute: Callable[..., Numbers],
    operands: Sequence[Numbers],
    result: Numbers,
    rounding: Rounding,
    **more: Any,
) -> Line:
    """`write` arranges the operands as they are printed, and `compute` is what a reader does
    with them. The operands get more digits until that gives the result. If no digits do, they
    are left out.
    """
    numbers, is_exact = [], all(map(rounding.is_exact, flat(list(operands))))
    for extra in range(MOST_EXTRA_DIGITS + 1):
        shown = each(lambda x, extra=extra: float(rounding.full(x, extra)), list(operands))
        computed = flat(compute(*shown))
        if is_exact and extra == 0:
            result = _without_rounding_error(result, computed, flat(shown))
        if all(map(rounding.holds, computed, flat(result))):
            entries = each(lambda x, extra=extra: numeral(rounding.text(x, extra)), list(operands))
            numbers = [write(*entries)]
            break
    line = given(words, symbols[0], result, rounding, **more)
    steps = dict.fromkeys(row(side) for side in (*symbols[1:], *numbers))
    steps.pop(row(rounding.math(result)), None)
    line.sides[1:1] = [row("=", side) for side in steps if side != row(symbols[0])]
    return line


def _without_rounding_error(result: Numbers, computed: list[float], operands: list[float]) -> Any:
    """On paper, 0.1 + 0.2 - 0.3 is 0."""
    error, on_paper = 1e-14 * max(map(abs, operands), default=0.0), iter(computed)
    return each(lambda x: 0.0 if next(on_paper) == 0 and abs(x) <= error else x, result)


def pieces(side: Math) -> Iterator[Math]:
    """The parts of a side between which a line may break: before each sign."""
    parts: list[Math] = []
    for part in row(side).parts:
        if part.kind == "sign" and len(parts) > 1:
            yield row(*parts)
            parts = []
        parts.append(part)
    yield row(*parts)


def broken(line: Line, width: Callable[[Math], float], room: float) -> list[Math]:
    """All sides but the first, in rows that fit. It breaks at an = if it can."""
    rows, room = [row()], room - width(line.sides[0])
    for side in line.sides[1:]:
        is_split = width(side) > room
        for n, piece in enumerate(pieces(side) if is_split else [side]):
            starts_again = n == 0 and (is_split or rows[-1].parts[:1] not in _RELATIONS)
            if rows[-1].parts and (starts_again or width(row(rows[-1], piece)) > room):
                rows.append(row())
            rows[-1] = row(rows[-1], piece)
    return rows


_RELATIONS = (row("=").parts, row("≈").parts)


@lru_cache(maxsize=4096)
def typeset_width(m: Math) -> float:
    """An estimate, in ems."""
    widths = [typeset_width(part) for part in m.parts]
    match m.kind:
        case "matrix":
            columns = zip(*([*map(typeset_width, cells.parts)] for cells in m.parts), strict=True)
            return sum(max(column) + 1 for column in columns) + 1
        case "fraction":
            return max(widths) + 0.3
        case "scripts":
            return widths[0] + 0.75 * max(widths[1:])
        case "brackets" | "root":
            return widths[0] + 1.2
    return sum(widths) + {"sign": 1.3, "bold": 1.0, "symbol": 0.7}.get(m.kind, 0.55) * len(m.text)


@lru_cache(maxsize=4096)
def typeset_height(m: Math) -> float:
    """An estimate, in lines of text."""
    heights = [typeset_height(part) for part in m.parts]
    return sum(heights) if m.kind in ("matrix", "fraction") else max(heights, default=1)

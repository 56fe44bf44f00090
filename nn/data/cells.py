"""What one cell holds: a number as people write it, such as 1.234,5 or $90000, or no value."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple

from nn.data.csv_files import key_of

MISSING = {"", "na", "n/a", "#n/a", "#nv", "<na>", "nan", "null", "?"}
DASHES = {"-", "–", "—", "−"}
NO_NUMBER = MISSING | DASHES | {"none"}  # among words, None and - may be categories


def _digits_pattern(mark: str, other_mark: str) -> re.Pattern[str]:
    """Return the pattern of a number without its sign and unit, such as 1,234.5 or .5e-3."""
    return re.compile(
        rf"""
        (?=[{mark}]?\d)                 # there is a digit, at the start or just after the mark
        (
            \d*                         # the whole part: 1234567
          | [1-9]\d{{0,2}}              # or in groups of three: 1,234,567 or 1 234 or 1'234
            ([{other_mark} ']\d{{3}})+
        )
        ([{mark}]\d*)?                  # the decimals
        ([eE][-+]?\d{{1,4}})?           # the exponent
        """,
        re.VERBOSE,
    )


DIGITS = {".": _digits_pattern(".", ","), ",": _digits_pattern(",", ".")}  # by decimal mark
SIMPLE = re.compile(r"-?[0-9]{1,20}(\.[0-9]+)?")  # most cells, such as -12.5, need no more work
# A dollar sign as in $ or US$, another currency's sign such as € or ₹, or an abbreviation.
CURRENCY = r"[A-Z]{0,2}\$|[£¥\u20a0-\u20c0]|USD|EUR|GBP|CHF|kr|zł|Kč"
AMOUNT = re.compile(
    rf"""
    (?P<sign>[-+]?)
    (?:(?P<before>{CURRENCY})[ ]?(?P<late_sign>[-+]?))?  # a unit in front, as in $5 or $-5
    (?P<digits>[\d.,](?:[-+\d.,' eE]*[\d.,])?)           # roughly, since DIGITS checks them
    [ ]?(?P<after>%|{CURRENCY})?                         # a unit behind, as in 5% or 5 kr
    """,
    re.VERBOSE,
)
# Typographic minus signs, spaces and so on, each with the ASCII character that it stands for.
LOOK_ALIKES = str.maketrans("−–\xa0\u202f\u2009’％．", "--   '%.")


class Number(NamedTuple):
    value: float
    unit: str  # a currency, "%" or nothing


def number_in(cell: str, mark: str) -> Number | None:
    """Read a cell whose decimal mark is `mark`. 45% is 0.45, and ($5) is -5, as in accounts."""
    if mark == "." and SIMPLE.fullmatch(cell):
        return Number(float(cell), "")
    text = cell.translate(LOOK_ALIKES)
    is_debt = text.startswith("(") and text.endswith(")")
    match = AMOUNT.fullmatch(text[1:-1] if is_debt else text)
    if not match or not DIGITS[mark].fullmatch(match["digits"]):
        return None
    sign = match["sign"] + (match["late_sign"] or "")
    unit = match["before"] or match["after"] or ""
    if len(sign) > 1 or (match["before"] and match["after"]):
        return None
    if is_debt:
        if sign or not unit:
            return None
        sign = "-"
    ungrouped = re.sub(rf"[^-+\deE{mark}]", "", match["digits"])  # 1.234,5 becomes 1234,5
    digits = sign + ungrouped.replace(",", ".")
    # A Decimal divides by 100 exactly, so 0.7% gives the same float as 0.007.
    value = float(Decimal(digits).scaleb(-2)) if unit == "%" else float(digits)
    return Number(value, unit) if math.isfinite(value) else None


def is_number(cell: str) -> bool:
    """Tell whether a cell is a number with either decimal mark."""
    return bool(SIMPLE.fullmatch(cell) or number_in(cell, ".") or number_in(cell, ","))


def is_no_number(cell: str) -> bool:
    """Tell whether a cell in a column of numbers stands for a missing one."""
    return key_of(cell) in NO_NUMBER


def needed_mark(cells: Iterable[str]) -> str | None:
    """Return the decimal mark that more of the cells need, or None if all suit both."""
    needed = Counter[str]()
    for cell, n in Counter(cells).items():
        if "." in cell or "," in cell:
            marks = _possible_marks(cell)
            if len(marks) == 1:
                needed[marks[0]] += n
    return needed.most_common(1)[0][0] if needed else None


def _possible_marks(cell: str) -> list[str]:
    """Return the decimal marks with which a cell is a number. For 1,500 these are both."""
    marks = [mark for mark in ".," if number_in(cell, mark)]
    if len(marks) == 2 and "," in cell and cell.lstrip("-+(").startswith(("$", "£")):
        return ["."]  # $90,000
    return marks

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

# The pattern of a number's digits, for each decimal mark. The other mark, a space or an apostrophe
# may group the thousands.
DIGITS = {
    mark: re.compile(
        rf"(?=[{mark}]?\d)(\d*|[1-9]\d{{0,2}}([{other} ']\d{{3}})+)([{mark}]\d*)?"
        r"([eE][-+]?\d{1,4})?"
    )
    for mark, other in [(".", ","), (",", ".")]
}
SIMPLE = re.compile(r"-?[0-9]{1,20}(\.[0-9]+)?")  # most cells, which need no more work
CURRENCY = r"[A-Z]{0,2}\$|[£¥\u20a0-\u20c0]|USD|EUR|GBP|CHF|kr|zł|Kč"
AMOUNT = re.compile(
    rf"(?P<sign>[-+]?)(?:(?P<before>{CURRENCY}) ?(?P<late_sign>[-+]?))?"
    rf"(?P<digits>[\d.,](?:[-+\d.,' eE]*[\d.,])?) ?(?P<after>%|{CURRENCY})?"
)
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
    digits = sign + re.sub(rf"[^-+\deE{mark}]", "", match["digits"]).replace(",", ".")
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

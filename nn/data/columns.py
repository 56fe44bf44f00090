"""Turning one column of cells into numbers: as they are, or as the numbers of categories."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from math import fsum
from typing import Literal

from engine.support.formatting import abridged
from nn.data.cells import DASHES, MISSING, Number, is_no_number, is_number, number_in
from nn.data.csv_files import key_of
from nn.data.dataset import MAX_LISTED_CATEGORIES, Column
from nn.data.table import Table

MAX_CATEGORIES = 100
ENOUGH_ROWS = 20  # to recognise free text; in fewer rows, most cells of any column may differ
ID_NAME = re.compile(
    r"""
    (?i:                                  # in any letter case:
        (^|[\W_]) u?u?id ($|[\W_])        # the word id, uid or uuid, as in user_id
      | ^(index|idx|\#|nr|no)$
      | ^row[ ]?(id|names?|number)$
      | ^unnamed:[ ]\d.*$                 # what pandas calls a column without a name
    )
    | [a-z]I[dD]$                         # as in PassengerId or userID
    """,
    re.VERBOSE,
)
MEASUREMENT = re.compile(  # the start of a cell such as 12 kg, <5 or Rs. 300
    r"""
    [\W_]*                  # any signs
    ([^\W\d]{1,3}\.?[ ])?   # perhaps a word of up to three letters
    \d
    """,
    re.VERBOSE,
)


class ColumnReader:
    """Reads one column of a table.

    The cells decide whether the column holds numbers or text, unless `like` is given. That is the
    same column of the training file, and then it decides.
    """

    def __init__(
        self, table: Table, place: int, role: Literal["input", "target"], like: Column | None
    ) -> None:
        self.name = table.header[place]
        self.place = place
        self.role = role
        self.like = like
        self.cells = {row: cells[place] for row, cells in table.rows}
        self.counts = Counter(self.cells.values())
        self._non_numbers = [cell for cell in self.counts if not is_number(cell)]
        self.words = [cell for cell in self._non_numbers if not is_no_number(cell)]
        self.is_text = bool(like.categories) if like else self._is_mostly_text()
        self.gaps = self._gaps()  # the cells that stand for no value
        self.doubts: list[str] = []

    def _is_mostly_text(self) -> bool:
        numbers = len(self.cells) - sum(self.counts[cell] for cell in self._non_numbers)
        words = sum(self.counts[cell] for cell in self.words)
        if "+" in self.counts and not DASHES.isdisjoint(self.counts):  # the labels + and -
            return True
        if words == numbers:
            return words > 0 and self.role == "target"
        return words > numbers

    def _gaps(self) -> set[str]:
        """Return the cells that stand for a missing value, such as "" and "n/a"."""
        if not self.is_text:
            return set(filter(is_no_number, self._non_numbers))
        gaps = {cell for cell in self.counts if key_of(cell) in MISSING}
        if self.like:
            is_dash_a_label = not DASHES.isdisjoint(self.like.categories)
        else:
            is_dash_a_label = "+" in self.counts
        return gaps if is_dash_a_label else gaps | (DASHES & self.counts.keys())

    def is_free_text(self) -> bool:
        """Tell whether the cells are names or other free text, and so are not categories."""
        if not self.is_text:  # such as the numbers of tickets, of which many have letters
            return len(self.words) >= ENOUGH_ROWS
        different = len(self.counts.keys() - self.gaps)
        present = sum(n for cell, n in self.counts.items() if cell not in self.gaps)
        return present >= ENOUGH_ROWS and 2 * different > present

    def has_too_many_categories(self) -> bool:
        return self.is_text and len({key_of(cell) for cell in self.counts}) > MAX_CATEGORIES

    def is_named_like_an_id(self) -> bool:
        return bool(ID_NAME.search(self.name.removesuffix(".")))

    def where(self, cell: str) -> str:
        """Name the first place that holds this cell."""
        row = next(row for row in self.cells if self.cells[row] == cell)
        return f"row {row}, column {self.name!r}"

    def read(self, rows: list[int], mark: str) -> tuple[Column, list[list[float]]]:
        """Return a record of what was done to the column, and the numbers for each of the rows.

        `mark` is the decimal mark. A missing value gets the column's mean.
        """
        cells = [self.cells[row] for row in rows]
        present = Counter(cell for cell in cells if cell not in self.gaps)
        if self.is_text:
            column, encoded = self._read_text(present)
        else:
            column, encoded = self._read_numbers(present, mark)
        mean = self.like.mean if self.like else _mean(encoded, present)
        column = replace(column, mean=mean, filled=len(cells) - present.total())
        encoded |= {gap: list(mean) for gap in self.gaps}
        return column, [encoded[cell] for cell in cells]

    def _read_numbers(
        self, present: Counter[str], mark: str
    ) -> tuple[Column, dict[str, list[float]]]:
        numbers = {cell: self._number(cell, mark) for cell in present}
        units = Counter(number.unit for number in numbers.values() if number.unit)
        unit = units.most_common(1)[0][0] if units else ""
        if self.like and (self.like.unit or unit == "%"):
            unit = self.like.unit
        for cell, number in numbers.items():
            may_lack_it = not number.unit and (unit != "%" or number.value == 0)
            if number.unit != unit and not may_lack_it:
                others = "those of like=" if self.like else "the others"
                raise ValueError(
                    f"{self.where(cell)} holds {cell!r:.40}, but {others} have "
                    f"{unit or 'no unit'}: write all of its numbers in the same unit"
                )
        shown_mark = mark if any(mark in cell for cell in present) else "."
        column = Column(self.name, self.role, unit=unit, decimal_mark=shown_mark)
        return column, {cell: [number.value] for cell, number in numbers.items()}

    def _number(self, cell: str, mark: str) -> Number:
        number = number_in(cell, mark)
        if number:
            return number
        fix = "Correct it, or empty the cell and pass missing="
        if self.role == "input":
            fix = f"{fix}, or leave the column out with columns="
        raise ValueError(
            f"{self.where(cell)} holds {cell!r:.40}, which is not a number such as 1{mark}5. {fix}"
        )

    def _read_text(self, present: Counter[str]) -> tuple[Column, dict[str, list[float]]]:
        categories = self.like.categories if self.like else _categories(present)
        number_of = {_category_key(name): k for k, name in enumerate(categories)}
        category_of = {cell: number_of.get(_category_key(cell)) for cell in present}
        respelled = tuple(
            (cell, categories[k])
            for cell, k in category_of.items()
            if k is not None and cell != categories[k]
        )
        unknown = [cell for cell, k in category_of.items() if k is None]
        if unknown:
            self._report_unknown(unknown, categories)
        if not self.like:
            self.doubts += self._doubts_about_text(present, categories)
        encoded = {cell: self._encode(k, len(categories)) for cell, k in category_of.items()}
        return Column(self.name, self.role, categories, respelled=respelled), encoded

    def _encode(self, category: int | None, size: int) -> list[float]:
        """Return a target's class number, or an input's one-hot vector (zeros if unknown)."""
        if self.role == "target" and category is not None:
            return [category]
        return [float(k == category) for k in range(size)]

    def _report_unknown(self, unknown: list[str], categories: tuple[str, ...]) -> None:
        """Report categories that the training file lacks: raise for a target, warn for an input."""
        problem = (
            f"{self.where(unknown[0])} holds {unknown[0]!r:.40}, and the data set of like= "
            f"has only {', '.join(abridged(categories, MAX_LISTED_CATEGORIES, '...'))}"
        )
        if self.role == "target":
            raise ValueError(f"{problem}. Correct it, or add examples of it to the other file")
        rows = sum(self.counts[cell] for cell in unknown)
        self.doubts.append(f"{problem}. Such rows ({rows:,} here) get 0 in all of those columns")

    def _doubts_about_text(
        self, present: Counter[str], categories: tuple[str, ...]
    ) -> Iterator[str]:
        if len(categories) == 1 and len(present) > 1:
            yield (
                f"the cells of column {self.name!r} differ only in letter case or spacing, so "
                "they are one category. If they are several, give each a name of its own"
            )
        numeric = [cell for cell in present if MEASUREMENT.match(cell)]
        if 2 * len(numeric) < len(present):
            return
        odd = self.words[0]
        problem = f"{self.where(odd)} holds {odd!r:.40}, which is not a number"
        fix = "If the column holds amounts, write them as plain numbers"
        if self.role == "target" and self.is_free_text():
            raise ValueError(f"{problem}, and too few rows share a value to be classes. {fix}")
        yield f"{problem}, so each value in the column became a category. {fix}"


def _category_key(cell: str) -> str:
    return "-" if cell in DASHES else key_of(cell)


def _categories(present: Counter[str]) -> tuple[str, ...]:
    """List the categories by the alphabet. "Cat" and "cat" are one, in its commoner spelling."""
    spellings: dict[str, str] = {}
    for cell, _ in present.most_common():
        spellings.setdefault(_category_key(cell), " ".join(cell.split()))
    return tuple(spellings[key] for key in sorted(spellings))


def _mean(encoded: dict[str, list[float]], present: Counter[str]) -> tuple[float, ...]:
    """Return the mean of the encoded cells, with each counted as often as it occurs."""
    total = present.total()
    shares = [n / total for n in present.values()]
    columns = zip(*(encoded[cell] for cell in present), strict=True)
    return tuple(
        fsum(x * share for x, share in zip(column, shares, strict=True)) for column in columns
    )

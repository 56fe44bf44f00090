"""A data set that was read from a file, with the record of what was done to each column."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from engine.support.formatting import Printable, abridged, count, number, plain, wrapped

# These keep a printed data set short.
MAX_SHOWN = 30  # with more columns than this, those that agree share a line
MAX_NAME_WIDTH = 30  # names are padded to at most this width
MAX_LISTED_CATEGORIES = 9
MAX_LISTED_SPELLINGS = 5


class Rows(list[list[float]]):
    """The inputs, which remember the names of their columns."""

    columns: list[str]


class Labels(list[float]):
    """The targets, which remember the names of their classes."""

    classes: list[str]


@dataclass(frozen=True)
class Column:
    """One column of the file, and what was done to it. `like=` does the same to another file."""

    name: str
    role: Literal["input", "target", "index", "unused"]
    categories: tuple[str, ...] = ()  # none in a column of numbers
    unit: str = ""  # a currency or "%"
    decimal_mark: str = "."
    mean: tuple[float, ...] = ()  # one mean for each number that a cell becomes
    filled: int = 0  # how many missing cells got the mean
    respelled: tuple[tuple[str, str], ...] = ()  # other spellings, each with its category

    @property
    def inputs(self) -> list[str]:
        """The names of the columns of X that come from this one."""
        if self.role != "input":
            return []
        return [f"{self.name}={category}" for category in self.categories] or [self.name]

    @property
    def description(self) -> str:
        """What was done to the column, in words."""
        if self.role == "index":
            return "left out, as an index"
        if self.role == "unused":
            return "left out"
        parts = [self._reading()]
        for other, category in abridged(self.respelled, MAX_LISTED_SPELLINGS, ("", "")):
            parts.append(f"{other!r} read as {category!r}" if other else "...")
        if self.filled:
            mean = "each category's share" if self.categories else number(self.mean[0])
            parts.append(f"{self.filled:,} missing, filled with the mean ({mean})")
        return "; ".join(parts)

    def _reading(self) -> str:
        """Say how the cells were read: as classes, as one-hot columns or as numbers."""
        if self.categories and self.role == "target":
            classes = [f"{k} = {name}" for k, name in enumerate(self.categories)]
            return f"classes {', '.join(abridged(classes, MAX_LISTED_CATEGORIES, '...'))}"
        if self.categories:
            names = ", ".join(abridged(self.categories, MAX_LISTED_CATEGORIES, "..."))
            return f"{count(len(self.categories), 'one-hot column')}: {names}"
        reading = "a number with a decimal comma" if self.decimal_mark == "," else "a number"
        if self.unit == "%":
            return f"{reading}, divided by 100 for its %"
        if self.unit:
            return f"{reading}, in {self.unit}"
        return reading


@dataclass(frozen=True, repr=False)
class Dataset(Printable):
    """The examples that `read_csv` read. `X, y = data` unpacks them.

    Text labels become numbers, and `classes[k]` is the text of class k.
    """

    X: Rows
    y: Labels
    columns: list[str]  # the names of the columns of X
    classes: list[str]  # empty if the target is a number
    report: tuple[Column, ...] = ()  # the inputs in order, the target, and what was left out
    notes: tuple[str, ...] = ()  # sentences on rows that were left out, and the warnings

    def __iter__(self) -> Iterator[Any]:
        return iter((self.X, self.y))

    def lines(self) -> list[str]:
        lines = [f"{count(len(self.y), 'row')}, {count(len(self.columns), 'input')}"]
        shown = self._shown_columns()
        width = min(MAX_NAME_WIDTH, max((len(name) for name, _ in shown), default=0))
        for name, description in shown:
            lines += wrapped(description, f"{name:<{width}}  ")
        for note in self.notes:
            lines += wrapped(plain(note))
        return lines

    def _shown_columns(self) -> list[tuple[str, str]]:
        """Return each name and description. In a wide table, columns that agree share a line."""
        groups: dict[object, list[Column]] = {}
        for i, column in enumerate(self.report):
            key = (column.role, column.description) if len(self.report) > MAX_SHOWN else i
            groups.setdefault(key, []).append(column)
        shown = []
        for first, *others in groups.values():
            name = first.name or "(no name)"
            if others:
                name += f" and {len(others):,} more"
            lead = "the target: " if first.role == "target" else ""
            shown.append((plain(name), plain(lead + first.description)))
        return shown

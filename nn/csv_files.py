"""Reading a table of examples from a CSV file, as spreadsheets in any country save it."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from engine.formatting import Printable, abridged, count, plain
from nn.files import PathLike

LARGEST = 50_000_000  # bytes
TITLE_ROWS = 50  # the header is looked for in this many rows
SEPARATORS = ",;\t|"
MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "?", "-"}
NUMBER = {  # by the decimal mark; the other mark, a space or an apostrophe may group thousands
    mark: re.compile(
        rf"[-+]?(?=[{mark}]?\d)(\d*|[1-9]\d{{0,2}}([{other} ']\d{{3}})+)([{mark}]\d*)?(e[-+]?\d+)?"
    )
    for mark, other in (".,", ",.")
}
LOOK_ALIKES = str.maketrans("−–\xa0\u202f’E", "--  'e")
Row = tuple[int, list[str]]  # its number, as a spreadsheet shows it, and its cells


class Rows(list[list[float]]):
    columns: list[str]


class Labels(list[float]):
    classes: list[str]


@dataclass(frozen=True, repr=False)
class Dataset(Printable):
    """It unpacks to X, y. Text labels become numbers, and `classes[k]` is the text of class k."""

    X: Rows
    y: Labels
    columns: list[str]
    classes: list[str]  # empty if the target is a number

    def __iter__(self) -> Iterator[Any]:
        return iter((self.X, self.y))

    def lines(self) -> list[str]:
        classes = [f"{k} = {name}" for k, name in enumerate(self.classes)] or ["a number"]
        inputs, target = (plain(", ".join(abridged(x, 9, "..."))) for x in (self.columns, classes))
        return [count(len(self.y), "row"), f"inputs: {inputs}", f"target: {target}"]


def read_csv(path: PathLike, target: str) -> Dataset:
    """The column named `target` is y, and all the other columns are X."""
    try:
        return _dataset(*_table(text_of(Path(path).expanduser()), str(target)))
    except (ValueError, csv.Error) as error:
        raise ValueError(plain(f"{path}: {error}")) from None


def header_of(path: Path) -> list[str]:
    """The names of the columns, for a user to choose the target from."""
    try:
        return [name for name in _top(text_of(path), "")[2] if name]
    except (ValueError, csv.Error) as error:
        raise ValueError(plain(f"{path}: {error}")) from None


def text_of(path: Path, largest: int = LARGEST) -> str:
    if path.stat().st_size > largest:
        raise ValueError(f"it is larger than {largest // 10**6} MB: keep fewer of its rows")
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise ValueError('it is not UTF-8 text: save it again as "CSV UTF-8"') from None


def records(text: str, separator: str) -> Iterator[Row]:
    """The rows that are not empty."""
    found = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    numbered = enumerate(([cell.strip() for cell in record] for record in found), 1)
    return ((n, cells) for n, cells in numbered if any(cells))


def _top(text: str, target: str) -> tuple[str, int, list[str]]:
    """The separator, and the header with its number: the fullest row that names the target."""

    def quality(start: tuple[str, int, list[str]]) -> tuple[bool, int]:
        return bool(target) and key_of(target) in map(key_of, start[2]), sum(map(bool, start[2]))

    top = [(s, n, cells) for s in SEPARATORS for n, cells in islice(records(text, s), TITLE_ROWS)]
    if not top:
        raise ValueError("it is empty")
    return max(top, key=quality)


def _table(text: str, target: str) -> tuple[list[str], int, list[Row], str]:
    """The header, the target's place in it, the rows under it, and the separator."""
    separator, line, header = _top(text, target)
    places = [i for i, name in enumerate(header) if key_of(name) == key_of(target)]
    if len(places) != 1:
        found = ", ".join(abridged([name for name in header if name], 12, "..."))
        raise ValueError(f"the header needs one column named {target!r}, and it has: {found}")
    if not (body := [row for row in records(text, separator) if row[0] > line]):
        raise ValueError("there are no rows under the header")
    return header, places[0], body, separator


def key_of(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).split()).casefold().removesuffix(".")


def _dataset(header: list[str], target: int, body: list[Row], separator: str) -> Dataset:
    for n, cells in body:
        cells += [""] * (len(header) - len(cells))
        for i, cell in enumerate(cells):
            if cell and not (i < len(header) and header[i]):
                raise ValueError(
                    f"row {n} has {cell!r:.40} in column {i + 1}, which has no name in the header. "
                    "Name or delete that column, or put quotes around a cell with a comma in it"
                )
    inputs = [i for i, name in enumerate(header) if name and i != target]
    if not inputs:
        raise ValueError(f"there is no column for the inputs, only {header[target]!r}")
    mark = _decimal_mark(body, [*inputs, target], separator)

    def read(row: Row, i: int, as_text: bool = False) -> Any:
        cell, place = row[1][i], f"row {row[0]}, column {header[i]!r}"
        if key_of(cell) in MISSING:
            raise ValueError(f"{place} has no value ({cell!r}): fill it in, or delete the row")
        if not as_text and (found := _number(cell, mark)) is None:
            raise ValueError(
                f"{place} holds {cell!r:.40}, which is not a number such as 1{mark}5. "
                "Correct it, write categories as columns of 0 and 1, or delete the column"
            )
        return " ".join(cell.split()) if as_text else found

    has_text = 2 * sum(_number(cells[target], mark) is None for _, cells in body) >= len(body)
    X, y = Rows(), Labels()
    for row in body:
        X.append([read(row, i) for i in inputs])
        y.append(read(row, target, has_text))
    X.columns, y.classes = [header[i] for i in inputs], []
    if has_text:  # "Cat" and "cat" are one class, under its more common spelling
        spelling = {key_of(str(text)): str(text) for text, _ in Counter(y).most_common()[::-1]}
        number_of = {key: k for k, key in enumerate(sorted(spelling))}
        y[:], y.classes = [number_of[key_of(str(t))] for t in y], [spelling[k] for k in number_of]
    elif all(t.is_integer() for t in y):
        y[:] = map(int, y)
    return Dataset(X, y, X.columns, y.classes)


def _decimal_mark(body: list[Row], columns: list[int], separator: str) -> str:
    """The mark that more of the cells need. 1,500 suits both, so the other cells decide."""
    needed, unclear = Counter[str](), ""
    for n, cell in ((n, cells[i]) for n, cells in body for i in columns):
        marks = [m for m in ".," if _number(cell, m) is not None] if {*cell} & {*".,"} else []
        needed.update(marks if len(marks) == 1 else [])
        if len(marks) == 2 and not unclear and ("," if separator == ";" else ".") not in cell:
            unclear = (
                f"{cell} in row {n} could be {_number(cell, '.'):g} or {_number(cell, ','):g}: "
                "save the numbers without a mark for thousands, and with a decimal point"
            )
    if unclear and not needed:
        raise ValueError(unclear)
    return needed.most_common(1)[0][0] if needed else "," if separator == ";" else "."


def _number(cell: str, mark: str) -> float | None:
    if not NUMBER[mark].fullmatch(cell := cell.translate(LOOK_ALIKES)):
        return None
    return float(re.sub(rf"[^-+\de{mark}]", "", cell).replace(",", "."))

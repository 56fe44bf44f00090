"""The rows of a CSV file, as spreadsheets in any country save it."""

import csv
import io
import unicodedata
from collections.abc import Iterator
from pathlib import Path

MAX_BYTES = 50_000_000
TITLE_ROWS = 50  # the header is looked for in this many rows
SEPARATORS = ",;\t|"
Row = tuple[int, list[str]]  # its number, as a spreadsheet shows it, and its cells


def text_of(path: Path, max_bytes: int = MAX_BYTES) -> str:
    if path.stat().st_size > max_bytes:
        raise ValueError(f"it is larger than {max_bytes // 10**6} MB: keep fewer of its rows")
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise ValueError('it is not UTF-8 text: save it again as "CSV UTF-8"') from None


def records(text: str, separator: str) -> Iterator[Row]:
    """Yield the rows that are not empty.

    Badly placed quotes are no error here, so that any separator can be tried out.
    """
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    for number, record in enumerate(reader, 1):
        cells = [cell.strip() for cell in record]
        if any(cells):
            yield number, cells


def check_quotes(text: str, separator: str) -> None:
    """Refuse a quote that is never closed, since it would swallow the rows after it."""
    lines = [f"{line}\n" for line in text.split("\n")]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    number = 1
    first_line = 0
    try:
        for _ in reader:
            row_lines = lines[first_line : reader.line_num]
            # An open quote makes a row run over several lines, or to the end of the file.
            if len(row_lines) > 1 or reader.line_num == len(lines):
                next(csv.reader(row_lines, reader.dialect, strict=True))  # may raise
            number += 1
            first_line = reader.line_num
    except csv.Error:
        start = lines[first_line].strip()
        if '"' not in start:
            raise ValueError(f"row {number} has a cell that is too long: shorten it") from None
        raise ValueError(
            f'row {number} opens a quote (") that is not closed: close it or remove it. '
            f"The row starts with {start[:40]!r}"
        ) from None


def key_of(text: str) -> str:
    """Return the text in a form that is the same whatever its letter case and spacing."""
    return " ".join(unicodedata.normalize("NFKC", text).split()).casefold().removesuffix(".")

"""Writing a table for a spreadsheet, in which text stays text and numbers stay numbers."""

import csv
import io
import re
from collections.abc import Iterable

from engine.support.formatting import plain


def as_csv(rows: Iterable[Iterable[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(map(_cell, row) for row in rows)
    return text.getvalue().encode("utf-8-sig")  # the mark tells Excel that this is UTF-8


def _cell(cell: object) -> str:
    """An apostrophe keeps text from being a formula, also where a spreadsheet splits at `;`."""
    if isinstance(cell, int | float):
        return f"{cell:.12g}"
    return re.sub(r'(^|;)(?=[\s"]*[=+\-@＝＋－＠])', r"\1'", plain(cell))

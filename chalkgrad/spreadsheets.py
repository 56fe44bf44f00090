"""Writing a table for a spreadsheet, in which text stays text and numbers stay numbers."""

import csv
import io
import re
from collections.abc import Iterable

from engine.support.formatting import plain

BEFORE_A_FORMULA = re.compile(
    r"""
    (^|;)                  # the start of a cell, or a place where a spreadsheet may split it,
    (?=                    # if it is followed by
        [\s"]*             # any spaces and quotes,
        [=+\-@＝＋－＠]    # and a sign that starts a formula, in its usual or its full width
    )
    """,
    re.VERBOSE,
)


def as_csv(rows: Iterable[Iterable[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(map(_cell, row) for row in rows)
    return text.getvalue().encode("utf-8-sig")  # the byte order mark tells Excel that it is UTF-8


def _cell(cell: object) -> str:
    """A cell's text, with an apostrophe before anything that a spreadsheet would run.

    "=1+2" becomes "'=1+2". Text after a `;` is guarded too, since some spreadsheets split there.
    """
    if isinstance(cell, int | float):
        return f"{cell:.12g}"
    return BEFORE_A_FORMULA.sub(r"\1'", plain(cell))

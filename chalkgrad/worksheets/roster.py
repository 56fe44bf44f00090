"""Reading the students from a class list, as a learning platform or a spreadsheet exports it."""

import csv
import re
from pathlib import Path
from typing import NamedTuple

from engine.callers import warn
from engine.formatting import abridged, plain
from nn.csv_files import TITLE_ROWS, Row, key_of, records, text_of
from nn.files import PathLike

LARGEST = 2_000_000  # bytes
HEADINGS = {  # in each, an earlier one is preferred
    "first": "firstname givenname first forename vorname prénom prenom nombre voornaam",
    "last": "lastname surname familyname last nachname apellidos apellido achternaam cognome",
    "whole": "fullname studentname student name names students participant nom naam nome",
    "id": "idnumber studentid studentnumber matrikelnummer sisuserid orgdefinedid id username "
    "emailaddress email",
}
NO_STUDENTS = ("points possible", "student, test", "test student")  # rows that Canvas adds


class Student(NamedTuple):
    name: str = ""
    id: str = ""

    def __str__(self) -> str:
        return f"{self.name} ({self.id})" if self.name and self.id else self.name or self.id


def read_roster(path: PathLike) -> list[Student]:
    try:
        return _students(text_of(Path(path).expanduser(), LARGEST))
    except (ValueError, csv.Error) as error:
        raise ValueError(plain(f"{path}: {error}")) from None
    except FileNotFoundError:
        raise FileNotFoundError(f"there is no roster {path}") from None


def _columns(cells: list[str]) -> dict[str, list[int]]:
    keys = [re.sub(r"[\W_]", "", key_of(cell).removesuffix("(s)")) for cell in cells]
    keys = [
        re.sub("^students?(?=first|given|last|sur|family|full|user|email)", "", k) for k in keys
    ]
    places = {
        kind: [keys.index(h) for h in HEADINGS[kind].split() if h in keys] for kind in HEADINGS
    }
    return {kind: found for kind, found in places.items() if found}


def _students(text: str) -> list[Student]:
    tables = [list(records(text, separator)) for separator in "\t;,|"]
    starts = [(rows, i) for rows in tables for i in range(min(len(rows), TITLE_ROWS))]
    if not starts:
        raise ValueError("it is empty")
    rows, i = max(starts, key=lambda start: len(_columns(start[0][start[1]][1])))
    if not (columns := _columns(rows[i][1])):
        if any(all(sum(map(bool, cells)) > 1 for _, cells in rows[-2:]) for rows in tables):
            raise ValueError(
                'it needs a header with "Name", or "First name" and "Last name". Its first row is: '
                + ", ".join(abridged(rows[0][1], 8, "..."))[:200]
            )
        warn(
            plain(f"the roster has no header, so its first row, {rows[0][1][0]!r:.60}, is a name.")
        )
        columns, i = {"whole": [0]}, -1
    elif len(rows[i][1]) == 1:  # then a comma in a name separates nothing
        rows, i = tables[0], next(n for n, row in enumerate(tables[0]) if row[0] == rows[i][0])
    if columns.keys() == {"id"} and len(rows[i][1]) > 1:
        warn('no column of the roster is headed "Name", so the sheets carry only the ID.')
    students = [found for row in rows[i + 1 :] if (found := _student(row, columns))]
    if not students:
        raise ValueError("there are no students under the header")
    for n, student in enumerate(students):
        if student in students[:n]:
            warn(plain(f"{student} is in the roster again, and gets another copy, number {n + 1}."))
    return students


def _student(row: Row, columns: dict[str, list[int]]) -> Student | None:
    n, cells = row
    texts = {i: " ".join(cell.split()) for i, cell in enumerate(cells)}
    has = {kind: next(filter(None, map(texts.get, at)), "") for kind, at in columns.items()}
    if "first" in has:  # beside a first name, "Name" or "Nom" is the last name
        last = has.get("last", has.get("whole", ""))
        name = last if last.startswith(f"{has['first']} ") else f"{has['first']} {last}".strip()
    else:
        name = has.get("whole") or has.get("last", "")
    student = Student(name, has.get("id", ""))
    text = max(cells, key=len)
    if key_of(name) in NO_STUDENTS or not str(student):
        warn(plain(f"row {n} of the roster is no student, so it gets no copy: {text!r:.40}."))
        return None
    return student

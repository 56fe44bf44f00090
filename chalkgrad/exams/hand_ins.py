"""Reading the students' answers: from a table with a column for each blank, or from Moodle."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from chalkgrad.exams.file import Exam
from chalkgrad.exams.key import CopyKey, as_typed, reading, table_of
from chalkgrad.worksheets.roster import Student, find_student
from engine.parsing.tokens import canonical_name
from engine.support.callers import warn
from engine.support.formatting import abridged, plain
from nn.data.csv_files import SEPARATORS, Row, key_of, records

MOODLE_LABEL = re.compile(
    r"""
    \s* Question [ ] (?P<question>\d+)
    (?:
        , [ ] copy [ ] (?P<copy>\d+)       # "Question 2, copy 17" has the numbers
        | [ ] \( (?P<letter>[a-z]) \)      # "Question 2 (c)" is an essay
    )
    """,
    re.VERBOSE | re.IGNORECASE,
)
EMAIL_CELLS = slice(2, 6)  # where a row from Moodle may have the email address
MOODLE_PART = re.compile(r"(?:^|; )[^\W\d]+ (\d+): ?")  # as in "part 1: 0.25; part 2: -3"


@dataclass
class HandIn:
    """One student's answers to an exam.

    `copies` has the number of the copy for each question, by the question's number. They can
    differ, because Moodle draws a copy for each question separately.
    """

    student: str
    copies: dict[int, int] = field(default_factory=dict)
    answers: dict[str, str] = field(default_factory=dict)  # by the heading of their column
    row: int = 0  # in the table of answers; 0 for a student who is in the key but has no row


def read_hand_ins(path: Path, exam: Exam, key: dict[int, CopyKey]) -> list[HandIn]:
    with reading(path) as text:
        for separator in SEPARATORS:
            later_cells = (cell for _, cells in records(text, separator) for cell in cells[1:])
            if any(map(MOODLE_LABEL.match, later_cells)):
                return _once_each(_from_moodle(list(records(text, separator))[1:], exam, key))
        table = table_of(text, ("student", "copy"))
        if table is None:
            raise ValueError(
                "it needs a column headed student or copy, as `worksheet --answers` writes. For "
                "responses from Moodle, tick “question text” before you download them"
            )
        return _from_table(*table, exam, key)


def _once_each(hand_ins: Iterable[HandIn]) -> list[HandIn]:
    """The hand-ins as a list. A student who has two of them is refused."""
    by_student: dict[str, HandIn] = {}
    for hand_in in hand_ins:
        first = by_student.setdefault(hand_in.student, hand_in)
        if first is not hand_in:
            raise ValueError(
                f"row {hand_in.row}: {hand_in.student} is in row {first.row} too. Keep one"
            )
    return list(by_student.values())


def _from_table(
    header: list[str], rows: Iterator[Row], exam: Exam, key: dict[int, CopyKey]
) -> list[HandIn]:
    """The hand-ins in a table of answers. A student of the key with no row gets an empty one."""
    columns = _columns(header, exam)
    by_name: dict[str, list[int]] = {}
    for number, copy in key.items():
        by_name.setdefault(copy.student, []).append(number)
    by_copy: dict[int, HandIn] = {}
    for n, cells in rows:
        if any(cells[len(header) :]):
            raise ValueError(
                f"row {n} has more cells than the header. Put a number with a comma in quotes"
            )
        answers = {column: cell for column, cell in zip(columns, cells, strict=False) if column}
        name = as_typed(answers.pop("student", ""))
        number = _copy_of(name, answers.pop("copy", ""), n, key, by_name)
        if number in by_copy:
            who = name or f"copy {number}"
            raise ValueError(
                f"row {n}: {who} is in row {by_copy[number].row} too. Keep one of the two"
            )
        copies = {question.number: number for question in exam.questions}
        by_copy[number] = HandIn(key[number].student or name, copies, answers, n)
    for number, copy in key.items():
        copies = {question.number: number for question in exam.questions}
        by_copy.setdefault(number, HandIn(copy.student, copies))
    hand_ins = [by_copy[number] for number in sorted(by_copy)]
    return [hand_in for hand_in in hand_ins if hand_in.student or any(hand_in.answers.values())]


def _columns(header: list[str], exam: Exam) -> list[str]:
    """The usual spelling of each heading. It is "" for a column that holds no answers."""

    def squeezed(heading: str) -> str:
        return canonical_name(heading.replace("∂", "d"))

    blanks = exam.headings()
    known = {squeezed(blank).casefold(): blank for blank in blanks}
    known |= {squeezed(blank): blank for blank in blanks}
    columns = []
    for cell in header:
        column = known.get(squeezed(cell)) or known.get(squeezed(cell).casefold(), "")
        if key_of(cell) in ("student", "copy"):
            column = key_of(cell)
        if column and column in columns:
            raise ValueError(f"two columns are headed {cell}: keep one")
        if not column and re.match(r"\d+ ?:", cell):
            listed = ", ".join(abridged(blanks, 12, "..."))
            raise ValueError(f"the exam has no blank {cell!r:.40}: it has {listed}")
        if not column and cell:
            warn(plain(f"the column {cell!r:.40} is no blank of the exam, so it is not marked."))
        columns.append(column)
    missing = [blank for blank in blanks if blank not in columns]
    if missing:
        listed = ", ".join(abridged(missing, 8, "..."))
        raise ValueError(f"it has no column for {listed}. Add it, if only with empty cells")
    return columns


def _copy_of(
    name: str, typed: str, row: int, key: dict[int, CopyKey], by_name: dict[str, list[int]]
) -> int:
    """The number of the copy that a row is about. The row's name and number must agree."""
    number = int(typed) if typed.isdecimal() else 0
    if typed and number not in key:
        raise ValueError(f"row {row}: the key has no copy {typed!r:.20}")
    if number and (not name or not key[number].student):  # a spare copy takes any name
        return number
    meant = by_name.get(name) if name else []
    if meant is None:
        students = {_as_student(known): numbers for known, numbers in by_name.items() if known}
        meant = [n for student in find_student(students, name) for n in students[student]]
    if number in meant or (not number and len(meant) == 1):
        return number or meant[0]
    if number:
        raise ValueError(
            f"row {row}: copy {number} is that of {key[number].student}, not of {name}"
        )
    if meant:
        raise ValueError(
            f"row {row}: {name} could be any of the copies {meant}. Give the copy's number"
        )
    raise ValueError(
        f"row {row}: the key has no student {name!r:.60}. Correct it, or give the copy's number"
    )


def _as_student(text: str) -> Student:
    """The Student that a text such as "Ada Lovelace (1815)" names. This undoes str(student)."""
    match = re.fullmatch(r"(.*) \((.*)\)", text)
    return Student(match[1], match[2]) if match else Student(text)


def _from_moodle(rows: list[Row], exam: Exam, key: dict[int, CopyKey]) -> Iterator[HandIn]:
    """The hand-ins in the responses that a teacher downloaded from Moodle.

    Moodle's headings are in the site's language, so the cells themselves are read. A row starts
    with the last name and the first name. Each question's text starts with its label, and the
    student's response stands in the next cell.
    """
    for n, cells in rows:
        email = next((cell for cell in cells[EMAIL_CELLS] if re.fullmatch(r"\S+@\S+", cell)), "")
        name = " ".join(map(as_typed, reversed(cells[:2])))
        hand_in = HandIn(str(Student(name, email)), row=n)
        is_response = False
        for text, response in zip(cells, [*cells[1:], ""], strict=True):
            label = None if is_response else MOODLE_LABEL.match(text)
            is_response = label is not None
            if label:
                _add_response(hand_in, label, as_typed(response), exam, key)
        yield hand_in


def _add_response(
    hand_in: HandIn, label: re.Match[str], response: str, exam: Exam, key: dict[int, CopyKey]
) -> None:
    """Split the response to one Moodle question into its blanks, and add them to the hand-in."""
    number = int(label["question"])
    copy = int(label["copy"] or 0)
    letter = label["letter"]
    question = next((q for q in exam.questions if q.number == number), None)
    parts = question.parts if question else []
    if letter:
        parts = [part for part in parts if part.letter == letter]
    else:
        parts = [part for part in parts if part.kind == "ask"]
    if not question or not parts or (copy and copy not in key):
        raise ValueError(f"row {hand_in.row}: this exam and its key have no {label[0].strip()}")
    headings = [question.heading(part, name) for part in parts for name in part.names]
    if letter:
        hand_in.answers.update(zip(headings, _formulas_in(response, len(headings)), strict=False))
        return
    hand_in.copies[number] = copy
    fields = _fields_in(response)
    is_unreadable = not fields and response not in ("", "-")
    if is_unreadable or max(fields, default=0) > len(headings):
        raise ValueError(
            f"row {hand_in.row}: the response to question {number} does not fit its "
            f"{len(headings)} blanks"
        )
    hand_in.answers.update((heading, fields.get(i, "")) for i, heading in enumerate(headings, 1))


def _formulas_in(essay: str, blanks: int) -> list[str]:
    """Split an essay at semicolons and line breaks, into at most one formula for each blank."""
    return re.split(r"[;\n]+", essay, maxsplit=blanks - 1) if blanks > 1 else [essay]


def _fields_in(response: str) -> dict[int, str]:
    """The text of each field by its number: "part 1: 0.25; part 2: -3" has two fields."""
    _, *pieces = MOODLE_PART.split(response)
    return {int(place): text for place, text in zip(pieces[::2], pieces[1::2], strict=True)}

"""Grades as a student reads them, as a table for a class, and as a gradebook."""

from collections.abc import Sequence

from chalkgrad.grading.checking import FAILED, NOT_ATTEMPTED, PASSED, indented
from chalkgrad.grading.runner import Grade
from chalkgrad.spreadsheets import as_csv
from engine.formatting import count, plain, table

MARKS = {PASSED: "ok", FAILED: "X", NOT_ATTEMPTED: "."}


def for_student(grade: Grade) -> list[str]:
    title = plain(f"{grade.path}: {grade.lab.title}" if grade.lab else grade.path)
    if grade.error:
        return [title, "The file could not be checked.", *indented(grade.error)]
    lines = [line for result in grade.results for line in result.lines()]
    if grade.warning:
        lines = [
            "Some code outside the tasks failed, and was skipped:",
            *indented(grade.warning),
            *lines,
        ]
    return [title, *lines, f"{grade.passed} of {count(len(grade.results), 'task')} passed."]


def for_class(grades: Sequence[Grade]) -> list[str]:
    most = _most_tasks(grades)
    rows = [["file", "lab", "score", *map(str, range(1, most + 1)), "note"]]
    for grade in grades:
        marks = [MARKS[result.status] for result in grade.results]
        score = f"{grade.passed}/{len(grade.lab.tasks)}" if grade.lab else "-"
        start = [plain(grade.path), plain(grade.lab.name) if grade.lab else "-", score]
        note = plain(_note(grade))
        rows.append(
            [*start, *marks, *[""] * (most - len(marks)), note[:57] + "..." * (len(note) > 57)]
        )
    legend = ", ".join(f"{mark} {status}" for status, mark in MARKS.items())
    perfect = sum(grade.is_perfect for grade in grades)
    return [
        *table(rows),
        f"({legend})",
        f"{perfect} of {count(len(grades), 'file')} passed every task.",
    ]


def gradebook(grades: Sequence[Grade]) -> bytes:
    most = _most_tasks(grades)
    rows: list[list[object]] = [
        ["file", "lab", "passed", "tasks", *(f"task {n + 1}" for n in range(most)), "note"]
    ]
    for grade in grades:
        statuses = [result.status for result in grade.results]
        name, tasks = (grade.lab.name, len(grade.lab.tasks)) if grade.lab else ("", "")
        row = [grade.path, name, grade.passed, tasks, *statuses, *[""] * (most - len(statuses))]
        rows.append([*row, _note(grade)[:500]])
    return as_csv(rows)


def _most_tasks(grades: Sequence[Grade]) -> int:
    return max(len(grade.lab.tasks) if grade.lab else 0 for grade in grades)


def _note(grade: Grade) -> str:
    failures = (f"task {r.number}: {r.reason}" for r in grade.results if r.status == FAILED)
    return " ".join((grade.error or next(failures, grade.warning)).split())

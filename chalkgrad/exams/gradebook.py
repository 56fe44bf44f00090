"""Marking a class: a gradebook, a page of feedback for each student, and a summary."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from html import escape
from pathlib import Path
from typing import NamedTuple

from chalkgrad.exams import web
from chalkgrad.exams.contents import points_text
from chalkgrad.exams.file import Exam, ExamQuestion, Part
from chalkgrad.exams.hand_ins import HandIn
from chalkgrad.exams.key import CopyKey, QuestionKey, reading, table_of
from chalkgrad.marking import mark_entries, mark_in_symbols
from chalkgrad.worksheets.question import USUAL_DECIMALS, Question
from engine.equations.arithmetic import without_noise
from engine.marking.marker import BLANK, Mark
from engine.printing.rounding import Rounding
from engine.support.formatting import Printable, count, plain
from nn.training.progress import with_progress

MAX_NAME = 60  # characters of a student's name, in the name of a file
VERDICTS = {"right": "Right", "follows": "Follows", "wrong": "Wrong", "blank": "No answer"}


class Marked(NamedTuple):
    """One blank of one student."""

    name: str
    typed: str
    right: str  # the key's answer
    mark: Mark


@dataclass
class Result:
    """One student's marked blanks and points, for each part of the exam."""

    hand_in: HandIn
    parts: dict[str, list[Marked]] = field(default_factory=dict)  # by a name such as "1a"
    points: dict[str, float] = field(default_factory=dict)

    @property
    def has_answers(self) -> bool:
        return any(blank.mark != BLANK for blanks in self.parts.values() for blank in blanks)

    @property
    def copy(self) -> str:
        """The number of the student's copy, or a number for each question if they differ."""
        numbers = list(map(str, self.hand_in.copies.values()))
        return " ".join(numbers if len(set(numbers)) > 1 else numbers[:1])

    @property
    def who(self) -> str:
        return self.hand_in.student or f"Copy {self.copy}"

    def unreadable(self) -> Iterator[str]:
        """The place and the text of each answer that could not be read."""
        for part, blanks in self.parts.items():
            for blank in blanks:
                if blank.mark.mistake == "unreadable":
                    yield f"{part}, {blank.name}: {blank.typed!r:.60}"


class Gradebook(Printable):
    """The marked answers of a class. Printing it gives the summary.

    A part that is answered in words is left for the teacher to mark, and is in no total.
    """

    def __init__(self, exam: Exam, key: dict[int, CopyKey], hand_ins: list[HandIn]) -> None:
        self.exam = exam
        self.key = key
        self.parts = {_name_of(q, part): part for q in exam.questions for part in q.parts}
        self.parts_in_words = {
            name: part for name, part in self.parts.items() if part.kind == "write"
        }
        self.points_left_to_mark = sum(part.points for part in self.parts_in_words.values())
        self.out_of = exam.points - self.points_left_to_mark
        self.results = [
            self._result(hand_in) for hand_in in with_progress(hand_ins, "marking student")
        ]

    def _result(self, hand_in: HandIn) -> Result:
        result = Result(hand_in)
        for question in self.exam.questions:
            if question.question is None:
                continue
            copy = self.key.get(hand_in.copies.get(question.number, 0))
            key = copy.questions[question.number] if copy else QuestionKey()
            for part, blanks in _marked(question, question.question, key, hand_in):
                name = _name_of(question, part)
                earned = sum(blank.mark.earns_credit for blank in blanks) / len(blanks)
                result.parts[name] = blanks
                result.points[name] = part.points * earned
        return result

    def rows(self) -> Iterator[tuple[object, ...]]:
        """The rows of the spreadsheet: its header, and then one for each student."""
        yield "student", "copy", *self.parts, "total", "out of", "left to mark", "notes"
        for result in self.results:
            points = [
                round(result.points[name], 2) if name in result.points else ""
                for name in self.parts
            ]
            total: object = round(sum(result.points.values()), 2)
            notes = [f"unreadable in {blank}" for blank in result.unreadable()]
            if not result.has_answers:
                points = [""] * len(points)
                total = ""
                notes = ["no answers"]
            rest = total, self.out_of, self.points_left_to_mark, ". ".join(notes)
            yield result.hand_in.student, result.copy, *points, *rest

    def check_unmarked(self, path: Path) -> None:
        """Refuse to replace a gradebook in which the teacher has marked parts in words."""
        if not path.expanduser().is_file():
            return
        with reading(path) as text:
            header, rows = table_of(text, ("student",)) or ([], iter(()))
            for n, cells in rows:
                named_cells = zip(header, cells, strict=False)
                if any(cell for name, cell in named_cells if name in self.parts_in_words):
                    raise ValueError(f"row {n} has points that you gave: give -o a new name")

    def lines(self) -> list[str]:
        """The summary of the class that printing shows."""
        present = [result for result in self.results if result.has_answers]
        lines = [f"Marked {count(len(present), 'student')}"]
        if present:
            mean = sum(sum(result.points.values()) for result in present) / len(present)
            lines[0] += f": {mean:.3g} of {points_text(self.out_of)} on average"
        for question in self.exam.questions:
            for habit, n in _habits(question, present).most_common():
                lines.append(f"  Question {question.number}: {n} of {len(present)} {habit}")
        if self.parts_in_words:
            names = ", ".join(self.parts_in_words)
            lines.append(f"Left for you to mark: {names} ({points_text(self.points_left_to_mark)})")
        absent = [result.who for result in self.results if not result.has_answers]
        if absent:
            lines.append(f"No answers from: {'; '.join(absent)}")
        for result in self.results:
            where = f"row {result.hand_in.row} ({result.who})"
            lines += [
                f"Unreadable, and counted as wrong: {where}, {blank}"
                for blank in result.unreadable()
            ]
        return [plain(line) for line in lines]

    def feedback(self, folder: Path) -> dict[Path, bytes]:
        """A page for each student, by its file."""
        pages = {}
        for n, result in enumerate(self.results, 1):
            name = re.sub(r"[\W_]+", "-", result.who).strip("-")[:MAX_NAME]
            if result.has_answers:
                pages[folder / f"{n:03}-{name}.html"] = self._page(result).encode()
        return pages

    def _page(self, result: Result) -> str:
        total = f"{sum(result.points.values()):.3g} of {points_text(self.out_of)}"
        if self.points_left_to_mark:
            total += f", and {points_text(self.points_left_to_mark)} still to be marked"
        pieces = [f"<header><h1>{web.title_html(self.exam.title)}: feedback</h1></header>"]
        pieces.append(f"<p><b>{escape(plain(result.who))}</b>: {total}.</p>")
        form = web.Web()
        for question in self.exam.questions:
            pieces.append(form.question(question))
            for part in question.parts:
                name = _name_of(question, part)
                answer = "<p>Your teacher marks this part.</p>"
                if name in result.parts:
                    earned = f"<p>You earned {points_text(round(result.points[name], 2))}.</p>"
                    answer = earned + _blanks_as_html(result.parts[name])
                pieces.append(form.part(part, answer))
        return web.document(f"{self.exam.title}: feedback", ["\n".join(pieces)], has_font=False)


def _name_of(question: ExamQuestion, part: Part) -> str:
    """A part's name in the gradebook, such as "1a"."""
    return f"{question.number}{part.letter}"


def _marked(
    exam_question: ExamQuestion, question: Question, key: QuestionKey, hand_in: HandIn
) -> Iterator[tuple[Part, list[Marked]]]:
    """Each part of a question that is not answered in words, with its marked blanks."""

    def typed(part: Part, name: str) -> str:
        return hand_in.answers.get(exam_question.heading(part, name), "")

    parts = [part for part in exam_question.parts if part.kind != "write"]
    numbers = {
        name: typed(part, name) for part in parts if part.kind == "ask" for name in part.names
    }
    marks = dict.fromkeys(numbers, BLANK)
    rounding = Rounding(key.decimals or USUAL_DECIMALS)
    if any(numbers.values()):
        marks = mark_entries(question, key.given, numbers, rounding.digits, key.tolerances)
    for part in parts:
        blanks = []
        for name in part.names:
            if part.kind == "derive":
                mark = mark_in_symbols(question, name, typed(part, name))
                right = question.formula_text(name)
            else:
                mark = marks[name]
                right = rounding.text(without_noise(key.answers[name])) if key.answers else ""
            blanks.append(Marked(name, typed(part, name), right, mark))
        yield part, blanks


def _habits(question: ExamQuestion, results: list[Result]) -> Counter[str]:
    """How many students went wrong in each way. A student counts once for each habit."""
    names = [_name_of(question, part) for part in question.parts]
    students: Counter[str] = Counter()
    for result in results:
        marks = [blank.mark for name in names for blank in result.parts.get(name, ())]
        habits = [_habit(mark) for mark in marks if mark.verdict == "wrong"]
        for habit in dict.fromkeys(habits):
            students[habit] += 1
    return students


def _habit(mark: Mark) -> str:
    """What a student did, for the summary."""
    if mark.mistake == "unreadable":
        return "gave an answer that cannot be read"
    return mark.words or f"went wrong in {mark.line}, in a way that has no name"


def _blanks_as_html(blanks: list[Marked]) -> str:
    """A part's blanks as an HTML table. Neighbours with the same reason give it only once."""
    rows = ["<tr><th></th><th>Your answer</th><th>The key</th><th></th></tr>"]
    last_message = ""
    for name, typed, right, mark in blanks:
        has_reason = mark.verdict in ("wrong", "follows") and mark.message != last_message
        last_message = mark.message
        cells = [name, typed, right, mark.message if has_reason else VERDICTS[mark.verdict]]
        tags = "".join(f"<td>{escape(plain(cell))}</td>" for cell in cells)
        rows.append(f'<tr class="is-{mark.verdict}">{tags}</tr>')
    return f'<table class="marks">{"".join(rows)}</table>'

"""The copies of an exam: each student gets different numbers for every question."""

from collections.abc import Iterator
from dataclasses import replace

from chalkgrad.exams import latex, web
from chalkgrad.exams.contents import ExamCopy, Format, points_text, written
from chalkgrad.exams.file import Exam
from chalkgrad.exams.moodle import elements
from chalkgrad.worksheets import copies_of, moodle, summary_of
from chalkgrad.worksheets.files import Files, Papers, Row, rows_of
from chalkgrad.worksheets.pages import Copy, short_code
from chalkgrad.worksheets.roster import Student
from engine.support.formatting import plain
from nn.training.progress import with_progress

SEEDS_PER_EXAM = 1000  # more than an exam has questions, so that no two questions share a seed


class ExamPapers(Papers):
    """All the copies of an exam. Printing it says what varies and is asked in each question."""

    def __init__(self, exam: Exam, seed: int, students: list[Student], files: Files) -> None:
        self.exam = exam
        self.students = students
        self.files = files
        self.copies: dict[int, list[Copy]] = {}  # by the number of their question
        for question in exam.questions:
            lead = f"in question {question.number}, "
            try:
                if question.question:
                    question_seed = SEEDS_PER_EXAM * seed + question.number
                    self.copies[question.number] = copies_of(
                        question.question, question_seed, students, lead
                    )
            except ValueError as error:
                raise ValueError(lead + str(error).replace("--", "")) from None

    def lines(self) -> list[str]:
        lines = []
        for question in self.exam.questions:
            points = points_text(question.points)
            lines.append(plain(f"{question.number}. {question.title} ({points})"))
            if question.question:
                lines += [f"   {line}" for line in summary_of(question.question)]
        copies = "1 copy" if len(self.students) == 1 else f"{len(self.students):,} copies"
        return [*lines, f"{copies}, of {points_text(self.exam.points)}"]

    def copy(self, index: int) -> ExamCopy:
        """One student's copy. It is made afresh, so that its solutions do not stay in memory."""
        copies = {number: replace(copies[index]) for number, copies in self.copies.items()}
        code = short_code([self.exam.title, index, *(copy.code for copy in copies.values())])
        return ExamCopy(index + 1, self.students[index], code, copies)

    def documents(self, suffix: str, title: str) -> list[str]:
        exam = self.exam
        if suffix == ".xml":
            name = f"{title} ({self.copy(0).code})"
            xml: list[str] = []
            for question in exam.questions:
                xml += elements(name, question, self.copies.get(question.number, []))
            return [moodle.document(xml)]
        form: Format = web.Web() if suffix == ".html" else latex.Latex()
        papers = []
        keys = []
        for index in with_progress(range(len(self.students)), "writing copy"):
            copy = self.copy(index)
            papers.append(written(form, exam, copy, is_key=False))
            keys.append(written(form, exam, copy, is_key=True))
        document = web.document if suffix == ".html" else latex.document
        return [document(exam.title, papers), document(f"{exam.title}: key", keys)]

    def key_rows(self, index: int) -> Iterator[Row]:
        for question in self.exam.questions:
            number = question.number
            if number in self.copies:
                copy = replace(self.copies[number][index])
                asking = (part for part in question.parts if part.kind == "ask")
                points = {
                    name: part.points / len(part.names) for part in asking for name in part.names
                }
                yield from rows_of(copy, number, points)
                yield "decimals", "rounding", copy.by_hand.decimals, "", number, ""
            for part in question.parts:
                if part.kind == "ask":
                    continue
                names = part.names or [f"({part.letter})"]
                for name in names:
                    yield name, part.kind, "", "", number, part.points / len(names)

    def blanks(self) -> list[str]:
        return self.exam.headings()

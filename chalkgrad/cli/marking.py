"""The command that marks a class's answers to an exam."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from chalkgrad.papers import is_exam
from chalkgrad.sources import read_source
from chalkgrad.spreadsheets import as_csv
from chalkgrad.worksheets.files import refuse_replacing
from chalkgrad.worksheets.question import Question
from engine.support.formatting import count, plain
from nn.support.files import write_together

if TYPE_CHECKING:
    from chalkgrad.exams.file import Exam
    from chalkgrad.exams.key import CopyKey


def add_commands(commands: Any) -> None:
    summary = "mark a class's answers to an exam or a worksheet"
    parser = commands.add_parser("mark", help=summary, description=f"{summary.capitalize()}.")
    parser.add_argument("exam", metavar="EXAM", help="the exam file, or the source of a worksheet")
    parser.add_argument(
        "answers", type=Path, metavar="ANSWERS", help="a table of answers, or Moodle's responses"
    )
    parser.add_argument(
        "--key", type=Path, required=True, metavar="FILE", help="the file that --csv wrote"
    )
    parser.add_argument(
        "-o", "--output", type=Path, default=Path("marks.csv"), metavar="FILE", help="the gradebook"
    )
    parser.add_argument("--feedback", type=Path, metavar="FOLDER", help="a page for each student")
    parser.set_defaults(run=_mark)


def _mark(options: argparse.Namespace) -> int:
    from chalkgrad.exams.file import read_exam  # its Markdown library loads on first use
    from chalkgrad.exams.gradebook import Gradebook
    from chalkgrad.exams.hand_ins import read_hand_ins
    from chalkgrad.exams.key import check_key, read_key

    if options.output.suffix.lower() != ".csv":
        raise ValueError(f"the gradebook is a table: end the name {options.output} with .csv")
    refuse_replacing(options.output, [options.answers, options.key])
    key = read_key(options.key)
    exam = read_exam(Path(options.exam)) if is_exam(options.exam) else _worksheet(options.exam, key)
    check_key(exam, key, options.key)
    gradebook = Gradebook(exam, key, read_hand_ins(options.answers, exam, key))
    gradebook.check_unmarked(options.output)
    pages = gradebook.feedback(options.feedback) if options.feedback else {}
    if options.feedback and options.output.expanduser().parent.is_dir():
        options.feedback.expanduser().mkdir(parents=True, exist_ok=True)
    write_together({options.output: as_csv(gradebook.rows()), **pages})
    print(gradebook, plain(f"Wrote {options.output}"), sep="\n")
    if options.feedback:
        print(plain(f"Wrote {count(len(pages), 'page')} of feedback in {options.feedback}"))
    return 0


def _worksheet(source: str, key: dict[int, "CopyKey"]) -> "Exam":
    """Return a worksheet as an exam of one part, with a point for each blank in its key."""
    from chalkgrad.exams.file import Exam, ExamQuestion, Part

    first = next(iter(key.values())).questions[1]
    lr = first.given.get("lr") if _is_network(first.given) else None
    example = read_source(source, {}, lr=lr)
    if example.formula:
        example = read_source(source, first.given)
    question = Question(example, "none", None)
    question.ask_only([name for name in first.answers if question.has_entry(name)])
    first.decimals = first.decimals or question.decimals_for(question.given)
    for copy in key.values():
        copy.questions[1].decimals = first.decimals
    part = Part("a", "Work it out by hand.", "ask", len(question.asked), question.asked)
    return Exam("Worksheet", [], [ExamQuestion(1, question.exercise.title, [None, part], question)])


def _is_network(given: dict[str, float]) -> bool:
    """Whether a key's givens are those of a network, which always has a first weight."""
    return "W1[0][0]" in given

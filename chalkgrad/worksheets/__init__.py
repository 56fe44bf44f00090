"""worksheet: one exercise, with other numbers on each copy, for paper or for Moodle."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from chalkgrad.sources import Source, read_source
from chalkgrad.spreadsheets import as_csv
from chalkgrad.worksheets import latex_page, moodle, web_page
from chalkgrad.worksheets.copies import Copies
from chalkgrad.worksheets.pages import Copy
from chalkgrad.worksheets.question import Names, Question, whole_name
from chalkgrad.worksheets.roster import Student, read_roster
from engine.callers import warn
from engine.formatting import Printable, count, plain, wrapped
from engine.released import keep_old_classes
from nn.files import PathLike, write_together
from nn.losses import Loss
from nn.training.progress import with_progress

MOST_COPIES = 1000
PAPER = {".html": web_page, ".htm": web_page, ".tex": latex_page}
COLUMNS = ("copy", "student", "name", "role", "value", "tolerance")

keep_old_classes({
    f"{__name__}.exercise": ["Exercise"],
    f"{__name__}.by_hand": ["Pencil", "Rough", "FormulaByHand", "NetworkByHand"],
})  # fmt: skip


def worksheet(
    source: Source, /, *, count: int | None = None, seed: int = 0, roster: PathLike | None = None,
    vary: Names = None, ask: Names = None, loss: Loss | str | None = None, lr: float | None = None,
    csv: PathLike | None = None, **values: Any,
) -> "Worksheet":  # fmt: skip
    """Copies of an exercise, a formula, a network file or a model, with `values` as in x=[2, 1].

    `vary` and `ask` take names, as in "x,W1". `csv` is where `save` also writes the answers.
    """
    students = [] if roster is None else read_roster(roster)
    copies = max(len(students), 1) if count is None else count
    if isinstance(copies, bool) or not isinstance(copies, int) or not 1 <= copies <= MOST_COPIES:
        raise ValueError(f"the number of copies is from 1 to {MOST_COPIES:,}, not {copies!r}")
    if copies < len(students):
        raise ValueError(f"the roster has {len(students)} students: raise --count, or leave it out")
    question = Question(read_source(source, values, loss, lr), vary, ask)
    inputs = [Path(file) for file in (source, roster) if isinstance(file, str | Path)]
    return Worksheet(question, seed, copies, students, csv, inputs)


class Worksheet(Printable):
    """Printing it says what varies and what is asked."""

    def __init__(self, question: Question, seed: int, copies: int, students: list[Student],
                 csv: PathLike | None, inputs: list[Path]) -> None:  # fmt: skip
        self.question = question
        self._csv = csv
        self._inputs = inputs
        maker = Copies(question, seed)
        found = iter(maker)
        self.copies = [
            Copy(question, n + 1, students[n] if students[n:] else Student(), *next(found))
            for n in with_progress(range(copies), "numbers for copy")
        ]
        for note in maker.notes():
            warn(note)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A pickle of an earlier release keeps each copy's student and numbers."""
        if "question" not in state:
            old = state.pop("exercise")
            question = state["question"] = Question(old.example, old.varied, None)
            question.asked = old.asked
            state["copies"] = [
                Copy(
                    question,
                    c.number,
                    c.student,
                    c.given,
                    question.by_hand(c.given, c.pencil.decimals),
                )
                for c in state["copies"]
            ]
        vars(self).update(state)

    def lines(self) -> list[str]:
        question = self.question

        def listed(names: list[str], among: Any) -> str:
            whole = {whole_name(k) for k in among} - {
                whole_name(k) for k in among if k not in names
            }
            shown = (whole_name(k) if whole_name(k) in whole else k for k in names)
            return plain(", ".join(dict.fromkeys(shown))) or "nothing"

        sheets, blanks = count(len(self.copies), "sheet"), count(len(question.asked), "blank")
        decimals = self.copies[0].by_hand.decimals
        fixed = [name for name in question.given if name not in question.varied]
        return [
            *wrapped(listed(question.varied, question.given), "Varied:   "),
            *wrapped(listed(fixed, question.given), "As given: "),
            *wrapped(listed(question.asked, self.copies[0].by_hand.numbers), "Asked:    "),
            f"{sheets}, with {blanks} on each" + f", to {decimals} decimals" * (decimals > 4),
        ]

    def save(self, path: PathLike) -> Path:
        """Write .html or .tex, with the key beside it; .xml for Moodle; or the answers as .csv."""
        return self.write(path)[0]

    def write(self, path: PathLike) -> list[Path]:
        """Like `save`, but it returns every file. Either all are written, or none."""
        given, suffix = Path(path), Path(path).suffix.lower()
        if suffix not in (*PAPER, ".xml", ".csv"):
            raise ValueError(
                f"the name {given.name!r} does not say what to write: end it with .html to print, "
                ".tex for LaTeX, or .xml for Moodle"
            )
        rows = self._rows
        writers: dict[Path, Any] = {given: moodle.question if suffix == ".xml" else rows}
        if paper := PAPER.get(suffix):
            writers = {given: paper.sheet, given.with_stem(f"{given.stem}-key"): paper.key}
        if self._csv is not None:
            if Path(self._csv).suffix.lower() != ".csv":
                raise ValueError(f"--csv takes a name such as answers.csv, not {self._csv}")
            writers[Path(self._csv)] = rows
        for target in (file.expanduser() for file in writers):
            if target.is_file() and any(map(_is_same, self._inputs, [target] * 2)):
                raise ValueError(f"{target} is read for this worksheet: write to another name")
        parts: dict[Path, list[Any]] = {target: [] for target in writers}
        for copy in with_progress(self.copies, "writing copy"):
            copy = replace(copy)  # its solution is then freed, and not kept with the worksheet
            for target, write in writers.items():
                parts[target].append(write(copy))
        contents = {}
        for target, pages in parts.items():
            if writers[target] is rows:
                contents[target] = as_csv([COLUMNS, *(row for page in pages for row in page)])
            else:
                title = f"Backpropagation by hand{': key' * (target != given)}"
                contents[target] = (
                    paper.document(title, pages) if paper else moodle.document(given.stem, pages)
                ).encode()
        return write_together(contents)

    def _rows(self, copy: Copy) -> list[tuple[object, ...]]:
        rows: list[tuple[object, ...]] = [(name, "given", x, "") for name, x in copy.given.items()]
        rows += [(a.name, "asked", a.value, a.tolerance) for a in copy.answers.values()]
        is_unique = [other.student.name for other in self.copies].count(copy.student.name) == 1
        student = copy.student.name if is_unique and copy.student.name else str(copy.student)
        return [(copy.number, student, *row) for row in rows]


def _is_same(read: Path, written: Path) -> bool:
    return (
        len(str(read)) < 255 and read.expanduser().is_file() and read.expanduser().samefile(written)
    )

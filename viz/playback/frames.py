"""The frames of a player: the steps of a walk, or the lines of a worked solution."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from html import escape
from typing import Any

from engine import Step, Walk
from engine.equations.arrays import Array, size_of
from engine.equations.exercise import Numbers
from engine.explain.marking import Band, bands_for, bands_for_number, near
from engine.explain.walk import Contribution
from engine.figures.contents import Contents
from engine.marking.marker import Marker
from engine.marking.mistakes import Mistake
from engine.printing.equations import Line
from engine.printing.formulas import node_formula
from engine.printing.mathml import line_html
from engine.printing.maths import Math, on_one_line, row
from engine.printing.rounding import Rounding
from engine.printing.steps import StepLines
from engine.printing.text import forward_numbers, heading, notes_on
from engine.printing.unicode import as_line, equation_lines
from viz.graph_view import GraphView
from viz.scene import NOT_YET

MAX_TYPESET = 1500  # edges; the working of a larger graph is plain text, which is quicker to make
MAX_SHOWN = 100  # entries of an array that a figure could show
MAX_ASKED = 12  # numbers that the quiz asks for in one frame
Question = tuple[str, list[Band]]  # what is asked for, and the replies


@dataclass
class Frame:
    """One step of a player: its working, what lights up, and the numbers that change."""

    phase: str
    nodes: Sequence[Any]  # the Values, or the names of a solution, that light up
    caption: Callable[[], list[str]]  # the working as text, which only a saved picture needs
    html: str
    texts: dict[str, str] = field(default_factory=dict)  # the slots that change, and their text
    hidden: str = ""  # `html` without the answers
    questions: list[Question] = field(default_factory=list)
    added: list[tuple[int, str]] = field(default_factory=list)  # a node's index, and its share


def _hiding(line: Line, keep: int) -> str:
    """Return a line as HTML, with up to `keep` of its sides and then "= ?" for the result.

    A side that reads the same as the result is left out, since it would give the answer away.
    """
    result = _reading(line.sides[-1])
    sides = [side for side in line.sides[1:-1] if _reading(side) != result][: keep - 1]
    return line_html(replace(line, sides=[line.sides[0], *sides, row("=", Math("text", "?"))]))


@lru_cache(maxsize=1024)
def _reading(side: Math) -> str:
    """Return a side as text, without the = or ≈ that it starts with."""
    return as_line(row(*side.parts[1:]))


def _said(phase: str, words: str, texts: dict[str, str]) -> Frame:
    """Return a frame that shows a sentence in place of any working."""
    return Frame(phase, [], [words].copy, f"<p>{escape(words)}</p>", texts)


def _start(view: GraphView, words: str) -> Frame:
    """Return the first frame of a walk, in which every computed number is still unknown."""
    index = view.index
    computed = [node for node in view.names.nodes if node._prev]
    texts = {f"g{i}": "?" if view.is_book else NOT_YET for i in index.values()}
    texts |= {f"v{index[node]}": "?" for node in computed}
    texts |= {f"e{index[node]}_{i}": "× ?" for node in computed for i in range(len(node._prev))}
    return _said("Start", words, texts)


def frames_of_walk(walk: Walk, view: GraphView) -> Iterator[Frame]:
    """Yield a frame for each step of both passes. This runs the walk from start to end."""
    names = walk.names
    index = view.index
    writer = StepLines(walk.root, names, Rounding(walk.digits, True), view.notation)
    computed = [node for node in names.nodes if node._prev]
    yield _start(view, "The inputs have values. Nothing else is computed yet.")
    is_typeset = sum(len(node._prev) for node in computed) <= MAX_TYPESET
    for n, node in enumerate(computed, 1):
        value = view.text(walk.value(node))
        lines = [
            f"{names[node]} = {node_formula(node, names, walk.digits)}",
            f"  = {forward_numbers(walk, node)}",
            f"  = {value}",
        ]
        frame = Frame(f"Forward pass, {n} of {len(computed)}", [node], lines.copy, _as_text(lines))
        frame.hidden = _as_text([*lines[:-1], "  = ?"])
        if is_typeset:
            line = writer.forward(node)
            frame.html = line_html(line)
            frame.hidden = _hiding(line, 3)
        frame.texts = {f"v{index[node]}": value}
        frame.questions = [(view.name(node), bands_for_number(walk.value(node)))]
        yield frame
    seed = f"{view.derivative(walk.root)} = 1"
    root = index[walk.root]
    frame = _said(
        "Backward pass", f"The backward pass starts at the result: {seed}.", {f"g{root}": "1"}
    )
    yield replace(frame, added=[(root, f"At the start: {seed}")])
    for step in walk:
        frame = _backward_frame(step, view)
        if is_typeset:
            _typeset(frame, step, writer)
        if is_typeset or len(step.contributions) <= 2:
            last_shares = {c.input: c for c in step.shown()}.values()  # x * x has two shares for x
            frame.questions = [(_asked_for(step, c, view), bands_for(step, c)) for c in last_shares]
        yield frame


def _as_text(lines: Sequence[str]) -> str:
    text = "\n".join(lines)
    return f"<pre>{escape(text)}</pre>"


def _backward_frame(step: Step, view: GraphView) -> Frame:
    walk = step.walk
    lines = step.lines()
    phase = f"Backward pass, step {step.number} of {len(walk)}"
    frame = Frame(phase, [step.node], lines.copy, _as_text(lines))
    if step.contributions:
        frame.hidden = _as_text(heading(step))
    source = f"Step {step.number}, from {view.name(step.node)}"
    upstream = view.text(step.upstream)
    for c in step.contributions:
        local, amount, total = map(view.text, (c.local, c.amount, c.total))
        place = view.index[c.input]
        frame.texts[f"g{place}"] = total if walk.is_complete(c.input) else f"{total} so far"
        frame.texts[f"e{view.index[step.node]}_{c.position}"] = f"× {local}"
        frame.added.append((place, f"{source}: {upstream} * {local} = {amount}, now {total}"))
    return frame


def _typeset(frame: Frame, step: Step, writer: StepLines) -> None:
    """Put textbook notation in the place of a backward frame's text."""
    known = line_html(writer.forward(step.node)) + line_html(writer.upstream(step))
    lines = [writer.contribution(step, c) for c in step.contributions]
    notes = "".join(f"<p>{escape(note)}</p>" for note in notes_on(step) if note)
    frame.html = known + "".join(map(line_html, lines)) + notes
    if lines:
        frame.hidden = known + "".join(_hiding(line, 2) for line in lines)


def _asked_for(step: Step, c: Contribution, view: GraphView) -> str:
    """Return the quiz's words for the gradient that a contribution adds to.

    A node with several uses is asked for several times, so the words say which sum is meant.
    """
    gradient = view.derivative(c.input)
    if not step.walk.is_complete(c.input):
        return f"{gradient} so far, with the share from {view.name(step.node)}"
    return gradient if c.before is None else f"{gradient}, with all its shares"


def frames_of_solution(contents: Contents, names: list[str], has_quiz: bool) -> Iterator[Frame]:
    """Yield a frame for each line. `names` lists the variables that a click can explain."""
    solution = contents.solution
    equations = solution.working.by_name

    def slots(name: str) -> list[str]:
        size = size_of(solution.working.shape(name))
        return [contents.slot(name, i) for i in range(min(size, MAX_SHOWN))]

    marker = Marker(solution.working, lambda name: as_line(solution.symbol(name)))
    floats = {}
    if has_quiz and solution.numbers and not solution.exercise.is_large:
        floats = {name: x.map(float) for name, x in solution.numbers.items()}
    unknown = {slot: "?" for name in equations for slot in slots(name)}
    given, *sections = solution.sections
    start = _said("Given", f"{solution.exercise.title}. Nothing is computed yet.", unknown)
    yield replace(start, html="".join(map(line_html, given.lines)))
    for section in sections:
        for line in section.lines:
            equation = equations[line.name]
            frame = Frame(
                section.title, line.marked, partial(equation_lines, line), line_html(line)
            )
            if equation.role == "after" and line is section.lines[0]:  # a new pass begins
                stale = solution.exercise.depending_on(solution.exercise.learned)
                kept = {
                    slot for name in solution.exercise.lines.keys() - stale for slot in slots(name)
                }
                frame.texts |= {slot: text for slot, text in unknown.items() if slot not in kept}
            if equation.role == "gradient":
                working = as_line(on_one_line(row(*line.sides[:-1][:3], line.sides[-1])))
                frame.added = [(names.index(equation.about), working)]
            if line.result is not None and solution.numbers:
                is_new_value = equation.role in ("update", "after")
                shown_name = equation.about if is_new_value else line.name
                shown = {shown_name: line.result}
                if equation.role == "gradient":  # the plain gradient, if the line has a multiple
                    gradient = solution.exercise.gradient_name(equation.about)
                    shown[gradient] = solution.numbers[gradient]
                for name, numbers in shown.items():
                    texts = map(contents.text, numbers.entries)
                    frame.texts |= zip(slots(name), texts, strict=False)
                frame.hidden = _hiding(line, 9)
                if has_quiz:
                    frame.questions = _questions(line, solution.rounding, marker, floats)
            yield frame


def _questions(line: Line, rounding: Rounding, marker: Marker, floats: Numbers) -> list[Question]:
    """Return a question for each entry of a line's result, row by row.

    A large result gets no questions, and is only revealed.
    """
    assert line.result
    height, width = line.result.shape
    if height * width > MAX_ASKED:
        return []
    found = []
    slips = list(marker.slips_in(line.name, floats)) if floats else []
    for i, x in enumerate(line.result.entries):
        place = as_line(line.sides[0])
        if height > 1:
            place += f", row {i // width + 1}"
        if width > 1:
            place += f", column {i % width + 1}"
        factors = [float(factor.entries[i]) for factor in line.factors or ()]
        named = _singled_out(slips, i, marker)
        bands = bands_for_number(float(x), rounding.last_place(x), *factors, named=named)
        found.append((place, bands))
    return found


def _singled_out(
    slips: list[tuple[Mistake, Array]], entry: int, marker: Marker
) -> Iterator[tuple[float, str]]:
    """Yield an entry's wrong numbers that only one kind of mistake gives, with their messages."""
    results = {numbers.entries[entry]: mistake for mistake, numbers in reversed(slips)}
    for x, mistake in results.items():
        low, high = near(x)
        kinds = {other.kind for other, numbers in slips if low <= numbers.entries[entry] <= high}
        if x and len(kinds) == 1:
            yield x, marker.message(mistake, mistake.line)

"""The frames of a player: the steps of a walk, or the lines of a worked solution."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from html import escape
from typing import Any

from engine import Step, Value, Walk
from engine.explain.marking import Band, bands_for, bands_for_number
from engine.printing.equations import Line, Rounding, flat
from engine.printing.formulas import node_formula
from engine.printing.mathml import line_html
from engine.printing.maths import Math, row
from engine.printing.scalar_lines import ScalarWriter
from engine.printing.text import forward_numbers, notes_on
from engine.printing.unicode import as_line, equation_lines
from nn.analysis.stack import StackPass
from nn.analysis.worked import Worked
from viz.graph_view import GraphView
from viz.scene import NOT_YET

MOST_ASKED = 12  # numbers of one frame
Question = tuple[str, list[Band]]  # what is asked for, and the replies


@dataclass
class Frame:
    phase: str
    nodes: list[Value]  # that light up
    caption: Callable[[], list[str]]  # the working as text, which only a saved picture needs
    html: str
    texts: dict[str, str] = field(default_factory=dict)  # the slots that change, and their text
    hidden: str = ""  # `html` without the answers
    questions: list[Question] = field(default_factory=list)
    added: list[tuple[int, str]] = field(default_factory=list)  # to which node, and what


def _hiding(line: Line, keep: int) -> str:
    """Its first sides, and a question mark. A side that reads as the result is left out."""
    result = as_line(row(*line.sides[-1].parts[1:]))
    sides = [s for s in line.sides[1:-1] if as_line(row(*s.parts[1:])) != result][: keep - 1]
    return line_html(replace(line, sides=[line.sides[0], *sides, row("=", Math("text", "?"))]))


def _said(phase: str, words: str, texts: dict[str, str]) -> Frame:
    return Frame(phase, [], [words].copy, f"<p>{escape(words)}</p>", texts)


def _start(view: GraphView, words: str) -> Frame:
    index, computed = view.index, [node for node in view.names.nodes if node._prev]
    texts = {f"g{i}": "?" if view.is_book else NOT_YET for i in index.values()}
    texts |= {f"v{index[node]}": "?" for node in computed}
    texts |= {f"e{index[node]}_{i}": "× ?" for node in computed for i in range(len(node._prev))}
    return _said("Start", words, texts)


def frames_of_walk(walk: Walk, view: GraphView) -> Iterator[Frame]:
    """It takes the walk from start to end."""
    names, index = walk.names, view.index
    writer = ScalarWriter(walk.root, names, Rounding(walk.digits, True), view.notation)
    computed = [node for node in names.nodes if node._prev]
    yield _start(view, "The inputs have values. Nothing else is computed yet.")
    for n, node in enumerate(computed, 1):
        value, line = view.text(walk.value(node)), writer.forward(node)
        lines = [f"{names[node]} = {node_formula(node, names, walk.digits)}"]
        lines += [f"  = {forward_numbers(walk, node)}", f"  = {value}"]
        frame = Frame(f"Forward pass, {n} of {len(computed)}", [node], lines.copy, line_html(line))
        frame.texts, frame.hidden = {f"v{index[node]}": value}, _hiding(line, 3)
        frame.questions = [(view.name(node), bands_for_number(walk.value(node)))]
        yield frame
    seed, root = f"{view.derivative(walk.root)} = 1", index[walk.root]
    frame = _said(
        "Backward pass", f"The backward pass starts at the result: {seed}.", {f"g{root}": "1"}
    )
    yield replace(frame, added=[(root, f"At the start: {seed}")])
    for step in walk:
        yield _backward_frame(step, view, writer)


def _backward_frame(step: Step, view: GraphView, writer: ScalarWriter) -> Frame:
    walk, index = step.walk, view.index
    known = [writer.forward(step.node), writer.upstream(step)]
    lines = [writer.contribution(step, c) for c in step.contributions]
    notes = "".join(f"<p>{escape(note)}</p>" for note in notes_on(step) if note)
    phase = f"Backward pass, step {step.number} of {len(walk)}"
    frame = Frame(
        phase, [step.node], step.lines().copy, "".join(map(line_html, known + lines)) + notes
    )
    if lines:
        frame.hidden = "".join([*map(line_html, known), *(_hiding(line, 2) for line in lines)])
    frame.questions = [(view.derivative(c.input), bands_for(step, c)) for c in step.shown()]
    for c in step.contributions:
        upstream, local, amount, total = map(view.text, (step.upstream, c.local, c.amount, c.total))
        frame.texts[f"g{index[c.input]}"] = total + " so far" * (not walk.is_complete(c.input))
        frame.texts[f"e{index[step.node]}_{c.position}"] = f"× {local}"
        source = f"Step {step.number}, from {view.name(step.node)}"
        frame.added.append(
            (index[c.input], f"{source}: {upstream} * {local} = {amount}, now {total}")
        )
    return frame


def frames_of_solution(solution: Worked, run: StackPass, view: GraphView) -> Iterator[Frame]:
    start = _start(view, f"{solution.title}. Nothing is computed yet.")
    slots: dict[str, Any] = {"x": run.x, "y": run.y, "L": run.L, "new_L": run.L}
    for n, layer in enumerate(run.layers, 1):
        units = layer.units
        slots[f"z{n}"] = slots[f"delta{n}"] = [unit.z for unit in units]
        slots[f"a{n}"] = run.yhat if n == len(run.layers) else [unit.a for unit in units]
        slots[f"new_W{n}"] = [list(unit.weights) for unit in units]
        slots[f"new_b{n}"] = [unit.bias for unit in units]
    given, *sections = solution.sections
    start.html = "".join(map(line_html, given.lines))
    yield replace(start, phase="Given")
    for section in sections:
        for i, line in enumerate(section.lines):
            lit = [unit.z for unit in run.layers[line.layer - 1].units] if line.layer else []
            lit = lit or (run.x if line.name == "x" else [run.L])
            frame = Frame(section.title, lit, partial(equation_lines, line), line_html(line))
            if i == 0 and line.name in ("x", "z1"):  # a new pass begins
                frame.texts |= start.texts
            if i == 0 and line.name == "L":  # the mean, where no single example is left to show
                gone = [*start.texts, *(f"v{view.index.get(v)}" for v in (*run.x, *run.y))]
                frame.texts |= dict.fromkeys(gone, "–")
            kind = "g" if line.name.startswith("delta") else "v"
            for node, x in zip(flat(slots.get(line.name, [])), flat(line.result), strict=False):
                frame.texts[f"{kind}{view.index.get(node)}"] = view.text(x)
            if line.name not in ("x", "y"):
                frame.hidden, frame.questions = (
                    _hiding(line, 9),
                    _questions(line, solution.rounding),
                )
            yield frame


def _questions(line: Line, rounding: Rounding) -> list[Question]:
    """One for each entry of the result, row by row. A large result is only revealed."""
    numbers, name = flat(line.result), as_line(line.sides[0])
    if len(numbers) > MOST_ASKED:
        return []
    width = len(line.result[0]) if numbers[1:] and isinstance(line.result[0], list) else 1
    factors = zip(*map(flat, line.factors), strict=True) if line.factors else [()] * len(numbers)
    found = []
    for i, (x, pair) in enumerate(zip(numbers, factors, strict=True)):
        place = f", row {i // width + 1}" * (len(numbers) > width) + f", column {i % width + 1}" * (
            width > 1
        )
        found.append((name + place, bands_for_number(x, rounding.last_place(x), *pair)))
    return found

"""What a copy's sheet and key say, and how much of it fits one page. No format is chosen yet."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from chalkgrad.examples import filled, single_numbers
from chalkgrad.worksheets.by_hand import DEFINITIONS, LARGE, Pencil
from chalkgrad.worksheets.exercise import Exercise, Numbers, whole_name
from chalkgrad.worksheets.roster import Student
from engine import ops
from engine.printing.equations import pieces, typeset_height, typeset_width
from engine.printing.maths import (
    Math,
    brackets,
    call,
    derivative,
    fraction,
    function_symbol,
    matrix,
    numeral,
    row,
    scripts,
    transposed,
    typeset,
    variable,
)
from engine.symbolic import Symbol
from nn import cross_entropy
from nn.analysis.matrix_lines import RATE, L, new
from nn.analysis.worked import Worked

# In millimetres. The page is what A4 and Letter have in common, inside the margins.
PAGE_WIDTH, PAGE_HEIGHT, HEADING = 186, 252, 20
BLANK_WIDTH, BLANK_HEIGHT, LABEL, EM, LINE, GAP = 25.6, 8, 14, 3.7, 5, 2
Phrase = str | Math
Z, LOG = variable("z"), function_symbol("log")
REMARKS = {
    "log": "log is the natural logarithm, to the base e.",
    "exp": "exp(z) is e to the power z.",
    "sin": "Angles are in radians.",
    "cos": "Angles are in radians.",
    "threshold": "threshold(z) is 1 from z = 0 on, and 0 below. Its slope is 0.",
    "ReLU": "ReLU(z) = max(0, z). Its slope is 1 for z above 0, and 0 otherwise.",
    "abs": "|z| is the absolute value. Its slope at 0 is 0.",
    "maximum": "max is the larger of two numbers.",
    "minimum": "min is the smaller of two numbers.",
}


class Answer(NamedTuple):
    name: str
    value: float
    tolerance: float


class Block(NamedTuple):
    """A label and its blanks. A matrix keeps its shape, and a vector is one row."""

    label: Math
    rows: list[list[Answer]]

    @property
    def label_width(self) -> float:
        return max(LABEL, typeset_width(self.label) * EM + 2)

    @property
    def size(self) -> tuple[float, float]:
        return self.label_width + BLANK_WIDTH * len(self.rows[0]), BLANK_HEIGHT * len(self.rows)


@dataclass
class Copy:
    exercise: Exercise
    number: int
    student: Student
    given: Numbers
    pencil: Pencil

    @cached_property
    def solution(self) -> Worked:
        return self.exercise.solution(self.given, self.pencil.decimals)

    @cached_property
    def answers(self) -> dict[str, Answer]:
        values, rough = single_numbers(self.solution.values), self.pencil.numbers
        return {k: Answer(k, values[k] + 0.0, rough[k].tolerance) for k in self.exercise.asked}

    @property
    def code(self) -> str:
        """It changes with anything that changes the key."""
        answers = [f"{a.name}={a.value:.6g}" for a in self.answers.values()]
        digest = hashlib.sha256(repr((self.number, dict(self.given), answers)).encode()).digest()
        return "".join("ACDEFHJKLMNPRTUVWXY3479"[byte % 23] for byte in digest[:5])

    def text(self, x: float) -> str:
        if abs(x) >= LARGE:
            return f"{x:.6g}"
        return self.solution.rounding.text(x if abs(x) > 1e-12 else 0.0)

    def givens(self) -> list[Math]:
        if not self.exercise.is_network:
            lines = self.solution.sections[0].lines
            return [row(line.sides[0], "=", _exact(line.result)) for line in lines]
        found = []
        for name, shape in self.exercise.shapes.items():
            numbers = filled(name, shape, self.given)
            is_several, layer = len(single_numbers({name: numbers})) > 1, int(name[1:] or 0)
            found.append(row(variable(name[0], layer, bold=is_several), "=", _exact(numbers)))
        return found + ([row(RATE, "=", _exact(self.given["lr"]))] if "lr" in self.given else [])

    def formulas(self) -> list[Math]:
        """How each value of the forward pass is made."""
        found = []
        for line in self.solution.sections[1].lines:
            if line.name == "L" and self.exercise.example.loss is cross_entropy:
                y, p, each = (scripts(variable(s), variable("j")) for s in ("y", "yhat", "Σ"))
                found.append(row(L, "=", Math("mark", "−"), each, y, "·", call(LOG, p)))
            elif not self.exercise.is_network or line.name not in ("x", "y"):
                is_own = line.sides[1].parts[1].parts[:1] == (variable("f"),)  # f(z) = a formula
                found.append(row(*line.sides[: 2 + is_own]))
        return found

    def instructions(self) -> list[list[Phrase]]:
        """Short items: what the functions and symbols mean, and how to work."""
        items, asked = list(self._definitions()), {*map(whole_name, self.exercise.asked)}
        if self.exercise.is_network:
            p = variable("theta")
            update = row(new(p), "=", p, "−", RATE, derivative(L, p))
            if any(name.startswith("delta") for name in asked):
                items.append([row(variable("delta"), "=", derivative(L, Z))])
            if any(name.startswith("new_") for name in asked):
                items.append(["The update, for every weight and bias:", update])
            items += [[new(L), "is the loss after the update."]] * ("new_L" in asked)
            items += [["Row j of W belongs to neuron j."], ["Write a vector as one row."]]
            if self.exercise.has_rows:
                items.append(["Each example has one row of x, of y and of blanks."])
                items.append(["L and the gradients of W and b are means over the examples."])
                items.append(["Any other derivative is that of one example's own loss."])
        return [*items, [f"Round each step to {self.pencil.decimals} decimals."]]

    def _definitions(self) -> Iterator[list[Phrase]]:
        used, remarks = list(self.pencil.used), []
        if self.exercise.is_network and self.exercise.head == "softmax":
            exps = [call(function_symbol("exp"), scripts(Z, variable(i))) for i in "jk"]
            share = fraction(exps[0], row(scripts(variable("Σ"), variable("k")), exps[1]))
            softmax = call(function_symbol("softmax"), variable("z", bold=True))
            yield [row(scripts(softmax, variable("j")), "=", share)]
        for op in used:
            if op in DEFINITIONS:
                left, right = (typeset(f(Symbol(0)), lambda _: Z) for f in (op, DEFINITIONS[op]))
                yield [row(left, "=", right)]
                used += [ops.exp] + [ops.log] * (op is ops.softplus)
            elif op.family == "leaky_relu":
                remarks.append(f"A leaky ReLU is z for z above 0, and {op.setting:g} z otherwise.")
            remarks.append(REMARKS.get(op.family, ""))
        for remark in filter(None, dict.fromkeys(remarks)):
            yield [remark]

    def blocks(self) -> list[Block]:
        found = []
        for name, group in groupby(self.answers.values(), lambda a: whole_name(a.name)):
            label, answers = self.exercise.labels[name], list(group)
            if len(answers) == len(single_numbers({name: self.solution.values[name]})):
                rows = groupby(answers, lambda a: a.name.rpartition("[")[0])
                found.append(Block(label, [list(cells) for _, cells in rows]))
            else:
                found += [Block(_entry(label, a.name), [[a]]) for a in answers]
        return found

    @cached_property
    def table(self) -> list[list[Block]]:
        """The blocks, in rows that fit the page."""
        rows: list[list[Block]] = [[]]
        for block in self.blocks():
            if sum(b.size[0] + GAP for b in rows[-1]) + block.size[0] > PAGE_WIDTH:
                rows.append([])
            rows[-1].append(block)
        return [blocks for blocks in rows if blocks]

    @cached_property
    def room(self) -> float:
        """The height that is left on the key, below the givens and the answers."""
        table = sum(max(b.size[1] for b in blocks) + GAP for blocks in self.table)
        return PAGE_HEIGHT - HEADING - table - height_of(self.givens())

    @property
    def room_for_figure(self) -> float:
        words = [phrase for item in self.instructions() for phrase in ("•", *item)]
        parts: list[Sequence[Phrase]] = [[self.exercise.example.formula], self.formulas(), words]
        if (room := self.room - sum(map(height_of, parts))) < 0:
            raise ValueError(
                f"{len(self.answers)} blanks do not fit one page with this exercise: "
                "name fewer in --ask"
            )
        return room

    def working(self) -> list[tuple[str, list[Math]]]:
        """For the key: the steps to the answers, in as much detail as fits."""
        asked = {self.exercise.labels[whole_name(name)] for name in self.answers}
        steps = [(s.title, line) for s in self.solution.sections[1:] for line in s.lines]
        while steps[-1][1].sides[0] not in asked:
            steps.pop()
        lines = [(title, line.sides) for title, line in steps if line.name]
        for shown in (
            [(title, row(*sides)) for title, sides in lines],
            [(title, _flat(row(*sides[:-1][:2], sides[-1]))) for title, sides in lines],
            [(t, _flat(row(sides[0], sides[-1]))) for t, sides in lines if sides[0] not in asked],
        ):
            groups = groupby(shown, lambda step: step[0].partition(", layer")[0])
            parts = [(title, [m for _, m in group]) for title, group in groups]
            if sum(height_of([title, *steps]) for title, steps in parts) + LINE < self.room:
                return parts
        return []


def _exact(numbers: object) -> Math:
    if not isinstance(numbers, list):
        return numeral(f"{numbers:.12g}")
    return matrix([[*map(_exact, r)] if isinstance(r, list) else [_exact(r)] for r in numbers])


def _entry(label: Math, name: str) -> Math:
    indices = [str(int(i) + 1) for i in name[name.index("[") + 1 : -1].split("][")]
    is_simple = label.kind in ("bold", "symbol") or (
        label.kind == "scripts" and not label.parts[1].text
    )
    return scripts(label if is_simple else brackets(label), Math("number", "".join(indices)))


def _flat(m: Math) -> Math:
    """Each column as a transposed row, which takes less height."""
    if m.kind == "matrix" and len(m.parts[0].parts) == 1:
        return transposed(matrix([[cells.parts[0] for cells in m.parts]]))
    return m._replace(parts=tuple(map(_flat, m.parts))) if m.kind == "row" else m


def unbroken(m: Math) -> list[Math]:
    """The parts of a formula that stay on one line."""
    return [m] if typeset_width(m) * EM < PAGE_WIDTH * 0.9 else list(pieces(m))


def height_of(phrases: Sequence[Phrase]) -> float:
    """An estimate, for phrases that flow from line to line."""
    rows, used = [0.0], 0.0
    for phrase in phrases:
        if isinstance(phrase, str):
            sizes = [(0.46 * EM * (len(word) + 1), 1.0) for word in phrase.split()]
        else:
            sizes = [
                (0.93 * EM * typeset_width(m), typeset_height(m) * 0.86 + 0.34)
                for m in unbroken(phrase)
            ]
        for width, height in sizes:
            if (used := used + width) > PAGE_WIDTH:
                rows, used = [*rows, 0.0], width
            rows[-1] = max(rows[-1], height * LINE)
        used += 0 if isinstance(phrase, str) else 1.5 * EM
    return sum(rows) + GAP

"""Marking numbers line by line, as a teaching assistant does.

Each answer is compared with the key, and then with what the student's own earlier answers give.
If it is neither, each mistake is tried, to see whether one of them gives her numbers.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from engine.equations.arithmetic import Arithmetic
from engine.equations.arrays import Array
from engine.equations.evaluate import evaluate
from engine.equations.exercise import Numbers
from engine.equations.expressions import Expression
from engine.equations.working import Working
from engine.marking.mistakes import Mistake, mistakes_of
from engine.marking.rounded import Rounded, RoundingArithmetic, by_hand

FLOATS = Arithmetic()
SLACK = 1.000001  # a tolerance is a decimal, which a float may just miss
Answers = Mapping[str, Sequence[float | None]]  # each entry of a line, or None for a blank
Formulas = Mapping[str, Expression]
Verdict = Literal["right", "follows", "wrong", "blank"]


@dataclass(frozen=True)
class Mark:
    """The verdict on one answer, with a message for the student.

    The verdict "follows" means that the answer is right, given her earlier answers. `mistake` is
    the kind of mistake that she made, such as "sign". `line` is where she went wrong, which may be
    a step that was not asked. `words` say what she did there, as in "left out the slope".
    """

    verdict: Verdict
    mistake: str | None = None
    message: str = ""
    line: str = field(default="", repr=False)
    words: str = field(default="", repr=False)

    @property
    def earns_credit(self) -> bool:
        return self.verdict in ("right", "follows")


RIGHT = Mark("right", None, "Right.")
BLANK = Mark("blank", None, "There is no answer.")
FOLLOWS = Mark("follows", None, "This follows from your earlier work, so it earns its credit.")


class Marker:
    """Marks the answers to any copy of one exercise.

    `spell` gives a line's name as the student reads it.
    """

    def __init__(self, working: Working, spell: Callable[[str], str]) -> None:
        self.working = working
        self.spell = spell

    @cached_property
    def mistakes(self) -> list[Mistake]:
        return mistakes_of(self.working)

    @cached_property
    def sources(self) -> dict[str, set[str]]:
        """For each line, the set of its own name and those of all lines that it depends on."""
        found: dict[str, set[str]] = {}
        for equation in self.working.equations:
            earlier = (found.get(name, ()) for name in equation.formula.names)
            found[equation.name] = {equation.name}.union(*earlier)
        return found

    def message(self, mistake: Mistake, line: str) -> str:
        return f"In {self.spell(line)}, you {mistake.words}."

    def slips_in(self, name: str, right: Numbers) -> Iterator[tuple[Mistake, Array]]:
        """Each mistake that is made in this line alone, with the floats that it gives there."""
        for mistake in self.mistakes:
            if mistake.formulas.keys() == {name}:
                yield mistake, evaluate(mistake.formulas[name], right, FLOATS)

    def with_mistake(self, mistake: Mistake, right: Numbers) -> Numbers:
        """Return every line's floats for a student who makes this mistake and no other.

        `right` has the correct floats.
        """
        numbers = dict(right)
        changed: set[str] = set()
        for equation in self.working.equations:
            formula = mistake.formulas.get(equation.name)
            if formula or not changed.isdisjoint(equation.formula.names):
                numbers[equation.name] = evaluate(formula or equation.formula, numbers, FLOATS)
                changed.add(equation.name)
        return numbers

    def mark(
        self,
        givens: Numbers,
        answers: Answers,
        decimals: int = 4,
        tolerances: Answers | None = None,
    ) -> dict[str, list[Mark]]:
        """A Mark for each entry of each answered line. `tolerances` are those of a printed key."""
        return dict(_Paper(self, givens, answers, decimals, tolerances or {}).marks())


class _Paper:
    """The marking of one student's answers, line by line.

    `key` is the correct working, and `own` is the working that goes on from her answers so far.
    `formulas` has the wrong formulas of the mistakes that have been found in her work.
    """

    def __init__(
        self, marker: Marker, givens: Numbers, answers: Answers, decimals: int, tolerances: Answers
    ) -> None:
        self.marker = marker
        self.equations = marker.working.equations
        self.answers = answers
        self.order = self._in_her_order()
        self.tolerances = tolerances
        self.arithmetic = RoundingArithmetic(decimals)
        self.givens = givens
        self.formulas: dict[str, Expression] = {}
        self.key = self._worked(self.arithmetic, {}, {})
        self.own = self.key
        self.taken: dict[str, Sequence[float | None]] = {}  # her answers that differ from the key

    def _worked(
        self,
        arithmetic: Arithmetic,
        formulas: Formulas,
        taken: Answers,
        start: Numbers | None = None,
    ) -> Numbers:
        """Compute every line, with `formulas` in the place of the usual ones.

        Later lines use the student's `taken` answers, but the result for each line is what its
        formula gives. `start` is the same working without `formulas`. If it is passed, only the
        lines that they change are computed again.
        """
        if start:
            results = dict(start)
        else:
            results = {name: given.map(arithmetic.number) for name, given in self.givens.items()}
        known = dict(results)
        changed: set[str] = set()
        for equation in self.equations:
            formula = formulas.get(equation.name) or self.formulas.get(equation.name)
            formula = formula or by_hand(equation)
            if not start or equation.name in formulas or not changed.isdisjoint(formula.names):
                results[equation.name] = evaluate(formula, known, arithmetic)
                changed.add(equation.name)
            known[equation.name] = _replaced(
                results[equation.name], taken.get(equation.name), arithmetic
            )
        return results

    def marks(self) -> Iterator[tuple[str, list[Mark]]]:
        for name in self.order:
            yield name, self._marks_of(name)

    def _in_her_order(self) -> list[str]:
        """The answered lines as she gave them, but none before a line that it is computed from."""
        order: dict[str, None] = {}
        for name in self.answers:
            needed = self.marker.sources[name] & self.answers.keys()
            order |= dict.fromkeys(e.name for e in self.equations if e.name in needed)
        return list(order)

    def _marks_of(self, name: str) -> list[Mark]:
        """Mark each entry of a line. From her first wrong line on, `own` follows her answers."""
        answers = self.answers[name]
        marks = [self._verdict(name, i, answer) for i, answer in enumerate(answers)]
        if None in marks:
            wrong = self._explained(name, [i for i, mark in enumerate(marks) if mark is None])
            marks = [mark or wrong for mark in marks]
        pairs = list(zip(answers, marks, strict=True))
        is_astray = self.own is not self.key
        if is_astray or any(mark not in (RIGHT, BLANK) for mark in marks):
            self.taken[name] = [answer for answer, _ in pairs]
            self.own = self._worked(self.arithmetic, {}, self.taken)
        return [mark for _, mark in pairs if mark]

    def _verdict(self, name: str, i: int, answer: float | None) -> Mark | None:
        """Return BLANK, RIGHT or FOLLOWS for entry i of a line, or None if the answer is wrong."""
        if answer is None:
            return BLANK
        printed = self.tolerances[name][i] if name in self.tolerances else None
        if is_close(answer, self.key[name].entries[i], printed):
            return RIGHT
        is_astray = self.own is not self.key
        return FOLLOWS if is_astray and _is_near(answer, self.own[name].entries[i]) else None

    def _explained(self, name: str, wrong: list[int]) -> Mark:
        """Return the Mark for a line's wrong entries, which names their cause if it can.

        If it names a mistake, later lines are marked as if she keeps making that mistake.
        """
        spell = self.marker.spell
        decimals = self._too_few_decimals(name)
        if decimals:
            told = self.arithmetic.decimals
            self.arithmetic = RoundingArithmetic(decimals)
            message = f"You rounded to {decimals} decimals along the way. Keep {told} at each step."
            return Mark("wrong", "rounding", message, name, "rounded too early")
        fitting = self._best_mistakes(name)
        if len({mistake.kind for mistake in fitting}) == 1:
            mistake = fitting[0]
            self.formulas.update(mistake.formulas)
            line = next(line for line in mistake.formulas if line in self.marker.sources[name])
            message = self.marker.message(mistake, line)
            return Mark("wrong", mistake.kind, message, line, mistake.words)
        answers = self.answers[name]
        own = self.own[name].entries
        if not fitting and all(_is_near(-(answers[i] or 0), own[i]) for i in wrong):
            message = f"The size of {spell(name)} is right, but its sign is wrong."
            return Mark("wrong", "sign", message, name, "got the wrong sign")
        if self.own is self.key:
            return Mark("wrong", None, f"{spell(name)} is the first line that is wrong.", name)
        return Mark("wrong", None, f"{spell(name)} does not follow from your earlier work.", name)

    def _too_few_decimals(self, name: str) -> int:
        """Return how many decimals she kept, if keeping too few explains this line, and else 0."""
        typed = [x for entries in self.answers.values() for x in entries if x is not None]
        decimals = next((n for n in range(2, 9) if all(round(x, n) == x for x in typed)), 9)
        if decimals >= self.arithmetic.decimals:
            return 0
        coarse = self._worked(RoundingArithmetic(decimals), {}, self.taken)[name]
        is_inexact = any(entry.error for entry in coarse.entries)
        return decimals if is_inexact and _all_near(self.answers[name], coarse) else 0

    def _best_mistakes(self, name: str) -> list[Mistake]:
        """Return the mistakes that give her answer to this line and explain the most other lines.

        Those that change the fewest equations come first, and among them those that start in this
        line.
        """
        floats = self._worked(FLOATS, {}, self.taken)
        pairs = list(zip(self.answers[name], self.own[name].entries, strict=True))
        scores: dict[Mistake, int] = {}
        sources = self.marker.sources[name]
        for mistake in self.marker.mistakes:
            if sources.isdisjoint(mistake.formulas):
                continue
            rough = self._worked(FLOATS, mistake.formulas, self.taken, floats)[name].entries
            if all(
                _is_roughly(answer, x, own) for (answer, own), x in zip(pairs, rough, strict=True)
            ):
                score = self._score(mistake, name)
                if score is not None:
                    scores[mistake] = score
        most = max(scores.values(), default=0)
        best = [mistake for mistake, score in scores.items() if score == most]
        return sorted(best, key=lambda mistake: (len(mistake.formulas), mistake.line != name))

    def _score(self, mistake: Mistake, name: str) -> int | None:
        """Return how many answered lines a mistake explains, or None if it is ruled out.

        It is ruled out if it does not fit the line `name`, or an earlier line that fitted without
        it.
        """
        results = self._worked(self.arithmetic, mistake.formulas, self.answers)
        explained = 0
        is_later = False
        for line in self.order:
            fits = _all_near(self.answers[line], results[line])
            did_fit = line == name or _all_near(self.answers[line], self.own[line])
            if not fits and did_fit and not is_later:
                return None
            if fits:
                explained += 1
            if line == name:
                is_later = True
        return explained


def is_close(answer: float, right: Rounded, tolerance: float | None = None) -> bool:
    """Whether an answer is within the tolerance. 0 never passes for a number that is not 0."""
    if answer == 0 and abs(right.value) > 1e-12:
        return False
    return abs(answer - right.value) <= SLACK * (tolerance or right.tolerance)


def _is_near(answer: float, x: Rounded) -> bool:
    return math.isfinite(x.value + x.error) and abs(answer - x.value) <= SLACK * x.tolerance


def _all_near(answers: Sequence[float | None], numbers: Array) -> bool:
    pairs = zip(answers, numbers.entries, strict=True)
    return all(answer is None or _is_near(answer, x) for answer, x in pairs)


def _is_roughly(answer: float | None, x: float, own: Rounded) -> bool:
    """Whether an answer is roughly x. This quick test comes before the slow one with bounds."""
    room = 30 * own.tolerance if math.isfinite(own.value + own.error) else 0
    return answer is None or abs(answer - x) <= room + 0.02 * abs(x)


def _replaced(
    results: Array, answers: Sequence[float | None] | None, arithmetic: Arithmetic
) -> Array:
    """Return a line's results with the student's answers in their place, except for blanks.

    Each answer gets the error of one rounding, since she may have gone on with more digits than she
    wrote.
    """
    if answers is None:
        return results
    entries = []
    for result, answer in zip(results.entries, answers, strict=True):
        entry = result if answer is None else arithmetic.number(answer)
        if answer is not None and isinstance(arithmetic, RoundingArithmetic):
            entry.error = arithmetic.half
        entries.append(entry)
    return Array(results.shape, entries)

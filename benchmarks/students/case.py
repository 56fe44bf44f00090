"""An exercise, together with its working by hand and the mistakes that can be made in it."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from textwrap import dedent

import numpy as np

from .student import Givens, Mistake, Student

Values = dict[str, float | list]

KINK_MARGIN = 0.05


@dataclass(frozen=True)
class Case:
    """One exam question."""

    name: str
    title: str
    givens: Values
    fixed: list[str]  # Targets, rates and other givens that are never varied.
    equations: str
    asked: list[str]
    working: Callable[[Student, Givens], None]
    mistakes: list[Mistake]

    @property
    def text(self) -> str:
        """The exercise as it is typed: the title, the givens and the equations."""
        givens = [f"{name} = {value}" for name, value in self.givens.items()]
        equations = dedent(self.equations).strip()
        return "\n".join([f"# {self.title}", *givens, equations, ""])

    def varied(self, seed: int) -> Values:
        """Return other givens near the case's own, with no ReLU close to its kink."""
        random = Random(f"{self.name} {seed}")
        while True:
            givens = {
                name: value if name in self.fixed else nearby(value, random)
                for name, value in self.givens.items()
            }
            student = self.solve(givens, decimals=12)
            if all(abs(z) >= KINK_MARGIN for z in student.relu_inputs):
                return givens

    def solve(self, givens: Values, mistake_id: str | None = None, decimals: int = 4) -> Student:
        """Let a student work the exercise, and return her with all the lines that she wrote."""
        by_id = {mistake.id: mistake for mistake in self.mistakes}
        mistake = None if mistake_id is None else by_id[mistake_id]
        arrays = {name: np.array(value, dtype=float) for name, value in givens.items()}
        student = Student(Givens(**arrays), mistake, decimals)
        self.working(student, student.givens)
        return student

    def work(self, givens: Values, mistake_id: str | None = None, decimals: int = 4) -> Values:
        """Return the answers that a student hands in, one for each asked line."""
        student = self.solve(givens, mistake_id, decimals)
        return {line: student.lines[line].tolist() for line in self.asked}


def nearby(value: float | list, random: Random) -> float | list:
    """Move each number by up to about 0.25, to one that has 1 or 2 decimals and is not 0."""
    if isinstance(value, list):
        return [nearby(entry, random) for entry in value]
    while True:
        decimals = random.choice([1, 1, 2])
        moved = round(value + random.uniform(-0.25, 0.25), decimals)
        if moved != 0:
            return moved

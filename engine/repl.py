"""walk, why and nudge as a person uses them: the data of engine/explain, which prints itself."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any

from engine.equations.exercise import Exercise, root_of
from engine.explain.by_module import DIRECT, ByModule
from engine.explain.names import Names
from engine.explain.nudge import NudgeTest
from engine.explain.walk import BackwardPass, ChainRule, Contribution
from engine.explain.why import Path, SumOverPaths
from engine.graph import expect_value
from engine.marking.quiz import HELP, Quiz, Score
from engine.printing import text
from engine.support.formatting import DIGITS, Notice, Printable, Text, encodable, number, wrapped
from engine.symbolic import formula_of, local_formula
from engine.value import Value

__all__ = ["walk", "why", "nudge", "Walk", "Step", "Why", "Nudge", "Contribution", "Path"]
MANY_PATHS = 100_000


class Step(Printable, ChainRule):
    """The chain rule at one node of a walk."""

    lines = text.step_lines

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "formula" not in state:  # a pickle from version 0.1.0 holds no formulas
            node = state["node"]
            state["formula"] = formula_of(node)
            state["contributions"] = tuple(
                replace(c, formula=local_formula(node, c.position)) for c in state["contributions"]
            )
        vars(self).update(state)


class Steps(Printable, list[Step]):
    lines = text.steps_lines


class Why(Printable, SumOverPaths):
    """One gradient, as a sum over the paths from a node to the root."""

    _by = "path"

    @cached_property
    def parts(self) -> dict[str, float]:
        """The share of the gradient that comes through each module."""
        return {module: share for module, [share] in self._split.parts.items()}

    @cached_property
    def _split(self) -> ByModule:
        return ByModule(self._root, [self._value], self._names, self._digits)

    def lines(self) -> list[str]:
        is_many = not self._by and self.count > MANY_PATHS and self.parts.keys() - {DIRECT}
        is_split = is_many or (self._by == "module" and self.count)
        return text.module_lines(self._split, self) if is_split else text.why_lines(self)


class WhyEach(Printable, ByModule):
    """The gradients of several nodes, each split by module."""

    lines = text.module_lines


class Nudge(Printable, NudgeTest):
    """What a small move of one leaf does to the root, beside what its gradient predicts."""

    lines = text.nudge_lines


class Walk(Printable, BackwardPass[Step]):
    """A backward pass that can pause and undo."""

    step_type = Step
    lines = text.gradient_table

    def step(self) -> Step | Notice:
        """Apply the chain rule at the next node."""
        if self.done:
            return Notice("The walk is finished. Use back() or reset() to see steps again.")
        return self._advance()

    def back(self) -> Text:
        """Undo the last step."""
        if not self.taken:
            return Notice("This is the start, so there is no step to undo.")
        step = self.undo()
        return Text(f"Undid step {step.number} of {len(self)}, at {self.names[step.node]}.")

    def reset(self) -> Text:
        """Go back to the start, where only the root has a gradient."""
        self._restart()
        return Text(f"At the start: {self.gradient_name(self.root)} = 1.")

    def run(self, until: Value | str | None = None) -> Steps:
        """Take all remaining steps, or those that complete the gradient of one node."""
        last = len(self) if until is None else self._last_step.get(self.names.find(until), 0)
        return Steps(self._advance() for _ in range(len(self.taken), last))

    def forward(self) -> Text:
        """The forward pass: the leaves, then each node's formula, its numbers and its value."""
        return Text(*text.forward_table(self))

    def ask(self) -> Score:
        """Have the student predict the next step, then reveal it."""
        return _run_quiz(self, 1)

    def quiz(self) -> Score:
        """Have the student predict each of the remaining steps."""
        return _run_quiz(self, len(self))

    def nudge(self, leaf: Value | str, h: float = 0.001) -> Nudge:
        """Move one leaf by h, and compare the change in the root with gradient * h."""
        return Nudge(self.root, self.names.find(leaf), h, self.names, self.digits)


def walk(
    root: Value | Exercise,
    *,
    digits: int = DIGITS,
    wrt: Iterable[Value | str] | Value | str | None = None,
) -> Walk:
    """Start a backward pass from zero gradients, to be taken one `step()` at a time.

    With `wrt`, it has only the steps and contributions that lead to those nodes.
    """
    graph = expect_value(root_of(root), "walk")
    names = Names([graph])
    if wrt is None:
        return Walk(graph, names, digits, None)
    listed = [wrt] if isinstance(wrt, Value | str) else wrt
    wanted = [node for item in listed for node in _entries(root, item) or [names.find(item)]]
    return Walk(graph, names, digits, wanted)


def _entries(root: Value | Exercise, name: object) -> list[Value]:
    """The nodes of an exercise's vector or matrix, if this is the name of one."""
    if isinstance(root, Exercise) and isinstance(name, str) and root.depths.get(name):
        return root.nodes[name].entries if name in root.nodes else []
    return []


def why(
    root: Value | Exercise,
    value: Value | str | Iterable[Value | str],
    *,
    limit: int = 8,
    digits: int = DIGITS,
    by: str | None = None,
) -> Why | WhyEach:
    """Explain d(root)/d(value) path by path. Beyond `limit` paths, the rest are summed.

    `by="module"` splits it by the module that each path enters first, as `.parts`. That is also
    done for a list of values, and is printed if there are very many paths.
    """
    if not isinstance(limit, int) or not 1 <= limit <= 10_000:
        raise ValueError(f"limit is the number of paths to list, from 1 to 10,000, not {limit!r}")
    value = _entries(root, value) or value
    root = expect_value(root_of(root), "why")
    is_list = isinstance(value, Iterable) and not isinstance(value, str)
    how = str(by or "").strip().lower()
    choices = ("", "module") if is_list else ("", "module", "path")
    if how not in choices:
        raise ValueError(f'by is "module" or, for a single value, "path"; got {by!r}')
    names = Names([root])
    listed: list[Any] = list(value) if is_list else [value]  # type: ignore[arg-type]
    if not all(isinstance(v, Value | str) for v in listed):
        raise TypeError("after the root, why needs a Value, its name, or a flat list of those")
    values = [names.find(v) if isinstance(v, str) else v for v in listed]
    if not values:
        raise ValueError("why needs a value to explain, but the list is empty")
    if not all(v in names for v in values):
        names = Names([root, *values])
    if is_list:
        return WhyEach(root, values, names, digits)
    found = Why(root, values[0], names, limit, digits)
    found._by = how
    return found


def nudge(
    root: Value | Exercise, leaf: Value | str, h: float = 0.001, *, digits: int = DIGITS
) -> Nudge:
    """Recompute root with one leaf moved by h. The graph itself stays as it is."""
    root = expect_value(root_of(root), "nudge")
    names = Names([root])
    return Nudge(root, names.find(leaf), h, names, digits)


def _run_quiz(walk: Walk, steps: int) -> Score:
    """Ask for the gradients of this many steps in the terminal, or until the student quits."""
    quiz = Quiz(walk)
    _say("The walk is finished. Use reset() to be asked again." if walk.done else HELP)
    for _ in range(steps):
        step = quiz.next_step()
        if step is None:
            break
        _say("", *text.heading(step), *text.givens(step))
        for question in step.shown():
            if _ask(quiz, step, question) == "quit":
                _say("")
                return quiz.score
        _say(*text.working(step))
    return quiz.score


def _ask(quiz: Quiz, step: ChainRule, question: Contribution) -> str:
    """Ask one question until the quiz moves on, and return the kind of its last reply."""
    for line in text.before_question(step, question):
        _say(f"  {line}")
    prompt = encodable(f"  {step.walk.gradient_name(question.input)} = ? ")
    while True:
        try:
            typed = input(prompt)
        except (EOFError, KeyboardInterrupt):
            typed = "quit"
        kind, message = quiz.answer(typed)
        if kind == "hint":
            message = text.hint(step, question)
        if message:
            _say(*wrapped(message, "    "))
        if kind == "out of tries":
            _say(f"    It is {number(question.total, step.walk.digits)}.")
        if quiz.ask() is not question:
            return kind


def _say(*lines: str) -> None:
    print(encodable("\n".join(lines)))

"""Predict, then reveal: the dialogue in which a student gives each gradient before seeing it."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from engine.explain.formulas import local_in_names
from engine.explain.marking import diagnosis, is_right, matches
from engine.explain.step import Contribution, Step
from engine.graph import rule_of
from engine.parsing import read_number
from engine.text import Printable, abridged, encodable, number, packed, wrapped
from engine.typed import AmbiguousComma

if TYPE_CHECKING:
    from engine.explain.walking import Walk

TRIES = 3
HELP = "Type a number or arithmetic (0.5 * 3), or h for a hint, s to skip, q to quit."


@dataclass(repr=False)
class Score(Printable):
    """Of the gradients `asked`, how many were `right` at the first try, or `later`."""

    asked: int = 0
    right: int = 0
    later: int = 0
    skipped: int = 0

    def lines(self) -> list[str]:
        extras = {"on a later try": self.later, "skipped": self.skipped}
        parts = [f"Score: {self.right} of {self.asked} right at the first try"]
        return [", ".join(parts + [f"{n} {what}" for what, n in extras.items() if n]) + "."]


class _Quit(Exception):
    pass


def run_quiz(walk: Walk, steps: int) -> Score:
    score = Score()
    _say("The walk is finished. Use reset() to be asked again." if walk.done else HELP)
    for _, step in zip(range(steps), walk, strict=False):
        try:
            _say("", *step.heading(), *_givens(step))
            for contribution in step.shown():
                _question(step, contribution, score)
        except (_Quit, EOFError, KeyboardInterrupt):
            walk.back()  # the step was not revealed, so it is still to be taken
            _say("")
            break
        _say(*step.working())
    return score


def _givens(step: Step) -> list[str]:
    walk = step.walk
    named = dict.fromkeys(v for v in step.node._prev if v in walk.names)
    values = [f"{walk.names[v]} = {number(walk.value(v), walk.digits)}" for v in named]
    return packed(abridged(values, 9, "..."), "  where ")


def _question(step: Step, c: Contribution, score: Score) -> None:
    walk, misses = step.walk, 0
    name = walk.gradient_name(c.input)
    if len(step.contributions) > len(step.shown()) or rule_of(step.node) is None:
        _say(*(f"  {line}" for line in step.local_lines(c)))  # the screen is not enough to find it
    if step.node._prev.count(c.input) > 1 and rule_of(step.node):
        _say(f"  Take only operand {c.position + 1} of {len(step.node._prev)} this time.")
    if c.before is not None:
        _say(f"  {name} is {number(c.before, walk.digits)} so far. Give its new total.")
    while misses < TRIES:
        typed = input(encodable(f"  {name} = ? ")).strip().lower()
        if typed in ("q", "quit", "exit"):
            raise _Quit
        if typed in ("s", "skip"):
            score.skipped += 1
            break
        if typed in ("h", "hint", "help", "?"):
            _say(*wrapped(f"Hint: {_hint(step, c)}", "    "))
            continue
        verdict, message = _mark(typed, step, c)
        _say(*wrapped(message, "    "))
        if verdict:
            score.right += not misses
            score.later += bool(misses)
            break
        if verdict is False:
            score.asked += not misses  # at the first miss, so that quitting does not hide it
            misses += 1
    else:
        _say(f"    It is {number(c.total, walk.digits)}.")
    score.asked += not misses


def _mark(typed: str, step: Step, c: Contribution) -> tuple[bool | None, str]:
    """Right, wrong, or None for an answer that cannot be marked and so costs no try."""
    typed = re.split("[=≈]", typed.rstrip("= "))[-1]  # working may come first: 0.5 * 3 = 1.5
    try:
        answer = read_number(typed)
    except AmbiguousComma as error:
        if _mark(typed.replace(",", "."), step, c)[0]:
            return True, "Right."
        return None, str(error).splitlines()[0]
    except (ValueError, ArithmeticError) as error:
        return None, f"{str(error).splitlines()[0]}. {HELP}" if typed else HELP
    if is_right(answer, step, c):
        return True, "Right."
    if matches(answer, c.total, 2) and not answer.is_integer():
        return None, "Close. Give it to three significant digits."
    return False, diagnosis(answer, step, c)


def _hint(step: Step, c: Contribution) -> str:
    walk = step.walk
    local = local_in_names(step.node, c.position, walk.names, walk.digits)
    local = local or number(c.local, walk.digits)
    earlier = "" if c.before is None else f", then add {number(c.before, walk.digits)}"
    return (
        f"the local derivative {walk.names.derivative(step.node, c.input)} is {local}. "
        f"Multiply it by the upstream {number(step.upstream, walk.digits)}{earlier}."
    )


def _say(*lines: str) -> None:
    print(encodable("\n".join(lines)))

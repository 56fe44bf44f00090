"""The Network view. A network is the entries of a network file, in which a number may be text."""

import json
import random
import re
from contextlib import suppress
from typing import Any

from chalkgrad.browser.fields import choice_in, number_in, whole_in
from chalkgrad.examples import EXAMPLES, Example, filled, single_numbers
from chalkgrad.marking import mark_entries
from chalkgrad.network_files import entries_of, exercise_of, loss_named, network_in, text_in
from chalkgrad.worksheets.copies import Copies
from chalkgrad.worksheets.pages import Copy
from chalkgrad.worksheets.question import MAX_SIDE, Question
from chalkgrad.worksheets.roster import Student
from chalkgrad.worksheets.web_page import inline
from engine.callers import warn
from engine.figures.choosing import best_figure
from engine.figures.contents import Contents
from engine.figures.svg import as_svg
from nn import cross_entropy, hinge
from nn.activations import ACTIVATIONS
from nn.losses import BUILT_IN
from viz import draw, player

__all__ = ["choices", "example", "show", "reshape", "update", "read", "export", "problem", "mark"]
MOST_LAYERS = 4
HEADS = {  # the output that a loss needs
    "binary_cross_entropy": "sigmoid", "bce_with_logits": "linear", "hinge": "linear",
    "cross_entropy": "softmax",
}  # fmt: skip
WORDS = ("activation", "output", "loss", "learn")
Entries = dict[str, Any]


def choices() -> dict[str, Any]:
    losses = [loss.__name__ for loss in BUILT_IN]
    return {
        "activations": [*ACTIVATIONS],
        "losses": losses,
        "units": MAX_SIDE,
        "layers": MOST_LAYERS,
    }


def example(name: str) -> Entries:
    networks = [key for key, found in EXAMPLES.items() if found.model]
    return entries_of(EXAMPLES[choice_in(name, "its example", networks)])


def _exercise(entries: Entries) -> Example:
    numeric = {k: v for k, v in entries.items() if k not in WORDS}
    numbers = {name: number_in(x, name) for name, x in single_numbers(numeric).items()}
    return _small(exercise_of(entries | {k: filled(k, v, numbers) for k, v in numeric.items()}))


def _small(exercise: Example) -> Example:
    if any(re.search(rf"\[{MAX_SIDE}\]|^W{MOST_LAYERS + 1}", name) for name in exercise.values):
        raise ValueError(
            f"a network here has at most {MOST_LAYERS} layers, and {MAX_SIDE} inputs, rows or "
            "neurons in a layer. For a larger one, use chalkgrad solve"
        )
    return exercise


def show(entries: Entries, decimals: int = 4) -> dict[str, Any]:
    exercise = _exercise(entries)
    return player(exercise.solution(decimals)).data() | {"entries": entries_of(exercise)}


def reshape(entries: Entries, sizes: list[int], loss: str) -> Entries:
    """With other sizes or another loss. The numbers stay where they still have a place."""
    old = entries_of(_exercise(entries))
    sizes = [whole_in(size, "a size", 1, MAX_SIDE) for size in sizes[: MOST_LAYERS + 1]]
    new: Entries = {k: old[k] for k in ("output", "lr") if k in old} | {"loss": loss}
    if loss != old["loss"] and HEADS.get(loss, old["output"]) != old["output"]:
        new["output"] = HEADS[loss]
        warn(f"The output is now {HEADS[loss]}, which {loss} needs.")
    if sizes[-1] == 1 and (new["output"] == "softmax" or loss == "cross_entropy"):
        sizes[-1] = 2
        warn("Softmax needs at least two outputs.")
    hidden = [*old["activation"], *[(old["activation"] or ["relu"])[-1]] * MOST_LAYERS]
    new["activation"] = hidden[: len(sizes) - 2]
    rows = len(old["x"]) if isinstance(old["x"][0], list) else 0
    shapes: Entries = {"x": [[0] * sizes[0]] * rows or [0] * sizes[0]}
    for n in range(1, len(sizes)):
        shapes[f"W{n}"] = [[0] * sizes[n - 1]] * sizes[n]
        if f"b{n}" in old or f"W{n}" not in old:
            shapes[f"b{n}"] = [0] * sizes[n]
    if "learn" in old:  # what was fixed stays fixed
        new["learn"] = [k for k in shapes if k != "x" and (k in old["learn"] or k not in old)] or [
            "W1"
        ]
    tenths = [k / 10 for k in range(-9, 10) if k]
    fresh = {name: random.Random(name).choice(tenths) for name in single_numbers(shapes)}
    new |= {k: filled(k, shape, fresh | single_numbers(old)) for k, shape in shapes.items()}
    with suppress(ValueError):
        (same_target := exercise_of(new | {"y": old["y"]})).build()
        return entries_of(same_target)
    other = -1 if loss_named(loss) is hinge else 0
    y = [1] + [other] * (sizes[-1] - 1)
    words = "with a 1 for the right class" if loss_named(loss) is cross_entropy else "to suit"
    warn(f"The target y is now {y}, {words}.")
    return entries_of(exercise_of(new | {"y": [y] * rows or y}))


def update(entries: Entries) -> Entries:
    exercise = _exercise(entries)
    if exercise.lr is None:
        raise ValueError("an update needs a learning rate")
    values = exercise.solution().values
    moved = {k[4:]: _short(v) for k, v in values.items() if k[:5] in ("new_W", "new_b")}
    before, after = values["L"], values["new_L"]
    warn(f"The loss went from {before:.4g} to {after:.4g}. The new weights keep 6 digits.")
    return entries_of(exercise) | moved


def _short(numbers: Any) -> Any:
    return [*map(_short, numbers)] if isinstance(numbers, list) else float(f"{numbers:.6g}")


def read(name: str, content: list[int]) -> Entries:
    return entries_of(_small(network_in(text_in(bytes(content), name), name)))


def export(entries: Entries, kind: str) -> str:
    exercise = _exercise(entries)
    if kind == "toml":
        return "".join(f"{k} = {json.dumps(v)}\n" for k, v in entries_of(exercise).items())
    solution = exercise.solution()
    if kind == "tex":
        return solution.document()
    return solution.markdown() if kind == "md" else draw(solution).svg()


def _copy(entries: Entries, seed: Any) -> Copy:
    question = Question(_exercise(entries).rounded(2), None, None)
    numbers, by_hand = next(iter(Copies(question, whole_in(seed, "problem", 0, 10**9))))
    return Copy(question, 1, Student(), numbers, by_hand)


def problem(entries: Entries, seed: Any) -> dict[str, Any]:
    """A copy of a worksheet. `entries` has its numbers, for when the student wants the solution."""
    copy = _copy(entries, seed)
    values = copy.solution.working.values(copy.solution.numbers or {})
    return {
        "picture": as_svg(best_figure(Contents(copy.solution, "givens"))),
        "givens": [inline([m]) for m in (*copy.givens(), *copy.formulas())],
        "rules": [inline(item) for item in copy.instructions()],
        "blocks": [
            {"label": inline([block.label]), "rows": [[a.name for a in r] for r in block.rows]}
            for block in copy.blocks()
        ],
        "decimals": copy.by_hand.decimals,
        "entries": entries | {k: values[k] for k in copy.question.given_names if k != "lr"},
    }


def mark(entries: Entries, seed: Any, answers: dict[str, str]) -> dict[str, tuple[str, str]]:
    """The verdict and the message for each answer that is given."""
    copy = _copy(entries, seed)
    marks = mark_entries(copy.question, copy.given, answers, copy.by_hand.decimals)
    return {
        name: ("unclear" if found.mistake == "unreadable" else found.verdict, found.message)
        for name, found in marks.items()
        if found.verdict != "blank"
    }

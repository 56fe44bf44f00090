"""An exercise with a slider on one given, solved in advance for each position of the slider."""

import re
from dataclasses import replace
from typing import Any

from chalkgrad.worksheets.web_page import inline
from engine.equations.arrays import entry_names, split_entry
from engine.explain.named_paths import Entry
from engine.figures.choosing import Room, fitting_figure
from engine.figures.contents import Contents
from engine.figures.svg import as_svg
from engine.parsing.exercises import read_exercise
from engine.parsing.formulas import read_number
from engine.printing.maths import derivative
from engine.printing.paths import entry_symbol
from engine.printing.solution import Solution
from nn import worked

STEPS = 40  # of the slider
DECIMALS = 3
ROOMS: dict[str, Room] = {"wide": (670, 380, 11.5), "narrow": (350, 450, 10.5)}
MOVE = re.compile(r"^ *move +(\S+) +from +(\S+) +to +(\S+) *$", re.IGNORECASE | re.MULTILINE)


def mover(text: str) -> dict[str, Any]:
    """Return an exercise's pictures, and a frame of numbers for each position of its slider.

    `text` is an exercise with one more line, such as "move w from -2 to 2".
    """
    found = MOVE.search(text)
    if not found:
        raise ValueError("a move block needs a line such as: move w from -2 to 2")
    name = found[1]
    low = read_number(found[2])
    high = read_number(found[3])
    if not low < high:
        raise ValueError(f"move {name} needs a lower number and then a higher one")
    text = MOVE.sub("", text, count=1)
    positions = [float(f"{low + (high - low) * k / STEPS:.6g}") for k in range(STEPS + 1)]
    own = _solved(text, {})
    exercise = own.exercise
    whole = split_entry(name)[0]
    if exercise.depths.get(name):
        first = entry_names(name, exercise.shape_of(name), exercise.depths[name])[0]
        raise ValueError(f"a slider moves one entry, such as {first}")
    solutions = [_solved(text, {name: x}) for x in positions]
    gradient = exercise.gradient_name(whole)
    assert own.numbers
    if gradient not in own.numbers or exercise.upstream:
        raise ValueError(f"move {name} needs a loss, and {whole} in the learn line")
    index = entry_names(whole, exercise.shapes[whole], exercise.depths[whole]).index(name)
    start = float(own.numbers[whole].entries[index])

    contents = Contents(own, is_played=True)
    texts = [_texts(contents, solution, whole) for solution in solutions]
    longest = {slot: max((each[slot] for each in texts), key=len) for slot in texts[0]}
    contents = replace(contents, longest=longest)
    figures = {size: fitting_figure(contents, room) for size, room in ROOMS.items()}
    shown = {label.slot for figure in figures.values() for label in figure.all_labels()}
    symbol = entry_symbol(own, Entry(whole, index))
    loss = own.symbol(exercise.loss)
    frames = []
    for x, solution, each in zip(positions, solutions, texts, strict=True):
        assert solution.numbers
        height = solution.numbers[exercise.loss].entries[0]
        slope = solution.numbers[gradient].entries[index]
        frames.append(
            {
                "point": [x, float(height), float(slope)],
                "labels": [f"{x:g}".replace("-", "−"), contents.text(height), _slope_text(slope)],
                "texts": {slot: each[slot] for slot in each if slot in shown},
            }
        )
    return {
        "name": name,
        "symbols": [inline([m]) for m in (symbol, loss, derivative(loss, symbol))],
        "pictures": {size: as_svg(figure, has_ids=False) for size, figure in figures.items()},
        "frames": frames,
        "start": min(range(STEPS + 1), key=lambda k: abs(positions[k] - start)),
    }


def _solved(text: str, values: dict[str, float]) -> Solution:
    solution = worked(read_exercise(text, values), decimals=DECIMALS).solution
    assert solution
    return solution


def _texts(contents: Contents, solution: Solution, moved: str) -> dict[str, str]:
    """Return the text of each number that a figure could show, by its slot."""
    assert solution.numbers
    names = [moved, *solution.working.by_name]
    return {
        contents.slot(name, i): contents.text(x)
        for name in names
        for i, x in enumerate(solution.numbers[name].entries)
    }


def _slope_text(slope: Any) -> str:
    """Return a gradient as text. A tiny one keeps two digits, where the figure would show 0."""
    x = float(slope) + 0.0  # adding 0.0 turns -0.0 into 0.0
    text = f"{x:.2g}" if 0 < abs(x) < 0.01 else f"{round(x, DECIMALS):g}"
    return text.replace("-", "−")

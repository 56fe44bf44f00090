"""Why a gradient of a solution has its value, as typeset lines: one for each path."""

import math
from itertools import pairwise

from engine.equations.arithmetic import without_noise
from engine.equations.arrays import Array, indices
from engine.explain.named_paths import Entry, NamedPaths
from engine.explain.why import Path
from engine.printing.equations import Line
from engine.printing.maths import NOTHING, Math, brackets, derivative, joined, row, scripts
from engine.printing.solution import Solution
from engine.support.formatting import count

MAX_PATHS = 5  # how many paths get a line of their own


def entry_symbol(solution: Solution, entry: Entry) -> Math:
    """Return the symbol of one entry, with its row and column counted from 1."""
    exercise = solution.exercise
    symbol = solution.symbol(entry.name)
    shape = exercise.shape_of(entry.name)
    if shape == (1, 1):
        return symbol
    index = list(indices(shape, 1 if 1 in shape else 2))[entry.position]
    below = Math("number", ",".join(str(i + 1) for i in index))
    if symbol.kind == "scripts" and symbol.parts[1] == NOTHING:
        return scripts(symbol.parts[0], below, symbol.parts[2])
    return scripts(symbol if symbol.kind in ("bold", "symbol") else brackets(symbol), below)


def path_lines(solution: Solution, target: Entry) -> list[Line]:
    """Return a line for each of the largest paths to an entry, and a line that adds them up."""
    exercise = solution.exercise
    found = NamedPaths(exercise, target, MAX_PATHS)
    paths = found.sum

    def number(x: float, is_operand: bool = False) -> Math:
        written = solution.rounding.matrix(Array.of(without_noise(x)))
        return brackets(written) if is_operand and x < 0 else written

    def sign(*numbers: float) -> str:
        return "=" if all(solution.rounding.is_exact(without_noise(x)) for x in numbers) else "≈"

    def line_of(n: int, path: Path) -> Line:
        symbols = [entry_symbol(solution, found.entries[node]) for node in path.nodes]
        links = [derivative(a, b) for a, b in pairwise(symbols)]
        sides = [joined("·", links)]
        if len(links) > 1:
            factors = [number(x, is_operand=True) for x in path.factors]
            sides.append(row(sign(*path.factors), joined("·", factors)))
        words = f"Path {n}" if paths.count > 1 else "Multiply the local derivatives along its path"
        return Line(words, [*sides, row(sign(path.product, *path.factors), number(path.product))])

    gradient = derivative(solution.symbol(exercise.loss), entry_symbol(solution, target))
    assert solution.numbers
    right = float(solution.numbers[exercise.gradient_name(target.name)].entries[target.position])
    if not math.isclose(paths.total, right, rel_tol=1e-6, abs_tol=1e-9):
        words = "A path meets a kink, where the solution's own line says which slope counts"
        return [Line(words, [gradient, row("≈", number(right))])]
    if not paths.count:
        return [Line("No path leads from it to the result", [gradient, row("=", number(0))])]
    shown = [path for path in paths.paths if path.product] or paths.paths[:1]
    lines = [line_of(n, path) for n, path in enumerate(shown, 1)]
    terms = [path.product for path in shown]
    words = "That is the gradient" if paths.count == 1 else "The gradient is their sum"
    if paths.count > len(terms):
        words += f". The last term is that of {count(paths.count - len(terms), 'smaller path')}"
        terms.append(paths.remainder)
    sides = [gradient]
    if len(terms) > 1:
        summands = [number(x, is_operand=i > 0) for i, x in enumerate(terms)]
        sides.append(row(sign(*terms), joined("+", summands)))
    return [*lines, Line(words, [*sides, row(sign(paths.total, *terms), number(paths.total))])]

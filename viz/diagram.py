"""draw: a picture of a graph, a walk or a model."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from graphviz import Digraph

from engine import Value, Walk
from engine.explain.names import Names
from engine.formatting import DIGITS, checked_digits
from engine.graph import gradients as gradients_of
from engine.printing.equations import Rounding
from engine.printing.text import heading
from nn.analysis.stack import StackPass
from nn.analysis.worked import Worked
from nn.files import PathLike, write_atomically
from nn.inputs import check_count, flattened
from nn.module import Module
from nn.record.layers import any_pass
from viz import dot, rendering
from viz.graph_view import GraphView
from viz.levels import LEVELS, operations, scene_at
from viz.scene import Scene

PICTURES = ("svg", "png", "pdf")


class Diagram:
    """`source` is its DOT text, `level` the level it shows, and `notes` says what it folded."""

    def __init__(self, scene: Scene, moment: dot.Moment) -> None:
        self.source: str = dot.fill(Digraph(), scene, moment).source
        self.level, self.notes = scene.level, scene.notes

    def save(self, path: PathLike) -> Path:
        """Write one file, of the kind that its suffix names: .svg, .png, .pdf or .dot."""
        suffix = Path(path).suffix.lower().removeprefix(".")
        if suffix in ("dot", "gv"):
            return write_atomically(path, self.source.encode())
        if suffix not in PICTURES:
            raise ValueError(
                f"the name {Path(path).name!r} does not say what to write: end it with .svg, "
                ".png, .pdf or .dot (a .html page comes from player)"
            )
        return write_atomically(path, rendering.render(self.source, suffix))

    def svg(self) -> str:
        """The picture as an <svg> element."""
        text = rendering.render(self.source, "svg").decode()
        return text[text.index("<svg") :]

    def show(self) -> None:
        rendering.show(self, self.svg().encode(), ".svg")

    def png(self) -> bytes:
        return rendering.render(self.source, "png", dpi=96)

    def _repr_svg_(self) -> str | None:
        try:
            return rendering.for_notebook(self.svg())
        except rendering.NoRenderer as error:
            print(error)
            return None

    def _repr_png_(self) -> bytes | None:
        """A notebook that is not trusted shows no SVG."""
        with suppress(rendering.NoRenderer):
            return self.png()
        return None

    def __repr__(self) -> str:
        return f'<Diagram at {self.level} level: use .show() or .save("graph.svg")>'


def draw(
    thing: Value | Iterable[Value] | Walk | Module | Worked,
    *,
    level: str = "auto",
    focus: Value | str | None = None,
    radius: int = 1,
    direction: str | None = None,
    digits: int | None = None,
    values: bool = True,
    gradients: bool = True,
    nin: int | None = None,
    notation: str | None = None,
) -> Diagram:
    """Draw a Value, several Values, a Walk at its current step, or a model's architecture.

    `focus` shows one node and those within `radius` of it. `values=False` and `gradients=False`
    leave blanks to fill in. `nin` is the input size of a module that does not show its own.
    `notation` is "code" or "book". A worked solution is drawn in "book", and all else in "code".
    """
    view = view_of(thing, nin, notation, digits)
    view.values, view.gradients = values, gradients
    level, direction = checked_options(level, direction)
    steps = view.walk.taken if view.walk is not None else []
    active = steps[-1].node if steps else None
    if focus is None:
        scene = scene_at(view, level, direction)
    else:
        centre = view.names.find(focus)
        scene = operations.focused(view, centre, check_count("radius", radius), direction)
    lit = scene.lit_by(active) if active or focus is None else scene.lit_by(centre)[:1]
    if steps and values and gradients:
        scene.notes.append("   ".join(line.strip() for line in heading(steps[-1])))
    if isinstance(thing, Worked) and thing.examples > 1:
        scene.notes.append(f"Example 1 of {thing.examples}")
    scene.notes += view.changes()
    return Diagram(scene, dot.Moment(lit))


def question_figure(solution: Worked, has_numbers: bool = True) -> Diagram:
    """For a worksheet: the givens, and nothing that a student is to find."""
    view = view_of(solution)
    view.is_question, view.values, view.rounding = True, has_numbers, Rounding(12)
    is_network = isinstance(solution.source, StackPass)
    scene = scene_at(view, "neuron" if is_network else "op", "LR")
    scene.notes, scene.key = (
        ["With the first example"] * (solution.examples > 1 and has_numbers),
        [],
    )
    scene.has_legend = False
    return Diagram(scene, dot.Moment())


def view_of(
    thing: Any, nin: int | None = None, notation: str | None = None, digits: int | None = None
) -> GraphView:
    view = _view_of(thing, nin)
    if notation is not None and (notation := str(notation).strip().lower()) not in ("code", "book"):
        raise ValueError(f'unknown notation {notation!r}: choose "code" or "book"')
    view.is_book = notation == "book" if notation else isinstance(thing, Worked)
    if digits is not None:
        view.digits, view.rounding = checked_digits(digits), None
    return view


def _view_of(thing: Any, nin: int | None) -> GraphView:
    if isinstance(thing, Worked):
        if not isinstance(run := thing.source, StackPass):
            return GraphView(
                [run.root], run.names, rounding=thing.rounding, grads=gradients_of(run.root)
            )
        roots = [run.L, *(run.yhat if run.loss_applies_head else [])]
        view = GraphView(roots, Names([*roots, *run.y]), rounding=thing.rounding, grads=run.grads)
        view.outputs, view.targets = run.yhat, run.y
        return view
    if isinstance(thing, Walk):
        return GraphView([thing.root], thing.names, thing.digits, walk=thing)
    if isinstance(thing, Module):
        outputs = flattened(any_pass(thing, nin)[0])
        return GraphView(outputs, Names(outputs), architecture=True)
    roots = list(thing) if isinstance(thing, Iterable) else [thing]
    roots = flattened(roots) if roots and all(isinstance(r, list) for r in roots) else roots
    if not roots or not all(isinstance(root, Value) for root in roots):
        raise TypeError(
            f"expected a Value, a list of Values, a walk or a model, not {thing!r:.40}. "
            'For a formula, pass parse("x * y", x=2, y=3)'
        )
    roots = list(dict.fromkeys(roots))
    return GraphView(roots, Names(roots), DIGITS)


def checked_options(level: str, direction: str | None) -> tuple[str, str | None]:
    level, direction = str(level).strip().lower(), direction and str(direction).strip().upper()
    if level not in LEVELS:
        raise ValueError(f"unknown level {level!r}: choose from {', '.join(LEVELS)}")
    if direction not in (None, *dot.PORTS):
        raise ValueError(f"unknown direction {direction!r}: choose from {', '.join(dot.PORTS)}")
    return level, direction

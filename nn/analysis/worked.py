"""worked: a whole solution of backpropagation, as a textbook writes it."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any

from engine import Value
from engine.compiled.snapshot import Snapshot
from engine.explain.names import Names
from engine.formatting import Printable, count
from engine.printing import latex, mathml, unicode
from engine.printing.equations import Rounding, Section, each, flat, given, together
from engine.printing.maths import derivative, name_in_book
from engine.printing.scalar_lines import ScalarWriter
from nn.analysis.matrix_lines import RATE, L, MatrixWriter, mean_line, new, update_line
from nn.analysis.stack import StackPass, run_stack
from nn.blocks import input_size
from nn.files import PathLike, write_atomically
from nn.inputs import is_several
from nn.losses import Loss, half_squared_error
from nn.module import Module
from nn.record.layers import checked_model

MOST_NODES, MOST_ROWS, MOST_PARAMETERS = 400, 10, 120_000


class Worked(Printable):
    """`values` has its numbers by name. It prints as text, and a notebook typesets it."""

    def __init__(self, title: str, sections: list[Section], values: dict[str, Any],
                 rounding: Rounding, source: StackPass | ScalarWriter,
                 examples: int = 1) -> None:  # fmt: skip
        self.title, self.sections, self.values = title, sections, values
        self.rounding, self.source, self.examples = rounding, source, examples  # for pictures

    def lines(self) -> list[str]:
        return [self.title, "", *unicode.document(self.sections)]

    def latex(self) -> str:
        """A fragment for your own document, which needs only amsmath."""
        return latex.fragment(self.sections)

    def markdown(self) -> str:
        return f"## {self.title}\n\n{latex.markdown(self.sections)}"

    _repr_markdown_ = markdown

    def save(self, path: PathLike, slides: bool = False) -> Path:
        """Write a .tex, .md or .html file. `slides=True` makes the .tex a Beamer talk."""
        writers: dict[str, Callable[[], str]] = {
            ".tex": lambda: latex.document(self.title, self.sections),
            ".md": self.markdown,
            ".html": lambda: mathml.document(self.title, self.sections),
        }
        name, suffix = Path(path).name, Path(path).suffix.lower().replace(".htm", ".html")[:5]
        if slides and suffix != ".tex":
            raise ValueError(f"slides are Beamer frames: end the name {name!r} with .tex")
        if suffix not in writers:
            raise ValueError(
                f"the name {name!r} does not say what to write: end it with .tex, .md or .html "
                "(for a PDF, run pdflatex on the .tex, or print the .html)"
            )
        text = latex.slides(self.sections) if slides else writers[suffix]()
        return write_atomically(path, text.encode())


def worked(
    model: Module | Value, x: Any = None, y: Any = None, *, loss: Loss = half_squared_error,
    lr: float | None = None, decimals: int = 4,
) -> Worked:  # fmt: skip
    """Work one example, or a few rows of them, through a stack of layers. With `lr`, it ends with
    the update. `worked(root)` works a scalar graph. Nothing in the model or the graph changes.
    """
    if isinstance(decimals, bool) or not isinstance(decimals, int) or not 1 <= decimals <= 12:
        raise ValueError(f"decimals must be a whole number from 1 to 12, not {decimals!r}")
    if isinstance(model, Value):
        if not (x is None and y is None and lr is None and loss is half_squared_error):
            raise ValueError("x, y, loss and lr are for a network; a formula or graph takes none")
        return _of_graph(model, Rounding(decimals))
    if x is None or y is None:
        checked_model(model)
        raise TypeError("worked needs an input and its target, as in worked(model, [0, 1], 0)")
    if lr is not None and not 0 <= Value(lr).data < float("inf"):
        raise ValueError(f"lr must be a number of at least 0, not {lr}")
    return _of_network(checked_model(model), x, y, loss, lr, Rounding(decimals))


def _of_graph(root: Value, rounding: Rounding) -> Worked:
    names = Names([root])
    if (size := sum(node in names for node in names.nodes)) > MOST_NODES:
        raise ValueError(
            f"this graph has {size:,} nodes, and a worked solution holds {MOST_NODES}. "
            "Use worked(model, x, y) for a network, or walk(root)"
        )
    writer = ScalarWriter(root, names, rounding, name_in_book)
    return Worked("Backpropagation, step by step", *writer.solution(), rounding, writer)


def _of_network(
    model: Module, x: Any, y: Any, loss: Loss, lr: float | None, rounding: Rounding
) -> Worked:
    rows, has_rows = as_rows(model, x, y)
    with Snapshot([model, loss]):
        writers = [MatrixWriter(run_stack(model, x, y, loss), loss, rounding) for x, y in rows]
        first = writers[0]
        values = _combined([writer.v for writer in writers], has_rows)
        sections = _sections(writers, values, lr)
        if lr is not None:
            sections.append(_update(first, values, float(lr)))
            for n, layer in enumerate(first.run.layers, 1):
                numbers = zip(values[f"new_W{n}"], values[f"new_b{n}"], strict=True)
                for unit, (weights, bias) in zip(layer.units, numbers, strict=True):
                    for p, number in zip(unit.parameters, [*weights, bias], strict=True):
                        p.data = number  # the snapshot puts it back
            again = [MatrixWriter(run_stack(model, x, y, loss), loss, rounding) for x, y in rows]
            sections.append(_after_update(again, values))
    sizes = [len(first.v["x"]), *(len(layer.neurons) for layer in first.run.layers)]
    title = f"Backpropagation in a {'-'.join(map(str, sizes))} network"
    return Worked(title, sections, values, rounding, first.run, len(rows))


def as_rows(model: Module, x: Any, y: Any) -> tuple[list[Any], bool]:
    """Each example as (x, y), and whether x was given as rows."""
    if (size := len(model.parameters())) > MOST_PARAMETERS:
        raise ValueError(
            f"this model has {size:,} parameters, and the limit is {MOST_PARAMETERS:,}"
        )
    x, y = _plain(x), _plain(y)
    has_rows = isinstance(x, list) and any(isinstance(item, list) for item in x)
    X = [flat(row) for row in x] if has_rows else [flat(x)]
    Y = [flat(row) for row in (y if isinstance(y, list) else [y])] if has_rows else [flat(y)]
    if len(X) > MOST_ROWS:
        raise ValueError(f"x has {len(X):,} rows, and a worked solution holds {MOST_ROWS}")
    if len(X) != len(Y):
        raise ValueError(
            f"x has {count(len(X), 'row')} and y has {len(Y)}: give one target per row"
        )
    for name, rows, size in (("x", X, input_size(model) or len(X[0])), ("y", Y, len(Y[0]))):
        if wrong := [len(row) for row in rows if len(row) != size or not row]:
            needs = f"the network has {size} input(s)" if name == "x" else f"a target has {size}"
            raise ValueError(f"{needs}, but {'a row of ' * has_rows}{name} has {wrong[0]}")
        if not all(map(math.isfinite, flat(rows))):
            raise ValueError(f"{name} holds inf or nan: give it finite numbers")
    return list(zip(each(float, X), each(float, Y), strict=True)), has_rows


def _plain(data: Any) -> Any:
    data = data.to_numpy() if hasattr(data, "to_numpy") else data
    if is_several(data):
        return [_plain(item) for item in data]
    return data.data if isinstance(data, Value) else Value(data).data


def _combined(examples: list[dict[str, Any]], has_rows: bool) -> dict[str, Any]:
    """L and the parameters' gradients are means. What belongs to one example gains an index."""
    values: dict[str, Any] = {}
    for name in examples[0]:
        numbers = [v[name] for v in examples]
        if name == "L" or name.startswith(("dW", "db")):
            values[name] = each(lambda *xs: fmean(xs), *numbers)
        else:
            values[name] = numbers if has_rows and name[0] not in "Wb" else numbers[0]
    return values


def _sections(
    writers: list[MatrixWriter], values: dict[str, Any], lr: float | None
) -> list[Section]:
    first, is_batch, rounding = writers[0], len(writers) > 1, writers[0].rounding
    sections = [Section("Given", list(first.parameters()))]
    if not is_batch:
        x, y = first.data()
        sections[0].lines.insert(
            0, together(replace(x, words=f"The input and {y.words.lower()}"), y)
        )
    if lr is not None:
        sections[0].lines.append(given("The learning rate", RATE, float(lr), Rounding(12)))
    for i, writer in enumerate(writers, 1):
        lead = f"Example {i}: " * is_batch
        forward = [*(writer.data() if is_batch else []), *writer.forward()]
        sections.append(Section(f"{lead}Forward pass", forward))
        for n in range(writer.last, 0, -1):
            sections.append(Section(f"{lead}Backward pass, layer {n}", list(writer.backward(n))))
    if is_batch:
        means = [("The loss", "L", L, 0)]
        for n in range(first.last, 0, -1):
            for letter, words in (("W", f"The gradients of layer {n}"), ("b", "")):
                means.append((words, f"d{letter}{n}", derivative(L, first.symbol(letter, n)), n))
        lines = [
            mean_line(
                words,
                symbol,
                [w.v[name] for w in writers],
                values[name],
                rounding,
                name=name,
                layer=n,
            )
            for words, name, symbol, n in means
        ]
        sections.append(Section(f"The mean over the {len(writers)} examples", lines))
    return sections


def _update(writer: MatrixWriter, values: dict[str, Any], lr: float) -> Section:
    section = Section("The update")
    for n in range(1, writer.last + 1):
        for letter, words in (("W", f"Move layer {n} against its gradient"), ("b", "")):
            old, gradient, name = (
                values[f"{letter}{n}"],
                values[f"d{letter}{n}"],
                f"new_{letter}{n}",
            )
            values[name] = each(lambda p, g: p - lr * g, old, gradient)
            parts = writer.symbol(letter, n), [old, lr, gradient], values[name], writer.rounding
            section.lines.append(update_line(words, *parts, name=name, layer=n))
    return section


def _after_update(writers: list[MatrixWriter], values: dict[str, Any]) -> Section:
    losses, rounding = [writer.v["L"] for writer in writers], writers[0].rounding
    values["new_L"] = fmean(losses)
    change = "fell" if values["new_L"] < values["L"] else "rose"
    words = f"The loss {change} from {rounding.text(values['L'])}"
    words = "The loss stayed the same" if values["new_L"] == values["L"] else words
    if writers[1:]:
        lines = [mean_line(words, L, losses, values["new_L"], rounding)]
    else:
        lines = list(writers[0].forward())
    lines[-1].words, lines[-1].sides[0], lines[-1].name = words, new(L), "new_L"
    return Section("Forward pass with the new parameters", lines)

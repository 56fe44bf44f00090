"""Worksheets: the same graph with other numbers on each copy, and a key with every step."""

import html
import random
from collections.abc import Mapping, Sequence
from importlib import resources
from string import Template

from chalkgrad.examples import Example
from engine import Value, ops, walk
from engine.formatting import number, plain, rounded
from engine.graph import gradients, rule_of
from engine.parsing.translation import FormulaError
from engine.symbolic import is_inline
from nn import hinge
from viz import draw

MOST_COPIES, MOST_NODES = 200, 40
TRIES = 60  # for each copy and each pool of numbers; the easiest of them is taken
WHOLE = (-4, -3, -2, -1, 2, 3, 4, 5)
TENTHS = tuple(k / 10 for k in range(-9, 10) if k)
WIDER = tuple(k / 2 for k in range(-24, 41) if k)
WIDEST = tuple(k / 10 for k in range(-150, 301) if k)


def worksheet(example: Example, seed: int, copies: int) -> tuple[str, str]:
    """The students' pages and the key, as HTML."""
    if not 1 <= copies <= MOST_COPIES:
        raise ValueError(f"--count is the number of copies, from 1 to {MOST_COPIES}, not {copies}")
    if not example.values:
        raise ValueError("a worksheet varies the formula's names, and it has none: try x * y + 1")
    if example.model and len(example.values) > MOST_NODES:
        raise ValueError(f"a worksheet holds at most {MOST_NODES} nodes: use a smaller network")
    if example.model:
        example.build()  # its own numbers must suit it
    generator = random.Random(seed)
    used: list[dict[str, float]] = []
    sheets, keys = [], []
    for n in range(1, copies + 1):
        used.append(_easy_numbers(example, generator, used))
        title = f"copy {n} (seed {seed})"
        sheets.append(_sheet(example, used[-1], title))
        keys.append(_key(example, used[-1], title))
    page = Template(resources.files("chalkgrad").joinpath("worksheet.html").read_text("utf-8"))
    return (
        page.substitute(title="Backpropagation worksheet", copies="\n".join(sheets)),
        page.substitute(title="Backpropagation worksheet: key", copies="\n".join(keys)),
    )


def _easy_numbers(
    example: Example, generator: random.Random, used: list[dict[str, float]]
) -> dict[str, float]:
    for pools in _pools(example):
        tries = [{name: generator.choice(pools[name]) for name in pools} for _ in range(TRIES)]
        rated = [(_effort(example, values), values) for values in tries if values not in used]
        if usable := [(effort, values) for effort, values in rated if effort is not None]:
            return min(usable[:12], key=lambda pair: pair[0])[1]
    raise ValueError(
        f"no easy numbers were found for copy {len(used) + 1} inside the formula's domain. "
        "Ask for fewer copies, or give values that work (such as x=100) to search near them"
    )


def _pools(example: Example) -> list[Mapping[str, Sequence[float]]]:
    """The numbers to draw each value from: the easiest first, and last those near the given."""
    if not example.formula:
        by_letter = {"x": (-1, 0.5, 1, 2), "y": (-1, 1) if example.loss is hinge else (0, 1)}
        return [{name: by_letter.get(name[0], TENTHS) for name in example.values}] * 5
    near = {
        name: [round(x + k, 6) for k in (*WHOLE, *TENTHS)] for name, x in example.values.items()
    }
    pools = (WHOLE, (2, 3, 4, 5, 6, 8, 9), TENTHS, WIDER, WIDEST)
    return [*(dict.fromkeys(example.values, pool) for pool in pools), near]


def _effort(example: Example, values: dict[str, float]) -> float | None:
    """How many digits the working has, or None if these numbers do not suit a worksheet."""
    try:
        grads = gradients(example.build(values))
    except FormulaError:  # no other numbers would help
        raise
    except (ArithmeticError, ValueError):
        return None
    if sum(not is_inline(node) for node in grads) > MOST_NODES:
        raise ValueError(f"a worksheet holds at most {MOST_NODES} nodes: use a shorter formula")
    numbers = [x for node, gradient in grads.items() for x in (node.data, gradient)]
    if any(map(_is_on_a_kink, grads)) or not all(x == 0 or 1e-4 < abs(x) < 1e4 for x in numbers):
        return None
    repeats = len(values) - len(set(values.values())) if example.formula else 0
    digits = sum(len(number(abs(x))) + 3 * (rounded(x) != x) for x in numbers)
    return digits + 10 * numbers.count(0) + 10 * repeats  # zeros and repeats hide mistakes


def _is_on_a_kink(node: Value) -> bool:
    if (op := rule_of(node)) in (ops.maximum, ops.minimum):
        return node._saved[0] == node._saved[1]
    return op is not None and op.family in ("ReLU", "abs", "leaky_relu") and node._saved[0] == 0


def _heading(example: Example, values: dict[str, float], title: str) -> str:
    given = ", ".join(
        f"{name.replace('lambda_', 'lambda')} = {number(x, 8)}" for name, x in values.items()
    )
    if example.formula:
        task = f"<code>{html.escape(plain(example.formula))}</code> at {html.escape(given)}."
    else:
        task = "Each neuron computes z = W a + b, and then its activation."
        task += " sigmoid(z) = 1 / (1 + exp(-z))." * ("Sigmoid" in repr(example.model))
        task += f" The loss is {example.loss.__name__}."
    return f"<h1>{title}</h1>\n<p>{task}</p>"


def _sheet(example: Example, values: dict[str, float], title: str) -> str:
    picture = draw(example.build(values), values=False, gradients=False).svg()
    return f"""<section>
<p class="name">Name: ______________________________</p>
{_heading(example, values, f"Backpropagation by hand, {title}")}
<ol>
<li>Forward: work out each node's value, from the inputs to the result.</li>
<li>Write each local derivative after its &times;.</li>
<li>Backward: the result's grad is 1. Along each edge, multiply by the local derivative, and add
up what arrives at a node. Keep four significant digits.</li>
</ol>
{picture}
</section>"""


def _key(example: Example, values: dict[str, float], title: str) -> str:
    root = example.build(values)
    steps = walk(root)
    forward = "\n".join(steps.forward().lines())
    backward = "".join(f"<pre>{html.escape(chr(10).join(step.lines()))}</pre>" for step in steps)
    return f"""<section>
{_heading(example, values, f"Key to {title}")}
{draw(root).svg()}
<h2>Forward</h2>
<pre>{html.escape(forward)}</pre>
<h2>Backward</h2>
{backward}
</section>"""

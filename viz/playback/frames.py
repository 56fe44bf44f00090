"""The frames of a player: the forward pass node by node, then the steps of a Walk."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from engine import Step, Value, Walk
from engine.formatting import number
from engine.printing.formulas import node_formula
from engine.printing.text import forward_numbers, heading
from viz.graph_view import GraphView
from viz.scene import NOT_YET


@dataclass
class Frame:
    phase: str
    node: Value | None
    lines: list[str]
    texts: dict[str, str]  # the slots that change, and what they now say
    question: list[str] = field(default_factory=list)  # `lines` without the answers
    added: list[tuple[int, str]] = field(default_factory=list)  # to which node, and what


def frames_of(walk: Walk, view: GraphView) -> Iterator[Frame]:
    """It takes the walk from start to end."""
    names, index = walk.names, view.index
    computed = [node for node in names.nodes if node._prev]
    start = {f"g{i}": NOT_YET for i in index.values()}
    start |= {f"v{index[node]}": "?" for node in computed}
    start |= {f"e{index[node]}_{i}": "× ?" for node in computed for i in range(len(node._prev))}
    yield Frame("Start", None, ["The inputs have values. Nothing else is computed yet."], start)
    for n, node in enumerate(computed, 1):
        numbers = forward_numbers(walk, node)
        value = number(walk.value(node), walk.digits)
        working = [f"{names[node]} = {node_formula(node, names, walk.digits)}", f"  = {numbers}"]
        phase, texts = f"Forward pass, {n} of {len(computed)}", {f"v{index[node]}": value}
        yield Frame(phase, node, [*working, f"  = {value}"], texts, [*working, "  = ?"])
    seed = f"{walk.gradient_name(walk.root)} = 1"
    lines = [f"The backward pass starts at the result: {seed}."]
    root = index[walk.root]
    yield Frame(
        "Backward pass", None, lines, {f"g{root}": "1"}, added=[(root, f"At the start: {seed}")]
    )
    for step in walk:
        yield _backward_frame(step, view)


def _backward_frame(step: Step, view: GraphView) -> Frame:
    walk, index = step.walk, view.index
    frame = Frame("Backward pass", step.node, step.lines(), {})
    asked = dict.fromkeys(f"  {walk.gradient_name(c.input)} = ?" for c in step.shown())
    frame.question = [*heading(step), *asked] if asked else []
    for c in step.contributions:
        upstream, local, amount, total = (
            number(x, walk.digits) for x in (step.upstream, c.local, c.amount, c.total)
        )
        frame.texts[f"g{index[c.input]}"] = total
        frame.texts[f"e{index[step.node]}_{c.position}"] = f"× {local}"
        source = f"Step {step.number}, from {walk.names[step.node]}"
        frame.added.append(
            (index[c.input], f"{source}: {upstream} * {local} = {amount}, now {total}")
        )
    return frame

"""Marks on the nodes of a softmax, a dropout and the like, so that a diagram can name them."""

from collections.abc import Iterable

from engine import Value

DROPOUT = "dropout"


def marked(part: str, outputs: list[Value], inputs: Iterable[Value]) -> list[Value]:
    """The outputs, after marking them and all that was computed on the way from the inputs."""
    seen, stack = set(inputs), list(outputs)
    while stack:
        node = stack.pop()
        if node._prev and node not in seen:
            seen.add(node)
            vars(node)["_part"] = part
            stack += node._prev
    return outputs


def part_of(node: Value) -> str:
    return getattr(node, "_part", "")

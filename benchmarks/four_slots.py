"""The fastest design for a pure-Python peer, as in Karpathy's microgpt: a node with four slots,
whose local derivatives are stored as numbers in the forward pass."""

from __future__ import annotations


class Node:
    __slots__ = ("data", "grad", "inputs", "slopes")

    def __init__(self, data: float, inputs: tuple[Node, ...] = (), slopes: tuple[float, ...] = ()):
        self.data = data
        self.grad = 0.0
        self.inputs = inputs
        self.slopes = slopes

    def __add__(self, other: Node | float) -> Node:
        other = other if isinstance(other, Node) else Node(other)
        return Node(self.data + other.data, (self, other), (1.0, 1.0))

    def __mul__(self, other: Node | float) -> Node:
        other = other if isinstance(other, Node) else Node(other)
        return Node(self.data * other.data, (self, other), (other.data, self.data))

    __radd__ = __add__

    def relu(self) -> Node:
        return Node(max(0.0, self.data), (self,), (float(self.data > 0),))

    def backward(self) -> None:
        order: list[Node] = []
        _visit(self, set(), order)
        self.grad = 1.0
        for node in reversed(order):
            for child, slope in zip(node.inputs, node.slopes):  # noqa: B905
                child.grad += slope * node.grad


def _visit(node: Node, seen: set[Node], order: list[Node]) -> None:
    if node not in seen:
        seen.add(node)
        for child in node.inputs:
            _visit(child, seen, order)
        order.append(node)

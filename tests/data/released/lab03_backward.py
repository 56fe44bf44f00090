# chalkgrad lab: lab03_backward
"""Lab 3: Write backward yourself

You will build a whole autograd engine, in about thirty lines.

A node can pass its gradient on only when that gradient is complete, which is after every node
that uses it has had its turn. So `backward` needs the nodes in a topological order: a list in
which each node comes after its inputs. It then goes through that list in reverse.

Recursion is the natural way to make the list. You will see where that fails, and mend it.
"""

from __future__ import annotations


# Task 1
class MyValue:
    """A number that keeps the `inputs` it came from, and its `slopes` along each of them."""

    def __init__(
        self, data: float, inputs: tuple[MyValue, ...] = (), slopes: tuple[float, ...] = ()
    ) -> None:
        self.data = data
        self.grad = 0.0
        self.inputs = inputs
        self.slopes = slopes

    def __add__(self, other: MyValue) -> MyValue:
        return MyValue(self.data + other.data, (self, other), (1.0, 1.0))

    def __mul__(self, other: MyValue) -> MyValue:
        """Return the product, as a new MyValue with its inputs and slopes."""
        return MyValue(self.data * other.data, (self, other), (other.data, self.data))


# Given
def chain(length: int) -> MyValue:
    """x + x + ... + x: a graph that is `length` nodes deep."""
    x = total = MyValue(1.0)
    for _ in range(length):
        total = total + x
    return total


# Task 2
def recursive_order(root: MyValue) -> list[MyValue]:
    """Return every node under root once, each after its inputs, so root is last. Use recursion."""
    listed: list[MyValue] = []
    seen: set[MyValue] = set()

    def visit(node: MyValue) -> None:
        if node not in seen:
            seen.add(node)
            for child in node.inputs:
                visit(child)
            listed.append(node)

    visit(root)
    return listed


# Task 3
def recursion_survives(length: int) -> bool:
    """Try recursive_order on chain(length). Return True if it works, and False if Python raises
    a RecursionError.

    A loss that is summed over 5,000 examples is such a chain. Try it, and read the error.
    """
    try:
        recursive_order(chain(length))
    except RecursionError:
        return False
    return True


# Task 4
def order(root: MyValue) -> list[MyValue]:
    """The same as recursive_order, but with a loop, so that it works at any depth."""
    listed: list[MyValue] = []
    seen: set[MyValue] = set()
    stack = [(root, False)]
    while stack:
        node, inputs_are_listed = stack.pop()
        if inputs_are_listed:
            listed.append(node)
        elif node not in seen:
            seen.add(node)
            stack.append((node, True))
            stack.extend((child, False) for child in node.inputs)
    return listed


# Task 5
def backward(root: MyValue) -> None:
    """Set the grad of every node under root to d(root)/d(node). All grads start at 0."""
    root.grad = 1.0
    for node in reversed(order(root)):
        for child, slope in zip(node.inputs, node.slopes, strict=True):
            child.grad += node.grad * slope

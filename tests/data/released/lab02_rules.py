# chalkgrad lab: lab02_rules
"""Lab 2: Write the rules

An autograd engine knows one fact about each operation: its local derivative. Here you supply
that fact for five operations, in the style of `square` below. Each one

1. computes its number from `x.data`, and wraps it in a new Value that remembers x;
2. defines `_backward`, which adds upstream gradient * local derivative to `x.grad`;
3. attaches that function to the new Value, and returns the Value.

The upstream gradient is `out.grad`. Use the `math` module on `x.data`, and not Value's own
methods such as `x.exp()`.
"""

import math
from chalkgrad import Value


# Given
def square(x: Value) -> Value:
    """A finished example: x**2, whose local derivative is 2*x."""
    out = Value(x.data**2, (x,), "square")

    def _backward() -> None:
        x.grad += out.grad * 2 * x.data

    out._backward = _backward
    return out


# Task 1
def power(x: Value, k: float) -> Value:
    """x**k, where k is a plain number."""
    out = Value(x.data**k, (x,), "power")

    def _backward() -> None:
        x.grad += out.grad * k * x.data ** (k - 1)

    out._backward = _backward
    return out


# Task 2
def exp(x: Value) -> Value:
    """e to the power of x."""
    out = Value(math.exp(x.data), (x,), "exp")

    def _backward() -> None:
        x.grad += out.grad * out.data

    out._backward = _backward
    return out


# Task 3
def log(x: Value) -> Value:
    """The natural logarithm of x."""
    out = Value(math.log(x.data), (x,), "log")

    def _backward() -> None:
        x.grad += out.grad / x.data

    out._backward = _backward
    return out


# Task 4
def relu(x: Value) -> Value:
    """max(0, x). At exactly 0, take the slope to be 0."""
    out = Value(max(0.0, x.data), (x,), "relu")

    def _backward() -> None:
        x.grad += out.grad * (1.0 if x.data > 0 else 0.0)

    out._backward = _backward
    return out


# Task 5
def sigmoid(x: Value) -> Value:
    """1 / (1 + exp(-x)), which squeezes any number into the range from 0 to 1."""
    out = Value(1 / (1 + math.exp(-x.data)), (x,), "sigmoid")

    def _backward() -> None:
        x.grad += out.grad * out.data * (1 - out.data)

    out._backward = _backward
    return out

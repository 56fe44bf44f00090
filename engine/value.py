"""A number that remembers how it was computed, and the backward pass over that record."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Sequence
from typing import Any, NoReturn, Self

from engine import ops
from engine.ops import Op


class Value:
    """One node of the graph: a number (`data`) and the result's slope along it (`grad`)."""

    # Slots keep a node small; the last two let it take new attributes like any other object.
    __slots__ = ("data", "grad", "label", "_prev", "_op", "_rule", "_saved",
                 "__dict__", "__weakref__")  # fmt: skip

    def __init__(
        self, data: float, _children: Iterable[Value] = (), _op: str = "", label: str = ""
    ) -> None:
        self.data = data if type(data) is float else _number(data)
        self.grad: float = 0  # the whole number 0 means "not computed yet"; 0.0 is a result
        self.label = label
        self._prev = tuple(_children)
        self._op = _op
        self._rule: Op | None = None  # the Op that made this node
        self._saved: tuple[float, ...] = ()  # its inputs and output, as they were at the time

    def backward(self) -> None:
        """Add d(self)/d(leaf) to the `grad` of every leaf that self was computed from."""
        order = backward_order(self)
        for node in order:
            node.grad = 0.0
        self.grad += 1.0
        for node in order:
            node._backward()

    def _backward(self) -> None:
        """The chain rule, for one node. It is `+=` because an input may have other uses."""
        op, upstream = self._rule, self.grad
        if op is None:
            return
        for child, local in zip(self._prev, op.slopes(self._saved)):
            child.grad += upstream * local

    def named(self, label: str) -> Self:
        self.label = label
        return self

    # fmt: off
    def __add__(self, other: Value | float) -> Value:      return record2(ops.add, self, other)
    def __sub__(self, other: Value | float) -> Value:      return record2(ops.sub, self, other)
    def __mul__(self, other: Value | float) -> Value:      return record2(ops.mul, self, other)
    def __truediv__(self, other: Value | float) -> Value:  return record2(ops.div, self, other)
    def __radd__(self, other: float) -> Value:             return record2(ops.add, other, self)
    def __rsub__(self, other: float) -> Value:             return record2(ops.sub, other, self)
    def __rmul__(self, other: float) -> Value:             return record2(ops.mul, other, self)
    def __rtruediv__(self, other: float) -> Value:         return record2(ops.div, other, self)
    def __rpow__(self, other: float) -> Value:             return record2(ops.raise_to, other, self)

    def __neg__(self) -> Value:   return record(ops.neg, [self])
    def __abs__(self) -> Value:   return record(ops.absolute, [self])
    def exp(self) -> Value:       return record(ops.exp, [self])
    def log(self) -> Value:       return record(ops.log, [self])
    def sqrt(self) -> Value:      return record(ops.sqrt, [self])
    def sin(self) -> Value:       return record(ops.sin, [self])
    def cos(self) -> Value:       return record(ops.cos, [self])
    def relu(self) -> Value:      return record(ops.relu, [self])
    def sigmoid(self) -> Value:   return record(ops.sigmoid, [self])
    def tanh(self) -> Value:      return record(ops.tanh, [self])
    def softplus(self) -> Value:  return record(ops.softplus, [self])

    def __lt__(self, other: Value | float) -> bool:  return self.data < as_value(other).data
    def __le__(self, other: Value | float) -> bool:  return self.data <= as_value(other).data
    def __gt__(self, other: Value | float) -> bool:  return self.data > as_value(other).data
    def __ge__(self, other: Value | float) -> bool:  return self.data >= as_value(other).data

    def __iadd__(self, other: Value | float) -> Value:      return self._warn("+=", other) + other
    def __isub__(self, other: Value | float) -> Value:      return self._warn("-=", other) - other
    def __imul__(self, other: Value | float) -> Value:      return self._warn("*=", other) * other
    def __itruediv__(self, other: Value | float) -> Value:  return self._warn("/=", other) / other
    # fmt: on

    def __pow__(self, other: Value | float) -> Value:
        if isinstance(other, Value):
            return record2(ops.raise_to, self, other)
        return record(ops.power(_number(other)), [self])

    def leaky_relu(self, slope: float = 0.01) -> Value:
        return record(ops.leaky_relu(_number(slope)), [self])

    def _apply(self, op: Op, inputs: Sequence[Value | float]) -> Value:
        return record(op, inputs)

    def _warn(self, sign: str, other: Value | float) -> Value:
        """Catch `p -= 0.1 * p.grad`, which makes a new node and leaves p as it was."""
        if self.grad and not self._prev and not isinstance(other, Value):
            advice = f"`p {sign} ...` makes a new Value; to update p, write `p.data {sign} ...`"
            warnings.warn(advice, stacklevel=3)
        return self

    def __float__(self) -> NoReturn:
        raise TypeError(
            "turning a Value into a float would cut it off from its graph: "
            "write v.exp() in place of math.exp(v), or v.data for the bare number"
        )

    def __format__(self, spec: str) -> str:
        return format(self.data, spec) if spec else str(self)

    def __repr__(self) -> str:
        return f"Value(data={self.data}, grad={self.grad})"


class Constant(Value):
    """A plain number that met a Value, such as the 2 in `x * 2`."""


def backward_order(root: Value) -> list[Value]:
    """The computed nodes under root, each after all that use it (a topological sort)."""
    order: list[Value] = []
    seen: set[Value] = set()
    stack: list[Any] = [root] if root._prev else []  # recursion would overflow on a deep graph
    while stack:
        node = stack.pop()
        if node is None:  # the mark set below: every input of the node under it is listed
            order.append(stack.pop())
        elif node not in seen:
            seen.add(node)
            stack += node, None
            for child in node._prev:
                if child._prev:
                    stack.append(child)
    return order[::-1]


def record(op: Op, inputs: Iterable[Value | float]) -> Value:
    """The forward pass, for one node: apply op, and keep what backward will need."""
    children = [x if isinstance(x, Value) else Constant(x) for x in inputs]
    numbers = [child.data for child in children]
    try:
        out = Value(op.forward(*numbers), children, op.name)
    except (ArithmeticError, ValueError) as error:
        raise _explained(error, op, children) from None
    out._rule, out._saved = op, (*numbers, out.data)
    return out


def record2(op: Op, a: Value | float, b: Value | float) -> Value:
    """`record` for two inputs. Most nodes have two, and skipping the lists saves time."""
    a = a if isinstance(a, Value) else Constant(a)
    b = b if isinstance(b, Value) else Constant(b)
    try:
        out = Value(op.forward(a.data, b.data), (a, b), op.name)
    except (ArithmeticError, ValueError) as error:
        raise _explained(error, op, [a, b]) from None
    out._rule, out._saved = op, (a.data, b.data, out.data)
    return out


def dot(
    ws: Iterable[Value | float], xs: Iterable[Value | float], bias: Value | float = 0.0
) -> Value:
    """w1*x1 + ... + wn*xn + bias, as one node."""
    ws, xs = tuple(ws), tuple(xs)
    if len(ws) != len(xs):
        raise ValueError(f"dot needs one weight for each input, but got {len(ws)} and {len(xs)}")
    return record(ops.weighted_sum, (*ws, *xs, bias))


def as_value(x: Value | float) -> Value:
    return x if isinstance(x, Value) else Constant(x)


def _number(x: Any) -> float:
    if isinstance(x, Value):
        raise TypeError("this is a Value already: use it as it is, or v.data for its number")
    if isinstance(x, str | complex) or not hasattr(x, "__float__") or getattr(x, "shape", None):
        raise TypeError(
            f"a Value holds one real number, not a {type(x).__name__}: write Value(2.0), "
            "Value(float(text)) for text, or [Value(x) for x in xs] for several"
        )
    return float(x)


def _explained(error: Exception, op: Op, inputs: Sequence[Value]) -> Exception:
    named = (f"{x.label} = {x.data}" if getattr(x, "label", "") else str(x.data) for x in inputs)
    shown = " and ".join(named)
    kind = next((k for k in (ZeroDivisionError, OverflowError) if isinstance(error, k)), ValueError)
    problem = "is too large for a float" if kind is OverflowError else f"is undefined ({error})"
    return kind(f"'{op.name}' of {shown} {problem}; keep the input inside the op's range")

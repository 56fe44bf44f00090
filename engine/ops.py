"""Every operation, declared once: its forward function and its partial derivatives.

A partial receives the operation's inputs, then its output. It uses only arithmetic and
other Ops, and never an `if`. So the same lambda gives a number when called on floats, a
graph when called on Values, and a formula to print or compile when called on symbols.
"""

import math
import operator
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any


class Op:
    """An operation with one partial derivative for each input.

    >>> cube = Op("cube", lambda x: x**3, lambda x, out: 3 * x**2)
    >>> cube(2.0)
    8.0
    """

    def __init__(self, name: str, forward: Callable[..., Any], *partials: Callable[..., Any]):
        self.name = name
        self.forward = forward
        self.partials = partials

    def __call__(self, *args: Any) -> Any:
        if len(args) != len(self.partials):
            raise TypeError(
                f"{self.name} has {len(self.partials)} partial(s) but got {len(args)} input(s): "
                "an Op needs one partial for each input"
            )
        for arg in args:
            if hasattr(arg, "_apply"):  # a Value records a node; a symbol, a formula
                return arg._apply(self, args)
        return self.forward(*args)

    def slopes(self, saved: Sequence[float]) -> Sequence[float]:
        """The local derivative for each input, given the inputs and then the output."""
        return [partial(*saved) for partial in self.partials]

    def __repr__(self) -> str:
        return f"Op({self.name!r})"


class Power(Op):
    """A power or root, whose partial can break down where its value exists: 0.5 / sqrt(0)."""

    def slopes(self, saved: Sequence[float]) -> Sequence[float]:
        return [self._slope(i, *saved) for i in range(len(self.partials))]

    def _slope(self, i: int, *saved: float) -> float:
        with suppress(ArithmeticError, ValueError):
            return float(self.partials[i](*saved))
        *args, out = saved  # there the curve is upright or flat, and a small step tells which
        args[i] += 1e-9 * (abs(args[i]) or 1)
        with suppress(ArithmeticError, ValueError):
            rise = self.forward(*args) - out
            return math.copysign(math.inf, rise) if rise else 0.0
        return math.nan


class WeightedSum(Op):
    """w1*x1 + ... + wn*xn + b. Its inputs are all the w, all the x, then b."""

    def __init__(self) -> None:
        super().__init__("dot", self._total)

    @staticmethod
    def _total(*args: float) -> float:
        n = len(args) // 2
        return float(sum(map(operator.mul, args[:n], args[n:-1]), args[-1]))

    def slopes(self, saved: Sequence[Any]) -> Sequence[Any]:
        n = len(saved) // 2 - 1
        return (*saved[n:-2], *saved[:n], 1.0)  # each w's slope is its x, each x's is its w


def _pow(a: float, b: float) -> float:
    out: float | complex = a**b
    if isinstance(out, complex):
        raise ValueError("a negative number needs a whole exponent")
    return out


def _sigmoid(x: float) -> float:
    e = math.exp(-abs(x))  # never overflows, unlike exp(-x)
    return 1 / (1 + e) if x >= 0 else e / (1 + e)


def _softplus(x: float) -> float:
    return max(x, 0.0) + math.log1p(math.exp(-abs(x)))


# fmt: off
#            name        forward       one partial for each input
add      = Op("+",        operator.add, lambda a, b, out: 1.0,   lambda a, b, out: 1.0)
sub      = Op("-",        operator.sub, lambda a, b, out: 1.0,   lambda a, b, out: -1.0)
mul      = Op("*",        operator.mul, lambda a, b, out: b,     lambda a, b, out: a)
div      = Op("/",    operator.truediv, lambda a, b, out: 1 / b, lambda a, b, out: -out / b)
raise_to = Power("**",    _pow,         lambda a, b, out: b * a ** (b - 1),
                                        lambda a, b, out: out * log(a))
neg      = Op("neg",      operator.neg, lambda x, out: -1.0)
absolute = Op("abs",      abs,          lambda x, out: sign(x))
exp      = Op("exp",      math.exp,     lambda x, out: out)
log      = Op("log",      math.log,     lambda x, out: 1 / x)
sqrt     = Power("sqrt",  math.sqrt,    lambda x, out: 0.5 / out)
sin      = Op("sin",      math.sin,     lambda x, out: cos(x))
cos      = Op("cos",      math.cos,     lambda x, out: -sin(x))
tanh     = Op("tanh",     math.tanh,    lambda x, out: 1 - out**2)
sigmoid  = Op("sigmoid",  _sigmoid,     lambda x, out: out * (1 - out))
softplus = Op("softplus", _softplus,    lambda x, out: sigmoid(x))

# Ops with a corner. As in PyTorch, ReLU's slope at 0 is 0, and a tie shares the gradient.
step     = Op("step", lambda x: float(x > 0),             lambda x, out: 0.0)
sign     = Op("sign", lambda x: float(x > 0) - (x < 0),   lambda x, out: 0.0)
relu     = Op("ReLU", lambda x: 0.0 if x <= 0 else x,     lambda x, out: step(x))
maximum  = Op("maximum", lambda a, b: a if a >= b or math.isnan(a) else b,
              lambda a, b, out: (1 + sign(a - b)) / 2, lambda a, b, out: (1 + sign(b - a)) / 2)
minimum  = Op("minimum", lambda a, b: a if a <= b or math.isnan(a) else b,
              lambda a, b, out: (1 + sign(b - a)) / 2, lambda a, b, out: (1 + sign(a - b)) / 2)
# fmt: on
weighted_sum = WeightedSum()


@lru_cache(maxsize=1024)
def power(k: float) -> Op:
    """x**k for a fixed k. With no slope for k it needs no log(x), so x may be negative."""
    k = int(k) if k % 1 == 0 and abs(k) < 1e15 else k
    partial = (lambda x, out: k * x ** (k - 1)) if k else (lambda x, out: 0.0)
    return Power(f"**{k}", lambda x: _pow(x, k), partial)


@lru_cache(maxsize=1024)
def leaky_relu(slope: float) -> Op:
    return Op(
        f"leaky_relu({slope})",
        lambda x: relu(x) - slope * relu(-x),
        lambda x, out: step(x) + slope * (1 - step(x)),
    )

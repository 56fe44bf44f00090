"""Symbols. A partial called on these returns its own formula, to be printed or compiled."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NoReturn

from engine import ops
from engine.ops import Op


class Inline(Op):
    """An Op that is shown as the arithmetic of its forward function, not by its name."""


class Formula:
    """Arithmetic that builds a tree. It refuses to be compared, so it cannot take a branch."""

    __array_ufunc__ = None  # makes a NumPy number on the left leave the operation to us

    def _apply(self, op: Op, args: Sequence[Term]) -> Formula:
        return Call(op, tuple(a if isinstance(a, Formula) else float(a) for a in args))

    # fmt: off
    def __add__(self, other: Term) -> Formula:       return self._apply(ops.add, (self, other))
    def __sub__(self, other: Term) -> Formula:       return self._apply(ops.sub, (self, other))
    def __mul__(self, other: Term) -> Formula:       return self._apply(ops.mul, (self, other))
    def __truediv__(self, other: Term) -> Formula:   return self._apply(ops.div, (self, other))
    def __radd__(self, other: Term) -> Formula:      return self._apply(ops.add, (other, self))
    def __rsub__(self, other: Term) -> Formula:      return self._apply(ops.sub, (other, self))
    def __rmul__(self, other: Term) -> Formula:      return self._apply(ops.mul, (other, self))
    def __rtruediv__(self, other: Term) -> Formula:  return self._apply(ops.div, (other, self))
    def __rpow__(self, other: Term) -> Formula:      return self._apply(ops.raise_to, (other, self))
    def __neg__(self) -> Formula:                    return self._apply(ops.neg, (self,))
    def __abs__(self) -> Formula:                    return self._apply(ops.absolute, (self,))
    # fmt: on

    def __pow__(self, other: Term) -> Formula:
        if isinstance(other, Formula):
            return self._apply(ops.raise_to, (self, other))
        return self if other == 1 else self._apply(ops.power(float(other)), (self,))

    def _refuse(self, *other: object) -> NoReturn:
        raise TypeError("a formula has no number to branch on")

    __bool__ = __eq__ = __ne__ = _refuse
    __hash__ = object.__hash__


@dataclass(eq=False)
class Symbol(Formula):
    """An Op's input by its position; the position after the last input is the output."""

    index: int


@dataclass(eq=False)
class Call(Formula):
    op: Op
    args: tuple[Term, ...]


Term = Formula | float


@lru_cache(maxsize=4096)
def partial_formula(op: Op, i: int) -> Term | None:
    """The partial for input i, or None if it needs real numbers, as `math.cos(x)` does."""
    return _call_on_symbols(op.partials[i], len(op.partials) + 1)


@lru_cache(maxsize=4096)
def forward_formula(op: Op) -> Term | None:
    """The forward function, if it too is written in arithmetic and other Ops."""
    return _call_on_symbols(op.forward, len(op.partials))


def _call_on_symbols(function: Callable[..., Any], count: int) -> Term | None:
    try:
        result = function(*map(Symbol, range(count)))
        return result if isinstance(result, Formula) else float(result)
    except (TypeError, AttributeError, ValueError, ArithmeticError):
        return None

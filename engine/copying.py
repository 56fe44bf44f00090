"""Pickle and deepcopy for graphs of any depth. Importing this module installs both.

Left alone, either would follow `_prev` by recursion and fail after a few hundred nodes. Here
the inputs go first, so that each node refers only to nodes that have been copied already.
"""

import copy
import importlib
import sys
import weakref
from contextlib import suppress
from types import CellType, FunctionType
from typing import Any

from engine import ops
from engine.ops import Op
from engine.value import Value


class _Ancestors:
    """The nodes that a pickler writes ahead of a Value. It lives as long as that pickler."""

    def __init__(self, node: Value) -> None:
        self.nodes: list[Value] = []
        stack = [(node, iter(node._prev))]
        while stack:
            child = next((c for c in stack[-1][1] if c._prev and id(c) not in _listed), None)
            if child is None:
                self.nodes.append(stack.pop()[0])
                _listed[id(self.nodes[-1])] = self
            else:
                stack.append((child, iter(child._prev)))

    def __reduce__(self) -> tuple[Any, ...]:
        return len, (self.nodes[:-1],)  # all but the Value itself


_listed: weakref.WeakValueDictionary[int, _Ancestors] = weakref.WeakValueDictionary()


def _blank(kind: type[Value], ancestors: object = None) -> Value:
    return kind.__new__(kind)


def _reduce_value(node: Value, protocol: int) -> tuple[Any, ...]:
    ahead = _Ancestors(node) if node._prev and id(node) not in _listed else None
    return _blank, (type(node), ahead), node.__getstate__()


def _deepcopy_value(root: Value, memo: dict[int, Any]) -> Any:
    nodes, stack = [], [root]
    while stack:
        node = stack.pop()
        if id(node) not in memo:
            memo[id(node)] = _blank(type(node))
            nodes.append(node)
            stack += node._prev
    for node in nodes:
        attributes, slots = node.__getstate__()  # type: ignore[misc]
        for name, item in {**(attributes or {}), **slots}.items():  # type: ignore[has-type]
            setattr(memo[id(node)], name, _deepcopy_attribute(item, memo))
    return memo[id(root)]


def _deepcopy_attribute(item: Any, memo: dict[int, Any]) -> Any:
    """deepcopy shares functions, but a `_backward` closure must point at the copied nodes."""
    if not isinstance(item, FunctionType):
        return copy.deepcopy(item, memo)
    if id(item) not in memo:
        cells = tuple(CellType() for _ in item.__closure__ or ())
        twin = memo[id(item)] = FunctionType(item.__code__, item.__globals__, closure=cells)
        twin.__defaults__ = copy.deepcopy(item.__defaults__, memo)
        twin.__kwdefaults__ = copy.deepcopy(item.__kwdefaults__, memo)
        for cell, original in zip(cells, item.__closure__ or (), strict=True):
            with suppress(ValueError):  # a variable that was never assigned stays so
                held = original.cell_contents
                may_hold_nodes = isinstance(held, Value | list | tuple | dict | FunctionType)
                cell.cell_contents = _deepcopy_attribute(held, memo) if may_hold_nodes else held
    return memo[id(item)]


def _find_op(module: str, name: str) -> Any:
    return getattr(importlib.import_module(module), name)


def _reduce_op(op: Op, protocol: int) -> Any:
    """Lambdas do not pickle, so an Op is pickled by its name in the module that declares it."""
    home = op.partials[0].__module__ if op.partials else ops.__name__
    for name, item in vars(sys.modules[home]).items():
        if item is op:
            return _find_op, (home, name)
    if home == ops.__name__ and op.name.startswith("**"):
        return ops.power, (float(op.name.removeprefix("**")),)
    if home == ops.__name__:
        return ops.leaky_relu, (-op.forward(-1.0),)
    return object.__reduce_ex__(op, protocol)


Value.__reduce_ex__ = _reduce_value  # type: ignore[assignment]
Value.__deepcopy__ = _deepcopy_value  # type: ignore[attr-defined]
Op.__reduce_ex__ = _reduce_op  # type: ignore[assignment]
Op.__deepcopy__ = lambda op, memo: op  # type: ignore[attr-defined]

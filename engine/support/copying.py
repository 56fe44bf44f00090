"""How Ops and Values are pickled and deep-copied. Op and Value use these functions as methods.

By default, Python would follow `_prev` by recursion and fail after a few hundred nodes. Here
the inputs go first, so that each node refers only to nodes that have been copied already.
"""

import copy
import importlib
import sys
import weakref
from collections.abc import Callable
from contextlib import suppress
from types import CellType, FunctionType
from typing import Any

Sort = Callable[..., list[Any]]  # the core's topological sort


def pickle_op(op: Any, protocol: Any) -> Any:
    """Lambdas do not pickle, so an Op is pickled by its name in the module that declares it."""
    home = op.partials[0].__module__ if op.partials else type(op).__module__
    if op.setting is not None:  # such as the 3 of power(3): loading calls `power` with it again
        return _find_op(home, op.family), (op.setting,)
    for name, item in vars(sys.modules[home]).items():
        if item is op:
            return _find_op, (home, name)
    return object.__reduce_ex__(op, protocol)


def _find_op(module: str, name: str) -> Any:
    return getattr(importlib.import_module(module), name)


def share(thing: Any, memo: object) -> Any:
    """Serve as the `__deepcopy__` of a thing that all copies share, such as an Op."""
    return thing


class _Ancestors(list[Any]):
    """The nodes that a pickler writes ahead of a Value. The list lives as long as that pickler."""

    def __reduce__(self) -> tuple[Any, ...]:
        # Pickle all but the Value itself. Loading then calls `len`, whose result is not used.
        return len, (self[:-1],)


# The ids of the nodes that a running pickler has already been given in a list of ancestors.
_listed: weakref.WeakValueDictionary[int, _Ancestors] = weakref.WeakValueDictionary()


def pickle_node(node: Any, sort: Sort) -> tuple[Any, ...]:
    """Tell pickle how to save a node: first the nodes under it, and then its own attributes."""
    ahead = None
    if node._prev and id(node) not in _listed:
        ahead = _Ancestors(sort([node], lambda v: [c for c in v._prev if id(c) not in _listed]))
        _listed.update({id(v): ahead for v in ahead})
    return _blank, (type(node), ahead), node.__getstate__()


def _blank(kind: type, ancestors: object = None) -> Any:
    """Make an object with no attributes yet. `ancestors` is only there to be pickled first."""
    return object.__new__(kind)


def copy_node(root: Any, sort: Sort, memo: dict[int, Any]) -> Any:
    """Deep-copy a node and all the nodes under it, without recursion."""
    nodes = sort([root], lambda v: [child for child in v._prev if id(child) not in memo])
    memo.update((id(node), _blank(type(node))) for node in nodes)
    for node in nodes:
        attributes, slots = node.__getstate__()
        for name, item in {**(attributes or {}), **slots}.items():
            setattr(memo[id(node)], name, _copy_attribute(item, memo))
    return memo[id(root)]


def _copy_attribute(item: Any, memo: dict[int, Any]) -> Any:
    """Deep-copy one attribute of a node, even if it is a function.

    deepcopy would share a function, but a `_backward` closure must point at the copied nodes.
    """
    if isinstance(item, FunctionType):
        return _copy_function(item, memo)
    return copy.deepcopy(item, memo)


def _copy_function(function: FunctionType, memo: dict[int, Any]) -> Any:
    """Return a function with the same code, whose closure holds copies of the nodes."""
    if id(function) in memo:
        return memo[id(function)]
    old_cells = function.__closure__ or ()
    new_cells = tuple(CellType() for _ in old_cells)
    twin = FunctionType(function.__code__, function.__globals__, closure=new_cells)
    memo[id(function)] = twin  # before the cells are filled, since one may lead back here
    twin.__defaults__ = copy.deepcopy(function.__defaults__, memo)
    twin.__kwdefaults__ = copy.deepcopy(function.__kwdefaults__, memo)
    for new, old in zip(new_cells, old_cells, strict=True):
        with suppress(ValueError):  # a variable that was never assigned stays so
            held = old.cell_contents
            may_hold_nodes = isinstance(held, list | tuple | dict | FunctionType)
            is_copied = may_hold_nodes or hasattr(held, "_prev")
            new.cell_contents = _copy_attribute(held, memo) if is_copied else held
    return twin

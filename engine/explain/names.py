"""A name for every node: its label, else the caller's variable, else v1, v2, ..."""

import difflib
import re
import sys
from collections.abc import Iterator, Sequence
from itertools import count
from types import FrameType

from engine.graph import expect_value, forward_order, is_our_code
from engine.text import DIGITS, number, plain
from engine.value import Constant, Value

LONGEST_LIST = 10_000  # a longer list is data, and searching it would slow every walk down


class Names:
    """The nodes under some roots, in forward order, each with a name of its own."""

    def __init__(self, roots: Sequence[Value]) -> None:
        self.nodes = forward_order(roots)
        variables: dict[Value, str] = {}
        for name, node in _caller_variables():
            variables.setdefault(node, name)
        wanted = {
            node: plain(node.label) if node.label else variables.get(node, "")
            for node in self.nodes
            if node in roots or not is_inline(node)
        }
        taken = set(wanted.values())
        if len(roots) == 1 and "out" not in taken:
            wanted[roots[0]] = wanted[roots[0]] or "out"
        spare = (f"v{i}" for i in count(1) if f"v{i}" not in taken)
        uses: dict[str, int] = {}
        self._names: dict[Value, str] = {}
        for node, name in wanted.items():
            name = name or next(spare)
            uses[name] = uses.get(name, 0) + 1
            self._names[node] = name if uses[name] == 1 else f"{name}#{uses[name]}"

    def __contains__(self, node: Value) -> bool:
        """Whether the node has a name. A constant has none: it is shown as its number."""
        return node in self._names

    def __getitem__(self, node: Value) -> str:
        return self._names.get(node) or number(node.data)

    def operand(self, node: Value, digits: int = DIGITS) -> str:
        """The name as part of a formula, where a label such as `a + b` needs brackets."""
        name = self._names.get(node)
        if name is None:
            return number(node.data, digits)
        return f"({name})" if re.search(r"[-+*/ ]", name) else name

    def derivative(self, of: Value, by: Value) -> str:
        return f"d{self.operand(of)}/d{self.operand(by)}"

    def find(self, wanted: Value | str) -> Value:
        """The node that a user means, given as itself or by its name."""
        if not isinstance(wanted, str):
            if expect_value(wanted, "finding a node") in self._names:
                return wanted
            raise ValueError(
                f"{plain(wanted.label) or 'that Value'} is not in this graph: "
                "the result was not computed from it, or it was made again since"
            )
        by_name = {name: node for node, name in self._names.items()}
        typed = plain(wanted.strip())
        alike = [name for name in by_name if name.casefold() == typed.casefold()]
        if typed in by_name or len(alike) == 1:
            return by_name[typed if typed in by_name else alike[0]]
        close = difflib.get_close_matches(typed, list(by_name)[:2000], 5) or list(by_name)[:8]
        raise ValueError(f"no node is named {typed!r}; try one of {', '.join(close)}")


def is_inline(node: Value) -> bool:
    return isinstance(node, Constant) and not node.label


def _caller_variables() -> Iterator[tuple[str, Value]]:
    """The Values in the variables of the nearest code that is not chalkgrad's own."""
    frame: FrameType | None = sys._getframe()
    while frame and is_our_code(frame):
        frame = frame.f_back
    for scope in (frame.f_locals, frame.f_globals) if frame else ():
        for name, item in list(scope.items()):
            if not isinstance(name, str) or name.startswith(("_", "@", ".")):
                continue  # a REPL's own `_` and `_3`, and the like
            if isinstance(item, Value):
                yield name, item
            elif isinstance(item, list | tuple) and len(item) <= LONGEST_LIST:
                yield from ((f"{name}[{i}]", v) for i, v in enumerate(item) if isinstance(v, Value))

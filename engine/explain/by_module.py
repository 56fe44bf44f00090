"""A gradient, split where its value fans out: by the module that each path enters first.

A path goes on through plain arithmetic, such as a look-up or a normalisation, until it enters a
module that calls no other. If it first meets a path that has been through one, as a skip
connection does, it is direct.
"""

from collections import defaultdict
from collections.abc import Sequence

from engine.calls import Modules, name_of
from engine.explain.names import Names
from engine.formatting import checked_digits
from engine.graph import gradients, local_slopes, passed_back
from engine.value import Value

DIRECT = "direct"


class ByModule:
    """`parts` has a share for each value, by module. The shares add up to those in `total`."""

    def __init__(self, root: Value, values: Sequence[Value], names: Names, digits: int) -> None:
        self._root, self._values, self._names = root, values, names
        self._digits, grads = checked_digits(digits), gradients(root)
        nodes = [node for node in names.nodes if node in grads]
        before, exits = _fan(nodes, values)
        arriving: dict[str, dict[Value, float]] = defaultdict(lambda: defaultdict(float))
        if root in before:
            arriving[DIRECT][root] = 1.0
        for node, name in exits.items():
            _pass_back(node, grads[node], before, arriving[name])
        for shares in arriving.values():
            for node in (v for v in reversed(before) if v._prev and v in shares):
                _pass_back(node, shares[node], before, shares)
        in_order = sorted(arriving, key=lambda name: name == DIRECT)
        self.parts = {name: [arriving[name].get(v, 0.0) for v in values] for name in in_order}
        self.total = [grads.get(v, 0.0) for v in values]


def _fan(nodes: list[Value], values: Sequence[Value]) -> tuple[dict[Value, None], dict[Value, str]]:
    """The nodes that the paths pass before they enter a module, and those at which they leave."""
    modules, starts = Modules(nodes), set(values)
    homes = {  # a path does not enter the call in which it starts
        call
        for node in nodes
        if not starts.isdisjoint(node._prev)
        if (call := modules.innermost(node)) and starts.isdisjoint(call.inputs)
    }
    before: dict[Value, None] = {}
    exits: dict[Value, str] = {}
    after: set[Value] = set()
    for node in nodes:
        is_next = any(child in before for child in node._prev)
        is_after = not after.isdisjoint(node._prev)
        call = modules.innermost(node) if is_next else None
        if node in starts or (is_next and not is_after and (not call or call in homes)):
            before[node] = None
        elif is_next or is_after:
            after.add(node)
            if is_next:
                exits[node] = name_of(call) if call and call not in homes else DIRECT
    return before, exits


def _pass_back(
    node: Value, upstream: float, among: dict[Value, None], shares: dict[Value, float]
) -> None:
    for child, local in zip(node._prev, local_slopes(node), strict=True):
        if child in among:
            shares[child] += passed_back(node, upstream, local)

"""A gradient, split where its value fans out: by the module that each path enters first.

A path goes on through plain arithmetic, such as a look-up or a normalisation, until it enters a
module that calls no other. If it first meets a path that has been through one, as a skip
connection does, it is direct.
"""

from collections import defaultdict
from collections.abc import Sequence

from engine.calls import Modules, name_of
from engine.explain.names import Names
from engine.graph import gradients, local_slopes, passed_back
from engine.support.formatting import checked_digits
from engine.value import Value

DIRECT = "direct"


class ByModule:
    """`parts` has a share for each value, by module. The shares add up to those in `total`."""

    def __init__(self, root: Value, values: Sequence[Value], names: Names, digits: int) -> None:
        self._root = root
        self._values = values
        self._names = names
        self._digits = checked_digits(digits)
        grads = gradients(root)
        nodes = [node for node in names.nodes if node in grads]
        modules = Modules(nodes)
        place = {node: i for i, node in enumerate(nodes)}
        users: dict[Value, list[Value]] = defaultdict(list)
        for node in nodes:
            for child in node._prev:
                users[child].append(node)
        parts: dict[str, list[float]] = defaultdict(lambda: [0.0] * len(values))
        for i, value in enumerate(values):
            if value in place:
                before, exits = _fan(nodes[place[value] :], users, modules)
                for name, share in _shares(root, grads, before, exits).items():
                    parts[name][i] = share[value]
        self.parts = {name: parts[name] for name in sorted(parts, key=DIRECT.__eq__)}
        self.total = [grads.get(v, 0.0) for v in values]


def _fan(
    nodes: list[Value], users: dict[Value, list[Value]], modules: Modules
) -> tuple[dict[Value, None], dict[Value, str]]:
    """The nodes that the paths from nodes[0] pass before a module, and those where they leave."""
    start, *later = nodes
    calls = filter(None, map(modules.innermost, users[start]))
    homes = {call for call in set(calls) if start not in call.inputs}  # these are not entered
    before = {start: None}
    exits = dict[Value, str]()
    waiting = set(users[start])
    after = set[Value]()
    for node in later:
        if not waiting:
            break
        is_after = not after.isdisjoint(node._prev)
        if node in waiting:
            waiting.remove(node)
            call = modules.innermost(node)
            name = name_of(call) if call and call not in homes else DIRECT
            if name == DIRECT and not is_after:
                before[node] = None
                waiting.update(users[node])
            else:
                exits[node], is_after = name, True
        if is_after:
            after.add(node)
    return before, exits


def _shares(
    root: Value, grads: dict[Value, float], before: dict[Value, None], exits: dict[Value, str]
) -> dict[str, dict[Value, float]]:
    """A backward pass through `before` for each module, from the nodes where it is entered."""
    arriving: dict[str, dict[Value, float]] = defaultdict(lambda: defaultdict(float))
    if root in before:
        arriving[DIRECT][root] = 1.0
    for node, name in exits.items():
        _pass_back(node, grads[node], before, arriving[name])
    for shares in arriving.values():
        for node in (v for v in reversed(before) if v._prev and v in shares):
            _pass_back(node, shares[node], before, shares)
    return arriving


def _pass_back(
    node: Value, upstream: float, among: dict[Value, None], shares: dict[Value, float]
) -> None:
    for child, local in zip(node._prev, local_slopes(node), strict=True):
        if child in among:
            shares[child] += passed_back(node, upstream, local)

"""Recognising neurons and layers in a graph, from its shape alone."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from engine import Value, ops
from engine.graph import forward_order, rule_of
from engine.sums import Sum, weighted_sums
from nn.module import Parameter
from nn.parts import DROPOUT, part_of
from viz.facts import Facts
from viz.scene import Box


@dataclass(eq=False)
class Unit:
    """a = activation(z), where z sums weights times inputs, and a bias. A linear one has a = z."""

    weights: list[Value]
    inputs: list[Value]
    bias: Value | None
    z: Value
    a: Value
    inside: list[Value]

    @property
    def activation(self) -> str:
        return (
            "linear" if self.a is self.z else self.a._op.partition("(")[0].replace("ReLU", "relu")
        )


class Group(NamedTuple):
    """Nodes that are in no neuron and belong together. `name` is as in "softmax", or empty."""

    name: str
    nodes: list[Value]


class Network:
    """`layers[d]` holds the units with d layers under them, and `between[d]` the groups there.

    In a batch each neuron fires once for every example. Only its first firing is a unit here.
    """

    def __init__(self, facts: Facts, *, guess_weights: bool) -> None:
        self.facts, nodes = facts, facts.names.nodes
        self._by_type = any(isinstance(node, Parameter) for node in nodes)
        self._guess = guess_weights
        firings = self._firings()
        depth: dict[Value, int] = {}
        for node in nodes:
            under = max((depth[child] for child in node._prev), default=0)
            depth[node] = under + (node in firings)
        firsts: dict[tuple[object, ...], Unit] = {}
        for unit in (firings[node] for node in nodes if node in firings):
            firsts.setdefault((depth[unit.z], *unit.weights), unit)
        self.units = list(firsts.values())
        self.examples = len(firings) // max(len(firsts), 1)
        self.layers: list[list[Unit]] = [[] for _ in range(max(depth.values()))]
        for unit in self.units:
            self.layers[depth[unit.z] - 1].append(unit)
        for layer in self.layers:
            layer.sort(key=lambda unit: _natural(unit.weights[0].label))
        self.owner = {v: unit for unit in self.units for v in (unit.z, unit.a, *unit.inside)}
        feeding = set(forward_order(unit.z for unit in self.units))
        loose: list[list[Value]] = [[] for _ in range(len(self.layers) + 1)]
        for node in nodes:
            if node._prev and node not in self.owner:
                loose[depth[node] if node in feeding else -1].append(node)
        if self.examples > 1:
            rest = Group(f"all {self.examples:,} examples", loose.pop())
            self.between = [*map(_groups, loose), [rest]]
        else:
            self.between = [*map(_groups, loose)] if self.units else []

    def _firings(self) -> dict[Value, Unit]:
        nodes, roots = self.facts.names.nodes, set(self.facts.roots)
        uses = Counter(child for node in nodes for child in node._prev if child._prev)
        outputs = {node for node in nodes if node.label and rule_of(node) is ops.add} | roots
        sums = weighted_sums(nodes, outputs if self._by_type else roots)
        units = {z: unit for z, found in sums.items() if (unit := self._unit(z, found))}
        for node in nodes:
            z = node._prev[0] if len(node._prev) == 1 else None
            if z in units and uses[z] == 1 and z not in roots and _is_activation(node):
                units[z].a = node
        return units

    def _unit(self, z: Value, found: Sum) -> Unit | None:
        if part_of(z) or not (self._by_type or self._guess or rule_of(z) is ops.weighted_sum):
            return None
        pairs = [(b, a) if self._rank(b) > self._rank(a) else (a, b) for a, b in found.products]
        if not pairs or len(found.others) > 1 or any(v._prev for v in found.others):
            return None
        if any(not self._rank(w) or isinstance(x, Parameter) for w, x in pairs):
            return None
        bias = found.others[0] if found.others else None
        return Unit([w for w, _ in pairs], [x for _, x in pairs], bias, z, z, found.inside)

    def _rank(self, node: Value) -> int:
        """How much a factor looks like a weight; 0 if it cannot be one."""
        if self._by_type or node._prev or node not in self.facts.names:
            return int(isinstance(node, Parameter))
        return 2 if self.facts.names[node].lower().startswith("w") else 1

    def is_off(self, unit: Unit) -> bool:
        return (
            self.facts.shows_results and unit.activation == "relu" and not self.facts.data(unit.a)
        )

    def dropped(self, nodes: list[Value]) -> list[Value]:
        """Those of a dropout's nodes whose mask is 0."""
        return [v for v in nodes if self.facts.shows_results and not self.facts.data(v._prev[1])]

    def box(self, group: Group) -> Box:
        name, nodes = group
        if name == DROPOUT and self.facts.shows_results:
            dropped = f"{len(self.dropped(nodes))} of {len(nodes)} dropped"
            return self.facts.folded(nodes, name, [dropped])
        return self.facts.box(nodes[0]) if len(nodes) == 1 else self.facts.folded(nodes, name)

    def batch_notes(self, what_is_shown: str) -> list[str]:
        if self.examples < 2:
            return []
        return [f"Folded {self.examples:,} examples into one: {what_is_shown}."]


def _groups(nodes: list[Value]) -> list[Group]:
    """Nodes in forward order, cut wherever one part ends and another begins."""
    cuts: dict[Value, int] = {}
    groups: dict[tuple[int, str], list[Value]] = defaultdict(list)
    for node in nodes:
        part = part_of(node)
        cuts[node] = max(
            (cuts[c] + (part_of(c) != part) for c in node._prev if c in cuts), default=0
        )
        groups[cuts[node], part].append(node)
    return [Group(part, groups[n, part]) for n, part in sorted(groups)]


def _is_activation(node: Value) -> bool:
    return not node._op.startswith("**") and node._op not in ("neg", "detach")


def _natural(label: str) -> tuple[int, str]:
    """Sorts W1[9][0] before W1[10][0]."""
    return len(label), label

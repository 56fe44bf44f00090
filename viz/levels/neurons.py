"""The neuron level: a box for each neuron, in order, with the weights on the edges."""

import math
from collections import defaultdict

from engine import Value
from engine.explain.names import is_inline
from engine.text import count
from viz.levels.network import Network, Unit
from viz.levels.placing import Stack, place
from viz.scene import Box, Cell, Link, Scene, points_on_slide

MOST_UNITS, MOST_WEIGHTS = 300, 5000
MOST_WRITTEN = 12  # weights of a layer that are written out; more become coloured lines
MOST_UNFOLDED = 3  # other operations between two layers that keep a box each


def scene(network: Network, direction: str) -> Scene:
    if not network.units:
        raise ValueError(
            'there are no neurons (weighted sums) in this graph: use level="op", "layer" or "auto"'
        )
    if _is_too_large(network):
        raise ValueError(
            f'level="neuron" lays out at most {MOST_UNITS} neurons and {MOST_WEIGHTS:,} weights, '
            'and this network has more. Use level="layer" or "auto", or focus=a node'
        )
    return _Builder(network, _has_few_weights(network), direction).scene


def readable_scene(network: Network, direction: str, least_points: float) -> Scene | None:
    if network.units and not _is_too_large(network):
        for is_written in (True, False) if _has_few_weights(network) else (False,):
            built = _Builder(network, is_written, direction)
            if points_on_slide(*built.size) >= least_points:
                return built.scene
    return None


def _is_too_large(network: Network) -> bool:
    weights = sum(len(unit.weights) for unit in network.units)
    return len(network.units) > MOST_UNITS or weights > MOST_WEIGHTS


def _has_few_weights(network: Network) -> bool:
    return all(sum(len(u.weights) for u in layer) <= MOST_WRITTEN for layer in network.layers)


class _Builder:
    def __init__(self, network: Network, is_written: bool, direction: str) -> None:
        self.network, self.facts, self.is_written = network, network.facts, is_written
        self.boxes: dict[Value, Box] = {}
        self.columns: dict[Box, int] = {}
        self.fronts: dict[Box, list[Box]] = defaultdict(list)
        self.links: list[Link] = []
        self.notes = network.batch_notes()
        self.weights = {p for unit in network.units for p in (*unit.weights, unit.bias)}
        for depth in range(len(network.layers) + 1):
            self._add_between(network.between.get(depth, []))
            self._add_layer(network.layers[depth] if depth < len(network.layers) else [])
        order = sorted(set(self.columns.values()))
        stacks = [
            [Stack(b, self.fronts[b]) for b, c in self.columns.items() if c == n] for n in order
        ]
        self.size = place(stacks, [0, *map(self._gap_before, stacks[1:])], direction)
        if is_written:
            key = [Cell("× local derivative", "local")] * (not self.facts.architecture)
        else:
            key = [Cell("positive weight", "value"), Cell("negative weight (dashed)", "gradient")]
            self.notes.append("Folded each neuron's sum, bias and activation into one box.")
        boxes = [box for stack in stacks for main, front in stack for box in (*front, main)]
        self.scene = Scene(
            "neuron", boxes, self.links, self.notes, self.facts.key(*key), direction, True
        )

    def _gap_before(self, column: list[Stack]) -> float:
        arriving = [link for link in self.links if any(link.target is s.box for s in column)]
        if any(link.label for link in arriving):
            return 88
        if self.is_written:
            return 24 + 8 * sum(len(stack.front) for stack in column)
        return 130 if any(link.weight is not None for link in arriving) else 70

    def _enter(self, box: Box, column: int) -> None:
        self.columns[box] = column
        self.boxes.update(dict.fromkeys(box.nodes, box))

    def _column_after(self, inputs: list[Value]) -> int:
        return 1 + max((self.columns[self.boxes[v]] for v in inputs if v in self.boxes), default=0)

    def _source(self, node: Value, column: int) -> Box:
        """The box of an input, which is made now if this is its first use."""
        if node not in self.boxes:
            box = self.facts.box(node) if self.is_written else self._line(node)
            self._enter(box, column - 1)
        return self.boxes[node]

    def _add_layer(self, layer: list[Unit]) -> None:
        column = self._column_after([x for unit in layer for x in unit.inputs])
        sizes = [abs(self.facts.data(w)) for unit in layer for w in unit.weights]
        largest = max(filter(math.isfinite, sizes), default=0) or 1.0
        for unit in layer:
            box = self._neuron(unit) if self.is_written else self._line(unit.a)
            box.nodes = [unit.z, unit.a, *unit.inside]
            box.role = "off" if self.network.is_off(unit) else box.role
            for w, x in zip(unit.weights, unit.inputs, strict=True):
                source = self._source(x, column)
                faded = "off" in (source.role, box.role)
                if self.is_written:
                    self.fronts[box].append(tag := self.facts.box(w))
                    tag.role = "parameter"
                    self.links.append(Link(source, tag, unit.z, arrow=False, faded=faded))
                    self.links.append(Link(tag, box, unit.z, faded=faded))
                else:
                    weight = max(-1.0, min(1.0, self.facts.data(w) / largest))
                    self.links.append(Link(source, box, unit.z, None, weight, False, faded))
            self._enter(box, column)

    def _add_between(self, nodes: list[Value]) -> None:
        if len(nodes) > MOST_UNFOLDED:
            inputs = [child for node in nodes for child in node._prev if child in self.boxes]
            box = self.facts.folded(nodes, count(len(nodes), "operation"))
            for source in dict.fromkeys(self.boxes[child] for child in inputs):
                self.links.append(Link(source, box, None, faded=source.role == "off"))
            self._enter(box, self._column_after(inputs))
            self.notes.append(f"Folded {count(len(nodes), 'other operation')} into one box.")
            return
        for node in nodes:
            box, column = self.facts.box(node), self._column_after(list(node._prev))
            for i, child in enumerate(node._prev):
                if child in self.facts.names and child not in self.weights:
                    label = self.facts.local(node, i)
                    self.links.append(Link(self._source(child, column), box, node, label))
            self._enter(box, column)

    def _line(self, node: Value) -> Box:
        facts = self.facts
        cells = [Cell(facts.names[node], "title")]
        if not facts.architecture:
            cells += [facts.value(node), Cell("grad", "faint"), facts.gradient(node)]
        elif unit := self.network.owner.get(node):
            cells.append(Cell(unit.activation, "faint"))
        return Box([cells], facts.role(node), [node])

    def _neuron(self, unit: Unit) -> Box:
        facts, names = self.facts, self.facts.names
        title = names[unit.a] + (
            " = sum" if unit.a is unit.z else f" = {unit.activation}({names[unit.z]})"
        )
        rows, bias = [[Cell(title, "title")]], [unit.bias] if unit.bias else []
        if facts.architecture:
            rows += [[Cell(names[b]), facts.value(b)] for b in bias]
            return Box(rows, facts.role(unit.a), [])
        rows.append([Cell(""), Cell("value", "faint"), Cell("grad", "faint")])
        for node in dict.fromkeys([*bias, unit.z, unit.a]):
            if node is not unit.z and node is unit.a and (slope := facts.local(node, 0)):
                rows.append([Cell("slope", "faint"), Cell(""), slope])
            name = "bias" if is_inline(node) else names[node]
            rows.append([Cell(name), facts.value(node), facts.gradient(node)])
        return Box(rows, facts.role(unit.a), [])

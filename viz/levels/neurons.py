"""The neuron level: a box for each neuron, in order, with the weights on the edges."""

import math

from engine import Value
from engine.explain.names import is_inline
from engine.text import count
from nn.parts import DROPOUT
from viz.levels.columns import Columns
from viz.levels.network import Group, Network, Unit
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
        self.columns = Columns()
        self.links: list[Link] = []
        self.notes = network.batch_notes(
            "the neurons show the first" + ", and a batch grad sums over them all" * is_written
        )
        self.batch = "batch " * (network.examples > 1)
        self.weights = {p for unit in network.units for p in (*unit.weights, unit.bias)}
        for groups, layer in zip(network.between, [*network.layers, []], strict=True):
            for group in groups:
                self._add_group(group)
            self._add_layer(layer)
        stacks = self.columns.stacks()
        self.links += self.columns.wiring
        self.size = place(stacks, [0, *map(self._gap_before, stacks[1:])], direction)
        if is_written:
            key = [Cell("× local derivative", "local")] * (not self.facts.architecture)
        else:
            key = [Cell("positive weight", "value"), Cell("negative weight (dashed)", "gradient")]
            self.notes.append("Folded each neuron's sum, bias and activation into one box.")
        boxes = [box for column in stacks for s in column for box in (*s.front, s.box)]
        self.scene = Scene(
            "neuron", boxes, self.links, self.notes, self.facts.key(*key), direction, True
        )

    def _gap_before(self, column: list[Stack]) -> float:
        arriving = [link for link in self.links if any(link.target is s.box for s in column)]
        if any(link.label for link in arriving):
            return 88
        if tags := sum(len(stack.front) for stack in column):
            return 24 + 8 * tags
        return 130 if any(link.weight is not None for link in arriving) else 70

    def _enter(self, stack: Stack, column: int, under: Box | None = None) -> None:
        self.columns.add(stack, column, under)
        self.boxes.update(dict.fromkeys(stack.box.nodes, stack.box))

    def _column_after(self, inputs: list[Value]) -> int:
        sources = (self.boxes[v] for v in inputs if v in self.boxes)
        return 1 + max((self.columns.of[box] for box in sources), default=0)

    def _source(self, node: Value, column: int, under: Box | None = None) -> Box:
        """Where a link from node into a column starts. An input's box is made at its first use."""
        if node not in self.boxes:
            box = self.facts.box(node) if self.is_written else self._line(node)
            self._enter(Stack(box), column - 1, under)
        return self.columns.carried([self.boxes[node]], column)[0]

    def _add_layer(self, layer: list[Unit]) -> None:
        column = self._column_after([x for unit in layer for x in unit.inputs])
        sizes = [abs(self.facts.data(w)) for unit in layer for w in unit.weights]
        largest = max(filter(math.isfinite, sizes), default=0) or 1.0
        for unit in layer:
            box = self._neuron(unit) if self.is_written else self._line(unit.a)
            box.nodes = [unit.z, unit.a, *unit.inside]
            box.role = "off" if self.network.is_off(unit) else box.role
            tags = []
            for w, x in zip(unit.weights, unit.inputs, strict=True):
                source = self._source(x, column)
                faded = "off" in (source.role, box.role)
                if self.is_written:
                    tags.append(tag := self.facts.box(w, f"{self.batch}grad"))
                    tag.role = "parameter"
                    self.links.append(Link(source, tag, unit.z, arrow=False, faded=faded))
                    self.links.append(Link(tag, box, unit.z, faded=faded))
                else:
                    weight = max(-1.0, min(1.0, self.facts.data(w) / largest))
                    self.links.append(Link(source, box, unit.z, None, weight, False, faded))
            self._enter(Stack(box, tags), column)

    def _add_group(self, group: Group) -> None:
        name, nodes = group
        if name == DROPOUT and all(v._prev[0] in self.network.owner for v in nodes):
            self._add_dropout(nodes)
        elif len(nodes) > MOST_UNFOLDED:
            self._add_folded(group)
        else:
            self._add_nodes(nodes)

    def _add_dropout(self, nodes: list[Value]) -> None:
        """Each neuron's box takes in what dropout made of its output."""
        dropped = self.network.dropped(nodes)
        for node in nodes:
            box = self.boxes[node] = self.boxes[node._prev[0]]
            box.nodes.append(node)
            box.role = "off" if node in dropped else box.role
            if self.is_written:
                word = Cell("dropped" if node in dropped else "dropout")
                box.rows.append([word, self.facts.value(node), self.facts.gradient(node)])
            elif node in dropped:
                box.rows[0].append(Cell("dropped", "faint"))

    def _add_folded(self, group: Group) -> None:
        box, inside = self.network.box(group), set(group.nodes)
        inputs = [child for node in group.nodes for child in node._prev if child not in inside]
        column = self._column_after(inputs)
        if column == 1:  # nothing stands before it yet, so these are the network's inputs
            for x in (v for v in inputs if v in self.facts.names and self.facts.role(v) == "input"):
                self._source(x, column)
        sources = list(dict.fromkeys(self.boxes[v] for v in inputs if v in self.boxes))
        for source in self.columns.carried(sources, column):
            self.links.append(Link(source, box, None, faded=source.role == "off"))
        self._enter(Stack(box), column)
        if not group.name:
            self.notes.append(f"Folded {count(len(inside), 'other operation')} into one box.")

    def _add_nodes(self, nodes: list[Value]) -> None:
        for node in nodes:
            box, column = self.facts.box(node), self._column_after(list(node._prev))
            partner = next((self.boxes[v] for v in node._prev if v in self.boxes), None)
            for i, child in enumerate(node._prev):
                if child in self.facts.names and child not in self.weights:
                    source = self._source(child, column, partner)
                    label = None if source.role == "wire" else self.facts.local(node, i)
                    self.links.append(Link(source, box, node, label))
            self._enter(Stack(box, spreads=True), column)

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
            " = weighted sum" if unit.a is unit.z else f" = {unit.activation}({names[unit.z]})"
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
            name += ", batch" * bool(self.batch and node is unit.bias)
            rows.append([Cell(name), facts.value(node), facts.gradient(node)])
        return Box(rows, facts.role(unit.a), [])

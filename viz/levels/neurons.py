"""The neuron level: a box for each neuron, in order, with the weights on the edges."""

import math

from engine import Value
from engine.support.formatting import count
from engine.symbolic import is_inline
from nn.record.layers import Unit
from viz.levels.columns import Columns
from viz.levels.network import DROPOUT, Group, LayeredGraph
from viz.levels.placing import Stack, place
from viz.scene import Box, Cell, Link, Scene, points_on_slide

MAX_UNITS = 300
MAX_WEIGHTS = 5000
MAX_WRITTEN = 12  # weights of a layer that are written out; more become coloured lines
MAX_UNFOLDED = 3  # other operations between two layers that keep a box each


def scene(network: LayeredGraph, direction: str) -> Scene:
    if not network.units:
        raise ValueError(
            'there are no neurons (weighted sums) in this graph: use level="op", "layer" or "auto"'
        )
    if _is_too_large(network):
        raise ValueError(
            f'level="neuron" lays out at most {MAX_UNITS} neurons and {MAX_WEIGHTS:,} weights, '
            'and this network has more. Use level="layer" or "auto", or focus=a node'
        )
    return _Builder(network, _has_few_weights(network), direction).scene


def readable_scene(network: LayeredGraph, direction: str, least_points: float) -> Scene | None:
    """Return the most detailed scene whose text is at least `least_points` on a slide, or None."""
    if network.units and not _is_too_large(network):
        for is_written in (True, False) if _has_few_weights(network) else (False,):
            built = _Builder(network, is_written, direction)
            if points_on_slide(*built.size) >= least_points:
                return built.scene
    return None


def _is_too_large(network: LayeredGraph) -> bool:
    weights = sum(len(unit.weights) for unit in network.units)
    return len(network.units) > MAX_UNITS or weights > MAX_WEIGHTS


def _has_few_weights(network: LayeredGraph) -> bool:
    return all(sum(len(u.weights) for u in layer.units) <= MAX_WRITTEN for layer in network.layers)


class _Builder:
    """Lays out the neurons in columns, and leaves the result in `scene` and `size`.

    With `is_written`, each weight has a box of its own. Without it, a weight is a coloured line.
    """

    def __init__(self, network: LayeredGraph, is_written: bool, direction: str) -> None:
        self.network = network
        self.view = network.view
        self.is_written = is_written
        self.boxes: dict[Value, Box] = {}
        self.columns = Columns()
        self.links: list[Link] = []
        what_is_shown = "the neurons show the first"
        if is_written:
            what_is_shown += ", and a batch grad sums over them all"
        self.notes = network.batch_notes(what_is_shown)
        if max(network.calls.values()) > 1:
            self.notes.append("A neuron that is called several times shows its first call.")
        self.batch = "batch " if network.examples > 1 else ""
        self.weights = {p for unit in network.units for p in (*unit.weights, unit.bias)}
        for depth, groups in enumerate(network.between, 1):
            for group in groups:
                self._add_group(group)
            for layer in network.layers:
                if layer.depth == depth:
                    self._add_layer(layer.units)
        stacks = self.columns.stacks()
        self.links += self.columns.wiring
        self.size = place(stacks, [0, *map(self._gap_before, stacks[1:])], direction)
        if is_written:
            key = [] if self.view.architecture else [Cell("× local derivative", "local")]
        else:
            key = [Cell("positive weight", "value"), Cell("negative weight (dashed)", "gradient")]
            self.notes.append("Folded each neuron's sum, bias and activation into one box.")
        boxes = [box for column in stacks for s in column for box in (*s.front, s.box)]
        self.scene = Scene(
            "neuron", boxes, self.links, self.notes, self.view.key(*key), direction, sided=True
        )

    def _gap_before(self, column: list[Stack]) -> float:
        """Return the space, in points, that the links into a column need."""
        arriving = [link for link in self.links if any(link.target is s.box for s in column)]
        if any(link.label for link in arriving):
            return 88
        tags = sum(len(stack.front) for stack in column)
        if tags:
            return 24 + 8 * tags
        return 130 if any(link.weight is not None for link in arriving) else 70

    def _enter(self, stack: Stack, column: int, under: Box | None = None) -> None:
        self.columns.add(stack, column, under)
        self.boxes.update(dict.fromkeys(stack.box.nodes, stack.box))

    def _column_after(self, inputs: list[Value]) -> int:
        sources = (self.boxes[v] for v in inputs if v in self.boxes)
        return 1 + max((self.columns.of[box] for box in sources), default=0)

    def _source(self, node: Value, column: int, under: Box | None = None) -> Box:
        """Return the box at which a link from a node into a column starts.

        An input's box is made at its first use.
        """
        if node not in self.boxes:
            box = self.view.box(node) if self.is_written else self._line(node)
            self._enter(Stack(box), column - 1, under)
        return self.columns.carried([self.boxes[node]], column)[0]

    def _add_layer(self, layer: list[Unit]) -> None:
        column = self._column_after([x for unit in layer for x in unit.inputs])
        sizes = [abs(self.view.data(w)) for unit in layer for w in unit.weights]
        largest = max(filter(math.isfinite, sizes), default=0) or 1.0
        for unit in layer:
            box = self._neuron(unit) if self.is_written else self._line(unit.a)
            box.nodes = list(self.network.nodes_of[unit])
            if self.network.is_off(unit):
                box.role = "off"
            tags = []
            for w, x in zip(unit.weights, unit.inputs, strict=True):
                source = self._source(x, column)
                faded = "off" in (source.role, box.role)
                if self.is_written:
                    tag = self.view.box(w, f"{self.batch}grad")
                    tags.append(tag)
                    tag.role = "parameter"
                    self.links.append(Link(source, tag, unit.z, arrow=False, faded=faded))
                    self.links.append(Link(tag, box, unit.z, faded=faded))
                else:
                    weight = max(-1.0, min(1.0, self.view.data(w) / largest))
                    link = Link(source, box, unit.z, weight=weight, arrow=False, faded=faded)
                    self.links.append(link)
            self._enter(Stack(box, tags), column)

    def _add_group(self, group: Group) -> None:
        name, nodes = group
        if name == DROPOUT and all(v._prev[0] in self.network.owner for v in nodes):
            self._add_dropout(nodes)
        elif len(nodes) > MAX_UNFOLDED:
            self._add_folded(group)
        else:
            self._add_nodes(nodes)

    def _add_dropout(self, nodes: list[Value]) -> None:
        """Show what dropout made of each neuron's output inside that neuron's box."""
        dropped = self.network.dropped(nodes)
        for node in nodes:
            box = self.boxes[node._prev[0]]
            self.boxes[node] = box
            box.nodes.append(node)
            if node in dropped:
                box.role = "off"
            if self.is_written:
                word = Cell("dropped" if node in dropped else "dropout")
                box.rows.append([word, self.view.value(node), self.view.gradient(node)])
            elif node in dropped:
                box.rows[0].append(Cell("dropped", "faint"))

    def _add_folded(self, group: Group) -> None:
        box = self.network.box(group)
        inside = set(group.nodes)
        inputs = [child for node in group.nodes for child in node._prev if child not in inside]
        column = self._column_after(inputs)
        if column == 1:  # it is the first column, so these are the network's inputs
            for x in inputs:
                if x in self.view.names and self.view.role(x) == "input":
                    self._source(x, column)
        sources = list(dict.fromkeys(self.boxes[v] for v in inputs if v in self.boxes))
        for source in self.columns.carried(sources, column):
            self.links.append(Link(source, box, None, faded=source.role == "off"))
        self._enter(Stack(box), column)
        if not group.name:
            self.notes.append(f"Folded {count(len(inside), 'other operation')} into one box.")

    def _add_nodes(self, nodes: list[Value]) -> None:
        for node in nodes:
            box = self.view.box(node)
            column = self._column_after(list(node._prev))
            partner = next((self.boxes[v] for v in node._prev if v in self.boxes), None)
            for i, child in enumerate(node._prev):
                if child in self.view.names and child not in self.weights:
                    source = self._source(child, column, partner)
                    label = None if source.role == "wire" else self.view.local(node, i)
                    self.links.append(Link(source, box, node, label))
            self._enter(Stack(box, spreads=True), column)

    def _line(self, node: Value) -> Box:
        """Return a box that shows a node on a single line."""
        view = self.view
        cells = [Cell(view.name(node), "title")]
        if not view.architecture:
            cells += [view.value(node), Cell("grad", "faint"), view.gradient(node)]
        elif node in self.network.owner:
            cells.append(Cell(self.network.owner[node].activation, "faint"))
        return Box([cells], view.role(node), [node])

    def _neuron(self, unit: Unit) -> Box:
        """Return a neuron's full box, with rows for its bias, its sum z and its activation."""
        view = self.view
        z = "weighted sum" if unit.a is unit.z else view.name(unit.z)
        formula = z if unit.activation == "linear" else f"{unit.activation}({z})"
        rows = [[Cell(f"{view.name(unit.a)} = {formula}", "title")]]
        bias = [unit.bias] if unit.bias else []
        if view.architecture:
            rows += [[Cell(view.name(b)), view.value(b)] for b in bias]
            return Box(rows, view.role(unit.a), [])
        rows.append([Cell(""), Cell("value", "faint"), Cell("grad", "faint")])
        for node in dict.fromkeys([*bias, unit.z, unit.a]):
            slope = view.local(node, 0) if node._prev == (unit.z,) else None
            if slope:
                rows.append([Cell("slope", "faint"), Cell(""), slope])
            name = "bias" if is_inline(node) else view.name(node)
            if self.batch and node is unit.bias:
                name += ", batch"
            rows.append([Cell(name), view.value(node), view.gradient(node)])
        return Box(rows, view.role(unit.a), [])

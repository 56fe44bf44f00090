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
# The gap before a column, in points, depends on the links that lead into it.
GAP = 70
GAP_FOR_LABELS = 88
GAP_FOR_LINES = 130  # for weights that are coloured lines
GAP_FOR_TAGS = 24  # a tag is the box of a weight that is written out
GAP_PER_TAG = 8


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
        self.notes = self._notes_on_calls()
        self.is_batch = network.examples > 1
        self.parameters = {p for unit in network.units for p in unit.parameters}
        self._fill_columns()
        stacks = self.columns.stacks()
        self.size = place(stacks, [0, *map(self._gap_before, stacks[1:])], direction)
        if not is_written:
            self.notes.append("Folded each neuron's sum, bias and activation into one box.")
        boxes = [box for column in stacks for s in column for box in (*s.front, s.box)]
        self.scene = Scene(
            "neuron", boxes, self.links, self.notes, self._key(), direction, sided=True
        )

    def _notes_on_calls(self) -> list[str]:
        """Say which call of a neuron is shown, if the graph has several."""
        what_is_shown = "the neurons show the first"
        if self.is_written:
            what_is_shown += ", and a batch grad sums over them all"
        notes = self.network.batch_notes(what_is_shown)
        if max(self.network.calls.values()) > 1:
            notes.append("A neuron that is called several times shows its first call.")
        return notes

    def _key(self) -> list[Cell]:
        """Return the legend's words."""
        view = self.view
        if not self.is_written:
            positive = Cell("positive weight", "value")
            return view.key(positive, Cell("negative weight (dashed)", "gradient"))
        return [] if view.architecture else view.key(Cell("× local derivative", "local"))

    def _fill_columns(self) -> None:
        """Add all the boxes and links, in the order of the forward pass."""
        for depth, groups in enumerate(self.network.between, 1):
            for group in groups:
                self._add_group(group)
            for layer in self.network.layers:
                if layer.depth == depth:
                    self._add_layer(layer.units)
        self.links += self.columns.wiring

    def _gap_before(self, column: list[Stack]) -> float:
        """Return the space, in points, that the links into a column need."""
        arriving = [link for link in self.links if any(link.target is s.box for s in column)]
        if any(link.label for link in arriving):
            return GAP_FOR_LABELS
        tags = sum(len(stack.front) for stack in column)
        if tags:
            return GAP_FOR_TAGS + GAP_PER_TAG * tags
        return GAP_FOR_LINES if any(link.weight is not None for link in arriving) else GAP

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
            box = self.view.box(node) if self.is_written else self._one_line_box(node)
            self._enter(Stack(box), column - 1, under)
        return self.columns.carried([self.boxes[node]], column)[0]

    def _add_layer(self, layer: list[Unit]) -> None:
        column = self._column_after([x for unit in layer for x in unit.inputs])
        sizes = [abs(self.view.data(w)) for unit in layer for w in unit.weights]
        largest = max(filter(math.isfinite, sizes), default=0) or 1.0
        for unit in layer:
            box = self._neuron(unit) if self.is_written else self._one_line_box(unit.a)
            box.nodes = list(self.network.nodes_of[unit])
            if self.network.is_off(unit):
                box.role = "off"
            tags = []
            for w, x in zip(unit.weights, unit.inputs, strict=True):
                source = self._source(x, column)
                faded = "off" in (source.role, box.role)
                if self.is_written:
                    tag = self.view.box(w, "batch grad" if self.is_batch else "grad")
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
        """Give each node a box. A new input, such as a target, goes under the other operand."""
        for node in nodes:
            box = self.view.box(node)
            column = self._column_after(list(node._prev))
            partner = next((self.boxes[v] for v in node._prev if v in self.boxes), None)
            for i, child in enumerate(node._prev):
                if child in self.view.names and child not in self.parameters:
                    source = self._source(child, column, partner)
                    label = None if source.role == "wire" else self.view.local(node, i)
                    self.links.append(Link(source, box, node, label))
            self._enter(Stack(box, spreads=True), column)

    def _one_line_box(self, node: Value) -> Box:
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
            if self.is_batch and node is unit.bias:
                name += ", batch"
            rows.append([Cell(name), view.value(node), view.gradient(node)])
        return Box(rows, view.role(unit.a), [])

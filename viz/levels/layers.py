"""The coarsest level: a box for each layer or, in a graph without neurons, each band of depth."""

import math
from itertools import pairwise

from engine import Value
from engine.support.formatting import abridged, count
from nn.record.layers import LayerRecord
from viz.graph_view import GraphView, tally
from viz.levels.network import LayeredGraph
from viz.levels.placing import snake
from viz.scene import Box, Cell, Link, Scene

MAX_BOXES = 20
BANDS = 3  # a graph without neurons is cut into so many bands of depth
MAX_LEAVES = 4  # a box lists up to this many inputs by name


def scene(network: LayeredGraph, direction: str) -> Scene:
    view = network.view
    boxes = _layers(network) if network.units else _bands(view)
    if len(boxes) > MAX_BOXES:
        boxes = abridged(boxes, MAX_BOXES, _middle(network, boxes))
    pairs = _joined(network, boxes)
    chain = list(pairwise(range(len(boxes))))
    is_chain = len({layer.depth for layer in network.layers}) == len(network.layers)
    if is_chain:  # otherwise some layers stand side by side, and Graphviz places them
        snake(boxes, direction)
        pairs = chain + [pair for pair in pairs if pair not in chain]
    links = [Link(boxes[i], boxes[j], None) for i, j in pairs]
    computed = sum(bool(node._prev) for node in view.names.nodes)
    into = count(len(network.layers), "layer") if network.units else "bands by depth"
    notes = [f"Folded {count(computed, 'operation')} into {into}."]
    notes += network.batch_notes("a layer's grad size is the batch's, and all else is the first's")
    key = [Cell("grad size = root mean square of the gradients", "gradient")]
    if view.architecture:
        notes = [f"Folded {count(len(network.units), 'neuron')} into {into}."]
        key = []
    return Scene("layer", boxes, links, notes, key, direction, curved=len(pairs) > len(chain))


def _middle(network: LayeredGraph, boxes: list[Box]) -> Box:
    """Return one box to stand for the middle boxes of a chain that is too long to show."""
    nodes = [v for box in boxes[MAX_BOXES // 2 : 1 - MAX_BOXES // 2] for v in box.nodes]
    inside = set(nodes)
    numbers = [layer.name for layer in network.layers if layer.units[0].z in inside]
    title = f"layers {numbers[0]} to {numbers[-1]}" if len(numbers) > 1 else ""
    return network.view.folded(nodes, title)


def _joined(network: LayeredGraph, boxes: list[Box]) -> list[tuple[int, int]]:
    """Return each pair of positions (i, j) where box j uses a node of box i."""
    box_of = {node: i for i, box in enumerate(boxes) for node in box.nodes}
    groups = [group for groups in network.between for group in groups]
    batch = set()
    if network.examples > 1:  # the last group holds the whole batch, and gets a single link
        groups.pop()
        batch.add((len(boxes) - 2, len(boxes) - 1))
    users = [node for group in groups for node in group.nodes] + [*network.owner]
    pairs = {(box_of[child], box_of[v]) for v in users for child in v._prev if child in box_of}
    return sorted((i, j) for i, j in pairs | batch if i < j)


def _layers(network: LayeredGraph) -> list[Box]:
    """Return a box for the inputs, for each layer, and for each group of nodes between layers."""
    inputs = [child for group in network.between[0] for v in group.nodes for child in v._prev]
    first = (unit for layer in network.layers if layer.depth == 1 for unit in layer.units)
    inputs += [x for unit in first for node in network.nodes_of[unit] for x in node._prev]
    params = {p for layer in network.layers for p in layer.parameters}
    inputs = [v for v in inputs if v not in params]
    leaves = [v for v in dict.fromkeys(inputs) if network.view.role(v) == "input"]
    boxes = [_inputs_box(network.view, [v for v in leaves if v in network.view.names])]
    for depth, groups in enumerate(network.between):
        boxes += [network.box(group) for group in groups]
        boxes += [
            _layer_box(network, layer) for layer in network.layers if layer.depth == depth + 1
        ]
    return boxes


def _layer_box(network: LayeredGraph, layer: LayerRecord) -> Box:
    units = layer.units
    params = layer.parameters
    table = [("W", f"{len(units)} × {len(units[0].weights)}"), ("parameters", f"{len(params):,}")]
    calls = network.calls[units[0]]
    if calls > 1:
        table.append(("calls", f"{calls:,}"))
    elif any(unit.activation == "relu" for unit in units) and network.view.shows_results:
        table.append(("off", f"{sum(map(network.is_off, units))} of {len(units)}"))
    rows = [[Cell(f"layer {layer.name}: {layer.activation}", "title")]]
    rows += [[Cell(word, "faint"), Cell(text)] for word, text in table]
    nodes = [node for unit in units for node in network.nodes_of[unit]]
    return Box(rows + network.view.gradient_size(params), "parameter", nodes)


def _bands(view: GraphView) -> list[Box]:
    """Return the boxes of a graph without neurons: its inputs, bands of depth, and its root."""
    depth: dict[Value, int] = {}
    for node in view.names.nodes:
        depth[node] = 1 + max((depth[child] for child in node._prev), default=-1)
    last = [root for root in view.roots if root._prev] if len(view.roots) == 1 else []
    inner = [node for node in view.names.nodes if node._prev and node not in last]
    span = math.ceil(max((depth[node] for node in inner), default=0) / BANDS)
    boxes = [_inputs_box(view, [v for v in depth if not v._prev and v in view.names])]
    for band in range(BANDS):
        nodes = [node for node in inner if (depth[node] - 1) // span == band]
        if nodes:
            low = band * span + 1
            high = max(depth[node] for node in nodes)
            title = f"depth {low:,} to {high:,}" if high > low else f"depth {low:,}"
            boxes.append(view.folded(nodes, title, tally(nodes)))
    return boxes + [view.box(root) for root in last]


def _inputs_box(view: GraphView, leaves: list[Value]) -> Box:
    rows = [[Cell(count(len(leaves), "input"), "title")]]
    if 0 < len(leaves) <= MAX_LEAVES and not view.architecture:
        rows.append([Cell(""), Cell("value", "faint"), Cell("grad", "faint")])
        rows += [[Cell(view.name(v)), view.value(v), view.gradient(v)] for v in leaves]
    else:
        rows += view.gradient_size(leaves)
    return Box(rows, "input", leaves)

"""The coarsest level: a box for each layer or, in a graph without neurons, each band of depth."""

from itertools import pairwise

from engine import Value
from engine.text import abridged, count
from viz.facts import Facts, tally
from viz.levels.network import Network, Unit
from viz.levels.placing import snake
from viz.scene import Box, Cell, Link, Scene

MOST_BOXES = 20
BANDS = 3
MOST_LEAVES = 4  # that are listed by name


def scene(network: Network, direction: str) -> Scene:
    facts = network.facts
    boxes = _layers(network) if network.units else _bands(facts)
    if len(boxes) > MOST_BOXES:
        boxes = abridged(boxes, MOST_BOXES, _middle(network, boxes))
    snake(boxes, direction)
    skips = _skips(network, boxes)
    links = [Link(a, b, None) for a, b in pairwise(boxes)] + skips
    computed = sum(bool(node._prev) for node in facts.names.nodes)
    into = count(len(network.layers), "layer") if network.units else "bands by depth"
    notes = [f"Folded {count(computed, 'operation')} into {into}."]
    notes += network.batch_notes("a layer's grad size is the batch's, and all else is the first's")
    key = [Cell("grad size = root mean square of the gradients", "gradient")]
    if facts.architecture:
        notes, key = [f"Folded {count(len(network.units), 'neuron')} into {into}."], []
    return Scene("layer", boxes, links, notes, key, direction, curved=bool(skips))


def _middle(network: Network, boxes: list[Box]) -> Box:
    """One box for those that a long chain has no room for."""
    nodes = [v for box in boxes[MOST_BOXES // 2 : 1 - MOST_BOXES // 2] for v in box.nodes]
    inside = set(nodes)
    numbers = [n for n, layer in enumerate(network.layers, 1) if layer[0].z in inside]
    title = f"layers {numbers[0]} to {numbers[-1]}" if len(numbers) > 1 else ""
    return network.facts.folded(nodes, title)


def _skips(network: Network, boxes: list[Box]) -> list[Link]:
    """Links that pass a box by, as a Residual's does."""
    seat = {node: i for i, box in enumerate(boxes) for node in box.nodes}
    groups = [group for groups in network.between for group in groups]
    if network.examples > 1:
        groups.pop()
    takers = [node for group in groups for node in group.nodes] + [*network.owner]
    pairs = {(seat[child], seat[v]) for v in takers for child in v._prev if child in seat}
    return [Link(boxes[i], boxes[j], None) for i, j in sorted(pairs) if j > i + 1]


def _layers(network: Network) -> list[Box]:
    inputs = [child for group in network.between[0] for v in group.nodes for child in v._prev]
    inputs += [x for unit in network.layers[0] for x in unit.inputs]
    leaves = [v for v in dict.fromkeys(inputs) if network.facts.role(v) == "input"]
    boxes = [_leaves(network.facts, [v for v in leaves if v in network.facts.names], "input")]
    for depth, groups in enumerate(network.between):
        boxes += [network.box(group) for group in groups]
        if depth < len(network.layers):
            boxes.append(_layer(network, depth + 1, network.layers[depth]))
    return boxes


def _layer(network: Network, n: int, layer: list[Unit]) -> Box:
    biases = [unit.bias for unit in layer if unit.bias]
    params = list(dict.fromkeys([w for unit in layer for w in unit.weights] + biases))
    kinds = ", ".join(dict.fromkeys(unit.activation for unit in layer))
    table = [("W", f"{len(layer)} × {len(layer[0].weights)}"), ("parameters", f"{len(params):,}")]
    if "relu" in kinds.split(", ") and network.facts.shows_results:
        table.append(("off", f"{sum(map(network.is_off, layer))} of {len(layer)}"))
    rows = [[Cell(f"layer {n}: {kinds}", "title")]]
    rows += [[Cell(word, "faint"), Cell(text)] for word, text in table]
    nodes = [node for unit in layer for node in (unit.z, unit.a, *unit.inside)]
    return Box(rows + network.facts.gradient_size(params), "parameter", nodes)


def _bands(facts: Facts) -> list[Box]:
    depth: dict[Value, int] = {}
    for node in facts.names.nodes:
        depth[node] = 1 + max((depth[child] for child in node._prev), default=-1)
    last = [root for root in facts.roots if root._prev] if len(facts.roots) == 1 else []
    inner = [node for node in facts.names.nodes if node._prev and node not in last]
    span = -(-max((depth[node] for node in inner), default=0) // BANDS)
    boxes = [_leaves(facts, [v for v in depth if not v._prev and v in facts.names], "input")]
    for band in range(BANDS):
        if nodes := [node for node in inner if (depth[node] - 1) // span == band]:
            low, high = band * span + 1, max(depth[node] for node in nodes)
            title = f"depth {low:,}" + f" to {high:,}" * (high > low)
            boxes.append(facts.folded(nodes, title, tally(nodes)))
    return boxes + [facts.box(root) for root in last]


def _leaves(facts: Facts, leaves: list[Value], noun: str) -> Box:
    rows = [[Cell(count(len(leaves), noun), "title")]]
    if 0 < len(leaves) <= MOST_LEAVES and not facts.architecture:
        rows.append([Cell(""), Cell("value", "faint"), Cell("grad", "faint")])
        rows += [[Cell(facts.names[v]), facts.value(v), facts.gradient(v)] for v in leaves]
    else:
        rows += facts.gradient_size(leaves)
    return Box(rows, "input", leaves)

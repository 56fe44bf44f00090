"""The coarsest level: a box for each layer or, in a graph without neurons, each band of depth."""

from itertools import pairwise

from engine import Value
from engine.text import abridged, count
from viz.facts import Facts
from viz.levels.network import Network, Unit
from viz.levels.placing import snake
from viz.scene import Box, Cell, Link, Scene

MOST_BOXES = 20
BANDS = 3
MOST_LEAVES = 4  # that are listed by name


def scene(network: Network, direction: str) -> Scene:
    facts = network.facts
    boxes = _layers(network) if network.units else _bands(facts)
    computed = sum(bool(node._prev) for node in facts.names.nodes)
    if len(boxes) > MOST_BOXES:
        middle = boxes[MOST_BOXES // 2 : 1 - MOST_BOXES // 2]
        nodes = [node for box in middle for node in box.nodes]
        boxes = abridged(boxes, MOST_BOXES, facts.folded(nodes, count(len(middle), "more stage")))
    snake(boxes, direction)
    into = count(len(network.layers), "layer") if network.units else "bands by depth"
    notes = [f"Folded {count(computed, 'operation')} into {into}.", *network.batch_notes()]
    key = [Cell("grad size = root mean square of the gradients", "gradient")]
    links = [Link(a, b, None) for a, b in pairwise(boxes)]
    if facts.architecture:
        notes, key = [], []
    return Scene("layer", boxes, links, notes, key, direction)


def _layers(network: Network) -> list[Box]:
    facts, first = network.facts, network.layers[0]
    inputs = [x for unit in first for x in unit.inputs]
    inputs += [child for node in network.between.get(0, []) for child in node._prev]
    boxes = [_leaves(facts, [v for v in dict.fromkeys(inputs) if not v._prev], "input")]
    for depth in range(len(network.layers) + 1):
        if nodes := network.between.get(depth):
            title = count(len(nodes), "operation")
            boxes.append(facts.box(nodes[0]) if len(nodes) == 1 else facts.folded(nodes, title))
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
            boxes.append(facts.folded(nodes, f"depth {low:,}" + f" to {high:,}" * (high > low)))
    return boxes + [facts.box(root) for root in last]


def _leaves(facts: Facts, leaves: list[Value], noun: str) -> Box:
    rows = [[Cell(count(len(leaves), noun), "title")]]
    if 0 < len(leaves) <= MOST_LEAVES and not facts.architecture:
        rows.append([Cell(""), Cell("value", "faint"), Cell("grad", "faint")])
        rows += [[Cell(facts.names[v]), facts.value(v), facts.gradient(v)] for v in leaves]
    else:
        rows += facts.gradient_size(leaves)
    return Box(rows, "input", leaves)

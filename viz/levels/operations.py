"""The finest level: a box for each node, and the local derivative on each edge."""

from collections import Counter, defaultdict

from engine import Value
from engine.support.formatting import count
from viz.graph_view import GraphView
from viz.scene import Box, Cell, Link, Scene

# Beyond these limits, Graphviz takes many seconds.
MAX_BOXES = 300
MAX_LINKS = 600
MAX_PASSED = 1000  # columns that all edges pass by, together; each costs as much as a box
MAX_NEIGHBOURS = 6  # on each side of a focused node


def _columns(view: GraphView) -> dict[Value, int]:
    """Return each named node's column, which is the length of its longest path to a root."""
    column = dict.fromkeys(view.roots, 0)
    for node in reversed(view.names.nodes):
        for child in node._prev:
            column[child] = max(column.get(child, 0), column.get(node, 0) + 1)
    return {node: c for node, c in column.items() if node in view.names}


def extent(view: GraphView) -> tuple[int, int, int]:
    """Return the number of boxes, the number of columns, and the boxes in the fullest column."""
    sizes = Counter(_columns(view).values())
    return sizes.total(), len(sizes), max(sizes.values())


def is_too_large(view: GraphView) -> bool:
    column = _columns(view)
    passed = [column[c] - column[node] - 1 for node in column for c in node._prev if c in column]
    return len(column) > MAX_BOXES or len(passed) > MAX_LINKS or sum(passed) > MAX_PASSED


def scene(view: GraphView, direction: str | None) -> Scene:
    boxes, depth, _ = extent(view)
    if is_too_large(view):
        raise ValueError(
            f'this graph has {count(boxes, "node")}, and level="op" lays out at most {MAX_BOXES} '
            f'with {MAX_LINKS} edges, few of them long. Use level="auto", "neuron" or "layer", '
            "focus=a node, or as_text"
        )
    nodes = [node for node in view.names.nodes if node in view.names]
    return _scene(view, {v: view.box(v) for v in nodes}, direction or ("TB" if depth > 9 else "LR"))


def _scene(view: GraphView, boxes: dict[Value, Box], direction: str) -> Scene:
    links = [
        Link(boxes[child], box, node, view.local(node, i))
        for node, box in boxes.items()
        for i, child in enumerate(node._prev)
        if child in boxes
    ]
    key = [] if view.architecture else view.key(Cell("× local derivative", "local"))
    return Scene("op", list(boxes.values()), links, key=key, direction=direction)


def focused(view: GraphView, centre: Value, radius: int, direction: str | None) -> Scene:
    """Return a scene of one node, with its inputs and its users up to `radius` edges away."""
    users: dict[Value, list[Value]] = defaultdict(list)
    for node in view.names.nodes:
        for child in node._prev:
            users[child].append(node)
    near = {centre}
    cut = []
    for is_input in (True, False):
        ring = [centre]
        for distance in range(radius):
            previous_ring = ring
            ring = []
            for node in previous_ring:
                beside = dict.fromkeys(node._prev if is_input else users[node])
                fresh = [v for v in beside if v in view.names and v not in near]
                if len(near) > 30:
                    room = 0
                elif distance == 0:
                    room = MAX_NEIGHBOURS
                else:
                    room = MAX_NEIGHBOURS // 2
                if len(fresh) <= room + 1:  # a box for "1 more" would save no space
                    room = len(fresh)
                split = len(fresh) - room // 2  # keep some neighbours from each end of the list
                fresh = fresh[split:] + fresh[:split]
                near.update(fresh[:room])
                ring += fresh[:room]
                if len(fresh) > room:
                    cut.append((node, fresh[room:], is_input))
    boxes = {v: view.box(v) for v in view.names.nodes if v in near}
    result = _scene(view, boxes, direction or "LR")
    for node, rest, is_input in cut:
        words = count(len(rest), "more input" if is_input else "more use")
        more = Box([[Cell(words, "faint")]], "folded", [])
        result.boxes.append(more)
        ends = (more, boxes[node]) if is_input else (boxes[node], more)
        result.links.append(Link(*ends, None, faded=True))
    total = sum(node in view.names for node in view.names.nodes)
    result.notes.append(f"Around {view.names[centre]}: {len(near)} of {count(total, 'node')}.")
    return result

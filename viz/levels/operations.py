"""The finest level: a box for each node, and the local derivative on each edge."""

from collections import Counter, defaultdict
from typing import NamedTuple

from engine import Value
from engine.support.formatting import count
from viz.graph_view import GraphView
from viz.scene import Box, Cell, Link, Scene

# Beyond these limits, Graphviz takes many seconds.
MAX_BOXES = 300
MAX_LINKS = 600
MAX_PASSED = 1000  # columns that all edges pass by, together; each costs as much as a box

MAX_ACROSS = 9  # columns; a deeper graph runs from top to bottom
MAX_NEIGHBOURS = 6  # on each side of a focused node; the nodes further out get half as many
MAX_NEAR = 30  # beyond so many nodes around a focused one, further neighbours are only counted


class _LeftOut(NamedTuple):
    """The inputs, or the users, of a node that a focused picture has no room for."""

    node: Value
    number: int
    are_inputs: bool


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
    """Return whether Graphviz would be slow on the graph's boxes, edges, or long edges."""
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
    direction = direction or ("TB" if depth > MAX_ACROSS else "LR")
    return _scene(view, {node: view.box(node) for node in nodes}, direction)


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
    near, left_out = _neighbourhood(view, centre, radius)
    boxes = {v: view.box(v) for v in view.names.nodes if v in near}
    result = _scene(view, boxes, direction or "LR")
    for node, number, are_inputs in left_out:
        words = count(number, "more input" if are_inputs else "more use")
        more = Box([[Cell(words, "faint")]], "folded", [])
        result.boxes.append(more)
        ends = (more, boxes[node]) if are_inputs else (boxes[node], more)
        result.links.append(Link(*ends, None, faded=True))
    total = sum(node in view.names for node in view.names.nodes)
    result.notes.append(f"Around {view.names[centre]}: {len(near)} of {count(total, 'node')}.")
    return result


def _neighbourhood(
    view: GraphView, centre: Value, radius: int
) -> tuple[set[Value], list[_LeftOut]]:
    """Search outwards, ring by ring: first along the inputs, and then along the users."""
    users = _users(view)
    near = {centre}
    left_out = []
    for are_inputs in (True, False):
        ring = [centre]
        for distance in range(radius):
            limit = MAX_NEIGHBOURS if distance == 0 else MAX_NEIGHBOURS // 2
            next_ring = []
            for node in ring:
                neighbours = dict.fromkeys(node._prev if are_inputs else users[node])
                unseen = [v for v in neighbours if v in view.names and v not in near]
                shown = _from_both_ends(unseen, limit if len(near) <= MAX_NEAR else 0)
                near.update(shown)
                next_ring += shown
                if len(unseen) > len(shown):
                    left_out.append(_LeftOut(node, len(unseen) - len(shown), are_inputs))
            ring = next_ring
    return near, left_out


def _users(view: GraphView) -> dict[Value, list[Value]]:
    """Return, for each node, the nodes that it is an input of."""
    users: dict[Value, list[Value]] = defaultdict(list)
    for node in view.names.nodes:
        for child in node._prev:
            users[child].append(node)
    return users


def _from_both_ends(nodes: list[Value], limit: int) -> list[Value]:
    """Choose about `limit` nodes: half from the end of the list, and the rest from its start."""
    if len(nodes) <= limit + 1:  # a box for "1 more" would save no space
        limit = len(nodes)
    from_end = limit // 2
    return nodes[len(nodes) - from_end :] + nodes[: limit - from_end]

"""A model of your own modules: a box for each by its name, and for the arithmetic between them."""

from collections import defaultdict
from typing import NamedTuple

from engine import Value
from engine.calls import Call, Modules, enclosing, name_of
from engine.graph import is_parameter
from engine.support.formatting import count, plain
from viz.graph_view import GraphView, tally
from viz.scene import Box, Cell, Link, Scene

MAX_BOXES = 60


class Place(NamedTuple):
    """Where a node belongs in the picture. Nodes with the same place share a box."""

    depth: int  # the number of modules on the longest path to the node
    is_joining: bool  # the node is arithmetic between modules, such as a residual sum
    name: str  # of the node's module


def scene(view: GraphView, direction: str) -> Scene | None:
    """Return a picture with a box for each module.

    Return None for a plain network of layers, which has a picture of its own, and for a model that
    would need too many boxes.
    """
    modules = Modules(view.names.nodes)
    if not _has_named_parts(modules):
        return None
    place_of = _places(view, modules)
    groups: dict[Place, list[Value]] = defaultdict(list)
    for node, place in place_of.items():
        groups[place].append(node)
    if len(groups) > MAX_BOXES:
        return None
    boxes = {}
    for place, nodes in groups.items():
        make_box = _joining_box if place.is_joining else _module_box
        boxes[place] = make_box(view, modules, place.name, nodes)
    sources = {
        place: sorted({place_of[c] for v in nodes for c in v._prev if c in place_of} - {place})
        for place, nodes in groups.items()
    }
    links = []
    for place, inputs in sources.items():
        for source in inputs:
            label = Cell("skip", "faint") if _is_skip(source, place, sources) else None
            links.append(Link(boxes[source], boxes[place], None, label))
    notes = [f"Folded {count(len(place_of), 'operation')} by module."]
    legend = [] if view.architecture else [Cell("grad size = root mean square", "gradient")]
    return Scene("layer", list(boxes.values()), links, notes, legend, direction)


def _has_named_parts(modules: Modules) -> bool:
    """Return whether the model is more than a plain network of layers and dropout."""
    innermost = {modules.innermost(node) for node in modules.call_of}
    calls = (c for c in innermost if isinstance(c, Call) and c.kind not in ("Layer", "Dropout"))
    return any(call.prefix or call.kind == "Embedding" for call in calls)


def _is_skip(source: Place, target: Place, sources: dict[Place, list[Place]]) -> bool:
    """Return whether a link is a skip connection: its source also arrives by way of a module."""
    others = _ancestors([target], sources) - {source}
    return any(not other.is_joining and source in _ancestors([other], sources) for other in others)


def _places(view: GraphView, modules: Modules) -> dict[Value, Place]:
    """Return the place of each computed node."""
    depth: dict[object, int] = {}
    places: dict[Value, Place] = {}
    for node in view.names.nodes:
        if not node._prev:
            continue
        call = modules.call_of.get(node)
        inner = modules.innermost(node)
        under = max((places[child].depth for child in node._prev if child in places), default=0)
        if inner and inner not in depth:
            inputs = (places[v].depth for v in inner.inputs if v in places)
            depth[inner] = 1 + max(inputs, default=0)
        name = name_of(call) if call else ""
        places[node] = Place(depth.get(inner, under), not inner, name)
    return places


def _ancestors(places: list[Place], sources: dict[Place, list[Place]]) -> set[Place]:
    """Return the places of all the boxes that feed into these, directly or through others."""
    ancestors = set[Place]()
    stack = list(places)
    while stack:
        fresh = set(sources[stack.pop()]) - ancestors
        ancestors |= fresh
        stack += fresh
    return ancestors


def _joining_box(view: GraphView, modules: Modules, name: str, nodes: list[Value]) -> Box:
    """Return the box for arithmetic between modules, which lists its functions and other ops."""
    calls_of = {node: enclosing(modules.makers.get(node)) for node in nodes}
    titles = {v: next((c.title for c in calls_of[v] if not c.kind), "") for v in nodes}
    functions = [title for title in dict.fromkeys(titles.values()) if title]
    what = ", ".join(functions + tally([v for v in nodes if not titles[v]]))
    if any(root in nodes for root in view.roots):
        return view.folded(nodes, plain(name) or what)
    text = f"in {plain(name)}: {what}" if name else what
    return Box([[Cell(text, "faint")]], "folded", nodes)


def _module_box(view: GraphView, modules: Modules, name: str, nodes: list[Value]) -> Box:
    """Return a module's box, with its kind, its size and the size of its gradients."""
    calls = list(dict.fromkeys(modules.call_of[node] for node in nodes))
    params = [v for v in dict.fromkeys(c for node in nodes for c in node._prev) if is_parameter(v)]
    size = len(getattr(calls[0], "leaves", ())) or len(params)
    facts = [count(size, "parameter")]
    if len(calls) > 1:
        facts.append(count(len(calls), "call"))
    kind = getattr(calls[0], "kind", name)
    rows = [[Cell(plain(name if kind == name else f"{name}: {kind}"), "title")]]
    rows += [[Cell(", ".join(facts), "faint")], *view.gradient_size(params or nodes)]
    return Box(rows, "parameter" if size else "inner", nodes)

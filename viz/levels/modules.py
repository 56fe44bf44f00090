"""A model of your own modules: a box for each by its name, and for the arithmetic between them."""

from collections import defaultdict

from engine import Value
from engine.calls import Call, Modules, enclosing, name_of
from engine.graph import is_parameter
from engine.support.formatting import count, plain
from viz.graph_view import GraphView, tally
from viz.scene import Box, Cell, Link, Scene

MAX_BOXES = 60
# Nodes with the same key share a box. A key has the number of modules on the longest path to
# the node, whether the node is arithmetic between modules, and the name of its module.
Key = tuple[int, bool, str]


def scene(view: GraphView, direction: str) -> Scene | None:
    """Return a picture with a box for each module.

    Return None for a plain network of layers, which has a picture of its own, and for a model that
    would need too many boxes.
    """
    modules = Modules(view.names.nodes)
    calls = {modules.innermost(node) for node in modules.call_of}
    own = (c for c in calls if isinstance(c, Call) and c.kind not in ("Layer", "Dropout"))
    if not any(c.prefix or c.kind == "Embedding" for c in own):
        return None
    key_of = _keys(view, modules)
    groups: dict[Key, list[Value]] = defaultdict(list)
    for node, key in key_of.items():
        groups[key].append(node)
    if len(groups) > MAX_BOXES:
        return None
    boxes = {key: _box(view, modules, key, nodes) for key, nodes in groups.items()}
    sources = {
        key: sorted({key_of[c] for v in nodes for c in v._prev if c in key_of} - {key})
        for key, nodes in groups.items()
    }
    links = []
    for key, inputs in sources.items():
        further = _ancestors(inputs, sources)
        for source in inputs:
            # A link is a skip connection if its source also arrives by way of another module.
            is_skip = any(
                not _is_joining(other) and source in _ancestors([other], sources)
                for other in {*further, *inputs} - {source}
            )
            label = Cell("skip", "faint") if is_skip else None
            links.append(Link(boxes[source], boxes[key], None, label))
    notes = [f"Folded {count(len(key_of), 'operation')} by module."]
    legend = [] if view.architecture else [Cell("grad size = root mean square", "gradient")]
    return Scene("layer", list(boxes.values()), links, notes, legend, direction)


def _is_joining(key: Key) -> bool:
    """Return whether the key's nodes are arithmetic between modules, such as a residual sum."""
    _, is_joining, _ = key
    return is_joining


def _keys(view: GraphView, modules: Modules) -> dict[Value, Key]:
    """Return the key of the box that each computed node belongs in."""
    depth: dict[object, int] = {}
    keys: dict[Value, Key] = {}
    for node in view.names.nodes:
        if not node._prev:
            continue
        call = modules.call_of.get(node)
        inner = modules.innermost(node)
        under = max((keys[child][0] for child in node._prev if child in keys), default=0)
        if inner and inner not in depth:
            depth[inner] = 1 + max((keys[v][0] for v in inner.inputs if v in keys), default=0)
        name = name_of(call) if call else ""
        keys[node] = depth.get(inner, under), not inner, name
    return keys


def _ancestors(keys: list[Key], sources: dict[Key, list[Key]]) -> set[Key]:
    """Return the keys of all the boxes that feed into these, directly or through others."""
    found = set[Key]()
    stack = list(keys)
    while stack:
        fresh = set(sources[stack.pop()]) - found
        found |= fresh
        stack += fresh
    return found


def _box(view: GraphView, modules: Modules, key: Key, nodes: list[Value]) -> Box:
    _, is_joining, name = key
    if is_joining:
        calls_of = {node: enclosing(modules.makers.get(node)) for node in nodes}
        titles = {v: next((c.title for c in calls_of[v] if not c.kind), "") for v in nodes}
        functions = [*filter(None, dict.fromkeys(titles.values()))]
        what = ", ".join(functions + tally([v for v in nodes if not titles[v]]))
        if any(root in nodes for root in view.roots):
            return view.folded(nodes, plain(name) or what)
        text = f"in {plain(name)}: {what}" if name else what
        return Box([[Cell(text, "faint")]], "folded", nodes)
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

"""The figure that every textbook has: round neurons in columns, with the weights on the wires."""

from collections.abc import Sequence
from functools import lru_cache, partial

from engine import Value
from engine.calls import Call, record_on
from engine.formatting import abridged
from engine.printing.maths import function_symbol, variable
from engine.printing.unicode import as_line
from nn.record.layers import LayerRecord, Unit
from viz.levels.network import Network
from viz.scene import LINE, Box, Cell, Link, Role, Scene, text_width

MOST_NEURONS, MOST_LAYERS = 8, 6
MOST_WRITTEN = 16  # weights of a layer; more become lines of different thickness
Wire = tuple[tuple[float, float], tuple[float, float]]
WIRE = 160  # points between two columns


def scene(network: Network) -> Scene | None:
    """None unless the graph is one example through a small stack of layers."""
    layers = network.layers
    if not layers or network.examples > 1 or any(network.between[:-1]):
        return None
    columns = [list(layers[0].units[0].inputs), *([u.a for u in layer.units] for layer in layers)]
    for before, layer in zip(columns, layers, strict=False):
        if any(list(u.inputs) != before or network.calls[u] > 1 for u in layer.units):
            return None
    if len(layers) > MOST_LAYERS or max(map(len, columns)) > MOST_NEURONS:
        return None
    return _Figure(network, columns).scene


def _name(symbol: str, layer: int | None, j: int, size: int) -> str:
    return as_line(variable(symbol, layer, (j,) * (size > 1)))


def _height(wire: Wire, x: float) -> float:
    (x0, y0), (x1, y1) = wire
    return y0 + (y1 - y0) * (x - x0) / (x1 - x0)


def _clearance(wires: Sequence[Wire], i: int, half: float, x: float) -> float:
    """How far a label at x on wire i is from the other wires. The middle is best, if it is free."""
    y, middle = _height(wires[i], x), (wires[i][0][0] + wires[i][1][0]) / 2
    others = (wire for j, wire in enumerate(wires) if j != i)
    spans = (sorted(_height(wire, x + side) - y for side in (-half, half)) for wire in others)
    return min([LINE, *(max(low, -high) for low, high in spans)]) - abs(x - middle) / 100


@lru_cache(maxsize=256)  # the copies of a worksheet share their wires
def _best_place(wires: tuple[Wire, ...], i: int, half: float, first: float, last: float) -> float:
    places = [first + (last - first) * k / 20 for k in range(21)]
    return max(places, key=partial(_clearance, wires, i, half))


class _Figure:
    def __init__(self, network: Network, columns: list[list[Value]]) -> None:
        self.network, self.view = network, network.view
        self.rest = [node for group in network.between[-1] for node in group.nodes]
        self.outputs = self.view.outputs or self._softmax(columns[-1]) or columns[-1]
        self.is_bare = self.view.is_question and not self.view.values  # names, and no numbers
        self.has_head = self.outputs != columns[-1]
        circles = [[self._input(x) for x in columns[0]]]
        circles += [
            [self._neuron(layer, j) for j in range(len(layer.neurons))] for layer in network.layers
        ]
        self.boxes = [box for column in circles for box in column]
        self.links: list[Link] = []
        self._place(circles)
        for n, layer in enumerate(network.layers):
            self._wire(circles[n], circles[n + 1], layer.units)
        self._add_loss(circles[-1])
        self.scene = Scene("neuron", self.boxes, self.links, has_legend=False)

    def _width(self, cell: Cell) -> float:
        return max(text_width(cell), self.view.widest.get(cell.slot, 0))

    def _softmax(self, scores: list[Value]) -> list[Value]:
        calls = ((node, record_on(node)) for node in self.rest)
        found = [v for v, call in calls if isinstance(call, Call) and call.title == "softmax"]
        found.sort(key=lambda v: getattr(v.label, "indices", ()))
        is_whole = len(found) == len(scores) and all(hasattr(v.label, "indices") for v in found)
        return found if is_whole else []

    def _input(self, x: Value) -> Box:
        rows = [[Cell(self.view.name(x) if x in self.view.names else "", "title")]]
        rows += [] if self.view.architecture or self.is_bare else [[self.view.value(x)]]
        return Box(rows, "input", [x], is_round=True)

    def _neuron(self, layer: LayerRecord, j: int) -> Box:
        view, unit, size = self.view, layer.units[j], len(layer.neurons)
        is_last = layer is self.network.layers[-1]
        a = self.outputs[j] if is_last else unit.a
        shown = [("b", unit.bias), ("z", unit.z), ("yhat" if is_last else "a", a)]
        rows = [
            [Cell(f"{_name(symbol, None, j, size)} =", "plain"), view.value(node)]
            for symbol, node in shown[: 1 if view.architecture or view.is_question else 3]
            if node
        ]
        if view.is_question:
            rows = [[Cell(_name(shown[2][0], None, j, size), "title")]]
            rows += (
                [[Cell(f"b = {view.value(unit.bias).text}", "value")]]
                if unit.bias and not self.is_bare
                else []
            )
        role: Role = "off" if self.network.is_off(unit) else "inner"
        nodes = [*self.network.nodes_of[unit], a]
        return Box(rows or [[Cell("")]], role, nodes, is_round=True)

    def _place(self, circles: list[list[Box]]) -> None:
        """Each column has a heading, and each neuron has its delta under it."""
        neurons = [box for column in circles[1:] for box in column]
        width = max(sum(map(self._width, row)) for box in neurons for row in box.rows)
        has_deltas = not (self.view.architecture or self.view.is_question)
        across = width + 12 if self.view.is_question else max(width * 0.9 + 22, 82)
        across, least, wire = (36, 36, 80) if self.is_bare else (across, 52, WIRE)
        pitch = across + 8 + LINE * (not self.view.is_question)
        top = (max(map(len, circles)) - 1) / 2 * pitch + across / 2 + LINE
        self.right = 0.0
        for n, column in enumerate(circles):
            size = (
                across if n else max(least, *(self._width(box.rows[-1][0]) + 18 for box in column))
            )
            x = self.right + (wire if n else 0) + size / 2
            self.right = x + size / 2
            self._text([Cell(self._heading(n), "title")], (x, top))
            for j, box in enumerate(column):
                y = ((len(column) - 1) / 2 - j) * pitch
                box.position, box.width = (x, y), size
                if n and has_deltas:
                    z = self.network.layers[n - 1].units[j].z
                    name = Cell(f"{_name('delta', None, j, len(column))} =", "gradient")
                    self._text([name, self.view.gradient(z)], (x, y - size / 2 - LINE / 2 - 1))

    def _heading(self, n: int) -> str:
        if not n:
            return "Input"
        kind = self.network.layers[n - 1].activation
        if self.has_head and n == len(self.network.layers):
            kind = "softmax" if len(self.outputs[0]._prev) > 1 else "sigmoid"
        return f"Layer {n}: {function_symbol(kind).text}"

    def _text(self, cells: list[Cell], position: tuple[float, float]) -> None:
        self.boxes.append(Box([cells], "text", [], position))

    def _wire(self, sources: list[Box], targets: list[Box], units: list[Unit]) -> None:
        wires = [
            (source, target, unit, w)
            for target, unit in zip(targets, units, strict=True)
            for source, w in zip(sources, unit.weights, strict=True)
        ]
        largest = max(abs(self.view.data(w)) for *_, w in wires) or 1.0
        ends = [(s.position or (0, 0), t.position or (0, 0)) for s, t, *_ in wires]
        half = max(self._width(self.view.value(w)) for *_, w in wires) / 2
        first = ends[0][0][0] + sources[0].width / 2 + 10 + half
        last = ends[0][1][0] - targets[0].width / 2 - 14 - half
        for i, (source, target, unit, w) in enumerate(wires):
            link = Link(source, target, unit.z, faded="off" in (source.role, target.role))
            if self.is_bare or (self.view.is_question and len(wires) > MOST_WRITTEN):
                link.arrow = False
            elif len(wires) > MOST_WRITTEN:
                link.weight, link.arrow = max(-1.0, min(1.0, self.view.data(w) / largest)), False
            else:
                x = _best_place(tuple(ends), i, half, first, last)
                self._text([self.view.value(w)], (x, _height(ends[i], x)))
            self.links.append(link)

    def _add_loss(self, outputs: list[Box]) -> None:
        view = self.view
        roots = [root for root in view.roots if root in self.rest and root not in self.outputs]
        if not roots:
            return
        leaves = (v for node in self.rest for v in node._prev if view.role(v) == "input")
        targets = view.targets or [v for v in dict.fromkeys(leaves) if v in view.names]
        shown = abridged([*targets, *roots], 7, None)
        rows = [[Cell(f"{view.name(v)} ="), view.value(v)] if v else [Cell("⋮")] for v in shown]
        if view.is_question:
            rows = [*rows[: 0 if self.is_bare else -1], [Cell(view.name(roots[-1]), "title")]]
        box = Box(rows, "result", [v for v in self.rest if v not in self.outputs])
        box.position = self.right + 26 + box.size()[0] / 2, 0
        self.boxes.append(box)
        self.links += [Link(output, box, roots[0]) for output in outputs]

"""A model's shapes, parameters and multiplications, counted on the graph of one real pass."""

from heapq import merge
from typing import Any, NamedTuple

from engine import Value, ops
from engine.calls import Call, Modules, name_of, record_on
from engine.graph import forward_order, rule_of
from engine.support.formatting import Printable, plain, table
from engine.symbolic import partial_formula
from nn.record.layers import LayerRecord, any_pass
from nn.support.inputs import flattened


class Summary(Printable):
    """`parameters`, and the multiplications of one example's `forward` and `backward` pass."""

    def __init__(self, model: Any, nin: int | None = None) -> None:
        out, layers = any_pass(model, nin)
        nodes = forward_order(flattened(out))
        costs = {node: multiplications(node) for node in nodes if node._prev}
        self.parameters = len(model.parameters())
        self.forward = sum(forward for forward, _ in costs.values())
        self.backward = sum(backward for _, backward in costs.values())
        self.layer_parameters: list[int] = []
        self._rows = [["layer", "W", "activation", "parameters", "forward", "backward"]]
        rest = [self.parameters, self.forward, self.backward]
        seen: set[Value] = set()
        for words, params, inside, is_layer in _parts(nodes, layers):
            counts = [len(params - seen), *(sum(costs[v][i] for v in inside) for i in (0, 1))]
            seen |= params
            rest = [left - used for left, used in zip(rest, counts, strict=True)]
            if is_layer:
                self.layer_parameters.append(counts[0])
            self._add_row(words, counts)
        if any(n > 0 for n in rest):
            self._add_row(["other", "", ""], rest)
        self._add_row(["total", "", ""], [self.parameters, self.forward, self.backward])

    def _add_row(self, words: list[str], counts: list[int]) -> None:
        self._rows.append([*words, *(f"{n:,}" for n in counts)])

    def lines(self) -> list[str]:
        note = "forward and backward count the multiplications for one example."
        return [*table(self._rows, right=[3, 4, 5]), note]


class _Part(NamedTuple):
    words: list[str]
    params: set[Value]
    nodes: list[Value]
    is_layer: bool


def _parts(nodes: list[Value], layers: list[LayerRecord]) -> list[_Part]:
    """The layers, and the other modules that hold parameters and call no module."""
    modules = Modules(nodes)
    parts = []
    for layer in layers:
        records = {record_on(unit.a) for calls in layer.neurons for unit in calls}
        inside = [node for node, maker in modules.makers.items() if maker in records]
        shape = f"{len(layer.neurons)} x {len(layer.units[0].weights)}"
        parts.append(
            _Part([layer.name, shape, layer.activation], {*layer.parameters}, inside, True)
        )
    in_layers = {node for part in parts for node in part.nodes}
    others = dict[str, _Part]()
    for node in (node for node in nodes if node not in in_layers):
        call = modules.innermost(node)
        if isinstance(call, Call) and call.leaves:
            name = name_of(call)
            if name not in others:
                others[name] = _Part([plain(name), "", ""], set(call.leaves), [], False)
            others[name].nodes.append(node)
    place = {node: i for i, node in enumerate(nodes)}

    def first_place(part: _Part) -> int:
        return min((place[node] for node in part.nodes), default=0)

    return list(merge(parts, others.values(), key=first_place))


def multiplications(node: Value) -> tuple[int, int]:
    """How many multiplications a node costs in the forward and in the backward pass.

    Forward, a quotient counts too. Backward, upstream * local counts unless local is a constant.
    """
    op = rule_of(node)
    if op is ops.weighted_sum:
        return len(node._prev) // 2, len(node._prev) - 1
    fixed = [op and isinstance(partial_formula(op, i), float) for i in range(len(node._prev))]
    return int(op in (ops.mul, ops.div)), sum(not is_fixed for is_fixed in fixed)

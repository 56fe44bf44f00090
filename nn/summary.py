"""A model's shapes, parameters and multiplications, counted on the graph of one real pass."""

from typing import Any

from engine import Value, ops
from engine.calls import makers, record_on
from engine.formatting import Printable, table
from engine.graph import forward_order, rule_of
from engine.symbolic import partial_formula
from nn.inputs import as_list
from nn.record.layers import any_input, one_pass


class Summary(Printable):
    """`parameters`, and the multiplications of one example's `forward` and `backward` pass."""

    def __init__(self, model: Any, nin: int | None = None) -> None:
        out, layers = one_pass(model, any_input(model, nin))
        nodes = forward_order(as_list(out))
        costs = {node: multiplications(node) for node in nodes if node._prev}
        made_by = makers(nodes)
        self.parameters = len(model.parameters())
        self.forward, self.backward = (sum(cost[i] for cost in costs.values()) for i in (0, 1))
        self.layer_parameters: list[int] = []
        self._rows = [["layer", "W", "activation", "parameters", "forward", "backward"]]
        rest = [self.parameters, self.forward, self.backward]
        seen: set[Value] = set()
        for layer in layers:
            params = set(layer.parameters) - seen
            seen |= params
            firings = {record_on(unit.a) for calls in layer.neurons for unit in calls}
            inside = [costs[node] for node, maker in made_by.items() if maker in firings]
            counts = [len(params), *(sum(cost[i] for cost in inside) for i in (0, 1))]
            rest = [left - used for left, used in zip(rest, counts, strict=True)]
            self.layer_parameters.append(len(params))
            shape = f"{len(layer.neurons)} x {len(layer.units[0].weights)}"
            self._add_row([layer.name, shape, layer.activation], counts)
        if any(n > 0 for n in rest):
            self._add_row(["other", "", ""], rest)
        self._add_row(["total", "", ""], [self.parameters, self.forward, self.backward])

    def _add_row(self, words: list[str], counts: list[int]) -> None:
        self._rows.append([*words, *(f"{n:,}" for n in counts)])

    def lines(self) -> list[str]:
        note = "forward and backward count the multiplications for one example."
        return [*table(self._rows, right=[3, 4, 5]), note]


def multiplications(node: Value) -> tuple[int, int]:
    """Forward: products and quotients. Backward: each upstream * local where local is not fixed."""
    op = rule_of(node)
    if op is ops.weighted_sum:
        return len(node._prev) // 2, len(node._prev) - 1
    fixed = [op and isinstance(partial_formula(op, i), float) for i in range(len(node._prev))]
    return int(op in (ops.mul, ops.div)), sum(not is_fixed for is_fixed in fixed)

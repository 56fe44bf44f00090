"""A model's shapes, parameters and multiplications, counted on the graph of one real pass."""

from engine import Value, ops
from engine.formula import partial_formula
from engine.graph import forward_order, rule_of
from engine.text import Printable, table
from nn.blocks import likely_input_size
from nn.module import Module, as_list, check_count
from nn.recording import in_mode, watch


class Summary(Printable):
    """`parameters`, and the multiplications of one example's `forward` and `backward` pass."""

    def __init__(self, model: Module, nin: int | None = None) -> None:
        with in_mode(model, training=False):
            size = likely_input_size(model) if nin is None else check_count("nin", nin)
            out, layers = watch(model, as_list([0.5 + i / size for i in range(size)]))
        costs = {node: multiplications(node) for node in forward_order(as_list(out)) if node._prev}
        self.parameters = len(model.parameters())
        self.forward, self.backward = (sum(cost[i] for cost in costs.values()) for i in (0, 1))
        self.layer_parameters: list[int] = []
        self._rows = [["layer", "W", "activation", "parameters", "forward", "backward"]]
        rest = [self.parameters, self.forward, self.backward]
        seen: set[Value] = set()
        for number, layer in enumerate(layers, 1):
            params = {p for firing in layer for p in firing.neuron.parameters()} - seen
            seen |= params
            nodes = _between([firing.a for firing in layer], layer[0].inputs)
            counts = [len(params), *(sum(multiplications(v)[i] for v in nodes) for i in (0, 1))]
            rest = [left - used for left, used in zip(rest, counts, strict=True)]
            self.layer_parameters.append(len(params))
            shape = f"{len(layer)} x {len(layer[0].inputs)}"
            self._add_row([str(number), shape, layer[0].neuron.kind], counts)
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


def _between(outputs: list[Value], inputs: list[Value]) -> set[Value]:
    nodes, stack, stop = set(), list(outputs), set(inputs)
    while stack:
        node = stack.pop()
        if node._prev and node not in nodes and node not in stop:
            nodes.add(node)
            stack += node._prev
    return nodes

"""One example through a plain stack of layers: the nodes and numbers of a worked solution."""

import math
from dataclasses import dataclass
from typing import Any

from engine import Value, ops
from engine.calls import Call, record_on
from engine.explain.names import Name
from engine.graph import Input, gradients, local_slopes, rule_of
from engine.value import topological_order
from nn.activations import softmax
from nn.inputs import as_list, bare_if_single
from nn.losses import BUILT_IN, Loss, bce_with_logits, check_head, cross_entropy
from nn.module import Module
from nn.record.layers import LayerRecord, one_pass
from nn.targets import check_targets_of


@dataclass
class StackPass:
    """`head` is "softmax" or "sigmoid" if that comes after the last layer, also inside the loss."""

    x: list[Value]
    y: list[Value]
    layers: list[LayerRecord]
    head: str
    yhat: list[Value]
    L: Value
    grads: dict[Value, float]

    def numbers(self) -> dict[str, Any]:
        """By the names of `worked(...).values`. Those of parameters are for this example alone."""
        found: dict[str, Any] = {"x": _data(self.x), "y": _data(self.y)}
        for n, layer in enumerate(self.layers, 1):
            zs, outputs = [u.z for u in layer.units], [u.a for u in layer.units]
            outputs = self.yhat if n == len(self.layers) else outputs
            found[f"W{n}"] = [_data(unit.weights) for unit in layer.units]
            found[f"b{n}"] = _data([unit.bias for unit in layer.units])
            found[f"z{n}"] = _data(zs)
            if n < len(self.layers) or self.head != "softmax":
                found[f"slope{n}"] = [slope(a, z) for z, a in zip(zs, outputs, strict=True)]
            found[f"a{n}"] = _data(outputs)
        found |= {"yhat": _data(self.yhat), "L": self.L.data, "dyhat": self._dyhat()}
        for n, layer in reversed(list(enumerate(self.layers, 1))):
            if n < len(self.layers):
                found[f"da{n}"] = self._grads([unit.a for unit in layer.units])
            found[f"delta{n}"] = self._grads([unit.z for unit in layer.units])
            found[f"dW{n}"] = [self._grads(unit.weights) for unit in layer.units]
            found[f"db{n}"] = self._grads([unit.bias for unit in layer.units])
        return found

    def _grads(self, nodes: Any) -> list[float]:
        return [self.grads.get(node, 0.0) + 0.0 for node in nodes]

    @property
    def loss_applies_head(self) -> bool:
        return bool(self.head) and self.grads.keys().isdisjoint(self.yhat)

    def _dyhat(self) -> list[float]:
        """A loss that takes logits never computes the probabilities, so they have no gradient."""
        if not self.loss_applies_head:
            return self._grads(self.yhat)
        pairs = list(zip(_data(self.yhat), _data(self.y), strict=True))
        if self.head == "softmax":
            return [_quotient(-y, p) for p, y in pairs]
        return [(_quotient(1 - y, 1 - p) - _quotient(y, p)) / len(pairs) for p, y in pairs]


def _data(nodes: Any) -> list[float]:
    return [node.data + 0.0 for node in nodes]


def slope(a: Value, z: Value) -> float:
    """da/dz, from the nodes between the two alone."""
    between = topological_order([a], lambda node: () if node is z else node._prev)
    rates = {z: 1.0}
    for node in (v for v in between if v is not z and not rates.keys().isdisjoint(v._prev)):
        pairs = zip(node._prev, local_slopes(node), strict=True)
        rates[node] = sum(local * rates[child] for child, local in pairs if child in rates)
    return rates.get(a, 0.0) + 0.0


def _quotient(a: float, b: float) -> float:
    return a / b if b else math.copysign(math.inf, a) if a else 0.0


def run_stack(model: Module, x: list[float], y: list[float], loss: Loss) -> StackPass:
    xs = as_list(x)
    output, layers = one_pass(model, xs)
    outputs = as_list(output)
    head = _head(model, xs, layers, outputs)
    check_head(loss, outputs)
    check_targets_of(loss, len(outputs), y)
    if loss is cross_entropy and len(y) == 1:
        y = [float(k == y[0]) for k in range(len(outputs))]
    ys: list[Value] = [
        Input(t, label=Name("y", None, (j,) * (len(y) > 1))) for j, t in enumerate(y)
    ]
    plain = bare_if_single([int(t) if t.is_integer() else t for t in y])  # type: ignore[misc]
    total = loss(output, bare_if_single(ys) if loss in BUILT_IN else plain)
    if not isinstance(total, Value):
        raise TypeError(f"a loss must return one Value, not a {type(total).__name__}")
    if loss is cross_entropy:
        head, outputs = "softmax", softmax(outputs)
    elif loss is bce_with_logits and layers[-1].activation == "linear":
        head, outputs = "sigmoid", [z.sigmoid() for z in outputs]
    if head == "softmax" and layers[-1].activation != "linear":
        raise _not_a_stack("its last layer has an activation before the softmax")
    total.label = total.label or "L"
    return StackPass(xs, ys, layers, head, outputs, total, gradients(total))


def _head(model: Module, xs: list[Value], layers: list[LayerRecord], outputs: list[Value]) -> str:
    """Check that it is a stack, and return "softmax" if it ends in one."""
    for layer in layers:
        if any(len(calls) > 1 or calls[0].inputs != xs for calls in layer.neurons):
            raise _not_a_stack(f"layer {layer.name} does not simply read the layer before it")
        xs = [unit.a for unit in layer.units]
    used = [p for layer in layers for unit in layer.units for p in unit.parameters]
    if not layers or len(set(used)) < len(used) or not set(model.parameters()) <= set(used):
        raise _not_a_stack("its parameters are not one weight matrix and one bias for each layer")
    call = record_on(outputs[0])
    is_softmax = isinstance(call, Call) and call.title == "softmax" and list(call.inputs) == xs
    if is_softmax and len(outputs) == len(xs) and rule_of(outputs[0]) is ops.div:
        return "softmax"
    if outputs != xs:
        raise _not_a_stack("its output is not that of its last layer")
    return ""


def _not_a_stack(cause: str) -> ValueError:
    return ValueError(
        f"the matrix form needs a plain stack of layers, such as an MLP, but {cause}. "
        "Use walk(loss) to step through any graph"
    )

"""One forward and backward pass, read back in a textbook's notation: W, b, z, a, delta, dW, db."""

from dataclasses import dataclass

from engine import Value
from engine.graph import gradients
from engine.text import DIGITS, Printable, abridged, checked_digits, number, table
from nn.losses import Loss, half_squared_error
from nn.module import Inputs, Module, as_list
from nn.recording import Firing, in_mode, watch


@dataclass(frozen=True)
class LayerPass:
    """z = W a_before + b and a = activation(z); delta is dL/dz, dW is dL/dW and db is dL/db."""

    activation: str
    W: list[list[float]]
    b: list[float]
    z: list[float]
    a: list[float]
    delta: list[float]
    dW: list[list[float]]
    db: list[float]


@dataclass(frozen=True, repr=False)
class Pass(Printable):
    layers: list[LayerPass]
    output: list[float]
    loss: float
    digits: int = DIGITS

    def lines(self) -> list[str]:
        lines = []
        for n, layer in enumerate(self.layers, 1):
            headings = [f"{name}{n}[j]" for name in ("W", "b", "z", "a", "delta", "dW", "db")]
            columns = [self._matrix(layer.W), *map(self._column, (layer.b, layer.z, layer.a))]
            columns += [self._column(layer.delta), self._matrix(layer.dW), self._column(layer.db)]
            rows = [[str(j), *cells] for j, cells in enumerate(zip(*columns, strict=True))]
            body = table([["j", *headings], *abridged(rows, 17, ["..."])], right=range(8))
            lines += [f"Layer {n} ({layer.activation})", *(f"  {line}" for line in body)]
        output = ", ".join(abridged(self._column(self.output), 11, "..."))
        return [*lines, f"yhat = {output}   L = {number(self.loss, self.digits)}"]

    def _column(self, numbers: list[float]) -> list[str]:
        return [number(x, self.digits) for x in numbers]

    def _matrix(self, matrix: list[list[float]]) -> list[str]:
        rows = [abridged(self._column(row), 4, "...") for row in matrix]
        return [f"[{line}]" for line in table(rows, right=range(4))]


def read_pass(
    model: Module, x: Inputs, y: Inputs, *, loss: Loss = half_squared_error, digits: int = DIGITS
) -> Pass:
    """Run one example with dropout off, and list each layer's numbers. No `.grad` changes."""
    with in_mode(model, training=False):
        out, layers = watch(model, as_list(x))
    total = loss(out, y)
    grads = gradients(total)
    outputs = [v.data for v in as_list(out)]
    read = [_read_layer(layer, grads) for layer in layers]
    return Pass(read, outputs, total.data, checked_digits(digits))


def _read_layer(layer: list[Firing], grads: dict[Value, float]) -> LayerPass:
    neurons = [firing.neuron for firing in layer]
    return LayerPass(
        activation=neurons[0].kind,
        W=[[w.data for w in neuron.w] for neuron in neurons],
        b=[neuron.b.data for neuron in neurons],
        z=[firing.z.data for firing in layer],
        a=[firing.a.data for firing in layer],
        delta=[grads.get(firing.z, 0.0) for firing in layer],
        dW=[[grads.get(w, 0.0) for w in neuron.w] for neuron in neurons],
        db=[grads.get(neuron.b, 0.0) for neuron in neurons],
    )

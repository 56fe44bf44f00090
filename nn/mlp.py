"""Neuron, Layer and MLP: z = W a + b, then a = activation(z), layer after layer."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, Self

from engine import Value, dot
from nn.activations import ACTIVATIONS, Activation, activation_name, checked_activation, softmax
from nn.dropout import Dropout
from nn.init import Init, Seed, generator, initial_weights
from nn.module import Inputs, Module, Outputs, Parameter, as_list, bare_if_single, check_count
from nn.recording import Firing, firings


class Neuron(Module):
    """activation(w . x + b). With `expand=True` each product and sum is a node of its own."""

    activation: Activation = "relu"
    expand = False
    labels = ("", "")  # for the weighted sum and for the output

    def __init__(
        self,
        nin: int,
        nonlin: bool = True,
        *,
        activation: Activation = "relu",
        init: Init = "uniform",
        seed: Seed = None,
        expand: bool = False,
        fan_out: int = 1,
    ) -> None:
        weights = initial_weights(init, check_count("nin", nin), fan_out, seed)
        self.w = [Parameter(w, label=f"w[{i}]") for i, w in enumerate(weights)]
        self.b = Parameter(0.0, label="b")
        self.activation = checked_activation(activation)
        self.nonlin = nonlin and self.activation != "linear"
        self.expand = expand

    def __call__(self, x: Inputs) -> Value:
        return self._fire(as_list(x))

    def _fire(self, xs: list[Value]) -> Value:
        if len(xs) != len(self.w):
            raise ValueError(
                f"this neuron takes {len(self.w)} input(s) but got {len(xs)}: "
                "pass one example at a time, with one number for each weight"
            )
        if self.expand:
            z = sum((w * x for w, x in zip(self.w, xs, strict=True)), self.b)
        else:
            z = dot(self.w, xs, self.b)
        f = self.activation if self.nonlin else "linear"
        a = ACTIVATIONS[f](z) if isinstance(f, str) else f(z)
        if not isinstance(a, Value):
            raise TypeError(f"an activation must return a Value, as z.relu() does, not {a!r}")
        z.label, a.label = self.labels
        if (log := firings.get()) is not None:
            log.append(Firing(self, xs, z, a))
        return a

    @property
    def kind(self) -> str:
        """The name of the activation in use."""
        return activation_name(self.activation) if self.nonlin else "linear"

    def parameters(self) -> list[Value]:
        if type(self) is Neuron:  # training loops ask at every step, so skip the search
            return [*self.w, self.b]
        return super().parameters()

    def __repr__(self) -> str:
        title = self.kind.title().replace("_", "").replace("Relu", "ReLU")
        return f"{title}Neuron({len(self.w)})"


class Layer(Module):
    """nout neurons that read the same inputs. Other keywords are those of Neuron."""

    def __init__(self, nin: int, nout: int, *, seed: Seed = None, **options: Any) -> None:
        source = generator(seed)
        count = check_count("nout", nout)
        self.neurons = [Neuron(nin, seed=source, fan_out=count, **options) for _ in range(count)]
        self.name_parts("")

    def name_parts(self, number: int | str, output: str = "") -> None:
        """Label everything after its place: W1[j][i], b1[j], z1[j] and a1[j] in layer 1."""
        for j, neuron in enumerate(self.neurons):
            for i, w in enumerate(neuron.w):
                w.label = f"W{number}[{j}][{i}]"
            neuron.b.label = f"b{number}[{j}]"
            index = f"[{j}]" if len(self.neurons) > 1 else ""
            out = output or f"{'a' if neuron.nonlin else 'z'}{number}"
            neuron.labels = (f"z{number}{index}", out + index)

    def __call__(self, x: Inputs) -> Outputs:
        xs = as_list(x)
        return bare_if_single([n._fire(xs) if type(n) is Neuron else n(xs) for n in self.neurons])

    def __repr__(self) -> str:
        return f"Layer of [{', '.join(map(str, self.neurons))}]"


class MLP(Module):
    """A stack of layers, of the sizes in nouts.

    `activation` is one for all hidden layers, or a list with one for each. `output` is the
    last layer's: "linear", "sigmoid", "softmax" or any activation. `dropout` is the share of
    hidden outputs that is dropped during training.
    """

    softmax = False
    dropout: Dropout | None = None

    def __init__(
        self,
        nin: int,
        nouts: Iterable[int],
        *,
        activation: Activation | Sequence[Activation] = "relu",
        output: Activation = "linear",
        init: Init = "uniform",
        dropout: float = 0.0,
        seed: Seed = None,
        expand: bool = False,
    ) -> None:
        sizes = [nin, *nouts] if isinstance(nouts, Iterable) else []
        if len(sizes) < 2:
            raise ValueError(f"nouts lists each layer's size, as in MLP(2, [4, 1]); got {nouts!r}")
        self.softmax = str(output).strip().lower() == "softmax"
        if self.softmax and sizes[-1] == 1:
            raise ValueError('softmax of one output is always 1: use output="sigmoid"')
        kinds = [*_per_layer(activation, len(sizes) - 2), "linear" if self.softmax else output]
        source = generator(seed)
        self.layers = [
            Layer(n, m, activation=kind, init=init, seed=source, expand=expand)
            for n, m, kind in zip(sizes, sizes[1:], kinds, strict=False)
        ]
        self.dropout = Dropout(dropout, seed=source) if dropout else None
        self.name_parts()

    def name_parts(self) -> None:
        for number, layer in enumerate(self.layers, 1):
            is_output = layer is self.layers[-1] and not self.softmax
            layer.name_parts(number, "yhat" if is_output else "")

    @classmethod
    def from_weights(
        cls,
        weights: Sequence[Sequence[Sequence[float]]],
        biases: Sequence[Sequence[float]],
        *,
        activation: Activation | Sequence[Activation] = "relu",
        output: Activation = "linear",
        expand: bool = False,
    ) -> Self:
        """Build a network from given numbers: weights[l][j][i] runs from input i to neuron j."""
        try:
            nin, nouts = len(weights[0][0]), [len(matrix) for matrix in weights]
            shapes = [[len(row) for row in matrix] for matrix in weights]
            bias_counts = [len(vector) for vector in biases]
        except (TypeError, IndexError):
            raise ValueError(
                "weights needs a matrix for each layer and biases a list for each layer, "
                "as in from_weights([[[1, 2]]], [[0]]) for one neuron"
            ) from None
        if bias_counts != nouts:
            raise ValueError(f"the layers have {nouts} neurons, but there are {bias_counts} biases")
        for number, (rows, n) in enumerate(zip(shapes, [nin, *nouts], strict=False), 1):
            if set(rows) != {n}:
                raise ValueError(
                    f"layer {number} has {n} input(s), so each row of its matrix needs {n} "
                    f"weight(s), but the rows have {rows}; a row holds one neuron's weights"
                )
        model = cls(nin, nouts, activation=activation, output=output, init=0.0, expand=expand)
        for layer, matrix, vector in zip(model.layers, weights, biases, strict=True):
            for neuron, row, b in zip(layer.neurons, matrix, vector, strict=True):
                for p, start in zip(neuron.parameters(), [*row, b], strict=True):
                    p.data = Value(start).data
        return model

    def __call__(self, x: Inputs) -> Outputs:
        for layer in self.layers[:-1]:
            x = self.dropout(layer(x)) if self.dropout else layer(x)
        out = self.layers[-1](x)
        return [p.named(f"yhat[{j}]") for j, p in enumerate(softmax(out))] if self.softmax else out

    def __repr__(self) -> str:
        extras = [str(self.dropout)] * bool(self.dropout) + ["softmax"] * self.softmax
        return " with ".join([f"MLP of [{', '.join(map(str, self.layers))}]", *extras])


def _per_layer(activation: Activation | Sequence[Activation], hidden: int) -> list[Activation]:
    if isinstance(activation, str) or not isinstance(activation, Sequence):
        return [checked_activation(activation)] * hidden
    if len(activation) != hidden:
        raise ValueError(
            f"there are {hidden} hidden layer(s) but {len(activation)} activation(s): "
            "list one for each hidden layer, and give the last layer's as output="
        )
    return list(activation)

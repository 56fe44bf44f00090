"""Labelling a layer's parts after their place: W1[j][i], b1[j], z1[j] and a1[j] in layer 1."""

from collections.abc import Iterator, Sequence
from typing import Any

from engine import Value
from engine.explain.names import Name


def parameter_names(layer: Any, number: int | None = None) -> Iterator[tuple[Name, Value]]:
    """Each parameter of a layer with its name: W[j][i] and b[j], or W2[j][i] in layer 2."""
    for j, neuron in enumerate(layer.neurons):
        yield from ((Name("W", number, (j, i)), w) for i, w in enumerate(neuron.w))
        yield Name("b", number, (j,)), neuron.b


def label_layer(layer: Any, number: int | None = None, *, is_output: bool = False) -> None:
    """Label a layer's parameters, and tell its neurons what to call their z and a."""
    for name, parameter in parameter_names(layer, number):
        parameter.label = name
    for j, neuron in enumerate(layer.neurons):
        index = (j,) if len(layer.neurons) > 1 else ()
        if is_output:
            output = Name("yhat", None, index)
        else:
            output = Name("a" if neuron.nonlin else "z", number, index)
        neuron.labels = Name("z", number, index), output


def label_network(layers: Sequence[Any], ends_in_softmax: bool) -> None:
    for number, layer in enumerate(layers, 1):
        label_layer(layer, number, is_output=number == len(layers) and not ends_in_softmax)

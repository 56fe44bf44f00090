"""Labelling a layer's parts after their place: W1[j][i], b1[j], z1[j] and a1[j] in layer 1."""

from collections.abc import Iterator, Sequence
from typing import Any

from engine import Value
from engine.explain.names import Name


def parameter_names(layer: Any, number: int | None = None) -> Iterator[tuple[Name, Value]]:
    for j, neuron in enumerate(layer.neurons):
        yield from ((Name("W", number, (j, i)), w) for i, w in enumerate(neuron.w))
        yield Name("b", number, (j,)), neuron.b


def label_layer(layer: Any, number: int | None = None, *, is_output: bool = False) -> None:
    for name, parameter in parameter_names(layer, number):
        parameter.label = name
    for j, neuron in enumerate(layer.neurons):
        index = (j,) if len(layer.neurons) > 1 else ()
        output = Name("a" if neuron.nonlin else "z", number, index)
        neuron.labels = Name("z", number, index), Name("yhat", None, index) if is_output else output


def label_network(layers: Sequence[Any], ends_in_softmax: bool) -> None:
    for number, layer in enumerate(layers, 1):
        label_layer(layer, number, is_output=number == len(layers) and not ends_in_softmax)

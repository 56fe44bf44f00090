"""Programs for micrograd. The recorded numbers and strings come from micrograd 0.1.0."""

import random

from pytest import approx

from engine import Value, walk
from nn import MLP, Layer, Neuron


def test_the_same_weights_after_the_same_seed():
    random.seed(1337)
    model = MLP(2, [2, 1])
    assert [p.data for p in model.parameters()] == [
        0.23550571390294128,
        0.06653114721000164,
        0,
        -0.26830328150124894,
        0.1715747078045431,
        0,
        -0.6686254326224383,
        0.6487474938152629,
        0,
    ]
    assert model([1.0, -2.0]).data == approx(-0.06849627567110135)


def test_printed_forms():
    assert repr(MLP(2, [2, 1])) == (
        "MLP of [Layer of [ReLUNeuron(2), ReLUNeuron(2)], Layer of [LinearNeuron(2)]]"
    )
    assert repr(Value(2.0)) == "Value(data=2.0, grad=0)"


def test_attributes_and_the_bare_value():
    layer = Layer(3, 1, nonlin=False)
    [neuron] = layer.neurons
    assert isinstance(neuron, Neuron) and not neuron.nonlin
    neuron.w, neuron.b = [Value(1), Value(2), Value(3)], Value(-20)
    assert layer([1, 1, 1]).data == -14
    assert layer.parameters() == [*neuron.w, neuron.b]


def test_reading_the_graph_and_stepping_by_hand():
    a, b = Value(2.0), Value(-3.0)
    e = a * b
    L = (e + 10).relu()
    assert (e._prev, e._op, L._op, (a**2)._op, a._op) == ((a, b), "*", "ReLU", "**2", "")
    L.grad = 1.0
    for node in (L, *L._prev, e, a):
        node._backward()
    assert (a.grad, b.grad) == (-3, 2)


def test_a_subclass_with_closures():
    class Mine(Value):
        def double(self):
            out = Mine(2 * self.data, (self,), "double")

            def _backward():
                self.grad += 2 * out.grad

            out._backward = _backward
            return out

    x = Mine(3)
    (x.double().double() * x).backward()
    assert x.grad == 24


def test_a_subclass_with_an_init_of_its_own():
    class Mine(Value):
        def __init__(self, data, _children=(), _op=""):
            self.data, self.grad, self._prev, self._op = data, 0, set(_children), _op
            self._backward = lambda: None

    x = Mine(3)
    y = Mine(6, (x,), "double")
    y._backward = lambda: setattr(x, "grad", x.grad + 2 * y.grad)
    L = y * y
    assert "dL/dx += 24" in str(walk(L).run())

"""Programs for micrograd. The recorded numbers and strings come from micrograd 0.1.0."""

import random

from pytest import approx

from engine import Value, walk
from nn import MLP, Layer, Neuron


def test_the_same_seed_gives_the_same_weights():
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


def test_a_model_and_a_value_print_as_in_micrograd():
    assert repr(MLP(2, [2, 1])) == (
        "MLP of [Layer of [ReLUNeuron(2), ReLUNeuron(2)], Layer of [LinearNeuron(2)]]"
    )
    assert repr(Value(2.0)) == "Value(data=2.0, grad=0)"


def test_a_layer_holds_its_neurons():
    [neuron] = Layer(3, 1, nonlin=False).neurons
    assert isinstance(neuron, Neuron)
    assert not neuron.nonlin


def test_a_layer_of_one_neuron_uses_assigned_weights_and_gives_a_bare_value():
    layer = Layer(3, 1, nonlin=False)
    [neuron] = layer.neurons
    neuron.w = [Value(1), Value(2), Value(3)]
    neuron.b = Value(-20)
    assert layer([1, 1, 1]).data == -14
    assert layer.parameters() == [*neuron.w, neuron.b]


def test_a_node_has_micrograds_prev_and_op():
    a, b = Value(2.0), Value(-3.0)
    e = a * b
    assert e._prev == (a, b)
    assert e._op == "*"
    assert (e + 10).relu()._op == "ReLU"
    assert (a**2)._op == "**2"
    assert a._op == ""


def test_each_nodes_backward_can_be_called_by_hand():
    a, b = Value(2.0), Value(-3.0)
    e = a * b
    L = (e + 10).relu()
    L.grad = 1.0
    for node in (L, *L._prev, e, a):
        node._backward()
    assert (a.grad, b.grad) == (-3, 2)


def test_a_subclass_may_add_operations_with_closures():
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


def test_a_subclass_with_an_init_of_its_own_can_be_walked():
    class Mine(Value):
        def __init__(self, data, _children=(), _op=""):
            self.data = data
            self.grad = 0
            self._prev = set(_children)
            self._op = _op
            self._backward = lambda: None

    x = Mine(3)
    y = Mine(6, (x,), "double")
    y._backward = lambda: setattr(x, "grad", x.grad + 2 * y.grad)
    L = y * y
    assert "dL/dx += 24" in str(walk(L).run())

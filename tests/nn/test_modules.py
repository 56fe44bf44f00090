import random

import numpy as np
import pytest
from pytest import approx
from support import data_of, two_two_one_model

from engine import Value, gradcheck
from nn import (
    MLP,
    SGD,
    Dropout,
    Layer,
    LayerNorm,
    Module,
    Neuron,
    Perceptron,
    Residual,
    Sequential,
    datasets,
    half_squared_error,
    predict,
    read_pass,
)  # fmt: skip


@pytest.mark.parametrize("expand", [False, True])
def test_two_two_one_in_textbook_notation(expand):
    model = two_two_one_model(expand=expand)
    result = read_pass(model, [0, 1], 0)
    first, second = result.layers
    found = [*first.z, *first.a, *second.z, *second.a, result.loss, *second.delta, *second.dW[0],
             *first.delta, *first.dW[0], *first.dW[1], *first.db]  # fmt: skip
    right = [-0.2, 0.6, 0.450166003, 0.645656306, 0.042288049, 0.510570437, 0.130341086,
             0.127585561, 0.057434682, 0.082376422, 0.022105679, -0.014594783,
             0, 0.022105679, 0, -0.014594783, 0.022105679, -0.014594783]  # fmt: skip
    assert found == approx(right, abs=1e-9)
    assert (first.W, first.b) == ([[0.5, -0.3], [0.2, 0.8]], [0.1, -0.2])
    assert "delta1[j]" in str(result) and not any(p.grad for p in model.parameters())
    half_squared_error(model([0, 1]), 0).backward()
    SGD(model.parameters(), 0.1).step()
    assert half_squared_error(model([0, 1]), 0).data == approx(0.127578885, abs=1e-9)


def test_a_neuron_is_one_dot_unless_expanded():
    assert Neuron(2)([1, 2])._prev[0]._op == "dot"
    assert Neuron(2, expand=True)([1, 2])._prev[0]._op == "+"


def test_parameters_are_named_after_their_place():
    labels = [p.label for p in MLP(1, [2, 1]).parameters()]
    assert labels == ["W1[0][0]", "b1[0]", "W1[1][0]", "b1[1]", "W2[0][0]", "W2[0][1]", "b2[0]"]


def test_shapes_that_work():
    assert len(MLP(3, [1, 2])([1, 2, 3])) == 2
    assert isinstance(MLP(2, (2, 1))(np.array([1, 2])), Value)
    assert isinstance(MLP(1, [2, 1])(0.5), Value)


@pytest.mark.parametrize(
    ("act", "cause"),
    [
        (lambda: Neuron(3)([1, 2]), "3 input.* got 2"),
        (lambda: MLP(2, 3), r"\[4, 1\]"),
        (lambda: MLP(2, [0, 1]), "at least 1"),
        (lambda: MLP(2, [2, 1], activation="rellu"), "choose from"),
        (lambda: MLP(2, [2, 1], activation=["relu", "tanh"]), "1 hidden layer"),
        (lambda: MLP(2, [1], output="softmax"), "sigmoid"),
        (lambda: MLP(2, [1], init="big"), "glorot"),
        (lambda: MLP(2, [2, 1], dropout=1), "below 1"),
        (lambda: MLP.from_weights([[[1, 2]], [[1, 2]]], [[0], [0]]), "layer 2 has 1 input"),
        (lambda: Residual(Layer(2, 3))([1, 2]), "2 went in and 3 came out"),
        (lambda: LayerNorm(3)([1, 2]), "got 2"),
        (lambda: Perceptron(1).learn([1, 2], [0, 2]), "labels are 0 and 1"),
    ],
)
def test_bad_shapes_and_options(act, cause):
    with pytest.raises(ValueError, match=cause):
        act()


@pytest.mark.parametrize(
    ("activation", "right"),
    [("linear", -2), ("ReLU", 0), ("leaky_relu", -0.02), ("sigmoid", 0.119202922),
     ("tanh", -0.96402758), ("step", 0), (lambda z: z * z, 4), (["tanh"], -0.96402758)],
)  # fmt: skip
def test_activations(activation, right):
    model = MLP.from_weights([[[1]], [[1]]], [[0], [0]], activation=activation)
    assert model(-2).data == approx(right)


def test_a_softmax_head():
    model = MLP.from_weights([[[1], [2], [0]]], [[0, 0, 0]], output="softmax")
    assert [p.data for p in model(1)] == approx([0.2447, 0.6652, 0.0900], abs=5e-5)


@pytest.mark.parametrize(
    ("init", "variance"), [("uniform", 1 / 3), ("glorot", 2 / 300), ("he", 0.02)]
)
def test_initialisation(init, variance):
    weights = [w.data for n in Layer(100, 200, init=init, seed=0).neurons for w in n.w]
    assert np.var(weights) == approx(variance, rel=0.03)


def test_a_seed_repeats_and_leaves_the_global_generator_alone():
    before = random.getstate()
    a, b, c = (MLP(2, [3, 1], dropout=0.5, seed=seed) for seed in (1, 1, 2))
    assert a([1, 2]).data == b([1, 2]).data
    assert data_of(a) == data_of(b) != data_of(c)
    assert datasets.moons() == datasets.moons() != datasets.moons(seed=1)
    assert random.getstate() == before


def test_a_subclass_has_each_parameter_once():
    class Mine(Module):
        def __init__(self):
            self.layer, self.scale = Layer(1, 1), Value(2)
            self.parts = {"again": [self.layer, (self.scale, self)], "more": Value(3)}
            self.last_output = self.scale * 2

    mine = Mine()
    assert mine.parameters() == [*mine.layer.parameters(), mine.scale, mine.parts["more"]]


def test_parameters_take_in_a_part_that_is_no_module_and_leave_out_data():
    class Part:
        w = Value(2)

        def parameters(self):
            return [self.w]

    class Mine(Module):
        def __init__(self):
            self.part = Part()

        def __call__(self, x):
            self.last_input = x
            return self.part.w * x[0]

    predict(mine := Mine(), [1, 2])
    assert mine.parameters() == [Part.w]


def test_inverted_dropout():
    dropout = Dropout(0.25, seed=0)
    outs = [v.data for v in dropout([3.0] * 4000)]
    assert set(outs) == {0, 4} and np.mean(outs) == approx(3, rel=0.04)
    assert Sequential(dropout).eval()(3.0).data == 3 and not dropout.training


def test_layer_norm_and_residual():
    xs = np.array([1.0, 2.0, 6.0])
    assert [v.data for v in LayerNorm(3)(xs)] == approx((xs - 3) / np.sqrt(xs.var() + 1e-5))
    assert Residual(MLP.from_weights([[[2]]], [[1]]))(5).data == 16
    stack = Sequential(
        LayerNorm(3), Residual(Layer(3, 3, activation="tanh", seed=0)), MLP(3, [1], seed=0)
    )
    assert gradcheck(lambda *x: stack(x), *xs)
    assert stack.parameters()[-1].label == "b2[0]"


def test_the_perceptron_rule_and_its_mistake_bound():
    unit = Perceptron(2)
    assert unit.update([2, 3], 0) and not unit.update([2, 3], -1)
    assert (data_of(unit), unit.mistakes) == ([-2, -3, -1], 1)
    X = np.random.default_rng(0).uniform(-1, 1, (300, 2))
    distances = X @ [0.6, 0.8]
    X, y = X[abs(distances) > 0.05], np.sign(distances[abs(distances) > 0.05])
    unit = Perceptron(2, bias=False)
    assert 0 < unit.learn(X, y) <= 2 / 0.05**2 and unit.converged
    assert [unit(x).data for x in X] == list(y > 0)


def test_the_summary_counts():
    summary = MLP(10, [16, 8, 1]).summary()
    assert (summary.layer_parameters, summary.parameters) == ([176, 136, 9], 321)
    assert (summary.forward, summary.backward) == (160 + 128 + 8, 2 * 296 + 16 + 8)
    assert "16 x 10" in str(summary)


@pytest.mark.parametrize(
    "make", [datasets.moons, datasets.circles, datasets.spirals, datasets.blobs]
)
def test_data_sets_are_balanced(make):
    X, y = make(60)
    assert np.shape(X) == (60, 2) and len(set(np.bincount(y))) == 1

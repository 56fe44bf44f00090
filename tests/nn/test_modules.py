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
def test_the_forward_pass_of_two_two_one_gives_the_textbook_numbers(expand):
    result = read_pass(two_two_one_model(expand=expand), [0, 1], 0)
    first, second = result.layers
    assert first.W == [[0.5, -0.3], [0.2, 0.8]]
    assert first.b == [0.1, -0.2]
    assert first.z == approx([-0.2, 0.6], abs=1e-9)
    assert first.a == approx([0.450166003, 0.645656306], abs=1e-9)
    assert second.z == approx([0.042288049], abs=1e-9)
    assert second.a == approx([0.510570437], abs=1e-9)
    assert result.loss == approx(0.130341086, abs=1e-9)


@pytest.mark.parametrize("expand", [False, True])
def test_the_backward_pass_of_two_two_one_gives_the_textbook_numbers(expand):
    result = read_pass(two_two_one_model(expand=expand), [0, 1], 0)
    first, second = result.layers
    assert second.delta == approx([0.127585561], abs=1e-9)
    assert second.dW[0] == approx([0.057434682, 0.082376422], abs=1e-9)
    assert first.delta == approx([0.022105679, -0.014594783], abs=1e-9)
    assert first.dW[0] == approx([0, 0.022105679], abs=1e-9)
    assert first.dW[1] == approx([0, -0.014594783], abs=1e-9)
    assert first.db == approx([0.022105679, -0.014594783], abs=1e-9)
    assert "delta1[j]" in str(result)


@pytest.mark.parametrize("expand", [False, True])
def test_reading_a_pass_leaves_no_gradients_to_spoil_the_next_step(expand):
    model = two_two_one_model(expand=expand)
    read_pass(model, [0, 1], 0)
    assert not any(p.grad for p in model.parameters())

    half_squared_error(model([0, 1]), 0).backward()
    SGD(model.parameters(), 0.1).step()
    assert half_squared_error(model([0, 1]), 0).data == approx(0.127578885, abs=1e-9)


def test_a_neuron_is_one_dot_unless_expanded():
    assert Neuron(2)([1, 2])._prev[0]._op == "dot"
    assert Neuron(2, expand=True)([1, 2])._prev[0]._op == "+"


def test_parameters_are_named_after_their_place():
    labels = [p.label for p in MLP(1, [2, 1]).parameters()]
    assert labels == ["W1[0][0]", "b1[0]", "W1[1][0]", "b1[1]", "W2[0][0]", "W2[0][1]", "b2[0]"]


def test_a_hidden_layer_may_have_one_neuron():
    assert len(MLP(3, [1, 2])([1, 2, 3])) == 2


def test_sizes_may_be_a_tuple_and_inputs_an_array():
    assert isinstance(MLP(2, (2, 1))(np.array([1, 2])), Value)


def test_a_single_input_needs_no_list():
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
def test_a_bad_shape_or_option_names_the_cause(act, cause):
    with pytest.raises(ValueError, match=cause):
        act()


@pytest.mark.parametrize(
    ("activation", "right"),
    [("linear", -2), ("ReLU", 0), ("leaky_relu", -0.02), ("sigmoid", 0.119202922),
     ("tanh", -0.96402758), ("step", 0), (lambda z: z * z, 4), (["tanh"], -0.96402758)],
)  # fmt: skip
def test_each_activation_gives_its_value_at_minus_two(activation, right):
    model = MLP.from_weights([[[1]], [[1]]], [[0], [0]], activation=activation)
    assert model(-2).data == approx(right)


def test_a_softmax_head_turns_scores_into_probabilities():
    model = MLP.from_weights([[[1], [2], [0]]], [[0, 0, 0]], output="softmax")
    assert [p.data for p in model(1)] == approx([0.2447, 0.6652, 0.0900], abs=5e-5)


@pytest.mark.parametrize(
    ("init", "variance"), [("uniform", 1 / 3), ("glorot", 2 / 300), ("he", 0.02)]
)
def test_each_initialisation_has_its_variance(init, variance):
    """Glorot's is 2 / (inputs + outputs), and He's is 2 / inputs."""
    weights = [w.data for n in Layer(100, 200, init=init, seed=0).neurons for w in n.w]
    assert np.var(weights) == approx(variance, rel=0.03)


def test_a_seed_repeats_a_model_and_leaves_the_global_generator_alone():
    before = random.getstate()
    model, same, other = (MLP(2, [3, 1], dropout=0.5, seed=seed) for seed in (1, 1, 2))
    assert model([1, 2]).data == same([1, 2]).data
    assert data_of(model) == data_of(same)
    assert data_of(model) != data_of(other)
    assert random.getstate() == before


def test_a_seed_repeats_a_data_set_and_leaves_the_global_generator_alone():
    before = random.getstate()
    assert datasets.moons() == datasets.moons()
    assert datasets.moons() != datasets.moons(seed=1)
    assert random.getstate() == before


def test_a_subclass_has_each_parameter_once():
    class Mine(Module):
        def __init__(self):
            self.layer = Layer(1, 1)
            self.scale = Value(2)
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

    mine = Mine()
    predict(mine, [1, 2])
    assert mine.parameters() == [Part.w]


def test_dropout_scales_what_it_keeps_so_that_the_mean_stays():
    outs = [v.data for v in Dropout(0.25, seed=0)([3.0] * 4000)]
    assert set(outs) == {0, 3 / 0.75}
    assert np.mean(outs) == approx(3, rel=0.04)


def test_eval_turns_off_a_dropout_inside_a_stack():
    dropout = Dropout(0.25, seed=0)
    assert Sequential(dropout).eval()(3.0).data == 3
    assert not dropout.training


def test_layer_norm_takes_away_the_mean_and_divides_by_the_spread():
    xs = np.array([1.0, 2.0, 6.0])
    right = (xs - xs.mean()) / np.sqrt(xs.var() + 1e-5)
    assert [v.data for v in LayerNorm(3)(xs)] == approx(right)


def test_a_residual_block_adds_its_input():
    assert Residual(MLP.from_weights([[[2]]], [[1]]))(5).data == 5 + (2 * 5 + 1)


def three_blocks():
    residual = Residual(Layer(3, 3, activation="tanh", seed=0))
    return Sequential(LayerNorm(3), residual, MLP(3, [1], seed=0))


def test_gradients_through_layer_norm_and_a_residual_block_are_right():
    stack = three_blocks()
    assert gradcheck(lambda *x: stack(x), *np.array([1.0, 2.0, 6.0]))


def test_layers_are_numbered_through_a_whole_stack():
    assert three_blocks().parameters()[-1].label == "b2[0]"


def test_the_perceptron_moves_only_on_a_mistake():
    unit = Perceptron(2)
    assert unit.update([2, 3], 0)
    assert not unit.update([2, 3], -1)  # 0 and -1 name the same class
    assert data_of(unit) == [-2, -3, -1]
    assert unit.mistakes == 1


def test_the_perceptron_converges_within_its_mistake_bound():
    margin = 0.05
    points = np.random.default_rng(0).uniform(-1, 1, (300, 2))
    distances = points @ [0.6, 0.8]  # from a line through the origin
    is_clear = abs(distances) > margin
    X, y = points[is_clear], np.sign(distances[is_clear])

    unit = Perceptron(2, bias=False)
    mistakes = unit.learn(X, y)
    assert 0 < mistakes <= 2 / margin**2  # (radius / margin)**2, and the radius is sqrt(2)
    assert unit.converged
    assert [unit(x).data for x in X] == list(y > 0)


def test_the_summary_counts_parameters():
    summary = MLP(10, [16, 8, 1]).summary()
    assert summary.layer_parameters == [16 * 10 + 16, 8 * 16 + 8, 8 + 1]
    assert summary.parameters == 321
    assert "16 x 10" in str(summary)


def test_the_summary_counts_multiplications():
    summary = MLP(10, [16, 8, 1]).summary()
    weights = 16 * 10 + 8 * 16 + 8
    relus = 16 + 8
    assert summary.forward == weights
    assert summary.backward == 2 * weights + relus


@pytest.mark.parametrize(
    "make", [datasets.moons, datasets.circles, datasets.spirals, datasets.blobs]
)
def test_data_sets_are_balanced(make):
    X, y = make(60)
    assert np.shape(X) == (60, 2)
    class_sizes = np.bincount(y)
    assert len(set(class_sizes)) == 1

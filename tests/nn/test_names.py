"""A name that `named_parameters` prints finds that parameter in `why`, `nudge` and a walk."""

import pickle

import pytest

from chalkgrad import (
    MLP,
    Embedding,
    Layer,
    LayerNorm,
    Module,
    Neuron,
    Residual,
    Sequential,
    Value,
    mse,
    plot_surface,
    why,
)
from engine.explain.names import Names


class Own(Module):
    def __init__(self):
        self.heads = [Layer(2, 2, activation="tanh")]
        self.stack = Sequential(Layer(2, 2), MLP(2, [2, 1]))
        self.scale = Value(2.0)

    def __call__(self, x):
        return self.stack(self.heads[0](x)) * self.scale


MODELS = {
    "an MLP": (lambda: MLP(2, [2, 1]), [1, 2]),
    "a stack": (
        lambda: Sequential(Layer(2, 2), LayerNorm(2), Residual(MLP(2, [3, 2])), Layer(2, 1)),
        [1, 2],
    ),
    "an embedding": (lambda: Sequential(Embedding(1, 2), Layer(2, 1)), [0]),
    "a bare neuron in a stack": (lambda: Sequential(Layer(2, 2), Neuron(2)), [1, 2]),
    "a layer of a network": (lambda: MLP(2, [1, 1]).layers[0], [1, 2]),
    "a module of her own": (Own, [1, 2]),
}


@pytest.mark.parametrize("kind", MODELS)
def test_each_name_finds_its_parameter(kind):
    make, x = MODELS[kind]
    model = make()
    names = Names([model(x)])
    found = [names.find(name) for name, _ in model.named_parameters()]
    assert found == model.parameters()


def test_why_takes_the_name_of_a_weight_in_a_stack():
    model = Sequential(MLP.from_weights([[[3.0, 4.0]]], [[0.0]]))
    assert why(model([5.0, 7.0]), "steps[0].W1[0][1]").total == 7  # the input that it multiplies


def test_a_name_that_two_models_share_is_refused():
    first = Sequential(Layer(1, 1))
    second = Sequential(Layer(1, 1))
    with pytest.raises(ValueError, match="several models"):
        why(second(first([1.0])), "steps[0].W[0][0]")


def test_a_pickled_graph_offers_the_names_that_it_has():
    model = Sequential(Layer(1, 1))
    out = pickle.loads(pickle.dumps(model([1.0])))
    with pytest.raises(ValueError, match=r"try one of .*W1\[0\]\[0\].*run it again"):
        why(out, "steps[0].W[0][0]")


def test_a_surface_takes_the_names_of_a_walk_and_of_named_parameters():
    model = Sequential(Layer(1, 1, nonlin=False))
    ax = plot_surface(model, [[1]], [0], loss=mse, weights=["W1[0][0]", "steps[0].b[0]"])
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("W1[0][0]", "steps[0].b[0]")


def test_a_surface_refuses_two_names_for_one_parameter():
    model = Sequential(Layer(1, 1, nonlin=False))
    with pytest.raises(ValueError, match="twice"):
        plot_surface(model, [[1]], [0], loss=mse, weights=["b1[0]", "steps[0].b[0]"])

"""One record of a pass, which every table and picture reads."""

import copy
import gc
import pickle
import weakref

import pytest
from support import Attention, texts_in

from chalkgrad import (
    MLP,
    Layer,
    LayerNorm,
    Module,
    Neuron,
    Value,
    diagnose,
    draw,
    mse,
    read_pass,
    walk,
    why,
)
from engine.calls import enclosing, record_on
from engine.graph import forward_order

X = [i / 10 - 0.5 for i in range(12)]


class Net(Module):
    def __init__(self):
        self.attn = Attention()
        self.norm = LayerNorm(4)
        self.head = MLP(4, [1], seed=3)
        self.gains = {"out": [Value(2)]}

    def __call__(self, x):
        return self.gains["out"][0] * self.head(self.norm(self.attn(x)))


def test_a_layer_that_is_called_again_is_one_layer_named_by_its_path():
    layers = read_pass(Attention(), X, [0] * 4).layers
    assert [layer.name for layer in layers] == ["q", "k", "v"]
    for layer in layers:
        assert (len(layer.W), len(layer.W[0])) == (4, 4)
        assert layer.calls == 3  # once for each position


def test_a_layer_that_is_called_again_is_counted_once_in_the_summary():
    summary = Attention().summary(nin=12)
    assert summary.layer_parameters == [4 * 4 + 4] * 3
    assert "q      4 x 4" in str(summary)


def test_a_layer_that_is_called_again_is_diagnosed_once():
    report = diagnose(Attention(), [X], [[0] * 4], loss=mse)
    assert [layer.name for layer in report.layers] == ["q", "k", "v"]


def test_a_layer_that_is_called_again_is_drawn_once_and_not_as_a_batch():
    diagram = draw(mse(Attention()(X), [0] * 4))
    texts = texts_in(diagram.svg())
    assert {f"layer {name}: linear" for name in "qkv"} <= set(texts)
    assert texts.count("4 × 4") == 3
    assert not any("examples" in note for note in diagram.notes)


def test_a_layer_that_is_called_again_can_be_drawn_neuron_by_neuron():
    assert draw(mse(Attention()(X), [0] * 4), level="neuron").svg()


def test_a_weight_in_an_own_module_is_named_by_its_path_and_keeps_its_label():
    model = Net()
    w = model.attn.k.neurons[0].w[1]
    name = walk(mse(model(X), 1)).names[w]
    assert name == "attn.k.W[0][1]"
    assert (name.prefix, name.symbol, name.indices) == ("attn.k.", "W", (0, 1))
    assert w.label == "W[0][1]"


def test_each_kind_of_part_of_an_own_module_is_named_by_its_path():
    model = Net()
    names = walk(mse(model(X), 1)).names
    assert [names[p] for p in model.parameters()[-7:]] == [
        "norm.shift[3]", *(f"head.W1[0][{i}]" for i in range(4)), "head.b1[0]", "gains['out'][0]",
    ]  # fmt: skip


def test_why_takes_the_path_of_a_weight():
    model = Net()
    loss = mse(model(X), 1)
    assert why(loss, "attn.k.W[0][1]").total == why(loss, model.attn.k.neurons[0].w[1]).total


def test_a_label_finds_its_parameter_without_the_path():
    model = Net()
    names = walk(mse(model(X), 1)).names
    assert names.find("b1[0]") is model.head.layers[0].neurons[0].b


def test_a_call_knows_its_path_and_position():
    calls = {c for v in forward_order([Net()(X)]) for c in enclosing(record_on(v))}
    assert sorted(c.position for c in calls if c.path == "attn.q") == [0, 1, 2]
    assert {"", "attn", "norm", "head", "head.layers[0]"} < {c.path for c in calls}


class Doubled(MLP):
    def __call__(self, x):
        return 2 * super().__call__(x)


class Loose(Module):
    """Three neurons that are in no layer, and then one layer out of a network."""

    def __init__(self):
        self.units = [Neuron(2, seed=j) for j in range(3)]
        self.inner = Doubled(3, [2, 1])

    def __call__(self, x):
        return self.inner.layers[0]([unit(x) for unit in self.units])


def test_lone_neurons_are_read_as_one_layer():
    layers = read_pass(Loose(), [1, 2], [0, 0]).layers
    assert [len(layer.W) for layer in layers] == [3, 2]


def test_lone_neurons_and_parts_of_parts_are_named_by_their_paths():
    model = Loose()
    names = walk(sum(model([1, 2]))).names
    assert names[model.units[2].w[1]] == "units[2].w[1]"
    assert names[model.inner.layers[0].neurons[1].b] == "inner.layers[0].b1[1]"


def test_a_subclass_of_mlp_that_is_called_alone_has_the_names_of_an_mlp():
    network = Loose().inner
    names = walk(network([1, 2, 3])).names
    assert names[network.parameters()[0]] == "W1[0][0]"


def test_a_batch_is_still_folded_into_examples():
    model = Attention()
    loss = sum(mse(model([x * k for x in X]), [0] * 4) for k in (1, 2))
    assert any("2 examples" in note for note in draw(loss).notes)


@pytest.mark.parametrize(
    ("activation", "name"),
    [(lambda z: z * z.sigmoid(), "custom"), (lambda z: z if z > 0 else z / 9, "custom"),
     (Value.softplus, "softplus"), (lambda z: z.relu(), "relu"), ("step", "step")],
)  # fmt: skip
def test_an_activation_has_one_name_everywhere(activation, name):
    model = MLP(2, [3, 1], activation=activation, seed=0)
    assert read_pass(model, [1, 2], 0).layers[0].activation == name
    assert diagnose(model, [[1, 2]], [0], loss=mse, compiled=False).layers[0].activation == name
    assert f"3 x 2  {name}" in str(model.summary())
    assert f"layer 1: {name}" in texts_in(draw(model([1, 2]), level="layer").svg())
    assert f"a1[0] = {name}(" in draw(model([1, 2]), level="neuron").source


def test_the_record_makes_no_reference_cycle():
    class Keeps(Module):
        def __init__(self):
            self.net = Net()
            self.linear = Layer(1, 2, nonlin=False)

        def __call__(self, x):
            self.last = self.linear(self.net(x))
            return self.last

    gc.collect()
    gc.disable()
    try:
        out = Keeps()(X)
        watched = [weakref.ref(node) for node in forward_order(out)]
        del out
        assert not any(node() for node in watched)
    finally:
        gc.enable()


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copied_graph_keeps_its_record(clone):
    loss = mse(Net()(X), 1).named("L")
    assert draw(clone(loss)).source == draw(loss).source

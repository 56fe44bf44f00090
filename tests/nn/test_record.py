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
        self.attn, self.norm, self.head = Attention(), LayerNorm(4), MLP(4, [1], seed=3)
        self.gains = {"out": [Value(2)]}

    def __call__(self, x):
        return self.gains["out"][0] * self.head(self.norm(self.attn(x)))


def test_a_layer_that_is_called_again_is_one_layer_named_by_its_path():
    model = Attention()
    layers = read_pass(model, X, [0] * 4).layers
    assert [(v.name, len(v.W), len(v.W[0]), v.calls) for v in layers] == [
        (name, 4, 4, 3) for name in "qkv"
    ]
    summary = model.summary(nin=12)
    assert summary.layer_parameters == [20] * 3 and "q      4 x 4" in str(summary)
    assert [v.name for v in diagnose(model, [X], [[0] * 4], loss=mse).layers] == list("qkv")
    diagram = draw(mse(model(X), [0] * 4))
    texts = texts_in(diagram.svg())
    assert {f"layer {name}: linear" for name in "qkv"} <= set(texts) and texts.count("4 × 4") == 3
    assert not any("examples" in note for note in diagram.notes)
    assert draw(mse(model(X), [0] * 4), level="neuron").svg()


def test_the_parts_of_an_own_module_are_named_by_path_and_labels_stay():
    model = Net()
    names = walk(loss := mse(model(X), 1)).names
    w = model.attn.k.neurons[0].w[1]
    assert (names[w], w.label) == ("attn.k.W[0][1]", "W[0][1]")
    assert (names[w].symbol, names[w].indices, names[w].prefix) == ("W", (0, 1), "attn.k.")
    assert [names[p] for p in model.parameters()[-7:]] == [
        "norm.shift[3]", *(f"head.W1[0][{i}]" for i in range(4)), "head.b1[0]", "gains['out'][0]",
    ]  # fmt: skip
    assert why(loss, "attn.k.W[0][1]").total == why(loss, w).total
    assert names.find("b1[0]") is model.head.layers[0].neurons[0].b


def test_a_call_knows_its_path_and_position():
    calls = {c for v in forward_order([Net()(X)]) for c in enclosing(record_on(v))}
    assert sorted(c.position for c in calls if c.path == "attn.q") == [0, 1, 2]
    assert {"", "attn", "norm", "head", "head.layers[0]"} < {c.path for c in calls}


def test_lone_neurons_subclasses_and_parts_of_parts():
    class Loose(Module):
        def __init__(self):
            self.units, self.inner = [Neuron(2, seed=j) for j in range(3)], Doubled(3, [2, 1])

        def __call__(self, x):
            return self.inner.layers[0]([unit(x) for unit in self.units])

    class Doubled(MLP):
        def __call__(self, x):
            return 2 * super().__call__(x)

    model = Loose()
    assert [len(layer.W) for layer in read_pass(model, [1, 2], [0, 0]).layers] == [3, 2]
    names = walk(sum(model([1, 2]))).names
    assert names[model.units[2].w[1]] == "units[2].w[1]"
    assert names[model.inner.layers[0].neurons[1].b] == "inner.layers[0].b1[1]"
    assert walk(model.inner([1, 2, 3])).names[model.inner.parameters()[0]] == "W1[0][0]"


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
            self.net, self.linear = Net(), Layer(1, 2, nonlin=False)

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

import copy
import pickle

import pytest
from support import chain, data_of

from engine import Op, Value, dot
from nn import MLP, cross_entropy, hinge

square = Op("square", lambda x: x * x, lambda x, out: 2 * x)


@pytest.fixture(params=["pickle", "deepcopy"])
def clone(request):
    return copy.deepcopy if request.param == "deepcopy" else lambda x: pickle.loads(pickle.dumps(x))


def test_a_deep_chain_is_copied_apart_from_the_original(clone):
    x = Value(0, label="x")
    y, x_copy = clone((chain(x, 10_000), x))
    y.backward()
    assert y.data == 10_000
    assert x_copy.label == "x"
    assert x_copy.grad == 1
    assert x.grad == 0


def test_shared_nodes_stay_shared_and_every_kind_of_op_survives(clone):
    x = Value(2)
    x.note = "mine"
    h = x * 3
    x_copy, y = clone([x, h * h + h + x**0.5 * 0 + (-x).leaky_relu(0.25) + dot([x], [square(x)])])
    y.backward()
    assert x_copy.grad == 39 - 0.25 + 12  # from h * h + h, the leaky ReLU and the dot, x**3
    assert x_copy.note == "mine"


@pytest.mark.parametrize(
    "loss", [lambda out: hinge(out[0], 1), lambda out: cross_entropy(out, Value(1))]
)
def test_a_copied_loss_sends_gradients_to_the_copied_model_only(clone, loss):
    model = MLP(2, [3, 2], activation="tanh", dropout=0.2, seed=0).eval()
    twin, total = clone((model, loss(model([1, 2]))))
    total.backward()
    assert data_of(twin) == data_of(model)
    assert any(p.grad for p in twin.parameters())
    assert not any(p.grad for p in model.parameters())


def test_a_copied_closure_points_at_the_copies(cube):
    x = Value(2)
    x_copy, y = copy.deepcopy((x, cube(x)))
    y.backward()
    assert (x_copy.grad, x.grad) == (12, 0)


def test_a_copied_closure_that_calls_another_points_at_the_copies():
    x = Value(2)
    y = Value(4, (x,), "square")

    def push(amount, *, to=x):
        to.grad += amount

    y._backward = lambda: push(2 * x.data * y.grad)
    x_copy, y_copy = copy.deepcopy((x, y))
    y_copy.backward()
    assert (x_copy.grad, x.grad) == (4, 0)

"""Losses and optimisers against numbers that benchmarks/record_torch.py recorded."""

import json

import pytest
from pytest import approx
from support import ROOT

import nn
from engine import Value

RECORDED = json.loads((ROOT / "tests/data/torch.json").read_text())


class Pair(nn.Module):
    def __init__(self):
        self.a = Value(1.5)
        self.b = Value(-0.5)

    def __call__(self, x):
        return (self.a * self.b - 1) ** 2 + self.a.sin() + self.b**2 / 10


@pytest.mark.parametrize("case", RECORDED["optimizers"], ids=lambda case: case["name"])
@pytest.mark.parametrize("in_fit", [range(0), range(20), range(5, 12)], ids=["step", "fit", "both"])
def test_an_optimiser_takes_the_twenty_steps_that_torch_takes(case, in_fit):
    model = Pair()
    optimizer = getattr(nn, case["name"])(model.parameters(), **case["options"])
    for t, right in enumerate(case["path"]):
        if t in in_fit:
            nn.fit(model, [0], [0], loss=lambda out, y: out, optimizer=optimizer, epochs=1)
        else:
            optimizer.zero_grad()
            model(None).backward()
            optimizer.step()
        assert [model.a.data, model.b.data] == approx(right, rel=0, abs=1e-10)


@pytest.mark.parametrize("case", RECORDED["losses"], ids=lambda case: case["name"])
def test_a_loss_has_the_value_and_gradients_that_torch_gives(case):
    prediction = [Value(x) for x in case["prediction"]]
    loss = getattr(nn, case["name"])(prediction, case["target"])
    loss.backward()
    assert loss.data == approx(case["loss"], rel=1e-12)
    assert [v.grad for v in prediction] == approx(case["grads"], rel=1e-7, abs=1e-12)


@pytest.mark.parametrize(("z", "y", "right"), [(38, 1, -3.139e-17), (-38, 0, 3.139e-17)])
def test_a_tiny_gradient_of_bce_with_logits_is_kept(z, y, right):
    """The gradient is sigmoid(z) - y, and its size here is exp(-38)."""
    logit = Value(z)
    nn.bce_with_logits(logit, y).backward()
    assert logit.grad == approx(right, rel=1e-3, abs=0)


def test_half_squared_error_is_half_the_sum_of_the_squares():
    assert nn.half_squared_error([1, 2], [0, 4]).data == (1**2 + 2**2) / 2


def test_hinge_costs_nothing_beyond_the_margin():
    assert nn.hinge(0.5, -1).data == 1.5
    assert nn.hinge(-3, -1).data == 0


def test_a_huge_logit_does_not_overflow():
    assert nn.cross_entropy([1000, 0], Value(1)).data == 1000
    assert [v.data for v in nn.log_softmax([1000, 0])] == [0, -1000]


@pytest.mark.parametrize(
    ("act", "cause"),
    [
        (lambda: nn.hinge(0.5, 0), "-1 or 1"),
        (lambda: nn.binary_cross_entropy(1.5, 1), "bce_with_logits"),
        (lambda: nn.bce_with_logits(0.5, -1), "from 0 to 1"),
        (lambda: nn.cross_entropy([1, 2], -1), "0 to 1, not -1"),
        (lambda: nn.cross_entropy([1, 2], Value(0.5)), "not 0.5"),
        (lambda: nn.mse([1, 2], 1), "one target for each"),
        (lambda: nn.SGD([], 0.1), "model.parameters"),
        (lambda: nn.Adam([Value(1)], lr=-1), "lr must be"),
    ],
)
def test_bad_input_to_a_loss_or_an_optimiser_names_the_cause(act, cause):
    with pytest.raises(ValueError, match=cause):
        act()

import warnings

import numpy as np
import pytest
from cases_to_diagnose import BROKEN, HEALTHY, Run, in_grams
from pytest import approx
from support import data_of

from engine import Value
from nn import MLP, SGD, Adam, Module, bce_with_logits, datasets, diagnose, fit, mse

X, Y = datasets.moons()


def found(model, X=X, y=Y, **options):
    return [(f.kind, f.layer) for f in diagnose(model, X, y, loss=mse, **options).findings]


@pytest.mark.parametrize("compiled", [True, False])
@pytest.mark.parametrize(
    ("model", "finding"),
    [
        (MLP(2, [4] * 10 + [1], activation="sigmoid", seed=0), ("vanishing", 1)),
        (MLP(2, [4, 1], activation="step", seed=0), ("vanishing", 1)),
        (MLP(2, [4, 1], output="step", seed=0), ("vanishing", 2)),
        (MLP.from_weights([[[1, 2]]], [[40]], output="sigmoid"), ("saturated", 1)),
        (MLP.from_weights([[[1, 2]], [[1]]], [[-9], [0]], activation=Value.relu), ("dead", 1)),
        (MLP(2, [4, 1], activation="tanh", init=0.5), ("identical", 1)),
        (MLP(2, [4, 4, 1], activation=["tanh", "linear"], seed=0), ("linear", 2)),
        (MLP.from_weights([[[1, 0], [0, 1]], [[1, 2]]], [[-9, -8], [0]]), ("dead", 1)),
        (MLP.from_weights([[[1, 0], [0, 1]], [[1, 2]]], [[6, 0], [0]], activation="tanh"),
         ("saturated", 1)),
    ],
)  # fmt: skip
def test_each_problem_is_found_alone_and_placed(model, finding, compiled):
    before = data_of(model)
    assert found(model, compiled=compiled) == [finding]
    assert data_of(model) == before
    assert not any(p.grad for p in model.parameters())


def test_exploding_gradients_are_found_and_he_initialisation_is_advised():
    report = diagnose(MLP(2, [32] * 8 + [1], seed=0), X, Y, loss=mse)
    assert [f.kind for f in report.findings] == ["exploding"]
    assert not report
    assert 'Try: init="he"' in str(report)


def test_a_relu_that_is_on_for_one_row_in_ten_thousand_is_not_dead():
    model = MLP.from_weights([[[1]], [[1]]], [[0], [0]])
    always_off = [-1.0] * 10_000
    once_on = [-1.0] * 5000 + [1] + [-1.0] * 4999
    y = [-1.0] * 9999 + [0]
    assert found(model, always_off, y) == [("dead", 1)]
    assert ("dead", 1) not in found(model, once_on, y)


def test_the_size_of_a_layers_gradient_is_its_root_mean_square():
    # The error is 6, so dL/dyhat = 12; then (dW, db) is (36, 36) in layer 1 and (24, 12) in 2.
    model = MLP.from_weights([[[2]], [[3]]], [[0], [0]])
    sizes = [layer.gradient for layer in diagnose(model, [1], [0], loss=mse).layers]
    assert sizes == approx([36, np.sqrt((24**2 + 12**2) / 2)])


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(
    ("activation", "init"),
    [
        ("relu", "he"),
        ("relu", "uniform"),
        ("leaky_relu", "he"),
        ("tanh", "glorot"),
        ("sigmoid", "glorot"),
    ],
)
def test_no_alarm_on_a_healthy_network_before_or_after_training(activation, init, seed):
    model = MLP(2, [16, 16, 1], activation=activation, init=init, seed=seed)
    assert diagnose(model, X, Y, loss=bce_with_logits)
    fit(model, X, Y, loss=bce_with_logits, optimizer=Adam(model.parameters(), 0.02), epochs=400)
    report = diagnose(model, X, Y, loss=bce_with_logits)
    assert report
    assert "Healthy." in str(report)


@pytest.mark.parametrize("seed", [0, 2])  # with 1, a run overflows and takes a minute on Values
@pytest.mark.parametrize("name", BROKEN)
def test_the_cause_comes_first_and_its_advice_cures_the_run(name, seed):
    cause, run = BROKEN[name]
    first = run.diagnosis(seed).findings[0]
    assert first.kind == cause
    assert run.following(first.remedy).diagnosis(seed)


@pytest.mark.parametrize("name", HEALTHY)
def test_no_alarm_on_a_healthy_run(name):
    assert HEALTHY[name].diagnosis(0).findings == []


def test_the_rate_is_named_and_what_is_in_use_is_not_advised():
    report = Run(lr=50, sizes=(16, 16, 1), loss=mse, epochs=3).diagnosis(0)
    assert "learning rate of 50" in report.findings[0].problem
    assert '"he"' not in str(report)  # the run starts from init="he" already


@pytest.mark.parametrize("size", [1e200, float("inf"), float("nan")])
@pytest.mark.parametrize("compiled", [True, False])
def test_a_loss_that_is_not_finite_is_never_healthy(size, compiled):
    model = MLP(2, [2, 1], seed=0)
    model.layers[1].neurons[0].b.data = size
    assert found(model, compiled=compiled)[0] == ("diverged", 0)


def test_a_network_stuck_at_chance_is_never_healthy():
    data = datasets.circles()
    model = MLP(2, [1], seed=0)  # no straight line parts two circles
    assert "Healthy" not in str(diagnose(model, *data, loss=bce_with_logits))
    fit(model, *data, loss=bce_with_logits, optimizer=SGD(model.parameters(), 0.5), epochs=300)
    [finding] = diagnose(model, *data, loss=bce_with_logits).findings
    assert finding.kind == "chance"
    assert f"gets {np.log(2):.4f}" in finding.problem  # the loss of always answering 1/2


def test_an_unscaled_column_needs_no_history():
    [finding, *_] = diagnose(MLP(2, [4, 1], seed=0), *in_grams(0), loss=mse).findings
    assert finding.kind == "unscaled"
    assert "column 1" in finding.problem


def test_one_dead_unit_is_a_note():
    model = MLP(2, [6, 1], seed=1)
    model.layers[0].neurons[4].b.data = -50
    report = diagnose(model, X, Y, loss=mse)
    assert report
    assert "(numbered 4)" in report.notes[0]


def test_it_answers_for_own_code_that_cannot_be_compiled_and_leaves_its_state():
    class Line(Module):
        def __init__(self):
            self.w = Value(1)
            self.calls = 0

        def __call__(self, x):
            self.calls += 1
            return self.w * x[0] if x[0] > 0 else self.w * 0

    model = Line()
    with warnings.catch_warnings(action="error"):
        report = diagnose(model, [-1, 2], [0, 1], loss=mse)
    assert report.loss == 0.5  # the errors are 0 and 1
    assert report.layers == []
    assert model.calls == 0

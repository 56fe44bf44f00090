"""What users saved with a released chalkgrad still opens, runs and passes."""

import json
import pickle

import pytest
from pytest import approx
from support import ROOT

from chalkgrad import bce_with_logits, datasets, draw, fit, walk
from chalkgrad.cli import main

FOLDER = ROOT / "tests/data/released"
EXPECTED = json.loads((FOLDER / "expected.json").read_text("utf-8"))
X, Y = datasets.moons(12)


def opened(name):
    return pickle.loads((FOLDER / f"{name}.pickle").read_bytes())


def test_models():
    models = opened("models")
    assert [v.data for v in models["stack"]([0.3, -1.2])] == approx(EXPECTED["models"]["stack"])
    assert [models["perceptron"](x).data for x in X] == EXPECTED["models"]["perceptron"]


@pytest.mark.parametrize("name", EXPECTED["runs"])
def test_an_optimiser_goes_on_from_the_middle_of_its_run(name):
    model, optimizer, history = opened(f"run-{name}")
    assert str(history).startswith("3 epochs, 3 updates")
    after = fit(model, X, Y, loss=bce_with_logits, optimizer=optimizer, epochs=3)
    assert after.loss == approx(EXPECTED["runs"][name], rel=1e-12)


def test_a_graph_with_every_op():
    total, x, model = opened("graph")
    total.backward()
    found = [total.data, x.grad, *(p.grad for p in model.parameters())]
    assert found == approx(EXPECTED["graph"], rel=1e-12) and x.note == "mine"
    assert "Step 1 of" in str(walk(total).run()) and draw(total).source
    assert pickle.loads(pickle.dumps(total)).data == total.data


@pytest.mark.parametrize("name", EXPECTED["reports"])
def test_reports_print_as_they_did(name):
    assert str(opened("reports")[name]) == EXPECTED["reports"][name]


def test_a_walk_goes_on():
    steps = opened("reports")["walk"]
    assert "now 0.02211" in str(steps.run())


def test_the_answers_to_every_lab_pass(capsys):
    answers = sorted(map(str, FOLDER.glob("lab*")))
    assert main(["lab", "check", *answers, "--timeout", "120"]) == 0
    assert "9 of 9 files passed" in capsys.readouterr().out

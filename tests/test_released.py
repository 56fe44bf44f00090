"""What users saved with a released chalkgrad still opens, runs and passes."""

import csv
import json
import pickle
import re

import numpy as np
import pytest
from pytest import approx
from released_cases import SOLUTIONS, WORKSHEETS
from support import ROOT

from chalkgrad import bce_with_logits, datasets, draw, fit, player, walk
from chalkgrad.cli import main

FOLDER = ROOT / "tests/data/released"
EXPECTED = json.loads((FOLDER / "expected.json").read_text("utf-8"))
X, Y = datasets.moons(12)


def opened(name):
    return pickle.loads((FOLDER / f"{name}.pickle").read_bytes())


def test_saved_models_give_the_outputs_that_they_gave():
    models = opened("models")
    assert [v.data for v in models["stack"]([0.3, -1.2])] == approx(EXPECTED["models"]["stack"])
    assert [models["perceptron"](x).data for x in X] == EXPECTED["models"]["perceptron"]


@pytest.mark.parametrize("name", EXPECTED["runs"])
def test_an_optimiser_goes_on_from_the_middle_of_its_run(name):
    model, optimizer, history = opened(f"run-{name}")
    assert str(history).startswith("3 epochs, 3 updates")
    after = fit(model, X, Y, loss=bce_with_logits, optimizer=optimizer, epochs=3)
    assert after.loss == approx(EXPECTED["runs"][name], rel=1e-12)


def test_a_graph_with_every_op_gives_the_gradients_that_it_gave():
    total, x, model = opened("graph")
    total.backward()
    found = [total.data, x.grad, *(p.grad for p in model.parameters())]
    assert found == approx(EXPECTED["graph"], rel=1e-12)


def test_a_saved_value_keeps_its_users_attribute():
    _, x, _ = opened("graph")
    assert x.note == "mine"


def test_a_saved_graph_can_be_walked_drawn_and_saved_again():
    total, _, _ = opened("graph")
    total.backward()
    assert "Step 1 of" in str(walk(total).run())
    assert draw(total).source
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


SOLVED = json.loads((FOLDER / "solutions.json").read_text("utf-8"))


def assert_same_values(found, released):
    assert found.keys() == released.keys()
    for name, numbers in released.items():
        assert np.shape(found[name]) == np.shape(numbers), name
        assert np.array(found[name]) == approx(np.array(numbers), rel=1e-9, abs=1e-11), name


@pytest.mark.parametrize("name", SOLUTIONS)
def test_a_solution_has_the_names_and_numbers_that_it_had(name):
    solution = SOLUTIONS[name]()
    assert_same_values(solution.values, SOLVED["values"][name])
    assert "Given" in solution.save("a.html").read_text("utf-8")
    assert len(player(solution))


@pytest.mark.parametrize("name", WORKSHEETS)
def test_a_worksheet_varies_and_asks_what_it_did(name):
    assert str(WORKSHEETS[name]()) == SOLVED["worksheets"][name]


def decimals_in(text):
    return sorted(re.findall(r"\d+\.\d+", text))


@pytest.mark.parametrize("name", SOLVED["texts"])
def test_a_pickled_solution_prints_saves_and_draws(name):
    solution = opened("solutions")["solutions"][name]
    assert_same_values(solution.values, SOLVED["values"][name])
    assert decimals_in(str(solution)) == decimals_in(SOLVED["texts"][name])
    assert solution.save("a.html").exists()
    assert solution.save("a.tex", slides=True).exists()
    assert "<text" in draw(solution).svg()
    assert len(player(solution)) > 3


def answers_in(key):
    rows = csv.DictReader(key.splitlines())
    return {(row["copy"], row["name"]): float(row["value"]) for row in rows}


@pytest.mark.parametrize("name", WORKSHEETS)
def test_a_pickled_worksheet_keeps_its_copies(name):
    sheets = opened("solutions")["worksheets"][name]
    key = sheets.save("key.csv").read_text("utf-8-sig")
    assert answers_in(key) == approx(answers_in(SOLVED["keys"][name]))
    assert sheets.save("a.html").exists()


@pytest.mark.parametrize("release", ["9cbd5b7", "dd9a8e1"])
def test_a_pickled_player_plays(release):
    kept = opened(f"players-{release}")
    assert "Backpropagation from f" in kept["formula"].html()
    assert len(kept["formula"]) == 6  # the start, two nodes, the turn, and two steps back
    assert "121" in kept["network"].html()  # the loss, (3 * 1 + 4 * 2)**2


@pytest.mark.parametrize("release", ["9cbd5b7", "dd9a8e1"])
def test_a_pickled_score_of_a_quiz_prints(release):
    assert str(opened(f"players-{release}")["score"]).startswith("Score: 0 of 0")

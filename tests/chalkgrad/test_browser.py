"""The Python side of the site, without a browser."""

import json
import math
import re
from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from support import data_of, python

from chalkgrad import load
from chalkgrad.browser import answer
from chalkgrad.browser.presets import DEFAULTS, PRESETS
from chalkgrad.examples import single_numbers
from chalkgrad.network_files import exercise_of

TABLE = "Title\n\nmass;size;age;kind\n" + "".join(
    f"{100 + 7 * i},5;{i % 5};{i % 3};{['cat', 'dog', 'emu'][i % 3]}\n" for i in range(40)
)


def reply(name, /, **arguments):
    return json.loads(answer(name, json.dumps(arguments)))


def ask(request, /, **arguments):
    found = json.loads(answer(request, json.dumps(arguments)))
    assert "error" not in found, found["error"]
    return found["result"]


def start(changes):
    return ask("training.start", settings=DEFAULTS | dict(p.split("=") for p in changes.split("&")))


def test_the_first_two_views_need_no_numpy():
    code = (
        "import sys; from chalkgrad.browser import formula, network;"
        "formula.show('x*x', {'x': '2'}); e = network.example('mazur'); network.show(e);"
        "network.problem(e, 1); network.update(e); print('numpy' in sys.modules)"
    )
    assert python("-c", code).stdout == "False\n"


@pytest.mark.parametrize(
    ("text", "values", "place"),
    [("x + * 2", {"x": "1"}, 4), ("x * y", {"x": "1", "y": "a"}, "y"), ("1/x", {"x": "0"}, None)],
)
def test_a_mistake_has_its_place(text, values, place):
    found = reply("formula.show", text=text, values=values)
    assert found["error"] and found["place"] == place


def test_only_listed_requests_are_answered():
    for name in ("formula._graph", "formula.parse", "os.system", "run.Run"):
        assert "no request" in reply(name)["error"]


def test_reshaping_keeps_the_numbers_and_says_what_it_changed():
    entries = ask("network.example", name="two-two-one")
    found = reply("network.reshape", entries=entries, sizes=[2, 3, 1], loss="hinge")
    assert found["result"]["W1"][:2] == entries["W1"] and found["result"]["y"] == [1]
    assert len(found["notes"]) == 2 and ask("network.show", entries=found["result"])


def test_a_saved_network_opens_as_it_was():
    entries = ask("network.example", name="mazur")
    entries = ask("network.reshape", entries=entries, sizes=[2, 3], loss="cross_entropy")
    text = ask("network.export", entries=entries, kind="toml")
    assert ask("network.read", name="a.toml", content=list(text.encode())) == entries


def answers_to(entries, slope_counts=True):
    """A 2-2-1 sigmoid network by hand, as far as the gradient of W1."""
    x, y, W1, b1, W2, b2 = (np.array(entries[k]) for k in ("x", "y", "W1", "b1", "W2", "b2"))
    a1 = 1 / (1 + np.exp(-W1 @ x - b1))
    yhat = 1 / (1 + np.exp(-W2 @ a1 - b2))
    delta2 = (yhat - y) * (yhat * (1 - yhat) if slope_counts else 1)
    delta1 = W2.T @ delta2 * a1 * (1 - a1)
    lines = {"a1": a1, "yhat": yhat, "delta2": delta2, "delta1": delta1, "dW1": np.outer(delta1, x)}
    single = single_numbers({name: numbers.tolist() for name, numbers in lines.items()})
    return {name: f"{number:.4f}" for name, number in single.items()}


def test_a_problem_names_a_forgotten_slope_once_and_the_later_boxes_follow():
    entries = ask("network.example", name="two-two-one")
    numbers = ask("network.problem", entries=entries, seed=143370)["entries"]
    answers = answers_to(numbers, slope_counts=False)
    marks = ask("network.mark", entries=entries, seed=143370, answers=answers)
    wrong = [message for verdict, message in marks.values() if verdict == "wrong"]
    assert wrong == ["In δ⁽²⁾, you left out the slope."]
    assert marks["delta1[0]"][0] == marks["dW1[1][1]"][0] == "follows"


@pytest.mark.parametrize("name", ["mazur", "two-two-one"])
def test_the_printed_solution_of_a_problem_gets_full_marks(name):
    entries = ask("network.example", name=name)
    problem = ask("network.problem", entries=entries, seed=3)
    frames = ask("network.show", entries=problem["entries"], decimals=problem["decimals"])["frames"]
    printed = "".join(frame["html"] for frame in frames)
    exact = single_numbers(exercise_of(problem["entries"]).solution().values)
    blanks = [blank for block in problem["blocks"] for row in block["rows"] for blank in row]
    answers = {blank: f"{exact[blank]:.{problem['decimals']}f}" for blank in blanks}
    assert all(text.strip("-0.") in printed for text in answers.values())
    marks = ask("network.mark", entries=entries, seed=3, answers=answers)
    assert {verdict for verdict, _ in marks.values()} == {"right"}


@pytest.mark.parametrize("preset", PRESETS, ids=lambda preset: preset.title)
def test_each_preset_shows_its_lesson(preset):
    ask("training.advance", steps=200 * start(preset.changes)["batches"], seconds=600)
    assert preset.finding in [
        finding["kind"] for finding in ask("training.diagnosis")["findings"][:2]
    ]


@pytest.mark.parametrize(
    "changes", [f"{preset.changes}&{cure}" for preset in PRESETS for cure in preset.cures.values()]
)
def test_each_way_out_of_a_lesson_works(changes):
    run = start(changes)
    assert not ask("training.diagnosis")["hasLearned"]
    frame = ask("training.advance", steps=150 * run["batches"], seconds=600)
    report = ask("training.diagnosis")
    assert report["hasLearned"] and not report["findings"]
    assert frame["accuracy"][0] > (0.8 if "noise=0.4" in changes else 0.9)


def test_the_bars_and_the_diagnosis_measure_the_same():
    frame = start("layers=4,4,4,4,4,4&activation=sigmoid")["frame"]
    [finding] = ask("training.diagnosis")["findings"]
    assert f"{frame['gradients'][0]:.4g} in layer 1" in finding["problem"]


@pytest.mark.parametrize(
    "changes",
    ["features=x1,x2,x1x1,x2x2,x1x2,sin1,sin2&dropout=0.2&optimizer=AdamW&decay=0,1",
     "data=wave&held=0&features=x1,x2,sin1", "data=csv&target=kind&features=x2,x1x2",
     "data=csv&target=mass", "data=csv&target=size"],
)  # fmt: skip
def test_the_downloaded_code_repeats_the_run(changes):
    Path("pets.csv").write_text(
        text := TABLE if "kind" in changes else re.sub(r";[a-z]+\n", "\n", TABLE)
    )
    assert ask("training.upload", name="pets.csv", content=list(text.encode()))[0] == "mass"
    start(changes)
    for steps in (30, 0, 1, 22):
        ask("training.advance", steps=steps, seconds=600)
        ask("training.diagnosis"), ask("training.at_point", point=3)
    Path("model.json").write_text(ask("training.export", kind="json"))
    exec(ask("training.export", kind="py"), scope := {})
    assert data_of(scope["model"]) == data_of(load("model.json"))


def test_a_frame_has_the_numbers_of_a_single_neuron():
    run = start("layers=&held=0&points=20")
    frame = ask("training.advance", steps=5, seconds=600)
    [layer] = json.loads(ask("training.export", kind="json"))["model"]["layers"]
    (a, b), c = layer["weights"][0], layer["biases"][0]
    ps = [(1 / (1 + math.exp(-a * x1 - b * x2 - c)), x1, x2, y) for x1, x2, y, _ in run["points"]]
    assert frame["loss"] == approx(-sum(math.log(p if y else 1 - p) for p, *_, y in ps) / 20)
    gradients = [(p - y) * x for p, x1, x2, y in ps for x in (x1, x2, 1)]
    assert frame["gradients"] == approx([math.hypot(*gradients) / 60**0.5])
    assert frame["accuracy"] == [sum((p > 0.5) == y for p, *_, y in ps) / 20]


def test_a_run_that_diverges_can_still_be_drawn():
    start("data=wave&activation=leaky_relu&rate=50")
    assert "finite" in ask("training.advance", steps=2000, seconds=600)["ending"]
    assert ask("training.diagnosis")["findings"][0]["kind"] == "diverged"

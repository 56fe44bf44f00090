import json
import math
import os
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from support import ROOT, data_of, two_two_one_model

from engine import Value
from nn import MLP, Dropout, Layer, Module, Neuron, Perceptron, Sequential, Standardize, load, save

FIXTURE = ROOT / "tests/data/format-1.json"


def test_a_format_1_file_with_every_kind_of_module_opens_whole():
    model = load(FIXTURE)
    assert model.steps[0]([0, 1]).data == approx(0.510570437)  # the two-two-one network
    # Doubled it passes the threshold; then (3, -3) is normalised to (1, 0), and squashed twice.
    p = 1 / (1 + math.exp(-1))
    assert model([0, 1])[0].data == approx(p - math.log(math.exp(p) + math.exp(1 - p)))
    assert model.parameters()[0].label == "first weight"
    assert model.steps[2].mistakes == 7


def test_a_format_1_file_is_saved_again_as_it_was():
    model = load(FIXTURE)
    model([0, 1])  # using a model does not change what is saved
    save(model, "again.json")
    assert json.loads(Path("again.json").read_text()) == json.loads(FIXTURE.read_text())


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=3, max_size=3))
def test_floats_are_exact(numbers):
    save(MLP.from_weights([[numbers[:2]]], [numbers[2:]]), "model.json")
    assert [x.hex() for x in data_of(load("model.json"))] == [x.hex() for x in numbers]


@pytest.mark.parametrize(
    "model",
    [MLP(2, [3, 2], output="softmax", dropout=0.1), MLP(2, [2, 1], activation="tanh", expand=True),
     Layer(2, 2), Neuron(2, nonlin=False), Perceptron(2, bias=False)],
    ids=lambda model: type(model).__name__,
)  # fmt: skip
def test_a_saved_model_is_one_file_and_comes_back_the_same(model):
    save(model, Path("model.json"))
    again = load("model.json")
    assert repr(again) == repr(model)
    assert data_of(again) == data_of(model)
    assert os.listdir() == ["model.json"]


def test_each_part_keeps_its_mode():
    model = Sequential(MLP(2, [8, 1], dropout=0.5).eval())
    save(model, "model.json")
    again = load("model.json")
    assert [m.training for m in again.modules()] == [m.training for m in model.modules()]


def test_a_person_can_read_the_file():
    save(two_two_one_model(), "model.json")
    text = Path("model.json").read_text()
    assert '"format": 1' in text
    assert "[0.5, -0.3]" in text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_file_survives_an_editor(encoding):
    save(two_two_one_model(), "model.json")
    Path("edited.json").write_text(Path("model.json").read_text(), encoding, newline="\r\n")
    assert data_of(load("edited.json")) == data_of(two_two_one_model())


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[: len(text) // 2],
        lambda text: "",
        lambda text: "[1]",
        lambda text: "[" * 100_000,
        lambda text: text.replace('"format": 1', '"format": "1"'),
        lambda text: text.replace("[0.5, -0.3]", "[0.5]"),
        lambda text: text.replace("[[0.7, -0.5]]", "[[0.7, -0.5, 1]]"),
        lambda text: text.replace("-0.3", "NaN"),
        lambda text: text.replace("-0.3", '"-0.3"'),
        lambda text: text.replace('"MLP"', '"os.system"'),
        lambda text: text.replace('"sigmoid"', '"exec"'),
        lambda text: text.replace('"biases"', '"bias"'),
        lambda text: '{"format": 1, "model": {"type": "softmax"}}',
    ],
)
def test_a_damaged_file_is_refused_by_name(damage):
    Path("bad.json").write_text(damage(FIXTURE.read_text()))
    with pytest.raises(ValueError, match=r"bad\.json is damaged"):
        load("bad.json")


def test_a_newer_format_asks_for_an_upgrade():
    Path("new.json").write_text('{"format": 3}')
    with pytest.raises(ValueError, match=r"newer.*upgrade"):
        load("new.json")


def changed(change):
    model = MLP(2, [2, 1])
    change(model)
    return model


class Mine(Module):
    pass


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (Mine(), "Mine is your own code"),
        (MLP(2, [2, 1], activation=lambda z: z), "activation that is a function"),
        (Sequential([Layer(2, 2)] * 2), "tied"),
        (changed(lambda m: setattr(m, "scale", Value(1))), "added attribute 'scale'"),
        (changed(lambda m: setattr(m.parameters()[0], "data", math.nan)), "not a finite"),
    ],
)
def test_a_model_that_cannot_be_saved_whole_leaves_the_old_file(model, cause):
    Path("model.json").write_text("old")
    with pytest.raises(ValueError, match=f"cannot be saved whole.*{cause}"):
        save(model, "model.json")
    assert Path("model.json").read_text() == "old"


def test_a_failure_while_writing_leaves_the_old_file(monkeypatch):
    def fail(descriptor):
        raise OSError("the disk is full")

    Path("model.json").write_text("old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(OSError, match="full"):
        save(MLP(1, [1]), "model.json")
    assert os.listdir() == ["model.json"]
    assert Path("model.json").read_text() == "old"


@pytest.mark.skipif(os.name != "posix", reason="there are no such modes here")
def test_the_files_mode_is_kept():
    Path("model.json").touch(0o600)
    save(MLP(1, [1]), "model.json")
    assert Path("model.json").stat().st_mode & 0o777 == 0o600


def test_an_entry_that_the_format_lacks_is_named():
    record = json.loads(FIXTURE.read_text()) | {"author": "me"}
    record["model"]["steps"][0]["layers"][1]["scale"] = 2
    Path("more.json").write_text(json.dumps(record))
    with pytest.warns(RuntimeWarning, match="'author', 'scale'"):
        load("more.json")


def test_a_dropout_that_is_used_twice_keeps_its_mode():
    off = Dropout(0.5).eval()
    save(Sequential(off, Layer(2, 2), off), "model.json")
    assert [step.training for step in load("model.json").steps] == [False, True, False]


def test_format_2_holds_the_scaling():
    model = load(ROOT / "tests/data/format-2.json")
    # The means are 10 and 7, and the first spread is 2. The weights are 1 and 3, the bias 0.5.
    assert model([14, 7]).data == (14 - 10) / 2 + 3 * (7 - 7) + 0.5
    save(Sequential(Standardize([[8, 7], [12, 7]]), model.steps[1]), "again.json")
    expected = json.loads((ROOT / "tests/data/format-2.json").read_text())
    assert json.loads(Path("again.json").read_text()) == expected

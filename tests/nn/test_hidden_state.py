"""Where a trace cannot see that code is unchanged, `fit` does not assume so, and loses nothing."""

import functools
import importlib
import random
import sys
import threading
import time
import warnings
from pathlib import Path

import numpy as np
import pandas
import pytest
from pytest import approx
from support import data_of

from chalkgrad import MLP, SGD, Module, Trainer, Value, compile_batch, datasets, fit, mse

X, Y = datasets.moons(6)
COUNTING = """
calls = 0

def weight():
    global calls
    calls += 1
    return 1 if calls < 15 else 2
"""


def train(model, loss=mse, X=X, y=Y, epochs=5, **options):
    optimizer = SGD(model.parameters(), 0.05)
    return fit(model, X, y, loss=loss, optimizer=optimizer, epochs=epochs, **options).loss


def by_hand(model, loss=mse, X=X, y=Y, epochs=5, on_epoch=None):
    losses = []
    for _ in range(epochs):
        model.zero_grad()
        mean = sum(loss(model(x), target) for x, target in zip(X, y, strict=True)) / len(X)
        mean.backward()
        SGD(model.parameters(), 0.05).step()
        losses.append(mean.data)
        if on_epoch:
            on_epoch(losses)
    return losses


def network():
    return MLP(2, [3, 1], activation="tanh", seed=0)


@pytest.fixture
def course(monkeypatch):
    """Import a fresh copy of a package that is installed in site-packages."""
    Path("site-packages").mkdir()
    Path("site-packages/course.py").write_text(COUNTING)
    monkeypatch.syspath_prepend("site-packages")

    def fresh():
        sys.modules.pop("course", None)
        return importlib.import_module("course")

    yield fresh
    del sys.modules["course"]


def through_the_module(module):
    return lambda out, y: module.weight() * mse(out, y)


def through_its_function(module):
    weight = module.weight
    return lambda out, y: weight() * mse(out, y)


def through_an_import(module):
    def loss(out, y):
        from course import weight

        return weight() * mse(out, y)

    return loss


@pytest.mark.parametrize("loss_from", [through_the_module, through_its_function, through_an_import])
def test_a_count_of_calls_in_an_installed_package_is_noticed(course, loss_from):
    right = by_hand(network(), loss_from(course()))
    module = course()
    with pytest.warns(RuntimeWarning, match="plain Values.*(`calls`|`import course`)"):
        assert train(network(), loss_from(module)) == approx(right)
    assert module.calls == 30  # 6 rows in each of 5 epochs


def counting_in(cell):
    def loss(out, y):
        cell[0] += 1
        return (1 if cell[0] < 15 else 2) * mse(out, y)

    return loss


class Tally:
    def __init__(self):
        self.n = 0

    def __getitem__(self, i):
        return self.n

    def __setitem__(self, i, n):
        self.n = n


@pytest.mark.parametrize(
    "make",
    [lambda: np.zeros(3), lambda: [0] * 20_000, lambda: bytearray(1), lambda: pandas.Series([0]),
     Tally],
)  # fmt: skip
def test_a_count_in_any_kind_of_object_is_noticed(make):
    right = by_hand(network(), counting_in(make()))
    with pytest.warns(RuntimeWarning, match="plain Values.*`(cell|n|pandas)`"):
        assert train(network(), counting_in(make())) == approx(right)


def test_a_large_array_is_watched_too():
    with pytest.warns(RuntimeWarning, match="each call changes `cell`"):
        train(network(), counting_in(np.zeros(1_000_001)), epochs=1)


@pytest.mark.parametrize(
    ("name", "loss"),
    [
        ("time", lambda out, y: mse(out, y) * (time.time() > 0)),
        ("print", lambda out, y: print(end="") or mse(out, y)),
        ("Random", lambda out, y: mse(out, y) * (random.Random().random() < 2)),
    ],
)
def test_what_a_trace_cannot_follow_is_named(name, loss):
    with pytest.warns(RuntimeWarning, match=f"it uses `{name}`"):
        assert train(network(), loss) == approx(by_hand(network()))


def test_a_loss_that_tests_the_type_of_its_target_runs_on_values():
    def loss(out, y):
        return mse(out, y) * (3 if isinstance(y, int) else 1)

    with pytest.warns(RuntimeWarning, match="test of type"):
        assert train(network(), loss) == approx(by_hand(network(), loss))


class Doubled(Module):
    def __init__(self):
        self.w = Value(0.5)

    def __call__(self, x):
        return self.twice * x[0]


class InAProperty(Doubled):
    @functools.cached_property
    def twice(self):
        return 2 * self.w


class InACache(Doubled):
    @property
    @functools.cache  # noqa: B019
    def twice(self):
        return 2 * self.w


@pytest.mark.parametrize("compiled", [True, False])
@pytest.mark.parametrize("kind", [InAProperty, InACache])
def test_a_cached_function_of_the_weights_is_stale_on_both_paths(kind, compiled):
    right = by_hand(kind())
    with pytest.warns(RuntimeWarning, match="stale"):
        losses = train(kind(), compiled=compiled)
    assert losses == approx(right)
    assert right == approx([right[0]] * 5)  # the loss never moves


@pytest.mark.filterwarnings("error")
def test_what_a_module_holds_and_its_pass_never_uses_does_not_matter():
    class Tidy(Module):
        def __init__(self):
            self.inner = network()
            self.table = pandas.DataFrame(X)
            self.folder = Path()

        def __call__(self, x):
            return self.inner(x)

        def report(self):
            print(time.time(), self.table, self.folder)

    assert train(Tidy()) == approx(by_hand(network()))


@pytest.mark.parametrize("compiled", [True, False])
def test_on_epoch_reads_the_gradients_of_the_last_batch(compiled):
    def run(trainer, **options):
        model = network()
        seen = []

        def note_gradients(_):
            seen.extend(p.grad for p in model.parameters())

        trainer(model, on_epoch=note_gradients, **options)
        return seen

    assert run(train, compiled=compiled) == approx(run(by_hand))


def move_a_point(X, y):
    X[0][0] += 1


def add_a_row(X, y):
    X.append([0.5, 0.5])
    y.append(1)


def drop_a_row(X, y):
    X.pop()
    y.pop()


def reverse_the_targets(X, y):
    y.reverse()


@pytest.mark.parametrize("compiled", [True, False])
@pytest.mark.parametrize("change", [move_a_point, add_a_row, drop_a_row, reverse_the_targets])
def test_a_change_that_on_epoch_makes_to_the_data_takes_effect(change, compiled):
    def run(trainer, **options):
        X, y = datasets.moons(7)
        return trainer(network(), X=X, y=y, on_epoch=lambda _: change(X, y), **options)

    assert run(train, compiled=compiled) == approx(run(by_hand))


def test_data_that_on_epoch_spoils_gets_a_message():
    X, y = datasets.moons(7)
    with pytest.raises(ValueError, match="X has 6 rows and y has 7"):
        train(network(), X=X, y=y, on_epoch=lambda _: X.pop())


@pytest.mark.filterwarnings("ignore:this runs on plain Values")
@pytest.mark.parametrize("compiled", [True, False])
def test_a_log_keeps_the_entries_of_validation(compiled):
    log = []

    def loss(out, y):
        log.append(y)
        return mse(out, y)

    train(network(), loss, epochs=2, validation=([[0, 0]], [7]), compiled=compiled)
    assert log == [*Y, 7, *Y, 7]


def test_a_trace_keeps_what_another_thread_adds_to_a_list():
    log = []
    written = []  # the same entries, in a list that the trace never sees
    stop = threading.Event()

    def fill():
        while not stop.is_set():
            log.append(len(written))
            written.append(len(written))
            time.sleep(0.0001)

    def waits_for_three_entries(row):
        before = len(log)
        while len(log) < before + 3:
            pass
        return row[0] * 2

    thread = threading.Thread(target=fill)
    thread.start()
    try:
        with warnings.catch_warnings(action="ignore"):
            compile_batch(waits_for_three_entries, [], 1)
    finally:
        stop.set()
        thread.join()
    assert log == written


class Scaled(Module):
    scale = 1.0

    def __init__(self):
        self.inner = network()
        self.shifts = {"out": [0.0]}

    def __call__(self, x):
        return self.scale * self.inner(x) + self.shifts["out"][0]


@pytest.mark.parametrize(
    "change",
    [
        lambda model, patch: patch.setattr(Scaled, "scale", 2.0),
        lambda model, patch: setattr(model, "scale", 2.0),
        lambda model, patch: model.shifts["out"].insert(0, 1.0),
        lambda model, patch: patch.setattr(Scaled, "__call__", lambda self, x: self.inner(x) ** 2),
        lambda model, patch: patch.setattr(Value, "__rmul__", lambda self, k: self * k * 3),
    ],
)
def test_a_step_sees_each_kind_of_change_to_her_module(change, monkeypatch):
    model, twin = Scaled(), Scaled()
    trainer = Trainer(model, X, Y, loss=mse, optimizer=SGD(model.parameters(), 0.05))
    assert [trainer.step()] == approx(by_hand(twin, epochs=1))
    change(model, monkeypatch)
    change(twin, monkeypatch)
    assert [trainer.step()] == approx(by_hand(twin, epochs=1))
    assert data_of(model) == approx(data_of(twin))


@pytest.mark.parametrize(("slots", "name"), [("scale", "scale"), (("__s",), "_Settings__s")])
def test_a_change_in_any_kind_of_slot_is_seen(slots, name):
    settings = type("Settings", (), {"__slots__": slots})()
    setattr(settings, name, 1.0)
    w = Value(3.0)
    batch = compile_batch(lambda row: w * row[0] * getattr(settings, name), [w], 1)
    assert batch.forward([1.0]) == pytest.approx(3)
    setattr(settings, name, 2.0)
    assert batch.forward([1.0]) == pytest.approx(6)

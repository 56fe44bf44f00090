"""How often the advice of `diagnose` cures a run: python benchmarks/diagnose.py [--tuning]

Each run has one or two planted faults. A student follows the first advice, for at most two rounds.
The run is cured if its loss is then within 1.5 times that of the same run without the faults.
The rules were tuned on TUNING, and the figures are for HELD_OUT, which has other data and sizes.
With --tuning, the figures are for TUNING, and each miss is listed.
"""

import math
import os
import random
import statistics
import sys
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))

import numpy as np
from cases_to_diagnose import Run

from chalkgrad import SGD, Adam, bce_with_logits, cross_entropy, datasets, diagnose, evaluate, mse

FAULTY = 200  # runs
HEALTHY = 100
ROUNDS = 2  # of advice
CURED = 1.5  # the highest loss that counts as cured, relative to that of the run without faults
Data = Callable[[int], tuple[Any, Any]]  # from a seed to X and y


def synthetic_data(
    inputs: int, rows: int, f: Callable[..., Any], classes: int, seed: int
) -> tuple[Any, Any]:
    """Return normally distributed inputs X, and targets y that are f(X) with noise.

    If `classes` is not 0, the targets are binned into that many classes of equal size.
    """
    chance = np.random.default_rng(seed)
    X = chance.normal(size=(rows, inputs))
    y = f(*X.T)
    y = (y - y.mean()) / y.std() + chance.normal(0, 0.3, rows)
    if classes:
        y = np.digitize(y, np.quantile(y, np.arange(1, classes) / classes))
    return X.tolist(), y.tolist()


class Task(NamedTuple):
    data: Data
    classes: int  # 0 for a regression


def task(inputs: int, rows: int, f: Callable[..., Any], classes: int = 0) -> Task:
    return Task(partial(synthetic_data, inputs, rows, f, classes), classes)


TUNING = {
    "tasks": [
        Task(lambda seed: datasets.moons(150, noise=0.3, seed=seed), 2),
        Task(lambda seed: datasets.circles(150, noise=0.15, seed=seed), 2),
        Task(lambda seed: datasets.blobs(150, noise=0.6, seed=seed), 3),
        Task(lambda seed: datasets.wave(120, noise=0.2, seed=seed), 0),
        task(2, 150, lambda a, b: a * a + b),
        task(4, 250, lambda a, b, c, d: np.abs(a) + b * c),
        task(3, 250, lambda a, b, c: a * b + c, classes=3),
    ],
    "hidden": [(8,), (16,), (8, 8), (16, 16)],
}
HELD_OUT = {
    "tasks": [
        Task(lambda seed: datasets.xor(160, noise=0.3, seed=seed), 2),
        Task(lambda seed: datasets.blobs(200, classes=5, noise=0.4, seed=seed), 5),
        task(1, 140, lambda a: np.sin(1.5 * a) + 0.3 * a),
        task(3, 220, lambda a, b, c: np.tanh(2 * a) * b + 0.5 * c),
        task(6, 320, lambda a, b, c, d, e, f: a + np.cos(b + c) + 0.5 * d - 0.3 * e),
        task(2, 180, lambda a, b: np.hypot(a - 0.5, b), classes=2),
        task(5, 300, lambda a, b, c, d, e: np.maximum(a, b) - c * c / 2, classes=4),
    ],
    "hidden": [(10,), (24,), (12, 6), (12, 12), (10, 10, 10)],
}


def healthy_run(choices: dict[str, Any], chance: random.Random) -> Run:
    data, classes = chance.choice(choices["tasks"])
    activation = chance.choice(["relu", "tanh", "leaky_relu"])
    optimizer, rate = chance.choice([(SGD, 0.1 if classes else 0.03), (Adam, 0.01)])
    return Run(
        data=data,
        sizes=(*chance.choice(choices["hidden"]), classes if classes > 2 else 1),
        activation=activation,
        init="glorot" if activation == "tanh" else "he",
        loss={0: mse, 2: bce_with_logits}.get(classes, cross_entropy),
        optimizer=optimizer,
        lr=rate,
        epochs=chance.choice([80, 120]),
        batch_size=chance.choice([16, 32]),
        validates=False,
    )


def in_other_units(run: Run, input_scale: float = 1, target_scale: float = 1) -> Run:
    """Return the run with its first input, or its target, shifted and scaled."""

    def data(seed: int) -> tuple[Any, Any]:
        X, y = run.data(seed)
        if input_scale != 1:
            X = [[input_scale * (first + 3), *others] for first, *others in X]
        if target_scale != 1:
            y = [target_scale * (target + 3) for target in y]
        return X, y

    return replace(run, data=data)


# Each fault belongs to a setting, and a run has no two faults in the same one.
FAULTS: dict[str, tuple[str, Callable[[Run], Run]]] = {
    "rate too high": ("rate", lambda run: replace(run, lr=100 * run.lr)),
    "rate too low": ("rate", lambda run: replace(run, lr=run.lr / 300)),
    "unscaled input": ("inputs", lambda run: in_other_units(run, input_scale=500)),
    "too much decay": ("decay", lambda run: replace(run, weight_decay=0.5)),
    "zero start": ("start", lambda run: replace(run, init=0.0)),
    "huge start": ("start", lambda run: replace(run, gain=15)),
    "biases far below 0": ("start", lambda run: replace(run, bias=-8)),
    "no activation": ("activation", lambda run: replace(run, activation="linear")),
    "one unit": ("width", lambda run: replace(run, sizes=(1, run.sizes[-1]))),
    "too few epochs": ("epochs", lambda run: replace(run, epochs=run.epochs // 20)),
}
IN_REGRESSIONS: dict[str, tuple[str, Callable[[Run], Run]]] = {
    "unscaled target": ("targets", lambda run: in_other_units(run, target_scale=20_000)),
    "sigmoid output": ("output", lambda run: replace(run, output="sigmoid")),
}


def relative_loss(run: Run, model: Any, X: Any, y: Any) -> float:
    """Return the loss. In a regression, divide it by y's variance so that units do not matter."""
    try:
        loss = evaluate(model, X, y, loss=run.loss).loss
    except ArithmeticError:
        return math.inf
    return loss / float(np.var(y)) if run.loss is mse else loss


def with_faults(run: Run, chance: random.Random) -> tuple[Run, list[str]]:
    """Plant one or two faults in a run. Return the new run, and the names of the faults."""
    faults = FAULTS | IN_REGRESSIONS if run.loss is mse else FAULTS
    drawn = chance.sample(list(faults), chance.choice([1, 2]))
    by_setting = {faults[name][0]: name for name in drawn}
    planted = list(by_setting.values())
    for name in planted:
        _, plant = faults[name]
        run = plant(run)
    return run, planted


def is_cured(is_tuning: bool, try_remedies: bool, seed: int) -> tuple[bool, bool]:
    """Return whether the run is cured, and whether its faults had done any harm."""
    chance = random.Random(f"faulty {seed}")
    run = healthy_run(TUNING if is_tuning else HELD_OUT, chance)
    model, X, y, _ = run.trained(seed)
    limit = CURED * relative_loss(run, model, X, y)
    run, planted = with_faults(run, chance)
    story = [f"{seed}: {', '.join(planted)}; {run.optimizer.__name__}; limit {limit:.3g}"]
    for done in range(ROUNDS + 1):
        model, X, y, history = run.trained(seed)
        loss = relative_loss(run, model, X, y)
        story.append(f"{loss:.3g}")
        if loss <= limit:
            return True, done > 0
        if done == ROUNDS:
            break
        diagnosis = diagnose(model, X, y, run.loss, history=history, try_remedies=try_remedies)
        if not diagnosis.findings:
            break
        first = diagnosis.findings[0]
        run = run.following(first.remedy)
        story.append(f"{first.kind} {first.remedy.changes}")
    if is_tuning:
        print(" -> ".join(story), flush=True)
    return False, True


def has_alarm(is_tuning: bool, try_remedies: bool, seed: int) -> bool:
    run = healthy_run(TUNING if is_tuning else HELD_OUT, random.Random(f"healthy {seed}"))
    findings = run.diagnosis(seed, try_remedies=try_remedies).findings
    if is_tuning and findings:
        print(seed, findings[0].problem, findings[0].remedy, flush=True)
    return bool(findings)


def cost_of_trials(seed: int) -> float:
    """Return the time that `diagnose` takes to try remedies, relative to the training run."""
    lr = 0.001 if seed % 2 == 0 else 0.1
    run = Run(sizes=(16, 16, 1), lr=lr, batch_size=10, validates=False)
    began = time.perf_counter()
    model, X, y, history = run.trained(seed)
    trained = time.perf_counter()
    diagnose(model, X, y, run.loss, history=history, try_remedies=True)
    return (time.perf_counter() - trained) / (trained - began)


def main(is_tuning: bool) -> None:
    with ProcessPoolExecutor() as pool:
        for tries in (True, False):
            outcomes = list(pool.map(partial(is_cured, is_tuning, tries), range(FAULTY)))
            cured = sum(cured for cured, _ in outcomes)
            harmless = sum(not was_harmed for _, was_harmed in outcomes)
            alarms = sum(pool.map(partial(has_alarm, is_tuning, tries), range(HEALTHY)))
            print(
                f"try_remedies={tries}: {cured} of {FAULTY} runs end within {CURED} times "
                f"({harmless} needed no advice); {alarms} of {HEALTHY} healthy runs get an alarm"
            )
    costs = [cost_of_trials(seed) for seed in range(10)]
    print(f"Trials cost {statistics.median(costs):.1f} times the run, and at most {max(costs):.1f}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main("--tuning" in sys.argv)

"""Is anything slower than at an earlier commit? python benchmarks/beside_commit.py COMMIT

Each version runs in processes of its own, which take turns.
"""

import json
import statistics
import sys
from collections.abc import Callable

import scalar
from common import ROOT, checked_out, hardware, output_of, race

import chalkgrad as cg

ROUNDS = 9
MEASURE = "import beside_commit; beside_commit.measure()"


def fit_moons() -> None:
    X, y = cg.datasets.moons(100, seed=0)
    model = cg.MLP(2, [16, 16, 1], seed=0)
    optimizer = cg.SGD(model.parameters(), 0.1)
    cg.fit(model, X, y, loss=cg.bce_with_logits, optimizer=optimizer, epochs=200, progress=False)


def mark_one_student() -> None:
    cg.mark("two-two-one", {"z1": [-0.2, 0.6], "delta2": 0.5106, "dW2": [0.2298, 0.3297]})


def works() -> dict[str, Callable[[], object]]:
    loss = cg.mse(cg.MLP(3, [4, 4, 1], activation="tanh", seed=0)([1, 2, 3]), 1)
    return {
        "a step of an MLP": scalar.training_step(cg.Value, cg.MLP, hand=False),
        "a step with neurons by hand": scalar.training_step(cg.Value, cg.MLP, hand=True),
        "200 operations": scalar.expression(cg.Value),
        "three layers by hand": scalar.layers(cg.Value, 16, 20),
        "200 epochs of fit": fit_moons,
        "a printed walk": lambda: str(cg.walk(loss).run()),
        "a player": lambda: cg.player(loss).html(),
        "a worked solution": lambda: str(cg.worked(cg.exercise("rnn"))),
        "marking a student": mark_one_student,
    }


def measure() -> None:
    """Print, as JSON, the seconds that each work takes in the version that was imported."""
    by_name = works()
    for work in by_name.values():
        work()  # imports and caches are not timed
    seconds = race(list(by_name.values()), rounds=1, turn=0.4)
    print(json.dumps(dict(zip(by_name, seconds, strict=True))))


def main(commit: str) -> None:
    print(hardware())
    rounds = []
    with checked_out(commit) as earlier:
        for _ in range(ROUNDS):
            before = json.loads(output_of(MEASURE, earlier))
            now = json.loads(output_of(MEASURE, ROOT))
            rounds.append({name: now[name] / before[name] for name in now})
    for name in rounds[0]:
        ratio = statistics.median(ratios[name] for ratios in rounds)
        print(f"{name}: {ratio:.2f} of the time at {commit}")
    print(f"a node takes {scalar.bytes_per_node(cg.Value, 20_000, backward=True):.0f} bytes")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        raise SystemExit(__doc__)
    main(sys.argv[1])

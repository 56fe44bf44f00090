"""Is anything slower than at an earlier commit? python benchmarks/beside_commit.py COMMIT

Each version runs in a process of its own. The two take short turns, so that a busy moment
falls on both alike.
"""

import statistics
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import scalar
from common import ROOT, checked_out, environment_for, hardware, race

import chalkgrad as cg

ROUNDS = 21
TURN = 0.1  # seconds, at least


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


def serve() -> None:
    """For each name of a work on standard input, print the seconds that it takes."""
    by_name = works()
    for line in sys.stdin:
        [seconds] = race([by_name[line.strip()]], rounds=1, turn=TURN)
        print(seconds, flush=True)


def started_in(checkout: Path) -> subprocess.Popen[str]:
    """A process that runs `serve` with the chalkgrad of this checkout."""
    return subprocess.Popen(
        [sys.executable, "-c", "import beside_commit; beside_commit.serve()"],
        cwd=checkout,
        env=environment_for(checkout),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )


def seconds_for(name: str, process: subprocess.Popen[str]) -> float:
    assert process.stdin and process.stdout
    print(name, file=process.stdin, flush=True)
    return float(process.stdout.readline())


def main(commit: str) -> None:
    print(hardware())
    with checked_out(commit) as earlier, started_in(earlier) as before, started_in(ROOT) as now:
        for name in works():
            ratios = [seconds_for(name, now) / seconds_for(name, before) for _ in range(ROUNDS)]
            low, median, high = statistics.quantiles(ratios, n=4)
            print(f"{name}: {median:.2f} of the time (half of the turns: {low:.2f} to {high:.2f})")
    print(f"a node takes {scalar.bytes_per_node(cg.Value, 20_000, backward=True):.0f} bytes")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        raise SystemExit(__doc__)
    main(sys.argv[1])

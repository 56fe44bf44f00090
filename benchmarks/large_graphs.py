"""Walking and drawing large graphs, and a large exam: python benchmarks/large_graphs.py"""

import resource
import statistics
import tempfile
import time

from common import hardware

from chalkgrad import MLP, Value, cross_entropy, draw, walk, worksheet

REPEATS = 2000  # of one step of a walk


def chain(nodes: int) -> Value:
    y = Value(0.0)
    for _ in range(nodes):
        y = y + 1.0
    return y


def seconds_per_step(nodes: int) -> float:
    """Return the median time to take one step of a walk, format it as text and undo it."""
    steps = walk(chain(nodes))
    times = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        str(steps.step())
        steps.back()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def exam() -> None:
    model = MLP.from_weights(
        [[[0.5, -0.3], [-0.2, -0.8], [0.1, 0.4]], [[0.7, -0.5, 0.3]]], [[0.1, 0.2, 0], [0.05]]
    )
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        worksheet(model, x=[2, 1], y=1, lr=0.1, count=200).save(f"{folder}/exam.html")
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(f"200 copies of a 2-3-1 exam, with keys: {seconds:.1f} s and {peak / 1e3:.0f} MB")


def main() -> None:
    print(hardware())
    exam()
    small = seconds_per_step(10)
    large = seconds_per_step(100_000)
    print(
        f"a step among 100,000 nodes: {large * 1e6:.0f} us, {large / small:.2f} times one among 10"
    )
    network = cross_entropy(MLP(784, [128, 64, 10], init="he", seed=0)([0.5] * 784), 3)
    for name, root in (("a 784-128-64-10 pass", network), ("a 100,000-node chain", chain(100_000))):
        root.backward()
        start = time.perf_counter()
        draw(root).svg()
        print(f"drawing {name}: {time.perf_counter() - start:.1f} s (target 10)")


if __name__ == "__main__":
    main()

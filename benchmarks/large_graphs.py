"""Walking and drawing large graphs: python benchmarks/large_graphs.py"""

import statistics
import time

from common import hardware

from chalkgrad import MLP, Value, cross_entropy, draw, walk


def chain(nodes: int) -> Value:
    y = Value(0.0)
    for _ in range(nodes):
        y = y + 1.0
    return y


def seconds_per_step(nodes: int) -> float:
    """To take a step, write it out and undo it."""
    steps, times = walk(chain(nodes)), []
    for _ in range(2000):
        start = time.perf_counter()
        str(steps.step())
        steps.back()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def main() -> None:
    print(hardware())
    small, large = seconds_per_step(10), seconds_per_step(100_000)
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

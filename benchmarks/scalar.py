"""The scalar engine beside two peers, in one process: python benchmarks/scalar.py"""

import gc
import random
import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from typing import Any

import micrograd.engine
import micrograd.nn
from common import by_hand, hardware, race
from four_slots import Node

import engine
import nn

Work = Callable[[], object]
MICROGRAD_NODES = 900  # its backward recurses, and Python allows about 1,000 nested calls


def training_step(value: Any, mlp: Any, *, hand: bool) -> Work:
    """2-16-16-1 on 100 points, with hinge loss and L2."""
    random.seed(0)
    model = mlp(2, [16, 16, 1])
    points = [[random.uniform(-1, 1), random.uniform(-1, 1)] for _ in range(100)]
    labels = [1 if a * b > 0 else -1 for a, b in points]
    forward = partial(by_hand, model) if hand else model

    def step() -> None:
        scores = [forward([value(x) for x in point]) for point in points]
        margins = [(1 + -y * score).relu() for y, score in zip(labels, scores, strict=True)]
        loss = sum(margins) * (1 / len(margins)) + 1e-4 * sum(p * p for p in model.parameters())
        model.zero_grad()
        loss.backward()
        for p in model.parameters():
            p.data -= 0.01 * p.grad

    return step


def expression(value: Any) -> Work:
    """200 operations: 25 rounds of eight, using every operator that micrograd has."""

    def build_and_differentiate() -> None:
        a = value(0.5)
        b = value(-1.5)
        y = a
        for _ in range(25):
            y = ((y * a + b) ** 2 - y).relu() / (b * b) * 0.5
        y.backward()

    return build_and_differentiate


def layers(value: Any, width: int, examples: int) -> Work:
    """Three square layers, written as `sum(w*x ...)`, built and differentiated."""
    source = random.Random(0)

    def matrix(rows: int) -> list[list[Any]]:
        return [[value(source.gauss(0, width**-0.5)) for _ in range(width)] for _ in range(rows)]

    weights = [matrix(width) for _ in range(3)]
    inputs = matrix(examples)

    def output(xs: list[Any]) -> Any:
        for W in weights:
            xs = [sum(w * x for w, x in zip(row, xs, strict=True)).relu() for row in W]
        return sum(xs)

    return lambda: sum(map(output, inputs)).backward()


def chain(value: Any, nodes: int) -> Any:
    x = y = value(1.0)
    for _ in range(nodes):
        y = y * x
    return y


def bytes_per_node(value: Any, nodes: int, *, backward: bool) -> float:
    gc.collect()
    tracemalloc.start()
    root = chain(value, nodes)
    if backward:
        root.backward()
    size = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    return size / nodes


def race_micrograd() -> None:
    ours = (engine.Value, nn.MLP)
    theirs = (micrograd.engine.Value, micrograd.nn.MLP)
    contests = [
        ("training step", 15, [training_step(*side, hand=False) for side in (ours, theirs)]),
        ("neurons by hand", 4, [training_step(*side, hand=True) for side in (ours, theirs)]),
        ("200 operations", 1.3, [expression(side[0]) for side in (ours, theirs)]),
    ]
    for name, target, works in contests:
        us, them = race(works)
        print(
            f"{name:16} {us * 1e3:8.3f} ms, micrograd {them * 1e3:8.3f} ms: "
            f"{them / us:4.1f} times faster (target {target})"
        )


def race_four_slots() -> None:
    for width, examples in ((16, 1), (16, 20), (64, 4)):
        us, them = race([layers(value, width, examples) for value in (engine.Value, Node)])
        print(
            f"width {width}, {examples:2} rows {us * 1e3:8.3f} ms, "
            f"four slots {them * 1e3:8.3f} ms: {them / us:4.2f} of its speed (target 1)"
        )


def measure_nodes() -> None:
    size = bytes_per_node(micrograd.engine.Value, MICROGRAD_NODES, backward=True)
    print(f"micrograd: {size:.0f} bytes a node")
    for nodes in (10_000, 100_000, 1_000_000):
        start = time.perf_counter()
        chain(engine.Value, nodes).backward()
        each = (time.perf_counter() - start) / nodes
        size = bytes_per_node(engine.Value, nodes, backward=True)
        print(f"{nodes:9,} nodes: {each * 1e6:.2f} us and {size:.0f} bytes a node (target 300)")


def main() -> None:
    print(hardware())
    race_micrograd()
    race_four_slots()
    measure_nodes()


if __name__ == "__main__":
    main()

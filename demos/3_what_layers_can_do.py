"""Counting parameters, why activations matter, and shapes from ReLUs. It saves out/shapes.png."""

from pathlib import Path

import numpy as np
from matplotlib import pyplot

from chalkgrad import MLP, Sequential, predict

print("== Counting parameters ==")
for nin, nouts in ((10, [16, 8, 1]), (784, [128, 64, 10])):
    summary = MLP(nin, nouts, seed=0).summary()
    parts = " + ".join(f"{n:,}" for n in summary.layer_parameters)
    print(f"{nin}-{'-'.join(map(str, nouts))}: {parts} = {summary.parameters:,}")
widest = max(h for h in range(1, 30) if len(MLP(4, [h, 2]).parameters()) <= 100)
print(f"The widest 4-h-2 network within 100 parameters has h = {widest}")

print("\n== Linear layers collapse ==")
W1 = np.array([[1, 2], [3, 4], [5, 6]])
W2 = np.array([[1, -1, 2]])
stack = MLP.from_weights([W1, W2], [[0, 0, 0], [0]], activation="linear")
single = MLP.from_weights([W2 @ W1], [[0]])
print(f"W2 W1 = {(W2 @ W1).tolist()}")
print(f"At (2, -3), two layers give {stack([2, -3]):g} and one layer gives {single([2, -3]):g}")

print("\n== ReLU builds shapes ==")
absolute = MLP.from_weights([[[1], [-1]], [[1, 1]]], [[0, 0], [0]])  # relu(x) + relu(-x)
print("abs at -3, 0, 2:", predict(absolute, [-3, 0, 2]).tolist())

# Each breakpoint gets one ReLU, weighted by how much the slope changes there.
breakpoints = [0, 0.25, 0.5, 0.75]
slopes = [4, -2, 0, 2]
changes = np.diff(slopes, prepend=0)
zigzag = MLP.from_weights([[[1]] * 4, [changes]], [[-c for c in breakpoints], [0]])
print("zigzag at 0, 0.25, ..., 1:", predict(zigzag, [0, 0.25, 0.5, 0.75, 1]).tolist())

print("\n== Depth against width ==")
# Two ReLUs fold the interval from 0 to 1 in half. Each further fold doubles the pieces,
# while one hidden layer needs a unit for every piece.
xs = np.linspace(0, 1, 1025)
triangle = MLP.from_weights([[[1], [1]], [[2, -4]]], [[0, -0.5], [0]])
for depth in (1, 2, 3, 6):
    ys = predict(Sequential([triangle] * depth), xs)
    pieces = 1 + np.count_nonzero(np.diff(ys, 2))
    print(f"depth {depth}: {2 * depth} units make {pieces} pieces")

figure, axes = pyplot.subplots(1, 3, figsize=(10, 3), layout="constrained")
axes[0].plot(2 * xs - 1, predict(absolute, 2 * xs - 1))
axes[1].plot(xs, predict(zigzag, xs))
axes[2].plot(xs, predict(Sequential([triangle] * 3), xs))
titles = ["relu(x) + relu(-x)", "4 ReLUs, 4 pieces", "3 folds, 8 pieces"]
for ax, title in zip(axes, titles, strict=True):
    ax.set(title=title, xlabel="x")
Path("out").mkdir(exist_ok=True)
figure.savefig("out/shapes.png")

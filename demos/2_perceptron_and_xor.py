"""One neuron, the perceptron, and why XOR needs a hidden layer. It saves out/xor.png."""

import random
from pathlib import Path

import numpy as np

from chalkgrad import (
    MLP,
    Adam,
    Perceptron,
    Value,
    bce_with_logits,
    datasets,
    dot,
    fit,
    plot_boundary,
    predict,
)

print("== One neuron ==")
for x in ([2, -1, 3], [2, 1, 1]):
    z = dot([0.5, 1, -0.5], x, bias=0.5)
    print(f"x = {x}: z = {z:g}, relu(z) = {z.relu():g}")
print(f"sigmoid(0) = {Value(0).sigmoid():.4f}, sigmoid(2) = {Value(2).sigmoid():.4f}")

print("\n== The perceptron ==")
# The points lie within a radius R, and none is nearer to the dividing line than the margin.
# The bound on the mistakes depends on R / margin alone, and not on the number of points or on
# their scale.
for ratio in (100, 5000):
    rng = random.Random(0)
    labels = [rng.choice([-1, 1]) for _ in range(40)]
    points = [[rng.uniform(-0.99, 0.99) * ratio, label * rng.uniform(1, 10)] for label in labels]
    mistakes = [
        Perceptron(2, bias=False).learn(scale * np.array(points), labels, epochs=10_000)
        for scale in (1, 1024)
    ]
    bound = Perceptron.mistake_bound(radius=ratio, margin=1)
    print(f"R/margin = {ratio}: at most {bound:,.0f} mistakes; it made {mistakes[0]:,},", end=" ")
    print(f"and {mistakes[1]:,} on the data scaled up")

X, y = datasets.xor()
perceptron = Perceptron(2)
perceptron.learn(X, y, epochs=1000)
print(f"On XOR: {perceptron.mistakes:,} mistakes in 1,000 epochs; learned: {perceptron.converged}")

print("\n== XOR by hand ==")
# One unit tests x1 + x2 >= 1, another x1 + x2 >= 2. The output is the first minus the second.
by_hand = MLP.from_weights([[[1, 1], [1, 1]], [[1, -1]]], [[-1, -2], [0]], activation="step")
print("by hand:", predict(by_hand, X).astype(int).tolist())

print("\n== XOR learned ==")
# Two hidden units are just enough, so some starts get stuck: try seed=0. Extra units help.
model = MLP(2, [2, 1], activation="tanh", seed=2)
fit(model, X, y, loss=bce_with_logits, optimizer=Adam(model.parameters(), 0.05), epochs=500)
print(f"XOR accuracy: {((predict(model, X) > 0) == y).mean():.0%}")

Path("out").mkdir(exist_ok=True)
plot_boundary(model, X, y, lines=True).figure.savefig("out/xor.png")

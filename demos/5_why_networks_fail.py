"""Vanishing gradients, initialisation, symmetry and dead ReLUs. It saves out/gradients.png."""

from pathlib import Path

import numpy as np

from chalkgrad import (
    MLP,
    SGD,
    Layer,
    LayerNorm,
    Residual,
    Sequential,
    Value,
    datasets,
    diagnose,
    fit,
    mse,
    plot_gradients,
    predict,
)

rng = np.random.default_rng(0)
X, y = datasets.moons()

print("== Vanishing gradients ==")
# The sigmoid is steepest at 0, with the slope 0.25. Even there, 20 layers pass almost nothing.
x = Value(0.0)
a = x
for _ in range(20):
    a = a.sigmoid() - 0.5
a.backward()
print(f"Through 20 sigmoids, at best: {x.grad:.3g}")

layers = [Layer(8, 8, activation="sigmoid", init="glorot", seed=seed) for seed in range(10)]
middles = {
    "plain": layers,
    "with LayerNorm": [part for layer in layers for part in (layer, LayerNorm(8))],
    "with skip connections": [Residual(layer) for layer in layers],
}
ax = None
for name, middle in middles.items():
    model = Sequential(
        Layer(2, 8, activation="tanh", seed=0), *middle, Layer(8, 1, nonlin=False, seed=0)
    )
    report = diagnose(model, X, y, loss=mse)
    verdict = "vanishing" if any(f.kind == "vanishing" for f in report.findings) else "fine"
    print(f"{name}: the first layer's gradient is {report.layers[0].gradient:.1g} ({verdict})")
    ax = plot_gradients(report, label=name, ax=ax)
Path("out").mkdir(exist_ok=True)
ax.figure.savefig("out/gradients.png")

print("\n== Initialisation ==")
for init, formula in (("glorot", 2 / (200 + 300)), ("he", 2 / 200)):
    weights = [w.data for neuron in Layer(200, 300, init=init, seed=0).neurons for w in neuron.w]
    print(f"{init}: Var(W) = {np.var(weights):.4f}, and its formula gives {formula:.4f}")
# He's factor of 2 makes up for the ReLU, which halves the mean square (and not the variance).
one_relu = MLP.from_weights([[[1]]], [[0]], output="relu")
z = rng.normal(size=1_000_000)
out = predict(one_relu, z)
print(f"ReLU of N(0, 1): mean square {np.mean(out**2):.2f}, variance {np.var(out):.2f}")

print("\n== Symmetry ==")
# Equal units get equal gradients, so they move but stay equal. ReLUs at 0 do not move at all.
for activation, init in (("tanh", 0.5), ("relu", 0.0)):
    model = MLP(2, [3, 1], activation=activation, init=init)
    fit(model, X, y, loss=mse, optimizer=SGD(model.parameters(), 0.1), epochs=100)
    rows = {tuple(round(w.data, 3) for w in neuron.w) for neuron in model.layers[0].neurons}
    print(f"{activation} from {init}: 3 units end with {len(rows)} set of weights, {min(rows)}")

print("\n== Dead ReLU ==")
square = rng.uniform(0, 1, size=(100, 2))
dead = MLP.from_weights([[[-1, -1]], [[1]]], [[-1], [0]])
print(diagnose(dead, square, square.sum(axis=1), loss=mse))

x = Value(-3.0)
out = x.leaky_relu()
out.backward()
print(f"Leaky ReLU at -3: {out:g}, with the slope {x.grad:g}")
for name, shift in (("z ~ N(-3, 1)", -3), ("centred", 0)):
    print(f"{name}: on for {np.mean(predict(one_relu, z + shift) > 0):.2%} of inputs")

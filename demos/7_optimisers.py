"""The rate, momentum and Adam on one loss surface. It saves out/optimisers.png."""

from pathlib import Path
from typing import Any

from matplotlib import pyplot

from chalkgrad import MLP, SGD, Adam, fit, mse, plot_surface

# The model fits a line to five points. They lie far from x = 0, which makes the valley of the
# loss surface long and narrow.
X = [1.0, 1.5, 2.0, 2.5, 3.0]
y = [0.6, 1.4, 1.9, 2.7, 3.2]


def line() -> MLP:
    return MLP.from_weights([[[-1.0]]], [[2.0]])


def run(optimizer: Any, **settings: float) -> Any:
    model = line()
    return fit(
        model, X, y, loss=mse, optimizer=optimizer(model.parameters(), **settings), epochs=40
    )


panels = {
    "The rate: slow, or across the valley": {
        "lr=0.17": run(SGD, lr=0.17),
        "lr=0.02": run(SGD, lr=0.02),
    },
    "Momentum gathers speed along it": {
        "lr=0.02, momentum=0.9": run(SGD, lr=0.02, momentum=0.9),
        "lr=0.02": run(SGD, lr=0.02),
    },
    "Adam sizes each weight's step": {
        "Adam, lr=0.3": run(Adam, lr=0.3),
        "SGD, lr=0.02": run(SGD, lr=0.02),
    },
}

figure, axes = pyplot.subplots(1, 3, figsize=(15, 4.4), layout="constrained")
model = line()
for ax, (title, paths) in zip(axes, panels.items(), strict=True):
    plot_surface(model, X, y, loss=mse, weights=model.parameters(), paths=paths, ax=ax)
    ax.set_title(title)
    label, history = next(iter(paths.items()))
    print(f"{label:22} {history}")
print(f"{'lr=0.02':22} {run(SGD, lr=0.02)}")
Path("out").mkdir(exist_ok=True)
figure.savefig("out/optimisers.png")

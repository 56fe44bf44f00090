# chalkgrad lab: lab08_training
"""Lab 8: Train a classifier

Three ideas turn gradient descent into the training that is used in practice.

- Mini-batches: update after a few shuffled examples, and not after all of them.
- Dropout: in training, silence each unit at random, so that none is relied on too much.
- Adam: scale each parameter's step by the size of its own gradients.

You will write the heart of each, and then train a network with all three.
"""

import random
from chalkgrad import MLP, AdamW, Module, cross_entropy, datasets, fit


# Task 1
def batches(n: int, size: int, rng: random.Random) -> list[list[int]]:
    """Return one epoch: the row numbers 0 to n - 1, shuffled with rng, in lists of `size`.

    The last list may be shorter. Example: batches(5, 2, rng) might be [[3, 0], [4, 2], [1]].
    """
    order = list(range(n))
    rng.shuffle(order)
    return [order[start : start + size] for start in range(0, n, size)]


# Task 2
def dropout(xs: list[float], p: float, training: bool, rng: random.Random) -> list[float]:
    """Inverted dropout. In training, make each x 0 with probability p, and scale up the others
    so that each keeps its average. Outside training, change nothing.

    Example: dropout([1, 2, 3], 0.5, True, rng) might be [2, 0, 6].
    """
    if not training:
        return xs
    return [0.0 if rng.random() < p else x / (1 - p) for x in xs]


# Task 3
def first_steps(w: float, g: float, lr: float, decay: float) -> tuple[float, float]:
    """Return the new w after a first step of (Adam with L2, AdamW), given its gradient g.

    On its first step, Adam moves w by -lr * G / (abs(G) + 1e-8), where G is the gradient it sees.
    Adam with L2 sees G = g + decay * w. AdamW sees G = g, and also subtracts lr * decay * w.
    Example: first_steps(10, 2, 0.1, 0.5) is (9.9, 9.4). Note how L2's decay had no effect.
    """
    G = g + decay * w
    return w - lr * G / (abs(G) + 1e-8), w - lr * decay * w - lr * g / (abs(g) + 1e-8)


# Given
def spirals(seed: int = 0) -> tuple[list[list[float]], list[int]]:
    return datasets.spirals(300, classes=3, seed=seed)


# Task 4
def train(X: list[list[float]], y: list[int]) -> Module:
    """Return a trained model for three spirals: 2 inputs, and a score for each of 3 classes.

    It must use a dropout of at least 0.02, and get 95% of unseen points right,
    within a few seconds. The tools:
        model = MLP(2, [..., 3], init="he", dropout=..., seed=0)
        optimizer = AdamW(model.parameters(), lr=...)
        fit(model, X, y, loss=cross_entropy, optimizer=optimizer, epochs=..., batch_size=...)
    To try it yourself, call train(*spirals()).
    """
    model = MLP(2, [32, 32, 3], init="he", dropout=0.05, seed=0)
    optimizer = AdamW(model.parameters(), lr=0.01)
    fit(model, X, y, loss=cross_entropy, optimizer=optimizer, epochs=150, batch_size=32, seed=0)
    return model

"""Lab 8: Train a classifier

Three ideas turn gradient descent into the training that is used in practice.

- Mini-batches: update after a few shuffled examples, and not after all of them.
- Dropout: in training, silence each unit at random, so that none is relied on too much.
- Adam: scale each parameter's step by the size of its own gradients.

You will write the heart of each, and then train a network with all three.
"""

import random
from typing import Any

from chalkgrad import (
    MLP,
    AdamW,
    Dropout,
    Lab,
    Module,
    cross_entropy,
    datasets,
    expect,
    fit,
    predict,
)

lab = Lab(__doc__)

DROPOUT_UNITS = 4000  # so many that the share that is dropped comes close to p
SHARE_TOLERANCE = 0.05  # how far from p that share may be
NEAR_GUESSING = 0.45  # an accuracy, where guessing among three classes gets a third right


@lab.task(
    "Make list(range(n)), shuffle it with rng.shuffle, and cut it into slices.",
    "Take order[start : start + size] for each start in range(0, n, size).",
)
def batches(n: int, size: int, rng: random.Random) -> list[list[int]]:
    """Return one epoch: the row numbers 0 to n - 1, shuffled with rng, in lists of `size`.

    The last list may be shorter. Example: batches(5, 2, rng) might be [[3, 0], [4, 2], [1]].
    """
    order = list(range(n))
    rng.shuffle(order)
    return [order[start : start + size] for start in range(0, n, size)]


@lab.check
def _(answer: Any) -> None:
    for n, size in ((40, 8), (23, 5), (30, 64)):
        rng = random.Random(n)
        call = f"batches({n}, {size}, rng)"
        first = answer(n, size, rng)
        assert isinstance(first, list), f"{call} must return a list of lists, not {first!r}."
        second = answer(n, size, rng)
        same_seed = answer(n, size, random.Random(n))
        got = [list(batch) for batch in first]
        again = [list(batch) for batch in second]
        repeated = [list(batch) for batch in same_seed]
        rows = [i for batch in got for i in batch]
        sizes = [len(batch) for batch in batches(n, size, rng)]
        left_over = n % size
        assert left_over == 0 or len(rows) != n - left_over, f"{call} drops the short last batch."
        assert sorted(rows) == list(range(n)), f"{call} must hold each row exactly once."
        assert list(map(len, got)) == sizes, f"{call} should give batches of the sizes {sizes}."
        assert rows != sorted(rows), f"{call} is in order. Shuffle the rows first."
        assert got != again, f"{call} gives the same order in every epoch. Shuffle with rng."
        assert got == repeated, "Use rng, so that a seed repeats the run."


@lab.task(
    "A unit is dropped when rng.random() < p. Draw again for each unit.",
    "Only 1 - p of the units are left, so divide each by 1 - p to keep the average.",
)
def dropout(xs: list[float], p: float, training: bool, rng: random.Random) -> list[float]:
    """Inverted dropout. In training, make each x 0 with probability p, and scale up the others
    so that each keeps its average. Outside training, change nothing.

    Example: dropout([1, 2, 3], 0.5, True, rng) might be [2, 0, 6].
    """
    if not training:
        return xs
    return [0.0 if rng.random() < p else x / (1 - p) for x in xs]


@lab.check
def _(answer: Any) -> None:
    for p in (0.2, 0.75):
        xs = [1.0 + i % 7 for i in range(DROPOUT_UNITS)]
        got = answer(list(xs), p, True, random.Random(0))
        assert isinstance(got, list) and len(got) == len(xs), "Return one number for each x."
        dropped = got.count(0) / len(xs)
        assert dropped not in (0, 1), "Draw a random number for each unit, not one for them all."
        assert abs(dropped - (1 - p)) > SHARE_TOLERANCE, (
            "p is the probability of dropping, not of keeping."
        )
        assert abs(dropped - p) < SHARE_TOLERANCE, (
            f"With p = {p} it drops {dropped:.0%} of the units."
        )
        for x, out in zip(xs, got, strict=True):
            assert out == 0 or abs(out * (1 - p) - x) < 1e-9, (
                f"With p = {p}, a kept {x:g} became {out:g}; expected {x / (1 - p):g}. "
                "Scale what is kept by 1 / (1 - p)."
            )
        same_seed = answer(list(xs), p, True, random.Random(0))
        other_seed = answer(list(xs), p, True, random.Random(1))
        assert same_seed == got != other_seed, "Choose the units to drop with rng.random()."
        assert answer(list(xs), p, False, random.Random(0)) == xs, (
            "Outside training it must return the inputs as they are, with no dropping or scaling."
        )


@lab.task(
    "With L2 the decay joins the gradient, so Adam rescales it along with the gradient.",
    "Adam: G = g + decay * w, and w - lr * G / (abs(G) + 1e-8). "
    "AdamW: w - lr * decay * w - lr * g / (abs(g) + 1e-8).",
)
def first_steps(w: float, g: float, lr: float, decay: float) -> tuple[float, float]:
    """Return the new w after a first step of (Adam with L2, AdamW), given its gradient g.

    On its first step, Adam moves w by -lr * G / (abs(G) + 1e-8), where G is the gradient it sees.
    Adam with L2 sees G = g + decay * w. AdamW sees G = g, and also subtracts lr * decay * w.
    Example: first_steps(10, 2, 0.1, 0.5) is (9.9, 9.4). Note how L2's decay had no effect.
    """
    G = g + decay * w
    return w - lr * G / (abs(G) + 1e-8), w - lr * decay * w - lr * g / (abs(g) + 1e-8)


@lab.check
def _(answer: Any) -> None:
    expect(answer, first_steps, [(10, 2, 0.1, 0.5), (4, -1, 0.01, 0.5), (-3, 0.2, 0.1, 0.01)], {
        "The two are swapped: Adam with L2 comes first.": lambda *given: first_steps(*given)[::-1],
        "Both are Adam with L2. AdamW keeps the decay out of G.":
            lambda *given: [first_steps(*given)[0]] * 2,
        "Both are AdamW. With L2 the decay goes into G, and is not subtracted apart.":
            lambda *given: [first_steps(*given)[1]] * 2,
    })  # fmt: skip


@lab.given
def spirals(seed: int = 0) -> tuple[list[list[float]], list[int]]:
    return datasets.spirals(300, classes=3, seed=seed)


@lab.task(
    "Two hidden layers of 32, a dropout of 0.05 and a learning rate of 0.01 are a good start.",
    "cross_entropy takes raw scores, so leave the output linear. Try 150 epochs in batches of 32.",
)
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


@lab.check
def _(answer: Any) -> None:
    # The second turn renumbers the classes, so the model must learn from the data that it is given.
    for turn in (0, 1):
        X, y = spirals(seed=turn)
        unseen, truth = spirals(seed=9)
        model = answer(X, [(k + turn) % 3 for k in y])
        assert isinstance(model, Module), f"It must return the model, not {model!r}."
        rates = [part.p for part in model.modules() if isinstance(part, Dropout)]
        assert max(rates, default=0) >= 0.02, "It needs a dropout of at least 0.02."
        scores = predict(model, unseen)
        assert scores.shape[1:] == (3,), "The model needs three outputs, one for each class."
        accuracy = (scores.argmax(axis=1) == [(k + turn) % 3 for k in truth]).mean()
        advice = "more epochs, more units, another learning rate or less dropout"
        if accuracy < NEAR_GUESSING:
            advice += ", and check that fit gets this X and y"
        assert accuracy >= 0.95, f"It gets {accuracy:.0%} of unseen points right. Try {advice}."

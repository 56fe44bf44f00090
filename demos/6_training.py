"""Dropout, weight decay and mini-batches, then a classifier. It saves out/training.png."""

from pathlib import Path

import numpy as np
from matplotlib import pyplot

from chalkgrad import (
    MLP,
    SGD,
    Adam,
    AdamW,
    Dropout,
    Value,
    bce_with_logits,
    compile_batch,
    datasets,
    dot,
    fit,
    plot_boundary,
    plot_loss,
    predict,
)

print("== Dropout ==")
# Each dropout mask gives another thinned network. With p = 0.5 the kept units are doubled, so
# the output in evaluation is the average of those networks' outputs.
units = [1.0, 2.0, 3.0]
weights = [0.5, -1.0, 2.0]
dropout = Dropout(0.5, seed=0)
seen = {tuple(v.data for v in dropout(units)) for _ in range(200)}
average = np.mean([dot(weights, kept).data for kept in seen])
print(f"3 units gave {len(seen)} masks, whose outputs average {average:g}")
print(f"In evaluation the output is {dot(weights, dropout.eval()(units)):g}")

print("\n== Weight decay ==")


def after_ten_steps(optimizer, *, l2=0.0, decay=0.0):
    w = Value(3.0)
    update = optimizer([w], lr=0.1, weight_decay=decay)
    for _ in range(10):
        update.zero_grad()
        loss = (w - 1) ** 2 + l2 / 2 * w**2
        loss.backward()
        update.step()
    return w.data


# SGD cannot tell a penalty in the loss from shrinking the weight. Adam rescales the penalty's
# gradient along with the rest, so only AdamW really shrinks the weight.
print(f"SGD:  L2 {after_ten_steps(SGD, l2=0.5):.4f}, decay {after_ten_steps(SGD, decay=0.5):.4f}")
print(
    f"Adam: L2 {after_ten_steps(Adam, l2=0.5):.4f}, AdamW {after_ten_steps(AdamW, decay=0.5):.4f}"
)

print("\n== Mini-batches ==")
X, y = datasets.moons()
rows = np.column_stack([X, y])
rng = np.random.default_rng(0)
histories = {}
for size in (100, 10):
    model = MLP(2, [16, 16, 1], init="he", seed=0)

    # The gradient noise is how much one weight's gradient varies from one batch to another.
    w = model.parameters()[-2]
    loss = compile_batch(lambda row, f=model: bce_with_logits(f(row[:2]), row[2]), [w], 3)
    gradients = []
    for _ in range(50):
        w.grad = 0
        loss.backward(rng.permutation(rows)[:size])
        gradients.append(w.grad)

    optimizer = SGD(model.parameters(), lr=0.1)
    history = fit(
        model, X, y, loss=bce_with_logits, optimizer=optimizer, epochs=200, batch_size=size, seed=0
    )
    histories[f"batches of {size}"] = history
    print(f"batches of {size}: gradient noise {np.std(gradients):.3f}; {history}")

print(f"\nmoons accuracy: {((predict(model, X) > 0) == y).mean():.0%}")

figure, (left, right) = pyplot.subplots(1, 2, figsize=(11, 4), layout="constrained")
plot_loss(histories, log=True, ax=left)
plot_boundary(model, X, y, ax=right)
Path("out").mkdir(exist_ok=True)
figure.savefig("out/training.png")

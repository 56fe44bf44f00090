"""Softmax, cross-entropy, and the output head for each kind of task. It saves out/blobs.png."""

from pathlib import Path

from chalkgrad import (
    MLP,
    Adam,
    Value,
    binary_cross_entropy,
    cross_entropy,
    datasets,
    fit,
    mse,
    plot_boundary,
    predict,
    softmax,
)

print("== Softmax ==")
# Adding the same number to every score changes no probability. So softmax can subtract the
# largest score first, and exp never overflows.
for scores in ([1, 2, 0], [101, 102, 100], [1000, 1000, 0], [7, 7, 7, 7]):
    print(scores, "->", ", ".join(f"{p:.4f}" for p in softmax(scores)))

print("\n== Sigmoid with cross-entropy ==")
# The sigmoid's slope p * (1 - p) cancels the denominator of dL/dp, which leaves dL/dz = p - y.
z = Value(2.0)
p = z.sigmoid()
binary_cross_entropy(p, 1).backward()
print(f"dL/dz = {z.grad:.4f} and p - y = {p - 1:.4f}")

print("\n== Output heads ==")


def trained(model, X, y, loss):
    fit(model, X, y, loss=loss, optimizer=Adam(model.parameters(), 0.03), epochs=400)
    return model


# A linear head can predict any real number.
xs = [k / 10 for k in range(-20, 21)]
model = trained(MLP(1, [16, 1], seed=0), xs, [3 * x * x for x in xs], mse)
print(f"linear head: 3 x^2 at 1.5 is about {model(1.5):.1f}")

# For two classes, one sigmoid output gives the probability of class 1.
X, y = datasets.circles()
model = trained(MLP(2, [16, 1], output="sigmoid", seed=0), X, y, binary_cross_entropy)
print(f"sigmoid head: p(inner ring) is {model([0, 0.5]):.2f} on it and {model([0, 1]):.2f} outside")

# Several classes need softmax. cross_entropy applies it, so the model gives raw scores.
X, y = datasets.blobs()
model = trained(MLP(2, [8, 3], seed=0), X, y, cross_entropy)
print("softmax head at (1, 0):", ", ".join(f"{p:.2f}" for p in softmax(model([1, 0]))))
print(f"blobs accuracy: {(predict(model, X).argmax(axis=1) == y).mean():.0%}")

Path("out").mkdir(exist_ok=True)
plot_boundary(model, X, y).figure.savefig("out/blobs.png")

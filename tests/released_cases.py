"""Calls that a program could make of commit dd9a8e1. data/released has what they gave then."""

import math

import chalkgrad as c
from chalkgrad import MLP, Value, worked, worksheet

ERF = c.Op("erf", math.erf, lambda x, out: 2 / math.sqrt(math.pi) * math.exp(-x * x))
ROWS = [[1, 2], [-0.5, 0.3], [0.2, -1]]


def cube(x):
    out = Value(x.data**3, (x,), "cube")

    def _backward():
        x.grad += 3 * x.data**2 * out.grad

    out._backward = _backward
    return out


def huber(p, y):
    error = p - y
    return error**2 / 2 if abs(error.data) < 1 else abs(error) - 0.5


class Own(c.Module):
    def __init__(self):
        self.first = c.Layer(2, 3, activation="tanh", seed=0)
        self.second = c.Layer(3, 1, nonlin=False, seed=1)

    def __call__(self, x):
        return self.second(self.first(x))


def net(sizes, **options):
    return MLP(2, sizes, seed=1, **options)


def two_two_one():
    weights = [[[0.5, -0.3], [0.2, 0.8]], [[0.7, -0.5]]]
    return MLP.from_weights(weights, [[0.1, -0.2], [0.05]], activation="sigmoid", output="sigmoid")


def with_penalty():
    model = net([2, 1], activation="tanh")

    def loss(p, y):
        return (p - y) ** 2 + 0.1 * sum(w**2 for w in model.parameters())

    return worked(model, [1, 2], 0.5, loss=loss, lr=0.1)


def with_mixed_activations():
    model = net([2, 1], activation="tanh")
    model.layers[0].neurons[1].activation = "sigmoid"
    return worked(model, [1, 2], 0.5, lr=0.1)


def steep(weight, output="linear"):
    return MLP.from_weights([[[weight], [-weight]]], [[0, 0]], output=output)


def labelled_graph():
    a = Value(2, label="a + b")
    x = Value(-1.5, label="x")
    return worked(c.dot([a, x], [x, 3], 1).tanh() * cube(x) + ERF(a) + x.detach())


SOLUTIONS = {
    "two-two-one": lambda: worked(two_two_one(), [0, 1], 0, lr=0.1),
    "rows": lambda: worked(net([3, 1]), ROWS, [1, 0, 2], lr=0.1),
    "one row": lambda: worked(net([2, 2], activation="leaky_relu"), [[1, 2]], [[0, 1]], lr=0.1),
    "one neuron": lambda: worked(c.Neuron(1, seed=0), 2, 1, lr=0.1),
    "one input, rows": lambda: worked(MLP(1, [2, 1], seed=3), [[1], [2]], [0, 1], lr=0.1),
    "expanded": lambda: worked(net([2, 1], expand=True), [1, 2], 0, loss=c.mse, lr=0.1),
    "step": lambda: worked(net([2, 1], activation="step"), [1, 2], 0, lr=0.1),
    "classes": lambda: worked(net([3, 3]), ROWS, [2, 0, 1], loss=c.cross_entropy, lr=0.5),
    "soft target": lambda: worked(net([2]), [1, 2], [0.3, 0.7], loss=c.cross_entropy, lr=0.5),
    "softmax, mse": lambda: worked(net([3], output="softmax"), [1, 2], [0, 1, 0], loss=c.mse),
    "logits": lambda: worked(net([2, 2]), ROWS[:2], [[0, 1], [1, 1]], loss=c.bce_with_logits, lr=1),
    "bce": lambda: worked(net([1], output="sigmoid"), [1, 2], 1, loss=c.binary_cross_entropy, lr=1),
    "hinge": lambda: worked(net([2, 2]), [1, 2], [1, -1], loss=c.hinge, lr=0.1),
    "huge scores": lambda: worked(steep(900), 1, 1, loss=c.cross_entropy, lr=0.1),
    "huge logits": lambda: worked(steep(50), 1, [0, 1], loss=c.bce_with_logits, lr=0.1),
    "clamped": lambda: worked(steep(40, "sigmoid"), 1, [0, 1], loss=c.binary_cross_entropy),
    "own module": lambda: worked(Own(), [1, 2], 0, lr=0.1),
    "own op": lambda: worked(net([2, 1], activation=ERF), [1, 2], 0, lr=0.1),
    "closure": lambda: worked(net([2, 1], activation=cube), ROWS, [0, 1, 0], lr=0.1),
    "branching loss": lambda: worked(net([2, 1]), ROWS, [3, 0, 1.2], loss=huber, lr=0.9),
    "penalty": with_penalty,
    "mixed activations": with_mixed_activations,
    "formula": lambda: worked(c.parse("q = x*x + y; L = max(0, q) / √(1 + q²)", x=0.5, y=2)),
    "tie": lambda: worked(c.parse("L = max(0, z) + z^k", z=0, k=2)),
    "labelled graph": labelled_graph,
    "one leaf": lambda: worked(Value(3, label="x")),
}
WORKSHEETS = {
    "network": lambda: worksheet("two-two-one", count=2),
    "asked": lambda: worksheet("mazur", ask="a1,slope1,a2,dyhat,da1,db2,new_b1[0]", vary="x,lr"),
    "rows": lambda: worksheet(two_two_one(), x=[[1, 2], [3, 1]], y=[0, 1], ask="delta1[1],dW2"),
    "formula": lambda: worksheet("p = sigmoid(w*x); L = -log(p)", w=0.5, x=2, count=2),
}

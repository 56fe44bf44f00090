"""Networks of two layers, in the matrix notations of four different courses.

In each working, `s` is the student and `g` holds the givens. `s.pick(right, name=wrong)` is
the switch for the mistake of that name.
"""

import numpy as np

from .case import Case
from .student import ROUNDING, Givens, Mistake, Student, slip, swap

Lines = tuple[np.ndarray, ...]


def relu_forward(s: Student, g: Givens) -> Lines:
    """Go forward through a ReLU layer and a linear output."""
    b1 = s.pick(g.b1, no_hidden_bias=0)
    z = s.write("z", g.W1 @ g.x + b1)
    h = s.write("h", s.relu(z))
    b2 = s.pick(g.b2, no_output_bias=0)
    y_hat = s.write("y_hat", g.W2[0] @ h + b2)
    s.write("L", (y_hat - g.y) ** 2)
    return z, h, y_hat


def relu(s: Student, g: Givens) -> None:
    """Train a 2-3-1 network for a step, on a squared error without a half."""
    rate = 0.1
    z, h, y_hat = relu_forward(s, g)
    error = s.pick(y_hat - g.y, target_first=g.y - y_hat)
    two = s.pick(2, two_lost=1)
    dy = s.write("dL/dy_hat", two * error)
    dW2 = s.write("dL/dW2", np.outer(dy, h))
    db2 = s.write("dL/db2", dy)
    W2 = s.pick(g.W2, updated=s.jot(g.W2 - rate * dW2))
    dh = s.write("dL/dh", W2[0] * dy)
    slope = s.pick(z > 0, no_mask=1, value_for_slope=h, mask_of_gradient=dh > 0)
    delta = s.write("δ", dh * slope)
    dW1 = s.write("dL/dW1", np.outer(delta, g.x))
    db1 = s.write("dL/db1", delta)
    s.learn(rate, W2=dW2, b2=db2, W1=dW1, b1=db1)
    s.check_loss("L", relu_forward)


RELU = Case(
    name="relu",
    title="A 2-3-1 network with ReLU",
    givens={
        "x": [1.2, -0.7],
        "y": 2.0,
        "W1": [[0.6, -0.4], [-0.5, 0.8], [0.9, 0.3]],
        "b1": [0.15, 0.3, -0.25],
        "W2": [[0.7, -0.6, 0.45]],
        "b2": 0.2,
    },
    fixed=["y"],
    equations="""
        z = W1 x + b1
        h = relu(z)
        y_hat = W2 h + b2
        L = (y_hat - y)^2
        δ = dL/dz
        learn W1, b1, W2, b2 at 0.1
    """,
    asked=[
        "z",
        "h",
        "y_hat",
        "L",
        "dL/dy_hat",
        "dL/dW2",
        "dL/db2",
        "dL/dh",
        "δ",
        "dL/dW1",
        "dL/db1",
        "new_W2",
        "new_b2",
        "new_W1",
        "new_b1",
        "new_L",
    ],
    working=relu,
    mistakes=[
        Mistake("no_hidden_bias", "bias", "z"),
        Mistake("no_output_bias", "bias", "y_hat", repeated=True),
        Mistake("target_first", "sign", "dL/dy_hat"),
        Mistake("two_lost", "factor", "dL/dy_hat"),
        Mistake("updated", "updated_weights", "dL/dh"),
        Mistake("no_mask", "slope", "δ"),
        Mistake("value_for_slope", "slope", "δ"),
        Mistake("mask_of_gradient", "slope", "δ"),
        Mistake("uphill_W1", "direction", "new_W1"),
        Mistake("rate_over_10", "rate", "new_W2", repeated=True),
        slip("z", 0.1, entry=2),
        swap("dL/dW1", entry=1),
    ],
)


def tanh_forward(s: Student, g: Givens) -> Lines:
    """Go forward through two tanh layers."""
    b1 = s.pick(g.b1, no_biases=0)
    z1 = s.write("z1", g.W1 @ g.x + b1)
    a1 = s.write("a1", np.tanh(z1))
    b2 = s.pick(g.b2, no_biases=0)
    z2 = s.write("z2", g.W2 @ a1 + b2)
    a2 = s.write("a2", np.tanh(z2))
    s.write("C", np.sum((a2 - g.y) ** 2) / 2)
    return z1, a1, z2, a2


def tanh_slope(s: Student, z: np.ndarray, a: np.ndarray) -> np.ndarray:
    """Return the slope of a layer that computes a = tanh(z)."""
    slope = s.pick(1 - a**2, z_for_a=1 - z**2, sigmoid_slopes=a * (1 - a))
    return s.jot(slope)


def tanh(s: Student, g: Givens) -> None:
    """Train a 2-2-2 network for a step."""
    rate = 0.5
    z1, a1, z2, a2 = tanh_forward(s, g)
    factor = s.pick(1, extra_two=2)
    da2 = s.write("dC/da2", factor * (a2 - g.y))
    slope2 = s.pick(tanh_slope(s, z2, a2), no_output_slope=1)
    delta2 = s.write("δ2", da2 * slope2)
    dW2 = s.pick(np.outer(delta2, a1), outers_reversed=np.outer(a1, delta2))
    dW2 = s.write("dC/dW2", dW2)
    db2 = s.write("dC/db2", delta2)
    back = s.pick(g.W2.T, no_transpose=g.W2, updated=s.jot(g.W2 - rate * dW2).T)
    terms = back * delta2  # A row for each hidden neuron, and a column for each output.
    da1 = s.write("dC/da1", s.pick(terms.sum(axis=1), first_output_only=terms[:, 0]))
    delta1 = s.write("δ1", da1 * tanh_slope(s, z1, a1))
    dW1 = s.pick(np.outer(delta1, g.x), outers_reversed=np.outer(g.x, delta1))
    dW1 = s.write("dC/dW1", dW1)
    db1 = s.write("dC/db1", delta1)
    s.learn(rate, W2=dW2, b2=db2, W1=dW1, b1=db1)


TANH = Case(
    name="tanh",
    title="A 2-2-2 network with tanh",
    givens={
        "x": [0.8, -1.1],
        "y": [1.0, -1.0],
        "W1": [[0.5, -0.3], [0.9, 0.6]],
        "b1": [0.1, -0.45],
        "W2": [[0.4, 0.8], [-0.3, -0.7]],
        "b2": [0.55, 0.45],
    },
    fixed=["y"],
    equations="""
        z1 = W1 x + b1
        a1 = tanh(z1)
        z2 = W2 a1 + b2
        a2 = tanh(z2)
        C = ½ ‖a2 - y‖²
        δ2 = dC/dz2
        δ1 = dC/dz1
        learn W1, b1, W2, b2 at 0.5
    """,
    asked=["a1", "a2", "C", "δ2", "dC/dW2", "δ1", "dC/dW1", "new_W2", "new_W1"],
    working=tanh,
    mistakes=[
        Mistake("no_biases", "bias", "z1", repeated=True),
        Mistake("extra_two", "factor", "dC/da2"),
        Mistake("no_output_slope", "slope", "δ2"),
        Mistake("z_for_a", "slope", "δ2", repeated=True),
        Mistake("sigmoid_slopes", "slope", "δ2", repeated=True),
        Mistake("outers_reversed", "transpose", "dC/dW2", repeated=True),
        Mistake("no_transpose", "transpose", "dC/da1"),
        Mistake("updated", "updated_weights", "dC/da1"),
        Mistake("first_output_only", "path", "dC/da1"),
        Mistake("no_rate", "rate", "new_W2", repeated=True),
        ROUNDING,
        slip("z2", -0.06, entry=1),
        swap("δ1"),
    ],
)


def transposed_forward(s: Student, g: Givens) -> Lines:
    """Go forward through a layer whose matrix has a column for each neuron."""
    matrix = s.pick(g.W.T, no_transpose=g.W, rows_as_neurons=g.W)
    c = s.pick(g.c, no_hidden_bias=0)
    a = s.write("a", matrix @ g.x + c)
    h = s.write("h", s.sigmoid(a))
    y_hat = s.write("y_hat", g.w @ h + g.b)
    s.write("J", (g.y - y_hat) ** 2 / 2)
    return a, h, y_hat


def transposed(s: Student, g: Givens) -> None:
    """Train a network for a step, where the letter a stands for the input of the sigmoid."""
    rate = 0.3
    a, h, y_hat = transposed_forward(s, g)
    dy = s.write("dJ/dy_hat", s.pick(y_hat - g.y, inner_minus_lost=g.y - y_hat))
    dw = s.write("dJ/dw", dy * h)
    db = s.write("dJ/db", dy)
    w = s.pick(g.w, updated=s.jot(g.w - rate * dw))
    dh = s.write("dJ/dh", dy * w)
    slope = s.pick(h * (1 - h), a_for_h=a * (1 - a))
    da = s.write("dJ/da", dh * s.jot(slope))
    dW = np.outer(g.x, da)
    dW = s.write("dJ/dW", s.pick(dW, outer_reversed=dW.T, rows_as_neurons=dW.T))
    dc = s.write("dJ/dc", da)
    s.learn(rate, w=dw, b=db, W=dW, c=dc)
    s.check_loss("J", transposed_forward)


TRANSPOSED = Case(
    name="transposed",
    title="Weights stored with a column for each neuron",
    givens={
        "x": [1.3, 0.6],
        "y": 2.0,
        "W": [[0.7, -0.4], [0.2, 0.9]],
        "c": [-0.3, 0.25],
        "w": [1.1, -0.8],
        "b": 0.4,
    },
    fixed=["y"],
    equations="""
        a = Wᵀ x + c
        h = σ(a)
        y_hat = wᵀ h + b
        J = (y - y_hat)^2 / 2
        learn W, c, w, b at 0.3
    """,
    asked=[
        "a",
        "h",
        "y_hat",
        "J",
        "dJ/dy_hat",
        "dJ/dw",
        "dJ/db",
        "dJ/dh",
        "dJ/da",
        "dJ/dW",
        "dJ/dc",
        "new_w",
        "new_b",
        "new_W",
        "new_c",
        "new_J",
    ],
    working=transposed,
    mistakes=[
        Mistake("no_transpose", "transpose", "a"),
        Mistake("rows_as_neurons", "transpose", "a", repeated=True),
        Mistake("no_hidden_bias", "bias", "a"),
        Mistake("inner_minus_lost", "sign", "dJ/dy_hat"),
        Mistake("updated", "updated_weights", "dJ/dh"),
        Mistake("a_for_h", "slope", "dJ/da"),
        Mistake("outer_reversed", "transpose", "dJ/dW"),
        Mistake("uphill", "direction", "new_w", repeated=True),
        Mistake("no_rate_b", "rate", "new_b"),
        slip("new_W", 0.018, entry=2),
        swap("y_hat"),
    ],
)


def rows_forward(s: Student, g: Givens) -> Lines:
    """Go forward with a row vector to the left of each matrix."""
    W1 = s.pick(g.W1, rows_as_neurons=g.W1.T)
    z = s.write("z", g.x @ W1 + g.b1)
    h = s.write("h", s.sigmoid(z))
    b2 = s.pick(g.b2, no_output_bias=0)
    o = s.write("o", h @ g.W2 + b2)
    count = s.pick(2, sum_for_mean=1)
    s.write("L", np.sum((o - g.y) ** 2) / count)
    return h, o


def rows(s: Student, g: Givens) -> None:
    """Train a network for a step, on the mean of two squared errors."""
    rate = 0.5
    h, o = rows_forward(s, g)
    count = s.pick(2, sum_for_mean=1, mean_lost=1)
    do = s.write("dL/do", 2 * (o - g.y) / count)
    dW2 = s.write("dL/dW2", h.T @ do)
    back = s.pick(g.W2.T, no_transpose=g.W2, updated=s.jot(g.W2 - rate * dW2).T)
    dh = s.write("dL/dh", do @ back)
    slope = s.pick(h * (1 - h), no_slope=1)
    dz = s.write("dL/dz", dh * s.jot(slope))
    dW1 = s.write("dL/dW1", g.x.T @ dz)
    s.learn(rate, W2=dW2, W1=dW1)
    s.check_loss("L", rows_forward)


ROWS = Case(
    name="rows",
    title="Row vectors",
    givens={
        "x": [[0.9, -1.4]],
        "y": [[1.0, 0.0]],
        "W1": [[0.8, 0.3], [-0.5, 0.6]],
        "b1": [[-0.2, 0.35]],
        "W2": [[0.6, 0.9], [-0.7, 0.4]],
        "b2": [[0.1, -0.3]],
    },
    fixed=["y"],
    equations="""
        z = x W1 + b1
        h = σ(z)
        o = h W2 + b2
        L = mean((o - y)^2)
        learn W1, W2 at 0.5
    """,
    asked=["h", "o", "L", "dL/dW2", "dL/dW1", "new_W2", "new_W1", "new_L"],
    working=rows,
    mistakes=[
        Mistake("rows_as_neurons", "transpose", "z"),
        Mistake("no_output_bias", "bias", "o"),
        Mistake("sum_for_mean", "factor", "L", repeated=True),
        Mistake("mean_lost", "factor", "dL/do"),
        Mistake("no_transpose", "transpose", "dL/dh"),
        Mistake("updated", "updated_weights", "dL/dh"),
        Mistake("no_slope", "slope", "dL/dz"),
        Mistake("uphill", "direction", "new_W2", repeated=True),
        ROUNDING,
        slip("dL/dh", 0.11, entry=1),
    ],
)

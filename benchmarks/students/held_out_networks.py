"""Held-out exercises on whole networks: thresholds, dropout, a batch, depth and radial units.

In each working, `s` is the student and `g` holds the givens. `s.pick(right, name=wrong)` is
the switch for the mistake of that name.
"""

import numpy as np

from .case import Case
from .student import ROUNDING, Givens, Mistake, Student, slip, swap, unlisted

Lines = tuple[np.ndarray, ...]


def thresholds(s: Student, g: Givens) -> None:
    """Train a 2-1-2 network for a step, where each unit subtracts a threshold from its input."""
    sign = s.pick(-1, threshold_added=1, no_thresholds=0)
    I3 = s.write("I3", g.w13 * g.x1 + g.w23 * g.x2 + sign * g.θ3)
    O3 = s.write("O3", s.sigmoid(I3))
    I4 = s.write("I4", g.w34 * O3 + sign * g.θ4)
    O4 = s.write("O4", s.sigmoid(I4))
    I5 = s.write("I5", g.w35 * O3 + sign * g.θ5)
    O5 = s.write("O5", s.sigmoid(I5))
    s.write("E", ((g.T4 - O4) ** 2 + (g.T5 - O5) ** 2) / 2)
    order = s.pick(1, output_first=-1)
    slope4 = s.pick(s.jot(O4 * (1 - O4)), no_output_slopes=1)
    slope5 = s.pick(s.jot(O5 * (1 - O5)), no_output_slopes=1)
    err4 = s.write("Err4", slope4 * order * (g.T4 - O4))
    err5 = s.write("Err5", slope5 * order * (g.T5 - O5))
    w34 = s.pick(g.w34, updated=s.jot(g.w34 + g.η * err4 * O3))
    w35 = s.pick(g.w35, updated=s.jot(g.w35 + g.η * err5 * O3))
    back = s.jot(err4 * w34 + s.pick(err5 * w35, second_output_missed=0))
    err3 = s.write("Err3", s.jot(O3 * (1 - O3)) * back)
    s.learn(g.η, w34=-err4 * O3, w35=-err5 * O3, w13=-err3 * g.x1, w23=-err3 * g.x2)
    s.learn(g.η, θ4=err4 * s.pick(1, threshold_moved_as_bias=-1))


THRESHOLDS = Case(
    name="thresholds",
    title="Numbered units with thresholds, and two outputs",
    givens={
        "x1": 1.0,
        "x2": 0.6,
        "T4": 0.0,
        "T5": 1.0,
        "η": 0.9,
        "w13": 0.9,
        "w23": 0.5,
        "w34": 1.3,
        "w35": -1.1,
        "θ3": 0.4,
        "θ4": 0.3,
        "θ5": -0.5,
    },
    fixed=["T4", "T5", "η"],
    equations="""
        I3 = w13 x1 + w23 x2 - θ3
        O3 = σ(I3)
        I4 = w34 O3 - θ4
        O4 = σ(I4)
        I5 = w35 O3 - θ5
        O5 = σ(I5)
        E = ½ ((T4 - O4)^2 + (T5 - O5)^2)
        Err4 = -∂E/∂I4
        Err5 = -∂E/∂I5
        Err3 = -∂E/∂I3
        learn w13, w23, w34, w35, θ4 at η
    """,
    asked=["O3", "O4", "O5", "Err4", "Err5", "Err3", "new_w34", "new_w35", "new_w13", "new_θ4"],
    working=thresholds,
    mistakes=[
        Mistake("threshold_added", "sign", "I3", repeated=True),
        Mistake("no_thresholds", "bias", "I3", repeated=True),
        Mistake("output_first", "sign", "Err4", repeated=True),
        Mistake("no_output_slopes", "slope", "Err4", repeated=True),
        Mistake("second_output_missed", "path", "Err3"),
        Mistake("updated", "updated_weights", "Err3"),
        Mistake("no_rate", "rate", "new_w34", repeated=True),
        Mistake("threshold_moved_as_bias", "direction", "new_θ4"),
        ROUNDING,
        slip("I5", -0.1),
    ],
)


def dropout(s: Student, g: Givens) -> None:
    """Train a network for a step, where one of the three hidden units is dropped."""
    rate = 0.05
    z = s.write("z", g.W @ g.x + s.pick(g.b, no_bias=0))
    a = s.write("a", np.tanh(z))
    keep = s.pick(g.p, never_scaled=1)
    d = s.write("d", g.m * a / keep)
    y_hat = s.write("y_hat", g.v @ d + g.c)
    s.write("L", (y_hat - g.y) ** 2)
    dy = s.write("dL/dy_hat", s.pick(2, two_lost=1) * (y_hat - g.y))
    dv = s.write("dL/dv", dy * s.pick(d, input_before_dropout=a))
    v = s.pick(g.v, updated=s.jot(g.v - rate * dv))
    dd = s.write("dL/dd", dy * v)
    mask = s.pick(g.m, no_mask_backward=1)
    da = s.write("dL/da", dd * mask / s.pick(keep, not_scaled_backward=1))
    slope = s.pick(1 - a**2, square_lost=1 - a)
    dz = s.write("dL/dz", da * s.jot(slope))
    dW = s.write("dL/dW", np.outer(dz, g.x))
    s.learn(rate, v=dv, W=dW)


DROPOUT = Case(
    name="dropout",
    title="Inverted dropout with a given mask",
    givens={
        "x": [1.2, -0.7],
        "y": -0.5,
        "m": [1.0, 0.0, 1.0],
        "p": 0.8,
        "W": [[0.6, -0.3], [0.4, -0.8], [-0.5, 0.4]],
        "b": [-0.3, 0.2, 0.35],
        "v": [0.8, 0.5, -0.6],
        "c": 0.3,
    },
    fixed=["y", "m", "p"],
    equations="""
        z = W x + b
        a = tanh(z)
        d = (m ⊙ a) / p
        y_hat = vᵀ d + c
        L = (y_hat - y)^2
        learn W, v at 0.05
    """,
    asked=["a", "d", "y_hat", "L", "dL/dv", "dL/da", "dL/dW", "new_v", "new_W"],
    working=dropout,
    mistakes=[
        Mistake("no_bias", "bias", "z"),
        Mistake("never_scaled", "factor", "d", repeated=True),
        Mistake("two_lost", "factor", "dL/dy_hat"),
        unlisted("input_before_dropout", "dL/dv"),
        Mistake("updated", "updated_weights", "dL/dd"),
        Mistake("no_mask_backward", "slope", "dL/da"),
        Mistake("not_scaled_backward", "factor", "dL/da"),
        Mistake("square_lost", "slope", "dL/dz"),
        Mistake("rate_times_10", "rate", "new_v", repeated=True),
        slip("y_hat", 0.1),
        swap("dL/dW", entry=4),
    ],
)


def mini_batch(s: Student, g: Givens) -> None:
    """Train two linear layers for a step on two rows, with weight decay on the second."""
    Z = s.write("Z", g.X @ s.pick(g.W1.T, weights_not_transposed=g.W1))
    H = s.write("H", s.relu(Z))
    S = s.write("S", H @ g.W2.T + s.pick(g.b, no_bias=0))
    P = s.write("P", np.array([s.softmax(row) for row in S]))
    data_loss = s.jot(-np.sum(g.Y * s.jot(np.log(P))) / 2)
    s.write("L", data_loss + g.λ * np.sum(g.W2**2))
    dS = s.write("dL/dS", (P - g.Y) / s.pick(2, mean_lost=1))
    decay = s.pick(2, penalty_missed=0, penalty_two_lost=1) * g.λ * g.W2
    dW2 = s.write("dL/dW2", dS.T @ H + decay)
    db = s.write("dL/db", s.pick(dS.sum(axis=0), averaged_twice=dS.mean(axis=0)))
    dH = s.write("dL/dH", dS @ g.W2)
    dZ = s.write("dL/dZ", dH * s.pick(Z > 0, mask_from_gradient=dH > 0))
    dW1 = s.write("dL/dW1", s.pick(dZ.T @ g.X, product_reversed=g.X.T @ dZ))
    s.learn(0.5, W2=dW2, b=db, W1=dW1)


MINI_BATCH = Case(
    name="mini_batch",
    title="A mini-batch of rows, with softmax and weight decay",
    givens={
        "X": [[1.5, 0.5], [-0.6, 1.4]],
        "Y": [[0.0, 0.0, 1.0], [0.0, 1.0, 0.0]],
        "λ": 0.05,
        "W1": [[0.8, -0.4], [0.3, 0.9]],
        "W2": [[0.5, 0.7], [-0.6, 0.3], [0.4, -0.8]],
        "b": [0.3, -0.4, 0.1],
    },
    fixed=["Y", "λ"],
    equations="""
        Z = X W1ᵀ
        H = relu(Z)
        S = H W2ᵀ + b
        P = softmax(S, axis=1)
        L = -sum(Y ⊙ log(P)) / 2 + λ ‖W2‖²
        learn W1, W2, b at 0.5
    """,
    asked=["H", "P", "L", "dL/dS", "dL/dW2", "dL/db", "dL/dZ", "dL/dW1", "new_W2"],
    working=mini_batch,
    mistakes=[
        Mistake("weights_not_transposed", "transpose", "Z"),
        Mistake("no_bias", "bias", "S"),
        Mistake("mean_lost", "factor", "dL/dS"),
        Mistake("penalty_missed", "path", "dL/dW2"),
        Mistake("penalty_two_lost", "factor", "dL/dW2"),
        Mistake("averaged_twice", "factor", "dL/db"),
        Mistake("mask_from_gradient", "slope", "dL/dZ"),
        Mistake("product_reversed", "transpose", "dL/dW1"),
        ROUNDING,
        slip("S", 0.1, entry=3),
        swap("dL/dW2", entry=2),
    ],
)


def lasso_forward(s: Student, g: Givens) -> Lines:
    """Go forward through a softplus layer, a ReLU layer and a linear output."""
    z1 = s.write("z1", g.W1 @ g.x + s.pick(g.b1, no_bias=0))
    h1 = s.write("h1", np.log(1 + s.jot(np.exp(z1))))
    z2 = s.write("z2", g.W2 @ h1)
    h2 = s.write("h2", s.relu(z2))
    y_hat = s.write("y_hat", g.w3 @ h2)
    s.relu_inputs.extend([g.y - y_hat, *g.w3])  # An absolute value has its kink at 0 too.
    s.write("J", abs(g.y - y_hat) + g.λ * np.abs(g.w3).sum())
    return z1, h1, z2, h2, y_hat


def lasso(s: Student, g: Givens) -> None:
    """Train three layers for a step on the absolute error, with an L1 penalty on the last."""
    z1, h1, z2, h2, y_hat = lasso_forward(s, g)
    error = y_hat - g.y
    slope = s.pick(np.sign(error), inner_minus_lost=-np.sign(error), slope_of_square=error)
    dy = s.write("dJ/dy_hat", slope)
    pull = s.pick(np.sign(g.w3), penalty_missed=0, weight_for_its_sign=g.w3)
    dw3 = s.write("dJ/dw3", dy * h2 + g.λ * pull)
    dz2 = s.write("dJ/dz2", dy * g.w3 * (z2 > 0))
    dW2 = s.write("dJ/dW2", np.outer(dz2, h1))
    dh1 = s.write("dJ/dh1", s.pick(g.W2.T, not_transposed=g.W2) @ dz2)
    slope = s.sigmoid(s.pick(z1, slope_at_output=h1))
    dz1 = s.write("dJ/dz1", dh1 * s.jot(slope))
    dW1 = s.write("dJ/dW1", np.outer(dz1, g.x))
    s.learn(0.1, w3=dw3, W2=dW2, W1=dW1)
    s.check_loss("J", lasso_forward)


LASSO = Case(
    name="lasso",
    title="Three layers with an absolute error and an L1 penalty",
    givens={
        "x": [0.9, -1.3],
        "y": 3.0,
        "λ": 0.1,
        "W1": [[0.6, -0.5], [0.7, 0.4]],
        "b1": [-0.3, 0.4],
        "W2": [[1.1, -0.3], [0.4, 0.7]],
        "w3": [1.3, -0.5],
    },
    fixed=["y", "λ"],
    equations="""
        z1 = W1 x + b1
        h1 = log(1 + exp(z1))
        z2 = W2 h1
        h2 = relu(z2)
        y_hat = w3 · h2
        J = |y - y_hat| + λ ‖w3‖₁
        learn W1, W2, w3 at 0.1
    """,
    asked=["h1", "h2", "y_hat", "J", "dJ/dw3", "dJ/dW2", "dJ/dW1", "new_w3", "new_J"],
    working=lasso,
    mistakes=[
        Mistake("no_bias", "bias", "z1", repeated=True),
        Mistake("inner_minus_lost", "sign", "dJ/dy_hat"),
        Mistake("slope_of_square", "slope", "dJ/dy_hat"),
        Mistake("penalty_missed", "path", "dJ/dw3"),
        Mistake("weight_for_its_sign", "slope", "dJ/dw3"),
        Mistake("not_transposed", "transpose", "dJ/dh1"),
        Mistake("slope_at_output", "slope", "dJ/dz1"),
        Mistake("uphill", "direction", "new_w3", repeated=True),
        ROUNDING,
        slip("z2", 0.05, entry=1),
    ],
)


def radial_forward(s: Student, g: Givens) -> Lines:
    """Go forward through two Gaussian units and a linear output."""
    d = s.write("d", g.x - g.c)
    q = s.write("q", d**2 / (s.pick(2, two_lost_in_width=1) * g.r**2))
    phi = s.write("φ", np.exp(-q))
    f = s.write("f", g.w @ phi + s.pick(g.w0, no_bias=0))
    s.write("E", (g.t - f) ** 2 / 2)
    return d, phi, f


def radial(s: Student, g: Givens) -> None:
    """Train the output weights and the centres of a radial basis network for a step."""
    rate = 0.25
    d, phi, f = radial_forward(s, g)
    df = s.write("dE/df", f - g.t)
    dw = s.write("dE/dw", df * phi)
    w = s.pick(g.w, updated=s.jot(g.w - rate * dw))
    dphi = s.write("dE/dφ", df * w)
    dq = s.write("dE/dq", dphi * s.pick(-phi, no_exp_slope=-1, exp_minus_lost=phi))
    dd = s.write("dE/dd", dq * s.pick(1, two_lost_in_width=2) * d / g.r**2)
    dc = s.write("dE/dc", s.pick(-dd, centre_minus_lost=dd))
    s.learn(rate, w=dw, c=dc)
    s.check_loss("E", radial_forward)


RADIAL = Case(
    name="radial",
    title="A radial basis network with two centres",
    givens={"x": 0.7, "t": 2.0, "c": [-0.3, 1.4], "r": 0.9, "w": [1.2, -0.7], "w0": 0.45},
    fixed=["t", "r"],
    equations="""
        d = x - c
        q = d^2 / (2 r^2)
        φ = exp(-q)
        f = w · φ + w0
        E = ½ (t - f)^2
        learn w, c at 0.25
    """,
    asked=["φ", "f", "E", "dE/dw", "dE/dc", "new_w", "new_c", "new_E"],
    working=radial,
    mistakes=[
        Mistake("two_lost_in_width", "factor", "q", repeated=True),
        Mistake("no_bias", "bias", "f", repeated=True),
        Mistake("updated", "updated_weights", "dE/dφ"),
        Mistake("no_exp_slope", "slope", "dE/dq"),
        Mistake("exp_minus_lost", "sign", "dE/dq"),
        Mistake("centre_minus_lost", "sign", "dE/dc"),
        Mistake("no_rate_c", "rate", "new_c"),
        ROUNDING,
        swap("φ", entry=1),
        slip("new_w", 0.1),
    ],
)

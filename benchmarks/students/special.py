"""Exercises with a rule of their own: cross-entropies, a sign, a given gradient, attention.

In each working, `s` is the student and `g` holds the givens. `s.pick(right, name=wrong)` is
the switch for the mistake of that name.
"""

import numpy as np

from .case import Case
from .student import ROUNDING, Givens, Mistake, Student, slip, swap


def softmax_forward(s: Student, g: Givens) -> np.ndarray:
    """Go forward through a softmax layer, and return the probabilities."""
    bias = s.pick(g.b, no_bias=0)
    z = s.write("z", g.W @ g.x + bias)
    p = s.write("p", s.softmax(z))
    sign = s.pick(-1, loss_minus_lost=1)
    s.write("L", sign * np.log(g.y @ p))
    return p


def softmax(s: Student, g: Givens) -> None:
    """Train a softmax layer for a step, with the short cut p - y."""
    p = softmax_forward(s, g)
    error = s.pick(p - g.y, target_first=g.y - p)
    count = s.pick(1, classes_averaged=3)
    delta = s.write("δ", error / count)
    dW = s.write("dL/dW", np.outer(delta, g.x))
    db = s.write("dL/db", delta)
    s.learn(0.5, W=dW, b=db)
    s.check_loss("L", softmax_forward)


SOFTMAX = Case(
    name="softmax",
    title="Softmax with cross-entropy",
    givens={
        "x": [1.4, -0.6],
        "y": [0.0, 1.0, 0.0],
        "W": [[0.5, -0.2], [0.3, 0.8], [-0.4, 0.1]],
        "b": [0.1, 0.35, -0.2],
    },
    fixed=["y"],
    equations="""
        z = W x + b
        p = softmax(z)
        L = -sum(y ⊙ log(p))
        δ = dL/dz = p - y
        learn W, b at 0.5
    """,
    asked=["z", "p", "L", "δ", "dL/dW", "dL/db", "new_W", "new_b", "new_L"],
    working=softmax,
    mistakes=[
        Mistake("no_bias", "bias", "z", repeated=True),
        Mistake("loss_minus_lost", "sign", "L", repeated=True),
        Mistake("target_first", "sign", "δ"),
        Mistake("classes_averaged", "factor", "δ"),
        Mistake("uphill", "direction", "new_W", repeated=True),
        Mistake("no_rate_b", "rate", "new_b"),
        ROUNDING,
        swap("p"),
        slip("new_L", 0.035),
    ],
)


def logistic_forward(s: Student, g: Givens) -> np.ndarray:
    """Go forward through logistic regression, and return a probability for each example."""
    bias = s.pick(g.b, no_bias=0)
    z = s.write("z", g.X @ g.w + bias)
    exponent = s.pick(z, exp_minus_lost=-z)
    p = s.write("p", s.sigmoid(exponent))
    chances = np.where(g.y == 1, p, 1 - p)
    losses = s.jot(-np.log(chances))
    count = s.pick(3, sum_for_mean=1)
    s.write("J", losses.sum() / count)
    return p


def logistic(s: Student, g: Givens) -> None:
    """Train logistic regression for a step, on the mean loss of three examples."""
    p = logistic_forward(s, g)
    error = s.pick(p - g.y, target_first=g.y - p)
    count = s.pick(3, sum_for_mean=1, mean_lost=1)
    dz = s.write("dJ/dz", error / count)
    again = s.pick(1, averaged_twice=3)
    dw = s.write("dJ/dw", g.X.T @ dz / again)
    db = s.write("dJ/db", dz.sum() / again)
    s.learn(1.0, w=dw, b=db)
    s.check_loss("J", logistic_forward)


LOGISTIC = Case(
    name="logistic",
    title="Logistic regression on a batch",
    givens={
        "X": [[1.2, 0.5], [-0.7, 1.5], [0.4, -1.1]],
        "y": [1.0, 0.0, 1.0],
        "w": [0.3, 0.6],
        "b": -0.4,
    },
    fixed=["y"],
    equations="""
        z = X w + b
        p = σ(z)
        J = -mean(y ⊙ log(p) + (1 - y) ⊙ log(1 - p))
        learn w, b at 1
    """,
    asked=["p", "J", "dJ/dw", "dJ/db", "new_w", "new_b", "new_J"],
    working=logistic,
    mistakes=[
        Mistake("no_bias", "bias", "z"),
        Mistake("exp_minus_lost", "sign", "p"),
        Mistake("sum_for_mean", "factor", "J", repeated=True),
        Mistake("mean_lost", "factor", "dJ/dz"),
        Mistake("target_first", "sign", "dJ/dz"),
        Mistake("averaged_twice", "factor", "dJ/dw", repeated=True),
        Mistake("uphill", "direction", "new_w", repeated=True),
        ROUNDING,
        slip("z", -0.2, entry=1),
        swap("dJ/dw", entry=1),
    ],
)


def own_sign(s: Student, g: Givens) -> None:
    """Apply the delta rule, in which δ is minus the gradient and the change is added."""
    net_h = s.write("net_h", g.V @ g.x)
    h = s.write("h", s.sigmoid(net_h))
    bias = s.pick(g.θ, no_bias=0)
    net_o = s.write("net_o", g.w @ h + bias)
    o = s.write("o", s.sigmoid(net_o))
    s.write("E", (g.t - o) ** 2 / 2)
    error = s.pick(g.t - o, textbook_sign=o - g.t)
    slope_o = s.pick(o * (1 - o), no_output_slope=1, net_for_output=net_o * (1 - net_o))
    delta_o = s.write("δ_o", error * s.jot(slope_o))
    rate = s.pick(g.η, no_rate=1)
    change_w = s.write("Δw", rate * delta_o * h)
    w = s.pick(g.w, updated=g.w + change_w)
    back = s.write("dE/dh", -delta_o * w)
    slope_h = s.pick(h * (1 - h), net_for_output=net_h * (1 - net_h))
    delta_h = s.write("δ_h", -back * s.jot(slope_h))
    change_V = s.write("ΔV", rate * np.outer(delta_h, g.x))
    sign = s.pick(1, change_subtracted=-1)
    s.write("new_w", g.w + sign * change_w)
    s.write("new_V", g.V + sign * change_V)


OWN_SIGN = Case(
    name="own_sign",
    title="The generalised delta rule",
    givens={
        "x": [0.9, 0.4],
        "t": 1.0,
        "η": 0.8,
        "V": [[0.5, -0.8], [0.7, 0.6]],
        "w": [-0.9, 0.4],
        "θ": -0.3,
    },
    fixed=["t", "η"],
    equations="""
        net_h = V x
        h = σ(net_h)
        net_o = w · h + θ
        o = σ(net_o)
        E = ½ (t - o)^2
        δ_o = -dE/dnet_o
        δ_h = -dE/dnet_h
        Δw = η δ_o h
        ΔV = η δ_h xᵀ
        learn V, w at η
    """,
    asked=["net_h", "h", "net_o", "o", "E", "δ_o", "Δw", "δ_h", "ΔV", "new_w", "new_V"],
    working=own_sign,
    mistakes=[
        Mistake("no_bias", "bias", "net_o"),
        Mistake("textbook_sign", "sign", "δ_o"),
        Mistake("no_output_slope", "slope", "δ_o"),
        Mistake("net_for_output", "slope", "δ_o", repeated=True),
        Mistake("no_rate", "rate", "Δw", repeated=True),
        Mistake("updated", "updated_weights", "dE/dh"),
        Mistake("change_subtracted", "direction", "new_w", repeated=True),
        ROUNDING,
        swap("δ_o"),
    ],
)


def upstream(s: Student, g: Givens) -> None:
    """Take the given gradient u back through one sigmoid layer."""
    z = s.write("z", g.W @ g.x + g.b)
    h = s.write("h", s.sigmoid(z))
    twice = s.jot(s.sigmoid(h))
    slope = s.pick(h * (1 - h), no_slope=1, slope_at_h=twice * (1 - twice), value_for_slope=h)
    dz = g.u * s.jot(slope)
    dz = s.write("dL/dz", s.pick(dz, minus_lost=np.abs(dz)))
    dW = np.outer(dz, g.x)
    s.write("dL/dW", s.pick(dW, outer_reversed=dW.T))
    s.write("dL/db", dz)
    back = s.pick(g.W.T, no_transpose=g.W)
    s.write("dL/dx", back @ dz)


UPSTREAM = Case(
    name="upstream",
    title="One layer with a given upstream gradient",
    givens={
        "x": [0.7, -1.3],
        "W": [[0.4, -0.6], [1.1, 0.5]],
        "b": [0.3, -0.8],
        "u": [1.5, -2.0],
    },
    fixed=[],
    equations="""
        z = W x + b
        h = σ(z)
        dL/dh = u
        learn W, b, x
    """,
    asked=["z", "h", "dL/dz", "dL/dW", "dL/db", "dL/dx"],
    working=upstream,
    mistakes=[
        Mistake("no_slope", "slope", "dL/dz"),
        Mistake("slope_at_h", "slope", "dL/dz"),
        Mistake("value_for_slope", "slope", "dL/dz"),
        Mistake("minus_lost", "sign", "dL/dz"),
        Mistake("outer_reversed", "transpose", "dL/dW"),
        Mistake("no_transpose", "transpose", "dL/dx"),
        ROUNDING,
        slip("dL/dx", 0.052),
    ],
)


def attention(s: Student, g: Givens) -> None:
    """Train a query, two keys and two values for a step."""
    root = s.pick(np.sqrt(2), never_scaled=1)
    scores = s.write("s", g.K @ g.q / root)
    alpha = s.write("α", s.softmax(scores))
    o = s.write("o", alpha @ g.v)
    s.write("L", (o - g.y) ** 2 / 2)
    do = s.write("dL/do", s.pick(o - g.y, target_first=g.y - o))
    dv = s.write("dL/dv", do * alpha)
    dalpha = s.write("dL/dα", do * g.v)
    slopes = s.jot(np.diag(alpha) - np.outer(alpha, alpha))
    diagonal = np.diag(np.diag(slopes))
    slopes = s.pick(slopes, diagonal_only=diagonal, no_slope=np.eye(2))
    ds = s.write("dL/ds", slopes @ dalpha)
    root = s.pick(root, scale_lost_backward=1)
    back = s.pick(g.K.T, no_transpose=g.K)
    dq = s.write("dL/dq", back @ ds / root)
    dK = s.write("dL/dK", np.outer(ds, g.q) / root)
    s.learn(0.5, q=dq, K=dK, v=dv)


ATTENTION = Case(
    name="attention",
    title="Attention with one query",
    givens={"q": [0.9, -0.5], "y": 1.0, "K": [[1.1, 0.3], [-0.4, 0.8]], "v": [-0.6, 1.4]},
    fixed=["y"],
    equations="""
        s = K q / sqrt(2)
        α = softmax(s)
        o = α · v
        L = (o - y)^2 / 2
        learn q, K, v at 0.5
    """,
    asked=["α", "L", "dL/dv", "dL/ds", "dL/dq", "dL/dK", "new_q"],
    working=attention,
    mistakes=[
        Mistake("never_scaled", "factor", "s", repeated=True),
        Mistake("target_first", "sign", "dL/do"),
        Mistake("no_slope", "slope", "dL/ds"),
        Mistake("diagonal_only", "path", "dL/ds"),
        Mistake("scale_lost_backward", "factor", "dL/dq", repeated=True),
        Mistake("no_transpose", "transpose", "dL/dq"),
        Mistake("no_rate_q", "rate", "new_q"),
        slip("o", 0.09),
    ],
)

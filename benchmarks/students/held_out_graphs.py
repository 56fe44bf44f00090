"""Held-out exercises that are not stacks of layers: gates, time, twins, factors and a sample.

In each working, `s` is the student and `g` holds the givens. `s.pick(right, name=wrong)` is
the switch for the mistake of that name.
"""

import numpy as np

from .case import Case
from .student import ROUNDING, Givens, Mistake, Student, slip, swap, unlisted


def gru(s: Student, g: Givens) -> None:
    """Take the loss of one GRU step back to the input weights and to the old state."""
    z = s.write("z", s.sigmoid(g.w_z * g.x + g.u_z * g.h0))
    r = s.write("r", s.sigmoid(g.w_r * g.x + g.u_r * g.h0))
    a = s.write("a", g.w_n * g.x + g.u_n * r * g.h0 + s.pick(g.b_n, no_bias=0))
    n = s.write("n", np.tanh(a))
    h = s.write("h", (1 - z) * g.h0 + z * n)
    s.write("L", (h - g.y) ** 2 / 2)
    dh = s.write("dL/dh", h - g.y)
    dz = s.write("dL/dz", dh * (n + s.pick(-g.h0, kept_share_missed=0, inner_minus_lost=g.h0)))
    dn = s.write("dL/dn", dh * s.pick(z, gate_left_out=1))
    da = s.write("dL/da", dn * s.jot(s.pick(1 - n**2, tanh_twice=1 - np.tanh(n) ** 2)))
    dr = s.write("dL/dr", da * g.u_n * g.h0)
    into_z = s.jot(dz * s.pick(s.jot(z * (1 - z)), no_gate_slopes=1))
    into_r = s.jot(dr * s.pick(s.jot(r * (1 - r)), no_gate_slopes=1))
    s.write("dL/dw_z", into_z * g.x)
    s.write("dL/dw_n", da * g.x)
    s.write("dL/dw_r", into_r * g.x)
    direct = s.pick(dh * (1 - z), direct_path_missed=0)
    gates = s.pick(into_z * g.u_z + into_r * g.u_r, gate_paths_missed=0)
    s.write("dL/dh0", direct + da * g.u_n * r + gates)


GRU = Case(
    name="gru",
    title="One step of a GRU cell",
    givens={
        "x": 1.2,
        "h0": 0.8,
        "y": 1.5,
        "w_z": 0.7,
        "u_z": -0.6,
        "w_r": -0.4,
        "u_r": 0.9,
        "w_n": -1.0,
        "u_n": 1.3,
        "b_n": -0.45,
    },
    fixed=["y"],
    equations="""
        z = σ(w_z x + u_z h0)
        r = σ(w_r x + u_r h0)
        a = w_n x + u_n r h0 + b_n
        n = tanh(a)
        h = (1 - z) h0 + z n
        L = (h - y)^2 / 2
        learn w_z, w_r, w_n, h0
    """,
    asked=["z", "r", "n", "h", "L", "dL/dz", "dL/dw_z", "dL/dw_n", "dL/dw_r", "dL/dh0"],
    working=gru,
    mistakes=[
        Mistake("no_bias", "bias", "a"),
        Mistake("kept_share_missed", "path", "dL/dz"),
        Mistake("inner_minus_lost", "sign", "dL/dz"),
        unlisted("gate_left_out", "dL/dn"),
        Mistake("tanh_twice", "slope", "dL/da"),
        Mistake("no_gate_slopes", "slope", "dL/dw_z", repeated=True),
        Mistake("direct_path_missed", "path", "dL/dh0"),
        Mistake("gate_paths_missed", "path", "dL/dh0"),
        ROUNDING,
        slip("h", 0.03),
    ],
)


def sequence(s: Student, g: Givens) -> None:
    """Train an RNN with two hidden units for a step, where both time steps have a target."""
    a1 = s.write("a1", g.W @ g.h0 + g.u * g.x1)
    h1 = s.write("h1", np.tanh(a1))
    a2 = s.write("a2", g.W @ h1 + g.u * g.x2)
    h2 = s.write("h2", np.tanh(a2))
    o1 = s.write("o1", g.v @ h1)
    o2 = s.write("o2", g.v @ h2)
    s.write("L", (o1 - g.y1) ** 2 / 2 + (o2 - g.y2) ** 2 / 2)
    do1 = s.write("dL/do1", o1 - g.y1)
    do2 = s.write("dL/do2", o2 - g.y2)
    steps = s.pick(1, averaged_over_time=2)
    dv = s.write("dL/dv", (do1 * h1 + do2 * h2) / steps)
    delta2 = s.write("δ2", do2 * g.v * s.jot(1 - h2**2))
    later = s.pick(g.W.T @ delta2, not_transposed=g.W @ delta2, future_missed=0)
    dh1 = s.write("dL/dh1", s.pick(do1 * g.v, own_output_missed=0) + later)
    delta1 = s.write("δ1", dh1 * s.jot(1 - s.pick(h1, slope_of_other_step=h2) ** 2))
    first = s.pick(np.outer(delta1, g.h0), last_step_only=0)
    total = s.jot(np.outer(delta2, h1)) + s.jot(first)
    dW = s.write("dL/dW", s.pick(total, outer_reversed=total.T) / steps)
    du = s.write("dL/du", (delta2 * g.x2 + s.pick(delta1 * g.x1, last_step_only=0)) / steps)
    s.learn(0.2, W=dW, u=du, v=dv)


SEQUENCE = Case(
    name="sequence",
    title="An RNN with a state vector and a loss at each step",
    givens={
        "x1": 1.1,
        "x2": -0.8,
        "y1": -0.5,
        "y2": 1.0,
        "h0": [0.4, -0.5],
        "W": [[0.5, -0.7], [0.3, 0.6]],
        "u": [0.6, -0.4],
        "v": [0.9, 0.5],
    },
    fixed=["y1", "y2"],
    equations="""
        a1 = W h0 + u x1
        h1 = tanh(a1)
        a2 = W h1 + u x2
        h2 = tanh(a2)
        o1 = v · h1
        o2 = v · h2
        L = ½ (o1 - y1)^2 + ½ (o2 - y2)^2
        δ2 = dL/da2
        δ1 = dL/da1
        learn W, u, v at 0.2
    """,
    asked=["h1", "h2", "L", "dL/dv", "δ2", "δ1", "dL/dW", "dL/du", "new_W"],
    working=sequence,
    mistakes=[
        Mistake("averaged_over_time", "factor", "dL/dv", repeated=True),
        Mistake("not_transposed", "transpose", "dL/dh1"),
        Mistake("future_missed", "path", "dL/dh1"),
        Mistake("own_output_missed", "path", "dL/dh1"),
        Mistake("slope_of_other_step", "slope", "δ1"),
        Mistake("last_step_only", "path", "dL/dW", repeated=True),
        Mistake("outer_reversed", "transpose", "dL/dW"),
        Mistake("uphill", "direction", "new_W", repeated=True),
        ROUNDING,
        slip("a2", -0.1),
        swap("dL/du", entry=1),
    ],
)


def siamese(s: Student, g: Givens) -> None:
    """Train one shared layer for a step, to push apart a pair that lies within the margin."""
    bias = s.pick(g.b, no_bias=0)
    z1 = s.write("z1", g.W @ g.x1 + bias)
    z2 = s.write("z2", g.W @ g.x2 + bias)
    e1 = s.write("e1", s.sigmoid(z1))
    e2 = s.write("e2", s.sigmoid(z2))
    d = s.write("d", e1 - e2)
    q = s.write("q", np.sum(d**2))
    D = s.write("D", np.sqrt(q))
    gap = s.relu(g.m - D)
    s.write("L", gap**2 / 2)
    dD = s.write("dL/dD", s.pick(-gap, inner_minus_lost=gap))
    dq = s.write("dL/dq", dD * s.pick(1 / (2 * D), no_root_slope=1, half_lost=1 / D))
    dd = s.write("dL/dd", 2 * d * dq)
    de1 = s.write("dL/de1", dd)
    de2 = s.write("dL/de2", s.pick(-dd, twin_minus_lost=dd))
    dz1 = s.write("dL/dz1", de1 * s.jot(e1 * (1 - e1)))
    dz2 = s.write("dL/dz2", de2 * s.jot(e2 * (1 - e2)))
    total = np.outer(dz1, g.x1) + s.pick(np.outer(dz2, g.x2), twin_missed=0)
    dW = s.write("dL/dW", total / s.pick(1, twins_averaged=2))
    s.learn(0.5, W=dW)


SIAMESE = Case(
    name="siamese",
    title="A Siamese network with the contrastive loss of an unlike pair",
    givens={
        "x1": [1.4, -0.6],
        "x2": [-0.5, 0.9],
        "m": 2.0,
        "W": [[0.8, -0.4], [-0.3, 0.7]],
        "b": [0.4, -0.5],
    },
    fixed=["m"],
    equations="""
        z1 = W x1 + b
        z2 = W x2 + b
        e1 = σ(z1)
        e2 = σ(z2)
        d = e1 - e2
        q = ‖d‖²
        D = sqrt(q)
        L = ½ max(0, m - D)^2
        learn W at 0.5
    """,
    asked=["e1", "e2", "D", "L", "dL/dD", "dL/de1", "dL/de2", "dL/dW", "new_W"],
    working=siamese,
    mistakes=[
        Mistake("no_bias", "bias", "z1", repeated=True),
        Mistake("inner_minus_lost", "sign", "dL/dD"),
        Mistake("no_root_slope", "slope", "dL/dq"),
        Mistake("half_lost", "factor", "dL/dq"),
        Mistake("twin_minus_lost", "sign", "dL/de2"),
        Mistake("twin_missed", "path", "dL/dW"),
        Mistake("twins_averaged", "factor", "dL/dW"),
        Mistake("rate_over_10", "rate", "new_W", repeated=True),
        slip("z2", 0.1, entry=1),
        swap("D"),
    ],
)


def ratings_forward(s: Student, g: Givens) -> np.ndarray:
    """Predict one rating from a user's and an item's factors, and return the error."""
    r_hat = s.write("r_hat", g.μ + g.b_u + s.pick(g.b_i, no_item_bias=0) + g.p @ g.q)
    e = s.write("e", g.r - r_hat)
    penalty = s.write("R", g.p @ g.p + g.q @ g.q)
    s.write("J", e**2 + g.λ * penalty)
    return e


def ratings(s: Student, g: Givens) -> None:
    """Train the factors and the user's bias for a step on one rating."""
    e = ratings_forward(s, g)
    two = s.pick(2, twos_lost=1)
    dr = s.write("dJ/dr_hat", s.pick(-two, inner_minus_lost=two) * e)
    decay = s.pick(two, penalty_missed=0, penalty_subtracted=-two) * g.λ
    dp = s.write("dJ/dp", dr * g.q + decay * g.p)
    p = s.pick(g.p, updated=s.jot(g.p - g.γ * dp))
    dq = s.write("dJ/dq", dr * p + decay * g.q)
    db = s.write("dJ/db_u", dr)
    s.learn(g.γ, p=dp, q=dq, b_u=db)
    s.check_loss("J", ratings_forward)


RATINGS = Case(
    name="ratings",
    title="Matrix factorisation for one rating",
    givens={
        "r": 5.0,
        "μ": 3.2,
        "λ": 0.1,
        "γ": 0.05,
        "b_u": 0.35,
        "b_i": -0.45,
        "p": [0.9, -0.4, 0.6],
        "q": [0.5, 0.7, 0.8],
    },
    fixed=["r", "λ", "γ"],
    equations="""
        r_hat = μ + b_u + b_i + pᵀ q
        e = r - r_hat
        R = ‖p‖² + ‖q‖²
        J = e^2 + λ R
        learn p, q, b_u at γ
    """,
    asked=["r_hat", "J", "dJ/dp", "dJ/dq", "dJ/db_u", "new_p", "new_q", "new_b_u", "new_J"],
    working=ratings,
    mistakes=[
        Mistake("no_item_bias", "bias", "r_hat", repeated=True),
        Mistake("twos_lost", "factor", "dJ/dr_hat", repeated=True),
        Mistake("inner_minus_lost", "sign", "dJ/dr_hat"),
        Mistake("penalty_missed", "path", "dJ/dp", repeated=True),
        Mistake("penalty_subtracted", "sign", "dJ/dp", repeated=True),
        Mistake("updated", "updated_weights", "dJ/dq"),
        Mistake("uphill", "direction", "new_p", repeated=True),
        Mistake("no_rate_b_u", "rate", "new_b_u"),
        slip("R", 0.2),
        slip("dJ/dq", 0.1, entry=2),
    ],
)


def variational(s: Student, g: Givens) -> None:
    """Train a variational autoencoder for a step, where v is the logarithm of the variance."""
    rate = 0.1
    mean = s.write("μ", g.w_m * g.x)
    v = s.write("v", g.w_v * g.x)
    half = s.pick(0.5, variance_for_deviation=1)
    spread = s.write("s", np.exp(half * v))
    z = s.write("z", mean + spread * g.ε)
    x_hat = s.write("x_hat", g.w_d * z + s.pick(g.b, no_bias=0))
    variance = s.jot(np.exp(v))
    KL = s.write("KL", -(1 + v - mean**2 - variance) / 2)
    s.write("L", (g.x - x_hat) ** 2 + KL)
    dx = s.write("dL/dx_hat", 2 * (x_hat - g.x))
    dw_d = s.write("dL/dw_d", dx * z)
    dz = s.write("dL/dz", dx * s.pick(g.w_d, updated=s.jot(g.w_d - rate * dw_d)))
    share = s.pick(1, divergence_missed=0, outer_minus_lost=-1)
    dmean = s.write("dL/dμ", dz + share * mean)
    ds = s.write("dL/ds", dz * s.pick(g.ε, noise_left_out=1))
    slope = s.pick(half * spread, inner_half_lost=spread, no_exp_slope=half)
    dv = s.write("dL/dv", ds * slope + share * (variance - 1) / 2)
    dw_m = s.write("dL/dw_m", dmean * g.x)
    dw_v = s.write("dL/dw_v", dv * g.x)
    s.learn(rate, w_d=dw_d, w_m=dw_m, w_v=dw_v)


VARIATIONAL = Case(
    name="variational",
    title="A variational autoencoder with one given sample of noise",
    givens={"x": 1.5, "ε": -0.6, "w_m": 0.7, "w_v": -0.5, "w_d": 1.2, "b": -0.4},
    fixed=["ε"],
    equations="""
        μ = w_m x
        v = w_v x
        s = exp(v / 2)
        z = μ + s ε
        x_hat = w_d z + b
        KL = -½ (1 + v - μ^2 - exp(v))
        L = (x - x_hat)^2 + KL
        learn w_m, w_v, w_d at 0.1
    """,
    asked=["z", "x_hat", "KL", "L", "dL/dw_d", "dL/dμ", "dL/dv", "dL/dw_m", "dL/dw_v", "new_w_v"],
    working=variational,
    mistakes=[
        Mistake("variance_for_deviation", "factor", "s", repeated=True),
        Mistake("no_bias", "bias", "x_hat"),
        Mistake("updated", "updated_weights", "dL/dz"),
        Mistake("divergence_missed", "path", "dL/dμ", repeated=True),
        Mistake("outer_minus_lost", "sign", "dL/dμ", repeated=True),
        unlisted("noise_left_out", "dL/ds"),
        Mistake("inner_half_lost", "factor", "dL/dv"),
        Mistake("no_exp_slope", "slope", "dL/dv"),
        ROUNDING,
        slip("KL", -0.05),
    ],
)

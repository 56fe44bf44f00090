"""Exercises that are not stacks of layers: gates, embeddings, a norm and a margin.

In each working, `s` is the student and `g` holds the givens. `s.pick(right, name=wrong)` is
the switch for the mistake of that name.
"""

import numpy as np

from .case import Case
from .student import ROUNDING, Givens, Mistake, Student, slip, swap, unlisted


def circuit(s: Student, g: Givens) -> None:
    """Go through (x + σ(y)) / (σ(x) + (x + y)²) and back, one gate at a time."""
    a = s.write("a", s.sigmoid(g.y))
    n = s.write("n", g.x + a)
    b = s.write("b", s.sigmoid(g.x))
    q = s.write("q", g.x + g.y)
    r = s.write("r", q**2)
    m = s.write("m", b + r)
    s.write("f", n / m)
    dn = s.write("df/dn", 1 / m)
    dm = s.write("df/dm", s.pick(-n / m**2, quotient_minus_lost=n / m**2, square_lost=-n / m))
    dq = s.write("df/dq", s.pick(2, two_lost=1) * q * s.pick(dm, local_gradient_only=1))
    through_b = dm * s.jot(b * (1 - b))
    above = s.pick(dn, numerator_missed=0)
    s.write("df/dx", above + s.pick(through_b, sigmoid_path_missed=0) + dq)
    slope = s.pick(a * (1 - a), y_for_a=g.y * (1 - g.y))
    s.write("df/dy", dn * s.jot(slope) + dq)


CIRCUIT = Case(
    name="circuit",
    title="A computational graph with a quotient",
    givens={"x": 1.4, "y": -0.7},
    fixed=[],
    equations="""
        a = σ(y)
        n = x + a
        b = σ(x)
        q = x + y
        r = q^2
        m = b + r
        f = n / m
        learn x, y
    """,
    asked=["n", "m", "f", "df/dn", "df/dm", "df/dq", "df/dx", "df/dy"],
    working=circuit,
    mistakes=[
        Mistake("quotient_minus_lost", "sign", "df/dm"),
        Mistake("square_lost", "slope", "df/dm"),
        Mistake("two_lost", "factor", "df/dq"),
        unlisted("local_gradient_only", "df/dq"),
        Mistake("numerator_missed", "path", "df/dx"),
        Mistake("sigmoid_path_missed", "path", "df/dx"),
        Mistake("y_for_a", "slope", "df/dy"),
        ROUNDING,
        slip("m", 0.1),
    ],
)


def lstm(s: Student, g: Givens) -> None:
    """Train the input weights of one LSTM cell for a step."""
    f = s.write("f", s.sigmoid(g.w_f * g.x + g.u_f * g.h0 + s.pick(g.b_f, no_bias=0)))
    i = s.write("i", s.sigmoid(g.w_i * g.x + g.u_i * g.h0))
    o = s.write("o", s.sigmoid(g.w_o * g.x + g.u_o * g.h0))
    a = s.write("a", np.tanh(g.w_a * g.x + g.u_a * g.h0))
    c = s.write("c", f * g.c0 + i * a)
    squashed = s.jot(np.tanh(c))
    h = s.write("h", o * squashed)
    s.write("E", (h - g.y) ** 2 / 2)
    dh = s.write("dE/dh", s.pick(h - g.y, target_first=g.y - h))
    do = s.write("dE/do", dh * squashed)
    slope = s.pick(1 - squashed**2, no_cell_slope=1, c_for_tanh=1 - c**2)
    dc = s.write("dE/dc", dh * s.pick(o, output_gate_left_out=1) * s.jot(slope))
    df = s.write("dE/df", dc * s.pick(g.c0, new_state_for_old=c))
    di = s.write("dE/di", dc * a)
    da = s.write("dE/da", dc * i)
    dw_o = s.write("dE/dw_o", do * s.jot(o * (1 - o)) * g.x)
    dw_f = s.write("dE/dw_f", df * s.jot(f * (1 - f)) * g.x)
    dw_i = s.write("dE/dw_i", di * s.jot(i * (1 - i)) * g.x)
    slope = s.pick(1 - a**2, sigmoid_slope=a * (1 - a))
    dw_a = s.write("dE/dw_a", da * s.jot(slope) * g.x)
    s.learn(0.5, w_o=dw_o, w_f=dw_f, w_i=dw_i, w_a=dw_a)


LSTM = Case(
    name="lstm",
    title="One step of an LSTM cell",
    givens={
        "x": 1.3,
        "h0": 0.4,
        "c0": 1.6,
        "y": -1.0,
        "w_f": 0.5,
        "u_f": -0.6,
        "b_f": 1.0,
        "w_i": 0.8,
        "u_i": 0.3,
        "w_o": 0.6,
        "u_o": -0.4,
        "w_a": -0.7,
        "u_a": 0.5,
    },
    fixed=["y"],
    equations="""
        f = σ(w_f x + u_f h0 + b_f)
        i = σ(w_i x + u_i h0)
        o = σ(w_o x + u_o h0)
        a = tanh(w_a x + u_a h0)
        c = f c0 + i a
        h = o tanh(c)
        E = (h - y)^2 / 2
        learn w_f, w_i, w_o, w_a at 0.5
    """,
    asked=[
        "f",
        "i",
        "o",
        "a",
        "c",
        "h",
        "dE/dc",
        "dE/dw_o",
        "dE/dw_f",
        "dE/dw_i",
        "dE/dw_a",
        "new_w_f",
    ],
    working=lstm,
    mistakes=[
        Mistake("no_bias", "bias", "f"),
        Mistake("target_first", "sign", "dE/dh"),
        Mistake("no_cell_slope", "slope", "dE/dc"),
        Mistake("c_for_tanh", "slope", "dE/dc"),
        unlisted("output_gate_left_out", "dE/dc"),
        unlisted("new_state_for_old", "dE/df"),
        Mistake("sigmoid_slope", "slope", "dE/dw_a"),
        ROUNDING,
        slip("c", 0.02),
        swap("dE/dw_i"),
    ],
)


def skip_gram(s: Student, g: Givens) -> None:
    """Train a centre word, an outside word and one negative sample for a step."""
    rate = 0.3
    s_o = s.write("s_o", g.u_o @ g.v_c)
    s_k = s.write("s_k", g.u_k @ g.v_c)
    p_o = s.write("p_o", s.sigmoid(s_o))
    p_k = s.write("p_k", s.sigmoid(s.pick(-s_k, sample_not_negated=s_k)))
    chances = np.array([p_o, p_k])
    s.write("J", -s.jot(s.pick(np.log(chances), log_base_10=np.log10(chances))).sum())
    ds_o = s.write("dJ/ds_o", s.pick(p_o - 1, no_slopes=-1 / p_o))
    ds_k = s.write("dJ/ds_k", s.pick(1 - p_k, no_slopes=1 / p_k, inner_minus_lost=p_k - 1))
    du_o = s.write("dJ/du_o", ds_o * g.v_c)
    du_k = s.write("dJ/du_k", ds_k * g.v_c)
    u_o = s.pick(g.u_o, updated=s.jot(g.u_o - rate * du_o))
    u_k = s.pick(g.u_k, updated=s.jot(g.u_k - rate * du_k))
    dv_c = s.write("dJ/dv_c", ds_o * u_o + s.pick(ds_k * u_k, sample_missed=0))
    s.learn(rate, u_o=du_o, u_k=du_k, v_c=dv_c)


SKIP_GRAM = Case(
    name="skip_gram",
    title="Word vectors with negative sampling",
    givens={"v_c": [0.6, -0.9, 0.4], "u_o": [0.8, -0.3, -0.5], "u_k": [0.4, -0.7, 0.9]},
    fixed=[],
    equations="""
        s_o = u_oᵀ v_c
        s_k = u_kᵀ v_c
        p_o = σ(s_o)
        p_k = σ(-s_k)
        J = -log(p_o) - log(p_k)
        learn v_c, u_o, u_k at 0.3
    """,
    asked=["p_o", "p_k", "J", "dJ/du_o", "dJ/du_k", "dJ/dv_c", "new_u_o", "new_v_c"],
    working=skip_gram,
    mistakes=[
        Mistake("sample_not_negated", "sign", "p_k"),
        unlisted("log_base_10", "J"),
        Mistake("no_slopes", "slope", "dJ/ds_o", repeated=True),
        Mistake("inner_minus_lost", "sign", "dJ/ds_k"),
        Mistake("sample_missed", "path", "dJ/dv_c"),
        Mistake("updated", "updated_weights", "dJ/dv_c"),
        Mistake("uphill", "direction", "new_u_o", repeated=True),
        ROUNDING,
        slip("s_k", -0.1),
    ],
)


def batch_norm(s: Student, g: Givens) -> None:
    """Take a given gradient back through the normalisation of a batch of three numbers."""
    mean = s.write("μ", g.x.mean())
    c = s.write("c", g.x - mean)
    count = s.pick(3, sample_variance=2)
    v = s.write("v", np.sum(c**2) / count)
    spread = s.write("s", s.pick(np.sqrt(v), root_forgotten=v))
    x_hat = s.write("x_hat", c / spread)
    s.write("y", g.γ * x_hat + s.pick(g.β, no_shift=0))
    averaged = s.pick(1, batch_averaged=3)
    s.write("dL/dγ", g.u @ x_hat / averaged)
    s.write("dL/dβ", g.u.sum() / averaged)
    dx_hat = s.write("dL/dx_hat", g.γ * g.u)
    ds = s.write("dL/ds", s.pick(-1, quotient_minus_lost=1) * (dx_hat @ c) / spread**2)
    dv = s.write("dL/dv", ds / (s.pick(2, half_lost=1) * spread))
    through_v = s.pick(2 * c * dv / count, statistics_constant=0)
    dc = s.write("dL/dc", dx_hat / spread + through_v)
    dmean = s.write("dL/dμ", -dc.sum())
    s.write("dL/dx", dc + s.pick(dmean / 3, mean_missed=0, statistics_constant=0))


BATCH_NORM = Case(
    name="batch_norm",
    title="Batch normalisation of three numbers",
    givens={"x": [2.6, -0.8, 0.6], "γ": 1.5, "β": 0.4, "u": [0.9, -0.4, 1.2]},
    fixed=[],
    equations="""
        μ = mean(x)
        c = x - μ
        v = mean(c^2)
        s = sqrt(v)
        x_hat = c / s
        y = γ x_hat + β
        dL/dy = u
        learn γ, β, x
    """,
    asked=["μ", "v", "x_hat", "y", "dL/dγ", "dL/dβ", "dL/dx_hat", "dL/dv", "dL/dx"],
    working=batch_norm,
    mistakes=[
        Mistake("sample_variance", "factor", "v", repeated=True),
        unlisted("root_forgotten", "s"),
        Mistake("no_shift", "bias", "y"),
        Mistake("batch_averaged", "factor", "dL/dγ", repeated=True),
        Mistake("quotient_minus_lost", "sign", "dL/ds"),
        Mistake("half_lost", "factor", "dL/dv"),
        Mistake("statistics_constant", "path", "dL/dc", repeated=True),
        Mistake("mean_missed", "path", "dL/dx"),
        ROUNDING,
        slip("v", 0.1),
    ],
)


def hinge_forward(s: Student, g: Givens) -> np.ndarray:
    """Go forward through a linear SVM, and return by how much each example misses the margin."""
    f = s.write("f", g.X @ g.w + s.pick(g.b, no_bias=0))
    shortfall = s.write("r", 1 - g.y * f)
    losses = s.write("l", s.relu(shortfall))
    s.write("J", losses.mean() + g.λ / 2 * np.sum(g.w**2))
    return shortfall


def hinge(s: Student, g: Givens) -> None:
    """Train a linear SVM for a step on three examples, of which one is beyond the margin."""
    shortfall = hinge_forward(s, g)
    dl = s.write("dJ/dl", np.ones(3) / s.pick(3, mean_lost=1))
    dr = s.write("dJ/dr", dl * s.pick(shortfall > 0, no_mask=1))
    df = s.write("dJ/df", dr * s.pick(-g.y, inner_minus_lost=g.y))
    decay = s.pick(1, penalty_missed=0, penalty_doubled=2) * g.λ * g.w
    dw = s.write("dJ/dw", g.X.T @ df + decay)
    db = s.write("dJ/db", df.sum() + s.pick(0, bias_penalised=g.λ * g.b))
    s.learn(0.1, w=dw, b=db)
    s.check_loss("J", hinge_forward)


HINGE = Case(
    name="hinge",
    title="A linear SVM with the hinge loss",
    givens={
        "X": [[2.0, -1.5], [0.5, 1.0], [-0.5, -1.0]],
        "y": [1.0, -1.0, -1.0],
        "λ": 0.2,
        "w": [0.8, -0.5],
        "b": 0.35,
    },
    fixed=["y", "λ"],
    equations="""
        f = X w + b
        r = 1 - y ⊙ f
        l = max(0, r)
        J = mean(l) + λ/2 ‖w‖²
        learn w, b at 0.1
    """,
    asked=["f", "l", "J", "dJ/dw", "dJ/db", "new_w", "new_b", "new_J"],
    working=hinge,
    mistakes=[
        Mistake("no_bias", "bias", "f", repeated=True),
        Mistake("mean_lost", "factor", "dJ/dl"),
        Mistake("no_mask", "slope", "dJ/dr"),
        Mistake("inner_minus_lost", "sign", "dJ/df"),
        Mistake("penalty_missed", "path", "dJ/dw"),
        Mistake("penalty_doubled", "factor", "dJ/dw"),
        unlisted("bias_penalised", "dJ/db"),
        Mistake("uphill", "direction", "new_w", repeated=True),
        Mistake("no_rate_b", "rate", "new_b"),
        slip("f", 0.2, entry=1),
        swap("new_J"),
    ],
)

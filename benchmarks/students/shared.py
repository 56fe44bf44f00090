"""Exercises in which a value is used more than once, so that its gradient is a sum.

In each working, `s` is the student and `g` holds the givens. `s.pick(right, name=wrong)` is
the switch for the mistake of that name.
"""

import numpy as np

from .case import Case
from .student import ROUNDING, Givens, Mistake, Student, slip, swap

Lines = tuple[np.ndarray, ...]


def penalty_forward(s: Student, g: Givens) -> Lines:
    """Go forward through a sigmoid neuron, and add the penalty to its error."""
    z = s.write("z", g.w @ g.x + g.b)
    a = s.write("a", s.sigmoid(z))
    error = s.write("E", (a - g.y) ** 2)
    factor = s.pick(1, half_penalty=0.5)
    size = s.write("R", factor * g.λ * np.sum(g.w**2))
    s.write("J", error + size)
    return z, a


def penalty(s: Student, g: Givens) -> None:
    """Train a neuron for a step, with weights that appear in the error and in the penalty."""
    z, a = penalty_forward(s, g)
    two = s.pick(2, twos_lost=1)
    da = s.write("dJ/da", two * (a - g.y))
    slope = s.pick(a * (1 - a), z_for_a=z * (1 - z))
    dz = s.write("dJ/dz", da * s.jot(slope))
    decay = s.pick(two, penalty_two_lost=1, half_penalty=1) * g.λ * g.w
    decay = s.pick(decay, penalty_missed=0, penalty_subtracted=-decay)
    dw = s.write("dJ/dw", dz * g.x + decay)
    db = s.write("dJ/db", dz)
    s.learn(0.5, w=dw, b=db)
    s.check_loss("J", penalty_forward)


PENALTY = Case(
    name="penalty",
    title="A neuron with an L2 penalty",
    givens={"x": [0.7, -1.2, 1.5], "y": 1.0, "λ": 0.1, "w": [0.9, 0.6, -0.35], "b": 0.25},
    fixed=["y", "λ"],
    equations="""
        z = w · x + b
        a = σ(z)
        E = (a - y)^2
        R = λ ‖w‖²
        J = E + R
        learn w, b at 0.5
    """,
    asked=["z", "a", "E", "R", "J", "dJ/da", "dJ/dz", "dJ/dw", "dJ/db", "new_w", "new_b", "new_J"],
    working=penalty,
    mistakes=[
        Mistake("half_penalty", "factor", "R", repeated=True),
        Mistake("twos_lost", "factor", "dJ/da", repeated=True),
        Mistake("z_for_a", "slope", "dJ/dz"),
        Mistake("penalty_two_lost", "factor", "dJ/dw"),
        Mistake("penalty_missed", "path", "dJ/dw"),
        Mistake("penalty_subtracted", "sign", "dJ/dw"),
        Mistake("uphill_b", "direction", "new_b"),
        Mistake("rate_over_10", "rate", "new_w", repeated=True),
        ROUNDING,
        slip("R", 0.012),
    ],
)


def skip(s: Student, g: Givens) -> None:
    """Train a network for a step, where u reaches h both through a layer and around it."""
    rate = 0.1
    u = s.write("u", g.U @ g.x)
    z = s.write("z", g.W @ u)
    branch = s.jot(np.tanh(z))
    h = s.write("h", u + branch)
    o = s.write("o", g.v @ h)
    s.write("L", (o - g.y) ** 2 / 2)
    do = s.write("dL/do", s.pick(o - g.y, target_first=g.y - o))
    dv = s.write("dL/dv", do * h)
    v = s.pick(g.v, updated_everywhere=s.jot(g.v - rate * dv))
    dh = s.write("dL/dh", do * v)
    slope = s.pick(1 - branch**2, no_slope=1, h_for_tanh=1 - h**2)
    delta = s.write("δ", dh * s.jot(slope))
    dW = s.write("dL/dW", np.outer(delta, u))
    new_W = s.jot(g.W - rate * dW)
    back = s.pick(g.W.T, no_transpose=g.W, updated_everywhere=new_W.T)
    through = s.pick(back @ delta, branch_missed=0)
    around = s.pick(dh, skip_missed=0)
    du = s.write("dL/du", through + around)
    dU = s.write("dL/dU", np.outer(du, g.x))
    s.learn(rate, U=dU, W=dW, v=dv)


SKIP = Case(
    name="skip",
    title="A skip connection",
    givens={
        "x": [1.1, -0.6],
        "y": 2.5,
        "U": [[0.6, -0.4], [0.3, 0.9]],
        "W": [[0.5, 0.8], [-0.7, 0.2]],
        "v": [0.4, -0.9],
    },
    fixed=["y"],
    equations="""
        u = U x
        z = W u
        h = u + tanh(z)
        o = v · h
        L = (o - y)^2 / 2
        δ = dL/dz
        learn U, W, v at 0.1
    """,
    asked=["h", "L", "dL/dv", "dL/dW", "dL/dU", "new_U"],
    working=skip,
    mistakes=[
        Mistake("target_first", "sign", "dL/do"),
        Mistake("updated_everywhere", "updated_weights", "dL/dh", repeated=True),
        Mistake("no_slope", "slope", "δ"),
        Mistake("h_for_tanh", "slope", "δ"),
        Mistake("no_transpose", "transpose", "dL/du"),
        Mistake("skip_missed", "path", "dL/du"),
        Mistake("branch_missed", "path", "dL/du"),
        Mistake("no_rate", "rate", "new_U", repeated=True),
        slip("u", 0.2, entry=1),
        swap("dL/dW", entry=2),
    ],
)


def tied(s: Student, g: Givens) -> None:
    """Train an autoencoder for a step, where one matrix both encodes and decodes."""
    bias = s.pick(g.b, no_bias=0)
    z = s.write("z", g.W @ g.x + bias)
    h = s.write("h", s.sigmoid(z))
    decoder = s.pick(g.W.T, decoder_not_transposed=g.W)
    r = s.write("r", decoder @ h)
    s.write("L", np.sum((r - g.x) ** 2) / 2)
    dr = s.write("dL/dr", s.pick(r - g.x, target_first=g.x - r))
    back = s.pick(g.W, transposed_by_habit=g.W.T)
    dh = s.write("dL/dh", back @ dr)
    twice = s.jot(s.sigmoid(h))
    slope = s.pick(h * (1 - h), slope_at_h=twice * (1 - twice))
    delta = s.write("δ", dh * s.jot(slope))
    encoding = s.jot(np.outer(delta, g.x))
    encoding = s.pick(encoding, encoder_missed=0)
    decoding = s.jot(np.outer(h, dr))
    decoding = s.pick(decoding, decoder_missed=0, decoder_part_transposed=decoding.T)
    dW = s.write("dL/dW", encoding + decoding)
    db = s.write("dL/db", delta)
    s.learn(0.4, W=dW, b=db)


TIED = Case(
    name="tied",
    title="An autoencoder with tied weights",
    givens={"x": [1.0, -0.6], "W": [[0.8, -0.3], [0.4, 0.7]], "b": [0.2, -0.35]},
    fixed=[],
    equations="""
        z = W x + b
        h = σ(z)
        r = Wᵀ h
        L = ½ ‖r - x‖²
        δ = dL/dz
        learn W, b at 0.4
    """,
    asked=["z", "h", "r", "L", "dL/dr", "dL/dh", "δ", "dL/dW", "dL/db", "new_W", "new_b"],
    working=tied,
    mistakes=[
        Mistake("no_bias", "bias", "z"),
        Mistake("decoder_not_transposed", "transpose", "r"),
        Mistake("target_first", "sign", "dL/dr"),
        Mistake("transposed_by_habit", "transpose", "dL/dh"),
        Mistake("slope_at_h", "slope", "δ"),
        Mistake("encoder_missed", "path", "dL/dW"),
        Mistake("decoder_missed", "path", "dL/dW"),
        Mistake("decoder_part_transposed", "transpose", "dL/dW"),
        Mistake("uphill", "direction", "new_W", repeated=True),
        slip("dL/dW", -0.04, entry=3),
    ],
)


def convolution(s: Student, g: Givens) -> None:
    """Train a kernel for a step, which is used at each of three positions."""
    rate = 0.1
    windows = np.array([g.x[0:2], g.x[1:3], g.x[2:4]])
    bias = s.pick(g.b, no_bias=0)
    z = s.write("z", windows @ g.k + bias)
    h = s.write("h", s.relu(z))
    o = s.write("o", g.v @ h)
    s.write("L", (o - g.y) ** 2 / 2)
    do = s.write("dL/do", s.pick(o - g.y, target_first=g.y - o))
    dv = s.write("dL/dv", do * h)
    v = s.pick(g.v, updated=s.jot(g.v - rate * dv))
    dh = s.write("dL/dh", do * v)
    dz = s.write("dL/dz", dh * s.pick(z > 0, no_mask=1))
    count = s.pick(1, positions_averaged=3)
    total = s.pick(dz @ windows, first_window_only=dz[0] * windows[0])
    dk = s.write("dL/dk", total / count)
    total = s.pick(dz.sum(), bias_used_once=dz[0])
    db = s.write("dL/db", total / count)
    s.learn(rate, k=dk, b=db, v=dv)


CONVOLUTION = Case(
    name="convolution",
    title="A convolution in one dimension",
    givens={
        "x": [1.2, -0.7, 1.1, 0.9],
        "y": 2.0,
        "k": [0.7, -0.4],
        "b": 0.25,
        "v": [0.9, 0.5, -0.65],
    },
    fixed=["y"],
    equations="""
        z = conv(x, k) + b
        h = relu(z)
        o = v · h
        L = (o - y)^2 / 2
        learn k, b, v at 0.1
    """,
    asked=["h", "L", "dL/dz", "dL/dk", "dL/db", "new_k", "new_b"],
    working=convolution,
    mistakes=[
        Mistake("no_bias", "bias", "z"),
        Mistake("target_first", "sign", "dL/do"),
        Mistake("updated", "updated_weights", "dL/dh"),
        Mistake("no_mask", "slope", "dL/dz"),
        Mistake("first_window_only", "path", "dL/dk"),
        Mistake("bias_used_once", "path", "dL/db"),
        Mistake("positions_averaged", "factor", "dL/dk", repeated=True),
        Mistake("uphill", "direction", "new_k", repeated=True),
        Mistake("rate_times_10", "rate", "new_k", repeated=True),
        slip("dL/dk", 0.3, entry=1),
    ],
)

"""Exercises that are worked one number at a time.

In each working, `s` is the student and `g` holds the givens. `s.pick(right, name=wrong)` is
the switch for the mistake of that name.
"""

import numpy as np

from .case import Case
from .student import ROUNDING, Givens, Mistake, Student, slip, swap

Lines = tuple[np.ndarray, ...]


def neuron_forward(s: Student, g: Givens) -> Lines:
    """Go forward through one sigmoid neuron."""
    bias = s.pick(g.b, no_bias=0)
    z = s.write("z", g.w1 * g.x1 + g.w2 * g.x2 + bias)
    a = s.write("a", s.sigmoid(z))
    half = s.pick(0.5, no_half=1)
    s.write("L", half * (a - g.y) ** 2)
    return z, a


def neuron(s: Student, g: Givens) -> None:
    """Train one sigmoid neuron for a step."""
    z, a = neuron_forward(s, g)
    error = s.pick(a - g.y, target_first=g.y - a, half_kept=(a - g.y) / 2)
    da = s.write("dL/da", error)
    twice = s.jot(s.sigmoid(a))
    slope = s.pick(a * (1 - a), no_slope=1, z_for_a=z * (1 - z), slope_at_a=twice * (1 - twice))
    delta = s.write("δ", da * s.jot(slope))
    dw1 = s.write("dL/dw1", delta * g.x1)
    x2 = s.pick(g.x2, minus_lost=-g.x2)
    dw2 = s.write("dL/dw2", delta * x2)
    db = s.write("dL/db", delta)
    s.learn(0.5, w1=dw1, w2=dw2, b=db)
    s.check_loss("L", neuron_forward)


NEURON = Case(
    name="neuron",
    title="One sigmoid neuron",
    givens={"x1": 1.5, "x2": -0.8, "y": 1.0, "w1": 0.4, "w2": 0.7, "b": -0.6},
    fixed=["y"],
    equations="""
        z = w1 x1 + w2 x2 + b
        a = σ(z)
        L = (a - y)^2 / 2
        δ = dL/dz
        learn w1, w2, b at 0.5
    """,
    asked=[
        "z",
        "a",
        "L",
        "dL/da",
        "δ",
        "dL/dw1",
        "dL/dw2",
        "dL/db",
        "new_w1",
        "new_w2",
        "new_b",
        "new_L",
    ],
    working=neuron,
    mistakes=[
        Mistake("no_bias", "bias", "z"),
        Mistake("no_half", "factor", "L", repeated=True),
        Mistake("half_kept", "factor", "dL/da"),
        Mistake("target_first", "sign", "dL/da"),
        Mistake("no_slope", "slope", "δ"),
        Mistake("z_for_a", "slope", "δ"),
        Mistake("slope_at_a", "slope", "δ"),
        Mistake("minus_lost", "sign", "dL/dw2"),
        Mistake("uphill", "direction", "new_w1", repeated=True),
        Mistake("no_rate", "rate", "new_w1", repeated=True),
        ROUNDING,
        slip("z", 0.13),
        swap("dL/dw1"),
    ],
)


def two_two_one_forward(s: Student, g: Givens) -> Lines:
    """Go forward through two hidden sigmoid neurons and one for the output."""
    b1 = s.pick(g.b1, no_biases=0)
    net_h1 = s.write("net_h1", g.w1 * g.x1 + g.w2 * g.x2 + b1)
    b2 = s.pick(g.b2, no_biases=0)
    net_h2 = s.write("net_h2", g.w3 * g.x1 + g.w4 * g.x2 + b2)
    h1 = s.write("h1", s.sigmoid(net_h1))
    h2 = s.write("h2", s.sigmoid(net_h2))
    b3 = s.pick(g.b3, no_biases=0, no_output_bias=0)
    net_o = s.write("net_o", g.w5 * h1 + g.w6 * h2 + b3)
    o = s.write("o", s.sigmoid(net_o))
    s.write("E", (g.t - o) ** 2 / 2)
    return h1, h2, o


def two_two_one(s: Student, g: Givens) -> None:
    """Train a 2-2-1 network for a step, weight by weight."""
    rate = 1.0
    h1, h2, o = two_two_one_forward(s, g)
    do = s.write("dE/do", s.pick(o - g.t, inner_minus_lost=g.t - o))
    slope_o = s.pick(o * (1 - o), no_slopes=1)
    delta_o = s.write("δ_o", do * s.jot(slope_o))
    dw5 = s.write("dE/dw5", delta_o * h1)
    dw6 = s.write("dE/dw6", delta_o * h2)
    w5 = s.pick(g.w5, updated=s.jot(g.w5 - rate * dw5))
    w6 = s.pick(g.w6, updated=s.jot(g.w6 - rate * dw6))
    dh1 = s.write("dE/dh1", delta_o * w5)
    dh2 = s.write("dE/dh2", delta_o * w6)
    slope_1 = s.pick(h1 * (1 - h1), no_slopes=1, no_hidden_slopes=1)
    delta_1 = s.write("δ_1", dh1 * s.jot(slope_1))
    slope_2 = s.pick(h2 * (1 - h2), no_slopes=1, no_hidden_slopes=1, slope_of_h1=slope_1)
    delta_2 = s.write("δ_2", dh2 * s.jot(slope_2))
    dw1 = s.write("dE/dw1", delta_1 * g.x1)
    dw2 = s.write("dE/dw2", delta_1 * g.x2)
    dw3 = s.write("dE/dw3", delta_2 * g.x1)
    dw4 = s.write("dE/dw4", delta_2 * g.x2)
    s.learn(rate, w5=dw5, w6=dw6, w1=dw1, w2=dw2, w3=dw3, w4=dw4)


TWO_TWO_ONE = Case(
    name="two_two_one",
    title="A 2-2-1 network, weight by weight",
    givens={
        "x1": 0.6,
        "x2": 0.9,
        "t": 0.0,
        "w1": 0.3,
        "w2": 0.8,
        "w3": -0.7,
        "w4": 0.4,
        "w5": 0.9,
        "w6": -0.6,
        "b1": 0.2,
        "b2": -0.3,
        "b3": 0.35,
    },
    fixed=["t"],
    equations="""
        net_h1 = w1 x1 + w2 x2 + b1
        net_h2 = w3 x1 + w4 x2 + b2
        h1 = σ(net_h1)
        h2 = σ(net_h2)
        net_o = w5 h1 + w6 h2 + b3
        o = σ(net_o)
        E = ½ (t - o)^2
        δ_o = dE/dnet_o
        δ_1 = dE/dnet_h1
        δ_2 = dE/dnet_h2
        learn w1, w2, w3, w4, w5, w6 at 1
    """,
    asked=[
        "h1",
        "h2",
        "o",
        "E",
        "δ_o",
        "δ_1",
        "δ_2",
        "new_w5",
        "new_w6",
        "new_w1",
        "new_w2",
        "new_w3",
        "new_w4",
    ],
    working=two_two_one,
    mistakes=[
        Mistake("no_biases", "bias", "net_h1", repeated=True),
        Mistake("no_output_bias", "bias", "net_o"),
        Mistake("inner_minus_lost", "sign", "dE/do"),
        Mistake("no_slopes", "slope", "δ_o", repeated=True),
        Mistake("no_hidden_slopes", "slope", "δ_1", repeated=True),
        Mistake("slope_of_h1", "slope", "δ_2"),
        Mistake("updated", "updated_weights", "dE/dh1", repeated=True),
        Mistake("uphill", "direction", "new_w5", repeated=True),
        ROUNDING,
        slip("net_o", -0.07),
        swap("h2"),
    ],
)


def rnn_forward(s: Student, g: Givens) -> Lines:
    """Go forward through three steps of a recurrent neuron."""
    bias = s.pick(g.b, no_biases=0)
    z1 = s.write("z1", g.w * g.h0 + g.u * g.x1 + bias)
    h1 = s.write("h1", np.tanh(z1))
    z2 = s.write("z2", g.w * h1 + g.u * g.x2 + s.pick(bias, no_second_bias=0))
    h2 = s.write("h2", np.tanh(z2))
    z3 = s.write("z3", g.w * h2 + g.u * g.x3 + bias)
    h3 = s.write("h3", np.tanh(z3))
    o = s.write("o", g.v * h3)
    s.write("L", (o - g.y) ** 2 / 2)
    return h1, h2, h3, o


def rnn_slope(s: Student, h: np.ndarray) -> np.ndarray:
    """Return the slope of tanh at a step whose output is h."""
    slope = s.pick(1 - h**2, no_slopes=1, squares_lost=1 - h)
    return s.jot(slope)


def rnn(s: Student, g: Givens) -> None:
    """Backpropagate through time, and add up what each step gives to the shared weights."""
    rate = 0.2
    h1, h2, h3, o = rnn_forward(s, g)
    do = s.write("dL/do", s.pick(o - g.y, target_first=g.y - o))
    dv = s.write("dL/dv", do * h3)
    v = s.pick(g.v, updated=s.jot(g.v - rate * dv))
    dh3 = s.write("dL/dh3", do * v)
    delta3 = s.write("δ3", dh3 * rnn_slope(s, h3))
    dh2 = s.write("dL/dh2", delta3 * g.w)
    delta2 = s.write("δ2", dh2 * rnn_slope(s, h2))
    dh1 = s.write("dL/dh1", delta2 * g.w)
    slope1 = s.pick(rnn_slope(s, h1), no_first_slope=1)
    delta1 = s.write("δ1", dh1 * slope1)
    earlier = delta2 * h1 + s.pick(delta1 * g.h0, h0_missed=0)
    dw = s.write("dL/dw", delta3 * h2 + s.pick(earlier, last_step_only=0))
    earlier = delta2 * g.x2 + delta1 * g.x1
    du = s.write("dL/du", delta3 * g.x3 + s.pick(earlier, last_step_only=0, u_used_once=0))
    earlier = delta2 + delta1
    db = s.write("dL/db", delta3 + s.pick(earlier, last_step_only=0, b_used_once=0))
    s.learn(rate, w=dw, u=du, b=db, v=dv)


RNN = Case(
    name="rnn",
    title="An RNN through three steps",
    givens={
        "x1": 1.2,
        "x2": -0.5,
        "x3": 0.8,
        "h0": 0.3,
        "y": 1.0,
        "w": 0.8,
        "u": 0.6,
        "b": -0.15,
        "v": 0.7,
    },
    fixed=["y"],
    equations="""
        z1 = w h0 + u x1 + b
        h1 = tanh(z1)
        z2 = w h1 + u x2 + b
        h2 = tanh(z2)
        z3 = w h2 + u x3 + b
        h3 = tanh(z3)
        o = v h3
        L = (o - y)^2 / 2
        δ1 = dL/dz1; δ2 = dL/dz2; δ3 = dL/dz3
        learn w, u, b, v at 0.2
    """,
    asked=["h1", "h2", "h3", "L", "δ3", "δ2", "δ1", "dL/dw", "dL/du", "dL/db", "new_w", "new_u"],
    working=rnn,
    mistakes=[
        Mistake("no_biases", "bias", "z1", repeated=True),
        Mistake("no_second_bias", "bias", "z2"),
        Mistake("target_first", "sign", "dL/do"),
        Mistake("updated", "updated_weights", "dL/dh3"),
        Mistake("no_slopes", "slope", "δ3", repeated=True),
        Mistake("squares_lost", "slope", "δ3", repeated=True),
        Mistake("no_first_slope", "slope", "δ1"),
        Mistake("last_step_only", "path", "dL/dw", repeated=True),
        Mistake("h0_missed", "path", "dL/dw"),
        Mistake("u_used_once", "path", "dL/du"),
        Mistake("b_used_once", "path", "dL/db"),
        ROUNDING,
        slip("dL/dh2", 0.027),
        swap("dL/du"),
    ],
)

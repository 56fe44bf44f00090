"""Lab 5: From the perceptron to the multi-layer perceptron

A perceptron draws one straight line, and no line separates the classes of XOR. A hidden layer
fixes that, but only with an activation: without one, any stack of layers is again a single
linear map. With ReLUs, a network can build any shape that is made of straight pieces.

As always, `W[j][i]` is the weight from input i to neuron j, and a layer computes `W x + b`.
"""

from typing import Any

from chalkgrad import MLP, Lab, Value, expect
from engine.graph import forward_order

lab = Lab(__doc__)


@lab.task(
    "It is a mistake when y and the score w . x + b do not have the same sign.",
    "If y * score <= 0, add y * x[i] to each w[i], and y to b. Otherwise change nothing.",
)
def perceptron_step(w: list[float], b: float, x: list[float], y: int) -> tuple[list[float], float]:
    """The perceptron rule. The label y is -1 or 1. Return the new (w, b).

    If the score w . x + b is 0 or has the wrong sign, add y * x to w, and y to b.
    Otherwise return them as they are.
    Example: perceptron_step([1, 0], 0, [2, 3], -1) is ([-1, -3], -1).
    """
    score = sum(w[i] * x[i] for i in range(len(w))) + b
    if y * score > 0:
        return w, b
    return [w[i] + y * x[i] for i in range(len(w))], b + y


@lab.check
def _(answer: Any) -> None:
    def moved(w: Any, b: float, x: Any, y: int) -> Any:
        return [w[i] + y * x[i] for i in range(len(w))], b + y

    cases = [([1, 0], 0, [2, 3], -1), ([1, 2], 1, [2, 3], 1), ([0, 0], 0, [4, -1], 1),
             ([1, 1, 2], -9, [1, 2, 1], -1), ([-1, 2], 0.5, [3, 1], 1)]  # fmt: skip
    expect(answer, perceptron_step, cases, {
        "It learns from every point. A point that is classified rightly changes nothing.": moved,
        "A score of exactly 0 is a mistake too, or weights that start at 0 would never move.":
            lambda w, b, x, y: perceptron_step(w, b, x, y) if any(w) else (w, b),
        "The bias must move too, by y.": lambda w, b, x, y: (perceptron_step(w, b, x, y)[0], b),
    })  # fmt: skip


@lab.task(
    "Let one hidden unit test x[0] + x[1] >= 1, and the other x[0] + x[1] >= 2.",
    "x[0] + x[1] >= 1 is W = [1, 1] with b = -1. The output must fire for the first unit alone.",
)
def xor_weights() -> tuple[list[list[float]], list[float], list[list[float]], list[float]]:
    """Return (W1, b1, W2, b2) for a 2-2-1 network that computes XOR on inputs of 0 and 1.

    Each of its three units gives 1 if its z >= 0, and 0 otherwise.
    The shapes are ([[_, _], [_, _]], [_, _], [[_, _]], [_]).
    """
    return [[1, 1], [1, 1]], [-1, -2], [[1, -1]], [-1]


@lab.check
def _(answer: Any) -> None:
    wrong_shape = (
        "Return four lists of numbers, in the shapes [[_, _], [_, _]], [_, _], [[_, _]], [_]."
    )
    parts = answer()
    try:
        W1, b1, W2, b2 = parts
        model = MLP.from_weights([W1, W2], [b1, b2], activation="step", output="step")
    except (TypeError, ValueError):
        raise AssertionError(wrong_shape) from None
    assert len(model.parameters()) == count_parameters([2, 2, 1]), wrong_shape
    for x in ([0, 0], [0, 1], [1, 0], [1, 1]):
        hidden = [int(a.data) for a in model.layers[0](x)]
        out = model(x)
        z = out._prev[0]
        note = " Note that a unit gives 1 at z = 0." if z.data == 0 else ""
        assert out.data == (x[0] != x[1]), (
            f"For x = {x} the hidden units give {hidden} and the output is {out.data:g}; "
            f"expected {int(x[0] != x[1])}.{note}"
        )


@lab.task(
    "Count one layer at a time. Each neuron has a weight for each input, and one bias.",
    "A layer of m neurons with n inputs has m * (n + 1) parameters.",
)
def count_parameters(sizes: list[int]) -> int:
    """How many weights and biases has a network with these layer sizes? The first is the input.

    Example: count_parameters([10, 16, 8, 1]) is 321.
    """
    return sum(sizes[k + 1] * (sizes[k] + 1) for k in range(len(sizes) - 1))


@lab.check
def _(answer: Any) -> None:
    cases = [([10, 16, 8, 1],), ([784, 128, 64, 10],), ([4, 14, 2],), ([3, 1],)]
    expect(answer, count_parameters, cases, {
        "The biases are missing: each neuron has one.":
            lambda sizes: count_parameters(sizes) - sum(sizes[1:]),
        "The inputs are no neurons, so they have no biases.":
            lambda sizes: count_parameters(sizes) + sizes[0],
        "Each neuron has a bias of its own, not one for its whole layer.":
            lambda sizes: count_parameters(sizes) - sum(sizes[1:]) + len(sizes) - 1,
    })  # fmt: skip


@lab.task(
    "Multiply out W2 (W1 x + b1) + b2.",
    "W = W2 W1, so W[j][i] is the sum over k of W2[j][k] * W1[k][i]. And b = W2 b1 + b2.",
)
def collapse(
    W1: list[list[float]], b1: list[float], W2: list[list[float]], b2: list[float]
) -> tuple[list[list[float]], list[float]]:
    """Two layers without an activation compute W2 (W1 x + b1) + b2. Return the (W, b) of one
    layer that computes the same. All the layers have two inputs and two neurons.

    Example: collapse([[1, 2], [3, 4]], [1, 0], [[0, 1], [2, 0]], [5, 5])
    is ([[3, 4], [2, 4]], [5, 7]).
    """
    W = [[W2[j][0] * W1[0][i] + W2[j][1] * W1[1][i] for i in range(2)] for j in range(2)]
    b = [W2[j][0] * b1[0] + W2[j][1] * b1[1] + b2[j] for j in range(2)]
    return W, b


@lab.check
def _(answer: Any) -> None:
    cases = [([[1, 2], [3, 4]], [1, 0], [[0, 1], [2, 0]], [5, 5]),
             ([[2, -1], [0.5, 3]], [-2, 4], [[1, 3], [-2, 5]], [1, -1])]  # fmt: skip
    expect(answer, collapse, cases, {
        "The product is the wrong way round: W1 acts first, so W = W2 W1.":
            lambda W1, b1, W2, b2: (collapse(W2, b2, W1, b1)[0], collapse(W1, b1, W2, b2)[1]),
        "b1 passes through the second layer too: b = W2 b1 + b2.":
            lambda W1, b1, W2, b2: (collapse(W1, b1, W2, b2)[0], [b1[0] + b2[0], b1[1] + b2[1]]),
    })  # fmt: skip


@lab.task(
    "(x - c).relu() is flat up to c and then rises, so it changes the slope at c and only there.",
    "The slope is 0, then 1, then -1, then 0. So it changes by +1 at 0, -2 at 1 and +1 at 2.",
)
def tent(x: Value) -> Value:
    """Build a tent: 0 up to x = 0, rising to 1 at x = 1, falling to 0 at x = 2, and 0 after.

    Use only +, -, * and ReLUs such as (x - 1).relu(), and no `if`.
    """
    return x.relu() - 2 * (x - 1).relu() + (x - 2).relu()


def operations_in(out: Any) -> tuple[str, ...]:
    """The name of each node's operation, in order. A leaf's is "", and a number has no nodes."""
    if not isinstance(out, Value):
        return ()
    return tuple(node._op for node in forward_order([out]))


@lab.check
def _(answer: Any) -> None:
    points = [0.5, -1.0, 1.0, 1.25, 2.0, 3.5, 9.0]
    expect(answer, tent, [(Value(x),) for x in points], {
        "It keeps falling after x = 2. A third ReLU must bring the slope back to 0.":
            lambda x: x.relu() - 2 * (x - 1).relu(),
        "It is flat after x = 1. To turn a slope of 1 into -1, the change must be -2.":
            lambda x: x.relu() - (x - 1).relu(),
    })  # fmt: skip
    graphs = {operations_in(answer(Value(x))) for x in points}
    used = {op for graph in graphs for op in graph}
    allowed = {"", "+", "-", "*", "neg", "dot", "ReLU"}
    # Code without an `if` builds the same graph at every point.
    assert len(graphs) == 1 and "ReLU" in used and used <= allowed, (
        "The shape is right, but a network has no `if`, abs or max: build it from ReLUs alone."
    )

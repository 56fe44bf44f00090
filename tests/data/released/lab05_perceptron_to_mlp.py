# chalkgrad lab: lab05_perceptron_to_mlp
"""Lab 5: From the perceptron to the multi-layer perceptron

A perceptron draws one straight line, and no line separates the classes of XOR. A hidden layer
mends that, but only with an activation: without one, any stack of layers is again a single
linear map. With ReLUs, a network can build any shape that is made of straight pieces.

As always, `W[j][i]` is the weight from input i to neuron j, and a layer computes `W x + b`.
"""

from chalkgrad import Value


# Task 1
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


# Task 2
def xor_weights() -> tuple[list[list[float]], list[float], list[list[float]], list[float]]:
    """Return (W1, b1, W2, b2) for a 2-2-1 network that computes XOR on inputs of 0 and 1.

    Each of its three units gives 1 if its z >= 0, and 0 otherwise.
    The shapes are ([[_, _], [_, _]], [_, _], [[_, _]], [_]).
    """
    return [[1, 1], [1, 1]], [-1, -2], [[1, -1]], [-1]


# Task 3
def count_parameters(sizes: list[int]) -> int:
    """How many weights and biases has a network with these layer sizes? The first is the input.

    Example: count_parameters([10, 16, 8, 1]) is 321.
    """
    return sum(sizes[k + 1] * (sizes[k] + 1) for k in range(len(sizes) - 1))


# Task 4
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


# Task 5
def tent(x: Value) -> Value:
    """Build a tent: 0 up to x = 0, rising to 1 at x = 1, falling to 0 at x = 2, and 0 after.

    Use only +, -, * and ReLUs such as (x - 1).relu(), and no `if`.
    """
    return x.relu() - 2 * (x - 1).relu() + (x - 2).relu()

# chalkgrad lab: lab04_two_two_one
"""Lab 4: A whole network by hand

The network has two inputs, two hidden neurons and one output, all with sigmoid:

    z1 = W1 x + b1      a1   = sigmoid(z1)
    z2 = W2 a1 + b2     yhat = sigmoid(z2)      L = (y - yhat)**2 / 2

`W[j][i]` is the weight from input i to neuron j, so each row of W belongs to one neuron.
A neuron's delta is dL/dz. The slope of the sigmoid is `a * (1 - a)`, where a is its output.

The examples are rounded. They all use these numbers, which you can paste to try your functions:

    x, y = [0, 1], 0
    W1, b1 = [[0.5, -0.3], [0.2, 0.8]], [0.1, -0.2]
    W2, b2 = [[0.7, -0.5]], [0.05]

Use plain floats and lists. Afterwards, compare with `chalkgrad walk two-two-one`.
"""

import math


# Given
def sigmoid(z: float) -> float:
    return 1 / (1 + math.exp(-z))


# Task 1
def layer(W: list[list[float]], b: list[float], inputs: list[float]) -> list[float]:
    """Forward: return the output of each neuron in a layer with two inputs.

    Example: layer(W1, b1, x) is a1 = [0.4502, 0.6457], and layer(W2, b2, a1) is [0.5106].
    """
    return [sigmoid(W[j][0] * inputs[0] + W[j][1] * inputs[1] + b[j]) for j in range(len(W))]


# Task 2
def output_delta(yhat: float, y: float) -> float:
    """Backward: return delta2 = dL/dz2.

    Example: output_delta(0.5106, 0) is 0.1276.
    """
    return (yhat - y) * yhat * (1 - yhat)


# Task 3
def hidden_deltas(delta2: float, W2: list[list[float]], a1: list[float]) -> list[float]:
    """Return delta1 = [dL/dz1[0], dL/dz1[1]].

    Example: hidden_deltas(0.1276, W2, a1) is [0.02211, -0.01459].
    """
    return [delta2 * W2[0][j] * a1[j] * (1 - a1[j]) for j in range(2)]


# Task 4
def weight_gradients(deltas: list[float], inputs: list[float]) -> list[list[float]]:
    """Return dL/dW for a layer, in the same shape as its W.

    Example: weight_gradients([0.02211, -0.01459], x) is [[0, 0.02211], [0, -0.01459]].
    """
    return [[delta * x for x in inputs] for delta in deltas]


# Task 5
def loss_after_step(
    x: list[float],
    y: float,
    W1: list[list[float]],
    b1: list[float],
    W2: list[list[float]],
    b2: list[float],
    lr: float,
) -> float:
    """Move all nine parameters by one step of SGD, and return the new loss L.

    Example: with lr = 0.1, L falls from 0.1303 to 0.1276.
    """
    a1 = layer(W1, b1, x)
    delta2 = [output_delta(layer(W2, b2, a1)[0], y)]
    delta1 = hidden_deltas(delta2[0], W2, a1)
    for W, b, deltas, inputs in ((W1, b1, delta1, x), (W2, b2, delta2, a1)):
        dW = weight_gradients(deltas, inputs)
        for j in range(len(W)):
            W[j] = [W[j][i] - lr * dW[j][i] for i in range(2)]
            b[j] -= lr * deltas[j]
    yhat = layer(W2, b2, layer(W1, b1, x))[0]
    return (y - yhat) ** 2 / 2

# chalkgrad lab: lab06_softmax
"""Lab 6: Softmax, cross-entropy and output heads

A classifier's last layer gives one raw score, or logit, for each class. Softmax turns the
scores into probabilities, and cross-entropy is the loss that goes with them:

    p[k] = exp(z[k]) / sum of exp(z[j])        L = -log(p[right class])

On paper that is all. On a computer, exp(1000) overflows and exp(-1000) rounds to 0, so the
formulas need some care. Use plain floats and the `math` module.
"""

import math


# Task 1
def stable_softmax(zs: list[float]) -> list[float]:
    """Return the probabilities. It must work for scores as large as 1000, or as low as -1000.

    Example: stable_softmax([1, 2, 0]) is [0.2447, 0.6652, 0.0900].
    """
    exps = [math.exp(z - max(zs)) for z in zs]
    return [e / sum(exps) for e in exps]


# Task 2
def stable_cross_entropy(zs: list[float], k: int) -> float:
    """Return -log(p[k]) for the scores zs, where k is the right class.

    Examples: it is 0.4076 for ([1, 2, 0], 1), and 1000 for ([1000, 0], 1).
    """
    m = max(zs)
    return math.log(sum(math.exp(z - m) for z in zs)) - (zs[k] - m)


# Task 3
def logit_gradients(zs: list[float], k: int) -> list[float]:
    """Return dL/dz[j] for each score. The result is much simpler than the formulas suggest.

    Example: logit_gradients([1, 2, 0], 1) is [0.2447, -0.3348, 0.0900].
    """
    return [p - (1 if j == k else 0) for j, p in enumerate(stable_softmax(zs))]


# Task 4
def choose_head(problem: str, n: int) -> tuple[str, int]:
    """Return (head, number of outputs), with the fewest outputs that serve.

    The head is "linear", "sigmoid" or "softmax". The problem is one of:
      "numbers"  predict n real numbers, such as a price and a weight;
      "one of"   pick exactly one of n classes, where n is 2 or more;
      "any of"   say yes or no to each of n tags, of which several may hold.
    Example: choose_head("one of", 10) is ("softmax", 10).
    """
    if problem == "numbers":
        return "linear", n
    if problem == "any of":
        return "sigmoid", n
    return ("sigmoid", 1) if n == 2 else ("softmax", n)

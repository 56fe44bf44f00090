"""Lab 6: Softmax, cross-entropy and output heads

A classifier's last layer gives one raw score, or logit, for each class. Softmax turns the
scores into probabilities, and cross-entropy is the loss that goes with them:

    p[k] = exp(z[k]) / sum of exp(z[j])        L = -log(p[right class])

On paper that is all. On a computer, exp(1000) overflows and exp(-1000) rounds to 0, so the
formulas need some care. Use plain floats and the `math` module.
"""

import math
from typing import Any

from chalkgrad import Lab, expect

lab = Lab(__doc__)


@lab.task(
    "Adding the same number to every score changes no probability. Try it on paper.",
    "Subtract max(zs) from every score first. Then the largest exp is exp(0) = 1.",
)
def stable_softmax(zs: list[float]) -> list[float]:
    """Return the probabilities. It must work for scores as large as 1000, or as low as -1000.

    Example: stable_softmax([1, 2, 0]) is [0.2447, 0.6652, 0.0900].
    """
    exps = [math.exp(z - max(zs)) for z in zs]
    return [e / sum(exps) for e in exps]


@lab.check
def _(answer: Any) -> None:
    expect(answer, stable_softmax, [([1, 2, 0],), ([3, 3, 3, 3],), ([-1, 4],)], {
        "The scores must go through exp before they are divided by their sum.":
            lambda zs: [z / sum(zs) for z in zs],
        "Divide each exp by the sum of them all.": lambda zs: [math.exp(z - max(zs)) for z in zs],
    })  # fmt: skip
    for zs in ([1000, 999], [-1000, -1001], [1000, 0, -1000]):
        try:
            expect(answer, stable_softmax, [(zs,)])
        except (ArithmeticError, AssertionError) as error:
            raise AssertionError(
                f"It is right for small scores, but not for {zs}. "
                f"Subtract the largest score before exp.\n{error}"
            ) from None


@lab.task(
    "A probability can round to 0, and log(0) fails. So never compute the probability.",
    "L = log(sum of exp(z[j] - m)) - (z[k] - m), where m is the largest score.",
)
def stable_cross_entropy(zs: list[float], k: int) -> float:
    """Return -log(p[k]) for the scores zs, where k is the right class.

    Examples: it is 0.4076 for ([1, 2, 0], 1), and 1000 for ([1000, 0], 1).
    """
    m = max(zs)
    return math.log(sum(math.exp(z - m) for z in zs)) - (zs[k] - m)


@lab.check
def _(answer: Any) -> None:
    expect(answer, stable_cross_entropy, [([1, 2, 0], 1), ([3, 3, 3, 3], 0), ([-1, 4], 0)], {
        "The sign is wrong: a loss is -log(p), which is never negative.":
            lambda zs, k: -stable_cross_entropy(zs, k),
        "Use the natural logarithm, math.log.":
            lambda zs, k: stable_cross_entropy(zs, k) / math.log(10),
    })  # fmt: skip
    try:
        expect(answer, stable_cross_entropy, [([1000, 0], 1), ([-1000, 500, 0], 0)])
    except (ArithmeticError, ValueError, AssertionError):
        raise AssertionError(
            "It is right for small scores, but not for ([1000, 0], 1), whose loss is 1000. There "
            "p[k] rounds to 0, so simplify log(exp(...) / sum) on paper and avoid p[k] altogether."
        ) from None


@lab.task(
    "Differentiate L = log(sum of exp(z[j])) - z[k]. The first part gives a softmax.",
    "dL/dz[j] = p[j] - y[j], where y is 1 for the right class and 0 for the others.",
)
def logit_gradients(zs: list[float], k: int) -> list[float]:
    """Return dL/dz[j] for each score. The result is much simpler than the formulas suggest.

    Example: logit_gradients([1, 2, 0], 1) is [0.2447, -0.3348, 0.0900].
    """
    return [p - (1 if j == k else 0) for j, p in enumerate(stable_softmax(zs))]


@lab.check
def _(answer: Any) -> None:
    expect(answer, logit_gradients, [([1, 2, 0], 1), ([3, 3, 3, 3], 0), ([1000, 0], 1)], {
        "The sign is wrong: it is p - y.": lambda zs, k: [-g for g in logit_gradients(zs, k)],
        "Those are the probabilities. The right class also gets -1, from the term -z[k].":
            lambda zs, k: stable_softmax(zs),
        "The other classes have gradients too: their scores are in the sum.":
            lambda zs, k: [g * (j == k) for j, g in enumerate(logit_gradients(zs, k))],
    })  # fmt: skip


@lab.task(
    "Which outputs must be probabilities? Which must add up to 1?",
    "Two exclusive classes need only one probability, since the other is 1 - p.",
)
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


@lab.check
def _(answer: Any) -> None:
    cases = [("one of", 10), ("numbers", 1), ("numbers", 3), ("one of", 3), ("any of", 5),
             ("any of", 2), ("one of", 2)]  # fmt: skip
    expect(answer, choose_head, cases, {
        "Softmax works for two classes, but one sigmoid output does the same with fewer.":
            lambda problem, n: ("softmax", n) if problem == "one of" else choose_head(problem, n),
        "Softmax makes the outputs compete for a total of 1, but several tags may hold at once.":
            lambda problem, n: ("softmax", n) if problem == "any of" else choose_head(problem, n),
    })  # fmt: skip

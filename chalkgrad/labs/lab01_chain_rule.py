"""Lab 1: The chain rule by hand

A formula is a chain of small steps, and each step has a simple slope of its own: its local
derivative. Two rules give the slope of the whole formula:

- Along a path, multiply the local derivatives.
- Where a number is used more than once, add up its paths.

Work each task on paper, then write your result as plain Python arithmetic. It must hold for
any input, not only for the example. To see a formula of your own worked step by step, run:

    from chalkgrad import parse, worked
    print(worked(parse("u = 2*x; y = u^3", x=1)))
"""

from typing import Any

from chalkgrad import Lab, expect

lab = Lab(__doc__)


@lab.task(
    "There are two steps, so there are two local derivatives: dy/du and du/dx.",
    "dy/du = 2*u and du/dx = 3. Multiply them.",
)
def two_steps(x: float) -> float:
    """u = 3*x + 1, and y = u**2. Return dy/dx.

    Example: two_steps(1) is 24.
    """
    u = 3 * x + 1
    return 2 * u * 3


@lab.check
def _(answer: Any) -> None:
    expect(answer, two_steps, [(1,), (2,), (-0.5,), (4,)], {
        "That is dy/du alone. Multiply it by du/dx.": lambda x: 2 * (3 * x + 1),
        "That is du/dx alone. Multiply it by dy/du.": lambda x: 3,
        "That is y, the forward value. The task asks for its slope.": lambda x: (3 * x + 1) ** 2,
        "The local derivatives are multiplied, not added.": lambda x: 2 * (3 * x + 1) + 3,
        "dy/du is 2*u, not 2*x: each local derivative uses its own step's input.": lambda x: 6 * x,
    })  # fmt: skip


@lab.task(
    "Start at f and go backwards. What are df/dq and df/dz?",
    "In a product, each factor's slope is the other factor. A sum passes the gradient on as it is.",
)
def sum_then_product(x: float, y: float, z: float) -> tuple[float, float, float]:
    """q = x + y, and f = q * z. Return (df/dx, df/dy, df/dz).

    Example: sum_then_product(-2, 5, -4) is (-4, -4, 3).
    """
    q = x + y
    return z, z, q


@lab.check
def _(answer: Any) -> None:
    expect(answer, sum_then_product, [(-2, 5, -4), (1, 2, 7), (0.5, -3, 2)], {
        "The product's partials are swapped: df/dq is z, the other factor.":
            lambda x, y, z: (x + y, x + y, z),
        "dq/dx = 1 is only the local derivative. Multiply it by the upstream df/dq.":
            lambda x, y, z: (1, 1, x + y),
    })  # fmt: skip


@lab.task(
    "Draw the graph. Three arrows leave h: two into the product, and one into the sum.",
    "dL/dh = h + h + 1. Then go on to x.",
)
def used_twice(x: float) -> float:
    """h = 3*x, and L = h*h + h. Return dL/dx.

    Example: used_twice(2) is 39.
    """
    h = 3 * x
    return (h + h + 1) * 3


@lab.check
def _(answer: Any) -> None:
    expect(answer, used_twice, [(2,), (1,), (-1.5,), (0.25,)], {
        "The path through `+ h` is missing. Every use of h adds to its gradient.": lambda x: 18 * x,
        "h*h uses h twice, so it contributes h two times.": lambda x: (3 * x + 1) * 3,
        "Only one path is counted. Add up all three.": lambda x: 9 * x,
        "That is dL/dh. One step is left: multiply by dh/dx.": lambda x: 6 * x + 1,
    })  # fmt: skip


@lab.task(
    "a reaches e along one path, and b along two.",
    "de/db = de/dc * dc/db + de/dd * dd/db, where de/dc = d and de/dd = c.",
)
def two_paths(a: float, b: float) -> tuple[float, float]:
    """c = a + b, d = b + 1, and e = c * d. Return (de/da, de/db).

    Example: two_paths(2, 1) is (2, 5).
    """
    c, d = a + b, b + 1
    return d, d + c


@lab.check
def _(answer: Any) -> None:
    expect(answer, two_paths, [(2, 1), (3, 4), (-1, 0.5)], {
        "b's path through d is missing. Add both paths.": lambda a, b: (b + 1, b + 1),
        "b's path through c is missing. Add both paths.": lambda a, b: (b + 1, a + b),
        "Separate paths are added, not multiplied.": lambda a, b: (b + 1, (b + 1) * (a + b)),
        "The product's partials are swapped: de/dc is d.": lambda a, b: (a + b, a + 2 * b + 1),
    })  # fmt: skip


@lab.task(
    "First find dL/dw with the chain rule, through error = w*x - y.",
    "The gradient points uphill, so subtract lr times it.",
)
def step_downhill(w: float, x: float, y: float, lr: float) -> float:
    """L = (w*x - y)**2. Return the new w after one step of gradient descent.

    A step moves w against its gradient, by the learning rate lr times the gradient.
    Example: step_downhill(1, 2, 6, 0.1) is 2.6.
    """
    gradient = 2 * (w * x - y) * x
    return w - lr * gradient


@lab.check
def _(answer: Any) -> None:
    expect(answer, step_downhill, [(1, 2, 6, 0.1), (0.5, -3, 1, 0.01), (-2, 4, 3, 0.05)], {
        "The sign is wrong: that step goes uphill.":
            lambda w, x, y, lr: w + lr * 2 * (w * x - y) * x,
        "The inner derivative is missing: w*x - y has the slope x.":
            lambda w, x, y, lr: w - lr * 2 * (w * x - y),
        "The square's factor of 2 is missing.": lambda w, x, y, lr: w - lr * (w * x - y) * x,
        "That is the gradient. Return the new w.": lambda w, x, y, lr: 2 * (w * x - y) * x,
    })  # fmt: skip

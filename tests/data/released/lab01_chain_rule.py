# chalkgrad lab: lab01_chain_rule
"""Lab 1: The chain rule by hand

A formula is a chain of small steps, and each step has a simple slope of its own: its local
derivative. Two rules give the slope of the whole formula:

- Along a path, multiply the local derivatives.
- Where a number is used more than once, add up its paths.

Work each task on paper, then write your result as plain Python arithmetic. It must hold for
any input, not only for the example. To see a formula of your own worked step by step, run:

    chalkgrad walk "u = 2*x; y = u^3" x=1
"""


# Task 1
def two_steps(x: float) -> float:
    """u = 3*x + 1, and y = u**2. Return dy/dx.

    Example: two_steps(1) is 24.
    """
    u = 3 * x + 1
    return 2 * u * 3


# Task 2
def sum_then_product(x: float, y: float, z: float) -> tuple[float, float, float]:
    """q = x + y, and f = q * z. Return (df/dx, df/dy, df/dz).

    Example: sum_then_product(-2, 5, -4) is (-4, -4, 3).
    """
    q = x + y
    return z, z, q


# Task 3
def used_twice(x: float) -> float:
    """h = 3*x, and L = h*h + h. Return dL/dx.

    Example: used_twice(2) is 39.
    """
    h = 3 * x
    return (h + h + 1) * 3


# Task 4
def two_paths(a: float, b: float) -> tuple[float, float]:
    """c = a + b, d = b + 1, and e = c * d. Return (de/da, de/db).

    Example: two_paths(2, 1) is (2, 5).
    """
    c, d = a + b, b + 1
    return d, d + c


# Task 5
def step_downhill(w: float, x: float, y: float, lr: float) -> float:
    """L = (w*x - y)**2. Return the new w after one step of gradient descent.

    A step moves w against its gradient, by the learning rate lr times the gradient.
    Example: step_downhill(1, 2, 6, 0.1) is 2.6.
    """
    gradient = 2 * (w * x - y) * x
    return w - lr * gradient

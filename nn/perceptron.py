"""The perceptron: one threshold unit, which learns from its mistakes and needs no gradient."""

from collections.abc import Iterable
from typing import Any

from nn.mlp import Neuron
from nn.support.inputs import as_list, check_count


class Perceptron(Neuron):
    """Gives 1 where w . x + b >= 0, and 0 elsewhere. Labels may be 0 and 1, or -1 and 1.

    With `bias=False` the boundary passes through the origin. That is the setting of the mistake
    bound, and the one in which scaling all the data changes nothing.
    """

    def __init__(self, nin: int, *, bias: bool = True) -> None:
        super().__init__(nin, activation="step", init=0.0)
        self.bias = bias
        self.mistakes = 0
        self.converged = False

    def update(self, x: Iterable[float], y: float) -> bool:
        """The learning rule: on a mistake, add y * x to the weights. Returns whether it was one."""
        if y not in (-1, 0, 1):
            raise ValueError(f"a perceptron's labels are 0 and 1, or -1 and 1, not {y!r}")
        sign = 1 if y == 1 else -1
        xs = as_list(x)
        z = self(xs)._prev[0]
        if sign * z.data > 0:  # a point on the boundary counts as a mistake
            return False
        for w, v in zip(self.w, xs, strict=True):
            w.data += sign * v.data
        if self.bias:
            self.b.data += sign
        self.mistakes += 1
        return True

    def learn(self, X: Any, y: Any, *, epochs: int = 100) -> int:
        """Pass over the data until it makes no mistake, or `epochs` times. Returns `mistakes`."""
        from nn.training.data_checks import examples  # NumPy loads on first use

        table, labels = examples(self, X, y)
        found = sorted(set(labels.ravel().tolist()))
        if labels.shape[1] != 1 or not (set(found) <= {0, 1} or set(found) <= {-1, 1}):
            raise ValueError(f"a perceptron's labels are 0 and 1, or -1 and 1, not {found[:5]}")
        pairs = list(zip(table.tolist(), labels[:, 0].tolist(), strict=True))
        for _ in range(check_count("epochs", epochs)):
            mistakes = sum(self.update(row, label) for row, label in pairs)
            self.converged = mistakes == 0
            if self.converged:
                break
        return self.mistakes

    @staticmethod
    def mistake_bound(radius: float, margin: float) -> float:
        """The most mistakes it can make on points within `radius` that `margin` separates."""
        return (radius / margin) ** 2

    def __repr__(self) -> str:
        return f"Perceptron({len(self.w)})"

"""Optimisers, as PyTorch defines them.

Each `update` is plain arithmetic. `step` runs it on one parameter at a time, and `fit` runs the
very same lines on an array of them all.
"""

import math
from collections.abc import Iterable
from typing import Any

from engine import Value
from engine.graph import has_gradient
from engine.support.callers import warn

State = tuple[Any, ...]  # what is remembered of earlier gradients: floats, or arrays of them


class Optimizer:
    """The base of every optimiser. `slots` is how many numbers it remembers for a parameter."""

    def __init__(self, params: Iterable[Value], lr: float, weight_decay: float, slots: int) -> None:
        given = list(params) if isinstance(params, Iterable) else []
        if not given or not all(isinstance(p, Value) and not p._prev for p in given):
            raise ValueError("an optimiser needs a list of leaf Values, such as model.parameters()")
        self.params = list(dict.fromkeys(given))
        self.lr = _checked("lr", lr)
        self.weight_decay = _checked("weight_decay", weight_decay)
        self.steps = 0
        self.state: list[State] = [(0.0,) * slots] * len(self.params)

    def update(self, p: Any, g: Any, state: State, t: int) -> tuple[Any, State]:
        """The new parameter and state, from the gradient g at step t (counted from 1)."""
        raise NotImplementedError

    def step(self) -> None:
        if not any(map(has_gradient, self.params)):
            warn("no parameter has a gradient: call loss.backward() before optimizer.step()")
        pairs = zip(self.params, self.state, strict=True)
        t = self.steps + 1
        updates = [self.update(p.data, p.grad, state, t) for p, state in pairs]
        self.steps = t
        for i, p in enumerate(self.params):
            p.data, self.state[i] = updates[i]

    def zero_grad(self) -> None:
        for p in self.params:
            p.grad = 0


class SGD(Optimizer):
    """Gradient descent, p -= lr * g. With momentum, g is a fading sum of all gradients so far."""

    def __init__(
        self, params: Iterable[Value], lr: float, momentum: float = 0, weight_decay: float = 0
    ) -> None:
        super().__init__(params, lr, weight_decay, slots=1)
        self.momentum = _checked("momentum", momentum)

    def update(self, p: Any, g: Any, state: State, t: int) -> tuple[Any, State]:
        if self.weight_decay:
            g = g + self.weight_decay * p
        if self.momentum:
            g = self.momentum * state[0] + g
            state = (g,)
        return -self.lr * g + p, state  # p - lr * g, in the order that saves NumPy an array


class Adam(Optimizer):
    """Steps by the running mean of the gradient, divided by its running root mean square.

    Its weight decay is L2: it joins the gradient, and is rescaled along with it.
    """

    def __init__(
        self,
        params: Iterable[Value],
        lr: float = 0.001,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0,
    ) -> None:
        super().__init__(params, lr, weight_decay, slots=2)
        self.betas = _checked("betas[0]", betas[0], 1), _checked("betas[1]", betas[1], 1)
        self.eps = _checked("eps", eps)

    def update(self, p: Any, g: Any, state: State, t: int) -> tuple[Any, State]:
        if self.weight_decay:
            p, g = self.decay(p, g)
        beta1, beta2 = self.betas
        mean = beta1 * state[0] + (1 - beta1) * g
        square = beta2 * state[1] + (1 - beta2) * g * g
        size = (square / (1 - beta2**t)) ** 0.5  # both start at 0, hence the corrections
        return p - self.lr / (1 - beta1**t) * mean / (size + self.eps), (mean, square)

    def decay(self, p: Any, g: Any) -> tuple[Any, Any]:
        """The parameter and its gradient after weight decay."""
        return p, g + self.weight_decay * p


class AdamW(Adam):
    """Adam whose weight decay shrinks the parameter directly, apart from the gradient."""

    def __init__(
        self,
        params: Iterable[Value],
        lr: float = 0.001,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0.01,
    ) -> None:
        super().__init__(params, lr, betas, eps, weight_decay)

    def decay(self, p: Any, g: Any) -> tuple[Any, Any]:
        return p * (1 - self.lr * self.weight_decay), g


def _checked(name: str, setting: float, below: float = math.inf) -> float:
    if not 0 <= Value(setting).data < below:
        limit = f" and below {below}" if below < math.inf else ""
        raise ValueError(f"{name} must be a number of at least 0{limit}, not {setting}")
    return float(setting)

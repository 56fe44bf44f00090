"""The training loop. It keeps all parameters in one array, and writes them back at the end."""

import math
from typing import Any, NamedTuple

import numpy as np

from engine.compiled.kernels import Array
from nn.optim import SGD, Adam, AdamW, State
from nn.training.objective import Objective
from nn.training.progress import Progress

DIVERGED = 1e100  # with parameters this large, a domain error is only a symptom


class Point(NamedTuple):
    """All that an update changes. It is replaced whole, so Ctrl-C never leaves half of one."""

    theta: Array
    state: State
    steps: int


class Descent:
    def __init__(self, objective: Objective, optimizer: Any) -> None:
        if not callable(getattr(optimizer, "step", None)) or isinstance(optimizer, type):
            raise TypeError(
                f"optimizer must be one such as SGD(model.parameters(), 0.1), not {optimizer!r}"
            )
        own = objective.model.parameters()
        params = getattr(optimizer, "params", own)
        if own and set(own).isdisjoint(params):
            raise ValueError(
                "the optimizer holds none of this model's parameters: "
                "make it again from model.parameters(), after making the model"
            )
        self.objective, self.optimizer = objective, optimizer
        self.runner = objective.runner(params)
        self.on_arrays = type(optimizer) in (SGD, Adam, AdamW)  # a subclass's update may branch
        state = tuple(np.array(optimizer.state).T.copy()) if self.on_arrays else ()
        steps = optimizer.steps if self.on_arrays else 0
        self.point = self.last_finite = Point(self.runner.theta.copy(), state, steps)
        self.updates = 0

    def epoch(self, size: int, generator: np.random.Generator, bar: Progress, done: int) -> float:
        """One pass over the data. Returns the mean loss, or nan once that is no longer finite."""
        n, total = len(self.objective.inputs), 0.0
        order = generator.permutation(n) if size < n else None
        for start in range(0, n, size):
            rows = slice(None) if order is None else order[start : start + size]
            try:
                loss = self.runner.mean_gradient(self.objective.blocks(rows, generator))
            except (ArithmeticError, ValueError) as error:
                if not isinstance(error, OverflowError) and abs(self.point.theta).max() < DIVERGED:
                    raise
                loss = math.inf
            if not math.isfinite(loss):
                self.point = self.last_finite
                return math.nan
            self.last_finite = self.point
            self._update()
            seen = min(start + size, n)
            total += loss * (seen - start)
            bar.show(done + seen / n, total / seen)
        return total / n

    def _update(self) -> None:
        theta, state, steps = self.point
        if self.on_arrays:
            theta, state = self.optimizer.update(theta, self.runner.gradient, state, steps + 1)
        else:  # the user's own `step` reads and writes the Values
            self.runner.write_back()
            for p, gradient in zip(self.runner.params, self.runner.gradient.tolist(), strict=True):
                p.grad = gradient
            self.optimizer.step()
            theta = np.array([p.data for p in self.runner.params])
        self.point = Point(theta, state, steps + 1)
        self.runner.theta[:] = theta
        self.updates += 1

    def finish(self) -> bool:
        """Write parameters and state back. False if the last update had to be dropped."""
        is_finite = bool(np.isfinite(self.point.theta).all())
        theta, state, steps = self.point if is_finite else self.last_finite
        self.runner.theta[:] = theta
        self.runner.write_back()
        if self.on_arrays:
            self.optimizer.steps = steps
            if state:
                self.optimizer.state = list(zip(*(slot.tolist() for slot in state), strict=True))
        return is_finite

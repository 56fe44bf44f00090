"""The training loop.

It keeps all parameters in one array. Copying them from and to their Values costs as much as a
small step, so it does that only before and after the user's code runs.
"""

import copy
import math
import random
import weakref
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, NamedTuple

import numpy as np

from engine import Value
from engine.callers import warn
from engine.compiled.batch import Compiled
from engine.compiled.kernels import Array
from engine.compiled.plain import Plain
from engine.compiled.snapshot import Snapshot
from nn.init import Seed, generator
from nn.inputs import check_count
from nn.optim import SGD, Adam, AdamW, Optimizer, State
from nn.training.history import History, Setup
from nn.training.objective import Objective

BUILT_IN_STEP = Optimizer.step
DIVERGED = 1e100  # with parameters this large, a domain error is only a symptom


class Point(NamedTuple):
    """All that an update changes. It is replaced whole, so Ctrl-C never leaves half of one."""

    theta: Array
    state: State
    steps: int


class Loop:
    def __init__(self, objective: Objective, validation: Objective | None, optimizer: Any,
                 batch_size: int | None, seed: Seed, compiled: bool,
                 trainer: object) -> None:  # fmt: skip
        if not callable(getattr(optimizer, "step", None)) or isinstance(optimizer, type):
            raise TypeError(
                f"optimizer must be one such as SGD(model.parameters(), 0.1), not {optimizer!r}"
            )
        self.objective, self.validation, self.optimizer = objective, validation, optimizer
        self.rows, self._compiled = len(objective.inputs), compiled
        self._size = check_count("batch_size", self.rows if batch_size is None else batch_size)
        bits = (generator(seed) or random).getrandbits(64)
        objective.generator = np.random.default_rng(bits)
        self._trainer = weakref.ref(trainer)
        self._own = objective.model.parameters()
        self.history = History(first_parameters=[p.data for p in self._own])
        held_out = (validation.inputs, validation.targets) if validation else None
        self.history.setup = Setup(optimizer, self._size, bits, held_out)
        self.seen, self.total = 0, 0.0  # rows of this epoch, and the sum of their losses
        self._order: Any = None
        self._is_stored = False  # the Values are newer than the array
        self._last_fit = objective.model._last_fit = copy.copy(objective.model._last_fit)
        self._set_up()
        self.load(fresh=True)

    def _optimizer_now(self) -> tuple[list[Value], bool]:
        """Its parameters, and whether its `update` may run on arrays in place of its `step`."""
        optimizer, params = self.optimizer, getattr(self.optimizer, "params", None)
        is_built_in = type(optimizer) in (SGD, Adam, AdamW)
        is_built_in = is_built_in and not any(map(callable, vars(optimizer).values()))
        is_built_in = is_built_in and type(optimizer).step is BUILT_IN_STEP
        return params if isinstance(params, list) else self._own, is_built_in

    def _set_up(self) -> None:
        params, self._on_arrays = self._optimizer_now()
        params = params if all(isinstance(p, Value) for p in params) else self._own
        if self._own and set(self._own).isdisjoint(params):
            raise ValueError(
                "the optimizer holds none of this model's parameters: "
                "make it again from model.parameters(), after making the model"
            )
        self._set_up_for = list(self._optimizer_now()[0]), self._on_arrays
        self.runner = self.objective.runner(params, self._compiled, every_leaf=not self._on_arrays)
        self._validator = self.validation and self.validation.runner(
            self.runner.params, self.runner.is_compiled
        )
        self._stored_state: list[State] = []
        self.point = self._last_finite = Point(np.empty(0), (), 0)

    def load(self, fresh: bool = False) -> None:
        """Take in whatever the user's code has changed."""
        if self._optimizer_now() != self._set_up_for:
            self._set_up()
        elif not fresh:
            for objective, runner in self._runners():
                if not isinstance(runner, Compiled) or not runner.is_as_compiled():
                    objective.modules = objective.model.modules()
                    runner.refresh()
            self.runner.read()
        theta, state, steps = self.runner.theta.copy(), self.point.state, 0
        if self._on_arrays:
            steps, numbers = self.optimizer.steps, self.optimizer.state
            if numbers != self._stored_state:
                state, self._stored_state = tuple(np.array(numbers).T.copy()), list(numbers)
        if not np.array_equal(theta, self.point.theta):
            self._last_finite = Point(theta, state, steps)
        self.point, self._loaded_state = Point(theta, state, steps), state
        self._is_stored = False
        snapshot = getattr(self.runner, "snapshot", None)
        changing = self.optimizer, self.history, self._trainer() or self  # a loss may read these
        looks_at_us = snapshot and any(map(snapshot.reaches, changing))
        self._runs_users_code = not (self._on_arrays and self.runner.is_compiled) or looks_at_us

    def _runners(self) -> Iterator[tuple[Objective, Plain]]:
        yield self.objective, self.runner
        if self.validation and self._validator:
            yield self.validation, self._validator

    def store(self) -> None:
        """Make the Values and the optimiser current."""
        rate = getattr(self.optimizer, "lr", None)
        self.history.lr = rate if isinstance(rate, int | float) else 0.0
        self._last_fit.loss = getattr(self.objective.loss, "__name__", "")
        self.history.optimizer = type(self.optimizer).__name__
        theta, state, steps = self.point
        self.runner.theta[:] = theta
        self.runner.keep_activations()
        self.runner.write_back()
        if self._on_arrays:
            self.optimizer.steps = steps
            if state is not self._loaded_state:
                self.optimizer.state = list(zip(*(slot.tolist() for slot in state), strict=True))
                self._stored_state, self._loaded_state = list(self.optimizer.state), state

    @contextmanager
    def running(self) -> Iterator[None]:
        """Steps are taken inside this. It leaves the model current, and with finite numbers."""
        try:
            with np.errstate(all="ignore"):
                yield
            if not np.isfinite(self.point.theta).all():
                self._diverge(len(self.history.loss) + bool(self.seen))
        finally:
            if not self._is_stored:
                self.store()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """The user's code runs inside this. What it changes is kept, even if it raises."""
        self.store()
        self._is_stored = True
        yield
        self.load()

    def resumed(self, optimizer: Any) -> AbstractContextManager[None]:
        if optimizer is not self.optimizer:
            self.optimizer, self._set_up_for = optimizer, ([], False)
        self.load()
        return self.running()

    def step(self) -> float:
        """Update on the next batch. Returns its loss before that, or nan if training diverged."""
        if not self.seen and self._size < self.rows:
            self._order = self.objective.generator.permutation(self.rows)
        end = min(self.seen + self._size, self.rows)
        rows = slice(None) if self._order is None else self._order[self.seen : end]
        try:
            loss = self.runner.mean_gradient(self.objective.blocks(rows, self.runner))
        except (ArithmeticError, ValueError) as error:
            if not isinstance(error, OverflowError) and abs(self.point.theta).max() < DIVERGED:
                raise
            loss = math.inf
        if not math.isfinite(loss):
            self._diverge(len(self.history.loss) + 1)
            return math.nan
        self._update()
        self.total, self.seen = self.total + loss * (end - self.seen), end % self.rows
        self.history.updates, self.history.stopped = self.history.updates + 1, ""
        self.history.diverged = False
        self._last_fit.updates += 1
        if not self.seen:
            self._end_epoch()
        if self._runs_users_code:
            with self.paused():
                pass
        return loss

    def _update(self) -> None:
        runner, (theta, state, steps) = self.runner, self.point
        theta = theta if runner.is_compiled else runner.theta.copy()
        self._last_finite = Point(theta, state, steps)
        if self._on_arrays:
            theta, state = self.optimizer.update(theta, runner.gradient, state, steps + 1)
        else:  # the user's own `step` reads and writes the Values
            self.point = self._last_finite
            self.store()
            grads = dict(zip(runner.params, runner.gradient.tolist(), strict=True))
            for p, gradient in (grads | runner.other_gradients).items():
                p.grad = gradient
            self.optimizer.step()
            theta = np.array([p.data for p in runner.params])
        self.point = Point(theta, state, steps + 1)
        runner.theta[:] = theta

    def _end_epoch(self) -> None:
        loss, self.total = self.total / self.rows, 0.0
        if self.validation and self._validator:
            self.history.validation.append(self._validation_loss(self.validation, self._validator))
        self.history.loss.append(loss)

    def _validation_loss(self, objective: Objective, runner: Plain) -> float:
        """It leaves the model's state as it was, so that validating never changes the training."""
        if self._runs_users_code or runner.params != self.runner.params:
            self.store()
            runner.refresh()
        else:
            runner.theta[:] = self.point.theta
        state = nullcontext() if runner.is_compiled else Snapshot([objective.model, objective.loss])
        try:
            with state:
                return float(runner.values(objective.blocks(slice(None), runner)).mean())
        except (ArithmeticError, ValueError) as error:
            if not isinstance(error, OverflowError) and abs(self.point.theta).max() < DIVERGED:
                raise
            return math.inf

    def _diverge(self, epoch: int) -> None:
        self.point, self.seen, self.total = self._last_finite, 0, 0.0
        self.runner.theta[:] = self.point.theta
        self.history.diverged = True
        self.history.stopped = (
            f"The loss stopped being finite in epoch {epoch}, so training ended with the last "
            "finite parameters. Try a smaller learning rate, or scale the data to about -1 to 1."
        )
        self.store()
        warn(self.history.stopped)

"""A run of the Train view: it takes steps, and measures what the page draws after them."""

import base64
import math
import time
from typing import Any

import numpy as np

from chalkgrad.browser.recipe import Recipe
from engine import Value
from engine.compiled.batch import Compiled
from nn.analysis.measuring import Measurements
from nn.record.layers import fired_in, in_mode

GRID = 48
CURVE_POINTS = 150
BETWEEN_MEASUREMENTS = 0.25  # seconds


class TrainingRun:
    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe
        self.loop = recipe.trainer._loop
        model = recipe.trainer.model
        layers = recipe.network.layers
        self.sizes = [len(recipe.inputs), *(len(layer.neurons) for layer in layers)]
        self.measured = Measurements(model, *recipe.part(recipe.training), recipe.data_loss, True)
        self.measured.prepare()
        self._measured_at = -math.inf
        self._all = Compiled(self._activations, model.parameters(), self.sizes[0], [model])
        X = np.array(recipe.X, dtype=float)
        low = X.min(axis=0)
        high = X.max(axis=0)
        margin = 0.12 * np.where(high > low, high - low, 1.0)
        self.box = np.array([low - margin, high + margin]).T[:2]
        places = np.tile(X.mean(axis=0), (GRID * GRID, 1))
        centres = (np.arange(GRID) + 0.5) / GRID
        for i, share in enumerate(np.meshgrid(centres, centres[::-1])[: len(self.box)]):
            places[:, i] = self.box[i, 0] + share.ravel() * (self.box[i, 1] - self.box[i, 0])
        self._table = np.array([recipe.features(row) for row in (*places.tolist(), *recipe.X)])
        self._y = np.array(recipe.y)

    def _activations(self, row: list[Value]) -> list[Value]:
        """Return the inputs as the first layer sees them, and then each unit's output."""
        model = self.recipe.trainer.model
        with in_mode(model, training=False):
            units = fired_in(model, row)[1]
        return [*units[0].inputs, *(unit.a for unit in units)]

    @property
    def ending(self) -> str:
        """The sentence that says why the run has ended, or "" if it can go on."""
        history = self.loop.history
        if history.diverged:
            return "The loss grew too large to compute, so the run has ended."
        if len(history.loss) >= self.recipe.epochs:
            return f"The run has ended after {self.recipe.epochs:,} epochs."
        return ""

    def set_rate(self, rate: float) -> None:
        history = self.loop.history
        self.loop.optimizer.lr = rate
        self.recipe.rate_changes[history.updates] = rate
        assert history.setup
        history.setup.attributes["lr"] = rate  # so that the diagnosis judges the new one

    def advance(self, steps: int, seconds: float) -> None:
        """Take up to `steps` training steps, and stop early once `seconds` have passed."""
        deadline = time.perf_counter() + seconds
        with self.loop.running():
            for _ in range(steps):
                if self.ending:
                    break
                loss = self.loop.step()
                if math.isnan(loss) or time.perf_counter() > deadline:
                    break

    def _measure(self, theta: Any, is_playing: bool) -> None:
        """Measure the loss and the gradient sizes at the parameters `theta`.

        That takes a pass for each of many points, so a playing run skips some measurements.
        """
        now = time.perf_counter()
        if not is_playing or now > self._measured_at + BETWEEN_MEASUREMENTS:
            self._loss, self._gradient_sizes = self.measured.loss_and_gradient_sizes(theta)
            self._measured_at = now

    def frame(self, is_playing: bool = False) -> dict[str, Any]:
        """Return all that the page draws at the current weights."""
        history = self.loop.history
        recipe = self.recipe
        with np.errstate(all="ignore"):
            theta = np.clip(self.loop.point.theta, -1e30, 1e30)  # so that it can be drawn
            self._all.theta[:] = theta
            values = np.nan_to_num(self._all.values([self._table]))
            grid = values[: GRID * GRID]
            at_points = values[GRID * GRID :]
            self._measure(theta, is_playing and not self.ending)
            classes, strength = self._decided(grid[:, -self.sizes[-1] :])
            is_right = self._decided(at_points[:, -self.sizes[-1] :])[0] == self._y
            maps = grid.reshape(GRID, GRID, -1)[::2, ::2].reshape(-1, grid.shape[1]).T
            maps = maps / np.maximum(abs(maps).max(axis=1, keepdims=True), 1.0)
        epochs = np.unique(np.linspace(0, len(history.loss) - 1, CURVE_POINTS).astype(int))
        shown = epochs.tolist() if history.loss else []
        accuracy = []
        if recipe.classes:
            accuracy = [is_right[rows].mean() for rows in (recipe.training, recipe.held) if rows]
        can_die = recipe.settings["activation"] == "relu"
        return {
            "epochs": len(history.loss),
            "updates": history.updates,
            "ending": self.ending,
            "hasDiverged": history.diverged,
            "loss": self._loss,
            "accuracy": accuracy,
            "curves": [
                [[i + 1, losses[i]] for i in shown if i < len(losses)]
                for losses in (history.loss, history.validation)
            ],
            "gradients": self._gradient_sizes,
            "weights": theta.round(3).tolist(),
            "dead": (~at_points[recipe.training].any(axis=0) & can_die).tolist(),
            "classes": _bytes(classes),
            "strength": _bytes(255 * strength),
            "line": grid[:GRID, -1].tolist(),
            "maps": _bytes(127.5 + 127 * maps),
        }

    def _decided(self, scores: Any) -> tuple[Any, Any]:
        """Return the predicted class for each row of scores, and a confidence from 0 to 1.

        For a regression, the sign of the output stands for the class.
        """
        if scores.shape[1] == 1:
            return scores[:, 0] > 0, np.tanh(abs(scores[:, 0]) / 2)
        ordered = np.sort(scores, axis=1)
        return scores.argmax(axis=1), np.tanh((ordered[:, -1] - ordered[:, -2]) / 2)


def _bytes(numbers: Any) -> str:
    """Return an array of numbers from 0 to 255 as base64 text, with one byte for each."""
    return base64.b64encode(numbers.astype(np.uint8).tobytes()).decode()

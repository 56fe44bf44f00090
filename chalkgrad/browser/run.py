"""A run of the Train view: it takes steps, and measures what the page draws after them."""

import base64
import math
import time
from typing import Any

import numpy as np

from chalkgrad.browser.recipe import Recipe
from engine import Value
from engine.compiled.batch import Compiled
from nn.analysis.diagnose import examine
from nn.analysis.measuring import Measurements
from nn.record.layers import fired_in, in_mode

GRID, CURVE_POINTS, MOST_EPOCHS = 48, 150, 20_000


class Run:
    def __init__(self, recipe: Recipe) -> None:
        self.recipe, self.loop = recipe, recipe.trainer._loop
        model, layers = recipe.trainer.model, recipe.network.layers
        self.sizes = [len(recipe.inputs), *(len(layer.neurons) for layer in layers)]
        self._measured = Measurements(model, *recipe.part(recipe.training), recipe.loss, True)
        self._measured.prepare()
        self._all = Compiled(self._activations, model.parameters(), self.sizes[0], [model])
        X = np.array(recipe.X, dtype=float)
        low, high = X.min(axis=0), X.max(axis=0)
        margin = 0.12 * np.where(high > low, high - low, 1.0)
        self.box = np.array([low - margin, high + margin]).T[:2]
        places = np.tile(X.mean(axis=0), (GRID * GRID, 1))
        centres = (np.arange(GRID) + 0.5) / GRID
        for i, share in enumerate(np.meshgrid(centres, centres[::-1])[: len(self.box)]):
            places[:, i] = self.box[i, 0] + share.ravel() * (self.box[i, 1] - self.box[i, 0])
        self._table = np.array([recipe.features(row) for row in (*places.tolist(), *recipe.X)])
        self._y = np.array(recipe.y)

    def _activations(self, row: list[Value]) -> list[Value]:
        """The inputs as the first layer sees them, and each unit's output."""
        with in_mode(model := self.recipe.trainer.model, training=False):
            units = fired_in(model, row)[1]
        return [*units[0].inputs, *(unit.a for unit in units)]

    @property
    def ending(self) -> str:
        history = self.loop.history
        is_over = len(history.loss) >= MOST_EPOCHS
        return history.stopped or f"A run here ends after {MOST_EPOCHS:,} epochs." * is_over

    def advance(self, steps: int, seconds: float) -> None:
        deadline = time.perf_counter() + seconds
        with self.loop.running():
            for _ in range(0 if self.ending else steps):
                if math.isnan(self.loop.step()) or time.perf_counter() > deadline:
                    break

    def frame(self) -> dict[str, Any]:
        history, theta, recipe = self.loop.history, self.loop.point.theta, self.recipe
        with np.errstate(all="ignore"):
            self._all.theta[:] = theta = np.clip(theta, -1e30, 1e30)  # so that it can be drawn
            values = np.nan_to_num(self._all.values([self._table]))
            grid, at_points = values[: GRID * GRID], values[GRID * GRID :]
            loss, sizes = self._measured.loss_and_gradient_sizes(theta)
            classes, strength = self._decided(grid[:, -self.sizes[-1] :])
            is_right = self._decided(at_points[:, -self.sizes[-1] :])[0] == self._y
            maps = grid.reshape(GRID, GRID, -1)[::2, ::2].reshape(-1, grid.shape[1]).T
            maps = maps / np.maximum(abs(maps).max(axis=1, keepdims=True), 1.0)
        epochs = np.unique(np.linspace(0, len(history.loss) - 1, CURVE_POINTS).astype(int))
        shown = epochs.tolist() if history.loss else []
        can_die = recipe.settings["activation"] == "relu"
        return {
            "epochs": len(history.loss),
            "updates": history.updates,
            "ending": self.ending,
            "loss": loss,
            "accuracy": [is_right[rows].mean() for rows in (recipe.training, recipe.held) if rows]
            if recipe.classes
            else [],
            "curves": [
                [[i + 1, losses[i]] for i in shown if i < len(losses)]
                for losses in (history.loss, history.validation)
            ],
            "gradients": sizes,
            "weights": theta.round(3).tolist(),
            "dead": (~at_points[recipe.training].any(axis=0) & can_die).tolist(),
            "classes": _bytes(classes),
            "strength": _bytes(255 * strength),
            "line": grid[:GRID, -1].tolist(),
            "maps": _bytes(127.5 + 127 * maps),
        }

    def _decided(self, scores: Any) -> tuple[Any, Any]:
        """The class at each place, and from 0 to 1 how clearly. A regression has its sign."""
        if scores.shape[1] == 1:
            return scores[:, 0] > 0, np.tanh(abs(scores[:, 0]) / 2)
        ordered = np.sort(scores, axis=1)
        return scores.argmax(axis=1), np.tanh((ordered[:, -1] - ordered[:, -2]) / 2)

    def diagnosis(self) -> dict[str, Any]:
        found = examine(self._measured, self.loop.history)
        findings = [vars(finding) for finding in found.findings]
        return {"findings": findings, "notes": found.notes, "hasLearned": found.has_learned}


def _bytes(numbers: Any) -> str:
    return base64.b64encode(numbers.astype(np.uint8).tobytes()).decode()

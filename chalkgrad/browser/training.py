"""The Train view's requests. It has one run at a time."""

from __future__ import annotations

import math
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

from chalkgrad.browser import recipe
from chalkgrad.browser.fields import FieldError, whole_in
from chalkgrad.browser.presets import DEFAULTS, PRESETS
from nn import save, worked
from nn.data.reading import header_of
from nn.inputs import as_list
from viz import player

if TYPE_CHECKING:
    from chalkgrad.browser.run import Run

__all__ = ["choices", "upload", "start", "advance", "diagnosis", "at_point", "export"]
_runs: list[Run] = []
_files: list[Path] = []


def choices() -> dict[str, Any]:
    return {
        "defaults": DEFAULTS,
        "presets": [preset._asdict() for preset in PRESETS],
        "options": {"data": recipe.DATA, **recipe.CHOICES},
        "features": {name: label for name, (label, _, _) in recipe.FEATURES.items()},
        "layers": recipe.MOST_LAYERS,
        "units": recipe.MOST_UNITS,
    }


def upload(name: str, content: list[int]) -> list[str]:
    """Keep a CSV file, and return its columns."""
    (file := Path(tempfile.mkdtemp(), Path(name).name or "data.csv")).write_bytes(bytes(content))
    try:
        columns = header_of(file)
    except ValueError as error:
        raise ValueError(str(error).replace(str(file), file.name)) from None
    _files[:] = [file]
    return columns


def start(settings: dict[str, str]) -> dict[str, Any]:
    from chalkgrad.browser.run import GRID, Run  # NumPy loads on first use

    if (is_own := settings["data"] == "csv") and not _files:
        raise FieldError("a link holds no data: open your CSV file, or choose a data set", "data")
    try:
        made = recipe.Recipe(settings, _files[0] if is_own else None)
    except ValueError as error:
        if not is_own or isinstance(error, FieldError):
            raise
        raise FieldError(str(error).replace(str(_files[0]), _files[0].name), "target") from None
    _runs[:] = [run := Run(made)]
    held = set(made.held)
    return {
        "points": [
            [*x[:2], y, i in held] for i, (x, y) in enumerate(zip(made.X, made.y, strict=True))
        ],
        "box": run.box.tolist(),
        "grid": GRID,
        "sizes": run.sizes,
        "batches": math.ceil(len(made.training) / made.batch),
        "loss": made.loss.__name__,
        "frame": run.frame(),
        **{
            name: getattr(made, name)
            for name in ("inputs", "columns", "target", "classes", "notes")
        },
    }


def advance(steps: int, seconds: float) -> dict[str, Any]:
    _runs[0].advance(steps, seconds)
    return _runs[0].frame()


def diagnosis() -> dict[str, Any]:
    return _runs[0].diagnosis()


def at_point(point: Any) -> dict[str, Any]:
    """The worked pass of one data point, counted from 1, at the current weights."""
    made = _runs[0].recipe
    [x], [y] = made.part([whole_in(point, "point", 1, len(made.y)) - 1])
    x = [v.data for v in as_list(made.scaling(x))] if made.scaling else x
    return player(worked(made.network, x, y, loss=made.loss)).data()


def export(kind: str) -> str:
    if kind == "py":
        return _runs[0].recipe.program()
    with tempfile.TemporaryDirectory() as folder:
        save(_runs[0].recipe.trainer.model, path := Path(folder, "model.json"))
        return path.read_text("utf-8")

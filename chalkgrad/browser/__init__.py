"""What the site in web/ asks of Python. Requests and replies are JSON, and no page is made here."""

import json
import math
import sys
import warnings
from collections.abc import Callable
from importlib import import_module
from typing import Any

from engine.parsing.source import FormulaError

VIEWS = ("formula", "network", "training", "labs")


class NumPyWatcher:
    """Put it last in sys.meta_path. It notes that NumPy was wanted, so the page can fetch it."""

    is_wanted = False

    @classmethod
    def find_spec(cls, name: str, *_: object) -> None:
        cls.is_wanted |= name == "numpy"


def answer(name: str, arguments: str) -> str:
    """`name` is a function in a view's `__all__`, as in "formula.show"."""
    view, _, function = name.partition(".")
    NumPyWatcher.is_wanted = False
    with warnings.catch_warnings(record=True) as notes:
        warnings.simplefilter("always", RuntimeWarning)
        try:
            reply = {"result": _function(view, function)(**json.loads(arguments))}
        except FormulaError as error:
            reply = {"error": error.cause, "place": error.place}
        except (ValueError, ArithmeticError, ImportError, TypeError, RecursionError) as error:
            reply = {"error": str(error), "place": getattr(error, "place", None)}
    reply["notes"] = list(dict.fromkeys(str(note.message) for note in notes))
    reply["needsNumPy"] = NumPyWatcher.is_wanted and "numpy" not in sys.modules
    try:
        return json.dumps(reply, allow_nan=False)
    except ValueError:
        return json.dumps(_finite(reply))


def _function(view: str, name: str) -> Callable[..., Any]:
    module = import_module(f"{__name__}.{view}") if view in VIEWS else None
    if not module or name not in module.__all__:
        raise ValueError(f"there is no request {view}.{name}")
    function: Callable[..., Any] = getattr(module, name)
    return function


def _finite(thing: Any) -> Any:
    """JSON has no inf or nan."""
    if isinstance(thing, dict):
        return {key: _finite(item) for key, item in thing.items()}
    if isinstance(thing, list | tuple):
        return [_finite(item) for item in thing]
    return None if isinstance(thing, float) and not math.isfinite(thing) else thing

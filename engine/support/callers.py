"""Finding the user's code that called ours, to read its variable names or to warn at its line."""

import sys
import warnings
from types import FrameType

OUR_PACKAGES = ("engine", "nn", "viz", "chalkgrad")


def is_ours(module: object) -> bool:
    """Tell whether the module of this name is part of chalkgrad."""
    return str(module).partition(".")[0] in OUR_PACKAGES


def users_frame() -> tuple[FrameType, int]:
    """The nearest code that is not chalkgrad's own, and how many calls away it is."""
    frame = sys._getframe(1)
    distance = 1
    while frame.f_back and is_ours(frame.f_globals.get("__name__")):
        frame = frame.f_back
        distance += 1
    return frame, distance


def in_notebook() -> bool:
    """Tell whether this is Jupyter. IPython in a terminal has no kernel."""
    ipython = sys.modules.get("IPython")
    if ipython is None:
        return False
    return hasattr(ipython.get_ipython(), "kernel")


def warn(message: str) -> None:
    """Give a RuntimeWarning that points at the user's line of code."""
    warnings.warn(message, RuntimeWarning, stacklevel=users_frame()[1])

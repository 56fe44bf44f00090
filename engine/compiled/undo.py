"""Undoing the side effects of the user's code when we ran it unasked, as in a trace."""

import sys
import threading
import traceback
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from engine.compiled import origins
from engine.compiled.snapshot import Snapshot, is_same
from engine.compiled.trace import UNKNOWN, Traced
from engine.support.callers import is_ours


@contextmanager
def undone(before: Snapshot, keep_entries: bool = False) -> Iterator[None]:
    """When the `with` block ends, put the state back as it is in the snapshot.

    With `keep_entries`, lists, sets and dictionaries keep what was put into them, and only the
    nodes of a trace are taken out. The same happens if another thread may have put entries there.
    """
    keep_entries = keep_entries or _has_other_threads()
    try:
        yield
    finally:
        reach = before.reach
        for live, saved in zip(reach.containers, before.containers, strict=True):
            if is_same(live, saved):
                continue
            if keep_entries:
                _remove_traced(live, saved)
            else:
                _refill(live, saved)
        for live, saved in zip(reach.attributes, before.attributes, strict=True):
            if not is_same(live, saved):
                _refill(live, saved)
        for place, saved in zip(reach.places, before.places, strict=True):
            if not is_same(place.read(), saved):
                place.write(saved)


def _has_other_threads() -> bool:
    """Tell whether another thread runs the user's code. Those of a notebook's kernel do not."""
    for thread, newest in sys._current_frames().items():
        if thread == threading.get_ident():
            continue
        for frame, _ in traceback.walk_stack(newest):
            module = str(frame.f_globals.get("__name__"))
            if not (is_ours(module) or origins.is_library(module)):
                return True
    return False


def _refill(live: Any, saved: Any) -> None:
    """Give a container its saved contents again, in place."""
    live.clear()
    if isinstance(live, dict | set):
        live.update(saved)
    else:
        live.extend(saved)


def _remove_traced(live: Any, saved: Any) -> None:
    """Take the nodes of a trace out of a container, and put back any entries they replaced."""
    if isinstance(live, list | deque):
        for i in reversed(range(len(live))):
            if not _is_traced(live[i]):
                continue
            if i < len(saved):
                live[i] = saved[i]
            else:
                del live[i]
    elif isinstance(live, dict):
        for key in [key for key, item in list(live.items()) if _is_traced(item)]:
            if key in saved:
                live[key] = saved[key]
            else:
                del live[key]


def _is_traced(item: object) -> bool:
    if isinstance(item, list | tuple):
        return any(map(_is_traced, item))
    return item is UNKNOWN or isinstance(item, Traced)

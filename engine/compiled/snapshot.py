"""A copy of all the state that some code can reach, to see if it changes and to put it back.

It follows attributes, containers, closures, and the global variables that the user's functions
name. It does not look inside the objects of other libraries.
"""

import copy
import dis
import functools
import io
import pickle
import random
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from types import CellType, CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any, Self

from engine.callers import is_ours
from engine.compiled.trace import UNKNOWN, Traced
from engine.ops import Op
from engine.value import Value

PLAIN = (type(None), int, float, complex, str, bytes, range)
LARGEST_ARRAY = 1_000_000  # numbers; a larger one is taken to be data that stays as it is
LONGEST = 10_000  # items; of a longer list, only the list itself is watched
GLOBAL_RANDOM = "the global random generator"
Named = Iterable[tuple[Any, Any]]


class Snapshot:
    """As a context manager, it puts the state back at the end."""

    def __init__(self, roots: Iterable[object], params: Iterable[Value] = ()) -> None:
        self.summary: list[tuple[str, object]] = []  # equal for states that code cannot tell apart
        self.has_own_code = False
        self.iterator = ""  # the name of one, if there is any: its state cannot be copied
        self._np = np = sys.modules.get("numpy")  # without it, there are no arrays to watch
        plain = (*PLAIN, np.generic) if np else PLAIN
        self._params = set(map(id, params))
        self._reached: dict[int, object] = {}
        self._containers: list[Any] = []
        self._others: list[tuple[Callable[[], Any], Callable[[Any], Any], Any]] = []
        stack: list[tuple[str, Any]] = [("its state", root) for root in roots]
        while stack:
            name, thing = stack.pop()
            if isinstance(thing, plain):
                self.summary.append((name, repr(thing)))
            elif thing is UNKNOWN or isinstance(thing, Traced):
                self.summary.append((name, "an activation"))
            elif id(thing) not in self._reached and id(thing) not in self._params:
                self._reached[id(thing)] = thing
                self.summary.append((name, type(thing)))
                stack += [(key or name, item) for key, item in self._visit(name, thing)]
        self._copies = [copy.copy(container) for container in self._containers]
        if self.has_own_code:
            self._watch(GLOBAL_RANDOM, random.getstate, random.setstate)
        if self.has_own_code and np:
            self._watch(GLOBAL_RANDOM, np.random.get_state, np.random.set_state)

    def _visit(self, name: str, thing: Any) -> Named:
        """Watch one thing, and return what it leads to."""
        np: Any = self._np
        if isinstance(thing, dict | list | set | deque):
            self._containers.append(thing)
        if isinstance(thing, dict | list | set | deque | tuple | frozenset):
            self.summary.append((name, len(thing)))
            if len(thing) > LONGEST or self._params.issuperset(map(id, thing)):
                return ()
        if isinstance(thing, dict):
            return [(k if isinstance(k, str) else "", v) for k, v in thing.items()]
        if isinstance(thing, list | set | deque | tuple | frozenset):
            if not {float, int}.issuperset(map(type, thing)):
                return [("", item) for item in thing]
            self.summary.append((name, tuple(thing)))
        elif isinstance(thing, Value):
            self._watch(name, lambda: thing.data, functools.partial(setattr, thing, "data"))
        elif np and isinstance(thing, np.ndarray) and thing.dtype == object:
            return [("", item) for item in thing.flat]
        elif np and isinstance(thing, np.ndarray) and thing.size <= LARGEST_ARRAY:
            self._watch(name, thing.copy, functools.partial(np.copyto, thing))
        elif isinstance(thing, Iterator | random.SystemRandom):
            self.iterator = self.iterator if isinstance(thing, io.IOBase) else name
        elif isinstance(thing, random.Random):
            self._watch(name, thing.getstate, thing.setstate)
        elif np and isinstance(thing, np.random.RandomState):
            self._watch(name, thing.get_state, thing.set_state)
        elif np and isinstance(thing, np.random.Generator):
            bits = thing.bit_generator
            self._watch(name, lambda: bits.state, functools.partial(setattr, bits, "state"))
        else:
            return self._visit_code(thing)
        return ()

    def _visit_code(self, thing: Any) -> Named:
        if isinstance(thing, CellType):
            with suppress(ValueError):  # a variable that has not been assigned yet
                held = thing.cell_contents
                self._watch_names(thing, ["cell_contents"])
                return [("", held)]
            return ()
        is_function, kind = isinstance(thing, FunctionType), type(thing)
        home = thing.__name__ if isinstance(thing, ModuleType) else kind.__module__
        home = thing.__module__ if is_function or isinstance(thing, type) else home
        if is_function and (is_ours(home) or _is_library(home)):  # functools.wraps copies that
            home = thing.__globals__.get("__name__", "__main__")
        self.has_own_code |= not is_ours(home)
        found = [("", getattr(thing, link)) for link in _LINKS.get(kind, ())]
        if is_ours(home) or _is_library(home):
            is_model = isinstance(thing, Op | SimpleNamespace) or hasattr(kind, "parameters")
            return [("", vars(thing))] if is_model and hasattr(thing, "__dict__") else found
        if is_function:
            code, scope = thing.__code__, thing.__globals__
            found += zip(code.co_freevars, thing.__closure__ or (), strict=True)
            found += [("", thing.__defaults__), ("", thing.__kwdefaults__), ("", vars(thing))]
            if (owner := sys.modules.get(scope.get("__name__"))) and vars(owner) is scope:
                return found + self._watch_names(owner, _global_names(code))
            names = _global_names(code)  # code that was run with exec
            self._watch_entries(lambda: {k: scope[k] for k in names if k in scope}, scope.update)
            return found + [(k, scope[k]) for k in names if k in scope]
        if isinstance(thing, type | ModuleType):
            names = [k for k in vars(thing) if k == "__call__" or not k.startswith("__")]
            return [("", getattr(thing, "__bases__", ())), *self._watch_names(thing, names)]
        slots = [k for k in getattr(kind, "__slots__", ()) if not k.startswith("__")]
        return [("", kind), ("", getattr(thing, "__dict__", 0)), *self._watch_names(thing, slots)]

    def _watch(self, name: str, read: Callable[[], Any], write: Callable[[Any], Any]) -> None:
        self._others.append((read, write, now := read()))
        self.summary.append((name, "an activation" if now is UNKNOWN else pickle.dumps(now)))

    def _watch_entries(self, read: Callable[[], Any], write: Callable[[Any], Any]) -> None:
        self._others.append((read, write, read()))

    def _watch_names(self, owner: Any, names: Iterable[str]) -> list[tuple[str, Any]]:
        def read() -> dict[str, Any]:
            if isinstance(owner, type | ModuleType):
                return {k: vars(owner)[k] for k in names if k in vars(owner)}
            return {k: getattr(owner, k) for k in names if hasattr(owner, k)}

        def write(saved: dict[str, Any]) -> None:
            for k, now in read().items():
                if k not in saved:
                    delattr(owner, k)
                elif now is not saved[k]:
                    setattr(owner, k, saved[k])

        self._watch_entries(read, write)
        return list(read().items())

    def reaches(self, thing: object) -> bool:
        return id(thing) in self._reached

    def is_current(self) -> bool:
        """Whether nothing has changed since the snapshot was taken."""
        return _same(self._containers, self._copies) and all(
            _same(read(), saved) for read, _, saved in self._others
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        for live, saved in zip(self._containers, self._copies, strict=True):
            if not _same([live], [saved]):
                live.clear()
                (live.extend if isinstance(live, list | deque) else live.update)(saved)
        for read, write, saved in self._others:
            if isinstance(saved, dict) or not _same(read(), saved):
                write(saved)


_LINKS: dict[type, tuple[str, ...]] = {
    type(Op("", abs).__call__): ("__self__", "__func__"),  # a bound method
    type(random.random): ("__self__",),  # one that is written in C
    functools.partial: ("func", "args", "keywords"),
    property: ("fget",),
    staticmethod: ("__func__",),
    classmethod: ("__func__",),
}


def _same(a: Any, b: Any) -> bool:
    if isinstance(a, tuple) or hasattr(type(a), "ndim"):
        return pickle.dumps(a) == pickle.dumps(b)
    try:
        return bool(a == b)
    except (TypeError, ValueError):  # an array or a traced number has replaced something
        return False


def _is_library(module: str) -> bool:
    file = getattr(sys.modules.get(module), "__file__", None) or ""
    is_installed = "site-packages" in file or "dist-packages" in file
    return module != "__main__" and (
        is_installed or module.split(".")[0] in sys.stdlib_module_names
    )


@functools.lru_cache(maxsize=1024)
def _global_names(code: CodeType) -> list[str]:
    used = [step.argval for step in dis.get_instructions(code) if step.opname.endswith("_GLOBAL")]
    inner = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return sorted({*used, *(name for nested in inner for name in _global_names(nested))})

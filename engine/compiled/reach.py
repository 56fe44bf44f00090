"""All the state that some code can reach: through attributes, containers, closures and globals.

Where the way leads to something whose state cannot be seen, such as the clock, `opaque` names it.
"""

import functools
import pickle
import random
import sys
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from types import (
    BuiltinFunctionType,
    CellType,
    FunctionType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any, NamedTuple

from engine.compiled import origins
from engine.compiled.trace import UNKNOWN, Traced
from engine.ops import Op
from engine.support.callers import is_ours
from engine.value import Value

IMMUTABLE = (type(None), int, float, complex, str, bytes, range)
MAX_COPIED = 1_000_000  # for an array with more numbers than this, only a checksum is kept
GLOBAL_RANDOM = "the global random generator"
ABSENT = object()  # the value of a name that is not assigned
# Special methods that a forward pass is not expected to run.
NOT_IN_A_PASS = {"__init__", "__init_subclass__", "__post_init__", "__repr__", "__str__"}
LINKS: dict[type, tuple[str, ...]] = {  # what each kind of wrapper holds
    MethodType: ("__self__", "__func__"),
    functools.partial: ("func", "args", "keywords"),
    functools.cached_property: ("func",),
    property: ("fget", "fset"),
    staticmethod: ("__func__",),
    classmethod: ("__func__",),
}
Named = Iterable[tuple[str, Any]]  # things to visit; one without a name takes that of its holder


class Place(NamedTuple):
    """Somewhere that holds state. What `read` returns can be compared, and given to `write`."""

    read: Callable[[], Any]
    write: Callable[[Any], object]


class Reach:
    """The places and containers that the roots lead to. The numbers of `params` are left out."""

    def __init__(self, roots: Iterable[object], params: Iterable[Value] = ()) -> None:
        self.containers: list[Any] = []  # lists, sets and dictionaries
        self.attributes: list[dict[str, Any]] = []  # the __dict__ of each object
        self.places: list[Place] = []
        self.summary: list[tuple[str, object]] = []  # equal for states that code cannot tell apart
        self.has_users_code = False  # some code is neither chalkgrad's nor a trusted library's
        self.opaque = ""  # the name of the first thing found whose state cannot be seen
        self._np: Any = sys.modules.get("numpy")  # without it, there are no arrays to watch
        self._params = list(params)
        self._skipped = set(map(id, self._params))
        self._reached: dict[int, object] = {}
        self._mentioned: set[str] = set()  # the attributes that the code names
        self._waiting: list[tuple[str, Any]] = []  # members that matter only if code names them
        self._modules: list[ModuleType] = []
        unvisited = [("its state", root) for root in (Value, *roots)]
        while unvisited:
            self._follow(unvisited)
            unvisited = self._newly_mentioned()
        if self.has_users_code:
            self._watch_what_users_code_shares()

    def __contains__(self, thing: object) -> bool:
        return id(thing) in self._reached

    def _follow(self, stack: list[tuple[str, Any]]) -> None:
        """Visit each named thing on the stack, and everything that it leads to."""
        immutable = (*IMMUTABLE, self._np.generic) if self._np else IMMUTABLE
        while stack:
            name, thing = stack.pop()
            if isinstance(thing, immutable):
                self.summary.append((name, repr(thing)))
            elif thing is UNKNOWN or isinstance(thing, Traced):
                self.summary.append((name, "an activation"))
            elif thing not in self and id(thing) not in self._skipped:
                self._reached[id(thing)] = thing
                self.summary.append((name, type(thing)))
                stack += [(key or name, item) for key, item in self._visit(name, thing)]

    def _newly_mentioned(self) -> list[tuple[str, Any]]:
        """Remove and return the waiting members that the code found so far names.

        Code that uses getattr, vars or __dict__ could read any of them, so it names them all.
        """
        waiting = self._waiting
        if not self._mentioned.isdisjoint(["getattr", "vars", "__dict__"]):
            self._mentioned.update(name for name, _ in waiting)
        self._waiting = [member for member in waiting if member[0] not in self._mentioned]
        return [member for member in waiting if member[0] in self._mentioned]

    def _watch_what_users_code_shares(self) -> None:
        """Watch what the user's code can change without holding a reference to it.

        That is the global random generators, the variables of modules, and the parameters' grads.
        """
        self._watch_generator(GLOBAL_RANDOM, random.getstate, random.setstate)
        if self._np:
            numpy_random = self._np.random
            self._watch_generator(GLOBAL_RANDOM, numpy_random.get_state, numpy_random.set_state)
        for module in self._modules:
            self._watch_variables(vars(module), sorted(self._mentioned))
        if "grad" in self._mentioned:
            for p in self._params:
                self._watch_attribute(p, "grad")

    def _visit(self, name: str, thing: Any) -> Named:
        """Watch one thing, and return what it leads to."""
        if isinstance(thing, dict | list | set | deque | bytearray | tuple | frozenset):
            return self._visit_collection(name, thing)
        if isinstance(thing, Value):
            self._watch_attribute(thing, "data")
            self.summary.append((name, "an activation" if thing.data is UNKNOWN else thing.data))
            return ()
        if self._np and isinstance(thing, self._np.ndarray):
            return self._visit_array(name, thing)
        if isinstance(thing, Iterator | random.SystemRandom):
            self.opaque = self.opaque or name
            return ()
        generator_state = self._state_of_generator(thing)
        if generator_state:
            self._watch_generator(name, *generator_state)
            return ()
        return self._visit_wrapper_or_code(name, thing)

    def _state_of_generator(self, thing: Any) -> Place | None:
        """Return how to read and write a random generator's state, or None for anything else."""
        np = self._np
        if isinstance(thing, random.Random):
            return Place(thing.getstate, thing.setstate)
        if np and isinstance(thing, np.random.RandomState):
            return Place(thing.get_state, thing.set_state)
        if np and isinstance(thing, np.random.Generator):
            bits = thing.bit_generator
            return Place(lambda: bits.state, functools.partial(setattr, bits, "state"))
        return None

    def _visit_wrapper_or_code(self, name: str, thing: Any) -> Named:
        """Return what a wrapper holds, such as a method's object. Visit anything else as code."""
        if isinstance(thing, CellType):  # a variable of a closure
            try:
                return [("", self._watch_attribute(thing, "cell_contents"))]
            except ValueError:  # it has not been assigned yet
                return ()
        if isinstance(thing, BuiltinFunctionType) and thing.__self__ is not None:
            return [("", thing.__self__)]
        if type(thing) in LINKS:
            return [("", getattr(thing, link)) for link in LINKS[type(thing)]]
        if hasattr(type(thing), "cache_clear"):  # as from functools.cache
            self.places.append(Place(lambda: thing.cache_info().currsize, _clearing(thing)))
            return [("", thing.__wrapped__)]
        return self._visit_code(name, thing)

    def _visit_collection(self, name: str, collection: Any) -> Named:
        if not isinstance(collection, tuple | frozenset):
            self.containers.append(collection)
        self.summary.append((name, len(collection)))
        leads_to: list[tuple[str, Any]] = []
        if not origins.is_trusted(type(collection).__module__):
            leads_to += self._visit_object(collection)
        if isinstance(collection, dict):
            leads_to.append(("", getattr(collection, "default_factory", None)))
            return leads_to + [("", item) for item in collection.values()]
        if {float, int}.issuperset(map(type, collection)):
            self.summary.append((name, tuple(collection)))
        elif not self._skipped.issuperset(map(id, collection)):
            leads_to += [("", item) for item in collection]
        return leads_to

    def _visit_array(self, name: str, array: Any) -> Named:
        np = self._np
        if array.dtype == object:
            self.places.append(Place(lambda: list(array.flat), lambda items: _refill(array, items)))
            return [("", item) for item in array.flat]

        def write(saved: bytes) -> None:
            array.flat = np.frombuffer(saved, array.dtype)

        if array.size <= MAX_COPIED:
            place = Place(array.tobytes, write)
        else:
            place = Place(lambda: zlib.crc32(array.ravel("K")), lambda checksum: None)
        self.places.append(place)
        self.summary.append((name, place.read()))
        return ()

    def _visit_code(self, name: str, thing: Any) -> Named:
        """Visit a function, module, class or other object, if its origin calls for that."""
        home = origins.home_of(thing)
        is_trusted = origins.is_trusted(home)
        self.has_users_code |= not is_trusted
        if origins.is_opaque(home):
            self.opaque = self.opaque or name
            return ()
        if self.opaque and origins.is_library(home) and not is_trusted:
            return ()  # there is no need to search all of a large library
        if isinstance(thing, FunctionType):
            return self._visit_function(thing, is_trusted)
        if isinstance(thing, ModuleType):
            if not is_trusted:
                self._modules.append(thing)
                self._waiting += vars(thing).items()
            return ()
        if is_trusted and not (is_ours(home) or isinstance(thing, SimpleNamespace)):
            return ()
        return self._visit_class(thing) if isinstance(thing, type) else self._visit_object(thing)

    def _visit_function(self, function: FunctionType, is_trusted: bool) -> Named:
        """Return what a function leads to: its closure, globals, defaults and attributes."""
        code = function.__code__
        cells = zip(code.co_freevars, function.__closure__ or (), strict=True)
        if is_trusted:  # it may wrap a function of the user's
            return [("", cell) for _, cell in cells]
        names = origins.names_in(code)
        self._mentioned |= names.variables | names.attributes
        self.opaque = self.opaque or origins.opaque_in(function)
        scope = function.__globals__
        variables = sorted(names.variables)
        self._watch_variables(scope, variables)
        self._watch_attribute(function, "__code__")
        defaults = self._watch_attribute(function, "__defaults__")
        return [
            *cells,
            *((variable, scope[variable]) for variable in variables if variable in scope),
            ("", defaults),
            ("", function.__kwdefaults__),
            *self._visit_attributes(vars(function)),
        ]

    def _visit_class(self, kind: type) -> Named:
        """Watch a class, and return its bases and the members to visit now.

        A method waits until some code names it, unless Python calls it unnamed, as with __call__.
        """
        self.places.append(Place(vars(kind).copy, functools.partial(_reset_class, kind)))
        leads_to: list[tuple[str, Any]] = [("", kind.__bases__)]
        for name, member in vars(kind).items():
            is_method = isinstance(member, (FunctionType, *LINKS))
            if name.startswith("__"):
                if is_method and name not in NOT_IN_A_PASS:
                    leads_to.append((name, member))
            elif is_method or _is_of_a_library(member):
                self._waiting.append((name, member))
            else:
                leads_to.append((name, member))
        return leads_to

    def _visit_object(self, thing: Any) -> list[tuple[str, Any]]:
        """Watch an object's attributes, and return what they hold.

        For an object of chalkgrad's that is not part of a model, only the public attributes are
        watched, or those that its class lists in `_watched`.
        """
        kind = type(thing)
        attributes = getattr(thing, "__dict__", {})
        is_part_of_a_model = isinstance(thing, Op) or hasattr(kind, "parameters")
        if is_ours(kind.__module__) and not is_part_of_a_model:  # such as an optimiser
            shown = getattr(kind, "_watched", [k for k in attributes if not k.startswith("_")])
            return [(name, self._watch_attribute(thing, name)) for name in shown]
        leads_to: list[tuple[str, Any]] = [("", kind)]
        leads_to += self._visit_attributes(attributes)
        for name in _slots_of(kind):
            held = self._watch_attribute(thing, name)
            leads_to.append((name, held))
        return leads_to

    def _visit_attributes(self, attributes: dict[str, Any]) -> Iterator[tuple[str, Any]]:
        """Watch a __dict__, and yield its items. A library's object waits until code names it."""
        self.attributes.append(attributes)
        for name, held in attributes.items():
            if _is_of_a_library(held):
                self._waiting.append((name, held))
            else:
                yield name, held

    def _watch_attribute(self, owner: object, name: str) -> Any:
        """Watch one attribute of an object, and return what it holds now, or ABSENT."""

        def write(saved: Any) -> None:
            if saved is ABSENT:
                delattr(owner, name)
            else:
                setattr(owner, name, saved)

        place = Place(functools.partial(getattr, owner, name, ABSENT), write)
        held = place.read()
        self.places.append(place)
        return held

    def _watch_variables(self, scope: dict[str, Any], names: list[str]) -> None:
        """Watch the named global variables of a module, including those not assigned yet."""

        def read() -> dict[str, Any]:
            return {name: scope[name] for name in names if name in scope}

        def write(saved: dict[str, Any]) -> None:
            for name in read().keys() - saved.keys():
                del scope[name]
            scope.update(saved)

        self.places.append(Place(read, write))

    def _watch_generator(
        self, name: str, get_state: Callable[[], Any], set_state: Callable[[Any], object]
    ) -> None:
        place = Place(
            lambda: pickle.dumps(get_state()), lambda saved: set_state(pickle.loads(saved))
        )
        self.places.append(place)
        self.summary.append((name, place.read()))


def _is_of_a_library(thing: object) -> bool:
    """Tell whether it is a library's object, such as a plot, that a model may hold unused."""
    home = type(thing).__module__
    return not (callable(thing) or origins.is_trusted(home)) and origins.is_library(home)


def _clearing(cached: Any) -> Callable[[int], None]:
    """Return the `write` of a cached function's Place. It can only empty the cache."""
    return lambda size: cached.cache_clear()


def _refill(array: Any, items: list[Any]) -> None:
    for i, item in enumerate(items):
        array.flat[i] = item


def _reset_class(kind: type, saved: Mapping[str, Any]) -> None:
    for name in vars(kind).keys() - saved.keys():
        delattr(kind, name)
    for name, member in saved.items():
        if vars(kind).get(name, ABSENT) is not member:
            setattr(kind, name, member)


def _slots_of(kind: type) -> list[str]:
    """The names of a class's slots, also those that Python has renamed, as it does `__scale`."""
    return [
        name
        for base in kind.__mro__
        if "__slots__" in vars(base)
        for name, member in vars(base).items()
        if isinstance(member, MemberDescriptorType)
    ]

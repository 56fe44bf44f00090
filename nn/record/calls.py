"""Writing the record of a pass, while modules are called. engine/calls.py defines its parts."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from functools import wraps
from itertools import count
from types import FunctionType
from typing import Any, NamedTuple, TypeVar, cast

from engine import Value
from engine.calls import Call, NeuronCall, record_on
from engine.graph import is_parameter
from nn.record.attributes import contents

F = TypeVar("F", bound=Callable[..., Any])


class Recorded:
    """The base of Module. It wraps the `__call__` of each subclass, to record its calls."""

    _title = ""  # what a diagram calls the nodes that it makes
    _labels_its_parts = False  # as an MLP does; the parts of other modules are named by path
    _is_neuron = False  # a neuron has a lighter record of its own: see `fired`
    _takes_indices = False
    _sized_by = ""  # the attribute that has one entry for each input

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        call = vars(cls).get("__call__")
        if isinstance(call, FunctionType) and not cls._is_neuron:
            cls.__call__ = recorded()(call)  # type: ignore[method-assign]


class _Running(NamedTuple):
    """A call that has not returned yet."""

    call: Call
    module: Recorded | None
    paths: dict[int, str]  # to the modules in its attributes, by their id; filled when first needed
    uses: Counter[object]  # of each module, in the whole of the outermost call
    leaves: dict[object, dict[Value, str]]  # of each module that has been called in it


_running: ContextVar[_Running | None] = ContextVar("running", default=None)
_clock = count()
watcher: ContextVar[list[Value] | None] = ContextVar("watcher", default=None)  # gets each output a


def recorded(title: str = "") -> Callable[[F], F]:
    """Record each call of a function that has this title or, without one, of a module."""

    def wrap(function: F) -> F:
        @wraps(function)
        def call(*args: Any, **keywords: Any) -> Any:
            outer = _running.get()
            module = None if title else args[0]
            if outer and module is not None and outer.module is module:  # super().__call__(x)
                return function(*args, **keywords)
            inputs = _values_in([*args, *keywords.values()])
            running = _begin(outer, module, title, inputs)
            token = _running.set(running)
            try:
                result = function(*args, **keywords)
            finally:
                _running.reset(token)
            made = [v for v in _values_in([result]) if v._prev and not record_on(v)]
            passed_in = set(map(id, inputs)) if made else set()
            for node in (v for v in made if id(v) not in passed_in):
                node._call = running.call
            return result

        return cast(F, call)

    return wrap


def _begin(outer: _Running | None, module: Any, title: str, inputs: list[Value]) -> _Running:
    uses, leaves = (outer.uses, outer.leaves) if outer else (Counter[object](), {})
    uses[key := title or id(module)] += 1
    if key not in leaves:
        is_container = module is None or (module._labels_its_parts and not module._sized_by)
        parts = [] if is_container else list(contents(module, skip_data=True))
        leaves[key] = {part: path for path, part in parts[::-1] if is_parameter(part)}
    title, kind = (title, "") if title else (module._title, type(module).__name__)
    parent = outer.call if outer else None
    place = _place(outer, module)
    call = Call(parent, inputs, *place, uses[key] - 1, title, leaves[key], kind)
    return _Running(call, module, {}, uses, leaves)


def _place(outer: _Running | None, module: Recorded | None) -> tuple[str, str]:
    """The path from the outermost call to a module, and the prefix of its labels."""
    if outer is None or module is None or outer.module is None:
        return (outer.call.path, outer.call.prefix) if outer else ("", "")
    if not outer.paths:
        parts = list(contents(outer.module, skip_data=True))[::-1]
        outer.paths.update((id(part), path) for path, part in parts if isinstance(part, Recorded))
    if id(module) not in outer.paths:  # it was called through another part, as self.attn.q(x) is
        inside = modules_in(outer.module, skip_data=True)
        deeper = (path[:-1] for path, part in inside if part is module)
        outer.paths[id(module)] = next(deeper, type(module).__name__)
    path = f"{outer.call.path}.{outer.paths[id(module)]}".removeprefix(".")
    keeps_labels = outer.module._labels_its_parts and module._labels_its_parts
    return path, outer.call.prefix if keeps_labels else f"{path}."


def modules_in(
    module: Recorded, *, skip_data: bool = False, path: str = "", seen: set[int] | None = None
) -> Iterator[tuple[str, Any]]:
    """The module and each one inside it, once, with a path that ends in a dot, as "attn.q."."""
    seen = set() if seen is None else seen
    seen.add(id(module))
    yield path, module
    for name, part in contents(module, skip_data=skip_data):
        if isinstance(part, Recorded) and id(part) not in seen:
            yield from modules_in(part, skip_data=skip_data, path=f"{path}{name}.", seen=seen)


def _values_in(things: Iterable[Any]) -> list[Value]:
    found: list[Value] = []
    for thing in things:
        if isinstance(thing, Value):
            found.append(thing)
        elif isinstance(thing, (list, tuple)):
            found += _values_in(thing)
    return found


def fired(neuron: Any, inputs: list[Value], z: Value, a: Value) -> Value:
    """Label and record one call of a neuron, and return its output."""
    outer = _running.get()
    call, prefix = (outer.call, outer.call.prefix) if outer else (None, "")
    if outer and outer.module is not None and not outer.module._labels_its_parts:
        prefix = _place(outer, neuron)[1]
    z.label, a.label = neuron.labels
    parts = neuron.kind, neuron.w, neuron.b, None if z is a else z
    a._call = NeuronCall(call, inputs, prefix, next(_clock), *parts)
    outputs = watcher.get()
    if outputs is not None:
        outputs.append(a)
    return a

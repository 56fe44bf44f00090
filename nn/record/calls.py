"""Writing the record of a pass, while modules are called. engine/calls.py defines its parts."""

import weakref
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from functools import wraps
from itertools import count
from typing import Any, NamedTuple, TypeVar, cast

from engine import Value
from engine.calls import Call, NeuronCall, record_on
from engine.graph import is_parameter
from nn.record.attributes import contents

F = TypeVar("F", bound=Callable[..., Any])


class Recorded:
    """The base of Module: what the record of a pass needs to know about a kind of module."""

    _title = ""  # what a diagram calls the nodes that it makes
    _labels_its_parts = False  # as an MLP does; the parts of other modules are named by path
    _is_neuron = False  # a neuron has a lighter record of its own: see `record_neuron`
    _takes_indices = False  # its inputs are whole numbers, as those of an Embedding are
    _sized_by = ""  # the attribute that has one entry for each input


class _Running(NamedTuple):
    """A call that has not returned yet."""

    call: Call
    module: Recorded | None
    paths: dict[int, str]  # to the modules in its attributes, by their id; filled when first needed
    uses: Counter[object]  # of each module, in the whole of the outermost call
    leaves: dict[object, dict[Value, str]]  # of each module that has been called in it


_running: ContextVar[_Running | None] = ContextVar("running", default=None)
_clock = count()
# While this holds a list, the output of each neuron that is called is added to it.
watcher: ContextVar[list[Value] | None] = ContextVar("watcher", default=None)


def recorded(title: str = "") -> Callable[[F], F]:
    """A decorator that records each call on the nodes that it returns.

    With a title, it is for a function such as softmax. Without one, it is for a module's __call__.
    """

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
            _mark_outputs(result, running.call)
            return result

        return cast(F, call)

    return wrap


def _mark_outputs(result: Any, call: Call) -> None:
    """Put the record of a call on each output that the call itself computed."""
    made = [v for v in _values_in([result]) if v._prev and not record_on(v)]
    if not made:
        return
    passed_in = set(map(id, call.inputs))
    for node in made:
        if id(node) not in passed_in:
            node._call = call


def _begin(outer: _Running | None, module: Any, title: str, inputs: list[Value]) -> _Running:
    """Start the record of a call of a module or, if that is None, of the function with a title."""
    uses = outer.uses if outer else Counter[object]()
    leaves = outer.leaves if outer else {}
    key = title or id(module)
    position = uses[key]
    uses[key] += 1
    if key not in leaves:
        leaves[key] = _own_leaves(module)
    parent = outer.call if outer else None
    path, prefix = _place(outer, module)
    call = Call(parent, inputs, path, prefix, position, title, leaves[key], kind="")
    if module is not None:
        call.title = module._title
        call.kind = type(module).__name__
        call.module = weakref.ref(module)
    return _Running(call, module, {}, uses, leaves)


def _own_leaves(module: Recorded | None) -> dict[Value, str]:
    """The parameters in a module's own attributes, each with its first path."""
    if module is None or (module._labels_its_parts and not module._sized_by):
        return {}  # it only holds other modules, as an MLP does
    parts = list(contents(module, skip_data=True))
    return {part: path for path, part in reversed(parts) if is_parameter(part)}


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
    """The Values among some things, also inside nested lists and tuples."""
    found: list[Value] = []
    for thing in things:
        if isinstance(thing, Value):
            found.append(thing)
        elif isinstance(thing, (list, tuple)):
            found += _values_in(thing)
    return found


def record_neuron(neuron: Any, inputs: list[Value], z: Value, a: Value) -> None:
    """Label a neuron's z and a, and put the record of its call on a."""
    outer = _running.get()
    call = None
    prefix = ""
    if outer:
        call = outer.call
        prefix = call.prefix
        if outer.module is not None and not outer.module._labels_its_parts:
            _, prefix = _place(outer, neuron)
    z.label, a.label = neuron.labels
    own_z = None if z is a else z  # a node must not refer to itself
    a._call = NeuronCall(call, inputs, prefix, next(_clock), neuron.kind, neuron.w, neuron.b, own_z)
    outputs = watcher.get()
    if outputs is not None:
        outputs.append(a)

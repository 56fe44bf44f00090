"""Where a piece of code comes from, and which names it uses. reach.py needs both."""

import dis
import sys
from functools import lru_cache
from itertools import pairwise
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

from engine.support.callers import is_ours

# These libraries remember nothing between calls, except in objects that reach.py watches.
STATELESS = {
    "__future__", "abc", "bisect", "builtins", "cmath", "collections", "contextlib", "copy",
    "dataclasses", "decimal", "enum", "fractions", "functools", "heapq", "itertools", "math",
    "numbers", "numpy", "operator", "random", "re", "statistics", "string", "types", "typing",
}  # fmt: skip
# Even in those libraries, a trace cannot follow a function that reaches outside the program, or a
# random generator that is made without a seed.
OPAQUE_BUILTINS = {"__import__", "eval", "exec", "globals", "input", "open", "print"}
OPAQUE_FUNCTIONS = {"load", "loadtxt", "save", "savetxt"}
GENERATORS = {"Random", "RandomState", "SystemRandom", "default_rng"}


class Names(NamedTuple):
    """The names in a function and in the functions inside it."""

    variables: frozenset[str]  # global and built-in ones
    attributes: frozenset[str]
    imports: frozenset[str]
    bare_calls: frozenset[str]  # what is called without arguments


@lru_cache(maxsize=1024)
def names_in(code: CodeType) -> Names:
    """Read from a function's bytecode which names it uses."""
    variables = set()
    attributes = set()
    imports = set()
    bare_calls = set()
    steps = [step for step in dis.get_instructions(code) if step.opname != "PUSH_NULL"]
    for load, call in pairwise(steps):
        if load.opcode in dis.hasname and call.opname.endswith("CALL") and call.arg == 0:
            bare_calls.add(load.argval)
    for instruction in steps:
        if instruction.opname.endswith("_GLOBAL"):
            variables.add(instruction.argval)
        elif instruction.opname == "IMPORT_NAME":
            imports.add(instruction.argval)
        elif instruction.opcode in dis.hasname:
            attributes.add(instruction.argval)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            inner = names_in(constant)
            variables |= inner.variables
            attributes |= inner.attributes
            imports |= inner.imports
            bare_calls |= inner.bare_calls
    return Names(*map(frozenset, (variables, attributes, imports, bare_calls)))


def opaque_in(function: FunctionType) -> str:
    """Return the name of something in the function's code that a trace cannot follow, or ""."""
    names = names_in(function.__code__)
    found = [
        *(names.variables & OPAQUE_BUILTINS).difference(function.__globals__),
        *names.attributes & OPAQUE_FUNCTIONS,
        *names.bare_calls & GENERATORS,
        *(f"import {module}".strip() for module in names.imports if not is_trusted(module)),
    ]
    held = {name: function.__globals__.get(name) for name in names.variables}
    found += [name for name, thing in held.items() if is_opaque(home_of(thing))]
    home = home_of(function)
    if found and is_library(home):  # the user knows the library's name, but not its insides
        return home.partition(".")[0]
    return min(found, default="")


def home_of(thing: Any) -> str:
    """Return the name of the module that defines a function, a class, or an object's class."""
    if isinstance(thing, ModuleType):
        return thing.__name__
    if isinstance(thing, FunctionType):  # functools.wraps changes its __module__
        return str(thing.__globals__.get("__name__", "__main__"))
    return str(thing.__module__ if isinstance(thing, type) else type(thing).__module__)


def is_trusted(module: str) -> bool:
    """Tell whether a module is known to keep no state of its own."""
    return is_ours(module) or module.partition(".")[0].lstrip("_") in STATELESS


def is_opaque(module: str) -> bool:
    """Tell whether a module may keep state that Python cannot show, as `time` does."""
    if module == "__main__" or is_trusted(module):
        return False
    is_standard = module.partition(".")[0] in sys.stdlib_module_names
    return is_standard or _file_of(module).endswith((".so", ".pyd"))


def is_library(module: str) -> bool:
    """Tell whether a module came with Python or was installed."""
    if module == "__main__":
        return False
    is_standard = module.partition(".")[0] in sys.stdlib_module_names
    return is_standard or "site-packages" in _file_of(module) or "dist-packages" in _file_of(module)


def _file_of(module: str) -> str:
    return getattr(sys.modules.get(module), "__file__", None) or ""

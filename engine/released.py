"""Stand-ins for classes that are gone, so that a pickle of an earlier release still opens."""

import sys
from types import ModuleType


class Record:
    """It takes whatever attributes a pickle gives it. A `__setstate__` then reads what it needs."""


def keep_old_classes(gone: dict[str, list[str]]) -> None:
    """For each module that is gone, the names of its classes."""
    for name, classes in gone.items():
        module = sys.modules[name] = ModuleType(name)
        vars(module).update(dict.fromkeys(classes, Record))

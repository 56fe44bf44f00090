"""Keeping the names of earlier releases, so that their programs run and their pickles open."""

import sys
from types import ModuleType


def keep_old_names(moved: dict[str, list[str]]) -> None:
    """Let each module that has moved be imported by its old names, too.

    `moved` maps the name of a module to its old names. A pickle names each class by its module.
    """
    for name, old_names in moved.items():
        for old_name in old_names:
            sys.modules[old_name] = sys.modules[name]
            package, _, attribute = old_name.rpartition(".")
            vars(sys.modules[package]).setdefault(attribute, sys.modules[name])


class Record:
    """A stand-in for a class that is gone. It takes whatever attributes a pickle gives it."""


def keep_old_classes(gone: dict[str, list[str]]) -> None:
    """Put a Record in the place of each class that is gone. `gone` lists them by their module."""
    for name, classes in gone.items():
        module = ModuleType(name)
        vars(module).update(dict.fromkeys(classes, Record))
        sys.modules[name] = module

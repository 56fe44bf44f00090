"""A lab is one file: its text, and for each task a solution, hints and a check."""

import inspect
import pkgutil
import re
import runpy
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

from chalkgrad import labs

Code = TypeVar("Code", bound=Callable[..., Any])
Check = Callable[[Any], None]


@dataclass
class Task:
    number: int
    name: str
    hints: Sequence[str]
    check: Check | None = None


class Lab:
    """`text` opens with the title. Decorate top-level code with `given`, `task` and `check`."""

    def __init__(self, text: str | None) -> None:
        if not text or not text.strip():
            raise ValueError(
                "a lab needs a text: start its file with a docstring, for Lab(__doc__)"
            )
        self.text = inspect.cleandoc(text)
        self.title = self.text.splitlines()[0].rstrip(".")
        self.path = Path(sys._getframe(1).f_code.co_filename)
        self.name = self.path.stem
        self.tasks: list[Task] = []
        self.givens: list[str] = []

    def given(self, code: Code) -> Code:
        """Hand this function or class to the student as it is."""
        self.givens.append(code.__name__)
        return code

    def task(self, *hints: str) -> Callable[[Code], Code]:
        """The student gets the signature and docstring, and writes the body.

        In a class, the methods that have a docstring are the ones to write.
        """
        if not all(isinstance(hint, str) for hint in hints):
            raise TypeError('write @lab.task("a hint"), or @lab.task() for a task without hints')

        def register(solution: Code) -> Code:
            if not solution.__doc__:
                raise ValueError(f"the task {solution.__name__} needs a docstring that sets it")
            self.tasks.append(Task(len(self.tasks) + 1, solution.__name__, hints))
            return solution

        return register

    def check(self, check: Check) -> Check:
        """The check of the task above. It gets the student's answer, and asserts with a reason."""
        if not self.tasks or self.tasks[-1].check:
            raise ValueError("each @lab.check must follow a @lab.task of its own")
        self.tasks[-1].check = check
        return check

    def find_task(self, wanted: int | str) -> Task:
        for task in self.tasks:
            if str(wanted).strip().lower() in (str(task.number), task.name.lower()):
                return task
        names = ", ".join(f"{task.number} ({task.name})" for task in self.tasks)
        raise ValueError(f"this lab has no task {wanted!r}: it has {names}")


def shipped() -> list[str]:
    return sorted(module.name for module in pkgutil.iter_modules(labs.__path__))


def shipped_name(wanted: int | str) -> str | None:
    """3, "03", "Lab 3" and "lab03_backward" all mean the same lab."""
    text = str(wanted).strip().lower()
    number = re.fullmatch(r"(?:lab[ _-]?)?(\d{1,2})", text)
    prefix = f"lab{int(number[1]):02}_" if number else None
    return next((n for n in shipped() if n == text or (prefix and n.startswith(prefix))), None)


def find_lab(wanted: int | str | Path) -> Lab:
    """A shipped lab by its number, or an instructor's by its file."""
    if name := shipped_name(str(wanted)):
        found = import_module(f"{labs.__name__}.{name}").lab
    elif str(wanted).lower().endswith(".py") and Path(str(wanted)).is_file():
        try:
            found = runpy.run_path(str(Path(str(wanted)).resolve()), run_name="lab").get("lab")
        except Exception as error:
            raise ValueError(
                f"the lab in {wanted} raised {type(error).__name__}: {error}"
            ) from error
    else:
        raise ValueError(
            f"there is no lab {str(wanted)!r}: give a number from 1 to {len(shipped())} "
            "(`chalkgrad lab list` shows them), or an instructor's lab file"
        )
    if not isinstance(found, Lab) or not found.tasks:
        raise ValueError(f"{wanted} defines no lab: it needs `lab = Lab(__doc__)` and a @lab.task")
    if unchecked := [task.name for task in found.tasks if task.check is None]:
        raise ValueError(f"the task {unchecked[0]} in {wanted} needs a @lab.check after it")
    return found

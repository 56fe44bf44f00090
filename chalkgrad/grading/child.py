"""The process that runs one student's file. It reports each result as soon as it has it."""

import __future__

import ast
import asyncio
import json
import linecache
import sys
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from types import ModuleType
from typing import Any

from chalkgrad.grading.checking import FAILED, IS_GRADING, describe, run_check
from chalkgrad.grading.lab import Lab, find_lab
from chalkgrad.grading.submission import SCRIPT, code_in, defined_in

FLAGS = __future__.annotations.compiler_flag | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
DEFINITIONS = (ast.FunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom, ast.Assign, ast.AnnAssign)


def main(which: str, file: str, results: str, only_definitions: str) -> None:
    with open(results, "w", encoding="utf-8", buffering=1) as out:
        for record in records(find_lab(which), Path(file), bool(only_definitions)):
            print(json.dumps(record), file=out)


def records(lab: Lab, file: Path, only_definitions: bool = False) -> Iterator[dict[str, Any]]:
    """How running the file went, and then each task's result."""
    sys.path += [".", str(file.parent)]  # for a helper that it writes, or that lies beside it
    try:
        pieces = code_in(file)
        kernel = Kernel("student" if SCRIPT in pieces else "__main__", file, only_definitions)
        for name, code in pieces.items():
            kernel.run(name, code)
    except BaseException as error:
        yield {"error": describe(error, lab)}
        return
    in_tasks = [kernel.unread.get(task.name) for task in lab.tasks]
    others = (describe(error, lab) for error in kernel.errors if error not in in_tasks)
    yield {"error": "", "warning": next(others, "")}
    for task in lab.tasks:
        result = run_check(lab, task, kernel.scope)
        if not result and (unread := kernel.unread.get(task.name)):
            result = replace(result, status=FAILED, reason=describe(unread, lab))
        yield asdict(result)


class Kernel:
    """It runs a script, or a notebook's cells. Of Jupyter's own commands, it follows those that
    run or write Python, and passes over the others.
    """

    def __init__(self, module: str, file: Path, only_definitions: bool) -> None:
        self._kinds = DEFINITIONS if only_definitions else ast.stmt
        sys.modules[module] = ModuleType(module)
        self.scope, self._folder, self._piece = vars(sys.modules[module]), file.parent, ""
        self.scope |= {IS_GRADING: True, "__file__": str(file), "display": print}
        self.scope["get_ipython"] = lambda: self
        self.errors: list[Exception] = []
        self.unread: dict[str, SyntaxError] = {}  # by what the cell would have defined

    def run(self, name: str, code: str) -> None:
        """Statement by statement, so that an experiment that fails costs no task."""
        self._piece = name
        try:
            statements = self._statements(name, code)
        except SyntaxError as error:
            if name == SCRIPT:
                raise
            self.errors.append(error)
            self.unread |= dict.fromkeys(defined_in(code), error)
            return
        for defined in defined_in(code):
            self.unread.pop(defined, None)
        for statement in (s for s in statements if isinstance(s, self._kinds)):
            try:
                module = ast.Module([statement], type_ignores=[])
                if waiting := eval(compile(module, name, "exec", FLAGS), self.scope):
                    asyncio.run(waiting)
            except (EOFError, SystemExit):
                pass  # input() or exit(), as at the end of a script
            except Exception as error:
                self.errors.append(error)

    def _statements(self, name: str, code: str) -> list[ast.stmt]:
        linecache.cache[name] = (len(code), None, code.splitlines(keepends=True), name)
        try:
            return ast.parse(code, name).body
        except SyntaxError:
            if name == SCRIPT:
                raise
            from IPython.core.inputtransformer2 import TransformerManager

            blank_lines = code[: len(code) - len(code.lstrip())].count("\n")
            code = "\n" * blank_lines + TransformerManager().transform_cell(code)  # type: ignore[no-untyped-call]
        linecache.cache[name] = (len(code), None, code.splitlines(keepends=True), name)
        return ast.parse(code, name).body

    def run_line_magic(self, magic: str, line: str) -> Any:
        if magic == "time":
            try:
                expression = compile(line.strip(), self._piece, "eval")
            except SyntaxError:
                return exec(line.strip(), self.scope)
            return eval(expression, self.scope, sys._getframe(1).f_locals)
        if magic == "run":
            script = Path(line.split()[-1]).with_suffix(".py")
            exec((script if script.exists() else self._folder / script).read_bytes(), self.scope)
        return None

    def run_cell_magic(self, magic: str, line: str, cell: str) -> None:
        if magic in ("time", "capture", "prun"):
            self.run(self._piece, f"\n{cell}")
        elif magic in ("writefile", "file"):
            Path(Path(line.split()[-1]).name).write_text(cell, "utf-8")

    def getoutput(self, command: str) -> list[str]:
        return []

    system = getoutput

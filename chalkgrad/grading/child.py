"""The process that runs one student's file. It reports each result as soon as it has it."""

import __future__

import ast
import json
import linecache
import sys
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from types import ModuleType
from typing import Any

from chalkgrad.grading.checking import IS_GRADING, describe, run_check
from chalkgrad.grading.lab import find_lab
from chalkgrad.grading.submission import SCRIPT, code_in


def main(which: str, file: str, results: str) -> None:
    lab = find_lab(which)
    student = sys.modules["student"] = ModuleType("student")
    vars(student).update({IS_GRADING: True, "__file__": file, "display": print})
    with open(results, "w", encoding="utf-8", buffering=1) as out:
        try:
            pieces = code_in(Path(file))
            errors = [e for name in pieces for e in _run(name, pieces[name], vars(student))]
        except BaseException as error:
            print(json.dumps({"error": describe(error, lab)}), file=out)
            return
        warning = describe(errors[0], lab) if errors else ""
        print(json.dumps({"error": "", "warning": warning}), file=out)
        for task in lab.tasks:
            print(json.dumps(asdict(run_check(lab, task, vars(student)))), file=out)


def _run(name: str, code: str, scope: dict[str, Any]) -> Iterator[Exception]:
    """Run it statement by statement, so that an experiment that fails costs no task."""
    linecache.cache[name] = (len(code), None, code.splitlines(keepends=True), name)
    try:
        statements = ast.parse(code, name).body
    except SyntaxError as error:
        if name == SCRIPT:
            raise
        statements = []  # a notebook's other cells still run
        yield error
    for statement in statements:
        module = ast.Module([statement], type_ignores=[])
        try:
            exec(compile(module, name, "exec", __future__.annotations.compiler_flag), scope)
        except EOFError:
            raise
        except Exception as error:
            yield error

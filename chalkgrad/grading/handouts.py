"""The starter file, the starter notebook and the solution, all cut from the lab's own source."""

import ast
import json
import re
from collections.abc import Iterator
from importlib import metadata
from typing import NamedTuple

from chalkgrad.grading.lab import Lab, Task, shipped_name

MARK = "# chalkgrad lab: "
BLANK = "raise NotImplementedError  # replace this line with your answer"
HOW_TO = """Run the first cell, which installs chalkgrad if it is missing. Then write each function
and run its cell to check it. For a hint, run `check_task({which}, 1, hint=True)` with the task's
number in place of the 1. Run that again for the next hint."""
INSTALL = """import importlib.util

if not importlib.util.find_spec("chalkgrad"):
    source = {source}
    get_ipython().run_line_magic("pip", f'install "{{source}}"')
"""
Definition = ast.FunctionDef | ast.ClassDef


class SourcePiece(NamedTuple):
    """The source of one function or class in a handout. `task` is None if the code is given."""

    code: str
    task: Task | None


def as_script(lab: Lab, *, solved: bool = False, with_text: bool = True) -> str:
    text = (lab.text if with_text else lab.title).replace("\\", "\\\\").replace('"""', '\\"\\"\\"')
    if with_text and not solved:
        own = "" if shipped_name(lab.name) else f" --lab {lab.path.name}"
        text += f"\n\nCheck your work:  chalkgrad lab check {file_name(lab, '.py')}{own}"
        text += f"\nGet a hint:       chalkgrad lab hint {file_name(lab, '.py')}{own}"
    imports, parts = _cut(lab, solved)
    blocks = [f'{MARK}{lab.name}\n"""{text}\n"""\n\n{imports}'.rstrip()]
    blocks += [f"# {_title(part)}\n{part.code}" for part in parts]
    return "\n\n\n".join(blocks) + "\n"


def as_notebook(lab: Lab) -> str:
    imports, parts = _cut(lab, solved=False)
    which = int(lab.name[3:5]) if shipped_name(lab.name) else lab.path.name
    future, others = re.findall(r"(?s)^(from __future__.*?\n|)(.*)", imports)[0]
    first_cell = f"{future}{_installer()}\n{others}"
    cells = [
        ("markdown", f"# {lab.text}\n\n{HOW_TO.format(which=repr(which))}"),
        ("code", f"{MARK}{lab.name}\n{first_cell}\nfrom chalkgrad import check_task"),
    ]
    for part in parts:
        call = f"\n\n\ncheck_task({which!r}, {part.task.number})" if part.task else ""
        cells += [("markdown", f"## {_title(part)}"), ("code", part.code + call)]
    notebook = {
        "nbformat": 4,
        "nbformat_minor": 5,
        "metadata": {
            "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}
        },
        "cells": [_cell(i, kind, source) for i, (kind, source) in enumerate(cells)],
    }
    return json.dumps(notebook, indent=1) + "\n"


def _cell(index: int, kind: str, source: str) -> dict[str, object]:
    """One cell, as a notebook's JSON holds it."""
    cell: dict[str, object] = {
        "id": f"cell-{index}",
        "cell_type": kind,
        "metadata": {},
        "source": source.splitlines(keepends=True),
    }
    if kind == "code":
        cell |= {"outputs": [], "execution_count": None}
    return cell


def _installer() -> str:
    """The code with which a notebook installs chalkgrad, which is not on PyPI.

    If this copy came from a public address, students use the same one. If not, the code asks them.
    """
    records = [d.read_text("direct_url.json") for d in metadata.distributions(name="chalkgrad")]
    origin = json.loads(next(filter(None, records), "{}"))
    url = origin.get("url", "")
    if url.startswith("https://") and "@" not in url:  # an @ would follow a name or a password
        return INSTALL.format(source=repr(f"git+{url}" if "vcs_info" in origin else url))
    question = "Where does your course keep chalkgrad (git+https://..., or a .whl file)? "
    return INSTALL.format(source=f'input("{question}")')


def file_name(lab: Lab, suffix: str) -> str:
    return f"{lab.name}{suffix}" if shipped_name(lab.name) else f"{lab.name}_answers{suffix}"


def _title(part: SourcePiece) -> str:
    return f"Task {part.task.number}" if part.task else "Given"


def _cut(lab: Lab, solved: bool) -> tuple[str, list[SourcePiece]]:
    """The imports and the parts of a handout. Unless `solved`, each task's body is left blank."""
    source = lab.path.read_text("utf-8-sig")
    lines = source.split("\n")
    body = ast.parse(source).body
    tasks = {task.name: task for task in lab.tasks}
    handed = [d for d in body if isinstance(d, Definition) and d.name in (*tasks, *lab.givens)]
    parts = []
    for definition in handed:
        task = tasks.get(definition.name)
        kept = lines[: definition.end_lineno]
        if task and not solved:
            for function in reversed(list(_to_write(definition))):
                docstring = function.body[0]
                indent = " " * docstring.col_offset
                kept[docstring.end_lineno : function.end_lineno] = [indent + BLANK]
        parts.append(SourcePiece("\n".join(kept[definition.lineno - 1 :]), task))
    used = {n.id for definition in handed for n in ast.walk(definition) if isinstance(n, ast.Name)}
    return "\n".join(_imports(body, used)), parts


def _to_write(definition: Definition) -> Iterator[ast.FunctionDef]:
    """The functions of a task that the student writes, which are those with a docstring."""
    for node in definition.body if isinstance(definition, ast.ClassDef) else [definition]:
        if isinstance(node, ast.FunctionDef) and ast.get_docstring(node):
            yield node


def _imports(body: list[ast.stmt], used: set[str]) -> Iterator[str]:
    """The lab's imports, less those that only its checks need."""
    for statement in body:
        if isinstance(statement, ast.Import | ast.ImportFrom):
            if getattr(statement, "module", "") != "__future__":
                names = statement.names
                statement.names = [a for a in names if (a.asname or a.name.split(".")[0]) in used]
            if statement.names:
                yield ast.unparse(statement)

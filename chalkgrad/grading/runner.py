"""Grading files, each in a process of its own under a time limit. This is no sandbox."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path

from chalkgrad.grading.checking import FAILED, TaskResult
from chalkgrad.grading.hand_ins import HandIn
from chalkgrad.grading.lab import Lab, find_lab
from chalkgrad.grading.submission import SUFFIXES, code_in, lab_named_in
from chalkgrad.shadowing import ROOT
from viz.rendering import NEVER_SHOW

SECONDS = 20.0
START = (
    "import os, sys; sys.path.append(sys.argv[1]); from chalkgrad.grading.child import main; "
    "main(*sys.argv[2:]); os._exit(0)"  # without waiting for any thread that the file left running
)
QUIET = {"MPLBACKEND": "Agg", "OMP_NUM_THREADS": "1", "PYTHONIOENCODING": "utf-8"}
QUIET |= {"PYTHONDONTWRITEBYTECODE": "1", NEVER_SHOW: "1"}


@dataclass
class Grade:
    path: Path
    lab: Lab | None = None
    results: list[TaskResult] = field(default_factory=list)
    error: str = ""  # why the file as a whole could not be checked
    warning: str = ""  # the first line outside the tasks that failed

    @property
    def passed(self) -> int:
        return sum(map(bool, self.results))

    @property
    def is_perfect(self) -> bool:
        return self.lab is not None and self.passed == len(self.lab.tasks)


def grade_all(found: Sequence[HandIn], lab: Lab | None, seconds: float = SECONDS) -> list[Grade]:
    def graded(hand_in: HandIn) -> Grade:
        if hand_in.error:
            return Grade(hand_in.name, lab, error=hand_in.error)
        return replace(grade(hand_in.file, lab, seconds), path=hand_in.name)

    with ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as pool:
        return list(pool.map(graded, found))


def grade(path: Path, lab: Lab | None = None, seconds: float = SECONDS) -> Grade:
    try:
        code = "\n".join(code_in(path).values())
        lab = lab or find_lab(lab_named_in(path))
        if path.suffix.lower() not in SUFFIXES and not any(t.name in code for t in lab.tasks):
            raise ValueError("It has none of this lab's tasks.")
    except (ValueError, OSError) as error:
        return Grade(path, lab, error=str(error))
    records, cut_short = _run(path, lab, seconds, only_definitions=False)
    if not records and (again := _run(path, lab, seconds, only_definitions=True))[0]:
        note = f"Only its definitions were run, because of code outside the tasks. {cut_short}"
        records, cut_short = again
        records[0]["warning"] = note
    if not records or records[0]["error"]:
        return Grade(path, lab, error=records[0]["error"] if records else cut_short)
    results = [TaskResult(**record) for record in records[1:]]  # type: ignore[arg-type]
    for i, task in enumerate(lab.tasks[len(results) :]):
        reason = (
            "It was not reached, because an earlier task stopped the check." if i else cut_short
        )
        results.append(TaskResult(task.number, task.name, FAILED, reason))
    return Grade(path, lab, results, warning=records[0]["warning"])


def _run(
    path: Path, lab: Lab, seconds: float, only_definitions: bool
) -> tuple[list[dict[str, str]], str]:
    """What the process reported, and the reason for anything that it did not."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        results, work = Path(folder, "results"), Path(folder, "work")
        results.touch()
        work.mkdir()
        arguments = (ROOT, lab.path, path.resolve(), results, "yes" * only_definitions)
        command = [sys.executable, "-P", "-c", START, *map(str, arguments)]
        closed = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        try:
            subprocess.run(command, cwd=work, env=os.environ | QUIET, timeout=seconds, **closed)  # type: ignore[call-overload]
            reason = "It ended Python before the check was done."
        except subprocess.TimeoutExpired:
            reason = f"It hit the time limit of {seconds:g} seconds. Is there an endless loop?"
        whole_lines = results.read_text("utf-8").split("\n")[:-1]
    return [json.loads(line) for line in whole_lines], reason

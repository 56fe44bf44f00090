"""The process that runs one student's file. It reports each result as soon as it has it."""

import json
import linecache
import sys
from dataclasses import asdict
from pathlib import Path
from types import ModuleType

from chalkgrad.grading.checking import IS_GRADING, describe, run_check
from chalkgrad.grading.lab import find_lab
from chalkgrad.grading.submission import code_in


def main(which: str, file: str, results: str) -> None:
    lab = find_lab(which)
    student = sys.modules["student"] = ModuleType("student")
    vars(student).update({IS_GRADING: True, "__file__": file, "display": print})
    with open(results, "w", encoding="utf-8", buffering=1) as out:
        try:
            for name, code in code_in(Path(file)).items():
                linecache.cache[name] = (len(code), None, code.split("\n"), name)
                exec(compile(code, name, "exec"), vars(student))
        except BaseException as error:
            print(json.dumps({"error": describe(error, lab)}), file=out)
            return
        print(json.dumps({"error": ""}), file=out)
        for task in lab.tasks:
            print(json.dumps(asdict(run_check(lab, task, vars(student)))), file=out)

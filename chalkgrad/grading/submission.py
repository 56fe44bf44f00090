"""Reading a student's file, script or notebook, as pieces of Python and the name of its lab."""

import json
import re
from functools import cache
from pathlib import Path

from chalkgrad.grading.handouts import MARK
from chalkgrad.grading.lab import find_lab, shipped, shipped_name

SUFFIXES = (".py", ".ipynb")
ADDED_SUFFIXES = ("", ".txt", ".json")  # by a browser, an editor or a mail program
SCRIPT = "Your file"
MAX_BYTES = 50_000_000  # a notebook's pictures count too


def code_in(path: Path) -> dict[str, str]:
    """A file's code in pieces, by the name that error messages use, such as "Code cell 2"."""
    suffix = path.suffix.lower()
    if suffix not in (*SUFFIXES, *ADDED_SUFFIXES) and not re.search(r"\W", suffix[1:]):
        raise ValueError(f"It is a {suffix} file: ask for the .py file or the notebook.")
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(
            f"It is larger than {MAX_BYTES // 10**6} MB: clear the notebook's outputs."
        )
    text = path.read_text("utf-8-sig", errors="replace")
    if "\0" in text:
        raise ValueError("It is not UTF-8 text (it may be UTF-16): save it again as UTF-8.")
    if suffix != ".ipynb" and not text.lstrip().startswith("{"):
        return {SCRIPT: text}
    try:
        cells = [
            "".join(c["source"]) for c in json.loads(text)["cells"] if c["cell_type"] == "code"
        ]
    except (ValueError, LookupError, TypeError, RecursionError):
        raise ValueError("The notebook is damaged: open it in Jupyter and save it again.") from None
    return {f"Code cell {n}": cell for n, cell in enumerate(cells, 1)}


def defined_in(code: str) -> set[str]:
    """The names of the functions and classes in some code, even if it has a syntax error."""
    return set(re.findall(r"(?m)^[ \t]*(?:def|class)[ \t]+(\w+)", code))


@cache
def _tasks_by_lab() -> dict[str, set[str]]:
    return {name: {task.name for task in find_lab(name).tasks} for name in shipped()}


def lab_named_in(path: Path) -> str:
    """The shipped lab that a file answers. A file never gets to name other code to run."""
    code = "\n".join(code_in(path).values())
    mark = re.search(rf"{MARK.strip()}\s*(\S+)", code, re.IGNORECASE)
    if mark and not shipped_name(mark[1]):
        raise ValueError(f"It answers an instructor's lab: add --lab {mark[1][:60]}.py")
    title = re.search(r"(?i)(?<![a-z])lab[ _-]?\d\d?(?!\d)", path.name)
    title = title or re.search(r"Lab \d(?=:)", code)
    if mark:
        claimed = shipped_name(mark[1])
    elif title:
        claimed = shipped_name(title[0])
    else:
        claimed = None
    tasks_defined = {name: len(tasks & defined_in(code)) for name, tasks in _tasks_by_lab().items()}
    best_matches = [
        name for name in tasks_defined if tasks_defined[name] == max(tasks_defined.values())
    ]
    if claimed and (claimed in best_matches or (mark and tasks_defined[claimed])):
        return claimed
    if len(best_matches) == 1:
        return best_matches[0]
    raise ValueError("Its functions do not show which lab it answers, if any: add --lab N.")

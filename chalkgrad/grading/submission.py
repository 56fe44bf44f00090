"""Reading a student's file, script or notebook, as pieces of Python and the name of its lab."""

import json
import re
from pathlib import Path

from chalkgrad.grading.handouts import MARK
from chalkgrad.grading.lab import shipped_name

SUFFIXES = (".py", ".ipynb")
SCRIPT = "Your file"
LARGEST = 50_000_000  # bytes; a notebook's pictures count too


def code_in(path: Path) -> dict[str, str]:
    """The code, by the name that error messages give each piece."""
    if path.suffix.lower() not in SUFFIXES:
        raise ValueError("It is neither a .py file nor a .ipynb notebook.")
    if path.stat().st_size > LARGEST:
        raise ValueError(f"It is larger than {LARGEST // 10**6} MB: clear the notebook's outputs.")
    text = path.read_text("utf-8-sig", errors="replace")
    if "\0" in text:
        raise ValueError("It is not UTF-8 text (it may be UTF-16): save it again as UTF-8.")
    if path.suffix.lower() == ".py":
        return {SCRIPT: text}
    try:
        cells = [
            "".join(c["source"]) for c in json.loads(text)["cells"] if c["cell_type"] == "code"
        ]
    except (ValueError, LookupError, TypeError, RecursionError):
        raise ValueError("The notebook is damaged: open it in Jupyter and save it again.") from None
    return {f"Code cell {n}": _without_magics(cell) for n, cell in enumerate(cells, 1)}


def _without_magics(cell: str) -> str:
    """`%pip`, `!ls` and `Value?` are Jupyter's, not Python's."""
    if re.match(r"\s*%%(?!time\b|capture\b)", cell):
        return ""
    cell = re.sub(r"(?m)^([ \t]*)%time +", r"\1", cell)
    return re.sub(r"(?m)^([ \t]*)(?:%%?[a-z]|![^=]|[\w.]+\?+[ \t]*$).*", r"\1pass", cell)


def lab_named_in(path: Path) -> str:
    """The shipped lab that a file answers. A file never gets to name other code to run."""
    code = "\n".join(code_in(path).values())
    mark = re.search(rf"{MARK.strip()}\s*(\S+)", code, re.IGNORECASE)
    in_name = re.search(r"(?i)lab[ _-]?\d\d?(?!\d)", path.name) or re.search(r"Lab \d(?=:)", code)
    if name := shipped_name(mark[1] if mark else in_name[0] if in_name else ""):
        return name
    if mark:
        raise ValueError(f"It answers an instructor's lab: add --lab {mark[1][:60]}.py")
    raise ValueError("It does not say which lab it answers: add --lab N.")

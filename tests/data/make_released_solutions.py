"""Write released/solutions.*: what commit dd9a8e1 solved and pickled, and must still hold.

The files are never made again from newer code. To add a case, run this with a checkout of that
commit first on PYTHONPATH, and tests/ after it.
"""

import json
import pickle
from pathlib import Path

from released_cases import SOLUTIONS, WORKSHEETS

FOLDER = Path(__file__).with_name("released")
PICKLED = ("two-two-one", "rows", "formula")

solutions = {name: solve() for name, solve in SOLUTIONS.items()}
worksheets = {name: make() for name, make in WORKSHEETS.items()}
expected = {
    "values": {name: solution.values for name, solution in solutions.items()},
    "texts": {name: str(solutions[name]) for name in PICKLED},
    "worksheets": {name: str(sheets) for name, sheets in worksheets.items()},
    "keys": {},
}
kept = {"solutions": {name: solutions[name] for name in PICKLED}, "worksheets": worksheets}
(FOLDER / "solutions.pickle").write_bytes(pickle.dumps(kept))
for name, sheets in worksheets.items():
    key = sheets.save("key.csv")
    expected["keys"][name] = key.read_text("utf-8-sig")
    key.unlink()
(FOLDER / "solutions.json").write_text(json.dumps(expected) + "\n", "utf-8")

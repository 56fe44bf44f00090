"""Write released/players-COMMIT.pickle: players, and a quiz's score, as a release pickled them.

The files are never made again from newer code. Run this with a checkout of the commit first on
PYTHONPATH, and with the commit's name as its argument.
"""

import pickle
import sys
from pathlib import Path

from chalkgrad import MLP, mse, parse, player, walk

formula = parse("q = x + y; f = q * z", x=-2, y=5, z=-4)
model = MLP.from_weights([[[3.0, 4.0]]], [[0.0]])
finished = walk(parse("f = x * 2", x=1))
finished.run()
kept = {
    "formula": player(formula),
    "network": player(mse(model([1.0, 2.0]), 0.0)),
    "score": finished.quiz(),
}
Path(__file__).with_name("released").joinpath(f"players-{sys.argv[1]}.pickle").write_bytes(
    pickle.dumps(kept)
)

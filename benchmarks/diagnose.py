"""How often `diagnose` is right, over many seeds: python benchmarks/diagnose.py [SEEDS]"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))
from cases_to_diagnose import BROKEN, HEALTHY, outcome

seeds = range(int(sys.argv[1]) if sys.argv[1:] else 40)
for name in BROKEN:
    named, cured = map(sum, zip(*(outcome(name, seed) for seed in seeds), strict=True))
    print(f"{name:22} cause first in {named} of {len(seeds)}, cured in {cured}")
for name, run in HEALTHY.items():
    alarms = [f.kind for seed in seeds for f in run.diagnosis(seed).findings[:1]]
    print(f"{name:22} {len(alarms)} alarms in {len(seeds)}", *sorted(set(alarms)))

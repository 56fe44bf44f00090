"""Importing this stops with a clear message if a student's own file hides one of our packages."""

from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

for name in ("engine", "nn", "viz"):
    spec = find_spec(name)
    if spec and spec.origin and Path(spec.origin).resolve() != ROOT / name / "__init__.py":
        raise ImportError(
            f"{spec.origin} hides chalkgrad's own `{name}` package, because Python finds it "
            f"first. Rename it (to my_{name}, say), or work in another folder"
        )

"""The part of the site that Vite does not build: python web/pack.py out/site

It adds the Python runtime, this package, and the replies that are shown before Python is there.
"""

import json
import shutil
import subprocess
import sys
import zipfile
from importlib import metadata
from pathlib import Path
from typing import Any

from chalkgrad.browser import answer
from engine.printing.mathml import style

WEB = Path(__file__).resolve().parent
NUMPY, PLATFORM, PYTHON = "2.6.0rc1", "pyemscripten_2026_0_wasm32", "3.14"  # those of Pyodide 314
FIRST_FORMULA = {"text": "q = x + y; f = q * z", "values": {"x": "-2", "y": "5", "z": "-4"}}


def pack_sources(target: Path) -> None:
    graphviz = metadata.distribution("graphviz")  # it writes DOT, and is plain Python
    files = {str(file): Path(str(graphviz.locate_file(file))) for file in graphviz.files or ()}
    for package in ("engine", "nn", "viz", "chalkgrad"):
        found = sorted((WEB.parent / package).rglob("*.*"))
        files |= {path.relative_to(WEB.parent).as_posix(): path for path in found}
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in (name for name in files if not name.endswith(".pyc")):
            archive.writestr(name, files[name].read_bytes())


def numpy_wheel() -> Path:
    folder, pattern = WEB / "node_modules/.cache", f"numpy-{NUMPY}-*{PLATFORM}.whl"
    if not any(folder.glob(pattern)):
        options = f"--no-deps --only-binary=:all: --platform {PLATFORM} --python-version {PYTHON}"
        command = f"pip download --quiet --disable-pip-version-check {options} numpy=={NUMPY}"
        subprocess.run([sys.executable, "-m", *command.split(), "-d", folder], check=True)
    return next(folder.glob(pattern))


def save_replies(folder: Path) -> None:
    def save(name: str, **arguments: Any) -> Any:
        result = json.loads(answer(name, json.dumps(arguments)))["result"]
        text = json.dumps({"arguments": arguments, "result": result}, ensure_ascii=False)
        (folder / f"{name}.json").write_text(text, "utf-8")
        return result

    folder.mkdir(exist_ok=True)
    for name in ("formula.examples", "network.choices", "training.choices", "labs.listing"):
        save(name)
    save("formula.show", **FIRST_FORMULA)
    save(
        "network.show",
        entries=json.loads(answer("network.example", '{"name": "two-two-one"}'))["result"],
    )


def main(site: Path) -> None:
    (runtime := site / "runtime").mkdir(exist_ok=True)
    for name in ("pyodide.asm.wasm", "python_stdlib.zip"):
        shutil.copy(WEB / "node_modules/pyodide" / name, runtime)
    shutil.copy(numpy_wheel(), runtime)
    pack_sources(runtime / "chalkgrad.zip")
    subprocess.run(["node", WEB / "precompile.js", runtime.resolve()], check=True)
    sizes = {file.name: file.stat().st_size for file in sorted(runtime.iterdir())}
    (runtime / "sizes.json").write_text(json.dumps(sizes))
    (site / "maths.css").write_text(style(), "utf-8")
    save_replies(site / "first")
    print(f"The site is in {site}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

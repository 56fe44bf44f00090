// Adds bytecode to the two zip files in a runtime folder, so that the browser need not compile them.
// Only Pyodide's own Python writes the right version of it. No file gets a date, so that each build
// gives the same bytes.

import { loadPyodide } from "pyodide";

const pyodide = await loadPyodide({ env: { PYTHONHASHSEED: "0" } });
pyodide.mountNodeFS("/runtime", process.argv[2]);
pyodide.runPython(`
import compileall, py_compile, shutil, sys, zipfile
from pathlib import Path

MODE = py_compile.PycInvalidationMode.UNCHECKED_HASH

def add(archive, name, path):
    archive.writestr(zipfile.ZipInfo(name), Path(path).read_bytes(), zipfile.ZIP_DEFLATED)

shutil.unpack_archive("/runtime/chalkgrad.zip", "/chalkgrad")
compileall.compile_dir("/chalkgrad", quiet=1, invalidation_mode=MODE)
with zipfile.ZipFile("/runtime/chalkgrad.zip", "w") as archive:
    for path in sorted(path for path in Path("/chalkgrad").rglob("*") if path.is_file()):
        add(archive, str(path.relative_to("/chalkgrad")), path)

sys.path.append("/chalkgrad")
from chalkgrad.browser import exercises, labs, network, problems, training

files = {getattr(module, "__file__", None) or "" for module in sys.modules.values()}
shutil.unpack_archive("/runtime/python_stdlib.zip", "/stdlib")
with zipfile.ZipFile("/runtime/python_stdlib.zip", "a") as archive:
    for file in sorted(file for file in files if ".zip/" in file):
        name = file.partition(".zip/")[2]
        py_compile.compile(f"/stdlib/{name}", "/tmp/a.pyc", file, True, invalidation_mode=MODE)
        add(archive, f"{name}c", "/tmp/a.pyc")
`);

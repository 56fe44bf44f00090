// Adds bytecode to the two zip files in a runtime folder, so that the browser need not compile them.
// Only Pyodide's own Python writes the right version of it.

import { loadPyodide } from "pyodide";

const pyodide = await loadPyodide();
pyodide.mountNodeFS("/runtime", process.argv[2]);
pyodide.runPython(`
import compileall, py_compile, shutil, sys, zipfile
from pathlib import Path

MODE = py_compile.PycInvalidationMode.UNCHECKED_HASH
shutil.unpack_archive("/runtime/chalkgrad.zip", "/chalkgrad")
compileall.compile_dir("/chalkgrad", quiet=1, invalidation_mode=MODE)
shutil.make_archive("/runtime/chalkgrad", "zip", "/chalkgrad")

sys.path.append("/chalkgrad")
from chalkgrad.browser import formula, labs, network, training

files = {getattr(module, "__file__", None) or "" for module in sys.modules.values()}
shutil.unpack_archive("/runtime/python_stdlib.zip", "/stdlib")
with zipfile.ZipFile("/runtime/python_stdlib.zip", "a", zipfile.ZIP_DEFLATED) as archive:
    for file in sorted(file for file in files if ".zip/" in file):
        name = file.partition(".zip/")[2]
        py_compile.compile(f"/stdlib/{name}", "/tmp/a.pyc", file, True, invalidation_mode=MODE)
        archive.write("/tmp/a.pyc", f"{name}c")
`);

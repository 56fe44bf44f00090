// Adds bytecode to the archives in a runtime folder, so that the browser need not compile them.
// Only Pyodide's own Python writes the right version of it, so this runs precompile.py there.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { loadPyodide } from "pyodide";

const runtime = process.argv[2];
const numpy = readdirSync(runtime).find((name) => name.startsWith("numpy"));
const pyodide = await loadPyodide({ env: { PYTHONHASHSEED: "0" } });
await pyodide.loadPackage(join(runtime, numpy), { messageCallback() {} });
pyodide.mountNodeFS("/runtime", runtime);
pyodide.runPython(readFileSync(new URL("precompile.py", import.meta.url), "utf-8"));

import { defineConfig } from "vite";

// pack.py puts Pyodide's WebAssembly in runtime/, so the copy that Vite makes is never loaded.
const withoutSecondCopy = {
  name: "without-second-copy",
  enforce: "post",
  generateBundle(_, files) {
    for (const name of Object.keys(files)) if (name.endsWith(".wasm")) delete files[name];
  },
};

export default defineConfig({
  base: "./", // so that the folder works under any path
  logLevel: "error",
  plugins: [withoutSecondCopy],
  worker: { format: "es" },
  build: { outDir: "../out/site", emptyOutDir: true, license: { fileName: "licences.md" } },
});

// Builds the offline player into the Python package, which can then be installed without Node.

import { readFileSync } from "node:fs";
import { defineConfig } from "vite";

const licence = readFileSync("node_modules/@panzoom/panzoom/MIT-License.txt", "utf-8");
const postBanner = `/* Built from web/src/player by \`make player\`. It includes Panzoom:\n\n${licence}*/`;

export default defineConfig({
  logLevel: "error",
  build: {
    outDir: "../viz/playback/built",
    emptyOutDir: true,
    lib: {
      entry: "src/player/offline.ts",
      formats: ["iife"],
      name: "chalkgrad",
      fileName: () => "player.js",
      cssFileName: "player",
    },
    rolldownOptions: { output: { postBanner } },
  },
});

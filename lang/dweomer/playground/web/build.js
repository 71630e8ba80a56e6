// `node build.js OUT` makes the playground in OUT. Beside this file, `dweomer docs` has put `app/`, which holds the
// Python packages and the rulesets, and `settings.json`.
import { copyFileSync, existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { loadPyodide } from "pyodide";

// Node would print the line that threw, and Pyodide's is a megabyte long.
process.on("uncaughtException", (error) => {
  console.error(error.message);
  process.exit(1);
});

const out = process.argv[2];
mkdirSync(out, { recursive: true });

const pyodide = await loadPyodide();
pyodide.mountNodeFS("/given", "app");
pyodide.mountNodeFS("/out", out);
pyodide.runPython(`
import shutil, sys
from pathlib import Path
shutil.copytree("/given", "/app")
sys.path.append("/app")
from dweomer.playground.packing import pack
pack(Path("/app"), Path("/out/app.zip"), Path("/out/python_stdlib.zip"))
`);

for (const name of ["pyodide.asm.mjs", "pyodide.asm.wasm"]) {
  copyFileSync(join("node_modules/pyodide", name), join(out, name));
}
for (const name of ["index.html", "playground.css"]) copyFileSync(name, join(out, name));

const downloads = ["app.zip", "python_stdlib.zip", "pyodide.asm.wasm"];
const lock = JSON.parse(readFileSync("node_modules/pyodide/pyodide-lock.json", "utf8"));
const common = { bundle: true, minify: true, outdir: out, external: ["node:*", "ws"], logLevel: "warning" };
// The page's script is no module, so that it still runs, and can explain itself, in a site that is opened as files.
await build({ ...common, entryPoints: ["main.js"], format: "iife" });
await build({
  ...common,
  entryPoints: ["worker.js"],
  format: "esm",
  define: {
    DOWNLOAD_BYTES: String(downloads.reduce((sum, name) => sum + statSync(join(out, name)).size, 0)),
    PYODIDE_LOCK: JSON.stringify({ ...lock, packages: {} }),
  },
});

const installed = JSON.parse(readFileSync("package-lock.json", "utf8")).packages;
const notices = Object.entries(installed)
  .filter(([folder]) => folder && existsSync(folder) && !folder.includes("esbuild"))
  .map(([folder, { version, license }]) => {
    const text = existsSync(join(folder, "LICENSE")) ? readFileSync(join(folder, "LICENSE"), "utf8") : "";
    return `${folder.replace("node_modules/", "")} ${version} (${license})\n\n${text}`;
  });
notices.push("Python is under the PSF licence. The licences of the Python packages are in app.zip.\n");
writeFileSync(join(out, "licences.txt"), notices.join("\n\n"));

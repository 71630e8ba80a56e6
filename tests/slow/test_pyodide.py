"""The command line and the API under Pyodide, in Node."""

import json
import shutil
import subprocess
from importlib import import_module
from pathlib import Path

ROOT = Path(__file__).parents[2]
PYODIDE = "pyodide@314.0.8"
PURE_PYTHON = ["attr", "attrs", "lark", "platformdirs", "rich"]

PROGRAM = """
import contextlib, io, json, os, sys
sys.dont_write_bytecode = True
sys.path += ["/checkout/lang", "/scratch/packages"]
os.chdir("/scratch")
import dweomer
from dweomer.cli import main

def command(*arguments):
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        main([*arguments, "--json"])
    return json.loads(printed.getvalue())

LAMP = "/checkout/examples/lamp.dw"
results = {
    "check": command("check", LAMP),
    "run": command("run", LAMP, "--seed", "1"),
    "odds": command("odds", LAMP),
    "sampled": command("odds", LAMP, "--samples", "50", "--jobs", "2"),
    "deep": command("run", "deep.dw", "--interpret"),
}
[json.dumps(results), dweomer.load("sandbox").start().eval("9007199254740993")]
"""
RUNNER = """
import { readFileSync } from "node:fs";
import { loadPyodide } from "pyodide";

const pyodide = await loadPyodide();
pyodide.mountNodeFS("/checkout", process.argv[2]);
pyodide.mountNodeFS("/scratch", process.cwd());
const [results, large] = pyodide.runPython(readFileSync("program.py", "utf8")).toJs();
console.log(JSON.stringify({ ...JSON.parse(results), large: `${typeof large} ${large}` }));
"""
DEEP = f"def f(n: Int) -> Int:\n    return 7 if n == 0 else {'- ' * 90}f(n - 1)\nobserve x = f(190)\n"


def test_check_run_and_odds(write, cli):
    for name in PURE_PYTHON:
        shutil.copytree(Path(import_module(name).__file__).parent, Path("packages", name))
    write("package.json", "{}")
    write("program.py", PROGRAM)
    write("deep.dw", DEEP)
    subprocess.run(["npm", "install", "--no-audit", "--no-fund", PYODIDE], check=True)
    results = json.loads(subprocess.check_output(["node", write("runner.mjs", RUNNER), ROOT]))

    lamp = ROOT / "examples" / "lamp.dw"
    assert results["check"] == {"diagnostics": []}
    assert results["run"] == cli("run", lamp, "--seed", 1, "--json").json
    assert results["sampled"] == cli("odds", lamp, "--samples", 50, "--jobs", 1, "--json").json
    wishes = [case["observations"]["wished"][0]["exact"] for case in results["odds"]["cases"]]
    assert wishes == ["4/5", "1/5", "1/20"]
    assert [each["code"] for each in results["deep"]["diagnostics"]] == ["too-deep"]
    assert results["large"] == "bigint 9007199254740993"

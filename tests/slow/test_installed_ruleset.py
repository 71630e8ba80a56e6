import os
import subprocess
import sys

PROJECT = """
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"

[project]
name = "tidal-rules"
version = "1"

[project.entry-points."dweomer.rulesets"]
tidal = "tidal_rules"
"""


def test_use_finds_a_ruleset_that_a_package_installed(write, tmp_path):
    write("project/pyproject.toml", PROJECT)
    write("project/tidal_rules/__init__.py", "raise SystemExit('never imported')\n")
    write("project/tidal_rules/tidal/waves.dw", "const wave = 9\n")
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", "--target", "site", "./project"], check=True)
    command = [sys.executable, "-m", "dweomer", "run", write("main.dw", "use tidal\nobserve x = wave\n")]
    assert subprocess.run(command, capture_output=True).returncode == 1
    printed = subprocess.check_output(command, env={**os.environ, "PYTHONPATH": str(tmp_path / "site")}, text=True)
    assert "x = 9" in printed

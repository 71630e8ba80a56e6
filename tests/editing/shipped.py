from pathlib import Path

ROOT = Path(__file__).parents[2]
FOLDERS = ("stdlib", "effects", "examples", "lang", "starter", "tests/effects", "tests/stdlib")
SCRIPTS = sorted(script for folder in FOLDERS for script in (ROOT / folder).rglob("*.dw"))
AWKWARD_NAMES = ["iffy", "order", "d6_bonus", "épée", "火球", "kind", "testing", "at_once"]

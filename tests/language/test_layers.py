import ast
import re
from pathlib import Path

import dweomer

PACKAGE = Path(dweomer.__file__).parent
STAGES = [
    "support",
    "syntax",
    "ir",
    "runtime",
    "compiler",
    "checker",
    "driver",
    "odds",
    "reference",
    "editing",
    "saves",
    "api",
]
STAGES += ["__init__", "highlighting", "console", "site", "lsp", "repl", "cli", "pytest_plugin", "__main__"]
"""Each may import only from those before it."""
GAME_WORDS = """
    amulet blessed creature curse cursed djinni dungeon emberfall hero inventory lamp monster nethack omega orb potion
    slashem sword wand weapon
""".split()  # noqa: SIM905


def sources(*suffixes):
    found = [path for path in PACKAGE.rglob("*") if path.suffix in suffixes and "_bundled" not in path.parts]
    assert len(found) > 50
    return [(path.relative_to(PACKAGE), path.read_text(encoding="utf-8")) for path in sorted(found)]


def rank(name):
    return STAGES.index("__init__" if name in dweomer.__all__ else name)


def imported(text):
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_the_package_knows_no_game():
    named = [
        f"{path}: {word}"
        for path, text in sources(".py", ".lark", ".dw")
        for word in sorted(set(re.findall(r"[A-Z]?[a-z]+|[A-Z]+", text.replace("NetHack", "nethack"))))
        if word.lower() in GAME_WORDS or re.sub("e?s$", "", word.lower()) in GAME_WORDS
    ]
    assert named == []


def test_each_stage_imports_only_from_those_before_it():
    backwards = [
        f"{path} imports {module}"
        for path, text in sources(".py")
        for module in imported(text)
        if module.startswith("dweomer.") and rank(module.split(".")[1]) > rank(Path(path.parts[0]).stem)
    ]
    assert backwards == []

"""A small game, frozen by PyInstaller with no flags for Dweomer, and then played."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

ITEMS = """
use sandbox, tidal

action def drink():
    hero.hp = 50
    heal(hero, wave + roll(1d2))
"""
GAME = """
import json, pickle, sys
from pathlib import Path
import dweomer

rules = dweomer.load(Path(__file__).parent / "rules")
was_cached = "lark" not in sys.modules
if Path("game.json").exists():
    game = rules.restore("game.json")
    assert pickle.loads(Path("game.pickle").read_bytes()).eval("hero.hp") == game.eval("hero.hp")
else:
    game = rules.start(seed=1)
    assert not game.act("drink").error
    game.save("game.json")
    Path("game.pickle").write_bytes(pickle.dumps(game))
odds = game.odds("drink", observe="hero.hp").chances("value")
print(json.dumps({"cached": was_cached, "hp": game.eval("hero.hp"), "odds": {hp: str(p) for hp, p in odds.items()}}))
"""


def freeze(write, *options):
    write("game.py", GAME)
    write("rules/items.dw", ITEMS)
    write("site/tidal_rules/__init__.py", "")
    write("site/tidal_rules/tidal/waves.dw", "const wave = 9\n")
    write("site/tidal_rules-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: tidal-rules\nVersion: 1\n")
    write("site/tidal_rules-1.dist-info/entry_points.txt", "[dweomer.rulesets]\ntidal = tidal_rules\n")
    command = [sys.executable, "-m", "PyInstaller", "--log-level=WARN", "--add-data=rules:rules", *options, "game.py"]
    subprocess.run(command, check=True, env={**os.environ, "PYTHONPATH": str(Path("site").resolve())})


def play(program):
    Path("player").mkdir(exist_ok=True)
    return json.loads(subprocess.check_output([Path(program).resolve()], cwd="player"))


@pytest.mark.parametrize(("option", "program"), [("--onedir", "dist/game/game"), ("--onefile", "dist/game")])
def test_it_plays_saves_and_starts_again_from_the_cache(write, option, program):
    freeze(write, option)
    first = play(program)
    assert first["hp"] in (60, 61)
    assert first == {"cached": False, "hp": first["hp"], "odds": {"60": "1/2", "61": "1/2"}}
    assert play(program) == {**first, "cached": True}

    if option == "--onedir":  # as if the game were updated in place
        Path("dist/game/_internal/dweomer/source-digest.txt").write_text("another Dweomer")
        assert play(program) == first
        write("dist/game/_internal/tidal_rules/tidal/waves.dw", "const wave = 19\n")
        assert play(program)["odds"] == {"70": "1/2", "71": "1/2"}

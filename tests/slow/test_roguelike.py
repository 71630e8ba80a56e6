"""The example game, played by its keys and read from its screen, with no window."""

import re
import shutil
from pathlib import Path

import pytest
from tcod.event import KeySym

GAME = Path(__file__).parents[2] / "examples" / "roguelike"


@pytest.fixture
def screen(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(GAME)
    from engine import Engine
    from play import Screen

    shutil.copytree(GAME / "items", tmp_path / "items")
    return Screen(Engine(tmp_path / "items", seed=1))


def press(screen, *keys):
    for key in keys:
        screen.press(KeySym[key])
    return str(screen.draw())


def give(screen, *kinds):
    from entities import Item

    screen.engine.hero.inventory.items += map(Item, kinds)


def an_orc(screen, dx, dy=0):
    """One from further off is brought near the hero."""
    hero = screen.engine.hero
    orc = max((each for each in screen.engine.dungeon.entities if each.name == "orc"), key=lambda each: each.x)
    orc.position = hero.x + dx, hero.y + dy
    return orc


def test_the_glue_is_fifty_lines_at_most():
    glue = [GAME / "glue.py", GAME / "items" / "host.dw"]
    assert sum(bool(line.strip()) for file in glue for line in file.read_text().splitlines()) <= 50
    others = [file for file in GAME.rglob("*") if file.suffix in (".py", ".dw") and file not in glue]
    assert [file.name for file in others if re.search(r"import dweomer|\.game\.|extern ", file.read_text())] == []


def test_a_potion_is_found_refused_and_drunk(screen):
    hero = screen.engine.hero
    assert "You pick up the healing potion." in press(screen, "RIGHT", "RIGHT")
    press(screen, "RETURN")
    assert screen.engine.log.lines[-1] == ("Your health is already full.", "bad") and hero.inventory.items
    hero.fighter.hp = 10
    assert "healing: 4 to 10, mean 7.0" in press(screen)
    press(screen, "RETURN")
    assert 14 <= hero.fighter.hp <= 20 and hero.inventory.items == []


def test_lightning_strikes_before_the_orc_is_dead(screen):
    orc = an_orc(screen, 3)
    give(screen, "lightning_scroll")
    assert "kills: 1 (62%)" in press(screen) and not orc.dead  # 3d6 reaches 10 in 135 ways of 216
    orc.fighter.hp = 3
    press(screen, "RETURN")
    assert screen.engine.log.lines == [("Lightning strikes the orc.", "magic"), ("The orc is dead!", "death")]


def test_a_fireball_is_aimed_even_across_a_save(screen, tmp_path):
    from engine import Engine

    an_orc(screen, 3)
    an_orc(screen, 4)
    give(screen, "fireball_scroll")
    assert "kills: 2 (42%)" in press(screen, "RETURN")  # 2d6 reaches 8 in 15 ways of 36
    assert "burns: 4 to 14" in press(screen, "LEFT") and screen.engine.dungeon.cursor.radius == 2
    assert "fireball scroll" in press(screen, "ESCAPE") and screen.engine.log.lines == []
    press(screen, "RETURN")
    screen.engine.save(tmp_path / "save")
    screen.engine = Engine.from_bytes((tmp_path / "save").read_bytes())
    assert press(screen, "RETURN").count("The orc burns.") == 2 and screen.engine.hero.inventory.items == []


def test_confusion_swaps_the_ai_for_a_while(screen):
    orc = an_orc(screen, 4)
    usual = orc.ai
    give(screen, "confusion_scroll")
    assert "There is no foe there." in press(screen, "RETURN", "UP", "RETURN")
    assert "The orc reels." in press(screen, "RETURN", "RETURN") and 4 <= orc.ai.turns <= 7
    press(screen, *["SPACE"] * 7)
    assert orc.ai is usual


def test_gear_counts_while_it_is_worn(screen):
    orc = an_orc(screen, -1)
    give(screen, "sword", "chain_mail")
    assert "power: 3" in press(screen)
    assert "power 6  defence 3" in press(screen, "RETURN", "TAB", "RETURN", "LEFT")
    assert (orc.fighter.hp, screen.engine.hero.fighter.hp) == (10 - 6, 30 - 3 - 1 - 1)
    assert "power 6  defence 1" in press(screen, "D")


def test_a_summoned_wolf_fights_harder_near_the_banner(screen):
    engine = screen.engine
    give(screen, "wolf_whistle", "war_banner")
    press(screen, "RETURN", "RETURN")
    wolf = engine.dungeon.entities[-1]
    assert (wolf.name, wolf.fighter.hp, engine.scripts.stat(wolf, "power")) == ("wolf", 12, 5)
    wolf.x = engine.hero.x + 4
    assert engine.scripts.stat(wolf, "power") == 3


def test_one_key_reloads_and_a_broken_edit_keeps_the_old_rules(screen, tmp_path):
    script = tmp_path / "items" / "items.dw"
    an_orc(screen, 3)
    give(screen, "lightning_scroll")
    script.write_text(script.read_text().replace("3d6", "1d6"))
    assert "damage: 1 to 6" in press(screen, "R")
    script.write_text(script.read_text().replace("1d6", "1d6 +"))
    shown = press(screen, "R")
    assert "The old rules still stand." in shown and "damage: 1 to 6" in shown

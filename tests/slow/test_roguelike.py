"""The example game, played by its keys and read from its screen, with no window."""

import shutil
from pathlib import Path

import pytest
from tcod.event import KeySym

GAME = Path(__file__).parents[2] / "examples" / "roguelike"


@pytest.fixture
def start(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(GAME)
    from engine import Engine
    from play import Screen

    shutil.copytree(GAME / "items", tmp_path / "items")
    return lambda: Screen(Engine(tmp_path / "saves", tmp_path / "items", seed=1))


def press(screen, *keys):
    for key in keys:
        screen.press(KeySym[key])
    return str(screen.draw())


def facing_an_orc(screen, *kinds):
    engine = screen.engine
    orc = next(actor for actor in engine.dungeon.actors if actor.name == "orc")
    orc.x, orc.y = engine.hero.x + 1, engine.hero.y
    for kind in kinds:
        engine.game.act("pick_up", engine.hero, kind)
    return orc


def test_a_potion_is_found_and_drunk(start):
    screen = start()
    screen.engine.hero.hp = 10
    shown = press(screen, "RIGHT", "RIGHT", "RIGHT")
    assert "You pick up a healing potion." in shown and "healing: 4 to 10, mean 7.0" in shown
    press(screen, "RETURN")
    assert 14 <= screen.engine.hero.hp <= 20 and screen.engine.pack == []


def test_a_scroll_asks_for_a_target_even_across_a_save(start):
    screen = start()
    facing_an_orc(screen, "lightning_scroll")
    assert "kills the orc: 62%" in press(screen)  # 3d6 reaches 10 in 135 ways of 216
    assert "lightning scroll" in press(screen, "RETURN", "ESCAPE") and screen.engine.hero.hp == 30
    assert "At whom?" in press(screen, "RETURN")
    screen.engine.save()
    screen = start()
    orc = screen.engine.dungeon.actor_at(screen.engine.hero.x + 1, screen.engine.hero.y)
    assert "At whom?" in press(screen) and "Lightning strikes the orc." in press(screen, "N1")
    assert orc.hp <= 7 and screen.engine.flashed == [orc]


def test_poison_bites_each_turn_and_the_drum_reaches_only_what_is_in_sight(start):
    screen = start()
    orc = facing_an_orc(screen, "venom_scroll", "thunder_drum")
    press(screen, "RETURN", "N1", "SPACE")
    assert orc.hp == 6
    press(screen, "RETURN")
    assert orc.hp <= 2 and [actor for actor in screen.engine.dungeon.actors[1:] if actor.hp < actor.max_hp] == [orc]


def test_the_ring_adds_to_what_the_dagger_leeches(start):
    screen = start()
    orc = facing_an_orc(screen, "leeching_dagger", "ring_of_might")
    orc.hp = 100
    assert "damage: 1 to 8" in press(screen, "RETURN")
    shown = press(screen, "TAB", "RETURN")
    assert "damage: 3 to 10" in shown and "healing: 0 to 2" in shown
    press(screen, "RIGHT")
    assert 90 <= orc.hp <= 97


def test_one_key_reloads_and_a_broken_edit_keeps_the_old_rules(start, tmp_path):
    screen, script = start(), tmp_path / "items" / "items.dw"
    facing_an_orc(screen, "lightning_scroll")
    script.write_text(script.read_text().replace("3d6", "1d6"))
    assert "damage: 1 to 6" in press(screen, "R")
    script.write_text(script.read_text().replace("1d6", "1d6 +"))
    shown = press(screen, "R")
    assert "The old rules still stand." in shown and "damage: 1 to 6" in shown

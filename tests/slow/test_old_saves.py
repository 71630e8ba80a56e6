"""The saves in tests/saves are never edited. Every version must open each one whole, and play on."""

from pathlib import Path

import pytest

import dweomer

SAVES = Path(__file__).parents[1] / "saves"


def restored(ruleset):
    game = dweomer.load(ruleset).restore(SAVES / f"{ruleset}.json")
    assert game.warnings == () and game.peek("hero.hp") == 42 and game.prompt
    return game


@pytest.mark.parametrize("ruleset", ["nethack", "nethack_errata", "nethack37", "slashem"])
def test_a_key_was_about_to_be_tried(ruleset):
    game = restored(ruleset)
    assert game.peek("[turn, lamp.fuel, bag.contents[0].charges, count(monsters())]") == [10, 490, 31, 1]
    assert game.peek("bag.curse == blessed and item_in(hero, neck) is Amulet")
    game.answer("east")
    game.answer(True)
    game.act("wait", 20)
    assert game.eval("terrain_at(offset(1, 0))") == "closed_door" and game.eval("lamp.fuel") == 470


def test_an_orb_was_asking_its_question():
    game = restored("omega")
    assert game.peek("carried(holy_hand_grenade)") == 2
    game.answer("f")
    game.answer((13, 10))
    assert game.eval("Spell.firebolt in hero.spells and carried(burnt_out_orb) == 1")

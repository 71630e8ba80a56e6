"""A pickle names the modules and classes of the version that made it. Every later version must open it.

tests/pickles/shop.pickle was made by the first release, and is never edited. In it, a buyer with 20 hp has bought a
charm and used it once, and has answered the first prompt of `haggle`.
"""

import pickle
from pathlib import Path

import pytest

import dweomer

FOLDER = Path(__file__).parents[1] / "pickles"


@pytest.fixture
def old(monkeypatch):
    monkeypatch.chdir(FOLDER)
    return pickle.loads((FOLDER / "shop.pickle").read_bytes())


def test_the_game_plays_on_from_its_prompt_with_the_same_dice(old):
    game = old["game"]
    assert (game.warnings, game.prompt.question, game.peek("[gold, spare]")) == ((), "How much?", [7, 5])
    assert game.answer(4).value == 446154  # as the release itself went on to roll
    assert old["buyer"].hp == 15
    assert game.act("use_up", old["bought"].value).value == 2
    assert "9,999 steps" in game.run("while gold > 0: gold += 0").error.message


def test_results_and_values_open_as_todays_classes(old):
    bought = old["bought"]
    assert (bought.messages, bought.effects) == (["Sold."], [dweomer.Effect("chime", (2,))])
    assert bought.changes[1] == dweomer.Change(old["buyer"], "hp", 20, 19)
    assert bought.value.holder is old["buyer"]
    assert isinstance(old["asking"].prompt, dweomer.Prompt)
    mood, spot, power = old["values"]
    assert (spot.y, power.high) == (2, 12)
    assert old["game"].peek("it.mood == mood", it=old["loose"], mood=mood)

import pytest

RULES = """
    use sandbox

    kind death_potion is Item:
        def noun -> Text:
            return self.name if self.known else "waxed pot"

    def drink() -> Item?:
        return ask("Drink what?", [give(death_potion()), give(death_potion(known=true))])

    def wish() -> Text?:
        return ask("Wish for what?", Text, suggest=kinds(Item))

    def aim() -> Direction?:
        return ask("Which way?", [east, west], keys=direction_keys)
"""


@pytest.fixture(params=[False, True], ids=["compiled", "interpreted"])
def game(load, request):
    return load(RULES).start(1, interpret=request.param)


def test_a_menu_shows_only_what_the_player_knows(game):
    prompt = game.act("drink").prompt
    assert prompt.labels == ["waxed pot", "death potion"] and "death_potion" not in prompt.wants


def test_a_prompt_for_words_still_lists_and_takes_its_suggestions(game, tmp_path):
    prompt = game.act("wish").prompt
    assert (prompt.options, prompt.labels, prompt.takes_text) == (["death_potion"], ["death potion"], True)
    game.save(tmp_path / "open.json")
    assert game.answer(prompt.options[0]).value == "death_potion"
    assert game.rules.restore(tmp_path / "open.json").answer("2 pots").value == "2 pots"


def test_a_prompt_lists_the_keys_that_it_allows(game):
    assert game.act("aim").prompt.keys == {"l": "east", "h": "west"}
    assert game.answer(">").error.code == "wrong-answer"
    assert game.answer("h").value == "west"


def test_odds_take_words_and_keys_and_handles(game):
    odds = game.odds('answer "l", death_potion\naim() == east and wish() == "death_potion" and chance(1/4)')
    assert odds.chances()[True] * 4 == 1 and not odds.samples
    assert game.eval("handle(hero)") == repr(game.eval("hero"))
    assert not game.odds("handle(hero)").samples

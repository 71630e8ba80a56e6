"""Tags and refusals, as a host sees them."""

import pickle

import pytest

RULES = """
    enum Tone: good, bad
    var gold = 3

    action def buy(price: Int) -> Bool = false:
        say "You look around."
        if price > gold: refuse "Too dear." as bad
        gold -= price
        say "Sold." as good
        say "Clink." as "sound"
        return true

    action def haggle():
        if ask("Sure?", Bool) == none: refuse "Never mind."
"""


@pytest.mark.parametrize("interpret", [False, True])
def test_messages_are_text_with_a_tag(load, interpret):
    result = load(RULES).start(interpret=interpret).act("buy", 1)
    assert result.messages == ["You look around.", "Sold.", "Clink."]
    assert [message.tag for message in result.messages] == [None, "good", "sound"]
    assert result.refusal is None


@pytest.mark.parametrize("interpret", [False, True])
def test_a_refusal_is_no_error(load, interpret):
    made = load(RULES).start(interpret=interpret).act("buy", 9)
    for result in (pickle.loads(pickle.dumps(made)), made):
        assert result.done and result.value is False
        assert (result.refusal, result.refusal.tag) == ("Too dear.", "bad")
        assert result.messages == ["You look around.", "Too dear."]


def test_a_cancelled_actions_refusal_is_not_the_next_ones(load):
    game = load(RULES).start()
    game.act("haggle")
    result = game.act("buy", 1)
    assert result.messages[0] == "Never mind." and result.refusal is None


def test_a_tagged_message_is_remembered_after_a_reload(load):
    game = load(RULES).start()
    game.act("buy", 1)
    game.reload()
    assert game.eval('said("Sold")')

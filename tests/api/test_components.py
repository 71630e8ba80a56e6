"""Hosts whose objects are handles into tables of components, as in an entity-component system."""

from typing import NamedTuple

import pytest

import dweomer

RULES = """
kind actor:
    extern hp: Int, mana: Int
    var scars = 0

kind ghost

extern def twin_of(one: actor) -> actor

action def hit(one: actor):
    one.hp -= roll(1d2)
    twin_of(one).hp -= 1
    one.scars += 1

action def aim(one: actor):
    insist("Whom?", [one]).hp = 0
"""


class Ref(NamedTuple):
    id: int


@pytest.fixture
def hp():
    return {1: 10}


@pytest.fixture
def bind(hp):
    return {
        "actor": dweomer.Bind(Ref, key=lambda ref: ref.id),
        "actor.hp": (lambda ref: hp[ref.id], lambda ref, value: hp.update({ref.id: value})),
        "actor.mana": lambda ref: {}[ref.id],
        "twin_of": lambda ref: Ref(ref.id),
    }


def test_fresh_handles_with_one_key_are_one_entity(load, bind, hp):
    rules = load(RULES)
    game = rules.start(bind=bind)
    game.act("hit", Ref(1))
    game.act("hit", Ref(1))
    assert 4 <= hp[1] <= 6 and game.objects == [Ref(1)]
    game.act("aim", Ref(1))
    game = rules.loads(game.dumps(objects=[Ref(1)]), objects=[Ref(1)], bind=bind)
    assert game.answer(Ref(1)).done and hp[1] == 0 and game.entity(Ref(1)).scars == 2
    del hp[1]
    game.release(Ref(1))
    assert game.objects == []


def test_a_missing_component_matters_only_when_it_is_read(load, bind):
    game = load(RULES).start(bind=bind)
    assert game.odds("hit(it)\nit.hp", it=Ref(1)).chances() == {7: 0.5, 8: 0.5}
    for ask in (game.eval, game.odds):
        with pytest.raises(KeyError):
            ask("it.mana", it=Ref(1))


def test_binding_a_class_twice_is_a_warning(load, bind):
    with pytest.warns(UserWarning, match="Ref is bound to both `actor` and `ghost`"):
        game = load(RULES).start(bind={**bind, "ghost": Ref})
    assert "kind=" in game.warnings[0]


@pytest.mark.parametrize(
    ("entry", "complaint"),
    [
        ({"actor.hp": 3}, "a getter, or"),
        ({"actor.hpp": "hp"}, "did you mean `actor.hp`?"),
        ({"Entity": Ref}, "is a type"),
    ],
)
def test_a_wrong_entry_is_named(load, bind, entry, complaint):
    with pytest.raises(dweomer.HostError) as caught:
        load(RULES).start(bind={**bind, **entry})
    assert complaint in str(caught.value)


def test_a_test_stands_in_for_the_host(write, cli):
    script = """
kind actor:
    extern const title = "nobody"
extern def play(sound: Text)

test "it sets a constant, and expects an effect":
    let someone = actor()
    someone.title = "Dame"
    if chance(1/3): play(someone.title)
    expect emitted(play("Dame")) with odds 1/3
"""
    assert cli("test", write("items.dw", script)).status == 0


@pytest.mark.parametrize("fresh", [lambda: int("1000"), lambda: "".join(["or", "c"])], ids=["int", "str"])
def test_a_number_or_a_text_is_a_handle_by_its_value(load, fresh):
    hp = {fresh(): 10}
    rules = load(RULES + "action def cut(one: actor, amount: Int):\n    one.hp -= amount\n    one.scars += 1")
    game = rules.start(bind={"actor": type(fresh()), "actor.hp": (hp.get, hp.__setitem__), "twin_of": lambda x: x})
    game.act("cut", fresh(), 1)
    game.act("cut", fresh(), 2)
    assert game.objects == [fresh()] and game.entity(fresh()).scars == 2 and game.eval("not x", x=False)
    assert game.odds("cut", fresh(), 3, observe="one.hp").chances() == {4: 1}


@pytest.mark.parametrize("ask", ["act", "preview", "odds"])
def test_a_release_during_a_question_waits_for_the_action_to_end(load, bind, hp, ask):
    def twin_of(ref):
        game.release(ref)
        game.release(Ref(9))
        return ref

    game = load(RULES).start(bind={**bind, "twin_of": twin_of})
    game.entity(Ref(1))
    getattr(game, ask)("hit", Ref(1))
    assert game.objects == [] and hp[1] in ((7, 8) if ask == "act" else (10,))

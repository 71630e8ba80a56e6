"""A host that keeps its own inventories, deaths, log and saves."""

import copy
import pickle
from enum import Enum
from fractions import Fraction

import pytest

import dweomer
from api.dungeon import RULES, Actor, Dungeon, Item
from dweomer import Change, Effect


@pytest.fixture(scope="module")
def rules(tmp_path_factory):
    file = tmp_path_factory.mktemp("dungeon") / "rules.dw"
    file.write_text(RULES)
    return dweomer.load(file)


@pytest.fixture(params=[False, True], ids=["compiled", "interpreted"])
def world(rules, request):
    return Dungeon(rules, interpret=request.param)


def ids(objects):
    return [*map(id, objects)]


# Events


def test_events_come_in_the_scripts_order(world):
    orc = world.orcs[0]
    result = world.game.run('zap(it, 3)\nit.hp -= 1\nplay("hiss")', it=orc)
    world.game.act("zap", orc, 1)
    assert result.events == [
        "Lightning strikes.",
        Change(orc, "hp", 10, 7),
        Effect("play", ("thunder",)),
        "It is quiet.",
        Change(orc, "hp", 7, 6),
        Effect("play", ("hiss",)),
    ]
    assert result.changes == [Change(orc, "hp", 10, 6)] and result.events[0].tag == "magic"


def test_a_listener_hears_each_event_between_the_hosts_setters(rules):
    world = Dungeon(rules, on_event=lambda event: world.log.append(event) if isinstance(event, str) else None)
    world.game.preview("zap", world.orcs[0], 10)
    world.game.act("zap", world.orcs[0], 10)
    assert world.log == ["Lightning strikes.", "orc 0 is dead!", "It is quiet."]


def test_a_listener_hears_a_message_once_across_a_prompt_and_none_of_a_failure(rules):
    heard = []
    game = Dungeon(rules, on_event=heard.append).game
    game.run('say "lost"\nfail "no"')
    game.run('say "one"\nask("Well?", Bool)\nsay "two"')
    assert heard == ["one"]
    assert game.answer(True).events == ["two"] and heard == ["one", "two"]


def test_an_effect_is_heard_before_the_setter_of_the_next_line_runs(rules):
    world = Dungeon(rules, on_event=lambda event: world.log.append(event.name) if type(event) is Effect else None)
    world.game.run('play("thud")\nit.hp = 0', it=world.orcs[0])
    assert world.log == ["play", "orc 0 is dead!"]


def test_an_action_that_a_listener_starts_builds_on_the_one_that_it_heard(rules):
    def hear(event):
        if event == "Lightning strikes.":
            world.game.act("hurt", world.orcs[0], 5)

    world = Dungeon(rules, on_event=hear)
    orc = world.orcs[0]
    world.game.act("zap", orc, 1)
    assert [orc.hp, world.game.undo() and orc.hp, world.game.undo() and orc.hp] == [4, 9, 10]


def test_a_listener_that_raises_undoes_the_action(rules):
    world = Dungeon(rules, on_event=lambda event: event == "It is quiet." and 1 / 0)
    with pytest.raises(ZeroDivisionError):
        world.game.act("zap", world.orcs[0], 3)
    assert world.orcs[0].hp == 10


def test_other_named_arguments_of_a_prompt_are_hints(world):
    prompt = world.game.run('ask("Where?", Square, style="cursor", radius=3, around=it)', it=world.hero).prompt
    assert (prompt.style, prompt.hints) == ("cursor", {"radius": 3, "around": world.hero})


def test_a_hint_that_looks_like_a_slip_is_a_warning(load):
    (warning,) = load('action def f():\n    ask("Well?", Bool, styl="x", size=1)').warnings
    assert "`style`" in warning.label


# Lists


def test_scripts_see_the_hosts_list_and_modifiers_follow_it(world):
    hero = world.hero
    seen = world.game.entity(hero)
    ring = hero.items[3]
    assert ids(seen.inventory) == ids(item for item in hero.items if item.script) and seen.armour_class == 0
    ring.equipped = True
    assert seen.armour_class == 2
    world.orcs[0].items.append(hero.items.pop())
    assert (seen.armour_class, world.game.entity(world.orcs[0]).armour_class) == (0, 2)
    hero.items.append(world.orcs[0].items.pop())
    assert world.game.eval("it.armour_class", it=hero) == 2


def test_a_scripts_moves_reach_the_hosts_list_and_undo_takes_them_back(world):
    game = world.game
    hero = world.hero
    orc = world.orcs[0]
    before = world.state()
    first, rock, second, ring = own = hero.items
    game.run("destroy(it)\nequip(ring)\nhero.hp += 0", hero=hero, it=second, ring=ring)
    assert ids(own) == ids([first, rock, ring]) and ring.equipped and id(second) not in ids(game.objects)
    result = game.act("hand_over", ring, orc)
    assert ids(own) == ids([first, rock]) and orc.items[0] is ring and not ring.equipped
    assert result.changes == [Change(ring, "holder", hero, orc), Change(ring, "equipped", True, False)]
    game.undo()
    game.undo()
    assert world.state() == before


def test_an_item_keeps_its_own_state_while_the_host_moves_it(world):
    game = world.game
    potion = world.hero.items[0]
    game.run("it.charges = 1", owner=world.hero, it=potion)
    del world.hero.items[0]
    assert game.entity(potion).holder is None
    world.hero.items.append(potion)
    assert game.eval("[each.charges for each in held(it, Loot)]", it=world.hero) == [3, 3, 1]


def test_a_handle_follows_the_hosts_list(world):
    seen = world.game.entity(world.orcs[0])
    world.orcs[0].items.append(Item("ring"))
    assert seen.held == [Item("ring")]


def test_meeting_an_item_before_its_owner_is_no_move(world):
    hero = world.hero
    orc = world.orcs[0]
    first, _, second, _ = hero.items
    assert world.game.act("hand_over", first, hero).events == []
    hero.items.remove(first)
    orc.items.append(first)
    assert world.game.act("hand_over", second, orc).events == [Change(second, "holder", hero, orc)]


def test_an_enum_member_can_name_a_kind(world):
    members = Enum("Auto", ["RING"]).RING, Enum("Named", {"TONIC": "potion"}).TONIC
    assert [world.game.entity(Item(each)).kind for each in members] == ["ring", "potion"]


def test_undo_leaves_what_the_host_has_added_since(world):
    world.game.run("destroy(it.inventory[0])", it=world.hero)
    world.hero.items.append(Item("ring"))
    world.game.undo()
    assert [item.script for item in world.hero.items] == ["potion", None, "potion", "ring", "ring"]


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (lambda world: world.orcs[0].items.append(world.hero.items[0]), "is held by both"),
        (lambda world: world.hero.items.append(world.hero.items[0]), "one object twice"),
        (lambda world: world.hero.items.append(world), "inside itself"),
        (lambda world: world.hero.items.append(Item("potoin")), "did you mean `potion`?"),
        (lambda world: setattr(world.hero, "items", set()), "is a set"),
        (lambda world: setattr(world.hero, "items", {"hand": Item("ring")}), "must be a list"),
    ],
)
def test_a_list_that_makes_no_sense_is_named(rules, spoil, complaint):
    world = Dungeon(rules)
    world.game.entity(world)
    spoil(world)
    with pytest.raises(dweomer.HostError) as caught:
        world.game.act("zap", world.hero, 1)
    assert complaint in str(caught.value)


def test_releasing_an_object_releases_what_is_in_its_list(world):
    world.game.entity(world.hero)
    world.game.release(world.hero)
    assert world.game.objects == [] and len(world.hero.items) == 4


# Making


def test_the_host_makes_an_object_for_a_summons_once_the_action_is_kept(world):
    game = world.game
    game.entity(world)
    assert game.preview("summon", world.hero).done and len(world.actors) == 4
    result = game.act("summon", world.hero)
    wolf = world.actors[-1]
    assert result.value is wolf and (wolf.name, wolf.hp, wolf.max_hp, wolf.items) == ("wolf", 5, 7, [Item("ring")])
    assert Change(wolf, "exists", False, True) in result.changes
    wolf.hp = 6
    assert game.call("hurt", wolf, 1) == 1 and wolf.hp == 5 and game.entity(wolf).kind == "wolf"
    game.undo()
    game.undo()
    assert len(world.actors) == 4 and wolf not in game.objects


def test_a_new_game_can_make_objects(load):
    made = []
    rules = load("kind actor:\n    extern hp: Int = 4\npatch def new_game():\n    actor()")
    game = rules.start(bind={"actor": dweomer.Bind(Actor, make=lambda _: made.append(Actor("orc")) or made[0])})
    assert game.objects == made and made[0].hp == 4


# Writing through


def test_questions_see_the_writes_so_far_only_with_write_through(rules):
    for write_through, left in [(False, [0, 10, 10]), (True, [0, 0, 0])]:
        world = Dungeon(rules, write_through=write_through)
        world.game.act("chain", 10)
        assert [orc.hp for orc in world.orcs] == left and len(world.log) == left.count(0)
        world.game.undo()
        assert [orc.hp for orc in world.orcs] == [10, 10, 10]


def test_odds_write_through_too(rules):
    world = Dungeon(rules, write_through=True)
    before = world.state()
    # Each bolt kills a fresh orc on a 10. The third is hit only if the first two bolts both kill.
    code = "chain(9..10)\nit.dead"
    assert world.game.odds(code, it=world.orcs[2]).chances()[True] == Fraction(1, 8)
    assert 0.05 < world.game.odds(code, it=world.orcs[2], samples=200).chances()[True] < 0.2
    code = "for item in it.inventory:\n    if chance(1/2): destroy(item)\ncarried_by(it)"
    assert world.game.odds(code, it=world.hero).chances()[1] == Fraction(1, 8)
    assert world.state() == before


# Floats and death


def test_a_float_is_read_as_a_ratio_and_written_back_as_a_float(world):
    game = world.game
    assert game.eval("it.speed", it=world.hero) == Fraction(1, 10) and game.eval("x * 3", x=1 / 3) == 1
    game.run("it.speed *= by", it=world.hero, by=2.5)
    assert world.hero.speed == 0.25 and type(world.hero.speed) is float
    game.run("it.speed = 2", it=world.hero)
    assert type(world.hero.speed) is float
    world.hero.speed = float("nan")
    with pytest.raises(dweomer.HostError, match="nan is not Ratio"):
        game.eval("it.speed", it=world.hero)


def test_the_host_owns_death(world):
    game = world.game
    orc = world.orcs[0]
    assert not game.act("hurt", orc, 10).messages and game.call("hurt", orc, 1) == 0
    orc.hp = 5
    assert game.call("hurt", orc, 1) == 1
    orc.hp = 0
    game.act("heal", orc, 5)
    game.act("kill", world.orcs[1])
    assert orc.hp == world.orcs[1].hp == 0


# Calls and saves


def test_call_gives_the_value_or_raises(world):
    assert world.game.call("hurt", world.hero, 3) == 3
    for ending, complaint in [(1, "it broke"), (2, "nothing answers")]:
        with pytest.raises(dweomer.ScriptError, match=complaint):
            world.game.call("riot", world.hero, world.orcs[0], ending)
    assert world.game.prompt is None and world.hero.hp == 27


def test_odds_take_any_argument_that_act_takes(load):
    rules = load('def f(bonus: Map[Text, Int], die: Dice) -> Int:\n    return bonus["fire"] + roll(die)')
    game = rules.start()
    assert game.odds("f", {"fire": 10}, range(1, 3)).chances() == {11: 0.5, 12: 0.5}
    assert game.eval('it["fire"][1]', it={"fire": [1, 0.5]}) == Fraction(1, 2)


def test_a_game_is_saved_as_text_beside_its_objects(rules):
    world = Dungeon(rules)
    game = world.game
    game.run("held(it, ring)[0].charges = 9", it=world.hero)
    text, objects = pickle.loads(pickle.dumps((game.dumps(objects=game.objects), game.objects)))
    again = rules.loads(text, objects=objects, bind=world.bind())
    assert again.entity(objects[0].items[3]).charges == 9
    with pytest.raises(dweomer.SaveError, match="damaged"):
        rules.loads(text[:-9])


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda world: pickle.loads(pickle.dumps(world))])
def test_a_copy_follows_its_own_lists(rules, clone):
    world = Dungeon(rules, write_through=True)
    world.game.act("riot", world.hero, world.orcs[0], 2)
    before = world.state()
    other = clone(world)
    assert other.game.answer(True).done and world.state() == before
    world.game.answer(True)
    assert other.hero.items == world.hero.items and other.orcs[0].hp == world.orcs[0].hp < 10

"""Finding entities by id, keeping them through saves, and values that Python cannot hash as they are."""

import copy
import json
import pickle
from dataclasses import dataclass
from pathlib import Path

import pytest

from dweomer.api import bridge

RULES = """
kind rock:
    var weight = 1
kind actor:
    var hp = 20
    extern hp
record Route:
    stops: List[Int]
var rocks: List[rock] = []
var fares: Map[Route, Int] = {Route([1, 2]): 5}
var grudges: Map[actor, Int] = {}
def fare(of: Map[Route, Int]) -> Int:
    return of[Route([1, 2])] + insist("Tip?", 0..9)
"""


@pytest.fixture
def rules(load):
    return load(RULES)


def through_a_save(game):
    game.save("game.json")
    return game.rules.restore("game.json")


def through_a_pickle(game):
    return pickle.loads(pickle.dumps(game))


def saved_entities(game):
    game.save("count.json")
    return len(json.loads(Path("count.json").read_text())["entities"])


@pytest.mark.parametrize("cycle", [through_a_save, through_a_pickle, copy.deepcopy])
def test_an_entity_is_saved_only_while_the_host_holds_it(rules, cycle):
    game = rules.start()
    for _ in range(5):
        held = game.eval("rock()")
        game = cycle(game)
        assert game.entity(held.id).exists
    assert saved_entities(game) == 0


def test_one_that_the_host_finds_again_lasts(rules):
    game = rules.start()
    held = game.eval("rock(weight=7)")
    for _ in range(3):
        game = through_a_save(game)
        game.reload()
        held = game.entity(held.id)
    assert held.weight == 7


def test_a_copied_handle_counts_as_held_before_it_is_used(rules):
    game = rules.start()
    state = game, game.eval("rock(weight=7)")
    for _ in range(3):
        state = pickle.loads(pickle.dumps(state))
        state[0].reload()
    assert state[1].weight == 7


def test_finding_entities_by_id_walks_the_world_at_most_once(rules, monkeypatch):
    game = rules.start()
    game.run("for n in 1..50:\n    rocks += [rock(weight=n)]\n    rock().weight = 0")
    game = through_a_save(game)
    walks = []
    reachable = bridge.reachable
    monkeypatch.setattr(bridge, "reachable", lambda roots: walks.append(1) or reachable(roots))
    assert [game.entity(number).weight for number in range(1, 100, 2)] == list(range(1, 51))
    for number in (2, 100, 101, 0):
        with pytest.raises(KeyError):
            game.entity(number)
    assert walks == []
    game.run("for n in 1..50: rocks += [rock(weight=n)]")
    assert [game.entity(number).weight for number in range(101, 151)] == list(range(1, 51))
    assert walks == [1]


def test_an_id_means_the_entity_that_has_it_now(rules):
    game = rules.start()
    game.run("rocks = [rock(weight=2)]")
    assert game.entity(1).weight == 2
    game.undo()
    with pytest.raises(KeyError):
        game.entity(1)
    game.run("rocks = [rock(weight=3)]")
    assert game.entity(1).weight == 3


def test_a_list_inside_a_key_becomes_a_tuple(rules):
    game = rules.start()
    fares = game.variables["fares"]
    assert fares == game.eval("fares") == {((1, 2),): 5}
    assert next(iter(fares)).stops == (1, 2)
    game.act("fare", fares)
    assert through_a_save(game).answer(2).value == 7


def test_an_object_that_cannot_be_a_key_is_given_as_its_entity(rules):
    @dataclass
    class Actor:
        hp: int = 20

    game = rules.start(bind={"actor": Actor})
    orc = Actor()
    game.run("grudges[it] = 3", it=orc)
    assert game.eval("grudges") == {game.entity(orc): 3}

"""Compiled code searches a crowded map through an index. It must find what a plain search finds, in the same order."""

import copy
import random
from dataclasses import dataclass

import pytest

from dweomer.checker.check import examine
from dweomer.driver.build import Build
from dweomer.runtime import indexes
from language.harness import package_of
from language.worlds import play_on_both

CROWD = """
use sandbox

kind rat is Creature:
    def remains():
        pass
kind bat is Creature
kind rock is Item

def spot() -> Square:
    return Square(roll(1..6), roll(1..6))

def fill():
    for _ in 1..40:
        place(rat(), spot())
        place(rock(), spot())

def agree():
    for _ in 1..5:
        let square = spot()
        let radius = roll(-1..2)
        let there = [each for each in creatures() if square == each.position]
        expect creature_at(square) == (there[0] if count(there) > 0 else none)
        expect items_at(square) == [each for each in held(current_level, Item) if square == each.position]
        let near = [each for each in creatures() if distance(square, each.position) <= radius]
        expect creatures_within(square, radius) == near

action def stir(then_fail: Bool = false):
    let thing = pick(held(current_level, Entity))
    choose:
        30%: thing.position = spot()
        30%: thing.position.x = roll(1..6)
        10%: place(thing, spot())
        5%: thing.holder = none
        5%: place(rat(), spot())
        5%: kill(pick(kinds_here()))
        5%: pick(kinds_here()) become bat
        else: pass
    agree()
    if then_fail: fail "undone"

def kinds_here() -> List[Creature]:
    return [each for each in creatures() if each != hero]
"""


@pytest.fixture
def lookups(monkeypatch):
    seen = []
    having = indexes.Index.having
    monkeypatch.setattr(indexes.Index, "having", lambda index, values: seen.append(1) or having(index, values))
    return seen


def test_both_back_ends_find_the_same_in_the_same_steps(lookups):
    build = Build.of(examine(package_of(f"{CROWD}\nfill()\nfor _ in 1..12: stir()\n")))
    assert play_on_both(build, build.program.scenario, (), 1).fault is None
    assert len(lookups) > 50


def test_through_errors_undo_previews_and_copies(load, lookups):
    game = load(CROWD).start(seed=2)
    game.act("fill")
    whims = random.Random(2)
    for _ in range(70):
        match whims.randrange(12):
            case 0 | 1:
                assert "undone" in game.act("stir", True).error.message
            case 2:
                game.act("stir")
                game.undo()
            case 3:
                game.preview("stir")
            case 4:
                assert game.run("creatures()[1].position = Square(roll(1..6), 2)").error is None
            case 5 if whims.random() < 0.3:
                game = copy.deepcopy(game)
            case _:
                assert game.act("stir").error is None
        assert game.act("agree").error is None
    assert len(lookups) > 500


@pytest.mark.parametrize(
    "patch",
    [
        "patch def creatures() -> List[Creature]:\n    return [each for each in inherited if each.position.x > 3]",
        "patch def distance(start: Square, end: Square) -> Int:\n    return abs(start.x - end.x)",
    ],
)
def test_an_overlay_still_decides_who_is_there_and_how_far(load, patch):
    assert load(f"{CROWD}\n{patch}\n").start(seed=3).run("fill()\nfor _ in 1..5: agree()").error is None


def test_a_host_may_move_its_own_objects(load):
    @dataclass(eq=False)
    class Mob:
        position: tuple[int, int]

    game = load("use sandbox\nkind mob is Creature:\n    extern position\n").start(bind={"mob": Mob})
    mobs = [Mob((n, 0)) for n in range(30)]
    for mob in mobs:
        game.run("it.holder = current_level", it=mob)
    for n, mob in enumerate(mobs[:8]):
        mob.position = (n, 1)
        assert game.eval("creature_at(Square(n, 1))", n=n) is mob

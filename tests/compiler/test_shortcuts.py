"""Compiled code keeps some answers, and skips some work. None of that may show."""

import random
from textwrap import dedent

import pytest

import dweomer
from dweomer.checker.check import examine
from dweomer.driver.build import Build
from dweomer.runtime.limits import Limits
from language.harness import package_of
from language.worlds import play_on_both

THINGS = """
type Thing:
    const weight = 1
    var knocks = 0
    stat might = 0
    def load() -> Int:
        return self.weight
    on knock(): self.knocks += 1

event knock() on Thing

kind stone is Thing:
    weight: 0
kind band is Thing:
    weight: 2
    while true: holder.might += 3
    timer glow = 2:
        at 0: self become fuse
kind pad is Thing:
    before holder.knock(): prevent
    timer glow = 3:
        every turn: self.knocks += 10
kind fuse is Thing:
    timer glow = 1:
        at 0:
            for other in things: other become band
    timer smoke = 2:
        every turn: self.glow += 1
kind bag is Thing:
    def load() -> Int:
        return 5 + sum([each.load() for each in held(self, Thing)])

var things: List[Thing] = [bag(), bag(), band(), pad(), stone(), fuse()]

action def stir(fails: Bool):
    for _ in 1..3:
        let thing = pick(things)
        choose:
            1/3: thing become pick([stone, band, pad, fuse, bag])
            1/3: things[roll(2..5)].holder = pick([things[0], things[1], none])
            else: advance()
        thing.knock()
        look()
    if fails: fail "on purpose"

def look() -> List[List[Int]]:
    return [[each.load(), each.might, each.knocks, count(held(each, band))] for each in things]
"""


@pytest.mark.parametrize("seed", range(4))
def test_kept_answers_follow_moves_transformations_errors_and_undo(write, seed):
    rules, moves = dweomer.load(write("things.dw", THINGS)), random.Random(seed)
    games, seen = [rules.start(seed, interpret=interpret) for interpret in (False, True)], set()
    for _ in range(150):
        move = moves.choice(["stir", "stir", "fail", "undo"])
        for game in games:
            if move == "undo":
                game.undo()
            else:
                assert game.act("stir", move == "fail").done == (move == "stir")
        compiled, interpreted = (game.act("look").value for game in games)
        assert compiled == interpreted
        seen.add(str(compiled))
    assert len(seen) > 10


@pytest.mark.parametrize(
    ("limits", "element", "code"),
    [
        (Limits(), "n", None),
        (Limits(), "4611686018427387904", "overflow"),
        (Limits(steps=60), "n", "too-long"),
        (Limits(length=30), "1", "limit"),
    ],
)
def test_a_sum_that_makes_no_list_meets_the_same_limits(limits, element, code):
    script = f"""
        kind box
        let outer = box()
        for _ in 1..40: box(holder=outer)
        let n = 2
        observe total = sum([{element} for _ in held(outer, box)])
    """
    build = Build.of(examine(package_of(dedent(script))))
    ending = play_on_both(build, build.program.scenario, (), 0, limits)
    assert (ending.fault and ending.fault.code, ending.output) == (code, [] if code else ["total = 80"])

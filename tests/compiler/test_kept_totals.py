"""Compiled code keeps a stat's total until something that it reads has changed."""

from dataclasses import dataclass
from textwrap import dedent

import pytest

import dweomer
from dweomer.checker.check import examine
from dweomer.driver.build import Build
from dweomer.runtime.limits import Limits
from language.harness import package_of
from language.worlds import play_on_both

WORLD = """
type Charm:
    var power = 1
    var runes = [1, 1]
    var label = "a"
    stat shine = 1
    timer glow = 1:
        at 0: say "It fades."
    def name -> Text:
        return self.label
    def doubled -> Int:
        return 2 * self.power
    def boost() -> Int:
        return self.power

kind gem is Charm:
    while self.power > 1: self.shine += 4
kind lens is Charm:
    def boost() -> Int:
        return inherited() + tide
kind band is Charm:
    while true: holder.might += {amount}

kind wearer:
    stat might = 10
    var rank = 1

kind facet is Charm:
    while true: holder.shine += self.power - 1
{aura}
var tide = 1
var tides = {{"high": 1}}
var hero = wearer()
var ring: Charm = band(holder=hero)
var stone: Charm = gem()
var glass: Charm = lens()
var inlay: Charm = facet(holder=ring)

def from_afar() -> Int:
    return stone.power

def change():
    {change}
"""

AURA = """
kind banner is Charm:
    while true: hero.might += self.power
var flag = banner(power=0)
"""

# What the band adds, a change, and what it adds before and after that.
ROUTES = [
    ("self.power", "ring.power = 5", 1, 5),
    ("self.runes[1]", "ring.runes[1] += 4", 1, 5),
    ("sum(self.runes)", "ring.runes += [3]", 2, 5),
    ("self.doubled", "ring.power += 2", 2, 6),
    ("self.glow", "advance()", 1, 0),
    ("self.glow", "ring.glow = 5", 1, 5),
    ("stone.shine", "stone.power = 2", 1, 5),
    ("base(stone.shine)", "stone.shine = 5", 1, 5),
    ("stone.boost()", "stone.power = 5", 1, 5),
    ("stone.boost()", "stone become lens", 1, 2),
    ("glass.boost()", "glass.power = 4", 2, 5),
    ("glass.boost()", "tide = 4", 2, 5),
    ("from_afar()", "stone.power = 5", 1, 5),
    ("from_afar()", "stone = gem(power=5)", 1, 5),
    ('tides["high"]', 'tides["high"] = 5', 1, 5),
    ("turn", "advance()", 0, 1),
    ('5 if "{stone}" == "b" else 1', 'stone.label = "b"', 1, 5),
    ('5 if "{[stone]}" == "b" else 1', 'stone.label = "b"', 1, 5),
    ('5 if said("Hark") else 1', 'say "Hark"', 1, 5),
    ("1 if exists(stone) else 5", "destroy(stone)", 1, 5),
    ("count(held(stone, Charm))", "glass.holder = stone", 0, 1),
    ("1 if glass.holder == none else 5", "glass.holder = stone", 1, 5),
    ("self.shine", "ring.shine = 5", 1, 5),
    ("self.shine", "inlay.power = 5", 1, 5),
    ("self.shine + stone.shine", "stone.shine = 4", 2, 5),
    ("self.power + glass.doubled", "glass.power = 2", 3, 5),
    ("self.boost() + glass.boost()", "glass.power = 3", 3, 5),
    ("holder.rank", "hero.rank = 5", 1, 5),
    ("0", "flag.power = 4", 0, 4),
    ("1", "ring.holder = none", 1, 0),
    ("1", "hero.might = 14", 1, 5),
]


@pytest.mark.parametrize(("amount", "change", "before", "after"), ROUTES)
def test_a_total_follows_all_that_it_reads(write, amount, change, before, after):
    script = WORLD.format(amount=amount, change=change, aura=AURA if "flag" in change else "")
    game = dweomer.load(write("world.dw", script)).start(1)

    def added():
        return game.eval("hero.might") - 10

    def traced():
        game.trace(lambda line: None)
        game.act("change")
        game.trace(None)

    for make_change in (lambda: game.act("change"), lambda: game.run(change), traced):
        assert [added(), added()] == [before, before]
        make_change()
        assert [added(), added()] == [after, after]
        assert game.undo()
    assert game.peek(f"let was = hero.might\n{change}\nhero.might - was") == after - before
    assert added() == before
    assert game.run(f'{change}\nif hero.might > 0: fail "on purpose"').error.message == "on purpose"
    assert added() == before


@dataclass
class Actor:
    rage: int = 0


@pytest.mark.parametrize("amount", ["self.rage", "rage_of(self)"])
def test_a_total_follows_what_only_the_host_knows(write, amount):
    script = f"""
        kind actor:
            var rage = 0
            extern rage
            stat might = 10
            while true: self.might += {amount}
        extern def rage_of(who: actor) -> Int
        def might_of(who: actor) -> Int:
            return who.might
    """
    bind = {"actor": Actor, "rage_of": lambda who: who.rage}
    game, actor = dweomer.load(write("host.dw", dedent(script))).start(1, bind=bind), Actor()
    for actor.rage in (0, 3, 7):
        assert game.act("might_of", actor).value == 10 + actor.rage


COSTLY = """
kind wearer:
    stat might = 0
    while true: self.might += nested(5)

def nested(depth: Int) -> Int:
    return 0 if depth == 0 else 1 + nested(depth - 1)

def from_below(who: wearer, depth: Int) -> Int:
    return who.might if depth == 0 else from_below(who, depth - 1)

let hero = wearer()
observe total = sum([from_below(hero, depth) for depth in 0..9])
"""


@pytest.mark.parametrize(
    ("limit", "values", "code"), [("steps", range(100, 200), "too-long"), ("depth", range(5, 25), "too-deep")]
)
def test_a_kept_total_meets_the_limits_as_a_fresh_one_does(limit, values, code):
    build = Build.of(examine(package_of(COSTLY)))
    endings = [play_on_both(build, build.program.scenario, (), 0, Limits(**{limit: value})) for value in values]
    assert endings[0].fault.code == code
    assert endings[-1].output == ["total = 50"]

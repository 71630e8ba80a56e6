"""Problems that must stay exact. `exactly` fails rather than sample."""

from fractions import Fraction

import icepool
import pytest

from odds.solving import exactly, failure, odds_of, table

RUBBING = """
    use nethack
    vary curse in [blessed, uncursed, cursed]
    let lamp = give(magic_lamp(curse=curse))
    answer magic_marker
    while lamp is magic_lamp: rub(lamp)
    observe wished = carried(magic_marker) == 1
"""
NINE_TROUBLES = """
    use nethack
    vary curse in [blessed, uncursed]
    let ailments = [sick, blind, hallucinating, vomiting, confused, stunned]
    for each in ailments: inflict(hero, each, 50)
    hero.strength -= 3
    apply(give(unicorn_horn(curse=curse)))
    observe fixed = count([each for each in ailments if not has(hero, each)]) + hero.strength - 15
"""
# Percentages from the tools spoiler, for 0, 1, 2... troubles fixed.
HORN = {"blessed": [22.7, 22.7, 19.5, 15.4, 10.7, 5.7, 2.6, 0.8], "uncursed": [35.4, 35.4, 22.9, 6.3]}


def test_the_lamps_wish():
    wishes = [table(odds, "wished")["true"] for odds in odds_of(RUBBING, exact_only=True)]
    assert wishes == [Fraction(4, 5), Fraction(1, 5), Fraction(1, 20)]


def test_the_unicorn_horn_on_nine_troubles():
    for odds in odds_of(NINE_TROUBLES, exact_only=True):
        percentages = [float(100 * p) for p in table(odds, "fixed").values()]
        assert percentages == pytest.approx(HORN[odds.vary["curse"]], abs=0.051)


def asleep_after(turns):
    """The sleep cycle as a renewal process: a countdown of 1d100, then a nap of 1d20, and so on."""
    dozes_off = [Fraction(int(1 <= turn <= 100), 100) for turn in range(turns + 1)]
    for turn in range(1, turns + 1):
        for nap in range(1, 21):
            for later in range(turn + nap + 1, min(turn + nap + 100, turns) + 1):
                dozes_off[later] += dozes_off[turn] / 2000
    # The turn on which she dozes off is the nap's first, and she wakes at the end of its last.
    return sum(dozes_off[turns - since] * Fraction(19 - since, 20) for since in range(19))


def test_asleep_after_100_turns_of_restful_sleep():
    script = "use nethack\nwear(give(amulet_of_restful_sleep()))\nwait(100)\nobserve x = has(hero, asleep)"
    assert exactly(script)["true"] == asleep_after(100)


def as_table(die):
    return {str(value): Fraction(ways, die.denominator()) for value, ways in die.items() if ways}


def walk(place, roll):
    return place if place in (0, 12) else place + (1 if roll <= 2 else -1)


@pytest.mark.parametrize(
    ("script", "die"),
    [
        ("let total = 0\nfor _ in 1..10: total += roll(1d6)\nobserve x = total", 10 @ icepool.d6),
        ("observe x = roll(3d6 * 1d4 - 2d8 // 3)", (3 @ icepool.d6) * icepool.d4 - (2 @ icepool.d8) // 3),
        ("observe x = roll(dice(roll(1d4), 6))", icepool.d4 @ icepool.d6),
        ("observe x = max(roll(1d20), roll(1d20))", icepool.d20.highest(2)),
        ("observe x = sum(sorted([roll(1d6) for _ in 1..4])[1..3])", icepool.d6.highest(4, 3)),
        ("let r = 1\nwhile r < 3: r = roll(1d8)\nobserve x = r", icepool.d8.reroll([1, 2], depth="inf")),
        (
            "def burst(depth: Int) -> Int:\n    let r = roll(1d6)\n"
            "    return r + burst(depth - 1) if r == 6 and depth > 0 else r\nobserve x = burst(4)",
            icepool.d6.explode(depth=4),
        ),
        (
            "let place = 3\nwhile 0 < place < 12: place += 1 if chance(2/3) else -1\nobserve x = place",
            icepool.map(walk, 3, icepool.d(3), repeat="inf"),
        ),
    ],
    ids=["10d6", "arithmetic", "rolled count", "advantage", "best 3 of 4", "reroll", "exploding", "gambler's ruin"],
)
def test_dice_problems_equal_icepool(script, die):
    assert exactly(script) == as_table(die)


def test_eight_equal_branches_are_an_eighth_each():
    arms = "".join(f"    1/8: way = {way}\n" for way in range(8))
    assert exactly(f"let way = -1\nchoose:\n{arms}observe x = way") == {str(way): Fraction(1, 8) for way in range(8)}


@pytest.mark.parametrize(
    "loop", ["while roll(1d6) < 7: pass", "while turn == 0: pass", "let n = roll(0..1)\nwhile n > 0: n = roll(1d3)"]
)
def test_a_loop_that_can_never_end_says_so(loop):
    problem = failure(f"{loop}\nobserve x = 1")
    assert (problem.code, problem.span.line) == ("endless", len(loop.splitlines()))


def test_a_nested_value_that_nothing_reads_may_grow():
    script = """
        var log: List[List[Int]] = []
        kind book:
            var pages: List[List[Int]] = []
        let diary = book()
        let total = 0
        for _ in 1..3:
            log += [[1]]
            diary.pages += [[2]]
            total += roll(1d2)
        observe total = total
    """
    assert exactly(script) == {"3": Fraction(1, 8), "4": Fraction(3, 8), "5": Fraction(3, 8), "6": Fraction(1, 8)}

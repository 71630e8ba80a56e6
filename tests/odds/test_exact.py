"""Problems that must stay exact. `exactly` fails rather than sample."""

from fractions import Fraction
from functools import cache
from math import comb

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


D10 = icepool.d10
SEVENS = 12 @ (D10 >= 7).if_else(1, 0)
TWELVE_DICE = "let dice = [roll(1d10) for _ in 1..12]\n"


@pytest.mark.parametrize(
    ("script", "die"),
    [
        ("observe x = count([1 for _ in 1..12 if roll(1d10) >= 7])", SEVENS),
        (TWELVE_DICE + "let target = 7\nobserve x = count([d for d in dice if d >= target])", SEVENS),
        (TWELVE_DICE + "let n = 0\nfor d in dice:\n    if d >= 7: n = n + 1\nobserve x = n", SEVENS),
        (TWELVE_DICE + "let n = 0\nfor d in dice: n = max(n, d)\nobserve x = n", D10.highest(12)),
        (TWELVE_DICE + "observe x = sum(sorted(dice)[-2..-1])", D10.highest(12, 2)),
        (TWELVE_DICE + "observe x = sorted(dice)[1]", D10.pool(12)[1:2].sum()),
        ("var dice: List[Int] = []\nfor _ in 1..12: dice += [roll(1d10)]\nobserve x = min(dice)", D10.lowest(12)),
        (
            "let dice = [roll(1d4) for _ in 1..12]\nobserve x = sum([(roll(1d4) if d == 1 else d) for d in dice])",
            12 @ icepool.d4.reroll([1], depth=1),
        ),
        ("observe x = " + " + ".join(["roll(1d10)"] * 12), 12 @ D10),
        ("observe x = max(" + ", ".join(["roll(1d10)"] * 12) + ")", D10.highest(12)),
        (
            "def score() -> Int:\n    let dice = [roll(1d6), roll(1d6), roll(1d6), roll(1d6)]\n"
            "    return sum(dice) - min(dice)\nobserve x = max([score() for _ in 1..6])",
            icepool.d6.highest(4, 3).highest(6),
        ),
    ],
    ids=[
        "filter",
        "list",
        "loop",
        "loop max",
        "best two",
        "second",
        "var",
        "reroll",
        "operands",
        "arguments",
        "scores",
    ],
)
def test_phrasing_does_not_decide_whether_a_pool_is_answered(script, die):
    assert exactly(script) == as_table(die)


@pytest.mark.parametrize("start", ["", "let first = roll(1d2)\n"], ids=["made before any dice", "made after"])
def test_a_hand_of_like_entities_is_hypergeometric(start):
    script = (
        "type Card\nkind land is Card\nkind spell is Card\n"
        + start
        + "let deck: List[Card] = [(land() if n mod 3 == 0 else spell()) for n in 1..24]\n"
        "let hand: List[Card] = []\n"
        "for _ in 1..5:\n    let card = pick(deck)\n    deck -= [card]\n    hand += [card]\n"
        "observe x = count([card for card in hand if card is land])"
    )
    assert exactly(script) == {str(k): Fraction(comb(8, k) * comb(16, 5 - k), comb(24, 5)) for k in range(6)}


def test_a_duel_of_creatures_equals_a_recurrence():
    @cache
    def wins(mine, theirs):
        """Each hits half the time, so a round in which something happens is one of three like cases."""
        answered = (1 if theirs <= d else (wins(mine, theirs - d) + hurt(mine, theirs - d)) / 2 for d in (1, 2))
        return (sum(answered, Fraction(0)) + hurt(mine, theirs)) / 3

    def hurt(mine, theirs):
        return sum((wins(mine - d, theirs) for d in range(1, 5) if d < mine), Fraction(0)) / 4

    script = """
        use sandbox
        kind troll is Creature:
            max_hp: 12
            unarmed_damage: 1d4
        patch def hits(attacker: Creature, victim: Creature) -> Bool:
            return chance(1/2)
        hero.hp = 20
        let foe = troll()
        while not hero.dead and not foe.dead:
            attack(hero, foe)
            attack(foe, hero)
        observe won = foe.dead
    """
    assert exactly(script)["true"] == wins(20, 12)


FALLEN = """
    kind rat:
        var hp = 1
    let rats = [rat() for _ in 1..{rats}]
    for each in rats:
        if chance(1/2):
            each.hp -= roll(1d8)
            if each.hp <= 0: destroy(each)
"""


def test_what_is_left_in_a_destroyed_entity_costs_nothing_unless_it_is_read():
    everyone = exactly(FALLEN.format(rats=9) + "    observe x = count([each for each in rats if exists(each)])")
    assert everyone == {str(k): Fraction(comb(9, k), 2**9) for k in range(10)}
    overkill = exactly(FALLEN.format(rats=2) + "    observe x = rats[0].hp")
    assert overkill == {"1": Fraction(1, 2)} | {str(-k): Fraction(1, 16) for k in range(8)}


def test_a_total_that_is_taken_back_in_each_pass_stays_exact():
    script = "let n = 0\nwhile chance(1/2):\n    n += 5\n    if chance(1/2): break\n    n -= 5\nobserve x = n"
    assert exactly(script) == {"0": Fraction(2, 3), "5": Fraction(1, 3)}


@pytest.mark.parametrize("declare", ["let", "var"])
@pytest.mark.parametrize(("start", "amount"), [(2**63 - 4, "roll(1d2)"), (0, f"roll(1d2) * {2**61}")])
def test_a_total_that_nothing_reads_still_overflows(declare, start, amount):
    script = f"{declare} n = {start}\nfor _ in 1..3: n += {amount}\nobserve x = 1"
    assert failure(script, fallback_samples=50).code == "overflow"


def test_empty_ranges_that_read_differently_are_not_merged():
    script = 'let r = 5..1 if chance(1/3) else 7..2\nlet n = roll(1d2)\nobserve x = "{r}"'
    assert exactly(script) == {'"5..1"': Fraction(1, 3), '"7..2"': Fraction(2, 3)}


def test_ratios_that_round_to_one_float_keep_their_own_chances():
    (odds,) = odds_of("observe x = 1/3 + roll(0..1) / 1000000000000000000 / 1000")
    assert odds.chances() == {Fraction(1, 3): Fraction(1, 2), Fraction(1, 3) + Fraction(1, 10**21): Fraction(1, 2)}


def test_odds_with_very_long_fractions_can_be_printed():
    (odds,) = odds_of("let on = true\nfor _ in 1..1600:\n    if chance(1/997): on = not on\nobserve x = 1 if on else 0")
    assert odds.chances()[1] == (1 + Fraction(995, 997) ** 1600) / 2
    assert "value=1" in str(odds) and "0.52" in str(odds) and "0.52" in repr(odds.summary())


def test_an_observation_at_the_end_of_a_branch_is_exact():
    assert exactly("if chance(1/4):\n    observe x = 1\n") == {"1": Fraction(1, 4), "null": Fraction(3, 4)}


@pytest.mark.parametrize(
    "script",
    [
        "observe x = count([r for r in [roll(d6) for _ in 1..20] if r >= 3])",
        "def f() -> List[Int]:\n    return [roll(d6) for _ in 1..20]\nobserve x = count([r for r in f() if r >= 3])",
        "let x = 0\nfor r in [roll(d6) for _ in 1..20]:\n    if r >= 3: x += 1\nobserve x = x",
    ],
    ids=["inline", "call", "for"],
)
def test_a_pool_needs_no_name_of_its_own(script):
    assert exactly(script)["12"] == Fraction(comb(20, 12) * 2**12, 3**20)


def test_what_is_added_to_a_call_that_halts_is_never_worked_out():
    script = """
        def share(n: Int) -> Int:
            if n == 0: halt
            return share(n - 1) + 6 // (n - 1) if chance(1/2) else 1
        action def attempt() -> Int = 7:
            return share(1)
        observe x = attempt()
    """
    assert exactly(script) == {"1": Fraction(1, 2), "7": Fraction(1, 2)}


def test_a_rolled_list_that_a_loop_reads_in_order():
    script = """
        let run = 0
        let worst = 0
        for hit in [chance(1/2) for _ in 1..30]:
            run = 0 if hit else run + 1
            worst = max(worst, run)
        observe x = worst <= 1
    """
    assert exactly(script)["true"] == Fraction(2_178_309, 2**30)  # the 32nd Fibonacci number


def test_a_rolled_list_is_whole_before_its_loop_begins():
    changed = "let x = 0\nfor d in [x + roll(0..1) for _ in 1..2]: x = 2 * x + d\nobserve x = x"
    assert exactly(changed) == dict.fromkeys("0123", Fraction(1, 4))
    left = failure("for d in [1 // roll(0..1) for _ in 1..2]: break\nobserve x = 1")
    assert "chance 75%" in " ".join(left.notes)


@pytest.mark.parametrize(
    ("script", "advice"),
    [
        ("let hits = [chance(70%) for _ in 1..30]\nobserve x = hits[3] and hits[9]", "in the loop that reads it"),
        (
            "use cards\nkind a is Card\nkind b is Card\nlet deck = card_pile()\nlet hand = card_pile()\n"
            "for kind in [a, b]:\n    for _ in 1..9: kind(holder=deck)\n"
            "for _ in 1..12: draw(deck, hand)\nobserve x = count(held(hand, a))",
            "a list of enum members",
        ),
    ],
    ids=["list", "hand"],
)
def test_the_hint_names_order_when_that_is_the_cause(script, advice, monkeypatch):
    monkeypatch.setattr("dweomer.odds.budget.MAX_WORK", 3_000)
    hint = failure(script, exact_only=True).hint
    assert "each order" in hint and advice in hint


def test_a_case_that_fails_can_be_left_out_and_its_trail_does_not_repeat():
    problem = failure("vary p in [0%, 50%]\nlet n = 1\nwhile not chance(p): n += 1\nobserve x = n")
    assert "leave this case out" in problem.hint
    assert len([note for note in problem.notes if "chance(p)" in note]) == 1

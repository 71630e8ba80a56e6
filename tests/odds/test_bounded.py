"""Questions with endless outcomes. Each expected figure is a closed form, or a recurrence written here."""

from collections import Counter
from fractions import Fraction
from functools import cache
from itertools import product
from math import comb

import pytest

from dweomer.odds import budget, counters, loops
from odds.solving import failure, odds_of

FLIPS = "let n = 1\nwhile chance(1/2): n += 1\n"
EXPLODING = """
def ace(sides: Int) -> Int:
    let face = roll(1..sides)
    return face + ace(sides) if face == sides else face
"""


def bounded(text):
    (odds,) = odds_of(text, exact_only=True)
    assert (odds.method, odds.samples) == ("bounded", 0)
    assert odds.why_sampled and odds.rest <= 1e-9
    return odds


def assert_holds(odds, value, chance, name="x"):
    (outcome,) = (each for each in odds.observations[name] if each.value == value)
    low, high = outcome.interval
    assert low <= chance <= high and high - low <= 1e-9


def assert_mean(odds, mean, name="x"):
    summary = odds.summary(name)
    assert abs(summary.mean - mean) <= summary.margin <= 1e-9 * abs(mean)
    assert not summary.unsure


def test_a_count_of_tries_has_every_chance_and_an_open_range():
    odds = bounded(FLIPS + "observe x = n")
    for outcome in odds.observations["x"]:
        assert_holds(odds, outcome.value, Fraction(1, 2**outcome.value))
    assert 1 - sum(odds.chances().values()) == pytest.approx(odds.rest)
    assert_mean(odds, 2)
    assert (odds.summary().low, odds.summary().high) == (1, None)


def test_a_falling_total_is_open_at_the_bottom():
    summary = bounded("let n = 5\nwhile chance(1/2): n -= 2\nobserve x = n").summary()
    assert (summary.low, summary.high, float(summary.mean)) == (None, 5, 3)


@pytest.mark.parametrize(
    "script",
    [
        "let n = 0\nwhile chance(3/4): n = n + 1\nobserve x = n",
        "var n = 0\nwhile chance(3/4): n += 1\nobserve x = n",
        'let n = 0\nwhile true:\n    if chance(1/4): break\n    n += 1\n    say "try {n}"\nobserve x = n',
        "def f() -> Int:\n    let n = 0\n    while true:\n"
        "        if chance(1/4): return n\n        n += 1\nobserve x = f()",
        "def f(n: Int) -> Int:\n    return n if chance(1/4) else f(n + 1)\nobserve x = f(0)",
        "def f() -> Int:\n    return 0 if chance(1/4) else 1 + f()\nobserve x = f()",
        "kind a:\n    var n = 0\n    def go():\n        self.n += 1\n"
        "let b = a()\nwhile chance(3/4): b.go()\nobserve x = b.n",
        "while chance(3/4): advance()\nobserve x = turn",
        "let log: List[Int] = []\nwhile chance(3/4): log += [roll(1d6)]\nobserve x = count(log)",
        "let n = 0\nfor _ in 1..1000000:\n    if chance(1/4): break\n    n += 1\nobserve x = n",
    ],
    ids=["x = x + 1", "var", "break", "return", "tail call", "recursion", "field", "turn", "list", "for"],
)
def test_phrasing_does_not_decide_whether_a_count_is_answered(script, monkeypatch):
    monkeypatch.setattr(loops, "STATES_BEFORE_CUT", 400)
    monkeypatch.setattr("dweomer.odds.flow._PASSES_BEFORE_CUT", 400)
    odds = bounded(script)
    assert_holds(odds, 2, Fraction(9, 64))
    assert float(odds.summary().mean) == pytest.approx(3, rel=1e-9)
    assert odds.summary().high is None


def test_a_mean_counts_what_is_too_rare_to_list():
    """Each of the first two adds 1,000 to the mean, from outcomes with a chance of 1e-15."""
    script = """
        let gold = 0
        if chance(1/1000000000000000):
            while not chance(1/1000000001): gold += 1000000000
        while chance(1/2): gold += 1000000000000000000 if chance(1/1000000000000000) else 0
        observe x = gold
        observe y = gold * 3 - 1
    """
    odds = bounded(script)
    assert float(odds.summary("x").mean) == pytest.approx(2000, rel=1e-9)
    assert float(odds.summary("y").mean) == pytest.approx(5999, rel=1e-9)


def test_a_doubling_bet_has_no_sure_mean():
    odds = bounded("let stake = 1\nwhile chance(1/2): stake *= 2\nobserve x = stake")
    assert_holds(odds, 8, Fraction(1, 16))
    assert odds.summary().unsure and odds.summary().high is None


def test_one_question_that_the_tail_cannot_answer_spoils_no_other():
    odds = bounded(FLIPS + "observe odd = n mod 2 == 1\nobserve capped = min(n, 3)\nobserve x = n")
    assert_holds(odds, True, Fraction(2, 3), "odd")
    assert_mean(odds, Fraction(7, 4), "capped")
    assert odds.summary("capped").high == 3
    assert_mean(odds, 2)


@pytest.mark.parametrize(
    ("expression", "value", "high"),
    [
        ("min(n, 900)", lambda n: min(n, 900), 900),
        ("max(n, 900)", lambda n: max(n, 900), None),
        ("clamp(n, 3, 900)", lambda n: min(max(n, 3), 900), 900),
        ("(n + 4) // 5", lambda n: (n + 4) // 5, None),
        ("round_up(n / 3) * 2 + n", lambda n: -(-n // 3) * 2 + n, None),
        ("abs(n - 900)", lambda n: abs(n - 900), None),
        ("1000 // n", lambda n: 1000 // n, 1000),
        ("n mod 7", lambda n: n % 7, 6),
        ("2 + (100 if n >= 900 else 0)", lambda n: 2 + 100 * (n >= 900), 102),
        ("n if n mod 2 == 0 else 3 * n", lambda n: 3 * n if n % 2 else n, None),
    ],
)
def test_a_count_keeps_a_sure_mean_when_it_is_rounded_or_limited(expression, value, high):
    odds = bounded(f"let n = 1\nwhile not chance(1/10): n += 1\nobserve x = {expression}")
    assert_mean(odds, sum(value(n) * Fraction(9 ** (n - 1), 10**n) for n in range(1, 1200)))
    assert odds.summary().high == high


def test_the_margin_of_a_mean_holds_when_the_tail_is_heavy(monkeypatch):
    """Each pass adds a count that was itself rounded, so the doubt about it adds up too."""
    monkeypatch.setattr(counters, "_should_stop", lambda sweeps, *_: sweeps > 2)
    monkeypatch.setattr("dweomer.odds.exact.MOST_REST", 1)
    script = """
        def hours() -> Int:
            let n = 1
            while not chance(1/10): n += 1
            return (n + 4) // 5
        let total = hours()
        while chance(3/4): total += hours()
        observe x = total
    """
    (odds,) = odds_of(script, exact_only=True)
    truth = 4 / (1 - Fraction(9, 10) ** 5)
    assert 0.1 < abs(odds.summary().mean - truth) <= odds.summary().margin < 4


def test_the_remainder_of_a_ratio_can_be_more_than_a_whole_one():
    assert bounded(FLIPS + "observe x = (n / 1000 + 9/10) mod 1").summary().high >= Fraction(999, 1000)


@pytest.mark.parametrize(
    ("statement", "value", "high"),
    [
        ("if n >= 900: x += 100", lambda n: 3 + 100 * (n >= 900), 103),
        ("if n >= 900: x *= 5\nelse: x = 4", lambda n: 15 if n >= 900 else 4, 15),
        ("if n mod 2 == 0:\n    if n > 900: x = 7\nelse: x -= n", lambda n: 3 - n if n % 2 else 3, 7),
    ],
)
@pytest.mark.parametrize("place", ["x", "total", "purse.gold"])
def test_a_count_keeps_a_sure_mean_when_an_if_assigns_by_it(statement, value, high, place):
    start = "kind bag:\n    var gold = 3\nvar total = 3\nlet purse = bag()\nlet x = 3\n"
    counting = "let n = 1\nwhile not chance(1/10): n += 1\n"
    odds = bounded(f"{start}{counting}{statement.replace('x', place)}\nobserve x = {place}")
    assert_mean(odds, sum(value(n) * Fraction(9 ** (n - 1), 10**n) for n in range(1, 900)))
    assert odds.summary().high >= high


def test_a_count_that_a_loop_keeps_rounding():
    odds = bounded(FLIPS + "while chance(3/4): n = n // 2 + roll(1d4)\nobserve x = n")
    chances = {n: 0.5**n for n in range(1, 80)}
    mean = 0
    for _ in range(150):
        mean += sum(n * p for n, p in chances.items()) / 4
        before, chances = chances, Counter()
        for (n, p), face in product(before.items(), range(1, 5)):
            chances[n // 2 + face] += p * 3 / 16
    assert float(odds.summary().mean) == pytest.approx(mean, rel=1e-10) and not odds.summary().unsure


def test_a_mean_is_left_unsure_rather_than_the_odds_sampled(monkeypatch):
    monkeypatch.setattr(budget, "MAX_WORK", 4_000)
    odds = bounded(FLIPS + "for _ in 1..12: n = clamp(n + roll(1d20) - 10, 0, 90)\nobserve x = n")
    assert odds.summary().unsure and odds.summary().low == 0


def test_a_range_that_rare_runs_could_widen_says_so(cli, write):
    script = FLIPS + "let gems = roll(1d4)\nif n >= 90: gems += roll(1d100)\nobserve gems = gems"
    assert "1..4 seen" in cli("odds", write("gems.dw", script)).out


def test_recursion_that_adds_to_its_own_result():
    script = """
        def more(left: List[Int]) -> Int:
            if left == []: return 0
            return {}
        observe x = more([1, 2, 3, 4, 5])
    """
    for call in ("1 + more(left - [roll(1d5)])", "more(left - [roll(1d5)]) + 1"):
        summary = bounded(script.format(call)).summary()
        assert float(summary.mean) == pytest.approx(5 * (1 + 1 / 2 + 1 / 3 + 1 / 4 + 1 / 5), rel=1e-9)
        assert summary.low == 5 and not summary.unsure


def test_a_tail_too_long_to_list_can_still_be_compared(monkeypatch):
    monkeypatch.setattr(counters, "SWEEPS_BEFORE_FORECAST", 20)
    tries = "let n = 1\nwhile not chance(1/1000000): n += 1\n"
    assert_holds(bounded(tries + "observe x = n <= 100"), True, 1 - (1 - Fraction(1, 10**6)) ** 100)
    assert "min(total, 1000)" in failure(tries + "observe x = n", exact_only=True).hint


def test_exploding_dice_by_recursion():
    odds = bounded(EXPLODING + "observe x = ace(6)")
    assert_holds(odds, 14, Fraction(1, 216))
    assert_mean(odds, Fraction(21, 5))
    assert (odds.summary().low, odds.summary().high) == (1, None)
    missing = Fraction(15, 16) * Fraction(31, 36)
    assert_holds(bounded(EXPLODING + "observe x = max(ace(4), ace(6)) >= 8"), False, missing)


def test_recursion_that_is_likely_to_pass_the_limit_on_depth_is_no_answer():
    script = "def f(n: Int) -> Int:\n    return n if chance(1/100) else f(n + 1)\nobserve x = f(0)"
    assert failure(script, fallback_samples=100).code == "too-deep"


def test_a_walk_with_no_lower_bound(monkeypatch):
    """By the ballot theorem, it first reaches 3 at step n with chance 3/n times that of being there."""
    monkeypatch.setattr(loops, "STATES_BEFORE_CUT", 150)
    odds = bounded(
        "let at = 0\nlet n = 0\nwhile at < 3:\n    at += 1 if chance(3/4) else -1\n    n += 1\nobserve x = n"
    )
    assert_holds(odds, 7, Fraction(3, 7) * comb(7, 2) * Fraction(3, 4) ** 5 * Fraction(1, 4) ** 2)
    assert_mean(odds, 6)


def test_several_totals_of_one_loop():
    script = """
        let gems = 0
        let gold = 0
        let scrap = 0
        while not chance(1/30):
            gems += 1
            gold += roll(1d6)
            scrap += roll(0..1)
        observe gems = gems
        observe gold = gold
        observe scrap = scrap
    """
    odds = bounded(script)
    for name, each in (("gems", 1), ("gold", Fraction(7, 2)), ("scrap", Fraction(1, 2))):
        assert_mean(odds, 29 * each, name)


def test_time_to_kill():
    @cache
    def rounds(left):
        return (
            0
            if left <= 0
            else (1 + sum(rounds(left - damage) for damage in range(1, 7)) / Fraction(8)) / Fraction(3, 4)
        )

    script = "let hp = 30\nlet n = 0\nwhile hp > 0:\n    if chance(3/4): hp -= roll(1d6)\n    n += 1\nobserve x = n"
    odds = bounded(script)
    assert_mean(odds, rounds(30))
    assert odds.summary().low == 5


def test_fractions_that_grow_too_long_are_rounded_and_keep_their_range(monkeypatch):
    monkeypatch.setattr(budget, "MAX_EXACT_WORK", 10_000)
    odds = bounded("let n = 0\nfor _ in 1..200: n += 1 if chance(1/3) else 0\nobserve x = n")
    assert_holds(odds, 70, comb(200, 70) * Fraction(2**130, 3**200))
    assert_mean(odds, Fraction(200, 3))
    assert (odds.summary().low, odds.summary().high) == (0, 200)


def test_a_total_that_is_likely_to_overflow_is_no_answer():
    script = f"let n = 0\nwhile chance(1/2): n += {2**61}\nobserve x = n"
    assert failure(script, fallback_samples=200).code == "overflow"


def test_a_failure_in_a_loop_with_no_bound_gives_its_chance():
    problem = failure("let n = 0\nwhile chance(1/2):\n    n += 1\n    expect chance(2/3)\nobserve x = n")
    assert problem.code == "expectation" and "25%" in problem.notes[0]

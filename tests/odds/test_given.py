"""`given` in each method. Every figure is worked out by hand, by dividing by the chance of the condition."""

from fractions import Fraction
from math import sqrt

import pytest

from dweomer.odds.testing import judge
from odds.solving import analyse, exactly, failure, odds_of, table

FLIPS = "let tries = 1\nwhile not chance(1/2): tries += 1\n"


def holds(outcome, truth):
    low, high = outcome.interval
    return low <= truth <= high and high - low <= 1e-9


def test_exact_odds_are_among_the_outcomes_that_meet_it():
    (odds,) = odds_of("let a = roll(1d6)\nobserve a = a\ngiven a + roll(1d6) >= 10\n")
    assert odds.method == "exact" and odds.given.p == Fraction(1, 6) and odds.given.interval is None
    assert table(odds, "a") == {"4": Fraction(1, 6), "5": Fraction(1, 3), "6": Fraction(1, 2)}


def test_it_may_stand_in_a_block_and_leave_a_value_unobserved():
    script = "for _ in 1..2: given chance(1/2)\nif chance(1/2):\n    given chance(1/2)\n    observe x = 1\n"
    assert exactly(script) == {"1": Fraction(1, 3), "null": Fraction(2, 3)}


def test_it_may_stand_in_an_endless_loop():
    """Each pass goes on with chance 1/4 and ends well with chance 1/2."""
    (odds,) = odds_of("let n = 0\nwhile chance(1/2):\n    given chance(1/2)\n    n += 1\nobserve n = n\n")
    assert holds(odds.given, Fraction(2, 3)) and holds(odds.observations["n"][0], Fraction(3, 4))
    assert abs(odds.summary().mean - Fraction(1, 3)) < 1e-9


@pytest.mark.parametrize("least", [3, 30, 83])
def test_bounded_odds_stay_as_close_however_rare_it_is(least):
    """The coin has no memory, so the count starts afresh."""
    (odds,) = odds_of(f"{FLIPS}observe tries = tries\ngiven tries > {least}\n")
    first, second, *_ = odds.observations["tries"]
    assert odds.method == "bounded" and odds.rest <= 1e-9 and holds(odds.given, Fraction(1, 2**least))
    assert first.value == least + 1 and holds(first, Fraction(1, 2)) and holds(second, Fraction(1, 4))
    summary = odds.summary()
    assert abs(summary.mean - (least + 2)) <= summary.margin < 1e-9 and summary.high is None


def test_a_condition_that_a_tail_cannot_decide_is_still_bounded():
    (odds,) = odds_of(f"{FLIPS}given tries mod 2 == 0\nobserve two = tries == 2\n")
    assert holds(odds.given, Fraction(1, 3)) and holds(odds.observations["two"][0], Fraction(3, 4))


def test_a_sample_counts_only_the_runs_that_meet_it():
    (odds,) = odds_of("let a = roll(1d10)\ngiven a > 8\nobserve a = a\n", samples=1000)
    runs = odds.given.runs
    assert odds.samples == 1000 and 140 < runs < 260 and odds.given.p == Fraction(runs, 1000)
    assert sum(odds.chances().values()) == 1 and odds.chances().keys() == {9, 10}
    low, high = odds.observations["a"][0].interval
    assert high - low == pytest.approx(2 * 1.96 * sqrt(0.25 / runs), rel=0.05)


@pytest.mark.parametrize(
    ("script", "method"),
    [
        ("let a = 1\nlet b = 1\ngiven a > b\n", {}),
        ("let a = roll(1d6)\ngiven a > 3\ngiven a < 3\n", {}),
        ("let a = roll(1d6)\ngiven a > 3\ngiven a < 3\n", {"samples": 50}),
        (f"{FLIPS}given tries == 0\n", {}),
        (f"{FLIPS}given tries mod 2 == 2\n", {}),
    ],
)
def test_it_is_an_error_if_it_never_holds(script, method):
    problem = failure(f"{script}observe x = 1\n", **method)
    assert (problem.code, problem.span.line) == ("given", 3) and problem.hint


def test_it_hides_an_error_below_it_but_not_one_above():
    assert exactly("let a = roll(0..1)\ngiven a > 0\nobserve x = 1 // a\n") == {"1": 1}
    problem = failure("given chance(1/2)\nlet a = roll(0..1)\nobserve x = 1 // a\ngiven a > 0\n")
    assert problem.code == "division-by-zero" and "25%" in problem.notes[0] and "-> 0" in problem.notes[-1]


def verdicts(script):
    analysis = analyse(script)
    return [judge(analysis, test) for test in analysis.program.tests]


def test_the_claims_of_a_test_are_conditional_too():
    right, wrong, sampled = verdicts("""
        const sides = 2
        test "right":
            vary const sides in [4, 8]
            let a = roll(dice(1, sides))
            expect a == sides with odds 1/2
            given a >= sides - 1
            expect a > 2
        test "wrong":
            let a = roll(dice(1, sides))
            given a > 1
            expect a with mean 3/2
        test "sampled":
            let a = roll(1..2000000)
            given a > 1000000
            expect a > 1500000 with odds 1/2
    """)
    assert not right.failures and "the mean is 2," in wrong.failures[0].message
    assert not sampled.failures and any("met `given`" in line for line in sampled.caveats())


@pytest.mark.parametrize("samples", [None, 200])
def test_a_game_under_way_takes_it(load, samples):
    game = load("var hp = 3").start(1)
    odds = game.odds("let a = roll(1d4)\ngiven (a > hp)\na", samples=samples)
    assert odds.chances() == {4: 1} and abs(odds.given.p - Fraction(1, 4)) <= (0.12 if samples else 0)
    assert game.run("given hp > 5").error.code == "given"

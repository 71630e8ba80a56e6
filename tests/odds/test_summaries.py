"""Deviations and percentiles, against the textbook figures for dice and for a count of tries."""

from math import ceil, log, sqrt

import pytest

from dweomer.odds.testing import judge
from odds.solving import analyse, odds_of


def summary_of(script, **method):
    return odds_of(script, **method)[0].summary()


def test_a_percentile_is_the_least_value_with_that_share_at_or_below_it():
    summary = summary_of("observe x = roll(1d20)")
    assert (summary.median, summary.percentiles) == (10, {5: 1, 25: 5, 75: 15, 95: 19})
    assert summary.deviation == pytest.approx(sqrt(399 / 12))


def test_the_deviation_of_large_numbers_keeps_its_digits():
    assert summary_of("observe x = 4_000_000_000_000_000_000 + roll(1d2)").deviation == 0.5


@pytest.mark.parametrize("one_in", [2, 50])
def test_a_count_of_tries(one_in):
    """For a coin, the median and the 75th percentile fall exactly on a value."""
    summary = summary_of(f"let n = 1\nwhile not chance(1/{one_in}): n += 1\nobserve n = n")
    miss = 1 - 1 / one_in
    assert summary.deviation == pytest.approx(sqrt(miss) * one_in, rel=1e-9)
    for rank, value in {**summary.percentiles, 50: summary.median}.items():
        assert value == ceil(log(1 - rank / 100, miss) - 1e-9)


def test_a_tie_is_not_lost_in_rounding():
    script = "let n = 0\nif roll(1d6) > 3:\n    n = 1\n    while chance(1/3): n += 1\nobserve n = n"
    assert summary_of(script).median == 0


def test_a_sample():
    summary = summary_of("observe x = roll(1d100)", samples=2000)
    assert abs(summary.median - 50) <= 5 and abs(summary.percentiles[95] - 95) <= 2
    assert summary.deviation == pytest.approx(sqrt(9999 / 12), rel=0.05)


@pytest.mark.parametrize(
    ("value", "true", "false"),
    [
        ("roll(1d4)", "median 2", "median 3"),
        ("roll(1d2)", "deviation 1/2", "deviation 0.51"),
        ("tries()", "percentile 95 = 5", "percentile 95 = 4"),
        ("tries()", "deviation 1.414 within 0.001", "deviation 1.41 within 0.001"),
        ("roll(1..2000000)", "percentile 25 = 500000", "percentile 25 = 700000"),
        ("roll(1..2000000)", "deviation 577350", "deviation 650000"),
    ],
)
def test_a_test_can_claim_them(value, true, false):
    analysis = analyse(f"""
        def tries() -> Int:
            let n = 1
            while chance(1/2): n += 1
            return n
        test "true": expect {value} with {true}
        test "false": expect {value} with {false}
    """)
    right, wrong = (judge(analysis, test) for test in analysis.program.tests)
    assert not right.failures and not right.is_unsure
    assert false.split()[0] in wrong.failures[0].message

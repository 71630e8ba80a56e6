from concurrent.futures import ThreadPoolExecutor

import pytest

import dweomer
from dweomer.odds import budget
from odds.solving import failure, odds_of

UNWIELDY = "let total = 0\nfor _ in 1..9:\n    total = total * 100 + roll(0..99)\nobserve even = total mod 2 == 0\n"


@pytest.fixture(autouse=True)
def give_up_soon(monkeypatch):
    monkeypatch.setattr(budget, "MAX_WORK", 10_000)


def test_too_many_outcomes_are_sampled_with_the_blame_and_intervals():
    (odds,) = odds_of(UNWIELDY, fallback_samples=400)
    assert (odds.method, odds.samples) == ("sampled", 400)
    assert odds.why_sampled.span.line in (2, 3) and "`total`" in odds.why_sampled.label
    assert sum(outcome.p for outcome in odds.observations["even"]) == 1
    for outcome in odds.observations["even"]:
        low, high = outcome.interval
        assert low < 0.5 < high and high - low == pytest.approx(2 * 1.96 * 0.025, abs=0.003)


def test_exact_refuses_instead():
    assert failure(UNWIELDY, exact_only=True).code == "too-many-outcomes"


def test_a_seed_gives_one_result_however_the_runs_are_shared_out(write):
    script = write("dice.dw", "observe x = roll(3d20)\n")
    alone = dweomer.scenario_odds(script, samples=450, seed=3)
    with ThreadPoolExecutor(3) as threads:
        assert dweomer.scenario_odds(script, samples=450, seed=3, executor=threads) == alone
    assert dweomer.scenario_odds(script, samples=450, seed=4) != alone


def test_a_sampled_failure_shows_its_rolls():
    problem = failure("observe x = 6 // (roll(1d20) - 20)", samples=200)
    assert problem.code == "division-by-zero" and "-> 20" in problem.notes[-1]

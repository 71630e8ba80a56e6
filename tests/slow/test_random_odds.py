"""The solver against naive enumeration and against sampling.

For a longer run, with a count of the programs that used each shortcut: DWEOMER_SEEDS=1000:3000 pytest -s.
"""

import json
import os
import re
from collections import Counter
from fractions import Fraction
from math import sqrt

import pytest

from dweomer import ScriptError
from dweomer.odds import budget, counters, exact, flow, loops
from dweomer.odds.analysis import Method
from odds.naive import enumerate_paths
from odds.random_programs import random_program, with_given, with_sweep
from odds.random_questions import random_question
from odds.shortcuts import SHORTCUTS, noting_shortcuts
from odds.solving import analyse, table

SEEDS = range(*map(int, os.environ.get("DWEOMER_SEEDS", "0:150").split(":")))
MOST_PATHS, SAMPLES = 150, 100


@pytest.fixture(autouse=True)
def give_up_soon(monkeypatch):
    monkeypatch.setattr(budget, "MAX_WORK", 5_000)
    monkeypatch.setattr(flow, "_SMALLEST_BUNDLE", 2)
    monkeypatch.setattr(loops, "STATES_BEFORE_CUT", 40)
    monkeypatch.setattr(exact, "_BITS_FOR_MEANS", 36)


def compare(program, seed):
    """Fails if the methods disagree. Gives how far the comparison went, and the shortcuts that it tested."""
    analysis = analyse(program)
    return compare_case(analysis, (), enumerate_paths(analysis.program, MOST_PATHS), seed)


def compare_case(analysis, case, naive, seed):
    try:
        with noting_shortcuts() as taken:
            odds = analysis.odds(case, Method(exact_only=True))
    except ScriptError as error:
        (problem,) = error.diagnostics
        if problem.code == "too-many-outcomes":
            assert naive.unvisited
            return ["too many"]
        if problem.code == "given":
            assert naive.dropped + naive.unvisited == 1
            return ["never given"]
        assert_fails_as_often(" ".join(problem.notes), naive)
        return ["fails"]

    assert not naive.failing
    if odds.given:
        low, high = odds.given.interval or (odds.given.p, odds.given.p)
        assert 1 - naive.dropped - naive.unvisited <= high and low <= 1 - naive.dropped
        taken |= {f"{odds.method}, with some runs dropped"} if naive.dropped else set()
        naive = naive.given()
    assert naive.observed.keys() <= odds.observations.keys()
    assert_holds_the_truth(odds, naive)
    if (case or seed % 4 == 0) and (not odds.given or odds.given.p > 0.2):
        assert_sampling_agrees(analysis, case, odds, seed)
    if "a tail" in taken:
        assert_tails_keep_the_mean(analysis, case, odds, naive)
    if all(len(outcomes) == 1 for outcomes in odds.observations.values()):
        return ["one outcome"]
    closely = "in full" if not naive.unvisited else "to within 1%" if naive.unvisited < 0.01 else "loosely"
    return [odds.method, f"enumerated {closely}", *taken]


def assert_holds_the_truth(odds, naive):
    """The truth is at least what enumeration saw, and at most that plus what it did not visit."""
    for name, outcomes in odds.observations.items():
        seen = naive.observed[name]
        listed = table(odds, name)
        assert 0 <= 1 - sum(listed.values()) <= odds.rest * (1 + 1e-15)
        for value in seen.keys() - listed.keys() - {"null"}:
            assert seen[value] <= odds.rest, (name, value)
        for outcome in outcomes:
            low, high = outcome.interval or (outcome.p, outcome.p)
            if (value := json.dumps(outcome.value)) != "null":
                assert low <= outcome.p <= high
                assert seen[value] <= high and low <= seen[value] + naive.unvisited, (name, value)
        summary = odds.summary(name)
        if summary and not summary.unsure:
            assert summary.low is None or summary.low <= min(map(Fraction, seen), default=summary.low)
            assert summary.high is None or summary.high >= max(map(Fraction, seen), default=summary.high)


def assert_tails_keep_the_mean(analysis, case, odds, naive):
    """A tail is normally too light to check. Cut early, it is heavy, and the means must still agree within margins."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(counters, "_should_stop", lambda sweeps, *_: sweeps > 2)
        patch.setattr(exact, "MOST_REST", 1)
        try:
            rough = analysis.odds(case, Method(exact_only=True))
        except ScriptError as error:
            assert error.diagnostics[0].code == "too-many-outcomes"
            return
    assert_holds_the_truth(rough, naive)
    for name in rough.observations:
        fine, coarse = odds.summary(name), rough.summary(name)
        if fine and coarse:
            assert abs(fine.mean - coarse.mean) <= (fine.margin or 0) + (coarse.margin or 0), name


def assert_fails_as_often(notes, naive):
    assert naive.failing or naive.unvisited
    if "with chance" in notes or "on every outcome" in notes:
        chance = re.search(r"chance \D*(?:\S+ \()?([\d.e-]+)%", notes)
        stated = float(chance[1]) / 100 if chance else 1
        assert naive.failing * 0.999 <= stated <= (naive.failing + naive.unvisited) * 1.001


def assert_sampling_agrees(analysis, case, odds, seed):
    sampled = analysis.odds(case, Method(samples=SAMPLES, seed=seed))
    for name in sampled.observations:
        solved, seen = table(odds, name), table(sampled, name)
        assert seen.keys() <= solved.keys()
        for value, p in solved.items():
            assert abs(seen.get(value, 0) - p) <= 5 * sqrt(p * (1 - p) / sampled.runs) + 3 / sampled.runs


def compare_sweep(program, seed):
    """Each case against the enumeration of a program that has the value written in."""
    swept, plain = with_sweep(program, seed)
    analysis = analyse(swept)
    found = []
    for case, text in zip(analysis.cases(), plain, strict=True):
        found += compare_case(analysis, case, enumerate_paths(analyse(text).program, MOST_PATHS), seed)
    return found


def compare_all(write, seeds=SEEDS, compare=compare):
    counts = Counter()
    for seed in seeds:
        try:
            counts.update(compare(write(seed), seed))
        except BaseException as error:
            error.add_note(f"seed {seed}")
            raise
    print(f"\nOf {len(seeds)} programs:", *(f"{count:6} {name}" for name, count in sorted(counts.items())), sep="\n")
    return counts


def test_the_solver_agrees_with_enumeration_on_programs():
    assert compare_all(random_program)["enumerated in full"] >= len(SEEDS) // 10


def test_the_solver_agrees_with_enumeration_on_questions_that_take_every_shortcut():
    counts = compare_all(random_question)
    assert [name for name in (*SHORTCUTS, "bounded", "exact") if not counts[name]] == []


def test_conditional_odds_agree_with_enumeration():
    counts = compare_all(
        lambda seed: with_given((random_question if seed % 3 else random_program)(seed), seed), SEEDS[::2]
    )
    assert counts["exact, with some runs dropped"] and counts["bounded, with some runs dropped"]


def test_a_swept_constant_gives_what_writing_its_value_in_gives():
    assert compare_all(random_program, SEEDS[::7], compare_sweep)["enumerated in full"]

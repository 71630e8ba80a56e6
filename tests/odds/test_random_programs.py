"""The solver against naive enumeration and against sampling. Set DWEOMER_SEEDS=1000:9000 for a longer run."""

import os
import re
from math import sqrt

import pytest

from dweomer import ScriptError
from dweomer.odds import budget
from dweomer.odds.analysis import Method
from odds.naive import enumerate_paths
from odds.random_programs import random_program
from odds.solving import analyse, table

SEEDS = range(*map(int, os.environ.get("DWEOMER_SEEDS", "0:120").split(":")))
MOST_PATHS, SAMPLES = 150, 100


def compare(seed):
    """Fails if the methods disagree. Gives how far the comparison went."""
    analysis = analyse(random_program(seed))
    naive = enumerate_paths(analysis.program, MOST_PATHS)
    try:
        odds = analysis.odds((), Method(exact_only=True))
    except ScriptError as error:
        (problem,) = error.diagnostics
        if problem.code == "too-many-outcomes":
            assert naive.unvisited
            return "too many"
        assert_fails_as_often(" ".join(problem.notes), naive)
        return "fails"

    assert not naive.failing
    assert naive.observed.keys() <= odds.observations.keys()
    for name in odds.observations:
        exact, seen = table(odds, name), naive.observed[name]
        assert sum(exact.values()) == 1
        for value in {*exact, *seen} - {"null"}:
            assert seen[value] <= exact.get(value, 0) <= seen[value] + naive.unvisited, (name, value)
    if seed % 4 == 0:
        assert_sampling_agrees(analysis, odds, seed)
    return "bounded" if naive.unvisited else "equal"


def assert_fails_as_often(notes, naive):
    assert naive.failing or naive.unvisited
    if "on some outcomes" not in notes:
        stated = (
            1 if "on every outcome" in notes else float(re.search(r"chance \D*(?:\S+ \()?([\d.e-]+)%", notes)[1]) / 100
        )
        assert naive.failing * 0.999 <= stated <= (naive.failing + naive.unvisited) * 1.001


def assert_sampling_agrees(analysis, odds, seed):
    sampled = analysis.odds((), Method(samples=SAMPLES, seed=seed))
    for name in sampled.observations:
        exact, seen = table(odds, name), table(sampled, name)
        assert seen.keys() <= exact.keys()
        for value, p in exact.items():
            assert abs(seen.get(value, 0) - p) <= 5 * sqrt(p * (1 - p) / SAMPLES) + 3 / SAMPLES


@pytest.mark.parametrize("seeds", [SEEDS[start : start + 30] for start in range(0, len(SEEDS), 30)], ids=str)
def test_the_solver_agrees_with_enumeration_and_sampling(seeds, monkeypatch):
    monkeypatch.setattr(budget, "MAX_WORK", 10_000)  # give up sooner on the programs that have no exact odds
    reached = []
    for seed in seeds:
        print(f"seed {seed}")
        reached.append(compare(seed))
    assert reached.count("equal") >= len(seeds) // 6

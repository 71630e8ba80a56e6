"""Sending a build to the workers of an executor, and sharing the cases of a sweep among them.

A job is plain data, and the scripts travel with it, so a worker needs only Dweomer.
"""

import threading
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Executor
from functools import lru_cache
from typing import TypeVar

from dweomer.driver.build import Build
from dweomer.odds.budget import Budget, TooMany
from dweomer.odds.exact import solve
from dweomer.odds.lowering import Graphs
from dweomer.odds.results import Tally
from dweomer.runtime.cases import case_at
from dweomer.runtime.scenarios import Case, positions_of
from dweomer.syntax.diagnostics import ScriptError

Job = TypeVar("Job")
Result = TypeVar("Result")
Solved = Tally | TooMany | ScriptError
"""What `solve` gave or raised."""

_MOST_JOBS = 64
"""For one sweep. Each carries a copy of the build."""


def shared_out(
    executor: Executor, build: Build, work: Callable[[Build, Job], Result], jobs: Sequence[Job]
) -> Generator[Result, None, None]:
    """The result of each job, in order. Those that have not begun are cancelled when this is closed."""
    packed = _packed(build)
    futures = [executor.submit(_in_worker, packed, work, job) for job in jobs]
    try:
        yield from (future.result() for future in futures)
    finally:
        for future in futures:
            future.cancel()


def _in_worker(packed: bytes, work: Callable[[Build, Job], Result], job: Job) -> Result:
    return work(_unpacked(packed), job)


_packed = lru_cache(maxsize=2)(Build.pack)
_unpacked = lru_cache(maxsize=2)(Build.unpack)


def solved_elsewhere(
    executor: Executor, build: Build, cases: Sequence[Case], effort: int
) -> Generator[Solved, None, None]:
    """One for each case of the build's scenario, up to the first that is an error."""
    size = -(-len(cases) // _MOST_JOBS)
    positions = [positions_of(case) for case in cases]
    jobs = [(positions[start : start + size], effort) for start in range(0, len(cases), size)]
    for solved in shared_out(executor, build, _solve_some, jobs):
        yield from solved


def _solve_some(build: Build, job: tuple[list[dict[str, int]], int]) -> list[Solved]:
    cases, effort = job
    graphs = _graphs(build, threading.get_ident())
    program = graphs.program
    solved: list[Solved] = []
    for positions in cases:
        try:
            case = case_at(program, program.scenario, positions)
            solved.append(solve(graphs, program.scenario, case, Budget(effort)))
        except TooMany as excess:
            solved.append(excess)
        except ScriptError as error:
            return [*solved, error]
    return solved


@lru_cache(maxsize=8)
def _graphs(build: Build, thread: int) -> Graphs:
    """Each thread has its own, since a search relies on meeting the very same graph again."""
    return Graphs(build.with_bodies())

"""Odds by playing many times. Run n has its own seed, so the result does not depend on how the runs are shared out."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from functools import lru_cache
from typing import NamedTuple

from attrs import define, field

from dweomer.checker.bundle import Bundle
from dweomer.checker.check import check
from dweomer.checker.program import Program, Scenario
from dweomer.odds.coverage import Coverage, Covering
from dweomer.odds.exact import trail_notes
from dweomer.odds.results import Tally, Witness
from dweomer.runtime.faults import Fault
from dweomer.runtime.interpreter import Interpreter
from dweomer.runtime.scenarios import select_case
from dweomer.runtime.trace import RollTracer
from dweomer.runtime.world import DICE_USED
from dweomer.syntax.diagnostics import ScriptError

_BATCH = 100


class Job(NamedTuple):
    """Plain data, so that any executor can carry it."""

    test: int | None
    """Which test of the program; None for its scenario."""
    case: tuple[int, ...]
    seed: int
    runs: range


@define
class _Batch:
    tally: Tally = field(factory=Tally)
    failures: list[tuple[int, int]] = field(factory=list)
    """How many dice each used, and its run."""


def sample(
    program: Program,
    bundle: Bundle,
    whole: Job,
    executor: Executor | None = None,
    on_progress: Callable[[int], None] = lambda _: None,
    coverage: Coverage | None = None,
) -> Tally:
    """Raises ScriptError for the first batch of runs in which any fails."""
    jobs = [whole._replace(runs=whole.runs[start : start + _BATCH]) for start in range(0, len(whole.runs), _BATCH)]
    if executor is None:
        batches: Iterator[_Batch] = (_play_batch(program, job, coverage) for job in jobs)
    else:
        batches = _shared_out(executor, bundle, jobs)
    total = Tally()
    for job, batch in zip(jobs, batches, strict=True):
        if batch.failures:
            raise _explain(program, job, min(batch.failures)[1])
        total.merge(batch.tally)
        on_progress(len(job.runs))
    return total


def _shared_out(executor: Executor, bundle: Bundle, jobs: list[Job]) -> Iterator[_Batch]:
    futures = [executor.submit(_work, bundle, job) for job in jobs]
    try:
        yield from (future.result() for future in futures)
    finally:
        for future in futures:
            future.cancel()


def _work(bundle: Bundle, job: Job) -> _Batch:
    return _play_batch(_program(bundle), job, None)


@lru_cache(maxsize=4)
def _program(bundle: Bundle) -> Program:
    return check(bundle.unpack())


def _scenario(program: Program, job: Job) -> Scenario:
    return program.scenario if job.test is None else program.tests[job.test]


def _play(machine: Interpreter, job: Job) -> None:
    scenario = _scenario(machine.program, job)
    select_case(machine, scenario, job.case)
    machine.start()
    machine.call((scenario.function,), [])


def _play_batch(program: Program, job: Job, coverage: Coverage | None) -> _Batch:
    batch = _Batch()
    for run in job.runs:
        machine = (Covering if coverage else Witness)(program, f"{job.seed}/{run}")
        if isinstance(machine, Covering) and coverage:
            machine.coverage = coverage
        try:
            _play(machine, job)
            batch.tally.add(machine.world.reports, 1)
            batch.tally.met_expect |= machine.met_expect
        except Fault as fault:
            batch.failures.append((machine.world.cells[DICE_USED], run))
            if fault.code == "too-long":  # each of these takes seconds
                break
    return batch


def _explain(program: Program, job: Job, run: int) -> ScriptError:
    lines: list[str] = []
    machine = RollTracer(program, f"{job.seed}/{run}")
    machine.listener = lines.append
    try:
        _play(machine, job)
    except Fault as fault:
        notes = trail_notes("it fails in some of the sampled runs", "one way there", lines)
        return ScriptError([fault.diagnostic(_scenario(program, job).function.span, *notes)])
    raise AssertionError("a run that failed has not failed again")

"""Odds by playing many times. Run n has its own seed, so the result does not depend on how the runs are shared out."""

from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from typing import NamedTuple

from attrs import define, field

from dweomer.driver.build import Build
from dweomer.ir.program import Program, Scenario
from dweomer.odds.coverage import Coverage, Covering
from dweomer.odds.exact import trail_notes
from dweomer.odds.results import Tally
from dweomer.odds.workers import shared_out
from dweomer.runtime.cases import case_at
from dweomer.runtime.faults import DROPPED, Fault
from dweomer.runtime.machine import Machine
from dweomer.runtime.scenarios import select_case, swept_in
from dweomer.runtime.swept import Swept
from dweomer.runtime.trace import RollTracer
from dweomer.syntax.diagnostics import Diagnostic, ScriptError

_BATCH = 250


class Job(NamedTuple):
    """Plain data, so that any executor can carry it."""

    test: int | None
    """Which test of the program; None for its scenario."""
    case: dict[str, int]
    seed: int
    runs: range
    interpret: bool


@define
class _Batch:
    tally: Tally = field(factory=Tally)
    failures: list[tuple[int, int]] = field(factory=list)
    """How many dice each used, and its run."""


def sample(
    build: Build,
    whole: Job,
    executor: Executor | None = None,
    on_progress: Callable[[int], None] = lambda _: None,
    coverage: Coverage | None = None,
) -> Tally:
    """Raises ScriptError for the first batch of runs in which any fails."""
    jobs = [whole._replace(runs=whole.runs[start : start + _BATCH]) for start in range(0, len(whole.runs), _BATCH)]
    if executor is None:
        batches: Iterator[_Batch] = (_play_batch(build, job, coverage) for job in jobs)
    else:
        batches = shared_out(executor, build, _play_batch, jobs)
    total = Tally()
    for job, batch in zip(jobs, batches, strict=True):
        if batch.failures:
            raise _explain(build, job, min(batch.failures)[1])
        total.merge(batch.tally)
        on_progress(len(job.runs))
    return total


def _scenario(program: Program, job: Job) -> Scenario:
    return program.scenario if job.test is None else program.tests[job.test]


def _swept(build: Build, job: Job) -> Swept:
    scenario = _scenario(build.program, job)
    return swept_in(case_at(build.with_bodies(), scenario, job.case) if scenario.function.sweeps else ())


def _play(machine: Machine, job: Job, swept: Swept) -> None:
    select_case(machine, job.case, swept)
    machine.discards_journal = True
    machine.start()
    machine.call((_scenario(machine.program, job).function,), [])


def _play_batch(build: Build, job: Job, coverage: Coverage | None = None) -> _Batch:
    batch = _Batch()
    ends = Counter[tuple[tuple[object, object], ...]]()
    swept = _swept(build, job)
    for run in job.runs:
        seed = f"{job.seed}/{run}"
        machine = Covering(build.with_bodies(), seed) if coverage else build.machine(seed, interpret=job.interpret)
        if isinstance(machine, Covering) and coverage:
            machine.coverage = coverage
        try:
            _play(machine, job, swept)
            ends[tuple(machine.world.reports.items())] += 1
            batch.tally.met_expect |= machine.met_expect
        except Fault as fault:
            if fault.code == DROPPED:
                batch.tally.dropped[fault.calls[0].span.start] += 1
                continue
            batch.failures.append((machine.dice.tell(), run))
            if fault.code in ("too-long", "limit"):  # each of these takes seconds
                break
    for reports, count in ends.items():
        batch.tally.add(dict(reports), count)
    return batch


def _explain(build: Build, job: Job, run: int) -> ScriptError:
    program = build.with_bodies()
    lines: list[str] = []
    machine = RollTracer(program, f"{job.seed}/{run}")
    machine.listener = lines.append
    try:
        _play(machine, job, _swept(build, job))
    except Fault as fault:
        notes = trail_notes("it fails in some of the sampled runs", "one way there", lines)
        return ScriptError([fault.diagnostic(_scenario(program, job).function.span, *notes)])
    message = "a sampled run met the limit on time or memory"  # nothing else can differ from one try to the next
    return ScriptError([Diagnostic("limit", message, _scenario(program, job).function.span)])

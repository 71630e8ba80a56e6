"""Choosing between solving and sampling, for each case of a scenario or test."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from contextlib import closing
from typing import NamedTuple

from attrs import frozen

from dweomer.checker.check import examine
from dweomer.checker.loader import Package
from dweomer.driver.build import Build
from dweomer.ir import core
from dweomer.ir.program import Program, Scenario
from dweomer.odds.budget import COARSER, EXACT_EFFORT, TOO_MANY, Budget, TooMany
from dweomer.odds.conditioning import condition_sampled
from dweomer.odds.coverage import Coverage
from dweomer.odds.exact import solve
from dweomer.odds.lowering import Graphs
from dweomer.odds.results import Odds, Tally, outcomes, summarise
from dweomer.odds.sampling import Job, sample
from dweomer.odds.workers import Solved, solved_elsewhere
from dweomer.runtime.cases import cases
from dweomer.runtime.faults import DROPPED
from dweomer.runtime.scenarios import Case, describe_case, positions_of
from dweomer.runtime.values import as_json
from dweomer.support.system import collector_paused
from dweomer.syntax.diagnostics import Diagnostic, Remark, ScriptError

DEFAULT_SAMPLES = 10_000
_CHEAP = 1 / 10
_LEAVE_OUT = "leave this case out of the `vary` values"


@frozen
class Method:
    exact_only: bool = False
    """Set to try harder to solve, and never to sample. Bounded odds are accepted."""
    samples: int | None = None
    """Set to sample without trying for exact odds."""
    fallback_samples: int = DEFAULT_SAMPLES
    seed: int = 0
    executor: Executor | None = None
    patience: float = 0
    """The cases of a sweep go to the executor only once those that are left look like taking this many seconds."""
    interpret: bool = False
    coverage: Coverage | None = None
    on_progress: Callable[[float], None] = lambda _: None
    """Told each share of one case that is done."""
    on_search: Callable[[float], None] = lambda _: None
    """Told now and then what share of its budget the solver has spent on the present case."""

    @property
    def effort(self) -> int:
        return EXACT_EFFORT if self.exact_only else 1


class Measured(NamedTuple):
    tally: Tally
    samples: int | None
    """None when exact, and 0 when bounded."""
    why_sampled: Diagnostic | None

    @collector_paused()
    def as_odds(self, program: Program, scenario: Scenario, case: Case = ()) -> Odds:
        tally = self.tally
        nodes = (*core.walk(*scenario.function.body), *program.reporters)
        written = [node.name for node in nodes if isinstance(node, core.Observe)]
        runs = tally.given.runs if tally.given and self.samples else self.samples
        observations = {name: outcomes(tally, name, runs) for name in written if name in tally.observed}
        summaries = {name: summarise(tally, name, listed, runs) for name, listed in observations.items()}
        numbers = {name: summary for name, summary in summaries.items() if summary}
        rest = float(tally.most_rest()) if self.samples == 0 else 0
        vary = {setting.name: as_json(setting.value) for setting in case}
        labels = {setting.name: setting.label for setting in case}
        return Odds(vary, observations, self.samples, self.why_sampled, rest, numbers, tally.given, labels)


def measure(
    scenario: Scenario, method: Method, solving: Callable[[Budget], Tally], sampling: Callable[[int], Tally]
) -> Measured:
    """Solve if that can be done, and else sample. Raises ScriptError."""
    why_sampled = None
    if method.samples is None:
        try:
            tally = solving(Budget(method.effort, method.on_search))
        except TooMany as excess:
            why_sampled = _blame(excess, scenario, can_try_harder=not method.exact_only)
        else:
            method.on_progress(1)
            if tally.why_bounded is None:
                return Measured(tally, None, None)
            spans = tally.why_bounded.spans or [scenario.function.span]
            return Measured(tally, 0, Diagnostic("bounded", f"no exact odds: {tally.why_bounded.reason}", spans[0]))
        if method.exact_only:
            raise ScriptError([why_sampled])
    samples = method.samples or method.fallback_samples
    tally = sampling(samples)
    if scenario.function.givens:
        condition_sampled(tally, scenario.function, samples)
    return Measured(tally, samples, why_sampled)


class Analysis:
    """Its methods raise ScriptError."""

    def __init__(self, build: Build) -> None:
        self.program = build.with_bodies()
        self.warnings = build.warnings
        self._build = build
        self._graphs = Graphs(self.program)

    @classmethod
    def of(cls, package: Package) -> "Analysis":
        """Raises CheckError."""
        return cls(Build.of(examine(package)))

    def cases(self, scenario: Scenario | None = None) -> list[Case]:
        return cases(self.program, scenario or self.program.scenario)

    def odds(self, case: Case, method: Method, solved: Solved | None = None) -> Odds:
        scenario = self.program.scenario
        return self.measure(scenario, case, method, solved).as_odds(self.program, scenario, case)

    def odds_if_cheap(self, case: Case, method: Method) -> Odds | None:
        """None if solving it would take more than a small share of the usual budget."""
        solved: Solved | None = None
        if method.samples is None:
            try:
                solved = solve(self._graphs, self.program.scenario, case, Budget(_CHEAP, method.on_search))
            except TooMany:
                return None
            except ScriptError as error:
                solved = error
        return self.odds(case, method, solved)

    def sweep(self, cases: Sequence[Case], method: Method) -> list[Odds]:
        """The odds of each. They are the same whether or not the executor shares the work."""
        found: list[Odds] = []
        start = time.monotonic()
        for done, case in enumerate(cases):
            left = cases[done:]
            to_come = (time.monotonic() - start) / done * len(left) if done else 0
            if method.executor and method.samples is None and len(left) > 1 and to_come >= method.patience:
                with closing(solved_elsewhere(method.executor, self._build, left, method.effort)) as solved:
                    return found + [self.odds(each, method, next(solved)) for each in left]
            found.append(self.odds(case, method))
        return found

    def measure(self, scenario: Scenario, case: Case, method: Method, solved: Solved | None = None) -> Measured:
        """`solved` is what a worker has found, if one has."""

        def solving(budget: Budget) -> Tally:
            if isinstance(solved, Exception):
                raise solved
            return solved or solve(self._graphs, scenario, case, budget, method.coverage)

        def sampling(samples: int) -> Tally:
            test = None if scenario is self.program.scenario else self.program.tests.index(scenario)
            job = Job(test, positions_of(case), method.seed, range(samples), method.interpret)
            return sample(
                self._build, job, method.executor, lambda runs: method.on_progress(runs / samples), method.coverage
            )

        if method.coverage:
            self.program.forget_constants()  # the functions that they call must be seen to run
        try:
            return measure(scenario, method, solving, sampling)
        except ScriptError as error:
            diagnostics = [in_case(diagnostic, case) for diagnostic in error.diagnostics]
            if case and scenario is self.program.scenario:
                diagnostics = [_or_leave_out(diagnostic) for diagnostic in diagnostics]
            raise ScriptError(diagnostics) from None


def _or_leave_out(diagnostic: Diagnostic) -> Diagnostic:
    """One case that cannot be answered stops a whole sweep, and is often only the end of a range."""
    if _LEAVE_OUT in diagnostic.hint:
        return diagnostic
    return diagnostic._replace(hint=f"{diagnostic.hint}; or {_LEAVE_OUT}" if diagnostic.hint else _LEAVE_OUT)


def in_case(diagnostic: Diagnostic, case: Case) -> Diagnostic:
    if not case:
        return diagnostic
    if diagnostic.code == DROPPED:
        diagnostic = diagnostic._replace(hint=f"loosen the condition, or {_LEAVE_OUT}")
    return diagnostic._replace(notes=(f"= when {describe_case(case)}", *diagnostic.notes))


def _blame(excess: TooMany, scenario: Scenario, *, can_try_harder: bool) -> Diagnostic:
    spans = excess.spans or [scenario.function.span]
    counts = ", ".join(f"{culprit.name} ({count:,})" for culprit, count in excess.varying.items())
    label = f"most different values: {counts}" if counts else ""
    related = (Remark(spans[0], "the work was here"),) if spans[0].line != spans[-1].line else ()
    hint = excess.hint or COARSER
    if excess.varying and hint == COARSER:
        hint = next(iter(excess.varying)).hint
    if can_try_harder and excess.reason == TOO_MANY:
        hint += "; `--exact` tries ten times as hard"
    return Diagnostic("too-many-outcomes", f"no exact odds: {excess.reason}", spans[-1], label, hint, related)

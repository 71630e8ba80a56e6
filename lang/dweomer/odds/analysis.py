"""Choosing between exact odds and sampling, for each case of a scenario or test."""

from collections.abc import Callable
from concurrent.futures import Executor
from typing import NamedTuple

from attrs import frozen

from dweomer.checker.check import examine
from dweomer.checker.loader import Package
from dweomer.driver.build import Build
from dweomer.ir import core
from dweomer.ir.program import Program, Scenario
from dweomer.odds.budget import TooMany
from dweomer.odds.coverage import Coverage
from dweomer.odds.exact import solve
from dweomer.odds.plans import Plans
from dweomer.odds.results import Odds, Outcome, Tally, outcomes
from dweomer.odds.sampling import Job, sample
from dweomer.runtime.cases import cases
from dweomer.runtime.scenarios import Case, describe_case, positions_of
from dweomer.runtime.values import as_json
from dweomer.syntax.diagnostics import Diagnostic, Remark, ScriptError

DEFAULT_SAMPLES = 10_000


@frozen
class Method:
    exact_only: bool = False
    samples: int | None = None
    """Set to sample without trying for exact odds."""
    fallback_samples: int = DEFAULT_SAMPLES
    seed: int = 0
    executor: Executor | None = None
    interpret: bool = False
    coverage: Coverage | None = None
    on_progress: Callable[[float], None] = lambda _: None
    """Told each share of one case that is done."""


class Measured(NamedTuple):
    tally: Tally
    samples: int | None
    why_sampled: Diagnostic | None


class Analysis:
    """Its methods raise ScriptError."""

    def __init__(self, build: Build) -> None:
        self.program = build.with_bodies()
        self._build, self._plans = build, Plans()

    @classmethod
    def of(cls, package: Package) -> "Analysis":
        """Raises CheckError."""
        return cls(Build.of(examine(package)))

    def cases(self, scenario: Scenario | None = None) -> list[Case]:
        return cases(self.program, scenario or self.program.scenario)

    def odds(self, case: Case, method: Method) -> Odds:
        tally, samples, why_sampled = self.measure(self.program.scenario, case, method)
        observations = observed_in(self.program, self.program.scenario, tally, samples)
        return Odds({setting.name: as_json(setting.value) for setting in case}, observations, samples, why_sampled)

    def measure(self, scenario: Scenario, case: Case, method: Method) -> Measured:
        try:
            return self._measure(scenario, case, method)
        except ScriptError as error:
            raise ScriptError([in_case(diagnostic, case) for diagnostic in error.diagnostics]) from None

    def _measure(self, scenario: Scenario, case: Case, method: Method) -> Measured:
        why_sampled = None
        if method.coverage:
            self.program.forget_constants()  # the functions that they call must be seen to run
        if method.samples is None:
            try:
                tally = solve(self.program, self._plans, scenario, case, method.coverage)
            except TooMany as excess:
                why_sampled = blame(excess, scenario)
            else:
                method.on_progress(1)
                return Measured(tally, None, None)
            if method.exact_only:
                raise ScriptError([why_sampled])
        samples = method.samples or method.fallback_samples
        test = None if scenario is self.program.scenario else self.program.tests.index(scenario)
        job = Job(test, positions_of(case), method.seed, range(samples), method.interpret)

        def on_progress(runs: int) -> None:
            method.on_progress(runs / samples)

        tally = sample(self._build, job, method.executor, on_progress, method.coverage)
        return Measured(tally, samples, why_sampled)


def observed_in(
    program: Program, scenario: Scenario, tally: Tally, samples: int | None
) -> dict[str, tuple[Outcome, ...]]:
    """In the order that they are written."""
    nodes = (*core.walk(*scenario.function.body), *program.reporters)
    written = [node.name for node in nodes if isinstance(node, core.Observe)]
    return {name: outcomes(tally.observed[name], samples) for name in written if name in tally.observed}


def in_case(diagnostic: Diagnostic, case: Case) -> Diagnostic:
    return diagnostic._replace(notes=(f"= when {describe_case(case)}", *diagnostic.notes)) if case else diagnostic


def blame(excess: TooMany, scenario: Scenario) -> Diagnostic:
    spans = excess.spans or [scenario.function.span]
    counts = ", ".join(f"`{name}` ({count:,})" for name, count in excess.varying.items())
    label = f"most different values: {counts}" if counts else ""
    related = (Remark(spans[0], "the work was here"),) if spans[0].line != spans[-1].line else ()
    hint = "observe something coarser, run fewer turns, or fix one of the rolls"
    return Diagnostic("too-many-outcomes", f"no exact odds: {excess.reason}", spans[-1], label, hint, related)

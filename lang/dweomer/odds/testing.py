"""Judging a `test` block: on every outcome where that is feasible, else on seeded samples."""

from collections import Counter
from enum import Enum, auto
from fractions import Fraction
from math import sqrt
from typing import NamedTuple

from attrs import define, field

from dweomer.ir import core
from dweomer.ir.program import Scenario
from dweomer.odds.analysis import Analysis, Measured, Method, in_case
from dweomer.odds.coverage import Coverage
from dweomer.odds.exact import approximately
from dweomer.odds.results import Claim, Tally, bounded_mean, is_sure
from dweomer.runtime.limits import MAX_INT
from dweomer.runtime.scenarios import Case
from dweomer.syntax.diagnostics import Diagnostic, ScriptError

TEST_SAMPLES = 2_000
_STANDARD_ERRORS = 4
"""How far a sampled figure may be from a true claim. The seed is fixed, so a test that passes once always does."""


@define
class Verdict:
    failures: tuple[Diagnostic, ...] = ()
    why_sampled: Diagnostic | None = None
    is_unsure: bool = False
    """Whether some claim was neither confirmed nor refuted."""
    unfollowed: Fraction = Fraction(0)
    """The most chance, in any case, of the outcomes on which a plain `expect` was not checked."""
    remarks: dict[core.Measure, str] = field(factory=dict)
    """How well each sampled or unsure claim was really checked."""

    def caveats(self) -> list[str]:
        """What a reader must know before trusting a pass."""
        lines = [f"line {line.span.line}: {remark}" for line, remark in self.remarks.items()]
        if self.unfollowed:
            lines.append(f"outcomes with a chance of {float(self.unfollowed):.1e} in all were not followed")
        return lines


class _Finding(Enum):
    HOLDS = auto()
    UNSURE = auto()
    FAILS = auto()


class _Figure(NamedTuple):
    found: Fraction
    error: Fraction
    """How far the truth may be from it."""
    finding: _Finding


def judge(analysis: Analysis, test: Scenario, coverage: Coverage | None = None, *, interpret: bool = False) -> Verdict:
    method = Method(fallback_samples=TEST_SAMPLES, interpret=interpret, coverage=coverage)
    nodes = (*core.walk(*test.function.body), *analysis.program.reporters)
    lines = {(node.span.source.path, node.span.start): node for node in nodes if isinstance(node, core.Measure)}
    verdict = Verdict()
    has_checked = False
    try:
        for case in analysis.cases(test):
            measured = analysis.measure(test, case, method)
            tally = measured.tally
            has_checked |= tally.met_expect or bool(tally.claimed)
            if measured.samples:
                verdict.why_sampled = verdict.why_sampled or measured.why_sampled
            elif tally.met_expect and tally.is_cut:
                verdict.unfollowed = max(verdict.unfollowed, tally.unfollowed)
            for claim in sorted(tally.claimed):
                _judge_claim(verdict, lines[claim.path, claim.offset], claim, measured, case)
            if verdict.failures:
                return verdict
    except ScriptError as error:
        verdict.failures = error.diagnostics
        return verdict
    if not has_checked:
        hint = "is it in a loop over nothing, or a branch never taken?"
        message = "this test never comes to an `expect`"
        verdict.failures = (Diagnostic("no-expectation", message, test.function.span, hint=hint),)
    return verdict


def _judge_claim(verdict: Verdict, line: core.Measure, claim: Claim, measured: Measured, case: Case) -> None:
    """A claim is about the outcomes that reach it."""
    weights = measured.tally.claimed[claim]
    found, error, finding = _sampled(line, claim, weights) if measured.samples else _solved(line, claim, measured.tally)
    shown = approximately if line.statistic == "odds" else _number
    if finding is _Finding.FAILS:
        verb = "odds are" if line.statistic == "odds" else "mean is"
        message = f"the {verb} {shown(found)}, not {shown(Fraction(claim.target))}"
        notes = (f"= in {weights.total():,} sampled runs",) if measured.samples else ()
        verdict.failures += (in_case(Diagnostic("expectation", message, line.span, notes=notes), case),)
        return
    roughly = "{:.2%}" if line.statistic == "odds" else "{:.6g}"
    if measured.samples:
        used = roughly.format(float(claim.tolerance + error))
        remark = f"found {roughly.format(float(found))}, and really checked it only to within {used}"
    elif finding is _Finding.UNSURE:
        remark = f"found {roughly.format(float(found))}, but outcomes that are too rare to follow could move it"
    else:
        return
    if finding is _Finding.UNSURE or line not in verdict.remarks:
        verdict.remarks[line] = remark
    verdict.is_unsure |= finding is _Finding.UNSURE


def _solved(line: core.Measure, claim: Claim, tally: Tally) -> _Figure:
    is_chance = line.statistic == "odds"
    found, error = bounded_mean(tally, claim, tally.claimed[claim], 1 if is_chance else MAX_INT)
    distance = abs(found - claim.target)
    if distance > claim.tolerance + error:
        return _Figure(found, error, _Finding.FAILS)
    is_settled = distance + error <= claim.tolerance or is_sure(Fraction(1) if is_chance else found, error)
    return _Figure(found, error, _Finding.HOLDS if is_settled else _Finding.UNSURE)


def _sampled(line: core.Measure, claim: Claim, weights: Counter[Fraction]) -> _Figure:
    runs = weights.total()
    found = Fraction(sum(value * count for value, count in weights.items())) / runs
    spread = sum((value - found) ** 2 * count for value, count in weights.items()) / Fraction(runs)
    variance = abs(claim.target * (1 - claim.target)) if line.statistic == "odds" else spread
    error = Fraction(_STANDARD_ERRORS * sqrt(variance / runs))
    distance = abs(found - claim.target)
    if distance > claim.tolerance + error:
        return _Figure(found, error, _Finding.FAILS)
    asks_too_much = claim.tolerance and max(error, distance) > claim.tolerance
    return _Figure(found, error, _Finding.UNSURE if asks_too_much else _Finding.HOLDS)


def _number(value: Fraction) -> str:
    if value.denominator == 1:
        return str(value)
    return f"{value} ({float(value):.6g})" if value.denominator < 10**9 else f"about {float(value):.6g}"

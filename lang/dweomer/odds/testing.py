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
from dweomer.odds.spread import Spread
from dweomer.runtime.limits import MAX_INT
from dweomer.runtime.scenarios import Case
from dweomer.syntax.diagnostics import Diagnostic, ScriptError

TEST_SAMPLES = 2_000
_STANDARD_ERRORS = 4
"""How far a sampled figure may be from a true claim. The seed is fixed, so a test that passes once always does."""
_DEVIATION_ERROR = Fraction(1, 10**9)
"""As a share of itself. A deviation is a square root, and so is not exact even when the odds are."""
_MOST_UNLISTED = Fraction(1, 10**8)
"""If more of a number's outcomes than this are not listed, its spread cannot be told."""


@define
class Verdict:
    failures: tuple[Diagnostic, ...] = ()
    why_sampled: Diagnostic | None = None
    is_unsure: bool = False
    """Whether some claim was neither confirmed nor refuted."""
    unfollowed: Fraction = Fraction(0)
    """The most chance, in any case, of the outcomes on which a plain `expect` was not checked."""
    fewest_runs: int = TEST_SAMPLES
    """How many sampled runs met `given`, in the case where the fewest did."""
    remarks: dict[core.Measure, str] = field(factory=dict)
    """How well each sampled or unsure claim was really checked."""

    def caveats(self) -> list[str]:
        """What a reader must know before trusting a pass."""
        lines = [f"line {line.span.line}: {remark}" for line, remark in self.remarks.items()]
        if self.fewest_runs < TEST_SAMPLES:
            lines.append(f"only {self.fewest_runs:,} of the sampled runs met `given`")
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
                verdict.fewest_runs = min(verdict.fewest_runs, measured.samples - tally.dropped.total())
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
        verb = "odds are" if line.statistic == "odds" else f"{line.statistic} is"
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
    if line.statistic not in ("odds", "mean"):
        found, error = _solved_spread(line.statistic, claim, tally, found, error)
    distance = abs(found - claim.target)
    if distance > claim.tolerance + error:
        return _Figure(found, error, _Finding.FAILS)
    is_settled = distance + error <= claim.tolerance or is_sure(Fraction(1) if is_chance else found, error)
    return _Figure(found, error, _Finding.HOLDS if is_settled else _Finding.UNSURE)


def _solved_spread(
    statistic: str, claim: Claim, tally: Tally, mean: Fraction, margin: Fraction
) -> tuple[Fraction, Fraction]:
    """The figure, and how far the truth may be from it."""
    weights = tally.claimed[claim]
    rest = tally.rest(claim)
    if rest >= _MOST_UNLISTED * Fraction(weights.total(), tally.denominators[claim]):
        return mean, Fraction(MAX_INT)
    spread = Spread(dict(weights.items()), tally.denominators[claim], tally.tails.get(claim, ()), rest)
    if statistic != "deviation":
        return spread.percentile(_share(statistic)), Fraction(0)
    found = Fraction(spread.deviation(mean))
    return found, found * _DEVIATION_ERROR if is_sure(mean, margin) else Fraction(MAX_INT)


def _sampled_spread(statistic: str, weights: Counter[Fraction], mean: Fraction) -> tuple[Fraction, Fraction]:
    """The figure, and how far the truth may be from it."""
    runs = weights.total()
    spread = Spread(dict(weights.items()), runs)
    if statistic == "deviation":
        deviation = spread.deviation(mean)
        error_of_variance = _STANDARD_ERRORS * sqrt(max(spread.moment(mean, 4) - deviation**4, 0) / runs)
        error_of_variance += (_STANDARD_ERRORS * deviation) ** 2 / runs  # from the error of the mean
        return Fraction(deviation), Fraction(deviation and error_of_variance / deviation / 2)
    share = _share(statistic)
    leeway = Fraction(_STANDARD_ERRORS * sqrt(share * (1 - share) / runs))
    low, found, high = (spread.percentile(share + sign * leeway) for sign in (-1, 0, 1))
    return found, max(found - low, high - found)


def _share(statistic: str) -> Fraction:
    """Of `median`, or of `percentile 95`."""
    return Fraction(1, 2) if statistic == "median" else Fraction(int(statistic.split()[1]), 100)


def _sampled(line: core.Measure, claim: Claim, weights: Counter[Fraction]) -> _Figure:
    runs = weights.total()
    found = Fraction(sum(value * count for value, count in weights.items())) / runs
    spread = sum((value - found) ** 2 * count for value, count in weights.items()) / Fraction(runs)
    variance = abs(claim.target * (1 - claim.target)) if line.statistic == "odds" else spread
    error = Fraction(_STANDARD_ERRORS * sqrt(variance / runs))
    if line.statistic not in ("odds", "mean"):
        found, error = _sampled_spread(line.statistic, weights, found)
    distance = abs(found - claim.target)
    if distance > claim.tolerance + error:
        return _Figure(found, error, _Finding.FAILS)
    asks_too_much = claim.tolerance and max(error, distance) > claim.tolerance
    return _Figure(found, error, _Finding.UNSURE if asks_too_much else _Finding.HOLDS)


def _number(value: Fraction) -> str:
    if value.denominator == 1:
        return str(value)
    return f"{value} ({float(value):.6g})" if value.denominator < 10**9 else f"about {float(value):.6g}"

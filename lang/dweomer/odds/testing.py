"""Judging a `test` block: on every outcome where that is feasible, else on seeded samples."""

from collections import Counter
from fractions import Fraction
from math import sqrt

from attrs import frozen

from dweomer.ir import core
from dweomer.ir.program import Scenario
from dweomer.odds.analysis import Analysis, Measured, Method, in_case
from dweomer.odds.coverage import Coverage
from dweomer.odds.exact import approximately
from dweomer.odds.results import Claim
from dweomer.syntax.diagnostics import Diagnostic, ScriptError

TEST_SAMPLES = 2_000
_STANDARD_ERRORS = 4
"""How far a sampled figure may be from a true claim. The seed is fixed, so a test that passes once always does."""


@frozen
class Verdict:
    failures: tuple[Diagnostic, ...]
    why_sampled: Diagnostic | None = None


def judge(analysis: Analysis, test: Scenario, coverage: Coverage | None = None, *, interpret: bool = False) -> Verdict:
    method = Method(fallback_samples=TEST_SAMPLES, interpret=interpret, coverage=coverage)
    why_sampled, has_checked = None, False
    try:
        for case in analysis.cases(test):
            measured = analysis.measure(test, case, method)
            why_sampled = why_sampled or measured.why_sampled
            has_checked |= measured.tally.met_expect or bool(measured.tally.claimed)
            if broken := _broken_claims(analysis, test, measured):
                return Verdict(tuple(in_case(diagnostic, case) for diagnostic in broken), why_sampled)
    except ScriptError as error:
        return Verdict(error.diagnostics, why_sampled)
    if not has_checked:
        message, hint = "this test never comes to an `expect`", "is it in a loop over nothing, or a branch never taken?"
        return Verdict((Diagnostic("no-expectation", message, test.function.span, hint=hint),), why_sampled)
    return Verdict((), why_sampled)


def _broken_claims(analysis: Analysis, test: Scenario, measured: Measured) -> list[Diagnostic]:
    nodes = (*core.walk(*test.function.body), *analysis.program.reporters)
    lines = {(node.span.source.path, node.span.start): node for node in nodes if isinstance(node, core.Measure)}
    verdicts = (
        _complaint(lines[claim.path, claim.offset], claim, weights, measured.samples)
        for claim, weights in sorted(measured.tally.claimed.items())
    )
    return [diagnostic for diagnostic in verdicts if diagnostic]


def _complaint(line: core.Measure, claim: Claim, weights: Counter[Fraction], samples: int | None) -> Diagnostic | None:
    """A claim is about the outcomes that reach it."""
    reached = sum(weights.values())
    found = Fraction(sum(value * weight for value, weight in weights.items())) / reached
    allowance = Fraction(claim.tolerance)
    if samples:
        spread = sum((value - found) ** 2 * weight for value, weight in weights.items()) / Fraction(reached)
        variance = abs(claim.target * (1 - claim.target)) if line.statistic == "odds" else spread
        allowance += Fraction(_STANDARD_ERRORS * sqrt(variance / reached))
    if abs(found - claim.target) <= allowance:
        return None
    shown = approximately if line.statistic == "odds" else _number
    verb = "odds are" if line.statistic == "odds" else "mean is"
    message = f"the {verb} {shown(found)}, not {shown(Fraction(claim.target))}"
    notes = (f"= in {reached:,} sampled runs",) if samples else ()
    return Diagnostic("expectation", message, line.span, notes=notes)


def _number(value: Fraction) -> str:
    if value.denominator == 1:
        return str(value)
    return f"{value} ({float(value):.6g})" if value.denominator < 10**9 else f"about {float(value):.6g}"

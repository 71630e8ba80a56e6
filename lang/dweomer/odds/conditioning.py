"""`given`: odds among only the runs that meet a condition.

A run whose `given` is false ends in a fault of its own, so the solver weighs those runs as it does any failure.
"""

from collections import Counter
from collections.abc import Mapping
from fractions import Fraction
from typing import TypeVar

from dweomer.ir.callables import Function
from dweomer.odds.results import Given, Tally, around, wilson
from dweomer.runtime.faults import DROPPED
from dweomer.syntax.diagnostics import Diagnostic, ScriptError

T = TypeVar("T")


def condition_solved(tally: Tally, dropped: Fraction) -> None:
    """Divides every chance by `1 - dropped`, which is the most that the chance of the condition can be.

    So each is still a lower bound, and what they fall short of 1 by still bounds the error of them all.
    """
    most = 1 - dropped
    least = most - tally.unfollowed
    tally.given = Given(least, around(float(least), float(tally.unfollowed)))
    for name in tally.denominators:
        tally.denominators[name] *= most.numerator
        # Until now the dropped runs have counted as unknown, since they did not come to the report.
        if unknown := (tally.unknown.pop(name, Fraction(0)) - dropped) / most:
            tally.unknown[name] = unknown
    for name, tails in tally.tails.items():
        tally.tails[name] = [(tail, chance / most) for tail, chance in tails]
    tally.observed = {name: _times(weights, most.denominator) for name, weights in tally.observed.items()}
    tally.claimed = {claim: _times(weights, most.denominator) for claim, weights in tally.claimed.items()}
    tally.unfollowed /= most


def _times(weights: Counter[T], factor: int) -> Counter[T]:
    return Counter({value: weight * factor for value, weight in weights.items()})


def condition_sampled(tally: Tally, function: Function, samples: int) -> None:
    """Raises ScriptError if every run was dropped."""
    runs = samples - tally.dropped.total()
    if not runs:
        hint = "make the condition likelier, or take more samples"
        raise _error(f"this `given` held in none of {samples:,} sampled runs", hint, function, tally.dropped)
    share = Fraction(runs, samples)
    tally.given = Given(share, wilson(share, samples), runs)


def never_holds(function: Function, dropped: Mapping[int, int], doubt: Fraction) -> ScriptError:
    """`doubt` is the chance of the runs that were not followed."""
    message = "this `given` never holds" + (f", or has a chance below {2 * float(doubt):.0e}" if doubt else "")
    return _error(message, "no outcome is left to report; loosen the condition, or remove the line", function, dropped)


def _error(message: str, hint: str, function: Function, dropped: Mapping[int, int]) -> ScriptError:
    """Blames the last line that dropped a run, since it dropped all that the others had left."""
    span = next(span for span in function.givens if span.start == max(dropped))
    return ScriptError([Diagnostic(DROPPED, message, span, hint=hint)])

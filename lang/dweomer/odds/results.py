"""Odds as plain data."""

import json
from collections import Counter
from collections.abc import Hashable
from fractions import Fraction
from math import sqrt
from typing import Any, NamedTuple

from attrs import define, field, frozen

from dweomer.ir import core
from dweomer.ir.types import EnumMember
from dweomer.runtime.values import Cells, Value, as_json, describe
from dweomer.syntax.diagnostics import Diagnostic

_Z_95 = 1.959964


class Observed(NamedTuple):
    """A value in a form that can cross between processes, and that sorts as a reader would expect."""

    rank: int
    number: Fraction
    label: str
    json: str

    @classmethod
    def of(cls, value: Value) -> "Observed":
        data, label = json.dumps(as_json(value)), value if isinstance(value, str) else describe(value)
        if type(value) in (int, Fraction):
            return cls(0, Fraction(value), label, data)
        if isinstance(value, EnumMember):
            return cls(1, Fraction(list(value.enum.members).index(value.name)), label, data)
        return cls(3 if value is None else 2, Fraction(value is False), label, data)

    @property
    def is_number(self) -> bool:
        return self.rank == 0


NOT_OBSERVED = Observed(4, Fraction(0), "(not observed)", "null")


class Claim(NamedTuple):
    """One `expect ... with`, on one of the times that it is reached."""

    path: str
    offset: int
    occurrence: int
    target: Fraction
    tolerance: Fraction


@define
class Tally:
    """Weights by observation and by claim: chances when exact, and counts when sampled."""

    observed: dict[str, Counter[Observed]] = field(factory=dict)
    claimed: dict[Claim, Counter[Fraction]] = field(factory=dict)
    met_expect: bool = False
    """Whether any outcome came to a plain `expect`."""

    def add(self, reports: Cells, weight: int) -> None:
        for key, report in reports.items():
            if isinstance(key, core.Measure):
                for occurrence, (value, target, tolerance) in enumerate(report):
                    claim = Claim(key.span.source.path, key.span.start, occurrence, target, tolerance)
                    self.claimed.setdefault(claim, Counter())[Fraction(value)] += weight
            else:
                self.observed.setdefault(key, Counter())[Observed.of(report[0])] += weight

    def merge(self, other: "Tally", scale: Fraction | int = 1) -> None:
        _merge(self.observed, other.observed, scale)
        _merge(self.claimed, other.claimed, scale)
        self.met_expect |= other.met_expect


def _merge(mine: dict[Value, Counter[Value]], theirs: dict[Value, Counter[Value]], scale: Value) -> None:
    for key, counts in theirs.items():
        mine.setdefault(key, Counter()).update({value: weight * scale for value, weight in counts.items()})


@frozen
class Outcome:
    """One value of an observation."""

    observed: Observed = field(repr=False)
    p: Fraction
    interval: tuple[float, float] | None = None
    """When sampled, the 95% Wilson interval."""

    @property
    def value(self) -> Any:
        """As in the JSON output: a kind or an enum member is its name."""
        return json.loads(self.observed.json)


@frozen
class Summary:
    mean: Fraction
    low: Fraction
    high: Fraction
    margin: float | None = None
    """When sampled, half the width of the mean's 95% interval."""


@frozen
class Odds:
    """The odds of one case of a scenario."""

    vary: dict[str, object]
    observations: dict[str, tuple[Outcome, ...]]
    samples: int | None = None
    """None when the odds are exact."""
    why_sampled: Diagnostic | None = None

    @property
    def method(self) -> str:
        return "exact" if self.samples is None else "sampled"

    def chances(self, name: str | None = None) -> dict[object, Fraction]:
        """Of each value of an observation; by default, of the first."""
        found = self.observations[name or next(iter(self.observations))]
        return {each.observed.label if isinstance(each.value, list | dict) else each.value: each.p for each in found}

    def summary(self, name: str | None = None) -> Summary | None:
        """The mean and range of an observation whose values are all numbers."""
        outcomes = self.observations[name or next(iter(self.observations))]
        if not all(outcome.observed.is_number for outcome in outcomes):
            return None
        mean = Fraction(sum(outcome.observed.number * outcome.p for outcome in outcomes))
        margin = None
        if self.samples:
            variance = sum((outcome.observed.number - mean) ** 2 * outcome.p for outcome in outcomes)
            margin = _Z_95 * sqrt(variance / max(self.samples - 1, 1))
        return Summary(mean, outcomes[0].observed.number, outcomes[-1].observed.number, margin)


def outcomes(weights: Counter[Observed], samples: int | None) -> tuple[Outcome, ...]:
    chances: dict[Hashable, Fraction] = {value: Fraction(weight, samples or 1) for value, weight in weights.items()}
    if missing := 1 - sum(chances.values()):
        chances[NOT_OBSERVED] = Fraction(missing)
    values = sorted([*weights, *([NOT_OBSERVED] if missing else [])])
    return tuple(
        Outcome(value, chances[value], wilson(chances[value], samples) if samples else None) for value in values
    )


def wilson(share: Fraction, samples: int) -> tuple[float, float]:
    spread = _Z_95**2 / samples
    centre = (float(share) + spread / 2) / (1 + spread)
    half = _Z_95 * sqrt(float(share * (1 - share)) / samples + spread / (4 * samples)) / (1 + spread)
    return max(0.0, centre - half), min(1.0, centre + half)

"""Odds as plain data."""

import json
import math
from collections import Counter
from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import Any, NamedTuple

from attrs import define, evolve, field, frozen

from dweomer.ir import core
from dweomer.ir.types import EnumMember
from dweomer.odds.budget import TooMany
from dweomer.odds.spread import Spread
from dweomer.odds.tails import Tail, finite
from dweomer.runtime.arithmetic import Number
from dweomer.runtime.limits import MAX_INT
from dweomer.runtime.values import Cells, Value, as_json, describe
from dweomer.syntax.diagnostics import Diagnostic

PERCENTILES = 5, 25, 75, 95
_Z_95 = 1.959964
_LONGEST_SHOWN_BITS = 256
"""A longer fraction is no use to read, and Python refuses to print one of over 4,300 digits."""
_SURE = 1e-9
"""A bounded mean is sure when its margin is within this share of itself."""
_FLOAT_ERROR = 2**-50


class Observed(NamedTuple):
    """A value in a form that can cross between processes, and that sorts as a reader would expect."""

    rank: int
    number: Number
    label: str
    json: str

    @classmethod
    def of(cls, value: Value) -> "Observed":
        if type(value) is int:
            return cls(0, value, str(value), str(value))
        data = json.dumps(as_json(value))
        label = value if isinstance(value, str) else describe(value)
        if type(value) is Fraction:
            return cls(0, value, label, data)
        if isinstance(value, EnumMember):
            return cls(1, list(value.enum.members).index(value.name), label, data)
        return cls(3 if value is None else 2, int(value is False), label, data)

    @property
    def is_number(self) -> bool:
        return self.rank == 0


NOT_OBSERVED = Observed(4, 0, "(not observed)", "null")


class Claim(NamedTuple):
    """One `expect ... with`, on one of the times that it is reached."""

    path: str
    offset: int
    occurrence: int
    target: Fraction
    tolerance: Fraction


def claims_in(line: core.Measure, report: Value) -> Iterator[tuple[Claim, Value]]:
    for occurrence, (value, target, tolerance) in enumerate(report):
        yield Claim(line.span.source.path, line.span.start, occurrence, target, tolerance), value


@frozen
class Given:
    """The chance that a scenario's `given` lines all hold."""

    p: Fraction = field(repr=lambda p: _shown(p))
    interval: tuple[float, float] | None = None
    """As for an Outcome."""
    runs: int | None = None
    """When sampled, how many runs met them."""


@define
class Tally:
    """Whole-number weights, by observation and by claim. When sampled, they are counts of runs."""

    observed: dict[str, Counter[Observed]] = field(factory=dict)
    claimed: dict[Claim, Counter[Fraction]] = field(factory=dict)
    met_expect: bool = False
    """Whether any outcome came to a plain `expect`."""

    given: Given | None = None
    """If this is set, all else is among the outcomes that meet it."""

    # Only when it is sampled:
    dropped: Counter[int] = field(factory=Counter)
    """How many runs each `given` line dropped, by the offset of the line."""

    # Only when it is solved:
    denominators: dict[str | Claim, int] = field(factory=dict)

    # Only when it is bounded:
    why_bounded: TooMany | None = None
    is_cut: bool = False
    """Whether some outcomes were left out, besides what was lost in rounding."""
    unfollowed: Fraction = Fraction(0)
    """The chance of the runs that were not followed to the end of the scenario."""
    unknown: dict[str | Claim, Fraction] = field(factory=dict)
    """The chance that nothing is known of the value."""
    tails: dict[str | Claim, list[tuple[Tail, Fraction]]] = field(factory=dict)
    """The numbers that are too rare to list, with their chances."""

    def add(self, reports: Cells, weight: int) -> None:
        for key, report in reports.items():
            if isinstance(key, core.Measure):
                for claim, value in claims_in(key, report):
                    self.claimed.setdefault(claim, Counter())[Fraction(value)] += weight
            else:
                self.observed.setdefault(key, Counter())[Observed.of(report[0])] += weight

    def merge(self, other: "Tally") -> None:
        for name, counts in other.observed.items():
            self.observed.setdefault(name, Counter()).update(counts)
        for claim, readings in other.claimed.items():
            self.claimed.setdefault(claim, Counter()).update(readings)
        self.met_expect |= other.met_expect
        self.dropped.update(other.dropped)

    @classmethod
    def of_parts(cls, parts: "list[Tally]") -> "Tally":
        """From solved tallies of one scenario, each with some of its reports."""
        whole = cls()
        for part in parts:
            whole.observed |= part.observed
            whole.claimed |= part.claimed
            whole.denominators |= part.denominators
            for name in part.denominators:  # a report that every part makes is taken from the last
                whole.unknown[name] = part.unknown.get(name, Fraction(0))
                whole.tails[name] = part.tails.get(name, [])
            whole.met_expect |= part.met_expect
            whole.given = part.given
            whole.is_cut |= part.is_cut
            whole.why_bounded = whole.why_bounded or part.why_bounded
            whole.unfollowed = max(whole.unfollowed, part.unfollowed)
        return whole

    def rest(self, name: str | Claim) -> Fraction:
        """The chance of all that is not listed for it."""
        return self.unknown.get(name, Fraction(0)) + sum(chance for _, chance in self.tails.get(name, ()))

    def most_rest(self) -> Fraction:
        return max([self.unfollowed, *map(self.rest, self.observed)])


def _shown(value: object) -> str:
    if isinstance(value, Fraction) and max(abs(value.numerator), value.denominator).bit_length() > _LONGEST_SHOWN_BITS:
        return f"<a long fraction, about {float(value)!r}>"
    return repr(value)


@frozen(repr=False)
class Outcome:
    """One value of an observation."""

    observed: Observed
    p: Fraction
    interval: tuple[float, float] | None = None
    """When bounded, it is certain to hold the true chance. When sampled, it is the 95% Wilson interval."""

    @property
    def value(self) -> Any:
        """As in the JSON output: a kind or an enum member is its name."""
        observed = self.observed
        return observed.number if observed.is_number and type(observed.number) is int else json.loads(observed.json)

    def __repr__(self) -> str:
        return f"Outcome(value={self.value!r}, p={_shown(self.p)}, interval={self.interval!r})"


@frozen
class Summary:
    """Of an observation whose values are all numbers."""

    mean: Fraction = field(repr=_shown)
    low: Fraction | None
    high: Fraction | None
    """None where the range is open. When sampled, the two are only the least and the greatest that were seen."""
    margin: float | None = None
    """When bounded, the most that the mean can be off. When sampled, half the width of its 95% interval."""
    unsure: bool = False
    """Whether the outcomes that were not followed could move a bounded mean noticeably."""
    deviation: float = 0
    """The standard deviation."""
    median: Fraction = Fraction(0)
    percentiles: dict[int, Fraction] = field(factory=dict, hash=False)
    """For each of PERCENTILES, the least value with at least that share at or below it."""


@frozen
class Odds:
    """The odds of one case of a scenario."""

    vary: dict[str, object]
    observations: dict[str, tuple[Outcome, ...]]
    samples: int | None = None
    """None when the odds are exact, and 0 when they are bounded."""
    why_sampled: Diagnostic | None = field(default=None, eq=str)
    """Why they are not exact."""
    rest: float = 0
    """When bounded, the most chance that the list of any observation leaves out."""
    summaries: dict[str, Summary] = field(factory=dict, repr=False)
    given: Given | None = None
    """Set if the scenario has a `given`. All the other odds are then among the outcomes that meet it."""
    labels: dict[str, str] = field(factory=dict, repr=False)
    """The values of `vary`, as a heading shows them."""

    @property
    def method(self) -> str:
        return "exact" if self.samples is None else "sampled" if self.samples else "bounded"

    @property
    def runs(self) -> int | None:
        """As `samples`, but without those that a `given` dropped."""
        return self.given.runs if self.given and self.samples else self.samples

    def chances(self, name: str | None = None) -> dict[object, Fraction]:
        """Of each value of an observation; by default, of the first."""
        found = self.observations[name or next(iter(self.observations))]
        keys = [each.observed.label if isinstance(each.value, list | dict) else each.value for each in found]
        times = Counter(keys)
        return {key if times[key] == 1 else _exact_key(each): each.p for key, each in zip(keys, found, strict=True)}

    def summary(self, name: str | None = None) -> Summary | None:
        """The mean, range and spread of an observation. None unless its values are all numbers."""
        name = name or next(iter(self.observations))
        if name not in self.observations:
            raise KeyError(name)
        return self.summaries.get(name)


def _exact_key(outcome: Outcome) -> object:
    """For values that are one in JSON: two Ratios that round to one float, or `none` and what was not observed."""
    if outcome.observed.is_number:
        return outcome.observed.number
    return outcome.observed.label if outcome.observed == NOT_OBSERVED else outcome.value


def outcomes(tally: Tally, name: str, samples: int | None) -> tuple[Outcome, ...]:
    weights = dict(sorted(tally.observed[name].items()))
    total = samples or tally.denominators[name]
    rest = tally.rest(name)
    if missing := total - sum(weights.values()) - int(rest * total):
        weights[NOT_OBSERVED] = missing
    chances = [(value, Fraction(weight, total)) for value, weight in weights.items() if weight]
    if samples is None:
        return tuple([Outcome(value, chance) for value, chance in chances])
    if samples:
        return tuple([Outcome(value, chance, wilson(chance, samples)) for value, chance in chances])
    slack = float(rest)
    return tuple([Outcome(value, chance, around(weights[value] / total, slack)) for value, chance in chances])


def around(least: float, slack: float) -> tuple[float, float]:
    """Widened to cover the rounding of each float."""
    return least * (1 - _FLOAT_ERROR), min((least + slack) * (1 + _FLOAT_ERROR), 1.0)


def bounded_mean(
    tally: Tally, name: str | Claim, weights: Mapping[Any, int], greatest: int = MAX_INT
) -> tuple[Fraction, Fraction]:
    """Among the outcomes that give it a value: the mean, and the most that it can be off.

    A run that was not followed could have given any value up to the `greatest`, of either sign.
    """
    total = tally.denominators[name]
    tails = tally.tails.get(name, [])
    reached = Fraction(sum(weights.values()), total) + sum(chance for _, chance in tails)
    if not reached:
        return Fraction(0), Fraction(greatest)
    moment = Fraction(sum([value * weight for value, weight in weights.items()]), total)
    mean = (moment + sum(tail.mean * chance for tail, chance in tails)) / reached
    widest = max([greatest, *(abs(value) for value in weights)]) + abs(mean)
    doubt = sum(tail.error * chance for tail, chance in tails)
    return mean, (tally.unknown.get(name, 0) * widest + doubt) / reached


def is_sure(mean: Fraction, margin: Fraction) -> bool:
    return margin <= _SURE * max(abs(float(mean)), _SURE)


def summarise(tally: Tally, name: str, listed: tuple[Outcome, ...], runs: int | None) -> Summary | None:
    if not listed or not listed[-1].observed.is_number or not all(each.is_number for each in tally.observed[name]):
        return None
    weights = {value.number: weight for value, weight in tally.observed[name].items()}
    total = runs or tally.denominators[name]
    spread = Spread(weights, total, tally.tails.get(name, ()), tally.rest(name))
    if runs == 0:
        summary = _bounded_summary(tally, name, weights)
    else:
        mean = Fraction(sum([value * weight for value, weight in weights.items()]), total)
        summary = Summary(mean, Fraction(listed[0].observed.number), Fraction(listed[-1].observed.number))
    deviation = spread.deviation(summary.mean)
    return evolve(
        summary,
        margin=_Z_95 * deviation / math.sqrt(max(runs - 1, 1)) if runs else summary.margin,
        deviation=deviation,
        median=spread.percentile(Fraction(1, 2)),
        percentiles={rank: spread.percentile(Fraction(rank, 100)) for rank in PERCENTILES},
    )


def summary_of(listed: tuple[Outcome, ...], runs: int | None) -> Summary | None:
    """For exact or sampled outcomes that came from no tally."""
    total = runs or math.lcm(*(outcome.p.denominator for outcome in listed))
    weights = Counter({outcome.observed: int(outcome.p * total) for outcome in listed})
    return summarise(Tally({"": weights}, denominators={"": total}), "", listed, runs)


def _bounded_summary(tally: Tally, name: str, weights: Mapping[Number, int]) -> Summary:
    mean, margin = bounded_mean(tally, name, weights)
    tails = [tail for tail, _ in tally.tails.get(name, ())]
    # Where runs were cut, values whose chances dwindle to the size of what was cut are taken to go on.
    dwindled = tally.unknown.get(name, 0) * tally.denominators[name] * 2**20 if tally.is_cut else 0
    lowest = min(weights)
    highest = max(weights)
    low = finite(min([lowest, *(tail.low for tail in tails)]))
    high = finite(max([highest, *(tail.high for tail in tails)]))
    if not tails:
        low = None if weights[lowest] < dwindled else low
        high = None if weights[highest] < dwindled else high
    return Summary(mean, low, high, float(margin + abs(mean) * _FLOAT_ERROR), not is_sure(mean, margin))


def wilson(share: Fraction, samples: int) -> tuple[float, float]:
    spread = _Z_95**2 / samples
    centre = (float(share) + spread / 2) / (1 + spread)
    half = _Z_95 * math.sqrt(float(share * (1 - share)) / samples + spread / (4 * samples)) / (1 + spread)
    return max(0.0, centre - half), min(1.0, centre + half)

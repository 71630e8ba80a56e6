"""One figure for each case: the mean of a number, or the chance of `true`. Summaries, plots and goals use these."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from dweomer.odds.figures import Band, chance_of, detail, percent
from dweomer.odds.results import NOT_OBSERVED, Observed, Odds, around, wilson

_TRUE = Observed.of(True)
_BOOLS = {_TRUE, Observed.of(False), NOT_OBSERVED}
_EMPTY = '""'
MOST_VALUES = 8
"""An observation that is neither a number nor a Bool gets a figure for each of its values, if it has no more."""


class Reading(NamedTuple):
    """What a figure comes to in one case. Unless it is exact, the truth lies from `low` to `high`."""

    value: Fraction
    low: float
    high: float
    text: str


class Figure(NamedTuple):
    name: str
    """Of the observation."""
    value: Observed | None
    """The value whose chance it is. None for the mean."""

    @property
    def is_chance(self) -> bool:
        return self.value is not None

    @property
    def heading(self) -> str:
        return self.name if self.value is None or self.value == _TRUE else f"{self.name} = {self.value.label or _EMPTY}"

    @property
    def title(self) -> str:
        return f"{'chance' if self.is_chance else 'mean'} of {self.heading}"

    def read(self, odds: Odds) -> Reading | None:
        """None for a mean, if some outcome of this case is no number."""
        if self.value is not None:
            chance = chance_of(odds, self.name, Band("", [self.value]))
            low, high = wilson(chance, odds.runs) if odds.runs else around(float(chance), odds.rest)
            margin = detail(chance, odds.runs) if odds.runs else ""
            return Reading(chance, low, high, f"{self.shown(chance)} {margin}".rstrip())
        summary = odds.summaries.get(self.name)
        if summary is None:
            return None
        error = 0 if summary.unsure else summary.margin or 0
        remark = f"+/-{error:.3f}" if odds.runs else "(unsure)" if summary.unsure else ""
        mean = summary.mean
        return Reading(mean, float(mean) - error, float(mean) + error, f"{self.shown(mean)} {remark}".rstrip())

    def shown(self, value: Fraction) -> str:
        if self.is_chance:
            return percent(value) if value else "0%"
        return f"{float(value):.3f}" if abs(value) >= Fraction(1, 100) or not value else f"{float(value):.3g}"


def figures_of(cases: Sequence[Odds]) -> list[Figure]:
    figures = []
    for name in dict.fromkeys(name for odds in cases for name in odds.observations):
        if any(name in odds.summaries for odds in cases):
            figures.append(Figure(name, None))
            continue
        values = {outcome.observed for odds in cases for outcome in odds.observations.get(name, ())}
        if values <= _BOOLS:
            figures.append(Figure(name, _TRUE))
        elif len(values) <= MOST_VALUES:
            figures += [Figure(name, value) for value in sorted(values)]
    return figures

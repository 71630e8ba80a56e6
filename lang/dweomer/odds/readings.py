"""One figure for each case: the mean of a number, or the chance of `true`. Summaries, plots and goals use these."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from dweomer.odds.figures import Band, chance_of, decimal, detail, percent
from dweomer.odds.results import NOT_OBSERVED, Observed, Odds, around, wilson

_TRUE = Observed.of(True)
_BOOLS = {_TRUE, Observed.of(False), NOT_OBSERVED}
_EMPTY = '""'
_RARE = Fraction(1, 1000)
_RAREST_SHOWN = Fraction(1, 10**9)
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
        remark = f"+/-{decimal(error)}" if odds.runs else "(unsure)" if summary.unsure else ""
        mean = summary.mean
        return Reading(mean, float(mean) - error, float(mean) + error, f"{self.shown(mean)} {remark}".rstrip())

    def shown(self, value: Fraction) -> str:
        """Rare chances keep their digits, since a sweep of a drop rate is about the difference between them."""
        if not self.is_chance:
            return decimal(value)
        if _RAREST_SHOWN <= value < _RARE:
            return f"{decimal(value * 100)}%"
        return percent(value) if value else "0%"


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

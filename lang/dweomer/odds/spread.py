"""How widely a number varies: its standard deviation and its percentiles."""

import math
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import accumulate

from dweomer.odds.tails import Tail
from dweomer.runtime.arithmetic import Number


class Spread:
    def __init__(
        self,
        weights: Mapping[Number, int],
        denominator: int,
        tails: Sequence[tuple[Tail, Fraction]] = (),
        rest: Fraction = Fraction(0),
    ) -> None:
        """For bounded odds, `rest` is the chance of all that is not listed, which includes the tails."""
        self._values = sorted(weights)
        self._weights = [weights[value] for value in self._values]
        self._at_or_below = list(accumulate(self._weights))
        self._tails = [(tail.mean, chance * denominator) for tail, chance in tails]
        self._rest = rest * denominator
        self._total = sum(self._weights) + self._rest

    def percentile(self, share: Fraction) -> Fraction:
        """The least value with at least this share at or below it.

        In bounded odds a share of exactly 1/2 may have been rounded down, so the rest is counted in its favour.
        """
        position = bisect_left(self._at_or_below, math.ceil(share * self._total - self._rest))
        return Fraction(self._values[min(position, len(self._values) - 1)])

    def deviation(self, mean: Fraction) -> float:
        return math.sqrt(self.moment(mean, 2))

    def moment(self, mean: Fraction, power: int) -> float:
        """The mean of that power of the distance from the mean. Each tail is taken to lie at its own mean."""
        whole = round(mean)  # subtracted first and exactly, since a float cannot hold every Int
        part = float(mean - whole)
        total = math.ceil(self._total)
        entries: list[tuple[Number, Number]] = [*zip(self._values, self._weights, strict=True), *self._tails]
        return math.fsum([float(weight / total) * (float(value - whole) - part) ** power for value, weight in entries])

"""Chances as whole numbers over one denominator, which is far quicker than a Fraction apiece.

Rounding is always downward, and an outcome that is not followed is simply left out. So each weight is a lower bound,
and whatever is missing from the total bounds the error of them all.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from math import gcd, lcm
from typing import Any, NamedTuple

from dweomer.odds.budget import Precision

Weight = Any
"""An int, or a Trail."""
Pool = dict[Any, Weight]
"""The weight of each state, over the denominator of the Ledger that opened it."""

ROUNDED_BITS = 160
"""The precision of a rounded chance. An error this small cannot move even a mean of 64-bit numbers."""


class Trail:
    """The shortest known run of rolls to an outcome.

    It can stand in for a weight: taking one step after another multiplies, and a choice of routes adds. So the code
    that finds how likely an outcome is also finds the quickest way there.
    """

    __slots__ = ("_parts", "rolls")

    def __init__(self, rolls: int = 0, *parts: "Trail | str") -> None:
        self.rolls = rolls
        self._parts = parts

    def __mul__(self, other: object) -> "Trail":
        return Trail(self.rolls + other.rolls, self, other) if isinstance(other, Trail) else self

    def __add__(self, other: object) -> "Trail":
        return other if isinstance(other, Trail) and other.rolls < self.rolls else self

    __rmul__ = __mul__
    __radd__ = __add__

    def __divmod__(self, total: int) -> tuple["Trail", int]:
        return self, 0

    def lines(self) -> Iterator[str]:
        pending: list[Trail | str] = [self]
        while pending:
            part = pending.pop()
            if isinstance(part, str):
                yield part
            else:
                pending += reversed(part._parts)


class Distribution(NamedTuple):
    weights: dict[Any, Weight]
    total: int

    def reduced(self) -> "Distribution":
        if self.total == 1 or (common := gcd(self.total, *self.weights.values())) == 1:
            return self
        return Distribution({key: weight // common for key, weight in self.weights.items()}, self.total // common)


def gather(shares: Iterable[tuple[Hashable, Weight, int]]) -> Distribution:
    """Add up outcomes, each with a weight and that weight's own denominator."""
    listed = list(shares)
    total = lcm(*{denominator for _, _, denominator in listed})
    weights: dict[Hashable, Weight] = {}
    for key, weight, denominator in listed:
        weights[key] = weights.get(key, 0) + (weight if denominator == total else weight * (total // denominator))
    return Distribution(weights, total)


class Ledger:
    """Pools of weight that share one denominator. It grows only when a weight has to be divided and cannot be."""

    def __init__(self, precision: Precision) -> None:
        self.denominator = 1
        self._precision = precision
        self._pools: dict[int, Pool] = {}
        self._is_rounding = False
        self._times_needed: Counter[int] = Counter()

    def open(self) -> Pool:
        pool: Pool = {}
        self._pools[id(pool)] = pool
        return pool

    def close(self, pool: Pool) -> None:
        del self._pools[id(pool)]

    def divide(self, weight: int, total: int) -> tuple[int, int]:
        """As `divmod`, for a weight that does not divide evenly. This may rescale every open pool."""
        if self._is_rounding:
            return divmod(weight, total)
        if self._precision.is_rounding:
            weight = (weight << ROUNDED_BITS) // self.denominator
            self.start_rounding()
            return divmod(weight, total)
        # A factor that was needed before will be needed again, so take more of it each time.
        factor = total // gcd(weight, total)
        self._times_needed[factor] += 1
        factor **= self._times_needed[factor]
        self.denominator *= factor
        for pool in self._pools.values():
            for key in pool:
                pool[key] *= factor
            self.note_work(len(pool) * (1 + factor.bit_length() // 128))
        return weight * factor // total, 0

    def start_rounding(self) -> None:
        if not self._is_rounding:
            for pool in self._pools.values():
                for key, weight in pool.items():
                    pool[key] = (weight << ROUNDED_BITS) // self.denominator
            self.denominator = 1 << ROUNDED_BITS
            self._is_rounding = True

    def note_work(self, operations: int) -> None:
        self._precision.spend(operations, self.denominator.bit_length())

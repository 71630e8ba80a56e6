"""Weights over outcomes, kept as whole numbers over one denominator, which is far quicker than a Fraction apiece."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from math import gcd, lcm
from typing import Any, NamedTuple

Weight = Any
"""An int, or a Trail."""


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

    __rmul__, __radd__ = __mul__, __add__

    def lines(self) -> Iterator[str]:
        pending: list[Trail | str] = [self]
        while pending:
            part = pending.pop()
            if isinstance(part, str):
                yield part
            else:
                pending += reversed(part._parts)


class Distribution(NamedTuple):
    """The weights may come to less than the total, when this is one share of a larger whole."""

    weights: dict[Any, Weight]
    total: int

    def where(self, keep: Callable[[Any], bool]) -> "Distribution":
        return Distribution({key: weight for key, weight in self.weights.items() if keep(key)}, self.total)

    def renamed(self, rename: Callable[[Any], Hashable]) -> "Distribution":
        return gather((rename(key), weight, self.total) for key, weight in self.weights.items())


def gather(shares: Iterable[tuple[Hashable, Weight, int]]) -> Distribution:
    """Add up outcomes, each with a weight and that weight's own denominator."""
    listed = list(shares)
    total = lcm(*{denominator for _, _, denominator in listed})
    weights: dict[Hashable, Weight] = {}
    for key, weight, denominator in listed:
        weights[key] = weights.get(key, 0) + (weight if denominator == total else weight * (total // denominator))
    return Distribution(weights, total)


def together(*masses: Distribution) -> Distribution:
    return gather((key, weight, mass.total) for mass in masses for key, weight in mass.weights.items())


def push(mass: Distribution, rows: list[Distribution]) -> Distribution:
    """Follow each outcome, in order, by its row."""
    scale = lcm(*{row.total for row in rows})
    weights: dict[Hashable, Weight] = {}
    for weight, row in zip(mass.weights.values(), rows, strict=True):
        share = weight if row.total == scale else weight * (scale // row.total)
        for key, onward in row.weights.items():
            weights[key] = weights.get(key, 0) + share * onward
    total = mass.total * scale
    if weights and type(next(iter(weights.values()))) is int and (common := gcd(total, *weights.values())) > 1:
        return Distribution({key: weight // common for key, weight in weights.items()}, total // common)
    return Distribution(weights, total)

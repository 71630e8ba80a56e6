"""Groups of like dice that are more than a plain sum: some are kept, or each can explode."""

from fractions import Fraction
from functools import lru_cache
from heapq import nlargest, nsmallest
from math import comb, inf

from dweomer.runtime.arithmetic import Number, checked
from dweomer.runtime.dice import Below, Dice, DiceSum, Extent, Pool, with_another_die
from dweomer.runtime.faults import Fault
from dweomer.runtime.limits import MAX_OUTCOMES
from dweomer.runtime.values import Value
from dweomer.support.dice_notation import read_notation

_UNLISTED_BITS = 100
"""The outcomes of exploding dice are listed until the chance of all the rest is below 2 to the minus this."""
_BITS_TO_AN_OPERATION = 1024


def from_notation(written: str) -> Dice:
    notation = read_notation(written)
    count = notation.count_of_dice
    if notation.explodes:
        return Exploding(count, notation.sides, written)
    if notation.kept is None:
        return DiceSum(count, notation.sides, written)
    return Kept(count, notation.sides, notation.kept, notation.keeps_highest, written)


def _cost_of_weight(rolls: int, sides: int) -> int:
    """How many operations one step counts for, on numbers as long as the ways that this many rolls can fall."""
    return (1 + rolls * sides.bit_length() // _BITS_TO_AN_OPERATION) ** 2


class Kept(Pool):
    """The sum of the highest or lowest few, as in `4d6kh3`."""

    __match_args__ = ("count", "sides", "kept", "keeps_highest", "written")

    def __init__(self, count: int, sides: int, kept: int, keeps_highest: bool, written: str) -> None:
        super().__init__(count, sides, written)
        self.kept = kept
        self.keeps_highest = keeps_highest

    def roll(self, below: Below) -> int:
        faces = [below(self.sides) + 1 for _ in range(self.count)]
        choose = nlargest if self.keeps_highest else nsmallest
        return sum(choose(self.kept, faces))

    def work(self) -> int:
        for_each_face = self.kept**2 + self.kept * (self.kept - 1) * self.sides // 4
        return self.sides * for_each_face * _cost_of_weight(self.count, self.sides)

    def summary_work(self) -> int:
        return self.sides * self.kept * _cost_of_weight(self.count, self.sides)

    def _weights(self) -> dict[Value, int]:
        if self.kept == 0:
            return {0: 1}
        lowest, highest = self.bounds()
        ways = [0] * (highest - lowest + 1)
        for worst_kept in range(1, self.sides + 1):
            for offset, weight in enumerate(self._ways_above(worst_kept), self.kept * worst_kept - lowest):
                ways[offset] += weight
        # Turning every die over makes the highest the lowest.
        return dict(enumerate(ways if self.keeps_highest else reversed(ways), lowest))

    def _ways_above(self, face: int) -> list[int]:
        """Of the rolls whose worst kept die shows this face: in how many the kept dice exceed it by 0, 1, 2... in all.

        The dice that beat the face are a plain sum of smaller dice, so no combinations have to be listed.
        """
        room = self.sides - face
        ways: list[int] = []
        for above in reversed(range(self.kept if room else 1)):
            others = self.count - above
            too_few_equal = sum(
                comb(others, equal) * (face - 1) ** (others - equal) for equal in range(self.kept - above)
            )
            exactly_this_many_above = comb(self.count, above) * (face**others - too_few_equal)
            ways = [exactly_this_many_above, *(with_another_die(ways, room) if ways else [])]
        return ways

    def bounds(self) -> tuple[int, int]:
        return self.kept, self.kept * self.sides

    def mean(self) -> Number:
        """A die adds 1 for each face that it reaches, so this counts the kept dice that fall short of each face."""
        if self.kept == 0:
            return 0
        if self.summary_work() > MAX_OUTCOMES:
            raise Fault("limit", f"{self} has too many outcomes to find their mean")
        short = 0
        for face in range(1, self.sides + 1):
            for reaching in range(self.kept):
                ways = (self.sides - face + 1) ** reaching * (face - 1) ** (self.count - reaching)
                short += (self.kept - reaching) * comb(self.count, reaching) * ways
        shortfall = Fraction(short, self.sides**self.count)
        lowest, highest = self.bounds()
        return checked(highest - shortfall if self.keeps_highest else lowest + shortfall)


class Exploding(Pool):
    """Each die that shows its top face is rolled again and added, as in `3d6!`.

    The total is the top face for each explosion, plus the roll on which each die stopped.
    """

    __match_args__ = ("count", "sides", "written")

    def __init__(self, count: int, sides: int, written: str) -> None:
        super().__init__(count, sides, written)
        self.draws = 2 * count  # on average, no more than this
        self.is_endless = count > 0

    def roll(self, below: Below) -> Number:
        total = 0
        for _ in range(self.count):
            face = self.sides
            while face == self.sides:
                face = below(self.sides) + 1
                total += face
        return checked(total)

    def work(self) -> int:
        explosions = _listed_explosions(self.count, self.sides)[0]
        operations = (explosions + 1 + self.count) * self.count * self.sides
        return operations * _cost_of_weight(self.count + explosions, self.sides)

    def summary_work(self) -> int:
        return 0

    def _weights(self) -> dict[Value, int]:
        if self.count == 0:
            return {0: 1}
        most = _listed_explosions(self.count, self.sides)[0]
        last_rolls = DiceSum(self.count, self.sides - 1).weights()
        weights: dict[Value, int] = {}
        for explosions in range(most + 1):
            share = comb(explosions + self.count - 1, explosions) * self.sides ** (most - explosions)
            for last, ways in last_rolls.items():
                total = explosions * self.sides + last
                weights[total] = weights.get(total, 0) + share * ways
        return weights

    def listed_chance(self) -> Number:
        return _listed_explosions(self.count, self.sides)[1]

    def bounds(self) -> tuple[int, int]:
        most = _listed_explosions(self.count, self.sides)[0]
        return self.count, most * self.sides + self.count * (self.sides - 1)

    def extent(self) -> Extent:
        return self.count, inf if self.is_endless else 0

    def mean(self) -> Number:
        return checked(Fraction(self.count * self.sides * (self.sides + 1), 2 * (self.sides - 1)))


@lru_cache(maxsize=256)
def _listed_explosions(count: int, sides: int) -> tuple[int, Fraction]:
    """The most explosions that are listed, and the chance of no more than that. Their number is negative binomial."""
    most = 0
    total = sides**count
    exactly = (sides - 1) ** count
    listed = exactly
    while (total - listed) << _UNLISTED_BITS >= total:
        most += 1
        exactly = exactly * (most + count - 1) // most
        listed = listed * sides + exactly
        total *= sides
    return most, Fraction(listed, total)

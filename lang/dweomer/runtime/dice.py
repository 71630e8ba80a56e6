"""Dice as values. Each can be rolled, and can list its outcomes with whole-number weights."""

from abc import ABC, abstractmethod
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from itertools import accumulate

from dweomer.runtime.arithmetic import ARITHMETIC, Number, checked, common_denominator
from dweomer.runtime.faults import Fault
from dweomer.runtime.limits import IN_FORCE, MAX_OUTCOMES
from dweomer.runtime.values import Value, describe, length
from dweomer.support.plain import Plain
from dweomer.support.wording import percentage, range_complaint, total_complaint

Below = Callable[[int], int]
_MAX_PARTS = 200
_SIGNS = {"add": "+", "subtract": "-", "multiply": "*", "floor_divide": "//"}


class Dice(Plain, ABC):
    __slots__ = ()
    draws = 1
    """How many numbers one roll takes from the stream."""
    faces: Sequence[Value] = ()
    """Its outcomes, where they are listed one by one."""

    @abstractmethod
    def roll(self, below: Below) -> Value: ...

    @abstractmethod
    def work(self) -> int:
        """Roughly how many operations it takes to list the outcomes."""

    def summary_work(self) -> int:
        """Roughly how many operations it takes to find the mean and the bounds."""
        return self.work()

    @abstractmethod
    def _weights(self) -> dict[Value, int]: ...

    def weights(self) -> dict[Value, int]:
        """Every possible outcome, once."""
        if self.work() > MAX_OUTCOMES:
            raise Fault("limit", f"{self} has too many outcomes to list")
        return self._weights()

    def chances(self) -> dict[Value, Fraction]:
        weights = self.weights()
        total = sum(weights.values())
        return {outcome: Fraction(weight, total) for outcome, weight in weights.items()}

    def bounds(self) -> tuple[int, int]:
        outcomes = self.weights()
        return min(outcomes), max(outcomes)

    def mean(self) -> Number:
        weights = self.weights()
        return checked(Fraction(sum(value * weight for value, weight in weights.items()), sum(weights.values())))


class DiceSum(Dice):
    """The sum of several like dice, as in `2d6`."""

    __match_args__ = ("count", "sides")

    def __init__(self, count: int, sides: int) -> None:
        self.count = count
        self.sides = sides
        self.draws = count
        if self.count < 0 or self.sides < 1:
            raise Fault("dice", f"there is no such thing as {self}", "dice have at least one side, and a count from 0")
        if self.count > (most := IN_FORCE.get().dice):
            raise Fault("limit", f"{self} is more than {most:,} dice")
        checked(self.count * self.sides)

    def roll(self, below: Below) -> int:
        total = self.count
        for _ in range(total):
            total += below(self.sides)
        return total

    def work(self) -> int:
        return self.count * self.count * self.sides

    def summary_work(self) -> int:
        return 0

    def _weights(self) -> dict[Value, int]:
        ways = [1]
        for _ in range(self.count):
            running = [0] * self.sides + list(accumulate(ways + [0] * (self.sides - 1)))
            ways = [high - low for low, high in zip(running, running[self.sides :], strict=False)]
        return dict(enumerate(ways, self.count))

    def bounds(self) -> tuple[int, int]:
        return self.count, self.count * self.sides

    def mean(self) -> Number:
        return checked(Fraction(sum(self.bounds()), 2))

    def __str__(self) -> str:
        return f"{self.count}d{self.sides}"


class Uniform(Dice):
    """A range, or one item of a list."""

    __match_args__ = ("items",)

    def __init__(self, items: Sequence[Value]) -> None:
        self.items = items
        self._count = length(items)
        self.faces = () if isinstance(items, range) else items
        if not self.items:
            raise Fault("dice", f"there is nothing to draw from {describe(self.items)}", "test for that first")

    def roll(self, below: Below) -> Value:
        return self.items[below(self._count)] if self._count > 1 else self.items[0]

    def work(self) -> int:
        return self._count

    def summary_work(self) -> int:
        return 0 if isinstance(self.items, range) else self._count

    def _weights(self) -> dict[Value, int]:
        return dict(Counter(self.items))

    def bounds(self) -> tuple[int, int]:
        return (self.items[0], self.items[-1]) if isinstance(self.items, range) else super().bounds()

    def mean(self) -> Number:
        return checked(Fraction(sum(self.bounds()), 2)) if isinstance(self.items, range) else super().mean()

    def __str__(self) -> str:
        return describe(self.items[0] if length(self.items) == 1 else self.items)


class Weighted(Dice):
    __match_args__ = ("outcomes", "shares")

    def __init__(self, outcomes: tuple[Value, ...], shares: tuple[int, ...]) -> None:
        self.outcomes = outcomes
        self.shares = shares
        self._ends = list(accumulate(shares))
        self.faces = outcomes

    def roll(self, below: Below) -> Value:
        return self.outcomes[bisect_right(self._ends, below(self._ends[-1])) if len(self.outcomes) > 1 else 0]

    def work(self) -> int:
        return len(self.outcomes)

    def _weights(self) -> dict[Value, int]:
        return dict(zip(self.outcomes, self.shares, strict=True))

    def __str__(self) -> str:
        chances = (percentage(Fraction(share, self._ends[-1])) for share in self.shares)
        return "{" + ", ".join(f"{describe(o)}: {c}" for o, c in zip(self.outcomes, chances, strict=True)) + "}"


class Combined(Dice):
    """Arithmetic on two dice, as in `2d6 + 1`."""

    __match_args__ = ("operation", "left", "right")

    def __init__(self, operation: str, left: Dice, right: Dice) -> None:
        self.operation = operation
        self.left = left
        self.right = right
        self.draws = left.draws + right.draws
        self.size: int = sum(side.size if isinstance(side, Combined) else 1 for side in (left, right))
        if self.size > _MAX_PARTS:
            raise Fault("limit", f"these dice have more than {_MAX_PARTS} parts", "use `dice(count, sides)`")

    def roll(self, below: Below) -> Value:
        return ARITHMETIC[self.operation](self.left.roll(below), self.right.roll(below))

    def work(self) -> int:
        low, high = self.left.bounds()
        least, most = self.right.bounds()
        left_work = self.left.work()
        right_work = self.right.work()
        pairs = min(high - low + 1, left_work or 1) * min(most - least + 1, right_work or 1)
        return pairs + left_work + right_work

    def summary_work(self) -> int:
        return self.work() if self.operation == "floor_divide" else self.left.summary_work() + self.right.summary_work()

    def _weights(self) -> dict[Value, int]:
        combined: Counter[Value] = Counter()
        operate = ARITHMETIC[self.operation]
        rights = self.right.weights()
        for left, left_weight in self.left.weights().items():
            for right, right_weight in rights.items():
                combined[operate(left, right)] += left_weight * right_weight
        return dict(sorted(combined.items()))

    def bounds(self) -> tuple[int, int]:
        lefts = self.left.bounds()
        rights = list(self.right.bounds())
        if self.operation == "floor_divide" and rights[0] < 0 < rights[1]:
            rights = list(self.right.weights())  # the extremes come from the divisors nearest to 0
        corners = [int(ARITHMETIC[self.operation](left, right)) for left in lefts for right in rights]
        return min(corners), max(corners)

    def mean(self) -> Number:
        if self.operation == "floor_divide":
            return super().mean()
        return ARITHMETIC[self.operation](self.left.mean(), self.right.mean())  # the two sides are independent

    def __str__(self) -> str:
        def side(dice: Dice, may_be_bare: bool) -> str:
            is_range = isinstance(dice, Uniform) and length(dice.items) > 1
            return f"({dice})" if is_range or (isinstance(dice, Combined) and not may_be_bare) else str(dice)

        left = side(self.left, self.operation in ("add", "subtract"))
        right = side(self.right, False)
        return f"{left} {_SIGNS[self.operation]} {right}"


def from_weights(entries: Iterable[tuple[Value, Number]]) -> Weighted:
    possible = [(outcome, weight) for outcome, weight in entries if weight]
    if not possible or any(weight < 0 for _, weight in possible):
        raise Fault("chance", "weights cannot be negative, and at least one must be above 0")
    scale = common_denominator(weight for _, weight in possible)
    return Weighted(tuple(outcome for outcome, _ in possible), tuple(int(weight * scale) for _, weight in possible))


def from_chances(chances: dict[Value, Number]) -> Weighted:
    common_denominator(chances.values())
    if complaint := total_complaint(list(chances.values())):
        raise Fault("chance", *complaint)
    return from_weights(chances.items())


def arms(chances: list[Number], has_else: bool) -> Weighted:
    """Dice that give the number of the arm that a `choose` takes."""
    return from_chances(dict(enumerate([*chances, max(0, 1 - sum(chances))] if has_else else chances, 1)))


def coin(chance: Number) -> Weighted:
    if not 0 <= chance <= 1:
        raise Fault("chance", *range_complaint(chance))
    if chance.denominator == 1:
        return Weighted((chance == 1,), (1,))
    return Weighted((True, False), (chance.numerator, chance.denominator - chance.numerator))

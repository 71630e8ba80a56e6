"""Dice as values. Each can be rolled, and can list its outcomes with whole-number weights."""

from abc import ABC, abstractmethod
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from itertools import accumulate
from math import isinf, isnan, prod

from dweomer.runtime.arithmetic import ARITHMETIC, Number, checked, common_denominator
from dweomer.runtime.faults import Fault
from dweomer.runtime.limits import IN_FORCE, MAX_OUTCOMES
from dweomer.runtime.values import Value, describe, length
from dweomer.support.plain import Plain
from dweomer.support.wording import percentage, range_complaint, total_complaint

Below = Callable[[int], int]
Extent = tuple[float, float]
"""The least and the greatest roll. Each is an int, or infinite where dice explode."""
_MAX_PARTS = 200
_ENDLESS_MEAN_DENOMINATOR = 10**12
"""A mean that comes from an incomplete list of outcomes is the nearest fraction with at most this denominator."""
_SIGNS = {"add": "+", "subtract": "-", "multiply": "*", "floor_divide": "//"}


class Dice(Plain, ABC):
    __slots__ = ()
    draws = 1
    """How many numbers one roll takes from the stream."""
    faces: Sequence[Value] = ()
    """Its outcomes, where they are listed one by one."""
    is_endless = False
    """Whether it explodes, so that its rarest outcomes cannot be listed."""
    size = 1
    """How many groups of dice, numbers and signs it is made of."""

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
        """Every possible outcome, once. Endless dice leave out their rarest."""
        if self.work() > MAX_OUTCOMES:
            raise Fault("limit", f"{self} has too many outcomes to list")
        return self._weights()

    def listed_chance(self) -> Number:
        """The chance that a roll is among those that `weights` counts."""
        return 1

    def chances(self) -> dict[Value, Fraction]:
        weights = self.weights()
        total = sum(weights.values())
        return {outcome: Fraction(weight, total) for outcome, weight in weights.items()}

    def bounds(self) -> tuple[int, int]:
        """The least and the greatest of the outcomes that are listed."""
        outcomes = self.weights()
        return min(outcomes), max(outcomes)

    def extent(self) -> Extent:
        return self.bounds()

    def mean(self) -> Number:
        weights = self.weights()
        mean = Fraction(sum(value * weight for value, weight in weights.items()), sum(weights.values()))
        return checked(mean.limit_denominator(_ENDLESS_MEAN_DENOMINATOR) if self.is_endless else mean)


class Pool(Dice):
    """Several like dice. `written` is how they print, and comes last in `__match_args__`."""

    def __init__(self, count: int, sides: int, written: str = "") -> None:
        self.count = count
        self.sides = sides
        self.written = written
        self.draws = count
        if count < 0 or sides < min(count, 1):
            raise Fault("dice", f"there is no such thing as {self}", "dice have at least one side, and a count from 0")
        if count > (most := IN_FORCE.get().dice):
            raise Fault("limit", f"{self} is more than {most:,} dice")
        checked(count * sides)

    def _parts(self) -> tuple[object, ...]:
        """Spelling does not count: `d20` equals `1d20`."""
        return super()._parts()[:-1]

    def __str__(self) -> str:
        return self.written or f"{self.count}d{self.sides}"


def with_another_die(ways: list[int], sides: int) -> list[int]:
    """Given the ways to roll each total from the lowest up, the same once a die is added."""
    running = [0] * sides + list(accumulate(ways + [0] * (sides - 1)))
    return [high - low for low, high in zip(running, running[sides:], strict=False)]


class DiceSum(Pool):
    """The sum of them all, as in `2d6`."""

    __match_args__ = ("count", "sides", "written")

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
            ways = with_another_die(ways, self.sides)
        return dict(enumerate(ways, self.count))

    def bounds(self) -> tuple[int, int]:
        return self.count, self.count * self.sides

    def mean(self) -> Number:
        return checked(Fraction(sum(self.bounds()), 2))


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


class Compound(Dice):
    """Dice whose result is worked out from one roll of each of some others."""

    def __init__(self, *operands: Dice) -> None:
        self.operands = operands
        self.draws = 0
        self.size = 1 if len(operands) == 1 else 0  # so that a chain of signs is limited too
        for operand in operands:
            self.draws += operand.draws
            self.size += operand.size
            self.is_endless |= operand.is_endless
        if self.size > _MAX_PARTS:
            raise Fault("limit", f"these dice have more than {_MAX_PARTS} parts", "use `dice(count, sides)`")

    @abstractmethod
    def combine(self, rolls: Sequence[int]) -> Number: ...

    def roll(self, below: Below) -> Value:
        return self.combine([operand.roll(below) for operand in self.operands])

    def listed_chance(self) -> Number:
        return prod(operand.listed_chance() for operand in self.operands)


class Combined(Compound):
    """Arithmetic on two dice, as in `2d6 + 1`."""

    __match_args__ = ("operation", "left", "right")

    def __init__(self, operation: str, left: Dice, right: Dice) -> None:
        super().__init__(left, right)
        self.operation = operation
        self.left = left
        self.right = right

    def combine(self, rolls: Sequence[int]) -> Number:
        return ARITHMETIC[self.operation](*rolls)

    def roll(self, below: Below) -> Value:
        return ARITHMETIC[self.operation](self.left.roll(below), self.right.roll(below))  # quicker than `combine`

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

    def extent(self) -> Extent:
        if not self.is_endless:
            return self.bounds()
        lefts = self.left.extent()
        rights = list(self.right.extent())
        if self.operation == "floor_divide" and rights[0] < 0 < rights[1]:
            rights += self.right.weights()
        corners = [_towards(self.operation, left, right) for left in lefts for right in rights]
        known = [corner for corner in corners if not isnan(corner)]
        return min(known), max(known)

    def mean(self) -> Number:
        if self.operation == "floor_divide":
            return super().mean()
        return ARITHMETIC[self.operation](self.left.mean(), self.right.mean())  # the two sides are independent

    def __str__(self) -> str:
        is_sum = self.operation in ("add", "subtract")
        left = str(self.left) if is_sum and isinstance(self.left, Combined) else _bracketed(self.left)
        return f"{left} {_SIGNS[self.operation]} {_bracketed(self.right)}"


def _bracketed(dice: Dice) -> str:
    """As it is written beside an operator."""
    is_range = isinstance(dice, Uniform) and length(dice.items) > 1
    return f"({dice})" if is_range or isinstance(dice, Combined) else str(dice)


def _towards(operation: str, left: float, right: float) -> float:
    """What the result tends to, where either side may be infinite. It is NaN where that depends on which is larger."""
    if isinstance(left, int) and isinstance(right, int):
        return int(ARITHMETIC[operation](left, right))
    if operation == "multiply":
        return left * right if left and right else 0
    if operation != "floor_divide":
        return left + right if operation == "add" else left - right
    if isinf(left):
        return left / right if right else int(ARITHMETIC[operation](1, 0))
    return int(left // right)


class Negated(Compound):
    """As in `-1d4`."""

    __match_args__ = ("dice",)

    def __init__(self, dice: Dice) -> None:
        super().__init__(dice)
        self.dice = dice

    def combine(self, rolls: Sequence[int]) -> Number:
        return checked(-rolls[0])

    def work(self) -> int:
        return self.dice.work()

    def summary_work(self) -> int:
        return self.dice.summary_work()

    def _weights(self) -> dict[Value, int]:
        return {checked(-outcome): weight for outcome, weight in reversed(self.dice.weights().items())}

    def bounds(self) -> tuple[int, int]:
        low, high = self.dice.bounds()
        return int(checked(-high)), int(checked(-low))

    def extent(self) -> Extent:
        low, high = self.dice.extent()
        return (-high, -low) if self.is_endless else self.bounds()

    def mean(self) -> Number:
        return checked(-self.dice.mean())

    def __str__(self) -> str:
        shown = _bracketed(self.dice)
        return f"-({shown})" if shown.startswith("-") else f"-{shown}"


class Extreme(Compound):
    """As in `highest(1d6, 1d8)`. `word` is "highest" or "lowest"."""

    __match_args__ = ("word", "operands")

    def __init__(self, word: str, *operands: Dice) -> None:
        super().__init__(*operands)
        self.word = word
        self._choose = max if word == "highest" else min

    def combine(self, rolls: Sequence[int]) -> Number:
        return self._choose(rolls)

    def work(self) -> int:
        works = [operand.work() for operand in self.operands]
        low, high = self.bounds()
        return sum(works) + len(works) * min(high - low + 1, sum(works))

    def _weights(self) -> dict[Value, int]:
        """The ways that no operand beats an outcome, less the ways that all of them fall short of it."""
        listed = [operand.weights() for operand in self.operands]
        no_better = [0] * len(listed)
        all_worse = 0
        weights: dict[Value, int] = {}
        for outcome in sorted(set[int]().union(*listed), reverse=self.word == "lowest"):
            no_better = [ways + each.get(outcome, 0) for ways, each in zip(no_better, listed, strict=True)]
            none_better = prod(no_better)
            if none_better > all_worse:
                weights[outcome] = none_better - all_worse
            all_worse = none_better
        return dict(sorted(weights.items()))

    def bounds(self) -> tuple[int, int]:
        lows, highs = zip(*[operand.bounds() for operand in self.operands], strict=True)
        return self._choose(lows), self._choose(highs)

    def extent(self) -> Extent:
        lows, highs = zip(*[operand.extent() for operand in self.operands], strict=True)
        return self._choose(lows), self._choose(highs)

    def __str__(self) -> str:
        return f"{self.word}({', '.join(map(str, self.operands))})"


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

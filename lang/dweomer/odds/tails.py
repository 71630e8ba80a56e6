"""Numbers that are only partly known. Both sorts arise from counters: totals that a loop adds to, and never reads."""

import math
from collections.abc import Callable, Hashable, Sequence
from fractions import Fraction
from typing import NoReturn

from dweomer.runtime.arithmetic import ARITHMETIC, Number
from dweomer.runtime.values import Value

Bound = Number | float
"""A float only when it is infinite."""


class Unfollowed(Exception):
    """This run cannot be followed further. Its chance is left out, and so counts toward the error of the result."""


class CounterRead(Exception):
    """A variable that was taken for a counter is read after all."""

    def __init__(self, cell: Hashable) -> None:
        self.cell = cell


class Offset:
    """What a counter holds while its loop is explored: how much has been added since the latest state of the chain."""

    __slots__ = ("amount",)

    def __init__(self, amount: "Number | Tail") -> None:
        self.amount = amount


class Tail:
    """All the values of a counter that are too rare to list, as one number with a known mean and bounds.

    A sum, or a product with a known number, keeps the mean right. A comparison works if the bounds decide it.
    """

    __slots__ = ("high", "low", "mean")

    def __init__(self, mean: Number, low: Bound, high: Bound) -> None:
        self.mean = mean
        self.low = low
        self.high = high

    @classmethod
    def of(cls, number: "Number | Tail") -> "Tail":
        return number if isinstance(number, Tail) else cls(number, number, number)

    def _unknown(self, *_: object) -> NoReturn:
        raise Unfollowed

    # The runtime does not know of this class. Wherever one reaches it, the run must stop, and not go wrong.
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = _unknown
    __lt__ = __le__ = __gt__ = __ge__ = __bool__ = __index__ = __str__ = _unknown
    denominator = property(_unknown)


NUMBERS = (int, Fraction, Tail)


def number_in(value: Value) -> Value:
    """What a counter holds, without the Offset around it."""
    return value.amount if type(value) is Offset else value


def add(left: Number | Tail, right: Number | Tail) -> Number | Tail:
    """Makes no check for overflow."""
    if type(left) is int and type(right) is int:
        return left + right
    if isinstance(left, Tail) or isinstance(right, Tail):
        left = Tail.of(left)
        right = Tail.of(right)
        return Tail(left.mean + right.mean, left.low + right.low, left.high + right.high)
    total = left + right
    return total.numerator if total.denominator == 1 else total


def times(number: Number | Tail, factor: Number) -> Number | Tail:
    if not isinstance(number, Tail):
        return number * factor
    if not factor:
        return 0
    return Tail(number.mean * factor, *sorted([number.low * factor, number.high * factor]))


def _multiply(left: Value, right: Value) -> Value:
    if isinstance(left, Tail) and isinstance(right, Tail):
        raise Unfollowed
    return times(left, right) if isinstance(left, Tail) else times(right, left)


def _divide(left: Value, right: Value) -> Value:
    if isinstance(right, Tail):
        raise Unfollowed
    return times(left, ARITHMETIC["divide"](1, right))


def _less(left: Value, right: Value) -> bool:
    if Tail.of(left).high < Tail.of(right).low:
        return True
    if Tail.of(left).low >= Tail.of(right).high:
        return False
    raise Unfollowed


def _equal(left: Value, right: Value) -> bool:
    if left is None or right is None:
        return False
    if Tail.of(left).high < Tail.of(right).low or Tail.of(right).high < Tail.of(left).low:
        return False
    raise Unfollowed


def _greatest(*numbers: Value) -> Value:
    best = max(numbers, key=lambda number: Tail.of(number).low)
    if any(Tail.of(other).high > Tail.of(best).low for other in numbers if other is not best):
        raise Unfollowed
    return best


_OPERATIONS: dict[str, Callable[..., Value]] = {
    "add": add,
    "subtract": lambda left, right: add(left, times(right, -1)),
    "negate": lambda number: times(number, -1),
    "multiply": _multiply,
    "divide": _divide,
    "less": _less,
    "greater": lambda left, right: _less(right, left),
    "at_least": lambda left, right: not _less(left, right),
    "at_most": lambda left, right: not _less(right, left),
    "equal": _equal,
    "max": _greatest,
    "min": lambda *numbers: times(_greatest(*[times(number, -1) for number in numbers]), -1),
}


def apply_to_tails(builtin: str, arguments: Sequence[Value]) -> Value:
    """At least one argument is a Tail. Raises Unfollowed."""
    if builtin not in _OPERATIONS:
        raise Unfollowed
    return _OPERATIONS[builtin](*arguments)


def finite(bound: Bound) -> Fraction | None:
    return None if bound in (math.inf, -math.inf) else Fraction(bound)

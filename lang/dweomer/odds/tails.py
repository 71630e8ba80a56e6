"""Numbers that are only partly known. Both sorts arise from counters: totals that a loop adds to, and never reads."""

import math
from collections.abc import Callable, Hashable, Sequence
from fractions import Fraction
from functools import partial, reduce
from typing import NoReturn

from dweomer.runtime.arithmetic import ARITHMETIC, Number, checked, round_nearest
from dweomer.runtime.limits import MAX_INT, MIN_INT
from dweomer.runtime.values import Value

Bound = Number | float
"""A float only when it is infinite."""

_COARSENESS = 16
"""The bounds of an uncertain mean are rounded to a step of up to this many times its error."""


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

    A sum, or a product with a known number, keeps the mean right. Rounding it, or giving it a limit, makes the mean
    uncertain by its `error`. A comparison works if the bounds decide it.
    """

    __slots__ = ("error", "high", "low", "mean")

    def __init__(self, mean: Number, low: Bound, high: Bound, error: Number = 0) -> None:
        self.mean = mean
        self.low = low
        self.high = high
        self.error = error

    @property
    def least_mean(self) -> Number:
        return self.mean - self.error

    @property
    def most_mean(self) -> Number:
        return self.mean + self.error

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
        return Tail(left.mean + right.mean, left.low + right.low, left.high + right.high, left.error + right.error)
    total = left + right
    return total.numerator if total.denominator == 1 else total


def times(number: Number | Tail, factor: Number) -> Number | Tail:
    if not isinstance(number, Tail):
        return number * factor
    if not factor:
        return 0
    low, high = sorted([number.low * factor, number.high * factor])
    return Tail(number.mean * factor, low, high, number.error * abs(Fraction(factor)))


def _within(low: Bound, high: Bound, least_mean: Bound = -math.inf, most_mean: Bound = math.inf) -> Number | Tail:
    """A number of which only these bounds are known."""
    least = finite(max(least_mean, low))
    most = finite(min(most_mean, high))
    if least is None or most is None or least < MIN_INT or most > MAX_INT:
        raise Unfollowed
    if low == high:
        return checked(Fraction(low))
    return Tail((least + most) / 2, low, high, abs(most - least) / 2)


def _coarse(number: Number | Tail) -> Tail:
    """A tail whose mean is already uncertain, with the bounds of that mean widened to round figures.

    Otherwise a loop that keeps rounding a tail would give it another mean on every path, and no states would merge.
    """
    tail = Tail.of(number)
    if not tail.error:
        return tail

    def down(bound: Number) -> Number:
        if not bound:
            return bound
        step = _power_of_two(min(abs(Fraction(bound)), _COARSENESS * Fraction(tail.error)))
        return bound // step * step

    return Tail.of(_within(tail.low, tail.high, down(tail.least_mean), -down(-tail.most_mean)))


def _power_of_two(number: Fraction) -> Fraction:
    """The greatest that is no more than it."""
    power = Fraction(2) ** (number.numerator.bit_length() - number.denominator.bit_length())
    return power if power <= number else power / 2


def _multiply(left: Value, right: Value) -> Value:
    if isinstance(left, Tail) and isinstance(right, Tail):
        raise Unfollowed
    return times(left, right) if isinstance(left, Tail) else times(right, left)


def _divide(left: Value, right: Value) -> Value:
    if not isinstance(right, Tail):
        return times(left, ARITHMETIC["divide"](1, right))
    if right.low <= 0:
        raise Unfollowed
    least = 0 if right.high == math.inf else 1 / Fraction(right.high)
    return _multiply(left, _within(least, 1 / Fraction(right.low)))


def _rounded(rounding: Callable[[Number], Number], number: Number | Tail) -> Number | Tail:
    if not isinstance(number, Tail):
        return rounding(number)
    number = _coarse(number)
    low, high = (end if (exact := finite(end)) is None else rounding(exact) for end in (number.low, number.high))
    return _within(low, high, number.least_mean - 1, number.most_mean + 1)


def remainder(divisor: Number | Tail, *, is_whole: bool) -> Number | Tail:
    """Of a tail. That of a Ratio can come as near to the divisor as it likes."""
    if isinstance(divisor, Tail) or divisor <= 0:
        raise Unfollowed
    return _within(0, divisor - 1 if is_whole else divisor)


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


def _greater_of(first: Number | Tail, second: Number | Tail) -> Number | Tail:
    one = Tail.of(first)
    other = Tail.of(second)
    if one.low >= other.high:
        return first
    if other.low >= one.high:
        return second
    one = _coarse(one)
    other = _coarse(other)
    # The greater is their sum less the lesser. It is also either one, plus any lead that the other has.
    most_mean = min(
        one.most_mean + other.most_mean - min(one.low, other.low),
        one.most_mean + other.high - one.low,
        other.most_mean + one.high - other.low,
    )
    return _within(max(one.low, other.low), max(one.high, other.high), max(one.least_mean, other.least_mean), most_mean)


def _lesser_of(first: Number | Tail, second: Number | Tail) -> Number | Tail:
    return times(_greater_of(times(first, -1), times(second, -1)), -1)


def either(first: Number | Tail, second: Number | Tail) -> Number | Tail:
    """One of the two, where a tail decides which."""
    lesser = _coarse(_lesser_of(first, second))
    greater = _coarse(_greater_of(first, second))
    return _within(lesser.low, greater.high, lesser.least_mean, greater.most_mean)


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
    "max": lambda *numbers: reduce(_greater_of, numbers),
    "min": lambda *numbers: reduce(_lesser_of, numbers),
    "clamp": lambda number, least, most: _greater_of(least, _lesser_of(number, most)),
    "abs": lambda number: _greater_of(0, _greater_of(number, times(number, -1))),
    "floor_divide": lambda left, right: _rounded(math.floor, _divide(left, right)),
    "round_down": partial(_rounded, math.floor),
    "round_up": partial(_rounded, math.ceil),
    "round": partial(_rounded, round_nearest),
}


def apply_to_tails(builtin: str, arguments: Sequence[Value]) -> Value:
    """At least one argument is a Tail. Raises Unfollowed."""
    if builtin not in _OPERATIONS:
        raise Unfollowed
    return _OPERATIONS[builtin](*arguments)


def finite(bound: Bound) -> Fraction | None:
    return None if bound in (math.inf, -math.inf) else Fraction(bound)

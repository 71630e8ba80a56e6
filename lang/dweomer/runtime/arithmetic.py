"""Exact arithmetic. A result that does not fit is an error, never a wrong number."""

from collections.abc import Callable
from fractions import Fraction

from dweomer.runtime.faults import Fault
from dweomer.runtime.limits import MAX_INT, MAX_RATIO_BITS, MIN_INT

Number = int | Fraction


def checked(number: Number) -> Number:
    if type(number) is not int:
        if number.denominator != 1:
            if max(number.numerator.bit_length(), number.denominator.bit_length()) > MAX_RATIO_BITS:
                raise Fault("overflow", "this fraction has grown too long to keep exact", "round it along the way")
            return number
        number = number.numerator
    if MIN_INT <= number <= MAX_INT:
        return number
    raise Fault("overflow", "this number does not fit in 64 bits", f"an Int is at most {MAX_INT:,}")


def _divisor(number: Number) -> Number:
    if number == 0:
        raise Fault("division-by-zero", "this divides by zero", "test the divisor first")
    return number


ARITHMETIC: dict[str, Callable[[Number, Number], Number]] = {
    "add": lambda left, right: checked(left + right),
    "subtract": lambda left, right: checked(left - right),
    "multiply": lambda left, right: checked(left * right),
    "divide": lambda left, right: checked(Fraction(left, _divisor(right))),
    "floor_divide": lambda left, right: checked(left // _divisor(right)),
    "modulo": lambda left, right: checked(left % _divisor(right)),
}

"""Exact arithmetic. A result that does not fit is an error, never a wrong number."""

from collections.abc import Callable, Iterable
from fractions import Fraction
from math import lcm

from dweomer.runtime.faults import Fault
from dweomer.runtime.limits import IN_FORCE, MAX_INT, MIN_INT

Number = int | Fraction


def checked(number: Number) -> Number:
    """The number, as an int if it is whole. Raises Fault if it does not fit."""
    if type(number) is not int:
        if number.denominator != 1:
            if max(number.numerator.bit_length(), number.denominator.bit_length()) > IN_FORCE.get().ratio_bits:
                raise ratio_too_long()
            return number
        number = number.numerator
    if MIN_INT <= number <= MAX_INT:
        return number
    raise Fault("overflow", "this number does not fit in 64 bits", f"an Int is at most {MAX_INT:,}")


def ratio_too_long() -> Fault:
    message = f"this fraction has grown too long to keep exact, past {IN_FORCE.get().ratio_bits:,} bits"
    return Fault("overflow", message, "round it along the way")


def common_denominator(numbers: Iterable[Number]) -> int:
    """Raises Fault if it is too long. Without this check, adding many unlike fractions could take hours."""
    common = 1
    for denominator in {number.denominator for number in numbers}:
        if (common := lcm(common, denominator)).bit_length() > IN_FORCE.get().ratio_bits:
            raise ratio_too_long()
    return common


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

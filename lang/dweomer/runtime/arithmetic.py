"""Exact arithmetic. A result that does not fit is an error, never a wrong number."""

from collections.abc import Callable, Iterable
from fractions import Fraction
from math import floor, isqrt, lcm

from dweomer.runtime.faults import Fault
from dweomer.runtime.limits import IN_FORCE, MAX_INT, MIN_INT

Number = int | Fraction
_MOST_PLACES = 100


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
    raise _too_large()


def _too_large() -> Fault:
    return Fault("overflow", "this number does not fit in 64 bits", f"an Int is at most {MAX_INT:,}")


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


def round_nearest(number: Number) -> Number:
    """A half goes away from zero, as it does in a spreadsheet."""
    size = floor(abs(Fraction(number)) + Fraction(1, 2))
    return checked(size if number >= 0 else -size)


def power(number: Number, exponent: int) -> Number:
    if exponent < 0:
        return power(Fraction(1, _divisor(number)), -exponent)
    # A result that is sure to be too long is refused first, since working it out could take hours.
    fewest_bits = (max(number.numerator.bit_length(), number.denominator.bit_length()) - 1) * exponent
    if number.denominator == 1 and fewest_bits > MAX_INT.bit_length():
        raise _too_large()
    if number.denominator != 1 and fewest_bits > IN_FORCE.get().ratio_bits:
        raise ratio_too_long()
    return checked(Fraction(number) ** exponent)


def whole_power(number: int, exponent: int) -> Number:
    if exponent < 0:
        hint = f"for a fraction, raise a Ratio: `power({number}.0, {exponent})`"
        raise Fault("failed", "the exponent of an Int cannot be negative", hint)
    return power(number, exponent)


def square_root(number: Number, places: int) -> Number:
    """Rounded to the nearest, with this many decimal places."""
    if number < 0:
        raise Fault("failed", f"{number} has no square root", "test that it is at least 0")
    if not 0 <= places <= _MOST_PLACES:
        raise Fault("failed", f"a square root has from 0 to {_MOST_PLACES} decimal places, not {places}")
    scale = 10**places
    doubled = isqrt(floor(4 * number * scale * scale))
    return checked(Fraction((doubled + 1) // 2, scale))


ARITHMETIC: dict[str, Callable[[Number, Number], Number]] = {
    "add": lambda left, right: checked(left + right),
    "subtract": lambda left, right: checked(left - right),
    "multiply": lambda left, right: checked(left * right),
    "divide": lambda left, right: checked(Fraction(left, _divisor(right))),
    "floor_divide": lambda left, right: checked(left // _divisor(right)),
    "modulo": lambda left, right: checked(left % _divisor(right)),
}

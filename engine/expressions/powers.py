"""The operator `**`."""

from decimal import Context, Decimal
from fractions import Fraction
from typing import Any

from engine.expressions.limits import MAX_DENOMINATOR_DIGITS

_ROOT_DIGITS = 30
_MAX_BITS = 4 * MAX_DENOMINATOR_DIGITS  # past every limit on a number, and still quick to work out


def power(base: Any, exponent: Any) -> Any:
    """Return `base ** exponent`, exactly for a whole exponent and else to 30 digits, so that 1000 ** (1/3) is 10.

    NaN on either side gives NaN. Raise an ArithmeticError or ValueError if the power is undefined or far too long.
    """
    if isinstance(base, float) or isinstance(exponent, float):  # only an undefined number is a float
        return base + exponent
    if base == 0 and exponent < 0:
        raise ZeroDivisionError("it divides by zero")
    if abs(exponent) * (max(abs(base.numerator), base.denominator).bit_length() - 1) > _MAX_BITS:
        raise OverflowError("a power has too many digits")
    if exponent.denominator == 1:
        return (Fraction(base) if exponent < 0 else base) ** exponent.numerator
    if base < 0:
        raise ValueError("a negative number takes only a whole exponent")
    working = Context(prec=2 * _ROOT_DIGITS)
    decimals = [working.divide(Decimal(number.numerator), Decimal(number.denominator)) for number in (base, exponent)]
    return Fraction(Context(prec=_ROOT_DIGITS).plus(working.power(*decimals)))

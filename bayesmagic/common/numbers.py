"""Numbers as text: four significant digits, and never a 0 or a 1 that is not one."""

from __future__ import annotations

import math
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction

from bayesmagic.common.config import settings


def number(value: float | Fraction, digits: int | None = None) -> str:
    """`0.4228`, `0.05000`, `2.000e-5`, `0.99999`, `1`, `12,346`. A Fraction may be past a float's range."""
    digits = digits or settings.digits
    if isinstance(value, Fraction) and value and not 1e-300 < abs(value) < 1e300:
        size = math.log(abs(value.numerator)) - math.log(value.denominator)
        return "-" * (value < 0) + from_log(size, digits)
    value = float(value)
    if not math.isfinite(value):
        return str(value).replace("inf", "∞")
    # The last bits vary with the method and the machine, and must not decide which way a half goes.
    nearly_one = 0.9 < abs(value) < 1
    trusted = 14 if abs(abs(value) - 1) < 1e-9 else 12
    settled = Decimal(f"{value:.{max(digits, trusted)}g}")
    if abs(value) < 1e12 and settled == int(settled):
        return f"{int(settled):,}"
    while abs(rounded := Context(digits, ROUND_HALF_UP).plus(settled)) == 1 and nearly_one:
        digits += 1
    power = rounded.adjusted()
    if not -4 <= power < 12:
        return f"{rounded:.{digits - 1}e}".replace("e+", "e")
    if power >= digits:
        return f"{settled.to_integral_value(ROUND_HALF_UP):,f}"
    return f"{rounded:,.{digits - 1 - power}f}"


def short(value: float | Fraction, digits: int | None = None) -> str:
    """As `number` without trailing zeros, for what was typed or measured: `0.8`, `6.2`, `2e-5`."""
    mantissa, e, exponent = number(value, digits).partition("e")
    return (mantissa.rstrip("0").rstrip(".") if "." in mantissa else mantissa) + e + exponent


def normal(mean: float, deviation: float) -> str:
    """`normal(1116, 221.5)`: a comma between thousands would read as a third number."""
    return f"normal({short(mean).replace(',', '')}, {short(deviation).replace(',', '')})"


def signed(value: float, digits: int | None = None) -> str:
    """`+0.1200`, `-0.03000`, `0`."""
    return "+" * bool(value > 0) + number(value, digits)


def from_log(log: float, digits: int | None = None) -> str:
    """The number whose natural logarithm this is, however small: `3.142e-2000`."""
    digits = digits or settings.digits
    if abs(log) < 690:
        return number(math.exp(log), digits)
    if math.isinf(log):
        return "0" if log < 0 else "∞"
    power, rest = divmod(log / math.log(10), 1)
    mantissa, carry = f"{10**rest:.{digits - 1}e}".split("e")
    return f"{mantissa}e{int(power) + int(carry)}"


def percent(share: float, digits: int | None = None) -> str:
    """`17.59%`; 0.99999 is not `100%`."""
    return f"{Decimal(number(share, digits).replace(',', '')).scaleb(2):f}%"


def exactly(value: Fraction) -> str:
    """A written number with nothing lost: `0.008` if it is a short decimal, else `1/3`."""
    if value.denominator == 1:
        return str(value.numerator)
    if 10**12 % value.denominator == 0:
        return f"{Decimal(value.numerator) / value.denominator:f}"
    return str(value) if value.denominator < 10**6 else short(value)


def lossless(value: Fraction) -> str:
    """As it is typed in a cell: `0.008` if the decimal ends, else `1/3`."""
    if 10**400 % value.denominator:
        return str(value)
    return f"{Context(800).divide(Decimal(value.numerator), value.denominator):f}"


def exact(value: float) -> Fraction:
    """The decimal that a float prints as: 0.1 is 1/10."""
    return Fraction(repr(float(value)))


def ratio(numerator: Fraction | float, denominator: Fraction | float) -> str:
    """A fraction as it was counted: `6/9`, `2.5/10`, `(7/3)/10`."""
    parts = (exactly(Fraction(part)) for part in (numerator, denominator))
    return "/".join(f"({part})" if "/" in part else part for part in parts)

"""Numbers to and from text. They are read exactly, and never shown as a 0 or a 1 that is not one."""

from __future__ import annotations

import math
import re
from collections.abc import Collection
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from bayesmagic.common.config import settings

MOST_DIGITS = 400
SMALLEST, LARGEST = Fraction(5, 10**324), Fraction(10**308)  # in size, as for a float
FLOAT_NOISE = Fraction(1, 10**9)  # a row that a program worked out may miss 1 by this

_MOST_ROUNDING = Fraction(2, 100)
_DECIMAL = re.compile(r"\s*(?=[-+]?\.?[0-9])([-+]?[0-9]*)(?:\.([0-9]*))?(?:[eE]([-+]?[0-9]+))?\s*")
_GROUPED = re.compile(r"(?<![0-9.,])[1-9][0-9]{0,2}(?:,[0-9]{3})+(?![0-9,])")


class ParsedNumber(NamedTuple):
    value: Fraction
    unit: Fraction | None  # of a decimal's or a percentage's last digit; None if the number is not rounded


@lru_cache(maxsize=4096)
def parse_number(text: str) -> ParsedNumber:
    """`0.25`, `.25`, `2e-5`, `1/4` or `25%`.

    Raises ValueError for any other text, ZeroDivisionError for `1/0`, and OverflowError past the limits.
    """
    if len(text) > MOST_DIGITS:
        raise OverflowError(text)
    text = text.replace("−", "-")
    above, slash, below = text.partition("/")
    if slash:
        value, unit = _parse_decimal(above).value / _parse_decimal(below).value, None
    elif text.endswith("%"):
        value, unit = _parse_decimal(text[:-1])
        value, unit = value / 100, (unit or Fraction(1)) / 100
    else:
        value, unit = _parse_decimal(text)
    may_be_extreme = len(text) > 300 or "e" in text or "E" in text  # comparing fractions is slow
    if may_be_extreme and value and not SMALLEST <= abs(value) <= LARGEST:
        raise OverflowError(text)
    return ParsedNumber(value, unit)


def try_number(text: str) -> ParsedNumber | None:
    """As `parse_number`, with None for whatever that refuses."""
    try:
        return parse_number(text.strip())
    except (ValueError, ArithmeticError):
        return None


def without_commas(typed: str) -> str:
    """For a box that holds one number. A comma is a decimal point, but in `1/1,000` it marks thousands."""
    if "/" in typed:
        typed = _GROUPED.sub(lambda digits: digits[0].replace(",", ""), typed)
    return typed.replace(",", ".")


def _parse_decimal(text: str) -> ParsedNumber:
    match = _DECIMAL.fullmatch(text)
    if not match:
        raise ValueError(text)
    before, after, exponent = match.groups("")
    places = len(after) - int(exponent or 0)
    # Checked before the power is taken: 1e999999999 would fill the memory.
    if abs(places) > 2 * MOST_DIGITS:
        raise OverflowError(text)
    digits = int(before + after)
    if places <= 0:
        return ParsedNumber(Fraction(digits * 10**-places), None)
    return ParsedNumber(Fraction(digits, 10**places), _unit(places))


@lru_cache(maxsize=64)
def _unit(places: int) -> Fraction:
    return Fraction(1, 10**places)


def sums_to_one(total: Fraction, units: Collection[Fraction | None] = ()) -> bool:
    """Whether a written row with this total is a distribution, as nearly as rounding can explain.

    `units` has the unit of each number's last digit. The row may miss 1 by less than half of the finest
    unit for each number, and by less than 0.02 in all: 0.33, 0.33, 0.33 passes, and 0.50, 0.49 does not.
    """
    miss = abs(total - 1)
    if miss < FLOAT_NOISE:
        return True
    finest = min((unit for unit in units if unit), default=Fraction(0))
    return miss < _MOST_ROUNDING and miss < len(units) * finest / 2


def number(value: float | Fraction, digits: int | None = None) -> str:
    """`0.4228`, `0.05000`, `2.000e-5`, `0.99999`, `1`, `12,346`. A Fraction may be past a float's range."""
    digits = digits or settings.digits
    if isinstance(value, Fraction) and value and not 1e-300 < abs(value) < 1e300:
        size = math.log(abs(value.numerator)) - math.log(value.denominator)
        return f"-{from_log(size, digits)}" if value < 0 else from_log(size, digits)
    value = float(value)
    if not math.isfinite(value):
        return str(value).replace("inf", "∞")
    # The last bits vary with the method and the machine, and must not decide which way a half goes.
    nearly_one = 0.9 < abs(value) < 1
    trusted = 14 if abs(abs(value) - 1) < 1e-9 else 12
    trimmed = Decimal(f"{value:.{max(digits, trusted)}g}")
    if abs(value) < 1e12 and trimmed == int(trimmed):
        return f"{int(trimmed):,}"
    while abs(rounded := Context(digits, ROUND_HALF_UP).plus(trimmed)) == 1 and nearly_one:
        digits += 1
    power = rounded.adjusted()
    if not -4 <= power < 12:
        return f"{rounded:.{digits - 1}e}".replace("e+", "e")
    if power >= digits:
        return f"{trimmed.to_integral_value(ROUND_HALF_UP):,f}"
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
    return f"+{number(value, digits)}" if value > 0 else number(value, digits)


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


def fraction_text(value: Fraction) -> str:
    """For reading: `0.008` if it is a short decimal, `1/3` if it is a short fraction, and else rounded."""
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


def fraction_from_log(log: float) -> Fraction:
    """The number whose natural logarithm this is, which may be too small for a float."""
    if log == -math.inf:
        return Fraction(0)
    power, rest = divmod(float(log) / math.log(2), 1)
    return Fraction(2**rest) * Fraction(2) ** int(power)

"""Numbers as mathematics: as written, as counted, or as a derivation shows them."""

from __future__ import annotations

import math
from fractions import Fraction
from typing import TYPE_CHECKING

from bayesmagic.common.config import settings
from bayesmagic.common.numbers import fraction_text, from_log, number, short
from bayesmagic.render.document import Inline, muted, strong
from bayesmagic.render.math import Equals, FinalFigure, Math, Numeral, Quotient, Ratio

if TYPE_CHECKING:
    pass


SMALL_DENOMINATOR = 200  # a fraction with a larger one is harder to read than its decimal


def as_written(value: Fraction) -> Numeral | Ratio:
    """With nothing lost: `0.008` if it is a short decimal, else `1/3`."""
    text = fraction_text(value)
    return _lowest_terms(value) if value.denominator > 1 and text == str(value) else Numeral(text)


def as_counted(numerator: Fraction, denominator: Fraction) -> Ratio:
    """Not in lowest terms: `6/9`, `2.5/10`, `(7/3)/10`. An expected count is rounded: `645.6/891`."""
    return Ratio(_count(numerator), _count(denominator))


def _count(count: Fraction) -> Numeral | Ratio:
    if count.denominator <= SMALL_DENOMINATOR or 10**4 % count.denominator == 0:
        return as_written(count)
    return Numeral(number(count).replace(",", ""))


def with_decimal(fraction: Math, decimal: str) -> list[Inline]:
    """`6/9 0.6667`. A whole number gets an equals sign, or `0/5 0` would be hard to read."""
    return [strong(fraction), muted([" = " if decimal in ("0", "1") else " ", Numeral(decimal)])]


def figure(value: Fraction, fractions: bool = True) -> Numeral | Ratio:
    """Exactly, where a short decimal or, with `fractions`, a small fraction can say it. Else rounded."""
    if value.denominator == 1 and value < 10**15:
        return Numeral(f"{value.numerator:,}")
    if value.denominator < 10**12:
        written, most_digits = as_written(value), settings.digits + 2
        if isinstance(written, Ratio):
            if fractions and value.denominator <= SMALL_DENOMINATOR:
                return written
        elif len(written.text.strip("0.").replace(".", "")) <= most_digits:
            return written if value >= Fraction(1, 10**6) else Numeral(short(value, most_digits))
    return Numeral(number(value))


def final_figure(value: Fraction | float, exact: bool = True) -> FinalFigure:
    """The last figure of a derivation. An `exact` one has its fraction, where that is short and says more."""
    shown = Numeral(number(value))
    if exact and isinstance(value, Fraction):
        is_whole_percentage = 100 % value.denominator == 0
        if value.denominator < 2000 and not is_whole_percentage:
            return FinalFigure(shown, _lowest_terms(value))
    return FinalFigure(shown)


def division(top: Fraction, bottom: Fraction, fractions: bool = True, exact: bool = True) -> Equals:
    """`top / bottom = final figure`, which ends a derivation."""
    value = top / bottom
    already_shown = top == value.numerator and bottom == value.denominator
    quotient = Quotient(figure(top, fractions), figure(bottom, fractions))
    return Equals([quotient, final_figure(value, exact and not already_shown)])


def _lowest_terms(value: Fraction) -> Ratio:
    return Ratio(Numeral(str(value.numerator)), Numeral(str(value.denominator)))


def count_text(count: int) -> str:
    """`1,024`; or `1.268e30`, for a count that is too long to read."""
    return f"{count:,}" if count < 10**15 else from_log(math.log(count))

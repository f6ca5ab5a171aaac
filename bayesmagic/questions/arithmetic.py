"""Arithmetic on probabilities and numbers: `P(Well | do(Drug)) - P(Well | do(not Drug))`."""

from __future__ import annotations

import decimal
import math
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from decimal import Decimal, Overflow

from bayesmagic.common.config import settings
from bayesmagic.common.numbers import number, short
from bayesmagic.errors import QuestionError
from bayesmagic.language.syntax import Arithmetic, Expression, Moment, Number, Operator, Probability
from bayesmagic.questions.moment import number_of_moment
from bayesmagic.questions.probability import log_of, number_of
from bayesmagic.questions.shared.context import Context
from bayesmagic.questions.shared.moments import too_large
from bayesmagic.questions.shared.result import Result
from bayesmagic.render.document import Line
from bayesmagic.render.linear import math_text
from bayesmagic.render.math import (
    Bracketed,
    Call,
    Equals,
    FinalFigure,
    Math,
    Numeral,
    Phrase,
    Power,
    Product,
    Ratio,
    Sum,
)
from bayesmagic.render.page import Page

_SIGNS = {"+": "+", "-": "−", "*": "×", "/": "/"}
_WIDE = decimal.Context(50, Emin=decimal.MIN_EMIN, Emax=decimal.MAX_EMAX)  # holds 0.5^1000000000
_NOISE = Decimal("1e-14")  # a difference this much smaller than its terms is rounding error


@dataclass(frozen=True, eq=False)
class Calculation(Result):
    expression: Arithmetic
    probabilities: Mapping[Probability | Moment, Decimal]
    value: Decimal

    @property
    def number(self) -> float:
        return float(self.value)

    def page(self) -> Page:
        """As typed, then with each probability's value, then the result."""
        sides = [_as_math(self.expression, lambda part: Phrase(part.span.typed))]
        if self.probabilities:
            sides.append(_as_math(self.expression, lambda part: _numeral(self.probabilities[part])))
        return Page([Line(Equals([*sides, FinalFigure(_numeral(self.value))]))], framed=False)


def _numeral(value: Decimal) -> Numeral:
    if not value or 1e-300 < abs(float(value)) < 1e300:
        return Numeral(number(float(value)))
    return Numeral(f"{value:.{settings.digits - 1}e}".replace("e+", "e"))


def answer(statement: Arithmetic, context: Context) -> Calculation:
    probabilities: dict[Probability | Moment, Decimal] = {}

    def value_of(expression: Expression) -> Decimal:
        if isinstance(expression, Number):
            return _WIDE.divide(expression.value.numerator, expression.value.denominator)
        if isinstance(expression, Probability):
            probabilities[expression] = _probability(expression, context)
            return probabilities[expression]
        if isinstance(expression, Moment):
            probabilities[expression] = Decimal(number_of_moment(expression, context))
            return probabilities[expression]
        total = value_of(expression.operands[0])
        for sign, part in zip(expression.signs, expression.operands[1:], strict=True):
            value = value_of(part)
            if sign == "/" and not value:
                raise QuestionError(f"cannot divide by {part.span.typed}, which is 0", part.span)
            try:
                total = _OPERATIONS[sign](total, value)
            except Overflow:
                raise too_large() from None
            if sign in "+-" and total.copy_abs() < _WIDE.multiply(_NOISE, value.copy_abs()):
                total = Decimal(0)
        return total or Decimal(0)  # never -0

    total = value_of(statement)
    if math.isinf(float(total)):
        raise too_large()
    return Calculation(statement, probabilities, total)


def _probability(statement: Probability, context: Context) -> Decimal:
    """From its logarithm where a float would lose it, as it does that of a thousand trials."""
    value = number_of(statement, context)
    log = log_of(statement, context) if value < sys.float_info.min else None
    return Decimal(value) if log is None else Decimal(log).exp(_WIDE)


def _raised(base: Decimal, exponent: Decimal) -> Decimal:
    if not exponent:
        return Decimal(1)
    if base < 0 and float(exponent).is_integer():  # as 3 * 1/3 is, but for its last digit
        exponent = exponent.to_integral_value()
    elif base < 0 or (not base and exponent < 0):
        raise QuestionError(f"{_numeral(base).text} cannot be raised to the power {short(float(exponent))}")
    return _WIDE.power(base, exponent)


_OPERATIONS: Mapping[Operator, Callable[[Decimal, Decimal], Decimal]] = {
    "+": _WIDE.add,
    "-": _WIDE.subtract,
    "*": _WIDE.multiply,
    "/": _WIDE.divide,
    "^": _raised,
    "max": max,
    "min": min,
}


def _as_math(expression: Expression, probability: Callable[[Probability | Moment], Math]) -> Math:
    if isinstance(expression, Number):
        top, slash, bottom = expression.text.partition("/")
        return Ratio(Numeral(top), Numeral(bottom)) if slash else Numeral(top)
    if isinstance(expression, Probability | Moment):
        return probability(expression)
    parts = [_as_math(part, probability) for part in expression.operands]
    if not expression.signs:
        return parts[0]
    if expression.signs[0] in ("max", "min"):
        return Call(Phrase(expression.signs[0]), ", ".join(map(math_text, parts)))
    if expression.signs[0] == "^":
        return _power(parts[0], math_text(parts[1]))
    signs = [_SIGNS[sign] for sign in expression.signs]
    if expression.signs[0] in "+-":
        return Sum(parts, signs)
    # Beside a typed division, a fraction's own stroke could be misread.
    return Product([Bracketed(part) if isinstance(part, Ratio) else part for part in parts], signs)


def _power(base: Math, exponent: str) -> Math:
    if isinstance(base, Numeral) and (base.text[0] in "-−" or "e" in base.text):
        base = Bracketed(base)
    return Power(base, int(exponent) if exponent.isdecimal() else Numeral(exponent))

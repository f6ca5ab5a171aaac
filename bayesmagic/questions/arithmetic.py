"""Arithmetic on probabilities and numbers: `P(Well | do(Drug)) - P(Well | do(not Drug))`."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction

from bayesmagic.common.numbers import number, short
from bayesmagic.errors import QuestionError
from bayesmagic.language.syntax import Arithmetic, Expression, Moment, Number, Operator, Probability
from bayesmagic.model.tabulation import BINARY
from bayesmagic.questions.moment import number_of_moment
from bayesmagic.questions.probability import number_of
from bayesmagic.questions.shared.context import Context
from bayesmagic.questions.shared.result import Result
from bayesmagic.render.document import Line
from bayesmagic.render.figures import final_figure
from bayesmagic.render.linear import math_text
from bayesmagic.render.math import (
    Bracketed,
    Call,
    Equals,
    Math,
    Numeral,
    Phrase,
    Power,
    Product,
    Ratio,
    Sum,
    operand,
)
from bayesmagic.render.page import Page

_SIGNS = {"+": "+", "-": "−", "*": "×", "/": "/"}
_TOO_LARGE = "the result is too large to hold: it is past 1e308"
_NOISE = Fraction(1, 10**14)  # a difference this much smaller than its terms is rounding error


@dataclass(frozen=True, eq=False)
class Calculation(Result):
    expression: Arithmetic
    probabilities: Mapping[Probability | Moment, float]
    value: float

    @property
    def number(self) -> float:
        return self.value

    def page(self) -> Page:
        """As typed, then with each probability's value, then the result."""
        sides = [_as_math(self.expression, lambda part: Phrase(part.span.typed))]
        if self.probabilities:
            sides.append(_as_math(self.expression, lambda part: Numeral(number(self.probabilities[part]))))
        return Page([Line(Equals([*sides, final_figure(self.value)]))], framed=False)


def answer(statement: Arithmetic, context: Context) -> Calculation:
    probabilities: dict[Probability | Moment, float] = {}

    def value_of(expression: Expression) -> Fraction:
        if isinstance(expression, Number):
            return expression.value
        if isinstance(expression, Probability):
            probabilities[expression] = number_of(expression, context)
            return Fraction(probabilities[expression])
        if isinstance(expression, Moment):
            probabilities[expression] = number_of_moment(expression, context)
            return Fraction(probabilities[expression])
        total = value_of(expression.operands[0])
        for sign, part in zip(expression.signs, expression.operands[1:], strict=True):
            value = value_of(part)
            if sign == "/" and not value:
                raise QuestionError(f"cannot divide by {part.span.typed}, which is 0", part.span)
            total = _applied(sign, total, value)
            if sign in "+-" and abs(total) < _NOISE * abs(value):
                total = Fraction(0)
        return total

    total = value_of(statement)
    if abs(total) > sys.float_info.max:
        raise QuestionError(_TOO_LARGE)
    return Calculation(statement, probabilities, float(total))


def _applied(sign: Operator, left: Fraction, right: Fraction) -> Fraction:
    if sign != "^":
        return Fraction(BINARY[sign](left, right))
    if (left < 0 and right.denominator != 1) or (not left and right < 0):
        raise QuestionError(f"{number(left)} cannot be raised to the power {short(right)}")
    try:
        return Fraction(float(left) ** float(right))
    except OverflowError:
        raise QuestionError(_TOO_LARGE) from None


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
    if exponent.isdecimal():
        return Power(base, int(exponent))
    return Phrase(f"{math_text(operand(base, Power(base, 1)))}^{exponent}")

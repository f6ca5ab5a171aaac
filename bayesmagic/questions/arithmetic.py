"""Arithmetic on probabilities and numbers: `P(Well | do(Drug)) - P(Well | do(not Drug))`."""

from __future__ import annotations

import operator
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction

from bayesmagic.common.numbers import number
from bayesmagic.errors import QuestionError
from bayesmagic.language.syntax import Arithmetic, Expression, Number, Probability
from bayesmagic.questions.probability import number_of
from bayesmagic.questions.shared.context import Context
from bayesmagic.questions.shared.result import Result
from bayesmagic.render.document import Line
from bayesmagic.render.figures import final_figure
from bayesmagic.render.math import Bracketed, Equals, Math, Numeral, Phrase, Product, Ratio, Sum
from bayesmagic.render.page import Page

_OPERATIONS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
_SIGNS = {"+": "+", "-": "−", "*": "×", "/": "/"}
_NOISE = Fraction(1, 10**14)  # a difference this much smaller than its terms is rounding error


@dataclass(frozen=True, eq=False)
class Calculation(Result):
    expression: Arithmetic
    probabilities: Mapping[Probability, float]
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
    probabilities: dict[Probability, float] = {}

    def value_of(expression: Expression) -> Fraction:
        if isinstance(expression, Number):
            return expression.value
        if isinstance(expression, Probability):
            probabilities[expression] = number_of(expression, context)
            return Fraction(probabilities[expression])
        total = value_of(expression.operands[0])
        for sign, operand in zip(expression.signs, expression.operands[1:], strict=True):
            value = value_of(operand)
            if sign == "/" and not value:
                raise QuestionError(f"cannot divide by {operand.span.typed}, which is 0", operand.span)
            total = _OPERATIONS[sign](total, value)
            if sign in "+-" and abs(total) < _NOISE * abs(value):
                total = Fraction(0)
        return total

    total = value_of(statement)
    if abs(total) > sys.float_info.max:
        raise QuestionError("the result is too large to hold: it is past 1e308")
    return Calculation(statement, probabilities, float(total))


def _as_math(expression: Expression, probability: Callable[[Probability], Math]) -> Math:
    if isinstance(expression, Number):
        top, slash, bottom = expression.text.partition("/")
        return Ratio(Numeral(top), Numeral(bottom)) if slash else Numeral(top)
    if isinstance(expression, Probability):
        return probability(expression)
    parts = [_as_math(operand, probability) for operand in expression.operands]
    signs = [_SIGNS[sign] for sign in expression.signs]
    if not signs:
        return parts[0]
    if expression.signs[0] in "+-":
        return Sum(parts, signs)
    # Beside a typed division, a fraction's own stroke could be misread.
    return Product([Bracketed(part) if isinstance(part, Ratio) else part for part in parts], signs)

"""Arithmetic on probabilities and numbers: `P(Well | do(Drug)) - P(Well | do(not Drug))`."""

from __future__ import annotations

import operator
import sys
from dataclasses import dataclass
from fractions import Fraction

from bayesmagic.errors import QuestionError, at
from bayesmagic.language.syntax import Arithmetic, Expression, Number, Probability
from bayesmagic.questions.asking import Context, typed
from bayesmagic.questions.probability import number_of

_OPERATIONS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
_NOISE = Fraction(1, 10**14)  # a difference this much smaller than its terms is rounding error


@dataclass(frozen=True)
class Calculation:
    expression: Arithmetic
    values: dict[Probability, float]
    number: float


def answer(statement: Arithmetic, context: Context) -> Calculation:
    values: dict[Probability, float] = {}

    def value_of(expression: Expression) -> Fraction:
        if isinstance(expression, Number):
            return expression.value
        if isinstance(expression, Probability):
            with at(expression.span):
                values[expression] = number_of(expression, context)
            return Fraction(values[expression])
        total = value_of(expression.operands[0])
        for sign, operand in zip(expression.signs, expression.operands[1:], strict=True):
            value = value_of(operand)
            if sign == "/" and not value:
                raise QuestionError(f"cannot divide by {typed(operand.span)}, which is 0", operand.span)
            total = _OPERATIONS[sign](total, value)
            if sign in "+-" and abs(total) < _NOISE * abs(value):
                total = Fraction(0)
        return total

    total = value_of(statement)
    if abs(total) > sys.float_info.max:
        raise QuestionError("the result is too large to hold: it is past 1e308")
    return Calculation(statement, values, float(total))

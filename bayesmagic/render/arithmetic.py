"""A calculation: as typed, then with each probability's value, then its result."""

from __future__ import annotations

from collections.abc import Callable

from bayesmagic.common.numbers import number
from bayesmagic.language.syntax import Arithmetic, Expression, Number, Probability
from bayesmagic.questions.arithmetic import Calculation
from bayesmagic.questions.asking import typed
from bayesmagic.render.document import Line, Page, strong

_SIGNS = {"+": "+", "-": "−", "*": "×", "/": "/"}


def page(answer: Calculation) -> Page:
    asked = _written(answer.expression, lambda part: typed(part.span))
    filled = _written(answer.expression, lambda part: number(answer.values[part]))
    steps = "".join(f"{step} = " for step in dict.fromkeys([asked, filled]))
    return Page([Line([steps, strong(number(answer.number))])], framed=False)


def _written(expression: Expression, probability: Callable[[Probability], str]) -> str:
    if isinstance(expression, Number):
        return expression.text
    if isinstance(expression, Probability):
        return probability(expression)
    parts = [_written(expression.operands[0], probability)]
    for sign, operand in zip(expression.signs, expression.operands[1:], strict=True):
        parts += [_SIGNS[sign], _written(operand, probability)]
    for place, operand in enumerate(expression.operands):
        if _needs_brackets(operand, expression):
            parts[2 * place] = f"({parts[2 * place]})"
    return " ".join(parts)


def _needs_brackets(inner: Expression, outer: Arithmetic) -> bool:
    within_product = bool({"*", "/"} & set(outer.signs))
    if isinstance(inner, Arithmetic):
        return within_product or bool({"+", "-"} & set(inner.signs))
    return within_product and isinstance(inner, Number) and "/" in inner.text

"""The rules for formulas on variables."""

from __future__ import annotations

from typing import cast

from bayesmagic.common.subscripts import subscripted
from bayesmagic.errors import ParseError, Span
from bayesmagic.language import syntax as s
from bayesmagic.language.literals import whole_number


class FormulaRules:
    def formula(self, span: Span, *parts: s.Quantity) -> s.Formula:
        signs = tuple(cast(s.Sign, cast(s.Word, sign).text) for sign in parts[1::2])
        return s.Formula(parts[::2], signs, span)

    def operation(self, span: Span, *parts: s.Quantity) -> s.Operation:
        signs = tuple(cast(s.Operator, cast(s.Word, sign).text) for sign in parts[1::2])
        return s.Operation(parts[::2], signs, span)

    terms = factors = operation

    def multiple(self, span: Span, coefficient: s.Number, of: s.Quantity) -> s.Operation:
        """`2X`."""
        if span.text[: span.column - 1].rstrip().endswith(("/", "÷")):
            hint = f"write `({span.typed})` if all of it divides, or `{coefficient.text} * {of.span.typed}`"
            raise ParseError("this could be above or below the line", of.span, hint)
        return s.Operation((coefficient, of), ("*",), span)

    def signed(self, span: Span, sign: s.Word, operand: s.Quantity) -> s.Quantity:
        return s.Operation((operand,), ("-",), span) if sign.text == "-" else operand

    def signed_multiple(self, span: Span, sign: s.Word, coefficient: s.Number, of: s.Quantity) -> s.Quantity:
        return self.multiple(span, coefficient, self.signed(of.span, sign, of))

    def raised(self, span: Span, base: s.Quantity, exponent: s.Number) -> s.Operation:
        if exponent.value.denominator != 1:
            hint = "in a formula on variables, an exponent is a whole number"
            raise ParseError(f"a variable cannot be raised to {exponent.text}", exponent.span, hint)
        return s.Operation((base, exponent), ("^",), span)

    def enclosed(self, span: Span, inside: s.Quantity) -> s.Quantity:
        return inside

    def absolute(self, span: Span, inside: s.Quantity) -> s.Operation:
        return s.Operation((inside,), ("abs",), span)

    def extreme_of(self, span: Span, opening: s.Word, *operands: s.Quantity) -> s.Operation:
        return s.Operation(operands, extreme_signs(opening, len(operands), span), span)

    def at_least(self, span: Span, count: s.Number, *parts: s.Condition) -> tuple[s.AtLeast]:
        least = whole_number(count, "the count after `at least`", 1)
        names = (subscripted(s.word_of(part).text) for part in parts if isinstance(part, s.Leaf))
        events = len(parts) + sum(one.last - one.step for one in names if one and one.kind == "range")
        if least > events:
            message = f"this asks for {least:,} of only {events:,}"
            raise ParseError(message, count.span, "put commas between the events: `at least 2 of A, B, C`")
        return (s.AtLeast(least, parts, span),)


def extreme_signs(opening: s.Word, operands: int, span: Span) -> tuple[s.Operator, ...]:
    """For `max(…)` or `min(…)`."""
    word: s.Operator = "max" if opening.text.startswith("max") else "min"
    if operands < 2:
        raise ParseError(f"{word}(…) takes two or more values", span, f"write `{word}(A, B)`")
    return (word,) * (operands - 1)

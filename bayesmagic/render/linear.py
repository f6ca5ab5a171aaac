"""Mathematics set as a line of characters, which is what plain text and HTML have in common."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import assert_never

from bayesmagic.render.document import Block, Equation, Line, SimpleBlock, abridged
from bayesmagic.render.math import (
    Binding,
    Bracketed,
    Call,
    Equals,
    FinalFigure,
    Indicator,
    Math,
    Multiple,
    Numeral,
    Omitted,
    Phrase,
    Power,
    Prob,
    Product,
    Quotient,
    Ratio,
    Sum,
    SumOver,
    Symbol,
    binding,
    operand,
    side_by_side,
)

_ONE_LINE = 100  # characters
_PRODUCT_LINE = 85  # characters of a product, before it is broken
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


class LinearWriter:
    """Writes plain text. A renderer that can do better overrides the methods after `write`."""

    def write(self, node: Math) -> str:
        match node:
            case Numeral(text) | Phrase(text):
                return self.literal(text)
            case Prob():
                return self.literal(abridged(node.text))
            case Symbol(letter, index):
                return self.literal(letter) + ("" if index is None else str(index).translate(_SUBSCRIPTS))
            case Omitted(remark):
                return self.literal(f"… {remark}".rstrip())
            case Indicator(event):
                return self.literal(f"[{event}]")
            case Call(function, arguments):
                return f"{self.write(function)}({self.literal(arguments)})"
            case Power(base, Numeral(text)):
                return f"{self._operand(base, node)}^{self.literal(text)}"
            case Power(base, exponent):
                return self._operand(base, node) + str(exponent).translate(_SUPERSCRIPTS)
            case Ratio(top, bottom):
                return f"{self._operand(top, node)}/{self._operand(bottom, node)}"
            case Quotient(top, bottom):
                return self.quotient(operand(top, node), operand(bottom, node))
            case Multiple(coefficient, of):
                return f"{self.write(coefficient)} {self._operand(of, node)}"
            case Product(factors, signs):
                return self._joined(factors, [f" {sign} " for sign in signs] or [" "] * len(factors), node)
            case Sum(terms, signs):
                return self._joined(terms, [f" {sign} " for sign in signs or ["+"] * len(terms)], node)
            case SumOver(variables, body):
                return f"Σ{self.under(variables)} {self._operand(body, node)}"
            case Bracketed(inside):
                return f"({self.write(inside)})"
            case Equals(sides):
                return " = ".join(map(self.write, sides))
            case FinalFigure(value, exactly):
                aside = self.muted(f" (exactly {self.write(exactly)})") if exactly else ""
                return self.strong(self.write(value)) + aside
        assert_never(node)

    def literal(self, text: str) -> str:
        return text

    def under(self, text: str) -> str:
        return f"({text})"

    def strong(self, written: str) -> str:
        return written

    def muted(self, written: str) -> str:
        return written

    def quotient(self, top: Math, bottom: Math) -> str:
        """With no bar to hold them together, compound parts go in square brackets."""
        return " / ".join(
            f"[{self.write(part)}]" if binding(part) <= Binding.PRODUCT else self.write(part)
            for part in (top, bottom)
        )

    def _operand(self, part: Math, within: Math) -> str:
        return self.write(operand(part, within))

    def _joined(self, parts: Sequence[Math], gaps: Sequence[str], within: Math) -> str:
        first, *rest = (self._operand(part, within) for part in parts)
        return first + "".join(gap + part for gap, part in zip(gaps, rest, strict=False))


math_text = LinearWriter().write


def with_equations_as_lines(blocks: Iterable[Block]) -> Iterator[SimpleBlock]:
    for block in blocks:
        if isinstance(block, Equation):
            yield from _lines(block)
        else:
            yield block


def _lines(equation: Equation) -> list[Line]:
    """One short line, or each side on a line of its own."""
    left, sides, relation = equation.left, equation.sides, equation.relation
    if len(sides) > 1:
        return [Line(left, 1), *(Line([f"{relation} ", side], 2) for side in sides)]
    first, *rest = _broken(sides[0])
    if not rest and _width(left) + _width(first) <= _ONE_LINE:
        return [Line([left, f" {relation} ", first], 1)]
    continued = (Line(part if isinstance(part, Omitted) else ["× ", part], 3) for part in rest)
    return [Line(left, 1), Line([f"{relation} ", first], 2), *continued]


def _width(node: Math) -> int:
    """In characters, without the brackets that only plain text puts under a Σ."""
    return len(math_text(node)) - (2 if isinstance(node, SumOver) else 0)


def _broken(side: Math, used: int = 0) -> list[Math]:
    """A long row of factors in several parts, broken between factors. `used` characters come before it."""
    if isinstance(side, SumOver):
        first, *rest = _broken(side.body, len(side.variables))
        return [replace(side, body=first), *rest]
    if not isinstance(side, Product) or side.signs:
        return [side]
    rows: list[list[Math]] = [[]]
    for factor in side.factors:
        length = _width(factor)
        if rows[-1] and used + length > _PRODUCT_LINE:
            rows.append([])
            used = 0 if isinstance(factor, Omitted) else len("× ")
        rows[-1].append(factor)
        used += length + 1
    return [side_by_side(row) for row in rows]

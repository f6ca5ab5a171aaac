"""How working is written: its numbers, its chains of equals signs, its lists of names."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction

from bayesmagic.common.config import settings
from bayesmagic.common.names import name_text
from bayesmagic.common.numbers import exactly, number, short
from bayesmagic.common.wording import listing
from bayesmagic.model.network import CoreModel
from bayesmagic.render.document import Block, Line, Over, Piece, Text, muted, pieces, strong, under

_ONE_LINE = 100  # characters


def figure(value: Fraction, fractions: bool = True) -> str:
    """Exactly, where a short decimal or a small fraction can say it; else rounded."""
    if value.denominator == 1 and value < 10**15:
        return f"{value.numerator:,}"
    if value.denominator < 10**12:
        text = exactly(value)
        if len(text.strip("0.").replace(".", "")) <= settings.digits + 2 and "/" not in text:
            return text if value >= Fraction(1, 10**6) else short(value, settings.digits + 2)
        if fractions and value.denominator <= 200 and "/" in text:
            return text
    return number(value)


def result(value: Fraction, exact: bool = True) -> list[Piece]:
    """The last figure of a derivation, with its fraction where that is short and says more."""
    shown = number(value)
    fraction = exact and 1 < value.denominator < 2000 and 100 % value.denominator != 0
    return [strong(shown), *([muted(f" (exactly {value})")] if fraction else [])]


def quotient(top: Fraction, bottom: Fraction, fractions: bool = True, exact: bool = True) -> list[Piece]:
    """`top / bottom = result`, the division that ends a derivation."""
    parts = [figure(part, fractions) for part in (top, bottom)]
    over = Over(*(f"({part})" if "/" in part else part for part in parts))
    return [over, " = ", *result(top / bottom, exact and "/".join(parts) != str(top / bottom))]


def equation(left: str, sides: Sequence[Text], sign: str = "=") -> list[Block]:
    """One short line, or each side on a line of its own."""
    length = len(left) + sum(len(p if isinstance(p, str) else p.text) for p in pieces(sides[0]))
    if len(sides) == 1 and length <= _ONE_LINE:
        return [Line([f"{left} {sign} ", *pieces(sides[0])], 1)]
    return [Line(left, 1), *(Line([f"{sign} ", *pieces(side)], 2) for side in sides)]


def sum_over(names: str) -> list[Piece]:
    return ["Σ", under(names), " "] if names else []


def long_product(left: str, sign: str, factors: Sequence[str], summed: str = "") -> list[Block]:
    """As `equation`, but a long product is broken between its factors, never inside one."""
    lines = [factors[0]]
    for factor in factors[1:]:
        if len(summed) * (len(lines) == 1) + len(lines[-1]) + len(factor) < _ONE_LINE - 15:
            lines[-1] += f" {factor}"
        else:
            lines.append(factor if factor.startswith("…") else f"× {factor}")
    first = [*sum_over(summed), lines[0]]
    if len(lines) == 1:
        return equation(left, [first], sign)
    return [Line(left, 1), Line([f"{sign} ", *first], 2), *(Line(line, 3) for line in lines[1:])]


def names_of(model: CoreModel, variables: Sequence[int], most: int = 8) -> str:
    return listing([name_text(model.names[v]) for v in variables], most, " and ")

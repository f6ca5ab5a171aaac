"""Mathematics as TeX, in the part of it that LaTeX, pandoc, MathJax and KaTeX all read."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple, assert_never

from bayesmagic.render.document import Equation, abridged
from bayesmagic.render.linear import math_text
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
)
from bayesmagic.render.printed.characters import event, operator, words
from bayesmagic.render.text import plain

_LINE = 76  # characters that fit across a page
_WIDEST_PIECE = _LINE - 6  # after an indent and a sign
_MOST_ROWS = 12  # of one display, which cannot break across pages
_NUMBER = re.compile(r"([-−+]?[0-9][0-9.,]*)(?:e\+?([-−]?)0*([0-9]+))?")
_THIN_SPACE = r"\, "  # between factors with no sign


class Piece(NamedTuple):
    """A part of a formula that stays on one line."""

    tex: str
    width: int  # in characters


def formula(node: Math, gap: str = " ") -> str:
    """For within a line of text. If it is longer than a line, `gap` stands wherever it may break."""
    return gap.join(piece.tex for piece in _pieces(node)).strip()


def displays(equation: Equation) -> list[str]:
    """An `aligned` environment whose rows fit a page; or several, if the equation is very long."""
    left = _pieces(equation.left)
    sides = [_after(equation.relation, _pieces(side)) for side in equation.sides]
    if _width(left) + max(map(_width, sides)) <= _LINE:
        rows = [f"& {_whole(side).tex}" for side in sides]
        rows[0] = f"{_whole(left).tex} {rows[0]}"
    else:
        rows = _filled(left, "&") + [row for side in sides for row in _filled(side, r"& \quad")]
    parts = (rows[start : start + _MOST_ROWS] for start in range(0, len(rows), _MOST_ROWS))
    gap = r" \\[1ex] " if any(r"\dfrac" in row for row in rows) else r" \\ "
    return [rf"\begin{{aligned}} {gap.join(part)} \end{{aligned}}" for part in parts]


def _filled(pieces: Sequence[Piece], start: str) -> list[str]:
    """Rows with as many pieces as fit, of which all but the first are indented further."""
    rows: list[list[Piece]] = [[]]
    for piece in pieces:
        if rows[-1] and _width([*rows[-1], piece]) > _WIDEST_PIECE:
            rows.append([])
            if piece.tex.startswith(_THIN_SPACE):
                piece = Piece(operator("×") + piece.tex, piece.width + 2)
        rows[-1].append(piece)
    first, *rest = (_whole(row).tex for row in rows)
    return [f"{start} {first}", *(rf"{start} \qquad {{}} {row}" for row in rest)]


def _pieces(node: Math) -> list[Piece]:
    """A line may break between any two. A node that fits a line is one piece."""
    pieces = _parts(node)
    return [_whole(pieces)] if _width(pieces) <= _WIDEST_PIECE else pieces


def _parts(node: Math) -> list[Piece]:
    match node:
        case Numeral(text):
            return [Piece(_numeral(text), len(text))]
        case Symbol(letter, index):
            name = letter if letter.isascii() and letter.isalpha() else words(plain(letter))
            return [Piece(name if index is None else f"{name}_{{{index}}}", len(letter) + 1)]
        case Phrase(text):
            return _events(text)
        case Omitted():
            return [Piece(words(plain(node)), len(math_text(node)))]
        case Prob():
            return _within("P(", _events(abridged(node.inside)), ")")
        case Indicator(text):
            return _within(r"\lbrack ", _events(text), r"\rbrack ")
        case Call(function, arguments):
            return _within(f"{formula(function)}(", _events(arguments), ")")
        case Power(base, exponent):
            raised = formula(exponent) if isinstance(exponent, Numeral) else exponent
            return _within("", _pieces(operand(base, node)), f"^{{{raised}}}")
        case Ratio(top, bottom):
            return [_whole([*_pieces(operand(top, node)), Piece("/", 1), *_pieces(operand(bottom, node))])]
        case Quotient(top, bottom):
            return _quotient(top, bottom, node)
        case Multiple(coefficient, of):
            return _joined([coefficient, of], [""], node)
        case Product(factors, signs):
            return _joined(factors, signs or [""] * len(factors), node)
        case Sum(terms, signs):
            return _joined(terms, signs or ["+"] * len(terms), node)
        case SumOver(variables, body):
            under = abridged(plain(variables), _WIDEST_PIECE)
            sign = Piece(rf"\sum_{{{event(under)}}}", len(under) * 3 // 4 + 1)
            return [sign, *_pieces(operand(body, node))]
        case Bracketed(inside):
            pieces = _pieces(inside)
            is_tall = len(pieces) == 1 and re.search(r"\\dfrac|\\sum", pieces[0].tex)
            return _within(r"\left(", pieces, r"\right)") if is_tall else _within("(", pieces, ")")
        case Equals(sides):
            return [*_pieces(sides[0]), *(p for side in sides[1:] for p in _after("=", _pieces(side)))]
        case FinalFigure(value, exactly):
            bold = Piece(rf"\mathbf{{{formula(value)}}}", len(value.text))
            return (
                [bold, *_within(r"\quad\text{(exactly }", _pieces(exactly), ")", 12)] if exactly else [bold]
            )
    assert_never(node)


def _numeral(text: str) -> str:
    found = _NUMBER.fullmatch(text)
    if found is None:
        return words(plain(text))
    digits = found[1].replace(",", "{,}").replace("−", "-")
    return rf"{digits} \times 10^{{{'-' if found[2] else ''}{found[3]}}}" if found[3] else digits


def _events(text: str) -> list[Piece]:
    return [
        Piece(event(part), len(part))
        for part in re.split(r"(?<=, )|(?<= \| )|(?<= and )|(?<= or )", plain(text))
    ]


def _quotient(top: Math, bottom: Math, node: Quotient) -> list[Piece]:
    """Stacked; or, if either part is wider than a line, with a stroke between them."""
    above, below = _pieces(operand(top, node)), _pieces(operand(bottom, node))
    if len(above) == len(below) == 1:
        return [Piece(rf"\dfrac{{{above[0].tex}}}{{{below[0].tex}}}", max(above[0].width, below[0].width))]
    above, below = (
        _within(r"\lbrack ", pieces, r"\rbrack ") if binding(part) <= Binding.PRODUCT else pieces
        for part, pieces in ((top, above), (bottom, below))
    )
    return [*above, *_after("/", below)]


def _joined(parts: Sequence[Math], signs: Sequence[str], node: Math) -> list[Piece]:
    pieces, *rest = (_pieces(operand(part, node)) for part in parts)
    for sign, part in zip(signs, rest, strict=False):
        pieces += _after(sign, part)
    return pieces


def _after(sign: str, pieces: Sequence[Piece]) -> list[Piece]:
    return _within(operator(sign), pieces, "", 3) if sign else _within(_THIN_SPACE, pieces, "", 1)


def _within(start: str, pieces: Sequence[Piece], end: str, width: int = 2) -> list[Piece]:
    first, *rest = pieces
    *most, last = Piece(start + first.tex, first.width + width), *rest
    return [*most, Piece(last.tex + end, last.width)]


def _whole(pieces: Sequence[Piece]) -> Piece:
    return Piece(" ".join(piece.tex for piece in pieces), _width(pieces))


def _width(pieces: Sequence[Piece]) -> int:
    return sum(piece.width for piece in pieces)

"""The words and numbers of one line, with `$p` replaced by its value."""

from __future__ import annotations

import numbers
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache

import numpy as np

from bayesmagic.common.names import spell
from bayesmagic.common.wording import nearest
from bayesmagic.errors import BayesError, LimitError, ParseError, Span
from bayesmagic.language.syntax import Number, Word

QUOTES = "\"'“”„‘’"
# Closed or not, so that one pass over a line is enough. The mark in A' opens none.
QUOTATION = (
    r""""(?:[^"\\]++|\\.)*"?|(?<![\w)])(?:'(?:[^'\\]++|\\.)*'?|[‘’][^‘’']*[‘’']?)|[“”„][^“”"]*[“”"]?"""
)

_PYTHON = re.compile(r"\$[^\W\d]\w*")
_ESCAPE = re.compile(r"""\\([\\"'nr])""")
_DECIMAL = re.compile(r"([-+]?[0-9]*)(?:\.([0-9]*))?(?:[eE]([-+]?[0-9]+))?")
_MOST_DIGITS = 400
_SMALLEST, _LARGEST = Fraction(5, 10**324), Fraction(10**308)


@dataclass(frozen=True, slots=True)
class Line:
    """One line of a cell or a file, and the Python names that it may mention."""

    number: int
    text: str
    names: Mapping[str, object]
    file: str | None = None

    def span(self, start: int, end: int) -> Span:
        """From offsets counted from 0."""
        return Span(self.number, start + 1, max(end - start, 1), self.text, self.file)

    def word(self, text: str, start: int) -> Word:
        span = Span(self.number, start + 1, len(text), self.text, self.file)
        if text[0] in QUOTES and len(text) > 1 and text[-1] in QUOTES:
            inner = text[1:-1]
            if "\\" in inner:
                inner = _ESCAPE.sub(lambda found: {"n": "\n", "r": "\r"}.get(found[1], found[1]), inner)
            return Word(inner, span, quoted=True)
        if text[0] == "$" and _PYTHON.fullmatch(text):
            value = python_value(text[1:], self.names, span)
            if not isinstance(value, str | numbers.Number | np.bool_):
                raise ParseError(
                    f"{text} is {described(value)}, and a state is needed here",
                    span,
                    f"set {text[1:]} to a string, a number, True or False",
                )
            return Word(spell(value), span, quoted=True)
        return Word(text, span)

    def read_number(self, text: str, start: int) -> Number:
        span = Span(self.number, start + 1, len(text), self.text, self.file)
        if text[0] == "$":
            return _python_number(text, python_value(text[1:], self.names, span), span)
        return number_at(text, span)


def typed(span: Span) -> str:
    return span.text[span.column - 1 : span.column - 1 + span.length]


def python_value(name: str, names: Mapping[str, object], span: Span) -> object:
    if name not in names:
        close = nearest(name, (known for known in names if not known.startswith("_")))
        raise ParseError(
            f"there is no Python variable named {name}",
            span,
            f"did you mean {close}?" if close else f"run the cell that sets {name} first",
        )
    return names[name]


def described(value: object) -> str:
    """`a list`, `an int`, `None`."""
    kind = type(value).__name__
    return "None" if value is None else f"{'an' if kind[0] in 'aeiouAEIOU' else 'a'} {kind}"


def number_at(text: str, span: Span) -> Number:
    """The number that a NUMBER of the grammar spells."""
    try:
        value, unit = _value_and_unit(text)
    except ZeroDivisionError:
        raise ParseError(f"{text} divides by zero", span, "check the denominator") from None
    except OverflowError:
        raise LimitError(
            f"{text[:40]}{'…' * (len(text) > 40)} is past the limit for a number",
            span,
            f"a number has at most {_MOST_DIGITS} digits and, unless it is 0, a size from 5e-324 to 1e308",
        ) from None
    return Number(value, text, span, unit)


def whole(number: Number, what: str, least: int) -> int:
    if number.value.denominator != 1 or number.value < least:
        raise ParseError(
            f"{what} cannot be {number.text}", number.span, f"write a whole number, {least} or more"
        )
    return int(number.value)


@lru_cache(maxsize=4096)
def _value_and_unit(text: str) -> tuple[Fraction, Fraction | None]:
    if len(text) > _MOST_DIGITS:
        raise OverflowError
    text = text.replace("−", "-")
    unit: Fraction | None
    if "/" in text:
        above, below = text.split("/")
        value, unit = _decimal(above.strip())[0] / _decimal(below.strip())[0], None
    elif text[-1] == "%":
        value, unit = _decimal(text[:-1].strip())
        value, unit = value / 100, (unit or Fraction(1)) / 100
    else:
        value, unit = _decimal(text)
    extreme = len(text) > 300 or "e" in text or "E" in text
    if extreme and value and not _SMALLEST <= abs(value) <= _LARGEST:
        raise OverflowError
    return value, unit


def _decimal(text: str) -> tuple[Fraction, Fraction | None]:
    found = _DECIMAL.fullmatch(text)
    assert found, "the grammar lets only decimals through"
    before, after, exponent = found.groups("")
    places = len(after) - int(exponent or 0)
    # Checked before the power is taken: 1e999999999 would fill the memory.
    if abs(places) > 2 * _MOST_DIGITS:
        raise OverflowError
    digits = int(before + after)
    if places <= 0:
        return Fraction(digits * 10**-places), None
    return Fraction(digits, 10**places), _unit(places)


@lru_cache(maxsize=64)
def _unit(places: int) -> Fraction:
    return Fraction(1, 10**places)


def _python_number(text: str, value: object, span: Span) -> Number:
    if isinstance(value, bool | np.bool_):
        value = int(value)
    elif hasattr(type(value), "__float__") and not isinstance(value, numbers.Number):
        # Such as the answer to an earlier question.
        with suppress(TypeError, ValueError, BayesError):
            value = float(value)  # type: ignore[arg-type]
    if isinstance(value, numbers.Rational):
        exact = Fraction(int(value.numerator), int(value.denominator))
        if abs(exact) > _LARGEST:
            raise LimitError(f"{text} is past the limit for a number", span, "a number is at most 1e308")
        return Number(exact, str(exact) if exact.denominator < 10**20 else repr(float(exact)), span)
    if isinstance(value, numbers.Real | Decimal) and np.isfinite(float(value)):
        return Number(number_at(str(value), span).value, str(value), span)
    shown = str(value) if isinstance(value, numbers.Number) else described(value)
    raise ParseError(f"{text} is {shown}, and a number is needed here", span, f"set {text[1:]} to one number")

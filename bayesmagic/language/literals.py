"""The words and numbers of one line, with `$p` replaced by its value."""

from __future__ import annotations

import numbers
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from bayesmagic.common.names import spell
from bayesmagic.common.numbers import LARGEST, MOST_DIGITS, parse_number
from bayesmagic.common.wording import did_you_mean
from bayesmagic.errors import BayesError, LimitError, ParseError, Span
from bayesmagic.language.syntax import Number, Numbers, Pairs, Word

QUOTES = "\"'“”„‘’"
# Closed or not, so that one pass over a line is enough. The mark in A' opens none.
QUOTATION = (
    r""""(?:[^"\\]++|\\.)*"?|(?<![\w)])(?:'(?:[^'\\]++|\\.)*'?|[‘’][^‘’']*[‘’']?)|[“”„][^“”"]*[“”"]?"""
)

_PYTHON = re.compile(r"\$[^\W\d]\w*")
_ESCAPE = re.compile(r"""\\([\\"'nr])""")
_IN_NUMBERS = re.compile(r"[^\s,<>\[\]()⟨⟩](?:[^,<>\[\]()⟨⟩]*[^\s,<>\[\]()⟨⟩])?")
_IN_WORDS = re.compile(r"[^\s,]+")
_IN_PAIRS = re.compile(r"([^\s,]+)\s+([^,]*[^\s,])")
_DECIMAL_COMMA = re.compile(r"0,[0-9]+%?|[0-9]+,[0-9]+%")


class SourceLine(NamedTuple):
    """One line of a cell or a file, and the Python names that it may mention.

    Its methods take a piece of the line that is known to have the right form, and that piece's offset.
    """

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
                inner = _ESCAPE.sub(lambda escape: {"n": "\n", "r": "\r"}.get(escape[1], escape[1]), inner)
            return Word(inner, span, quoted=True)
        if text[0] == "$" and _PYTHON.fullmatch(text):
            value = self._python_value(text[1:], span)
            if not isinstance(value, str | numbers.Number | np.bool_):
                raise ParseError(
                    f"{text} is {described(value)}, and a state is needed here",
                    span,
                    f"set {text[1:]} to a string, a number, True or False",
                )
            return Word(spell(value), span, quoted=True)
        return Word(text, span)

    def words(self, text: str, start: int) -> tuple[Word, ...]:
        """`yes, low`, without quotes."""
        return tuple([self.word(one[0], start + one.start()) for one in _IN_WORDS.finditer(text)])

    def path(self, text: str, start: int) -> Word:
        """A path keeps its backslashes, as Windows needs."""
        span = self.span(start, start + len(text))
        if text[0] in QUOTES:
            return Word(text[1:-1], span, quoted=True)
        if text[0] == "$":
            value = self._python_value(text[1:], span)
            if isinstance(value, str | os.PathLike):
                return Word(os.fspath(value), span, quoted=True)
        return Word(text.removeprefix("$"), span)

    def read_number(self, text: str, start: int) -> Number:
        span = Span(self.number, start + 1, len(text), self.text, self.file)
        if text[0] == "$":
            return _python_number(text, self._python_value(text[1:], span), span)
        return _typed_number(text, span)

    def numbers(self, text: str, start: int) -> Numbers:
        """`0.7, 0.3` or `<0.7, 0.3>`."""
        span = self.span(start, start + len(text))
        if _DECIMAL_COMMA.fullmatch(text):
            raise ParseError(
                f"{text} looks like a number with a decimal comma",
                span,
                f"write {text.replace(',', '.')} for one number, or {text.replace(',', ', ')} for two",
            )
        each = [self.read_number(one[0], start + one.start()) for one in _IN_NUMBERS.finditer(text)]
        return Numbers(tuple(each), span)

    def pairs(self, text: str, start: int) -> Pairs:
        """`sunny 0.7, cloudy 0.3`, without quotes."""
        each = [
            (self.word(one[1], start + one.start()), self.read_number(one[2], start + one.start(2)))
            for one in _IN_PAIRS.finditer(text)
        ]
        return Pairs(tuple(each), self.span(start, start + len(text)))

    def _python_value(self, name: str, span: Span) -> object:
        if name not in self.names:
            hint = did_you_mean_name(name, self.names) or f"run the cell that sets {name} first"
            raise ParseError(f"there is no Python variable named {name}", span, hint)
        return self.names[name]


def masked(code: str) -> str:
    """Each quotation as a run of double quotes of its length, so that no pattern looks inside it."""
    return re.sub(QUOTATION, lambda quotation: '"' * len(quotation[0]), code)


def did_you_mean_name(name: str, names: Mapping[str, object]) -> str | None:
    """The hint for a misspelt Python name."""
    return did_you_mean(name, (known for known in names if not known.startswith("_")))


def described(value: object) -> str:
    """`a list`, `an int`, `None`."""
    if value is None:
        return "None"
    kind = type(value).__name__
    return f"an {kind}" if kind[0] in "aeiouAEIOU" else f"a {kind}"


def whole_number(number: Number, what: str, least: int) -> int:
    if number.value.denominator != 1 or number.value < least:
        hint = f"write a whole number, {least} or more"
        raise ParseError(f"{what} cannot be {number.text}", number.span, hint)
    return int(number.value)


def _typed_number(text: str, span: Span) -> Number:
    try:
        value, unit = parse_number(text)
    except ZeroDivisionError:
        raise ParseError(f"{text} divides by zero", span, "check the denominator") from None
    except OverflowError:
        shown = text if len(text) <= 40 else f"{text[:40]}…"
        hint = f"a number has at most {MOST_DIGITS} digits and, unless it is 0, a size from 5e-324 to 1e308"
        raise LimitError(f"{shown} is past the limit for a number", span, hint) from None
    return Number(value, text, span, unit)


def _python_number(text: str, value: object, span: Span) -> Number:
    """A Python number is exact: a float is the decimal that it prints as."""
    if isinstance(value, bool | np.bool_):
        value = int(value)
    elif hasattr(type(value), "__float__") and not isinstance(value, numbers.Number):
        # Such as the answer to an earlier question.
        with suppress(TypeError, ValueError, BayesError):
            value = float(value)  # type: ignore[arg-type]
    if isinstance(value, numbers.Rational):
        exact = Fraction(int(value.numerator), int(value.denominator))
        if abs(exact) > LARGEST:
            raise LimitError(f"{text} is past the limit for a number", span, "a number is at most 1e308")
        return Number(exact, str(exact) if exact.denominator < 10**20 else repr(float(exact)), span)
    if isinstance(value, numbers.Real | Decimal) and np.isfinite(float(value)):
        return Number(_typed_number(str(value), span).value, str(value), span)
    shown = str(value) if isinstance(value, numbers.Number) else described(value)
    raise ParseError(f"{text} is {shown}, and a number is needed here", span, f"set {text[1:]} to one number")

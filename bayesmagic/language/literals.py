"""The words and numbers of one line, with `$p` replaced by its value."""

from __future__ import annotations

import numbers
import os
import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from bayesmagic.common.names import spell
from bayesmagic.common.numbers import LARGEST, MOST_DIGITS, SMALLEST, parse_number, sums_to_one, try_number
from bayesmagic.common.wording import did_you_mean
from bayesmagic.errors import BayesError, LimitError, ParseError, Span
from bayesmagic.language.commas import check_row
from bayesmagic.language.syntax import Number, Numbers, Pairs, Word

QUOTES = "\"'“”„‘’"
# Closed or not, so that one pass over a line is enough. The mark in A' opens none.
QUOTATION = (
    r""""(?:[^"\\]++|\\.)*"?|(?<![\w)])(?:'(?:[^'\\]++|\\.)*'?|[‘’][^‘’']*[‘’']?)|[“”„][^“”"]*[“”"]?"""
)

_COMMENT = rf"{QUOTATION}|(?<!\S)(#)"
_PYTHON = re.compile(r"\$[^\W\d]\w*")
# A dollar sign with a backslash, or a formula between two of them, is text.
_IN_PROMPT = re.compile(rf"\\\$|\$[^\s$](?:[^$]*[^\s$])?\$(?!\w)|(?<!\w)(?P<name>{_PYTHON.pattern})")
_ESCAPE = re.compile(r"""\\([\\"'nr])""")
_IN_NUMBERS = re.compile(r"[^\s,<>\[\]()⟨⟩](?:[^,<>\[\]()⟨⟩]*[^\s,<>\[\]()⟨⟩])?")
_IN_WORDS = re.compile(r"[^\s,]+")
_IN_PAIRS = re.compile(r"([^\s,]+)\s+([^,]*[^\s,])")
# A whole number over thousands that are set off by a point or a space.
_OVER_THOUSANDS = re.compile(r"[0-9]+\s*/\s*[1-9][0-9]{0,2}(?P<mark>[.\s])[0-9]{2}0")
_TYPED_DIGITS = 9  # a float with more was worked out, and is not rounded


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
            value = self.python_value(text[1:], span)
            if not isinstance(value, str | numbers.Number | np.bool_):
                raise ParseError(
                    f"{text} is {described(value)}, and a state is needed here",
                    span,
                    f"set {text[1:]} to a string, a number, True or False",
                )
            if isinstance(value, numbers.Rational):
                _python_number(text, value, span)  # which refuses one that is too long to spell
            return Word(spell(value), span, quoted=True)
        return Word(text, span)

    def prompt(self, text: str, start: int) -> Word:
        """A quotation, with the value of each `$name` in it."""
        word = self.word(text, start)

        def filled(match: re.Match[str]) -> str:
            if not (name := match["name"]):
                return match[0].removeprefix("\\")
            span = self.span(start + text.find(name), start + text.find(name) + len(name))
            value = self.python_value(name[1:], span)
            if isinstance(value, str | bool | np.bool_):
                return spell(value)
            number = _python_number(name, value, span)
            # Twelve digits leave out a float's noise, as in 0.30000000000000004.
            return number.text if isinstance(value, numbers.Rational) else f"{float(number.value):.12g}"

        return Word(_IN_PROMPT.sub(filled, word.text), word.span, quoted=True)

    def words(self, text: str, start: int) -> tuple[Word, ...]:
        """`yes, low`, without quotes."""
        return tuple([self.word(one[0], start + one.start()) for one in _IN_WORDS.finditer(text)])

    def path(self, text: str, start: int) -> Word:
        """A path keeps its backslashes, as Windows needs."""
        span = self.span(start, start + len(text))
        if text[-1] in QUOTES:  # perhaps after Python's r
            return Word(text.lstrip("rR")[1:-1], span, quoted=True)
        if text[0] == "$":
            value = self.python_value(text[1:], span)
            if isinstance(value, str | os.PathLike):
                return Word(os.fspath(value), span, quoted=True)
        return Word(text.removeprefix("$"), span)

    def read_number(self, text: str, start: int) -> Number:
        span = Span(self.number, start + 1, len(text), self.text, self.file)
        if text[0] == "$":
            return _python_number(text, self.python_value(text[1:], span), span)
        return _typed_number(text, span)

    def number_or_list(self, text: str, start: int) -> list[Number]:
        """One number, or those of a `$name` that is a list, a tuple, an array or a Series with any."""
        span = self.span(start, start + len(text))
        values = self.python_value(text[1:], span) if text[0] == "$" else None
        is_list = isinstance(values, list | tuple) or getattr(values, "ndim", 0) == 1
        if is_list and isinstance(values, Collection) and len(values):
            return [_python_number(f"{text}[{place}]", value, span) for place, value in enumerate(values)]
        return [self.read_number(text, start)]

    def numbers(self, text: str, start: int) -> Numbers:
        """`0.7, 0.3` or `<0.7, 0.3>`."""
        span = self.span(start, start + len(text))
        check_row(text, span)
        each = [self.read_number(one[0], start + one.start()) for one in _IN_NUMBERS.finditer(text)]
        return Numbers(tuple(each), span)

    def pairs(self, text: str, start: int) -> Pairs:
        """`sunny 0.7, cloudy 0.3`, without quotes."""
        span = self.span(start, start + len(text))
        _check_denominator(text, span)
        each = [
            (self.word(one[1], start + one.start()), self.read_number(one[2], start + one.start(2)))
            for one in _IN_PAIRS.finditer(text)
        ]
        if len(each) == 1:
            _check_not_two_numbers(*each[0], span)
        return Pairs(tuple(each), span)

    def python_value(self, name: str, span: Span) -> object:
        if name not in self.names:
            hint = did_you_mean_name(name, self.names) or f"run the cell that sets {name} first"
            raise ParseError(f"there is no Python variable named {name}", span, hint)
        return self.names[name]


def without_comment(text: str) -> str:
    if "#" in text:
        starts = (match.start() for match in re.finditer(_COMMENT, text) if match[1])
        text = text[: next(starts, None)]
    return text.rstrip()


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


def _check_not_two_numbers(state: Word, number: Number, span: Span) -> None:
    """`0.7 0.3` would give a state called 0.7 the probability 0.3."""
    first = try_number(state.text)
    if first is None or number.value == 1:
        return
    as_state = f"if {state.text} is a state, write `{state.text}: {number.text}`"
    if sums_to_one(first.value + number.value, [first.unit, number.unit]):
        hint = f"write `{state.text}, {number.text}`; {as_state}"
        raise ParseError("the numbers of a row need commas", span, hint)
    if first.value == number.value:
        raise ParseError(f"{state.text} is typed twice", span, f"write `{state.text}`; {as_state}")


def _check_denominator(text: str, span: Span) -> None:
    if "/" in text and (match := _OVER_THOUSANDS.fullmatch(text)):
        hint = f"write `{text[: match.start('mark')] + text[match.end('mark') :]}`"
        if match["mark"] == ".":
            hint += f", or `{text.rstrip('0').rstrip('.')}` if it is a decimal point"
        raise ParseError(f"{text} looks like a fraction with a mark between thousands", span, hint)


def _typed_number(text: str, span: Span) -> Number:
    _check_denominator(text, span)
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
    """A Python number is exact: a float is the decimal that it prints as, as if that were typed."""
    is_number = isinstance(value, numbers.Number)
    if isinstance(value, bool | np.bool_):
        value = int(value)
    elif hasattr(type(value), "__float__") and not is_number:
        # Such as the answer to an earlier question.
        with suppress(TypeError, ValueError, BayesError):
            value = float(value)  # type: ignore[arg-type]
    if isinstance(value, numbers.Rational):
        exact = Fraction(int(value.numerator), int(value.denominator))
        if exact and not SMALLEST <= abs(exact) <= LARGEST:
            hint = "unless it is 0, a number has a size from 5e-324 to 1e308"
            raise LimitError(f"{text} is past the limit for a number", span, hint)
        if exact.denominator > 10**MOST_DIGITS:  # rounded, since Python would not print so long a fraction
            exact = Fraction(float(exact))
        return Number(exact, str(exact) if exact.denominator < 10**20 else repr(float(exact)), span)
    if isinstance(value, numbers.Real | Decimal) and np.isfinite(float(value)):
        number = _typed_number(str(value), span)
        could_be_typed = is_number and len(Decimal(number.text).as_tuple().digits) <= _TYPED_DIGITS
        # Python prints 1.0 for a whole number, which says nothing of its rounding.
        return number if could_be_typed and number.value.denominator > 1 else replace(number, unit=None)
    shown = str(value) if isinstance(value, numbers.Number) else described(value)
    raise ParseError(f"{text} is {shown}, and a number is needed here", span, f"set {text[1:]} to one number")

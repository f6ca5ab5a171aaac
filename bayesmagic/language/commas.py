"""Numbers with a comma inside, as in 30,000 or 0,25. A comma also parts the items of a list."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager

from bayesmagic.common.numbers import try_number
from bayesmagic.errors import ModelError, ParseError, Span
from bayesmagic.language.syntax import Word

_START = r"(?:(?<![\w.])|(?<=\.\.))"  # of a number, which may end a range


def _number_with(marks: str) -> re.Pattern[str]:
    thousands = rf"[1-9][0-9]{{0,2}}(?:{marks}[0-9]{{2,3}})*{marks}[0-9]{{3}}(?:\.[0-9]+)?"
    decimal = r"(?:[1-9][0-9]{0,2}(?:\.[0-9]{3})+|[0-9]+),[0-9]+"
    return re.compile(rf"{_START}(?<![0-9],)(?:(?P<thousands>{thousands})|{decimal})(?![.,]?[0-9])")


WITH_COMMA = _number_with(",")
WITH_ANY_MARK = _number_with("[,_'’ \u00a0\u202f]")

_SPACED_COMMA = re.compile(r",\s+|\s+,")
_TIGHT_COMMA = re.compile(r"[0-9],[0-9]")
_ROUND_THOUSAND = re.compile(rf"{_START}(?P<thousands>[1-9][0-9]{{0,2}},000)(?![0-9])")
_SPACED_THOUSANDS = re.compile(rf"{_START}[1-9][0-9]{{0,2}}(?:, +0[0-9]{{2}})+(?![0-9.])")


def plain(number: re.Match[str]) -> str:
    """30000 for 30,000, and 0.25 for 0,25."""
    if number["thousands"]:
        return re.sub(r"[^0-9.]", "", number[0])
    return number[0].replace(".", "").replace(",", ".")


def marked_number_error(span: Span, mended: str, could_be_list: bool) -> ParseError:
    """For a stretch that holds such numbers, and reads `mended` once they are plain."""
    number = WITH_ANY_MARK.search(span.typed) or _ROUND_THOUSAND.search(span.typed)
    assert number is not None
    mark = "a mark between thousands" if number["thousands"] else "a decimal comma"
    hint = f"write `{mended}`"
    if could_be_list:
        hint += f", or `{', '.join(part.strip() for part in span.typed.split(','))}` if they are separate"
    return ParseError(f"{number[0]} looks like one number with {mark}", span, hint)


def check_edges(span: Span) -> None:
    """Any count of numbers will do here, so `30,000` and `18,65` could each be one or two."""
    if WITH_COMMA.search(span.typed):
        raise _one_or_more(span)
    _check_spaced_thousands(span.typed, span)


def check_row(text: str, span: Span) -> None:
    """`1/1,000` and `0,25` could be one entry. `1/2,1/2` cannot, and `1,0` and `<0,1>` are plainly rows."""
    if _TIGHT_COMMA.search(text):
        items = _SPACED_COMMA.split(text)
        for item in items if len(items) == 1 else [item.strip("<[(⟨⟩)]>") for item in items]:
            if "," in item and item != "1,0" and try_number(WITH_COMMA.sub(plain, item)):
                raise _one_or_more(span)
    _check_spaced_thousands(text, span)


def _check_spaced_thousands(text: str, span: Span) -> None:
    """`30, 000` is no list of numbers, since nobody writes 0 as 000."""
    if number := _SPACED_THOUSANDS.search(text):
        mended = _SPACED_THOUSANDS.sub(lambda one: re.sub("[, ]", "", one[0]), text)
        message = f"{number[0]} looks like one number with a mark between thousands"
        raise ParseError(message, span, f"write `{mended}`")


def check_states(span: Span) -> None:
    """`0,1` is two states. Beside commas with a space, as in `0,5, 1,5`, one without may be in a number."""
    text = span.typed
    if WITH_COMMA.search(text) and (_SPACED_COMMA.search(text) or ".." in text):
        raise _one_or_more(span)
    if _ROUND_THOUSAND.search(text):
        raise marked_number_error(span, text.replace(",000", "000"), could_be_list=True)


@contextmanager
def blaming_commas(value: Word) -> Iterator[None]:
    """A value such as 66,5 that its variable cannot take gets the plain number for a hint."""
    try:
        yield
    except ModelError:
        if value.quoted or not WITH_COMMA.search(value.text):
            raise
        raise marked_number_error(
            value.span, WITH_COMMA.sub(plain, value.text), could_be_list=False
        ) from None


def _one_or_more(span: Span) -> ParseError:
    has_leading_zero = re.search(r",0[0-9]", span.typed)
    return marked_number_error(span, WITH_COMMA.sub(plain, span.typed), could_be_list=not has_leading_zero)

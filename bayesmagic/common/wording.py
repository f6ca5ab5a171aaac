"""TODO."""

from __future__ import annotations

import difflib
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import islice


def width(text: str) -> int:
    """How many columns the text takes in a fixed-width font."""
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in text)


def nearest(word: str, options: Iterable[str]) -> str | None:
    """The option that `word` is most likely a misspelling of."""
    folded = {option.casefold(): option for option in islice(options, 20_000)}
    close = difflib.get_close_matches(word.casefold()[:200], folded, n=1, cutoff=0.6)
    return folded[close[0]] if close else None


def listing(items: Sequence[str], most: int = 12, last: str = ", ") -> str:
    """`a, b, c`, cut short when it is long. Pass `last=" and "` for prose."""
    if len(items) > most:
        return f"{', '.join(items[:most])} and {len(items) - most:,} more"
    return last.join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def counted(number: float, noun: str, plural: str | None = None) -> str:
    """`1 row`, `2,500 rows`."""
    shown = f"{int(number):,}" if number == int(number) else f"{number:,.6g}"
    return f"{shown} {noun if number == 1 else plural or noun + 's'}"

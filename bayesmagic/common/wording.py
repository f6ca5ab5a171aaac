"""English for messages: lists, plurals, likely misspellings and the width of text."""

from __future__ import annotations

import difflib
import math
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from itertools import islice


def width(text: str) -> int:
    """How many columns the text takes in a fixed-width font."""
    if text.isascii():
        return len(text)
    drawn = (character for character in text if not unicodedata.combining(character))
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in drawn)


def nearest(word: str, options: Iterable[str]) -> str | None:
    """The option that `word` is most likely a misspelling of."""
    folded = {option.casefold(): option for option in islice(options, 20_000)}
    close = difflib.get_close_matches(word.casefold()[:200], folded, n=1, cutoff=0.6)
    return folded[close[0]] if close else None


def shared_start(a: str, b: str) -> int:
    """How many characters two words start with in common."""
    return next((i for i, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))


def is_one_slip(a: str, b: str) -> bool:
    """Damerau–Levenshtein distance 1: a letter is added, dropped or changed, or two are swapped."""
    if a == b or abs(len(a) - len(b)) > 1:
        return False
    same = shared_start(a, b)
    a, b = a[same:], b[same:]
    return a[1:] == b or a == b[1:] or a[1:] == b[1:] or (a[:2] == b[1::-1] and a[2:] == b[2:])


def did_you_mean(
    word: str, options: Iterable[str], shown: Callable[[str], str] = str, then: str = ""
) -> str | None:
    """`did you mean Rain?` and `then`, if one of the options is near the word. `shown` spells that option."""
    close = nearest(word, options)
    return None if close is None else f"did you mean {shown(close)}? {then}".rstrip()


def listing(items: Sequence[str], most: int = 12, last: str = ", ") -> str:
    """`a, b, c`, cut short when it is long. Pass `last=" and "` for prose."""
    if len(items) > most:
        return f"{', '.join(items[:most])} and {len(items) - most:,} more"
    if len(items) < 2:
        return "".join(items)
    return ", ".join(items[:-1]) + last + items[-1]


def count_text(count: int) -> str:
    """`2,500`, or `about 10^100` where nobody would count the digits."""
    return f"{count:,}" if count < 10**21 else f"about 10^{math.log10(count):.0f}"


def counted(number: float, noun: str, plural: str | None = None) -> str:
    """`1 row`, `2,500 rows`."""
    shown = count_text(int(number)) if number == int(number) else f"{number:,.6g}"
    if number == 1:
        return f"{shown} {noun}"
    return f"{shown} {plural or noun + 's'}"

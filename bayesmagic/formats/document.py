"""The text of a network file: places in it, and its numbers."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass

import numpy as np

from bayesmagic.common.arrays import Floats
from bayesmagic.common.config import MAX_NESTING, check_memory
from bayesmagic.errors import FormatError, LimitError, Span

_GAP = re.compile(r"\s|\Z")
TOKEN = re.compile(r"[^\s;,(){}<]{1,40}|\S")  # what a message points at
_WORD = re.compile(r"\S+")
_CHUNK = 1 << 20


def floats(text: str) -> Floats:
    """Numbers separated by spaces, a chunk at a time so that few strings are alive at once."""
    chunks: list[Floats] = []
    start = 0
    while start < len(text) or not chunks:
        gap = _GAP.search(text, start + _CHUNK)
        end = gap.end() if gap else len(text)
        words = text[start:end].split()
        chunks.append(np.fromiter(map(float, words), float, len(words)))
        start = end
    return chunks[0] if len(chunks) == 1 else np.concatenate(chunks)


@dataclass(frozen=True)
class Document:
    """A place is an offset into `text`. Its line is worked out only when there is a mistake."""

    name: str
    text: str

    def span(self, place: int) -> Span:
        place = max(min(place, len(self.text.rstrip()) - 1), 0)
        start = self.text.rfind("\n", 0, place) + 1
        end = self.text.find("\n", place)
        line = self.text[start : end if end >= 0 else None]
        piece = TOKEN.match(self.text, place)
        number = self.text.count("\n", 0, start) + 1
        return Span(number, place - start + 1, len(piece[0]) if piece else 1, line, self.name)

    def error(self, message: str, place: int, hint: str | None = None) -> FormatError:
        return FormatError(message, self.span(place), hint)

    def cut_short(self, wanted: str) -> FormatError:
        return self.error(f"the file ends where {wanted} should be", len(self.text), "it may be truncated")

    def check_nesting(self, depth: int, place: int) -> None:
        if depth > MAX_NESTING:
            raise LimitError(
                f"nesting {depth} deep is past the limit of {MAX_NESTING}",
                self.span(place),
                "no network needs this: look for a bracket or tag that is never closed",
            )

    def check_parts(self, count: int) -> None:
        """Refuse a tree of this many tags or blocks before it is built: each takes some 400 bytes."""
        check_memory(50 * count, f"reading {self.name}", "save the network without its layout and cases")

    def numbers(self, text: str, place: int) -> Floats:
        """The finite numbers in `text`, which starts at `place`."""
        try:
            values = floats(text)
            if "_" not in text and np.isfinite(values).all():
                return values
        except ValueError:
            pass
        bad = next(word for word in _WORD.finditer(text) if not _is_number(word[0]))
        hint = "write decimals with a point, as in 0.25" if re.fullmatch(r"\d+,\d+", bad[0]) else None
        if bad[0].lower() in ("nan", "na"):
            hint = "a row that no data reached is saved so: learn it with smoothing, and save it again"
        found = self.text.find(bad[0], place + bad.start())
        raise self.error(f"{bad[0][:40]} is not a number", found if found >= 0 else place, hint)


def _is_number(word: str) -> bool:
    try:
        return math.isfinite(float(word)) and "_" not in word
    except ValueError:
        return False

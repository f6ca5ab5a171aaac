"""Which separator and quotes a text uses, and its rows of cells with their line numbers.

Arrow parses all text that is regular CSV. This splitter takes the rest, which the `csv` module would also
get wrong: spaces around quotes, a quote that is just part of the text, columns lined up with spaces.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import dropwhile, islice
from typing import NamedTuple

ANY_SPACE, WIDE_SPACE = " ", "  "  # any white space; a tab or at least two spaces
SEPARATOR_NAMES = {
    "\t": "tabs",
    ";": "semicolons",
    "|": "pipes",
    ",": "commas",
    "，": "commas",
    WIDE_SPACE: "spaces",
    ANY_SPACE: "spaces",
}

_WHITE = {ANY_SPACE: r"[^\S\n]+", WIDE_SPACE: r"[^\S\n]{2,}|\t"}
_SAMPLE_ROWS = 100
_DECORATION = re.compile(r"(?:```|~~~)\w*|[-=+|:\s]*(?:---|===)[-=+|:\s]*|(?:\|\s*(?::-+:?|-+:|--)\s*)+\|?")
_COMMENT = re.compile(r"\s*#(?![^\s#=-])(?!\t)")
_DECIMAL_COMMA = re.compile(r"[+-]?\d+,\d+")
_BOLD = re.compile(r"^\*\*([^*]+)\*\*$")
# Scripts such as Thai part their words with a zero-width space, so between their letters it stays.
_STRAY_ZERO_WIDTH = re.compile(r"(?<![^\0-\x7f])\u200b+|\u200b+(?![^\0-\x7f])")
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t"}


class TextRow(NamedTuple):
    line: int
    cells: list[str]
    text: str = ""
    end: int = 0  # where the next row starts in the text that was split
    unclosed: bool = False  # a cell opens a quote and never closes it

    @property
    def filled(self) -> int:
        """How many cells hold something."""
        return len(self.cells) - self.cells.count("")

    @property
    def label(self) -> str:
        """The first cell that holds something."""
        return next(filter(None, self.cells), "")

    @property
    def last_line(self) -> int:
        return self.line + self.text.count("\n")

    @property
    def is_comment(self) -> bool:
        """Whether it starts as a comment does. `#sale` and `#FF0000` do not."""
        return bool(_COMMENT.match(self.text))

    def has_gap_before(self, later: TextRow) -> bool:
        return later.line > self.last_line + 1


@dataclass(frozen=True)
class Dialect:
    separator: str  # "" for a table of one column
    quotes: str = '"'
    backslashes: bool = False  # `\n` between quotes is a line break, as in ARFF

    @property
    def white(self) -> bool:
        """Whether white space separates the cells."""
        return self.separator in _WHITE

    @cached_property
    def _between(self) -> re.Pattern[str]:
        if self.separator == "|":
            return re.compile(r"(?<!\\)\|")
        return re.compile(_WHITE.get(self.separator) or re.escape(self.separator) or "(?!)")

    @cached_property
    def _cell(self) -> re.Pattern[str]:
        """Its groups: a cell quoted with doubling, or with backslashes, or plain; then a separator."""
        between = self._between.pattern
        pad = r"[^\S\n\t]*" if self.separator == "\t" else r"[^\S\n]*"
        # Tab-separated text is often written with no quoting at all, so there a quote that would
        # swallow both a line end and a tab is just a character.
        barred = [r"\n" if self.white else ""]
        if self.separator == "\t":
            barred = [r"\n", r"\t"]
        doubled, escaped = [], []
        for quote in self.quotes:
            close = {"“": "”", "‘": "’"}.get(quote, quote)
            doubled += [f"{quote}(?:[^{close}{bar}]++|{close}{close})*+{close}" for bar in barred]
            escaped.append(rf"{quote}(?:[^{close}\\\n]++|\\.)*+{close}")
        forms = "(?!)" if self.backslashes else "|".join(doubled)
        plain = (
            f"[^\\n{self.separator}]*" if self.separator in ("", "\t", ";", ",") else f"(?:(?!{between}).)*"
        )
        closing = rf"{pad}?(?={between}|\n|\Z)"
        return re.compile(f"{pad}(?:({forms}){closing}|({'|'.join(escaped)}){closing}|({plain}))({between})?")

    def split_plainly(self, line: str) -> list[str]:
        """The cells of one line, with no regard for quotes."""
        if self.separator in ("\t", ";", ","):
            return [cell.strip() for cell in line.split(self.separator)]
        cells = self._between.split(line.strip())
        return [cell.strip().replace("\\|", "|") for cell in cells]

    def rows(self, text: str, line: int = 1, empty: bool = False, blank: bool = False) -> Iterator[TextRow]:
        """Every row that holds something, besides code fences and rules. The text starts at `line`.

        With `empty`, rows of empty cells come too. A blank line is no row, as in pandas, unless `blank`.
        """
        start = 0
        while start < len(text):
            stop = text.find("\n", start)
            stop = len(text) if stop < 0 else stop
            whole, unclosed = text[start:stop], False
            if any(quote in whole for quote in self.quotes):
                cells, stop, unclosed = self._split_quoted(text, start)
                whole = text[start:stop]
            else:
                cells = self.split_plainly(whole)
            if self.separator == "|" and "**" in whole:
                cells = [_BOLD.sub(r"\1", cell) for cell in cells]
            start = stop + 1
            tabbed = self.separator == "\t" and "\t" in whole
            is_row = tabbed or (whole.strip() and not _DECORATION.fullmatch(whole[:1000].strip()))
            if blank and not whole.strip():
                yield TextRow(line, [""], whole, start)
            elif is_row and (empty or any(cells)):
                yield TextRow(line, cells, whole, start, unclosed)
            line += 1 + whole.count("\n")

    def _split_quoted(self, text: str, start: int) -> tuple[list[str], int, bool]:
        cells, unclosed = [], False
        for match in self._cell.finditer(text, start):
            doubled, escaped, plain, more = match.groups()
            if doubled:
                cells.append(doubled[1:-1].replace(doubled[-1] * 2, doubled[-1]).strip())
            elif escaped:
                cells.append(_ESCAPE.sub(lambda m: _ESCAPED.get(m[1], m[1]), escaped[1:-1]).strip())
            elif plain or not self.white:
                cells.append(plain.strip())
                opens = plain[:1] == self.quotes[0] and plain.count(plain[0]) % 2 == 1
                unclosed |= opens and self.separator != "\t"
            if more is None:
                return cells, match.end(), unclosed
        return cells, len(text), unclosed


_dialect = lru_cache(maxsize=None)(Dialect)  # so that each one's patterns are compiled once


def without_invisible(text: str) -> str:
    """Without the marks that joining files or copying from a slide leaves, and that nobody can see."""
    text = text.replace("\ufeff", "").replace("\x1a", "")
    return _STRAY_ZERO_WIDTH.sub("", text) if "\u200b" in text else text


def usual_width(rows: Sequence[TextRow]) -> int:
    """The commonest number of cells in a row; of equals, the one met first."""
    return Counter(len(row.cells) for row in rows).most_common(1)[0][0]


def find_dialect(text: str, width: int = 0, typed: bool = False) -> Dialect:
    """The separator that splits the most rows alike. `width` is the number of columns, if it is known."""
    quotes = _find_quotes(text)
    if typed:  # text pasted from a slide has curly quotes
        quotes += "“"
    samples: dict[str, list[TextRow]] = {}
    for separator in SEPARATOR_NAMES:
        if separator in text or separator in _WHITE:
            rows = (row for row in _dialect(separator, quotes).rows(text) if not row.is_comment)
            samples[separator] = list(islice(rows, _SAMPLE_ROWS))
    marked = [s for s, rows in samples.items() if s.strip() and rows and len(rows[0].cells) > 1]
    if samples[ANY_SPACE] and marked in ([], [","]) and _only_decimal_commas(samples[ANY_SPACE]):
        del samples[","]
    elif (
        marked
        or any(s not in _WHITE and _follows_title(rows) for s, rows in samples.items())
        or (not typed and _tabbed(samples.get("\t", ())))
    ):
        del samples[ANY_SPACE], samples[WIDE_SPACE]

    def fit(separator: str) -> tuple[bool, float]:
        split = [row for row in samples[separator] if len(row.cells) > 1]
        if not split:
            return False, 0
        usual = usual_width(split)
        share = sum(len(row.cells) == usual for row in split) / len(samples[separator])
        if split[0] is not samples[separator][0] and share <= (0.9 if separator in _WHITE else 0.5):
            return False, 0  # one column, some of whose cells hold this character
        return usual == width and share > 0.5, share

    best = max(samples, key=fit)
    return _dialect(best if fit(best)[1] and width != 1 else "", quotes)


def _follows_title(rows: Sequence[TextRow]) -> bool:
    """Whether a few rows that do not split stand above a table whose rows all split alike."""
    table = list(dropwhile(lambda row: len(row.cells) == 1, rows))
    return len(rows) > len(table) > len(rows) / 2 and len({len(row.cells) for row in table}) == 1


def _tabbed(rows: Sequence[TextRow]) -> bool:
    """Whether the header has tabs and the rows below split alike at theirs: then a space is just text."""
    return len(rows) > 2 and len(rows[0].cells) > 1 and len({len(row.cells) for row in rows[1:]}) == 1


def _only_decimal_commas(rows: Sequence[TextRow]) -> bool:
    """Whether these rows, split at spaces, are a table whose every comma is inside a number."""
    cells = [cell for row in rows for cell in row.cells if "," in cell]
    alike = len({len(row.cells) for row in rows}) == 1
    if not cells or not alike or ("," in rows[0].text and len(rows[0].cells) == 1):
        return False
    return all(_DECIMAL_COMMA.fullmatch(cell) for cell in cells)


def _find_quotes(text: str) -> str:
    """Single quotes count where they wrap whole cells, as Weka writes them, and are not apostrophes."""
    if "'" not in text:
        return '"'
    opened = len(re.findall(r"(?m)(?:^|[,;\t|]) *'", text))
    wrapped = len(re.findall(r"(?m)(?:^|[,;\t|]) *'(?:[^'\\\n]|\\.|'')*+' *(?=$|[,;\t|])", text))
    return "\"'" if wrapped > 0.9 * opened else '"'

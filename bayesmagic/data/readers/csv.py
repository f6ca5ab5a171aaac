"""CSV and its relatives, block by block, so that a file of any size is read in the same memory."""

from __future__ import annotations

import re
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from itertools import islice
from typing import TextIO, TypeAlias

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from bayesmagic.common.wording import counted
from bayesmagic.data.readers.batches import BatchReader, table_of
from bayesmagic.data.readers.cleanup import MOST_FOOTER_ROWS, cleaned_batches
from bayesmagic.data.readers.dialect import SEPARATOR_NAMES, Dialect, TextRow, find_dialect, without_invisible
from bayesmagic.data.readers.header import HEAD_ROWS, NOTES_BELOW, find_header, find_notes_below, span_of
from bayesmagic.data.readers.number_styles import may_hold, text_bytes
from bayesmagic.data.readers.row_types import FOOTNOTE
from bayesmagic.data.source import ReadOptions
from bayesmagic.errors import DataError, LimitError

Opener: TypeAlias = Callable[[], AbstractContextManager[TextIO]]

BLOCK = 16 << 20  # characters read at a time
LONGEST_ROW = 4 << 20

_HEAD = 1 << 20
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\n')


def read_csv(opener: Opener, options: ReadOptions, file: str) -> BatchReader:
    with opener() as stream:
        head = stream.read(_HEAD)
        head = without_invisible(head + stream.readline(LONGEST_ROW))
        more = bool(stream.read(1))
    told = _SEPARATOR_LINE.match(head)
    if told:  # a first line that tells Excel the separator
        head = "\n" + head[told.end() :]
    dialect = find_dialect(head, len(options.columns))
    if told:
        dialect = replace(dialect, separator=told[1])
    rows = list(islice(dialect.rows(head), HEAD_ROWS))
    if more and 2 < len(rows) < HEAD_ROWS:
        rows.pop()  # it may be cut short
    if not rows:
        raise DataError(f"{file} is empty")
    header = find_header(rows, options, file)
    below = find_notes_below(rows[header.start :], header)
    if below is not None:
        hint = "keep the table alone in its file; if this row is data, remove the empty row above it"
        raise DataError(NOTES_BELOW, span_of(rows[header.start + below], file), hint)
    if dialect.separator not in (",", ""):
        header.notes.append(
            f"cells are separated by {SEPARATOR_NAMES.get(dialect.separator, dialect.separator)}"
        )
    skip = rows[header.start].line - 1 if header.start < len(rows) else head.count("\n") + 1
    body = CsvBody(
        opener, dialect, len(header.names), skip, file, "the header" if header.row else "the table"
    )
    return cleaned_batches(body.tables, body.rows, header, file, commas_likely=dialect.separator == ";")


@dataclass(frozen=True)
class CsvBody:
    """The rows of a text that follow its first `skip` lines."""

    opener: Opener
    dialect: Dialect
    width: int
    skip: int
    file: str
    measure: str  # what has `width` cells, for messages

    def tables(self) -> Iterator[pa.Table]:
        for part in self._parts(quick=True):
            if isinstance(part, list):
                yield table_of(
                    list(checked_cells(part, self.width, self.dialect, self.file, self.measure)), self.width
                )
            else:
                yield part

    def rows(self) -> Iterator[TextRow]:
        for part in self._parts(quick=False):
            yield from part

    def _parts(self, quick: bool) -> Iterator[pa.Table | list[TextRow]]:
        """Arrow's table for each block that is regular, and the splitter's rows for the others."""
        with self.opener() as stream:
            for _ in range(self.skip):
                stream.readline()
            line, text = self.skip + 1, ""
            while text := text + stream.read(BLOCK):
                text, ahead = without_invisible(text), stream.read(1)
                done = self._row_end(text) if ahead else len(text)
                table = self._parse(text[:done]) if quick and done else None
                if table is not None:
                    yield table
                else:
                    done = yield from self._split(text, line, final=not ahead)
                line += text.count("\n", 0, done)
                text = text[done:] + ahead

    def _split(self, text: str, line: int, final: bool) -> Generator[list[TextRow], None, int]:
        """Yield the rows that surely lie whole in `text`, and return where they end."""
        safe = len(text) if final else len(text) - LONGEST_ROW
        rows, done = [], 0
        for row in self.dialect.rows(text, line):
            if not final and row.end > len(text) and len(row.text) > LONGEST_ROW:
                raise LimitError(
                    f"this row is longer than the limit of {LONGEST_ROW:,} characters",
                    span_of(row, self.file),
                    "check that the file is a table, with a line for each row",
                )
            if row.end - len(row.text) - 1 > safe:
                break
            rows.append(row)
            done = row.end
            if len(rows) * self.width > 1 << 20:  # Python's strings take ten times the memory of Arrow's
                yield rows
                rows = []
        else:
            done = len(text) if final else text.rfind("\n") + 1
        yield _with_full_footnotes(rows, self.width) if final else rows
        return done

    def _row_end(self, text: str) -> int:
        """The last line end that is not between quotes."""
        end = text.rfind("\n") + 1
        inside = '"' in text and text.count('"', 0, end) % 2 == 1
        while inside and end > max(len(text) - LONGEST_ROW, 0):
            before = text.rfind("\n", 0, end - 1) + 1
            inside ^= text.count('"', before, end) % 2 == 1
            end = before
        return end

    def _parse(self, text: str) -> pa.Table | None:
        """The block as Arrow reads it, unless the splitter might read it otherwise."""
        separator = self.dialect.separator
        if separator not in ("\t", ";", ",") or any(
            quote in text for quote in self.dialect.quotes if quote != '"'
        ):
            return None
        data, quoted = text.encode(), '"' in text
        if quoted and not _is_rfc_4180(data, separator):
            return None
        names = [str(i) for i in range(self.width)]
        try:
            table = csv.read_csv(
                pa.py_buffer(data),
                csv.ReadOptions(column_names=names, block_size=LONGEST_ROW),
                csv.ParseOptions(delimiter=separator, newlines_in_values=quoted),
                csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
            )
        except pa.ArrowInvalid:
            return None
        if quoted and any(_may_hide_rows(column, separator, self.width) for column in table.columns):
            return None
        return pa.table([_trimmed(column) for column in table.columns], names)


def checked_cells(
    rows: Iterable[TextRow], width: int, dialect: Dialect, file: str | None, measure: str
) -> Iterator[list[str]]:
    """Each row's `width` cells. Empty cells past the last column are let go."""
    for row in rows:
        cells = row.cells
        if row.unclosed or ("\n" in row.text and _hides_rows(row, width, dialect)):
            raise DataError(
                "a quote opens in this row and is not closed in it",
                span_of(row, file),
                'close it; a quote that is part of a cell is doubled, as in "5"" nail"',
            )
        if len(cells) < width or any(cells[width:]):
            if row.text.lstrip().startswith("#"):
                continue
            hint = "write ? for a missing cell, and remove any line that is not data"
            if len(cells) > width:
                marks = SEPARATOR_NAMES.get(dialect.separator, "separators")
                hint = f"put quotes around a cell that holds {marks}"
            # The pipes at both ends of a Markdown row make two empty cells that nobody counts.
            edges = 2 if dialect.separator == "|" and not cells[0] and not cells[-1] else 0
            raise DataError(
                f"this row has {counted(len(cells) - edges, 'cell')}, but {measure} has {width - edges}",
                span_of(row, file),
                hint,
            )
        yield cells if len(cells) == width else cells[:width]


def _with_full_footnotes(rows: list[TextRow], width: int) -> list[TextRow]:
    """Widen the notes that end a table, as a spreadsheet would, so that tidying leaves them out."""
    for i in reversed(range(3, len(rows))[-MOST_FOOTER_ROWS:]):
        row = rows[i]
        if len(row.cells) > 1 or not FOOTNOTE.fullmatch(row.text):
            break
        rows[i] = row._replace(cells=[row.text.strip()] + [""] * (width - 1))
    return rows


def _hides_rows(row: TextRow, width: int, dialect: Dialect) -> bool:
    """Whether a cell of several lines is really rows of the table, caught between two stray quotes."""
    lines = row.text.split("\n")
    return (width - 1) * len(lines) > 3 and all(len(dialect.split_plainly(line)) == width for line in lines)


def _may_hide_rows(column: pa.ChunkedArray, separator: str, width: int) -> bool:
    if not may_hold(column, "\n"):
        return False
    separators, line_ends = pc.count_substring(column, separator), pc.count_substring(column, "\n")
    exact = pc.equal(separators, pc.multiply(line_ends, width - 1))
    return bool(pc.any(pc.and_(exact, pc.greater(line_ends, 0))).as_py())


def _is_rfc_4180(data: bytes, separator: str) -> bool:
    """Whether every cell that opens with a quote is quoted as RFC 4180 says."""
    quoted = r'"([^"\n]|"")*"|"([^"\t]|"")*"' if separator == "\t" else r'"([^"]|"")*"'
    cell = f'({quoted}| *([^" \\n{separator}][^\\n{separator}]*)?)'
    return bool(pc.match_substring_regex(pa.scalar(data), f"^({cell}[\\n{separator}])*{cell}$").as_py())


def _trimmed(column: pa.ChunkedArray) -> pa.ChunkedArray:
    spaced = any(data.min() <= ord(" ") or data.max() > 127 for data in text_bytes(column))
    return pc.utf8_trim_whitespace(column) if spaced else column

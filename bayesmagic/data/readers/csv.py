"""CSV and its relatives, block by block, so that a file of any size is read in the same memory."""

from __future__ import annotations

import re
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from typing import NamedTuple, TextIO, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from bayesmagic.common.wording import counted
from bayesmagic.data.cells import is_simple, may_hold
from bayesmagic.data.readers.cleanup import TextTable
from bayesmagic.data.readers.dialect import SEPARATOR_NAMES, Dialect, TextRow, find_dialect, without_invisible
from bayesmagic.data.readers.footer import NOTES_BELOW, Footer, find_working
from bayesmagic.data.readers.header import HEAD_ROWS, TableHeader, find_header, span_of
from bayesmagic.data.readers.parts import Notes, Part, table_of
from bayesmagic.data.source import ReadOptions
from bayesmagic.data.threads import threaded_map
from bayesmagic.errors import DataError, LimitError

Opener: TypeAlias = Callable[[], AbstractContextManager[TextIO]]

BLOCK = 8 << 20  # characters read at a time
LONGEST_ROW = 4 << 20
TAIL_LINES = 100  # how many of the last lines are looked at for totals and notes

_HEAD = 1 << 20
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\n')
_MARKDOWN = ("\\|", "**", "--", "==", ":-", "-:")  # what only the splitter knows of, between pipes


def read_csv(opener: Opener, options: ReadOptions, file: str) -> Part:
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
    if dialect.separator not in (",", ""):
        header.notes.add(
            f"cells are separated by {SEPARATOR_NAMES.get(dialect.separator, dialect.separator)}"
        )
    skip = rows[header.start - 1].last_line if header.start else int(bool(told))
    spaced_out = len(rows) > 2 and all(row.has_gap_before(below) for row, below in pairwise(rows))
    blank_rows = options.empty_rows and len(header.names) == 1 and not spaced_out
    body = CsvBody(opener, dialect, header, skip, file, options.every_row, blank_rows)
    table = TextTable(header, body.tables, body.rows, file, options.every_row)
    return table.part(semicolons=dialect.separator == ";")


class _Block(NamedTuple):
    text: str
    is_tail: bool = False
    table: pa.Table | None = None  # as Arrow reads it, if the text is regular
    lines: int = 0  # of the table's text


@dataclass(frozen=True)
class CsvBody:
    """The rows of a text that follow its first `skip` lines."""

    opener: Opener
    dialect: Dialect
    header: TableHeader
    skip: int
    file: str
    every_row: bool = False  # as in `ReadOptions`
    blank_rows: bool = False  # whether a blank line is a row, as in a table of one column

    @property
    def width(self) -> int:
        return len(self.header.names)

    def tables(self, notes: Notes) -> Iterator[pa.Table]:
        tail = yield from self._before_tail(notes)
        tail = without_comments(tail, self.width, notes)
        filled = [row for row in tail if row.filled]
        end = Footer(self.header, filled, lambda: self._before_tail(Notes())).first_line(notes)
        head = without_comments(self.header.body, self.width, Notes())
        for rows in (head, filled):
            data = [row for row in rows if row.filled and row.line < end]
            if (working := find_working(data, self.header)) is not None:
                hint = "keep the table alone in its file; if this row is data, remove the empty row above it"
                raise DataError(NOTES_BELOW, span_of(data[working], self.file), hint)
        while tail and not tail[-1].text.strip() and self.blank_rows:
            tail.pop()
        yield self._table(
            [row if row.line < end or not row.filled else row._replace(cells=[]) for row in tail]
        )

    def rows(self) -> Iterator[TextRow]:
        for rows in self._parts(quick=False):
            yield from rows

    def _before_tail(self, notes: Notes) -> Generator[pa.Table, None, list[TextRow]]:
        """Yield the cells of all but the last rows, and return those."""
        held: list[TextRow] = []
        for part in self._parts(quick=True):
            if isinstance(part, list):
                held += part
                ready, held = held[:-TAIL_LINES], held[-TAIL_LINES:]
            else:
                ready, held = held, []
            if ready:
                yield self._table(without_comments(ready, self.width, notes))
            if not isinstance(part, list):
                yield part
        return held

    def _parts(self, quick: bool) -> Iterator[pa.Table | list[TextRow]]:
        """Arrow's table for each regular block, and the splitter's rows for the others and the tail."""
        line, rest = self.skip + 1, ""
        blocks = threaded_map(self._parsed, self._blocks()) if quick else self._blocks()
        for block in blocks:
            if rest:  # the splitter stopped short of this block
                block = _Block(rest + block.text, block.is_tail)
                block = self._parsed(block) if quick else block
            if block.table is not None:
                yield block.table
                line, rest = line + block.lines, ""
            else:
                done = yield from self._split(block.text, line, block.is_tail)
                line, rest = line + block.text.count("\n", 0, done), block.text[done:]

    def _blocks(self) -> Iterator[_Block]:
        """The text, cut where rows seem to end."""
        with self.opener() as stream:
            for _ in range(self.skip):
                stream.readline()
            text = ""
            while more := stream.read(BLOCK):
                text += without_invisible(more)
                if end := _block_end(text):
                    yield _Block(text[:end])
                    text = text[end:]
            yield _Block(text, is_tail=True)

    def _split(self, text: str, line: int, final: bool) -> Generator[list[TextRow], None, int]:
        """Yield the rows that surely lie whole in `text`, and return where they end."""
        safe = len(text) if final else len(text) - LONGEST_ROW
        if safe < 0:
            return 0
        rows, done = [], 0
        for row in self.dialect.rows(text, line, empty=True, blank=self.blank_rows):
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
        yield rows
        return done

    def _parsed(self, block: _Block) -> _Block:
        """With the table that Arrow reads, unless the splitter might read the text otherwise."""
        text, separator = block.text, self.dialect.separator
        unknown = [quote for quote in self.dialect.quotes if quote != '"']
        if separator == "|":
            unknown += _MARKDOWN
        if block.is_tail or not text.endswith("\n") or separator not in ("\t", ";", ",", "|"):
            return block
        data, quoted = text.encode(), '"' in text
        if any(mark in text for mark in unknown) or (quoted and not _is_rfc_4180(data, separator)):
            return block
        names = [str(i) for i in range(self.width)]
        try:
            table = csv.read_csv(
                pa.py_buffer(data),
                csv.ReadOptions(column_names=names, block_size=len(data) + 1, use_threads=False),
                csv.ParseOptions(
                    delimiter=separator, newlines_in_values=quoted, ignore_empty_lines=not self.blank_rows
                ),
                csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
            )
        except pa.ArrowInvalid:
            return block
        if quoted and any(_may_hide_rows(column, separator, self.width) for column in table.columns):
            return block
        columns = [cells if is_simple(cells) else pc.utf8_trim_whitespace(cells) for cells in table.columns]
        lines = np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n"))
        return block._replace(table=pa.table(columns, names), lines=int(lines))

    def _table(self, rows: Iterable[TextRow]) -> pa.Table:
        rows = (row for row in rows if row.cells or self.every_row)  # one that is no data has no cells
        cells = checked_cells(rows, self.width, self.dialect, self.file, self.header.width_from)
        return table_of(list(cells), self.width)


def _block_end(text: str) -> int:
    """Where to cut, to leave the lines that may be the file's last: at a line end outside quotes, if any."""
    earliest = max(len(text) - LONGEST_ROW, 0)
    cut = len(text)
    for _ in range(TAIL_LINES + 1):
        cut = text.rfind("\n", 0, cut)
        if cut < earliest:
            break
    if cut < 0:
        return earliest
    end = cut + 1
    inside = '"' in text and text.count('"', 0, end) % 2 == 1
    while inside and end > max(cut - LONGEST_ROW, 0):
        before = text.rfind("\n", 0, end - 1) + 1
        inside ^= text.count('"', before, end) % 2 == 1
        end = before
    return cut + 1 if inside or (earliest and not end) else end


def without_comments(rows: Iterable[TextRow], width: int, notes: Notes) -> list[TextRow]:
    """With no cells in each comment, which is a line that starts as one and does not fit the table."""
    kept = []
    for row in rows:
        is_comment = not _fits(row, width) and row.is_comment
        if is_comment:
            notes.leave_out_comments(1)
        kept.append(row._replace(cells=[]) if is_comment else row)
    return kept


def _fits(row: TextRow, width: int) -> bool:
    return len(row.cells) >= width and not any(row.cells[width:])


def checked_cells(
    rows: Iterable[TextRow], width: int, dialect: Dialect, file: str | None, width_from: str
) -> Iterator[list[str]]:
    """Each row's `width` cells. Empty cells past the last column are let go."""
    for row in rows:
        cells = row.cells
        if not any(cells):
            yield [""] * width
            continue
        if row.unclosed or ("\n" in row.text and _hides_rows(row, width, dialect)):
            raise DataError(
                "a quote opens in this row and is not closed in it",
                span_of(row, file),
                'close it; a quote that is part of a cell is doubled, as in "5"" nail"',
            )
        if not _fits(row, width):
            hint = "write ? for a missing cell, and remove any line that is not data"
            if len(cells) > width:
                marks = SEPARATOR_NAMES.get(dialect.separator, "separators")
                hint = f"put quotes around a cell that holds {marks}"
            if row.text.lstrip().startswith("#"):
                hint += "; a comment has a space after its #"
            # The pipes at both ends of a Markdown row make two empty cells that nobody counts.
            edges = 2 if dialect.separator == "|" and not cells[0] and not cells[-1] else 0
            raise DataError(
                f"this row has {counted(len(cells) - edges, 'cell')}, but {width_from} has {width - edges}",
                span_of(row, file),
                hint,
            )
        yield cells if len(cells) == width else cells[:width]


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

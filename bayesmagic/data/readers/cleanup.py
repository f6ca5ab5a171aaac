"""From rows of text cells to named columns of ordinary characters."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from bayesmagic.common.names import SPREADSHEET_ERRORS
from bayesmagic.data.cells import EMPTY, count_true, is_simple, may_hold
from bayesmagic.data.readers.dialect import TextRow
from bayesmagic.data.readers.header import TableHeader, span_of
from bayesmagic.data.readers.parts import UNNAMED, Notes, Part, RawText, table_of, text_schema
from bayesmagic.errors import DataError, Span

_FULL_WIDTH = "^[ -~！-～]*[０-９Ａ-Ｚａ-ｚ][ -~！-～]*$"
_TYPESET_MINUS = r"^[−–]([.,]?\d[\d.,]*)$"


@dataclass(frozen=True)
class TextTable:
    """A table of a CSV file, a sheet or a cell."""

    header: TableHeader
    tables: Callable[[Notes], Iterable[pa.Table]]  # the cells below the header, by position
    rows: Callable[[], Iterable[TextRow]]  # the same again, to place a mistake
    file: str | None
    every_row: bool = False  # as in `ReadOptions`

    def part(self, semicolons: bool = False, decimal_points: Iterable[int] = ()) -> Part:
        header, columns = self.header, self._columns()
        cells = header.row.cells if header.row else []
        return Part(
            self.file or "the table",
            text_schema(list(columns.values())),
            self._batches,
            has_rows=bool(header.body),
            raw_text=RawText(
                {name: cells[i] for i, name in columns.items() if name and i < len(cells)},
                self._place,
                semicolons,
                frozenset(columns[i] for i in decimal_points if i in columns),
            ),
            notes=header.notes,
        )

    def _columns(self) -> dict[int, str]:
        """The table's own columns, by position. Only the one just before the named ones may lack a name."""
        names = self.header.names
        named = {i: name for i, name in enumerate(names) if name}
        before = min(named) - 1
        if before >= 0 and any(
            row.filled > 1 and any(row.cells[before : before + 1]) for row in self.header.body
        ):
            return {before: UNNAMED, **named}
        return named

    def _batches(self, notes: Notes) -> Iterator[pa.Table]:
        width, columns, spill = len(self.header.names), self._columns(), self.header.spill
        strays = _Strays(columns, width if spill is None else spill + 1)
        if self.every_row and self.header.label_rows:
            empty = table_of([[""] * len(columns)] * self.header.label_rows, len(columns))
            yield empty.rename_columns(list(columns.values()))
        for table in filter(len, self.tables(notes)):
            if spill is not None:
                table = _with_spill_joined(table, spill, columns[spill], notes)
            if stray := strays.unnamed_in(table):
                raise self._stray_error(*stray, "has no name above it")
            yield pa.table([_normalized(table[i], notes) for i in columns], list(columns.values()))
        if stray := strays.shorter_table():
            raise self._stray_error(*stray, "stands apart from the table, beyond an empty column")

    def _place(self, value: str, column: int | None = None) -> Span | None:
        for row in self.rows():
            for i, cell in enumerate(row.cells):
                if cell == value and column in (None, i):
                    return span_of(row, self.file, i)
        return None

    def _stray_error(self, column: int, value: str, why: str) -> DataError:
        return DataError(
            f"“{value[:60]}” in column {column + 1} {why}",
            self._place(value, column),
            "remove a note or working beside the data; give a column of data its name",
        )


class _Strays:
    """Finds cells that are beside the table. Each is given as its column and its text."""

    def __init__(self, columns: Iterable[int], width: int) -> None:
        own = list(columns)
        self.unnamed = sorted(set(range(width)).difference(own))
        gap = next((i for i in self.unnamed if i > own[0]), width)
        self.apart = [i for i in own if i > gap]
        self.first_column = own[0]
        self.heights: Counter[int] = Counter()  # how many rows come before each column's end
        self.filled: Counter[int] = Counter()
        self.tops: dict[int, str] = {}
        self.rows = 0

    def unnamed_in(self, table: pa.Table) -> tuple[int, str] | None:
        """Call it on each batch in turn."""
        for i in [self.first_column, *self.apart] if self.apart else []:
            if filled := pc.indices_nonzero(pc.not_equal(table[i], EMPTY)):
                self.heights[i] = self.rows + filled[-1].as_py() + 1
                self.filled[i] += len(filled)
                self.tops.setdefault(i, table[i][filled[0].as_py()].as_py())
        self.rows += len(table)
        for i in self.unnamed:
            if filled := table[i].filter(pc.not_equal(table[i], EMPTY)):
                return i, filled[0].as_py()
        return None

    def shorter_table(self) -> tuple[int, str] | None:
        """A column beyond an empty one that is under half full, and ends before the table does."""
        rows = self.heights[self.first_column]
        short = (i for i in self.apart if 0 < self.filled[i] * 2 < rows and self.heights[i] < rows)
        return next(((i, self.tops[i]) for i in short), None)


def _with_spill_joined(table: pa.Table, last: int, name: str, notes: Notes) -> pa.Table:
    """The text of the `last` named column, whole again where its own commas split it."""
    pieces: Sequence[pa.ChunkedArray] = table.columns[last + 1 :]
    rest = pc.binary_join_element_wise(*pieces, "")
    spilled = count_true(pc.not_equal(rest, EMPTY))
    if not spilled:
        return table
    notes.count("joined the text of", spilled, "row", f"to {name}, from the columns with no name after it")
    text = table[last]
    for piece in pieces:
        text = pc.if_else(pc.equal(piece, EMPTY), text, pc.binary_join_element_wise(text, piece, ", "))
    return table.set_column(last, str(last), text)


def _normalized(column: pa.ChunkedArray, notes: Notes) -> pa.ChunkedArray:
    """Without a spreadsheet's error values, and with ordinary spaces, minus signs, letters and digits."""
    if is_simple(column):
        return column
    if may_hold(column, "#"):
        failed = pc.is_in(column, pa.array(SPREADSHEET_ERRORS))
        for error in pc.value_counts(column.filter(failed)).to_pylist():
            notes.count("read", error["counts"], "cell", f"of {error['values']} as missing")
        column = pc.if_else(failed, EMPTY, column)
    if may_hold(column, "\u00a0"):
        column = pc.replace_substring(column, "\u00a0", " ")
    if may_hold(column, "−"):
        column = pc.replace_substring_regex(column, _TYPESET_MINUS, r"-\1")
    if may_hold(column, "０"):
        wide = pc.match_substring_regex(column, _FULL_WIDTH)
        if pc.any(wide).as_py():
            notes.add("read full-width letters and digits as ordinary ones")
            column = pc.if_else(wide, pc.utf8_normalize(column, "NFKC"), column)
    return column

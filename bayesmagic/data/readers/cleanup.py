"""From rows of text cells to the table that was meant: named columns, and nothing but data in them."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayesmagic.common.names import SPREADSHEET_ERRORS
from bayesmagic.data.readers.batches import BatchReader
from bayesmagic.data.readers.dialect import TextRow
from bayesmagic.data.readers.header import TableHeader, span_of
from bayesmagic.data.readers.number_styles import NumberStyles, may_hold
from bayesmagic.data.readers.row_types import FOOTNOTE, TOTAL, number_in
from bayesmagic.errors import DataError, Span

MOST_FOOTER_ROWS = 10

_FULL_WIDTH = "^[ -~！-～]*[０-９Ａ-Ｚａ-ｚ][ -~！-～]*$"
_TYPESET_MINUS = r"^[−–]([.,]?\d[\d.,]*)$"


def cleaned_batches(
    raw: Callable[[], Iterable[pa.Table]],
    rows: Callable[[], Iterable[TextRow]],
    header: TableHeader,
    file: str | None,
    commas_likely: bool = False,
) -> BatchReader:
    """`raw` gives the cells below the header by position; `rows` gives them again, to place a mistake."""

    def place(value: str, column: int | None = None) -> Span | None:
        for row in rows():
            for i, cell in enumerate(row.cells):
                if cell == value and column in (None, i):
                    return span_of(row, file, i)
        return None

    def batches() -> Iterator[pa.Table]:
        names: list[str] = []
        edge = 0  # the first column that may be the table's own
        for table, first, last in _with_ends(raw()):
            table = _without_filler(table, header, reader.notes)
            if last and file:
                table = _without_footer(table, reader.notes, whole=first)
            if first:
                # A Markdown table's left edge makes an empty column before the row labels.
                if header.names[:2] == ["", ""] and _is_empty(table[0]) and _counts_rows(table[1]):
                    edge = 1
                names = header.names[:edge] + _with_first_name(header.names[edge:], table[edge], reader.notes)
            _check_unnamed(table, names, edge + 1, place)
            table = pa.table(
                {name: _normalized(table[i], reader.notes) for i, name in enumerate(names) if name}
            )
            table = number_styles.rewrite(table)
            if first or last:
                reader.notes += number_styles.notes()
            yield table

    reader = BatchReader(batches, list(header.notes))
    number_styles = NumberStyles(place, reader.doubts, commas_likely)
    return reader


def _with_ends(tables: Iterable[pa.Table]) -> Iterator[tuple[pa.Table, bool, bool]]:
    """Each table that has rows, and whether it is the first and the last."""
    held, first = None, True
    for table in filter(len, tables):
        if held is not None:
            yield held, first, False
            first = False
        held = table
    if held is not None:
        yield held, first, True


def _rows_equal(table: pa.Table, cells: Sequence[str]) -> pa.ChunkedArray | None:
    """Which rows are just these cells; None, found from as few columns as may be, if there are none."""
    masks = []
    for column, cell in zip(table.columns, cells, strict=False):
        masks.append(pc.equal(column, cell))
        if not pc.any(masks[-1]).as_py():
            return None
    mask = reduce(pc.and_, masks)
    return mask if pc.any(mask).as_py() else None


def _header_again(table: pa.Table, header: Sequence[str]) -> pa.ChunkedArray | None:
    """Rows that repeat the header. In another letter case, they must be all that holds its words."""
    masks: list[pa.ChunkedArray] = []
    for column, name in zip(table.columns, header, strict=False):
        masks.append(pc.equal(pc.ascii_lower(column), pc.ascii_lower(name)))
        if not pc.any(masks[-1]).as_py():
            return None
    # `smoker` may well be a state of Smoker, so a narrow or short table gives too little to go by.
    if len(masks) > 2 and pc.sum(masks[0]).as_py() * 10 < len(table) and all(map(masks[0].equals, masks)):
        return masks[0]
    return _rows_equal(table, header)


def _without_filler(table: pa.Table, header: TableHeader, notes: list[str]) -> pa.Table:
    empty = _rows_equal(table, [""] * table.num_columns)
    if empty is not None:
        table = table.filter(pc.invert(empty))
    again = _header_again(table, header.row.cells) if header.row else None
    if again is not None:
        notes.append("skipped rows that repeat the header")
        table = table.filter(pc.invert(again))
    return table


def _without_footer(table: pa.Table, notes: list[str], whole: bool) -> pa.Table:
    """Leave out totals and footnotes at the very end."""
    for _ in range(MOST_FOOTER_ROWS):
        if len(table) < 3 or table.num_columns < 2:
            break
        above, cells = table.slice(0, len(table) - 1), [column[-1].as_py() for column in table.columns]
        words = [i for i, cell in enumerate(cells) if cell and number_in(cell) is None]
        numbers = [i for i, cell in enumerate(cells) if cell and i not in words]
        if len(words) > 1 or any(pc.any(pc.equal(above[i], cells[i])).as_py() for i in words):
            break
        label = cells[words[0]] if words else ""
        if numbers:
            # With a value in every column, "average" may be a grade: then only the sums can tell.
            gaps = not all(cells)
            named = bool(TOTAL.fullmatch(label))
            footer = named and (gaps or not whole) and words[0] < numbers[-1]
            if whole and not footer and (named or (gaps and len(numbers) > 1)):
                footer = all(_is_sum(above[i], cells[i]) for i in numbers)
        else:
            footer = bool(FOOTNOTE.fullmatch(label) or TOTAL.fullmatch(label))
        if not footer:
            break
        notes.append(
            f"left out the {'totals' if numbers else 'note'} below the data: “{label or cells[numbers[0]]}”"
        )
        table = above
    return table


def _normalized(column: pa.ChunkedArray, notes: list[str]) -> pa.ChunkedArray:
    """Without a spreadsheet's error values, and with ordinary spaces, minus signs, letters and digits."""
    if may_hold(column, "#"):
        failed = pc.is_in(column, pa.array(SPREADSHEET_ERRORS))
        if pc.any(failed).as_py():
            notes.append(f"read the spreadsheet error {column.filter(failed)[0].as_py()} as a missing cell")
            column = pc.if_else(failed, "", column)
    if may_hold(column, "\u00a0"):
        column = pc.replace_substring(column, "\u00a0", " ")
    if may_hold(column, "−"):
        column = pc.replace_substring_regex(column, _TYPESET_MINUS, r"-\1")
    if may_hold(column, "０"):
        wide = pc.match_substring_regex(column, _FULL_WIDTH)
        if pc.any(wide).as_py():
            notes.append("read full-width letters and digits as ordinary ones")
            column = pc.if_else(wide, pc.utf8_normalize(column, "NFKC"), column)
    return column


def _is_sum(column: pa.ChunkedArray, cell: str) -> bool:
    counts = pc.value_counts(column).to_pylist()
    total = sum((number_in(entry["values"]) or 0) * entry["counts"] for entry in counts)
    return len(counts) > 1 and total != 0 and math.isclose(total, number_in(cell) or 0, rel_tol=1e-6)


def _is_empty(column: pa.ChunkedArray) -> bool:
    return not pc.any(pc.not_equal(column, "")).as_py()


def _counts_rows(column: pa.ChunkedArray) -> bool:
    """Whether it mostly counts up by one: the count starts again where tables were joined."""
    if not pc.all(pc.match_substring_regex(column, r"^\d{1,15}$")).as_py():
        return False
    return bool((np.diff(column.cast(pa.int64()).to_numpy()) == 1).sum() * 3 >= len(column) * 2 - 1)


def _with_first_name(names: Sequence[str], first: pa.ChunkedArray, notes: list[str]) -> list[str]:
    """pandas and R write row labels in a first column with no name."""
    if names[0] or _is_empty(first):
        return list(names)
    if pc.count_distinct(first).as_py() == len(first) or _counts_rows(first):
        notes.append("left out the first column, which has no name and labels the rows")
        return list(names)
    notes.append("the first column has no name, and is called unnamed")
    return ["unnamed_" if "unnamed" in names else "unnamed", *names[1:]]


def _check_unnamed(
    table: pa.Table, names: Sequence[str], start: int, place: Callable[[str, int], Span | None]
) -> None:
    """Refuse cells under no name, and a shorter table beyond an empty column."""
    parted = False
    for i in range(start, len(names)):
        if names[i] and not parted:
            continue
        filled = table[i].filter(pc.not_equal(table[i], ""))
        parted |= not names[i] and any(names[:i])
        if len(filled) and (not names[i] or (len(filled) * 2 < len(table) and not table[i][-1].as_py())):
            value = filled[0].as_py()
            why = (
                "stands apart from the table, beyond an empty column" if names[i] else "has no name above it"
            )
            raise DataError(
                f"“{value[:60]}” in column {i + 1} {why}",
                place(value, i),
                "remove a note or working beside the data; give a column of data its name",
            )

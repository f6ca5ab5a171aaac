"""Where a table starts among its first rows, and what its columns are called."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from bayesmagic.common.names import casefold, name_text
from bayesmagic.common.wording import counted, listing
from bayesmagic.data.readers.dialect import TextRow, usual_width
from bayesmagic.data.readers.row_types import (
    FOOTNOTE,
    TOTAL,
    RowType,
    classify_row,
    is_second_header,
    is_units,
    stands_out,
)
from bayesmagic.data.source import ReadOptions
from bayesmagic.errors import DataError, Span

HEAD_ROWS = 300  # how many rows the header is looked for in
NOTES_BELOW = "after an empty row, this looks like notes or working below the table, and not like its data"

_MOST_TITLE_ROWS = 30


@dataclass
class TableHeader:
    """What the rows above a table's data say."""

    names: list[str]  # one for each cell of a row; "" where the header has none
    start: int  # how many of the rows come before the data
    row: TextRow | None  # the one that holds the names, if there is one
    notes: list[str] = field(default_factory=list)


def span_of(row: TextRow, file: str | None, cell: int | None = None) -> Span:
    """The row's first line or, where its text can be found there, one cell of it."""
    text = (row.text or ", ".join(row.cells).strip(", ")).partition("\n")[0]
    start, length = len(text) - len(text.lstrip()), len(text.strip())
    if cell is not None:
        after = 0
        for value in row.cells[:cell]:
            after = max(text.find(value, after), after) + len(value)
        found = text.find(row.cells[cell], after)
        if found >= 0 and row.cells[cell]:
            start, length = found, len(row.cells[cell])
    return Span(row.line, start + 1, length, text, file)


def find_header(rows: Sequence[TextRow], options: ReadOptions, file: str | None) -> TableHeader:
    """Judge the first rows that hold anything. A table typed in a cell (no `file`) has no title."""
    start = _count_titles(rows) if file else 0
    if options.columns and start and not _is_header(rows[start], rows[start + 1 :], options.columns):
        start = next((i for i in range(start) if not _is_surely_title(rows, i, start)), start)
    notes = []
    if start:
        title = " ".join(filter(None, rows[0].cells))
        notes.append(f"skipped {counted(start, 'line')} above the table, from “{title[:60]}”")
    first, body = rows[start], rows[start + 1 :]
    if options.columns:
        names = _names_over_columns(options.columns, rows[start:], file)
        if not _is_header(first, body, options.columns):
            return TableHeader(names, start, None, notes)
        notes.append(f"`columns` replaces the header on line {first.line}")
        return TableHeader(names, start + 1, first, notes)

    # Working below the table often repeats the header's words, so the rows above any break speak first.
    block = next((body[: i + 1] for i in _rows_before_blank_lines(body) if i >= 2), body)
    verdict = "names" if classify_row(first, block) == "names" else classify_row(first, body)
    known, width = {casefold(name) for name in options.expected}, len(_used_columns(rows[start:]))
    named = sum(casefold(cell) in known for cell in first.cells)
    headless = (verdict == "data" and named * 2 < width) or (verdict == "unclear" and not named)
    if headless and (expected := options.expected_for(width)):
        notes.append("the table has no header, so its columns are taken in the order of the training data")
        return TableHeader(_names_over_columns(expected, rows[start:], file), start, None, notes)
    if verdict == "data" and named < width:
        example = [f"x{i}" for i in range(1, width)] if width < 8 else ["x1", "x2", "…"]
        raise DataError(
            "the first row looks like data, not like the names of the columns",
            span_of(first, file),
            f"name the {counted(width, 'column')} with a line such as "
            f"`columns {', '.join([*example, 'label'])}` (if this row is the header, repeat it there)",
        )
    if body and is_units(body[0], body[1:]):
        notes.append(f"skipped the units on line {body[0].line}")
        return TableHeader(_header_names(first, body[1:], file), start + 2, first, notes)
    if body and is_second_header(body[0], body[1:]):
        raise DataError(
            f"this row has words above columns of numbers, like a second header under line {first.line}",
            span_of(body[0], file),
            "keep one row of column names, and remove any row of units or groups",
        )
    if file and verdict == "unclear" and not named and len(body) < 10:
        notes.append(f"took line {first.line} as the header; if it is data, name the columns with `columns`")
    return TableHeader(_header_names(first, body, file), start + 1, first, notes)


def find_notes_below(body: Sequence[TextRow], header: TableHeader) -> int | None:
    """The first row after an empty one that is unlike the rows above, and is no mere total or footnote."""
    for last in _rows_before_blank_lines(body)[:_MOST_TITLE_ROWS]:
        row, above = body[last + 1], body[max(last + 1 - HEAD_ROWS, 0) : last + 1]
        label = next(cell for cell in row.cells if cell)
        footer = last + 3 >= len(body) and (TOTAL.fullmatch(label) or FOOTNOTE.fullmatch(label))
        repeats_header = header.row and row.cells == header.row.cells
        if footer or repeats_header or last < 2 or label.startswith("#"):
            continue
        verdict = classify_row(row, above)
        if verdict == "names" or (verdict == "unclear" and stands_out(row, above)):
            return last + 1
    return None


def check_distinct(names: Sequence[str], span: Span | None, hint: str) -> None:
    repeated = [name_text(name) for name, times in Counter(names).items() if name and times > 1]
    if repeated:
        raise DataError(f"more than one column is called {listing(repeated, last=' or ')}", span, hint)


def _is_header(row: TextRow, body: Sequence[TextRow], columns: Sequence[str]) -> bool:
    repeats = [casefold(cell) for cell in row.cells if cell] == [casefold(name) for name in columns]
    return repeats or classify_row(row, body) == "names"


def _header_names(row_of_names: TextRow, body: Sequence[TextRow], file: str | None) -> list[str]:
    names = [" ".join(cell.split()) for cell in row_of_names.cells]
    check_distinct(
        names,
        span_of(row_of_names, file),
        "give each its own name; if the table has no header, write `columns …`",
    )
    width = usual_width(body) if body else len(names)
    if width > len(names) and not any(any(row.cells[len(names) :]) for row in body):
        return names + [""] * (width - len(names))
    # R writes a label before each row, and no name above the labels.
    labels = {row.cells[0] for row in body if len(row.cells) == len(names) + 1}
    if file and len(labels) == len(body) > 2 and all(row.text.startswith('"') for row in body):
        return ["", *names]
    while len(names) > width and not names[-1]:
        names.pop()
    return names


def _used_columns(rows: Sequence[TextRow]) -> range:
    """From the first column that holds anything to the last."""
    width = usual_width(rows)
    filled = {i for row in rows if len(row.cells) == width for i, cell in enumerate(row.cells) if cell}
    return range(min(filled), max(filled) + 1)


def _names_over_columns(columns: Sequence[str], rows: Sequence[TextRow], file: str | None) -> list[str]:
    """The given names, over the columns in use."""
    check_distinct(columns, None, "give each its own name in `columns`")
    width, used = usual_width(rows), _used_columns(rows)
    if len(columns) == width:
        return list(columns)
    if not len(used) <= len(columns) <= width - used.start:
        raise DataError(
            f"`columns` gives {counted(len(columns), 'name')}, "
            f"but the table has {counted(len(used), 'column')}",
            span_of(rows[0], file),
            "name every column, in order; `ignore` then leaves some out",
        )
    return [""] * used.start + list(columns) + [""] * (width - used.start - len(columns))


def _count_titles(rows: Sequence[TextRow]) -> int:
    """How many rows stand above the header: a title, export details, names of groups of columns."""
    if len(rows) < 2:
        return 0
    table = rows[min(len(rows) // 2, _MOST_TITLE_ROWS) :]
    width, used = usual_width(table), len(_used_columns(table))
    filled = [sum(map(bool, row.cells)) for row in rows[: _MOST_TITLE_ROWS + 1]]
    start = 0
    while start < min(len(rows) - 2, _MOST_TITLE_ROWS):
        row = rows[start]
        fits = len(row.cells) == width
        if fits and classify_row(row, rows[start + 1 :]) == "data":
            break
        names_all_but_index = fits and not row.cells[0] and all(row.cells[1:])
        sparse = filled[start] * 2 <= used and not names_all_but_index
        if sparse or (not fits and (row.text.startswith("#") or _type_of_next(rows, start) == "names")):
            start += 1
            continue
        # Fuller rows are a title only if an empty line parts them from a table that starts afresh.
        last = next((i for i in _rows_before_blank_lines(rows) if start <= i < len(filled) - 1), None)
        if (
            last is None
            or last > len(rows) - 3
            or any(_fits_as_data(rows, i) for i in range(start, last + 1))
        ):
            break
        short = max(filled[start : last + 1]) < filled[last + 1] and not names_all_but_index
        if not short and _type_of_next(rows, last) != "names":
            break
        start = last + 1
    return start


def _rows_before_blank_lines(rows: Sequence[TextRow]) -> list[int]:
    """The rows that an empty line follows; none if the whole table is spaced out like that."""
    found = [i for i, (a, b) in enumerate(pairwise(rows)) if b.line > a.line + 1 + a.text.count("\n")]
    return found if len(found) <= max(len(rows) // 10, 2) else []


def _is_surely_title(rows: Sequence[TextRow], i: int, start: int) -> bool:
    """With no header below it, a row with gaps may well be data, unless it differs from the rest."""
    row = rows[i]
    if len(row.cells) != len(rows[start].cells) or start - 1 in _rows_before_blank_lines(rows)[-1:]:
        return True
    return stands_out(row, rows[start:])


def _fits_as_data(rows: Sequence[TextRow], i: int) -> bool:
    return classify_row(rows[i], rows[i + 1 :]) == "data"


def _type_of_next(rows: Sequence[TextRow], i: int) -> RowType:
    return classify_row(rows[i + 1], rows[i + 2 :])

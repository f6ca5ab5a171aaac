"""Where a table starts among its first rows, and what its columns are called."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from bayesmagic.common.names import casefold
from bayesmagic.common.wording import counted
from bayesmagic.data.readers.dialect import TextRow, usual_width
from bayesmagic.data.readers.parts import Notes
from bayesmagic.data.readers.row_types import (
    RowType,
    classify_row,
    count_survey_labels,
    holds_text,
    is_second_header,
    is_survey_label,
    is_units,
    stands_out,
)
from bayesmagic.data.source import ReadOptions, check_distinct
from bayesmagic.errors import DataError, Span

HEAD_ROWS = 300  # how many rows the header is looked for in

_MOST_TITLE_ROWS = 100


@dataclass(frozen=True)
class TableHeader:
    """What the rows above a table's data say."""

    names: list[str]  # one for each cell of a row; "" where the header has none
    start: int  # how many of the rows come before the data
    row: TextRow | None  # the one that holds the names, if there is one
    body: Sequence[TextRow]  # the first rows of data
    notes: Notes
    label_rows: int = 0  # between the names and the data, such as units

    @property
    def width_from(self) -> str:
        """For messages: what shows how many cells a row must have."""
        return "the header" if self.row else "the table"

    @property
    def spill(self) -> int | None:
        """The last named column, if it is text that now and then runs on into unnamed columns."""
        last = max(i for i, name in enumerate(self.names) if name)
        return last if last + 1 < len(self.names) and _may_spill(self.body, last) else None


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
    columns = options.given_for(len(_used_columns(rows[start:])))
    if columns and not _is_header(rows, start, columns) and not _spells(rows[start], columns):
        start = next((i for i in range(start) if not _is_surely_title(rows, i, start)), start)
    notes = Notes()
    title = " ".join(filter(None, rows[0].cells))
    notes.count("skipped", start, "line", f"above the table, from “{title[:60]}”")
    first, body = rows[start], rows[start + 1 :]
    if columns:
        if not _is_header(rows, start, columns):
            # `smoker,cancer` under `columns Smoker, Cancer` stays, to be judged with every row like it.
            names = _names_over_columns(columns, rows[start:], file)
            return TableHeader(names, start, first if _spells(first, columns) else None, rows[start:], notes)
        notes.add(f"`columns` replaces the header on line {first.line}")
    elif expected := _names_if_headless(first, body, options, file, notes):
        return TableHeader(
            _names_over_columns(expected, rows[start:], file), start, None, rows[start:], notes
        )

    if labels := count_survey_labels(body):
        notes.leave_out(labels, "of a survey's labels, under the header")
        first = _with_options(first, body[0])
    elif body and is_units(body[0], body[1:]):
        labels = 1
        notes.leave_out(labels, "of units, under the header")
    elif body and is_second_header(body[0], body[1:]):
        raise DataError(
            f"this row is unlike the data below it, and looks like a second header under line {first.line}",
            span_of(body[0], file),
            "keep one row of column names, and remove any row of units or groups",
        )
    body = body[labels:]
    if columns:
        names = _names_over_columns(columns, rows[start:], file)
    else:
        if file and _has_row_labels(first, body):
            first = first._replace(cells=["", *first.cells])
        names = _header_names(first, body, file)
    return TableHeader(names, start + 1 + labels, first, body, notes, labels)


def _names_if_headless(
    first: TextRow, body: Sequence[TextRow], options: ReadOptions, file: str | None, notes: Notes
) -> tuple[str, ...]:
    """The expected names if the first row is data, and none if it is the header."""
    # Working below the table often repeats the header's words, so the rows above any break speak first.
    block = next((body[: i + 1] for i in rows_before_blank_lines(body) if i >= 2), None)
    verdict = "names" if block and classify_row(first, block) == "names" else classify_row(first, body)
    known, width = {casefold(name) for name in options.expected}, len(_used_columns([first, *body]))
    named = sum(casefold(cell) in known for cell in first.cells)
    headless = (verdict == "data" and named * 2 < width) or (verdict == "unclear" and not named)
    if headless and (expected := options.expected_for(width)):
        notes.add("the table has no header, so its columns are taken in the order of the training data")
        return expected
    if verdict == "data" and named < width:
        example = [f"x{i}" for i in range(1, width)] if width < 8 else ["x1", "x2", "…"]
        raise DataError(
            "the first row looks like data, not like the names of the columns",
            span_of(first, file),
            f"name the {counted(width, 'column')} with a line such as "
            f"`columns {', '.join([*example, 'label'])}` (if this row is the header, copy it there), "
            "or number them with `columns *`",
        )
    if file and verdict == "unclear" and not named and len(body) < 10:
        notes.add(f"took line {first.line} as the header; if it is data, name the columns with `columns`")
    return ()


def _is_header(rows: Sequence[TextRow], i: int, columns: Sequence[str]) -> bool:
    cells = [cell for cell in rows[i].cells if cell]
    return cells == list(columns) or classify_row(rows[i], rows[i + 1 :]) == "names"


def _spells(row: TextRow, columns: Sequence[str]) -> bool:
    return [casefold(cell) for cell in row.cells if cell] == [casefold(name) for name in columns]


def _with_options(questions: TextRow, labels: TextRow) -> TextRow:
    """A question with several columns is named above the first alone, and each has its option below."""
    cells, question = [], ""
    following = [*questions.cells[1:], "end"]
    for cell, after, label in zip(questions.cells, following, labels.cells, strict=False):
        question = cell or question
        is_option = label and not (cell and after) and not is_survey_label(label)
        cells.append(f"{question} {label}".strip() if is_option else cell)
    return questions._replace(cells=cells + questions.cells[len(cells) :])


def _has_row_labels(row_of_names: TextRow, body: Sequence[TextRow]) -> bool:
    """R writes a label before each row, and no name above the labels."""
    width = len(row_of_names.cells) + 1
    labels = {row.cells[0] for row in body if len(row.cells) == width}
    quoted = all(row.text.startswith('"') for row in body)
    return len(labels) == len(body) > 2 and quoted and any(row.cells[-1] for row in body)


def _header_names(row_of_names: TextRow, body: Sequence[TextRow], file: str | None) -> list[str]:
    names = [" ".join(cell.split()) for cell in row_of_names.cells]
    check_distinct(
        names,
        span_of(row_of_names, file),
        "give each its own name; if the table has no header, write `columns …`",
    )
    width = usual_width(_table_rows(body)) if body else len(names)
    if width > len(names) and not any(any(row.cells[len(names) :]) for row in body):
        return names + [""] * (width - len(names))
    while len(names) > width and not names[-1]:
        names.pop()
    return names


def _table_rows(rows: Sequence[TextRow]) -> Sequence[TextRow]:
    """Without the rows of one cell, which may be notes, unless that leaves no table."""
    fuller = [row for row in rows if row.filled > 1 and not row.is_comment]
    return fuller if len(fuller) > 2 else rows


def _column_heights(rows: Sequence[TextRow]) -> Counter[int]:
    """How many cells are filled, in each column that has any."""
    width = usual_width(rows)
    columns = zip(*(row.cells for row in rows if len(row.cells) == width), strict=True)
    return +Counter({i: len(cells) - cells.count("") for i, cells in enumerate(columns)})


def _used_columns(rows: Sequence[TextRow]) -> range:
    """From the first column that holds anything to the last."""
    heights = _column_heights(_table_rows(rows))
    return range(min(heights), max(heights) + 1)


def _may_spill(rows: Sequence[TextRow], last: int) -> bool:
    """Whether this column is text, and most rows end with it."""
    return holds_text(rows, last) and 2 * sum(any(row.cells[last + 1 :]) for row in rows) <= len(rows)


def _names_over_columns(columns: Sequence[str], rows: Sequence[TextRow], file: str | None) -> list[str]:
    """The given names, over the columns in use."""
    check_distinct(columns, None, "give each its own name in `columns`")
    width, used = usual_width(_table_rows(rows)), _used_columns(rows)
    if len(columns) == width:
        return list(columns)
    too_few = len(columns) < len(used) and not _may_spill(rows, used.start + len(columns) - 1)
    if too_few or len(columns) > width - used.start:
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
    fuller = _table_rows(rows)
    table = fuller[min(len(fuller) // 2, _MOST_TITLE_ROWS) :]
    width, used = usual_width(table), len(_used_columns(table))
    filled = [row.filled for row in rows[: _MOST_TITLE_ROWS + 1]]
    start = 0
    while start < min(len(rows) - 2, _MOST_TITLE_ROWS):
        row = rows[start]
        fits = len(row.cells) == width
        if fits and (count_survey_labels(rows[start + 1 :]) or _fits_as_data(rows, start)):
            break
        names_all_but_index = fits and not row.cells[0] and all(row.cells[1:])
        sparse = filled[start] * 2 <= used and not names_all_but_index
        # A header need not name the columns that are seldom filled.
        if sparse and fits and _heads_dense_columns(rows, start):
            break
        is_comment = not fits and row.text.startswith("#")
        if sparse or is_comment or ((row.is_comment or not fits) and _type_of_next(rows, start) == "names"):
            start += 1
            continue
        # Fuller rows are a title only if an empty line parts them from a table that starts afresh.
        last = next((i for i in rows_before_blank_lines(rows) if start <= i < len(filled) - 1), None)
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


def _heads_dense_columns(rows: Sequence[TextRow], i: int) -> bool:
    """Whether row i has a cell above each column that is mostly filled, and data right below it."""
    table = _table_rows(rows)
    dense = [column for column, height in _column_heights(table).items() if 2 * height > len(table)]
    if len(dense) < 2 or not all(any(rows[i].cells[column : column + 1]) for column in dense):
        return False
    return rows[i + 1].filled <= rows[i].filled or _fits_as_data(rows, i + 1)


def rows_before_blank_lines(rows: Sequence[TextRow]) -> list[int]:
    """The rows that an empty line follows; none if the whole table is spaced out like that."""
    found = [i for i, (a, b) in enumerate(pairwise(rows)) if a.has_gap_before(b)]
    return found if len(found) <= max(len(rows) // 10, 2) else []


def _is_surely_title(rows: Sequence[TextRow], i: int, start: int) -> bool:
    """With no header below it, a row with gaps may well be data, unless it differs from the rest."""
    row = rows[i]
    if len(row.cells) != len(rows[start].cells) or start - 1 in rows_before_blank_lines(rows)[-1:]:
        return True
    return stands_out(row, rows[start:])


def _fits_as_data(rows: Sequence[TextRow], i: int) -> bool:
    return classify_row(rows[i], rows[i + 1 :]) == "data"


def _type_of_next(rows: Sequence[TextRow], i: int) -> RowType:
    return classify_row(rows[i + 1], rows[i + 2 :])

"""Where a table starts among its first rows, and what its columns are called."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from bayesmagic.common.names import casefold, name_text
from bayesmagic.common.wording import counted, listing
from bayesmagic.data.readers.judging import FOOTNOTE, TOTAL, is_second_header, is_units, judge, stands_out
from bayesmagic.data.readers.splitting import Row, usual_width
from bayesmagic.errors import DataError, Span

HEAD_ROWS = 300  # how many rows a layout is judged from
OTHER_MATTER = "after an empty row, this looks like notes or working below the table, and not like its data"

_MOST_TITLE_ROWS = 30


@dataclass(frozen=True)
class Request:
    """What the caller knows of a table before it is read."""

    columns: tuple[str, ...] = ()  # names given with `columns`
    expected: tuple[str, ...] = ()  # names to take if the table turns out to have none
    optional: str | None = None  # the one of those that it may lack

    def expected_for(self, width: int) -> tuple[str, ...]:
        """The names for a table that has none, if it is as wide as expected."""
        fewer = tuple(name for name in self.expected if name != self.optional)
        return next((names for names in (self.expected, fewer) if len(names) == width), ())


@dataclass
class Layout:
    names: list[str]  # one for each cell of a row; "" where the header has none
    start: int  # how many of the rows come before the data
    header: Row | None
    notes: list[str] = field(default_factory=list)


def span_of(row: Row, file: str | None, cell: int | None = None) -> Span:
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


def find_layout(rows: Sequence[Row], request: Request, file: str | None) -> Layout:
    """Judge the first rows that hold anything. A table typed in a cell (no `file`) has no title."""
    start = _count_titles(rows) if file else 0
    if request.columns and start and not _is_header(rows[start], rows[start + 1 :], request.columns):
        start = next((i for i in range(start) if not _is_surely_title(rows, i, start)), start)
    notes = []
    if start:
        title = " ".join(filter(None, rows[0].cells))
        notes.append(f"skipped {counted(start, 'line')} above the table, from “{title[:60]}”")
    first, body = rows[start], rows[start + 1 :]
    if request.columns:
        names = _spread(request.columns, rows[start:], file)
        if not _is_header(first, body, request.columns):
            return Layout(names, start, None, notes)
        notes.append(f"`columns` replaces the header on line {first.line}")
        return Layout(names, start + 1, first, notes)

    # Working below the table often repeats the header's words, so the rows above any break speak first.
    block = next((body[: i + 1] for i in _breaks(body) if i >= 2), body)
    verdict = "names" if judge(first, block) == "names" else judge(first, body)
    known, width = {casefold(name) for name in request.expected}, len(_used(rows[start:]))
    named = sum(casefold(cell) in known for cell in first.cells)
    headless = (verdict == "data" and named * 2 < width) or (verdict == "unclear" and not named)
    if headless and (expected := request.expected_for(width)):
        notes.append("the table has no header, so its columns are taken in the order of the training data")
        return Layout(_spread(expected, rows[start:], file), start, None, notes)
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
        return Layout(_header_names(first, body[1:], file), start + 2, first, notes)
    if body and is_second_header(body[0], body[1:]):
        raise DataError(
            f"this row has words above columns of numbers, like a second header under line {first.line}",
            span_of(body[0], file),
            "keep one row of column names, and remove any row of units or groups",
        )
    if file and verdict == "unclear" and not named and len(body) < 10:
        notes.append(f"took line {first.line} as the header; if it is data, name the columns with `columns`")
    return Layout(_header_names(first, body, file), start + 1, first, notes)


def other_matter(body: Sequence[Row], layout: Layout) -> int | None:
    """The first row after an empty one that is unlike the rows above, and is no mere total or footnote."""
    for last in _breaks(body)[:_MOST_TITLE_ROWS]:
        row, above = body[last + 1], body[max(last + 1 - HEAD_ROWS, 0) : last + 1]
        label = next(cell for cell in row.cells if cell)
        footer = last + 3 >= len(body) and (TOTAL.fullmatch(label) or FOOTNOTE.fullmatch(label))
        header = layout.header and row.cells == layout.header.cells
        if footer or header or last < 2 or label.startswith("#"):
            continue
        verdict = judge(row, above)
        if verdict == "names" or (verdict == "unclear" and stands_out(row, above)):
            return last + 1
    return None


def check_distinct(names: Sequence[str], span: Span | None, hint: str) -> None:
    repeated = [name_text(name) for name, times in Counter(names).items() if name and times > 1]
    if repeated:
        raise DataError(f"more than one column is called {listing(repeated, last=' or ')}", span, hint)


def _is_header(row: Row, body: Sequence[Row], columns: Sequence[str]) -> bool:
    repeats = [casefold(cell) for cell in row.cells if cell] == [casefold(name) for name in columns]
    return repeats or judge(row, body) == "names"


def _header_names(header: Row, body: Sequence[Row], file: str | None) -> list[str]:
    names = [" ".join(cell.split()) for cell in header.cells]
    check_distinct(
        names, span_of(header, file), "give each its own name; if the table has no header, write `columns …`"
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


def _used(rows: Sequence[Row]) -> range:
    """From the first column that holds anything to the last."""
    width = usual_width(rows)
    filled = {i for row in rows if len(row.cells) == width for i, cell in enumerate(row.cells) if cell}
    return range(min(filled), max(filled) + 1)


def _spread(columns: Sequence[str], rows: Sequence[Row], file: str | None) -> list[str]:
    """The given names, over the columns in use."""
    check_distinct(columns, None, "give each its own name in `columns`")
    width, used = usual_width(rows), _used(rows)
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


def _count_titles(rows: Sequence[Row]) -> int:
    """How many rows stand above the header: a title, export details, names of groups of columns."""
    if len(rows) < 2:
        return 0
    table = rows[min(len(rows) // 2, _MOST_TITLE_ROWS) :]
    width, used = usual_width(table), len(_used(table))
    filled = [sum(map(bool, row.cells)) for row in rows[: _MOST_TITLE_ROWS + 1]]
    start = 0
    while start < min(len(rows) - 2, _MOST_TITLE_ROWS):
        row = rows[start]
        fits = len(row.cells) == width
        if fits and judge(row, rows[start + 1 :]) == "data":
            break
        names_all_but_index = fits and not row.cells[0] and all(row.cells[1:])
        sparse = filled[start] * 2 <= used and not names_all_but_index
        if sparse or (not fits and (row.text.startswith("#") or _judge_next(rows, start) == "names")):
            start += 1
            continue
        # Fuller rows are a title only if an empty line parts them from a table that starts afresh.
        last = next((i for i in _breaks(rows) if start <= i < len(filled) - 1), None)
        if (
            last is None
            or last > len(rows) - 3
            or any(_fits_as_data(rows, i) for i in range(start, last + 1))
        ):
            break
        short = max(filled[start : last + 1]) < filled[last + 1] and not names_all_but_index
        if not short and _judge_next(rows, last) != "names":
            break
        start = last + 1
    return start


def _breaks(rows: Sequence[Row]) -> list[int]:
    """The rows that an empty line follows; none if the whole table is spaced out like that."""
    found = [i for i, (a, b) in enumerate(pairwise(rows)) if b.line > a.line + 1 + a.text.count("\n")]
    return found if len(found) <= max(len(rows) // 10, 2) else []


def _is_surely_title(rows: Sequence[Row], i: int, start: int) -> bool:
    """With no header below it, a row with gaps may well be data, unless it differs from the rest."""
    row = rows[i]
    if len(row.cells) != len(rows[start].cells) or start - 1 in _breaks(rows)[-1:]:
        return True
    return stands_out(row, rows[start:])


def _fits_as_data(rows: Sequence[Row], i: int) -> bool:
    return judge(rows[i], rows[i + 1 :]) == "data"


def _judge_next(rows: Sequence[Row], i: int) -> str:
    return judge(rows[i + 1], rows[i + 2 :])

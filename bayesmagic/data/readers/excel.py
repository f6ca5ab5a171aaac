"""One table from a workbook. `book.xlsx#Sheet2!B5:D19` names a sheet, a range or both."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from openpyxl.utils import get_column_letter, range_boundaries

from bayesmagic.common.config import check_memory
from bayesmagic.common.names import Lookup, quoted
from bayesmagic.common.wording import listing
from bayesmagic.data.readers.batches import BatchReader, table_of
from bayesmagic.data.readers.cleanup import cleaned_batches
from bayesmagic.data.readers.dialect import TextRow
from bayesmagic.data.readers.header import HEAD_ROWS, NOTES_BELOW, find_header, find_notes_below, span_of
from bayesmagic.data.readers.workbooks import Sheet, read_empty_cells, read_sheets
from bayesmagic.data.source import ReadOptions
from bayesmagic.errors import DataError

_RANGE = re.compile(r"(?:(.*)!)?([A-Za-z]{1,3}[1-9]\d*:[A-Za-z]{1,3}[1-9]\d*|[A-Z]{1,3}:[A-Z]{1,3})")
_SECOND_LOOK_BYTES = 4 << 20


def read_excel(data: bytes, part: str, options: ReadOptions, file: str) -> BatchReader:
    ranged = _RANGE.fullmatch(part.replace("$", ""))
    wanted = ((ranged[1] or "") if ranged else part).strip("'")
    book = read_sheets(data, file)
    sheets = {sheet.title: sheet.rows for sheet in _candidates(book, wanted, file)}
    title = _choose(sheets, file)
    rows = sheets[title]
    if ranged:
        left, top, right, bottom = range_boundaries(ranged[2].upper())
        rows = [row for row in rows if (top or 1) <= row.line <= (bottom or row.line)]
        rows = [TextRow(row.line, [""] * (left - 1) + row.cells[left - 1 : right]) for row in rows]
        rows = [row for row in rows if any(row.cells)]
    if not rows:
        raise DataError(f"{file} is empty" + (f" in {part}" if part else ""))
    width = max(len(row.cells) for row in rows)
    check_memory(width * len(rows), f"the sheet {title}", "delete stray cells far from the table")
    for row in rows:
        row.cells.extend([""] * (width - len(row.cells)))
    _check_alone(rows, title, file)
    header = find_header(rows[:HEAD_ROWS], options, file)
    if len(book) > 1:
        header.notes.append(f"read the sheet {title}")
    body = rows[header.start :]
    named = [i for i, name in enumerate(header.names) if name]
    below = find_notes_below(body, header)
    if below is not None:
        top = header.row or body[0]
        hint = _area_hint(file, title, range(named[0], named[-1] + 1), top, body[below - 1])
        raise DataError(NOTES_BELOW, span_of(body[below], file), hint)
    if len(data) < _SECOND_LOOK_BYTES and not all(row.cells[i] for row in body for i in named):
        header.notes += _fill_merged_cells(data, title, body, named, file)
    table = table_of([row.cells for row in body], width)
    return cleaned_batches(lambda: [table], lambda: body, header, file)


def _candidates(sheets: Sequence[Sheet], wanted: str, file: str) -> Sequence[Sheet]:
    if not wanted:
        return [sheet for sheet in sheets if sheet.visible] or sheets
    titles = [sheet.title for sheet in sheets]
    found = Lookup(titles).get(wanted)
    if found is None:
        raise DataError(f"{file} has no sheet called {wanted}", hint=f"it has {listing(titles)}")
    return [sheets[found]]


def _choose(sheets: dict[str, list[TextRow]], file: str) -> str:
    """The first sheet that holds a table, unless a later one holds a larger table."""
    sizes = {title: sum(n for row in rows if (n := _filled(row.cells)) > 1) for title, rows in sheets.items()}
    tables = [title for title in sheets if sizes[title]] or [title for title in sheets if sheets[title]]
    if not tables:
        raise DataError(f"{file} is empty")
    largest = max(tables, key=sizes.__getitem__)
    if largest != tables[0]:
        raise DataError(
            f"{file} has tables on the sheets {listing(tables, last=' and ')}",
            hint=f"name the one to read, as in {quoted(f'{file}#{largest}')}",
        )
    return largest


def _filled(cells: Iterable[str]) -> int:
    return sum(map(bool, cells))


def _check_alone(rows: Sequence[TextRow], title: str, file: str) -> None:
    """Refuse a sheet with working beside its table, and say where the table seems to be."""
    heights = [_filled(column) for column in zip(*(row.cells for row in rows), strict=True)]
    left = right = heights.index(max(heights))
    # A title fills a cell or two of a column that is otherwise empty.
    few = min(2, max(heights) // 4)
    while left > 0 and heights[left - 1] > few:
        left -= 1
    while right + 1 < len(heights) and heights[right + 1] > few:
        right += 1
    inside = [row for row in rows if _filled(row.cells[left : right + 1]) * 2 > right + 1 - left]
    if not inside or left == right:
        return
    top, bottom = inside[0], inside[-1]
    beside = [
        (row, i)
        for row in rows
        if top.line < row.line <= bottom.line
        for i, cell in enumerate(row.cells)
        if cell and not left <= i <= right and not top.cells[i] and heights[i] < len(inside) - 1
    ]
    if beside:
        row, i = beside[0]
        raise DataError(
            f"the sheet {title} has notes or working beside its table, "
            f"from cell {get_column_letter(i + 1)}{row.line}",
            span_of(row, file, i),
            _area_hint(file, title, range(left, right + 1), top, bottom),
        )


def _area_hint(file: str, title: str, columns: range, top: TextRow, bottom: TextRow) -> str:
    area = f"{get_column_letter(columns[0] + 1)}{top.line}:{get_column_letter(columns[-1] + 1)}{bottom.line}"
    return f"the data seems to be in {area}: read just that with {quoted(f'{file}#{title}!{area}')}"


def _fill_merged_cells(
    data: bytes, title: str, body: Sequence[TextRow], named: Sequence[int], file: str
) -> list[str]:
    """Fill the empty parts of merged cells, and refuse formulas with no saved value. Returns the notes."""
    empty = [(body[0].line, i) for i in named if not any(row.cells[i] for row in body)]
    gaps = read_empty_cells(data, title, empty, file)
    if gaps.formulas:
        letter = get_column_letter(min(gaps.formulas)[1] + 1)
        raise DataError(
            f"column {letter} holds formulas whose values were not saved",
            span_of(body[0], file),
            "open the workbook in a spreadsheet program and save it again",
        )
    by_line = {row.line: row for row in body}
    merged = [(lines, i) for lines, i in gaps.merged if len(lines) > 1 and lines[0] in by_line and i in named]
    for lines, i in merged:
        for line in filter(by_line.__contains__, lines):
            by_line[line].cells[i] = by_line[lines[0]].cells[i]
    return ["gave a merged cell's value to each row that it spans"] if merged else []

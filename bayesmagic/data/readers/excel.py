"""One table from a workbook. `book.xlsx#Sheet2!B5:D19` names a sheet, a range or both."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

import numpy as np
from openpyxl.utils import get_column_letter, range_boundaries

from bayesmagic.common.config import check_memory
from bayesmagic.common.names import Lookup, quoted
from bayesmagic.common.wording import listing
from bayesmagic.data.readers.cleanup import TextTable
from bayesmagic.data.readers.dialect import TextRow
from bayesmagic.data.readers.footer import NOTES_BELOW, Footer, find_working
from bayesmagic.data.readers.header import HEAD_ROWS, TableHeader, find_header, span_of
from bayesmagic.data.readers.parts import Part, table_of
from bayesmagic.data.readers.workbooks import Sheet, read_empty_cells, read_sheets
from bayesmagic.data.source import ReadOptions
from bayesmagic.errors import DataError

_RANGE = re.compile(r"(?:(.*)!)?([A-Za-z]{1,3}[1-9]\d*:[A-Za-z]{1,3}[1-9]\d*|[A-Z]{1,3}:[A-Z]{1,3})")


def read_excel(data: bytes, fragment: str, options: ReadOptions, file: str) -> Part:
    ranged = _RANGE.fullmatch(fragment.replace("$", ""))
    wanted = ((ranged[1] or "") if ranged else fragment).strip("'")
    book = read_sheets(data, file)
    sheets = {sheet.title: sheet for sheet in _candidates(book, wanted, file)}
    title = _choose({title: sheet.rows for title, sheet in sheets.items()}, file)
    rows = sheets[title].rows
    if ranged:
        left, top, right, bottom = range_boundaries(ranged[2].upper())
        rows = [row for row in rows if (top or 1) <= row.line <= (bottom or row.line)]
        rows = [TextRow(row.line, [""] * (left - 1) + row.cells[left - 1 : right]) for row in rows]
        rows = [row for row in rows if any(row.cells)]
    if not rows:
        raise DataError(f"{file} is empty" + (f" in {fragment}" if fragment else ""))
    width = max(len(row.cells) for row in rows)
    cells = width * (rows[-1].line - rows[0].line + 1)
    check_memory(cells, f"the sheet {title}", "delete stray cells far from the table")
    for row in rows:
        row.cells.extend([""] * (width - len(row.cells)))
    _check_alone(rows, title, file)
    header = find_header(rows[:HEAD_ROWS], options, file)
    if len(book) > 1:
        header.notes.add(f"read the sheet {title}")
    body = rows[header.start :]
    named = [i for i, name in enumerate(header.names) if name]
    if not all(row.cells[i] for row in body for i in named):
        _fill_empty_cells(data, title, header, body, file)
    end = Footer(header, body).first_line(header.notes)
    body = [row for row in body if row.line < end]
    if (working := find_working(body, header)) is not None:
        hint = _area_hint(
            file, title, range(named[0], named[-1] + 1), header.row or body[0], body[working - 1]
        )
        raise DataError(NOTES_BELOW, span_of(body[working], file), hint)

    # Each line below the header is a row, as in pandas. Those with no data take the empty row at the end.
    first = rows[header.start - 1].line + 1 if header.start else rows[0].line
    last = rows[-1].line if options.every_row or not body else body[-1].line
    picks = np.full(last + 1 - first, len(body))
    picks[[row.line - first for row in body]] = np.arange(len(body))
    table = table_of([*(row.cells for row in body), [""] * width], width).take(picks)
    return TextTable(header, lambda _: [table], lambda: body, file, options.every_row).part(
        decimal_points=sheets[title].fractions
    )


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


def _fill_empty_cells(
    data: bytes, title: str, header: TableHeader, body: Sequence[TextRow], file: str
) -> None:
    """Fill the empty parts of merged cells, and refuse formulas with no saved value."""
    gaps, by_line = read_empty_cells(data, title, file), {row.line: row for row in body}
    named = {i for i, name in enumerate(header.names) if name}
    for line, i in gaps.formulas:
        if line in by_line and i in named:
            raise DataError(
                f"column {get_column_letter(i + 1)} holds formulas whose values were not saved",
                span_of(by_line[line], file),
                "open the workbook in a spreadsheet program and save it again",
            )
    for lines, i in gaps.merged:
        if len(lines) > 1 and lines[0] in by_line and i < len(header.names):
            header.notes.add("gave a merged cell's value to each row that it spans")
            for line in filter(by_line.__contains__, lines):
                by_line[line].cells[i] = by_line[lines[0]].cells[i]

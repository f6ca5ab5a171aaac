"""The cells of an .xlsx or .xls workbook, as the text that they show."""

from __future__ import annotations

import datetime
import io
import warnings
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass

import openpyxl
import xlrd

from bayesmagic.common.names import spell
from bayesmagic.data.readers.dialect import TextRow
from bayesmagic.errors import DataError


@dataclass(frozen=True)
class Sheet:
    title: str
    visible: bool
    rows: list[TextRow]  # those that hold something, without their last empty cells


@dataclass(frozen=True)
class EmptyCells:
    """Why cells of a sheet read as empty. Lines count from 1, and columns from 0."""

    merged: list[tuple[range, int]]  # the lines and the first column of each merged cell
    formulas: set[tuple[int, int]]  # (line, column)


def read_sheets(data: bytes, file: str) -> list[Sheet]:
    with _workbook_errors(file):
        if not data.startswith(b"PK"):
            book = _old_book(data)
            return [Sheet(s.name, not s.visibility, _rows(_old_values(s, book))) for s in book.sheets()]
        with closing(openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)) as book:
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # some programs write wrong ones
            return [Sheet(s.title, s.sheet_state == "visible", _rows(s.values)) for s in book.worksheets]


def read_empty_cells(data: bytes, title: str, cells: Iterable[tuple[int, int]], file: str) -> EmptyCells:
    """A second, slower reading, which also says which of `cells` hold formulas."""
    with _workbook_errors(file):
        if not data.startswith(b"PK"):
            areas = _old_book(data).sheet_by_name(title).merged_cells
            return EmptyCells([(range(top + 1, bottom + 1), left) for top, bottom, left, _ in areas], set())
        sheet = openpyxl.load_workbook(io.BytesIO(data))[title]
        return EmptyCells(
            [(range(area.min_row, area.max_row + 1), area.min_col - 1) for area in sheet.merged_cells.ranges],
            {(line, i) for line, i in cells if sheet.cell(line, i + 1).data_type == "f"},
        )


@contextmanager
def _workbook_errors(file: str) -> Iterator[None]:
    with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which hold no data
        try:
            yield
        except Exception as error:  # a damaged workbook fails in many ways
            raise DataError(
                f"{file} cannot be read as an Excel workbook ({error})",
                hint="save it again as .xlsx or CSV, with no password",
            ) from None


def _old_book(data: bytes) -> xlrd.Book:
    return xlrd.open_workbook(file_contents=data, formatting_info=True, logfile=io.StringIO())


def _old_values(sheet: xlrd.sheet.Sheet, book: xlrd.Book) -> Iterator[list[object]]:
    def value(cell: xlrd.sheet.Cell) -> object:
        if cell.ctype == xlrd.XL_CELL_DATE:
            return xlrd.xldate_as_datetime(cell.value, book.datemode)
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return xlrd.error_text_from_code[cell.value]
        return bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value

    return (list(map(value, row)) for row in sheet.get_rows())


def _rows(values: Iterable[Iterable[object]]) -> list[TextRow]:
    rows = []
    for line, row in enumerate(values, 1):
        cells = list(map(_text, row))
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            rows.append(TextRow(line, cells))
    return rows


def _text(value: object) -> str:
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    if isinstance(value, float):
        value = float(f"{value:.15g}")  # as Excel shows it, so that 0.1 + 0.2 is 0.3
    return "" if value is None else spell(value).strip()

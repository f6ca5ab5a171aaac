"""The cells of an .xlsx or .xls workbook, as the text that they show."""

from __future__ import annotations

import datetime
import io
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from xml.etree.ElementTree import Element, iterparse

import openpyxl
import xlrd
from openpyxl.reader.excel import ExcelReader
from openpyxl.utils import coordinate_to_tuple, range_boundaries

from bayesmagic.common.names import spell
from bayesmagic.data.readers.dialect import TextRow
from bayesmagic.errors import DataError


@dataclass(frozen=True)
class Sheet:
    title: str
    visible: bool
    rows: list[TextRow]  # those that hold something, without their last empty cells
    fractions: set[int]  # the columns that store a number with a fraction


@dataclass(frozen=True)
class EmptyCells:
    """Why cells of a sheet read as empty. Lines count from 1, and columns from 0."""

    merged: list[tuple[range, int]]  # the lines and the first column of each merged cell
    formulas: list[tuple[int, int]]  # (line, column) of each that was saved with no value


def read_sheets(data: bytes, file: str) -> list[Sheet]:
    with _workbook_errors(file):
        if not data.startswith(b"PK"):
            book = _old_book(data)
            return [_sheet(s.name, not s.visibility, _old_values(s, book)) for s in book.sheets()]
        with closing(openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)) as book:
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # some programs write wrong ones
            return [_sheet(s.title, s.sheet_state == "visible", s.values) for s in book.worksheets]


def read_empty_cells(data: bytes, title: str, file: str) -> EmptyCells:
    """A second reading. openpyxl tells these things only of a workbook that it holds whole, at great cost."""
    with _workbook_errors(file):
        if not data.startswith(b"PK"):
            areas = _old_book(data).sheet_by_name(title).merged_cells
            return EmptyCells([(range(top + 1, bottom + 1), left) for top, bottom, left, _ in areas], [])
        reader = ExcelReader(io.BytesIO(data), read_only=True)
        reader.read_manifest()
        reader.read_workbook()
        path = next(link.target for sheet, link in reader.parser.find_sheets() if sheet.name == title)
        found = EmptyCells([], [])
        with reader.archive.open(path) as stream:
            for _, element in iterparse(stream):
                if element.tag.endswith("}row"):
                    found.formulas.extend(_unsaved_formulas(element))
                    element.clear()
                elif element.tag.endswith("}mergeCell"):
                    left, top, _, bottom = range_boundaries(element.attrib["ref"])
                    found.merged.append((range(top, bottom + 1), left - 1))
        return found


def _unsaved_formulas(row: Element) -> Iterator[tuple[int, int]]:
    for cell in row:
        is_formula = len(cell) and cell[0].tag.endswith("}f")
        # A formula that gave empty text has the type `str`.
        if is_formula and cell.get("t") != "str" and not cell.findtext("{*}v") and "r" in cell.attrib:
            line, column = coordinate_to_tuple(cell.attrib["r"])
            yield line, column - 1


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


def _sheet(title: str, visible: bool, values: Iterable[Sequence[object]]) -> Sheet:
    sheet = Sheet(title, visible, [], set())
    for line, row in enumerate(values, 1):
        cells = list(map(_text, row))
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            sheet.rows.append(TextRow(line, cells))
            sheet.fractions.update(i for i, value in enumerate(row) if isinstance(value, float) and value % 1)
    return sheet


def _text(value: object) -> str:
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    if isinstance(value, float):
        value = float(f"{value:.15g}")  # as Excel shows it, so that 0.1 + 0.2 is 0.3
    return "" if value is None else spell(value).strip()

"""What one row is, to judge by the rows below it: data, names, units or a title."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import Literal, TypeAlias

from bayesmagic.common.names import MISSING_WORDS, SPREADSHEET_ERRORS, as_number, truth
from bayesmagic.data.readers.dialect import TextRow
from bayesmagic.model.amounts import formats_of

RowType: TypeAlias = Literal["data", "names", "unclear"]

TOTAL = re.compile(
    r"(?i)(grand |sub)?(totals?|totaal|totale|sum|summe|suma|average|mean"
    r"|gesamt|jumlah|итого|всего|合计|总计|合計):?"
)
FOOTNOTE = re.compile(r"(?i)(\*+|©|(source|note|quelle|fuente)s? ?:) ?\S.*")

_UNIT = re.compile(r"[-–—=]+|\[\D*\]|\(\D*\)|[$€£¥%]|°[CF]")
_NUMBERED_LABEL = re.compile(r"\([0-9]+\)|[0-9]+[A-Za-z]+")  # (1), 5K
_SURVEY_LABEL = re.compile(r"(Open-Ended )?Response")  # as SurveyMonkey writes under a question
# A dash is missing only when a cell says so, but it tells no more about its column.
_NO_VALUE = frozenset({*MISSING_WORDS, *(error.lower() for error in SPREADSHEET_ERRORS), "-"})


@lru_cache(maxsize=1 << 14)
def is_figure(cell: str) -> bool:
    """Whether it is a number, in any style. `100m` and `2024 sales` may be names, and do not count."""
    if as_number(cell) is not None:
        return True
    formats = [] if _NUMBERED_LABEL.fullmatch(cell) else formats_of(cell.replace("–", "-"))
    return any(one.is_money or one.unit in ("", "%") for one in formats)


def _cells_with_columns(row: TextRow, body: Sequence[TextRow]) -> list[tuple[str, Counter[str]]]:
    """Each value of `row`, with the values found below it."""
    below = [other.cells for other in body if len(other.cells) == len(row.cells)]
    found = []
    for cell, column in zip(row.cells[:200], zip(*below, strict=True), strict=False):
        values = Counter({v: n for v, n in Counter(column).items() if v.lower() not in _NO_VALUE})
        if values and cell.lower() not in _NO_VALUE:
            found.append((cell, values))
    return found


def _numeric(values: Counter[str]) -> bool:
    """Whether nine in ten are numbers."""
    words = accumulate(n for value, n in values.items() if not is_figure(value))
    most = 0.1 * values.total()
    return all(count <= most for count in words)


def _is_number_header(cells: Sequence[str]) -> bool:
    """Whether the numbers in a row are labels: 0, 1, 2 as pandas writes them, or years."""
    numbers = [int(cell) for cell in cells if cell.isascii() and cell.isdigit() and len(cell) < 5]
    if len(numbers) < 2 or len(numbers) != sum(map(is_figure, cells)):
        return False
    if numbers == list(range(len(numbers))):
        return len(numbers) > 2
    return numbers[0] >= 1900 and numbers[-1] <= 2100 and all(a < b for a, b in pairwise(numbers))


def classify_row(row: TextRow, body: Sequence[TextRow]) -> RowType:
    """Each cell votes: for data if it is like its column, and for names if it could hardly be in it.

    The row is data if those votes clearly lead. It is names only on strong signs, with no vote for data.
    """
    others = [other for other in body if other.cells != row.cells]
    if len(body) > len(others) >= 0.75 * len(body) and classify_row(row, others) == "names":
        return "names"  # a header comes again where files were joined
    numbers_are_labels = _is_number_header(row.cells)
    for_data, for_names, strong_signs = row.cells.count("?"), 0, 0
    if not body:
        for_data = 0 if numbers_are_labels else sum(map(is_figure, row.cells))
    for cell, values in _cells_with_columns(row, body):
        if _numeric(values):
            if not is_figure(cell):  # a word above numbers
                for_names += 2
                if values.total() > 1:
                    strong_signs += 2
            elif not numbers_are_labels:
                for_data += 2 if cell.isdigit() else 3
        elif len(cell) > 1 and all(truth(word) is not None for word in (cell, *values)):
            for_data += 2  # `no` above `yes`; a lone `y` may well be a name
        elif cell in values:
            for_data += 1
        elif sum(n == 1 for n in values.values()) * 10 <= values.total():  # new values are rare here
            for_names += 1
            if values.total() >= 10 and min(values.values()) > 1:
                strong_signs += 1
        elif sum(value.count(" ") for value in values) > 2 * len(values):  # a column of sentences
            if " " not in cell:
                for_names += 1
            elif cell.count(" ") > 5:
                for_data += 1
    if for_data > 1.5 * for_names:
        return "data"
    return "names" if strong_signs >= 2 and not for_data else "unclear"


def is_second_header(row: TextRow, body: Sequence[TextRow]) -> bool:
    """Whether it has only words above two or more columns of numbers, or labels that no answer is like."""
    above_numbers = [
        cell for cell, values in _cells_with_columns(row, body) if _numeric(values) and values.total() > 2
    ]
    if len(above_numbers) > 1 and not any(map(is_figure, above_numbers)):
        return True
    one_label = "" in row.cells and len(set(row.cells)) == 2 <= row.filled
    has_phrase = row.filled > 2 and any(" " in cell for cell in row.cells)
    return (one_label or has_phrase) and classify_row(row, body) == "names"


def count_survey_labels(rows: Sequence[TextRow]) -> int:
    """How many of the rows below a header are the labels that SurveyMonkey or Qualtrics puts there."""
    for i, row in enumerate(rows[:2]):
        if row.label.startswith('{"ImportId"'):
            return i + 1
    cells = rows[0].cells if rows else []
    labelled = [i for i, cell in enumerate(cells) if is_survey_label(cell)]
    if not labelled or (len(labelled) == 1 and cells[0]):
        return 0
    return int(not any(row.cells[i : i + 1] == [cells[i]] for row in rows[1:] for i in labelled))


def is_survey_label(cell: str) -> bool:
    return bool(_SURVEY_LABEL.fullmatch(cell))


def is_units(row: TextRow, body: Sequence[TextRow]) -> bool:
    """Whether a row has only dashes, signs such as $ or bracketed units, of a sort that no later row has."""
    marks = {cell for cell in row.cells if cell}
    if not all(_UNIT.fullmatch(mark) for mark in marks) or len(body) < 2:
        return False
    return not any(_UNIT.fullmatch(cell) for other in body for cell in other.cells)


def holds_text(rows: Sequence[TextRow], column: int) -> bool:
    """Whether most of the column's cells have several words."""
    cells = [row.cells[column] for row in rows if any(row.cells[column : column + 1])]
    return 2 * sum(" " in cell for cell in cells) > len(cells)


def stands_out(row: TextRow, body: Sequence[TextRow]) -> bool:
    """Whether it has a word above numbers, or a phrase above single words."""
    return any(
        not is_figure(cell) if _numeric(values) else " " in cell and " " not in "".join(values)
        for cell, values in _cells_with_columns(row, body)
    )

"""Where a table ends among its last rows: above any totals and notes."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile

import pyarrow as pa
import pyarrow.compute as pc

from bayesmagic.common.names import as_number
from bayesmagic.data.readers.dialect import TextRow
from bayesmagic.data.readers.header import HEAD_ROWS, TableHeader, rows_before_blank_lines
from bayesmagic.data.readers.parts import Notes
from bayesmagic.data.readers.row_types import FOOTNOTE, TOTAL, classify_row, is_figure, stands_out
from bayesmagic.model.amounts import formats_of

NOTES_BELOW = "after an empty row, this looks like notes or working below the table, and not like its data"

_MOST_BREAKS = 30  # how many empty rows are looked below
_SENTENCE = 4  # words
_AVERAGES = ("average", "mean")
_ROUNDING = 0.015  # how far a named total may be from the sum, as 100 is from 33 + 33 + 33


@dataclass(frozen=True)
class Footer:
    header: TableHeader
    tail: Sequence[TextRow]  # the table's last rows that hold anything, or all of them
    earlier: Callable[[], Iterable[pa.Table]] = tuple  # the cells above those, read only to check a total
    is_typed: bool = False  # in a cell, where what looks like a note may be a mistyped statement

    def first_line(self, notes: Notes) -> float:
        """The line on which the totals and notes start; infinity if there are none."""
        end = len(self.tail)
        while end > 2 and sum(map(bool, self.header.names)) > 1:
            if not self.is_typed and (rows := self._count_notes(end)):
                what = "notes"
            elif self._is_total(end - 1):
                rows, what = 1, "totals"
            else:
                break
            end -= rows
            notes.leave_out(rows, f"of {what} below the data, from “{self.tail[end].label[:60]}”")
        return self.tail[end].line if end < len(self.tail) else math.inf

    def _count_notes(self, end: int) -> int:
        """How many rows before `end` are notes: the last alone, or all that an empty row sets apart."""
        start = end - sum(1 for _ in takewhile(_may_be_note, reversed(self.tail[2:end])))
        above = self.tail[max(start - HEAD_ROWS, 0) : start]
        if start == end or 2 * sum(row.filled == 1 for row in above) > len(above):
            return 0
        spaced_out = all(row.has_gap_before(below) for row, below in pairwise(above[-3:]))
        gaps = (i for i in range(start, end) if self.tail[i - 1].has_gap_before(self.tail[i]))
        first = end if spaced_out else next(gaps, end)
        if any(self._is_note(row, above, apart=True) for row in self.tail[first:end][:HEAD_ROWS]):
            return end - first
        return int(self._is_note(self.tail[end - 1], above, apart=False))

    def _is_note(self, row: TextRow, above: Sequence[TextRow], apart: bool) -> bool:
        column, names = row.cells.index(row.label), self.header.names
        if any(other.cells[column : column + 1] == [row.label] for other in above):
            return False
        ragged = len(row.cells) != len(names)
        if row.filled > 1:
            return apart or ragged or stands_out(row, above)
        if FOOTNOTE.fullmatch(row.label) or TOTAL.fullmatch(row.label) or not any(names[: column + 1]):
            return True
        return (ragged or stands_out(row, above)) and (apart or len(row.label.split()) >= _SENTENCE)

    def _is_total(self, i: int) -> bool:
        cells = self.tail[i].cells
        filled = [column for column, cell in enumerate(cells) if cell.strip("-–—")]
        numbers = [column for column in filled if _number_in(cells[column]) is not None]
        words = [column for column in filled if column not in numbers]
        labels = {cells[column].lower() for column in words}
        if len(labels) > 1 or not numbers:
            return False
        label = "".join(labels)
        has_gaps = self.tail[i].filled < sum(map(bool, self.header.names))
        says_total = bool(TOTAL.fullmatch(label))
        is_named = says_total or label == "all"  # which may be a state, so every column must add up
        if not is_named and not (has_gaps and len(numbers) > 1 and len(words) < 2):
            return False
        if words and any(cells[words[0]] in values for values in self._values_above(i, words[0])):
            return False
        if label.rstrip(":") in _AVERAGES:  # which may be a grade
            return has_gaps and words[0] < numbers[0] and not self.is_typed
        if says_total and has_gaps and words[0] < numbers[-1]:
            return True
        possible = [column for column in numbers if self._may_be_sum(i, column, is_named)]
        if says_total:
            return any(self._is_sum(i, column, _ROUNDING) for column in possible)
        return possible == numbers and all(self._is_sum(i, column, 1e-6) for column in numbers)

    def _values_above(self, i: int, column: int) -> Iterator[Counter[str]]:
        """The column's cells above row i of the tail: first those of the tail, then batch by batch."""
        yield Counter(row.cells[column] for row in self.tail[:i] if column < len(row.cells))
        for table in self.earlier():
            counts = pc.value_counts(table[column])
            yield Counter(dict(zip(*(field.to_pylist() for field in counts.flatten()), strict=True)))

    def _may_be_sum(self, i: int, column: int, is_named: bool) -> bool:
        """Spares most files a second reading: where no number is negative, none exceeds the sum."""
        values = next(self._values_above(i, column))
        numbers = [_number_in(value) or 0 for value in values]
        total = _number_in(self.tail[i].cells[column]) or 0
        if total == 0 or (values.total() if is_named else len(values)) < 2:
            return False
        return min(numbers) < 0 or total > max(numbers) or (is_named and total == max(numbers))

    def _is_sum(self, i: int, column: int, tolerance: float) -> bool:
        batches = self._values_above(i, column)
        total = sum((_number_in(value) or 0) * rows for values in batches for value, rows in values.items())
        return math.isclose(total, _number_in(self.tail[i].cells[column]) or 0, rel_tol=tolerance)


def _number_in(cell: str) -> float | None:
    """In any unit. The column's style is not known yet, so `1,250` is taken to have no decimals."""
    formats = formats_of(cell)
    return as_number(formats[0].plain(cell) if formats else cell)


def _may_be_note(row: TextRow) -> bool:
    if row.filled == 1:
        return not is_figure(row.label)
    return bool(FOOTNOTE.fullmatch(" ".join(row.cells).strip())) and not row.label.startswith("*")


def find_working(rows: Sequence[TextRow], header: TableHeader) -> int | None:
    """The first row after an empty one that is unlike the rows above."""
    for last in rows_before_blank_lines(rows)[:_MOST_BREAKS]:
        row, above = rows[last + 1], rows[max(last + 1 - HEAD_ROWS, 0) : last + 1]
        if last < 2 or (header.row and row.cells == header.row.cells):
            continue
        verdict = classify_row(row, above)
        if verdict == "names" or (verdict == "unclear" and stands_out(row, above)):
            return last + 1
    return None

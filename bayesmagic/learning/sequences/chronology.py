"""Whether a table's own dates agree that its rows are steps in order."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import narwhals as nw
import numpy as np

from bayesmagic.common.arrays import Ints
from bayesmagic.common.names import name_text, quoted
from bayesmagic.errors import DataError, Span
from bayesmagic.model.dates import MINUTES, ORDERS, DatePart, days_named

_SAMPLE = 500  # rows from the start, and as many from all over
_MINUTES = re.compile(MINUTES)
_Moment = tuple[int, int, int, int, str]  # year, month, day, hour, and what follows it, such as ":05:30"


def runs_backwards(
    frame: nw.DataFrame[Any], columns: Sequence[str], order: Ints, codes: Ints, span: Span | None
) -> bool:
    """Whether the dates in one of these `columns`, or in the index, fall in every sequence, and none rise.

    `order` has the rows one sequence after another, and `codes` each row's sequence. Dates that go both
    ways are a mistake, unless another column's are in order.
    """
    places = np.union1d(
        np.arange(min(len(order), _SAMPLE)), np.linspace(0, len(order) - 1, _SAMPLE, dtype=int)
    )
    rows, falls, mistakes = order[places], False, []
    for column, cells in _dated_cells(frame, columns, rows):
        dated = [
            (text, code) for text, code in zip(map(str, cells), codes[rows], strict=True) if days_named(text)
        ]
        for moments in _moments([text for text, _ in dated]):
            steps = [
                (a, b, i) for i, (a, b) in enumerate(pairwise(moments)) if dated[i][1] == dated[i + 1][1]
            ]
            # An hour repeats when the clocks go back, so minutes count only where the hour never changes.
            steps = [(a, b, i) for a, b, i in steps if a[:4] != b[:4]] or steps
            rises, back = any(a < b for a, b, _ in steps), [i for a, b, i in steps if a > b]
            if rises and not back:
                return False
            falls |= bool(back) and not rises
            mistakes += [(column, dated[i][0], dated[i + 1][0]) for i in back[:1]]
    if mistakes and not falls:
        column, earlier, later = mistakes[0]
        name = "the frame's index" if column is None else name_text(column)
        way_out = "call `reset_index(drop=True)`" if column is None else f"learn with `ignore {name}`"
        raise DataError(
            f"the rows are not in the order of {name}: {quoted(later)} comes after {quoted(earlier)}",
            span,
            "sort them; or name the column that tells the sequences apart, as in `sequence Patient`; "
            f"or, if these dates are not those of the steps, {way_out}",
        )
    return falls


def _dated_cells(
    frame: nw.DataFrame[Any], columns: Sequence[str], rows: Ints
) -> Iterator[tuple[str | None, list[object]]]:
    """The cells in these `rows` of each column that starts with dates, and of such a pandas index (None)."""
    index = nw.maybe_get_index(frame)
    if index is not None and index.dtype.kind in "MO" and _has_dates(index[:20]):  # numbers label rows
        yield None, index[rows].tolist()
    for column in columns:
        if _has_dates(frame[column].head(20).to_list()):
            yield column, frame[column][rows.tolist()].to_list()


def _has_dates(cells: Iterable[object]) -> bool:
    return any(days_named(str(cell)) for cell in cells)


def _moments(dates: Sequence[str]) -> Iterator[list[_Moment]]:
    """The dates under each order of day and month that reads them all."""
    hour = DatePart("", "hour")
    times = [(int(hour.state_of(date) or 0), "".join(_MINUTES.findall(date)[:1])) for date in dates]
    needs_order = any(None not in days_named(date) for date in dates)
    for order in ORDERS if needs_order else [None]:
        days = [day for date in dates if (day := days_named(date).get(None) or days_named(date).get(order))]
        if len(days) == len(dates):
            yield [(day.year, day.month, day.day or 0, *time) for day, time in zip(days, times, strict=True)]

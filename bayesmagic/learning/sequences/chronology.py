"""Whether a table's own dates agree that its rows are steps in order."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import narwhals as nw
import numpy as np

from bayesmagic.common.arrays import Ints
from bayesmagic.common.names import name_text, quoted
from bayesmagic.errors import DataError, Span
from bayesmagic.model.dates import ORDERS, DatePart, days_named

_SAMPLE = 500  # rows from the start, and as many from all over
_Moment = tuple[int, int, int, int]  # year, month, day, hour


def runs_backwards(
    frame: nw.DataFrame[Any], columns: Sequence[str], order: Ints, codes: Ints, span: Span | None
) -> bool:
    """Whether the dates in one of these `columns` fall within every sequence, and none rise.

    `order` has the rows one sequence after another, and `codes` each row's sequence. Dates that go both
    ways are a mistake, unless another column's are in order.
    """
    places = np.union1d(
        np.arange(min(len(order), _SAMPLE)), np.linspace(0, len(order) - 1, _SAMPLE, dtype=int)
    )
    falls, mistakes = False, []
    for column in columns:
        if not any(days_named(str(cell)) for cell in frame[column].head(20).to_list()):
            continue
        texts = map(str, frame[column][order[places].tolist()].to_list())
        dated = [
            (text, code) for text, code in zip(texts, codes[order[places]], strict=True) if days_named(text)
        ]
        for moments in _moments([text for text, _ in dated]):
            steps = [
                (a, b, i) for i, (a, b) in enumerate(pairwise(moments)) if dated[i][1] == dated[i + 1][1]
            ]
            rises, back = any(a < b for a, b, _ in steps), [i for a, b, i in steps if a > b]
            if rises and not back:
                return False
            falls |= bool(back) and not rises
            mistakes += [(column, dated[i][0], dated[i + 1][0]) for i in back[:1]]
    if mistakes and not falls:
        column, earlier, later = mistakes[0]
        raise DataError(
            f"the rows are not in the order of {name_text(column)}: "
            f"{quoted(later)} comes after {quoted(earlier)}",
            span,
            "sort them; or name the column that tells the sequences apart, as in `sequence Patient`; "
            f"or, if these dates are not those of the steps, learn with `ignore {name_text(column)}`",
        )
    return falls


def _moments(dates: Sequence[str]) -> Iterator[list[_Moment]]:
    """The dates under each order of day and month that reads them all."""
    hour = DatePart("", "hour")
    hours = [int(hour.state_of(date) or 0) for date in dates]
    needs_order = any(None not in days_named(date) for date in dates)
    for order in ORDERS if needs_order else [None]:
        days = [day for date in dates if (day := days_named(date).get(None) or days_named(date).get(order))]
        if len(days) == len(dates):
            yield [(day.year, day.month, day.day or 0, h) for day, h in zip(days, hours, strict=True)]

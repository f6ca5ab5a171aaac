"""A header that comes again among the rows, as it does where files were joined."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc

from bayesmagic.data.cells import EMPTY, all_true, count_true
from bayesmagic.data.readers.parts import Notes
from bayesmagic.data.readers.row_types import is_figure

_SAMPLE = 100  # rows


@dataclass
class RepeatedHeaders:
    """A row that spells the header may be data: `smoker` may well be a state of Smoker.

    So the first such row has the whole source read, and all that are spelled as closely are judged alike.
    """

    header: Mapping[str, str]  # the cell above each column
    every_batch: Callable[[], Iterable[pa.Table]]
    _verdicts: dict[bool, bool] = field(default_factory=dict)

    def removed(self, table: pa.Table, notes: Notes, keep_places: bool = False) -> pa.Table:
        for any_case in (True, False):
            copies = self._copies(table, any_case)
            if copies is None:
                break
            if any_case not in self._verdicts:
                self._verdicts[any_case] = self._are_headers(any_case)
            if self._verdicts[any_case]:
                notes.leave_out(count_true(copies), "with the names of the columns")
                if not keep_places:
                    return table.filter(pc.invert(copies))
                return pa.table([pc.if_else(copies, EMPTY, cells) for cells in table], table.column_names)
        return table

    def _holds_name(self, table: pa.Table, name: str, any_case: bool) -> pa.ChunkedArray:
        if any_case:
            return pc.equal(pc.ascii_lower(table[name]), pc.ascii_lower(self.header[name]))
        return pc.equal(table[name], self.header[name])

    def _copies(self, table: pa.Table, any_case: bool) -> pa.ChunkedArray | None:
        return all_true(self._holds_name(table, name, any_case) for name in self.header)

    def _are_headers(self, any_case: bool) -> bool:
        """They are if they put a word among numbers, or are rare and their words are seldom states."""
        rows = copies = 0
        holding: Counter[str] = Counter()
        sample: list[dict[str, str]] = []
        for table in self.every_batch():
            found = self._copies(table, any_case)
            rows += len(table)
            copies += 0 if found is None else count_true(found)
            holding.update(
                {name: count_true(self._holds_name(table, name, any_case)) for name in self.header}
            )
            sample += table[: _SAMPLE - len(sample)].to_pylist()
        words = [name for name, cell in self.header.items() if not is_figure(cell)]
        if any(2 * sum(is_figure(row[name]) for row in sample) >= len(sample) for name in words):
            return True
        states = sum(holding[name] > copies for name in self.header)
        if any_case:
            return not states and len(self.header) > 2 and copies * 10 < rows
        if copies == 1:
            return states < len(self.header)
        return states * 2 < len(self.header) and copies * 4 <= rows

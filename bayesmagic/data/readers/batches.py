"""A table that is read in batches of rows, and becomes a `Source`."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import narwhals as nw
import pyarrow as pa

from bayesmagic.data.source import Source
from bayesmagic.errors import DataError, Span
from bayesmagic.model.provenance import ColumnKind


@dataclass
class BatchReader:
    """Each call of `batches` reads the table from its top. `notes` and `doubts` grow as it does.

    The other fields become those of the `Source`.
    """

    batches: Callable[[], Iterator[pa.Table]]
    notes: list[str] = field(default_factory=list)
    kinds: dict[str, ColumnKind] = field(default_factory=dict)
    states: dict[str, tuple[str, ...]] = field(default_factory=dict)
    doubts: dict[str, DataError] = field(default_factory=dict)

    def source(self, description: str, most_bytes: float, lines: Sequence[Span] = ()) -> Source:
        """The whole table if it takes no more memory than `most_bytes`, or else its chunks."""
        held, size, whole = [], 0, True
        for batch in self.batches():
            held.append(batch)
            size += batch.nbytes
            if size > most_bytes:
                whole = False
                break
        if not any(map(len, held)):
            raise DataError(
                f"{description} has no rows of data", hint="a table is a header and rows below it"
            )
        return Source(
            tuple(held[0].column_names),
            description,
            frame=nw.from_native(pa.concat_tables(held), eager_only=True) if whole else None,
            chunks=None if whole else self._chunks,
            notes=tuple(dict.fromkeys(self.notes)),
            kinds=self.kinds,
            states=self.states,
            lines=tuple(lines),
            doubts=self.doubts,
        )

    def _chunks(self) -> Iterator[nw.DataFrame[pa.Table]]:
        return (nw.from_native(batch, eager_only=True) for batch in self.batches() if len(batch))


def table_of(rows: Sequence[Sequence[str]], width: int) -> pa.Table:
    """Rows of `width` cells as columns of strings, named by position."""
    columns = zip(*rows, strict=True) if rows else [()] * width
    return pa.table({str(i): pa.array(column, pa.string()) for i, column in enumerate(columns)})

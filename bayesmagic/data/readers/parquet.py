"""Parquet files, which keep their own names and types."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from bayesmagic.data.readers.batches import BatchReader
from bayesmagic.data.readers.frames import column_names
from bayesmagic.data.source import ReadOptions

_BATCH_CELLS = 1 << 22


def read_parquet(path: Path | bytes, options: ReadOptions) -> BatchReader:
    def opened() -> pq.ParquetFile:
        return pq.ParquetFile(pa.BufferReader(path) if isinstance(path, bytes) else path, pre_buffer=False)

    with opened() as file:
        # pandas saves an index that has no name as a column of its own.
        stored = [name for name in file.schema_arrow.names if not name.startswith("__index_level_")]
    names = column_names(stored, options)

    def batches() -> Iterator[pa.Table]:
        with opened() as file:
            for batch in file.iter_batches(_BATCH_CELLS // len(names) + 1, columns=stored):
                yield pa.table(batch.columns, names)

    return BatchReader(batches)

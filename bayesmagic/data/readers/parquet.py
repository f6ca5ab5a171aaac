"""Parquet files, which keep their own names and types."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from bayesmagic.data.readers.frames import column_names
from bayesmagic.data.readers.parts import Notes, Part
from bayesmagic.data.source import ReadOptions

_BATCH_CELLS = 1 << 22


def read_parquet(path: Path | bytes, options: ReadOptions, name: str) -> Part:
    def opened() -> pq.ParquetFile:
        return pq.ParquetFile(pa.BufferReader(path) if isinstance(path, bytes) else path, pre_buffer=False)

    with opened() as file:
        # pandas saves an index that has no name as a column of its own.
        fields = [field for field in file.schema_arrow if not field.name.startswith("__index_level_")]
        rows = file.metadata.num_rows
    stored = [field.name for field in fields]
    names = column_names(stored, options)

    def batches(_: Notes) -> Iterator[pa.Table]:
        with opened() as file:
            for batch in file.iter_batches(_BATCH_CELLS // len(names) + 1, columns=stored):
                yield pa.table(batch.columns, names)

    schema = pa.schema(zip(names, (field.type for field in fields), strict=True))
    return Part(name, schema, batches, has_rows=rows > 0, about_rows=rows, typed=True)

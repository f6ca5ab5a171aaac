"""Tables out, as CSV or Parquet, one part at a time."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc

from bayesmagic.common.files import ending, replacing
from bayesmagic.errors import DataError, FormatError

# A spreadsheet runs a cell that starts with one of these signs, unless it is a signed amount or a sign alone.
_FORMULA = r"^\s*[-+=@－＋＝＠]"
_HARMLESS = r"^\s*[-+][\d\s.,%$€£¥₹]*([eE][-+]?\d+)?$"


def check_table_ending(path: str) -> None:
    if ending(path) != ".csv" and not path.lower().endswith(".parquet"):
        raise FormatError(f"cannot write a table as {path}", hint="end its name in .csv, .csv.gz or .parquet")


def write_table(path: str, parts: Iterator[pa.Table]) -> int:
    """Replace the file in one step, and give the number of rows. There is at least one part."""
    write = _write_csv if ending(path) == ".csv" else _write_parquet
    try:
        with replacing(path) as file:
            return write(file, parts)
    except pa.ArrowException as error:
        raise DataError(f"these rows cannot be written as {path}: {error}") from None


def _write_parquet(file: IO[bytes], parts: Iterator[pa.Table]) -> int:
    import pyarrow.parquet as pq

    first, rows = next(parts), 0
    with pq.ParquetWriter(file, first.schema) as writer:
        for part in chain([first], parts):
            writer.write_table(part.cast(first.schema))
            rows += len(part)
    return rows


def _write_csv(file: IO[bytes], parts: Iterator[pa.Table]) -> int:
    from pyarrow import csv

    rows = 0
    for i, part in enumerate(parts):
        names = _as_text(pa.chunked_array([part.column_names])).to_pylist()
        table = pa.table([_as_text(column) for column in part.columns], names)
        csv.write_csv(table, file, csv.WriteOptions(include_header=i == 0))
        rows += len(part)
    return rows


def _as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """With an apostrophe before each cell that a spreadsheet would otherwise run."""
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if pa.types.is_duration(column.type):  # Arrow would write a count, with no unit
        column = pa.chunked_array([pa.array(column.to_pandas().astype("string"))])
    if pa.types.is_primitive(column.type) or pa.types.is_decimal(column.type):
        return column
    column = column.cast(pa.large_string())
    runs = pc.match_substring_regex(column, _FORMULA)
    if not pc.any(runs).as_py():
        return column
    runs = pc.and_not(runs, pc.match_substring_regex(column, _HARMLESS))
    return pc.if_else(runs, pc.utf8_replace_slice(column, 0, 0, "'"), column)

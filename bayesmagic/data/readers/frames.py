"""A table that is already in Python: a frame of any library, columns, records or an array."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import narwhals as nw
import numpy as np
from narwhals.dependencies import is_dask_dataframe, is_pandas_dataframe, is_pandas_series

from bayesmagic.common.names import spell
from bayesmagic.common.wording import counted
from bayesmagic.data.source import ReadOptions, Source, check_distinct
from bayesmagic.errors import DataError

_DESCRIPTIONS = {"pyarrow": "an Arrow frame", "duckdb": "a DuckDB frame", "pyspark": "a Spark frame"}


def read_frame(data: object, options: ReadOptions) -> Source:
    native: Any = data.to_native() if isinstance(data, nw.DataFrame | nw.LazyFrame) else data
    description = None
    if isinstance(native, Mapping | list | tuple | np.ndarray) or is_pandas_series(native):
        native, description = as_pandas(native, options.expected), f"a Python {type(data).__name__}"
    if is_pandas_dataframe(native) or is_dask_dataframe(native):
        # Their labels may be numbers, tuples or repeats, which narwhals does not take.
        labels = native.columns.tolist()
        names = column_names(labels, options)
        if names != labels:
            native = native.copy(deep=False)
            native.columns = names
        if is_dask_dataframe(native):
            return Source(
                tuple(names), "a Dask frame", chunks=partial(_partitions, native), dask=native, typed=True
            )
        frame = nw.from_native(native)
    else:
        frame = _as_narwhals(native)
        labels = frame.collect_schema().names()
        names = column_names(labels, options)
        if names != labels:
            frame = frame.rename(dict(zip(labels, names, strict=True)))
    library = str(frame.implementation).partition("[")[0]
    return Source(
        tuple(names), description or _DESCRIPTIONS.get(library, f"a {library} frame"), frame, typed=True
    )


def _partitions(frame: Any) -> Iterator[nw.DataFrame[Any]]:
    return (nw.from_native(part.compute(), eager_only=True) for part in frame.to_delayed())


def _as_narwhals(native: Any) -> nw.DataFrame[Any] | nw.LazyFrame[Any]:
    try:
        frame = nw.from_native(native, pass_through=True)
    except nw.exceptions.DuplicateError as error:
        raise DataError("more than one column has the same name", hint=str(error)) from None
    if isinstance(frame, nw.DataFrame | nw.LazyFrame):
        return frame
    if hasattr(native, "__arrow_c_stream__") and not hasattr(native, "dtype"):
        return nw.from_arrow(native, backend="pyarrow")
    raise DataError(
        f"this is {'None' if native is None else 'a Python ' + type(native).__name__}, not a table",
        hint="give a pandas, polars, Arrow, DuckDB, Dask or Spark frame, a dict of columns, or a file's path",
    )


def as_pandas(data: Any, expected: Sequence[str] = ()) -> Any:
    """From columns, records or an array. A Series is one row if its labels are among the `expected`."""
    import pandas as pd

    if isinstance(data, pd.Series):
        is_row = data.name not in expected and data.index.isin(expected).any()
        return data.to_frame().T if is_row else data.to_frame()
    if isinstance(data, Mapping) and all(np.isscalar(value) or value is None for value in data.values()):
        data = [data]  # one record
    if isinstance(data, list | tuple):
        widths = [len(row) if isinstance(row, list | tuple) else None for row in data]
        odd = next((i for i, width in enumerate(widths) if width != widths[0]), None)
        if odd is not None:
            raise DataError(
                f"row {odd + 1} has {counted(widths[odd] or 1, 'cell')}, but row 1 has {widths[0] or 1}"
            )
        data = list(data)
    try:
        return pd.DataFrame(data)
    except (ValueError, TypeError) as error:
        raise DataError(f"this {type(data).__name__} is not a table: {error}") from None


def column_names(labels: Sequence[object], options: ReadOptions) -> list[str]:
    if not labels:
        raise DataError("this table has no columns")
    if options.columns and len(options.columns) != len(labels):
        raise DataError(
            f"`columns` gives {counted(len(options.columns), 'name')}, "
            f"but the table has {counted(len(labels), 'column')}",
            hint="name every column, in order; `keep` chooses among columns that have names",
        )
    expected = options.expected_for(len(labels)) if labels == list(range(len(labels))) else ()
    names = list(options.given_for(len(labels)) or expected or map(_name, labels))
    check_distinct(names, None, "give each its own name")
    return names


def _name(label: object) -> str:
    if isinstance(label, str):
        return label.strip() or "unnamed"
    parts = label if isinstance(label, tuple) else (label,)
    return " ".join(map(spell, parts)).strip() or "unnamed"

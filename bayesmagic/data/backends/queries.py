"""A table that a query engine holds, and the small results that come back from it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import narwhals as nw
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayesmagic.common.arrays import Floats
from bayesmagic.common.progress import progress
from bayesmagic.data.backends.expressions import LazyColumn, numbered
from bayesmagic.data.columns import unreadable
from bayesmagic.data.schema import RowRules


class LazyTable:
    """In `frame` the columns are numbered, and `column` finds each by its own name."""

    def __init__(self, frame: nw.LazyFrame[Any]) -> None:
        self._dtypes = frame.collect_schema()
        self.frame, self._alias = numbered(frame)

    def column(self, name: str, rules: RowRules) -> LazyColumn:
        origin, cells = rules.origin(name), rules.cells(name)
        dtype = self._dtypes[origin]
        if dtype.is_nested():
            raise unreadable(origin, dtype)
        if dtype in (nw.Enum, nw.Categorical):
            cells = cells.among_categories()
        return LazyColumn(nw.col(self._alias[origin]), dtype, cells, self.frame.implementation)

    def weights(self, rules: RowRules) -> nw.Expr:
        return nw.lit(1.0, nw.Float64) if rules.weight is None else self.column(rules.weight, rules).numbers()


def fetch(query: nw.LazyFrame[Any]) -> pa.Table:
    with progress("waiting for the query engine"):
        return query.collect(backend="pyarrow").to_native()


def floats_in(table: pa.Table, name: str) -> Floats:
    return np.asarray(table[name].cast(pa.float64()).fill_null(0).to_numpy())


def unpivoted(frame: nw.LazyFrame[Any], columns: Iterable[str], index: list[str]) -> nw.LazyFrame[Any]:
    """A row for each cell of `columns`: its row's `index`, its column as `variable`, and its `value`.

    The names are our own, and need no quotes.
    """
    names = list(columns)
    if not frame.implementation.is_duckdb():
        return frame.unpivot(names, index=index)
    # Colab's narwhals unpivots on DuckDB's default connection, which refuses a table of any other.
    pairs = f"unnest({names}) as variable, unnest([{', '.join(names)}]) as value"
    long: nw.LazyFrame[Any] = nw.from_native(frame.to_native().project(", ".join([*index, pairs])))
    return long


def by_column(table: pa.Table) -> dict[str, pa.Table]:
    """An unpivoted result, by the column that each row came from."""
    table = table.take(pc.sort_indices(table["variable"].cast(pa.string())))
    parts, start = {}, 0
    for entry in table["variable"].cast(pa.string()).value_counts().to_pylist():
        parts[entry["values"]] = table.slice(start, entry["counts"])
        start += entry["counts"]
    return parts

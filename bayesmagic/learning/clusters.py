"""Score a Dask or Spark frame where it lives. The workers need bayesmagic installed."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import narwhals as nw
import pandas as pd
import pyarrow as pa

from bayesmagic.common.names import casefold
from bayesmagic.data.backends.expressions import numbered
from bayesmagic.data.source import Source

if TYPE_CHECKING:
    from bayesmagic.learning.predict import Scorer


def is_cluster(source: Source) -> bool:
    engine = None if source.frame is None else source.frame.implementation
    on_spark = engine is not None and (engine.is_pyspark() or engine.is_pyspark_connect())
    return on_spark or source.dask is not None


def predict(scorer: Scorer, source: Source, best: bool) -> Any:
    """Dask's result is on the input's index. Spark has none, so there the input's columns come along."""
    assert scorer.target is not None
    variable = scorer.model.variables[scorer.target]
    if (native := source.dask) is not None:
        from dask.dataframe.utils import make_meta

        states = pd.Index(variable.states, name=variable.name)
        empty = make_meta(native).index
        meta: Any = (
            pd.Series([], empty, name=variable.name, dtype=states.dtype)
            if best
            else pd.DataFrame([], empty, states, dtype=float)
        )
        work = partial(_on_partition, scorer, best)
        return native[scorer.layout.needed].map_partitions(work, meta=meta)

    from pyspark.sql.types import DoubleType, StringType, StructField, StructType

    native = _plainly_named(source)
    names = ["prediction"] if best else list(variable.states)
    taken = {casefold(name) for name in source.names}
    while taken.intersection(map(casefold, names)):
        names = [f"{variable.name}_{name}" for name in names]
    added = [StructField(f"p{i}", StringType() if best else DoubleType()) for i in range(len(names))]
    schema = StructType([*native.schema, *added])
    work = partial(_on_batches, scorer, best, source.names, schema.names)
    return native.mapInArrow(work, schema).toDF(*source.names, *names)


def _plainly_named(source: Source) -> Any:
    assert isinstance(source.frame, nw.LazyFrame)
    return numbered(source.frame)[0].to_native()


def _table(batch: Any, columns: tuple[str, ...]) -> Any:
    return pa.Table.from_arrays(batch.columns, list(columns))


def _on_partition(scorer: Scorer, best: bool, partition: pd.DataFrame) -> Any:
    result = scorer.pandas(partition, best, partition.index)
    result.attrs.clear()  # one partition's count is not the frame's
    return result


def _on_batches(
    scorer: Scorer, best: bool, columns: tuple[str, ...], names: list[str], batches: Iterator[Any]
) -> Iterator[Any]:
    for batch in batches:
        result = scorer.pandas(_table(batch, columns), best)
        added = [pa.array(result.tolist(), pa.string())] if best else map(pa.array, result.to_numpy().T)
        yield pa.RecordBatch.from_arrays([*batch.columns, *added], names)


def log_likelihoods(scorer: Scorer, source: Source) -> list[tuple[float, Counter[str]]]:
    """For each part of the frame: its log-likelihood, and its unseen cells."""
    if (native := source.dask) is not None:
        from dask import compute, delayed

        work = delayed(scorer.log_likelihood)
        return list(compute(*(work(part) for part in native[scorer.layout.needed].to_delayed())))
    work = partial(_totals, scorer, source.names)
    rows = _plainly_named(source).mapInArrow(work, "total double, unseen string").collect()
    return [(row.total, Counter(json.loads(row.unseen))) for row in rows]


def _totals(scorer: Scorer, columns: tuple[str, ...], batches: Iterator[Any]) -> Iterator[Any]:
    parts = [scorer.log_likelihood(_table(batch, columns)) for batch in batches]
    unseen = sum((its for _, its in parts), Counter[str]())
    yield pa.record_batch(
        {"total": [sum((total for total, _ in parts), 0.0)], "unseen": [json.dumps(unseen)]}
    )

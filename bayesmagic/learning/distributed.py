"""Score a Dask or Spark frame where it lives. The workers need bayesmagic installed."""

from __future__ import annotations

import json
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import narwhals as nw
import pandas as pd
import pyarrow as pa

from bayesmagic.common.caller import warn_caller
from bayesmagic.data.backends import in_memory
from bayesmagic.data.source import Source
from bayesmagic.learning.scorer import Predictor, Scorer, UnseenCells, added_names, warn_of_unseen

_ROWS_CHECKED = 1000  # of a Spark frame, for unseen values: its executors cannot warn the driver


def is_distributed(source: Source) -> bool:
    if source.dask is not None:
        return True
    if source.frame is None:
        return False
    library = source.frame.implementation
    return bool(library.is_pyspark() or library.is_pyspark_connect())


def lazy_predictions(predictor: Predictor, source: Source) -> Any:
    """A lazy frame of the source's own library."""
    if source.dask is not None:
        return _predict_on_dask(predictor, source.dask)
    return _predict_on_spark(predictor, source)


def log_likelihoods(scorer: Scorer, source: Source) -> list[tuple[float, Counter[str]]]:
    """For each part of the frame: its log-likelihood, and its unseen cells."""
    if source.dask is not None:
        from dask import compute, delayed

        task = delayed(scorer.log_likelihood)
        return list(compute(*(task(part) for part in source.dask[scorer.schema.needed].to_delayed())))
    work = partial(_total_of_batches, scorer, source.names)
    rows = _plainly_named(source).mapInArrow(work, "total double, unseen string").collect()
    return [(row.total, Counter(json.loads(row.unseen))) for row in rows]


def _predict_on_dask(predictor: Predictor, frame: Any) -> Any:
    """The result is on the input's index."""
    from dask.dataframe.utils import make_meta

    name, no_rows = predictor.variable.name, make_meta(frame).index
    meta: pd.Series[Any] | pd.DataFrame
    if predictor.labels is not None:
        meta = pd.Series([], no_rows, name=name, dtype=predictor.labels.dtype)
    else:
        meta = pd.DataFrame([], no_rows, predictor.states, dtype=float)
    return frame[predictor.schema.needed].map_partitions(partial(_predict_partition, predictor), meta=meta)


def _predict_partition(predictor: Predictor, partition: pd.DataFrame) -> pd.Series[Any] | pd.DataFrame:
    result, unseen = predictor.predict(partition, partition.index)
    # A cluster's own `warn` reaches the client. There is no cluster where its package was never imported.
    warn_of_unseen(unseen.to_warn_of, getattr(sys.modules.get("distributed"), "warn", warn_caller))
    return result


def _predict_on_spark(predictor: Predictor, source: Source) -> Any:
    """Spark has no index, so the input's columns come along."""
    from pyspark.sql.pandas.types import from_arrow_type
    from pyspark.sql.types import StructField, StructType

    if isinstance(predictor.labels, pd.IntervalIndex):  # Spark has no such type
        predictor = replace(predictor, labels=predictor.labels.astype(str))
    wanted = predictor.variable.states if predictor.labels is None else ("prediction",)
    names = added_names(wanted, predictor.variable.name, source.names)
    frame = _plainly_named(source)
    assert isinstance(source.frame, nw.LazyFrame)
    first = in_memory(
        replace(source, frame=source.frame.head(_ROWS_CHECKED)), predictor.schema.needed or source.names[:1]
    )
    warn_of_unseen(UnseenCells.of(predictor.engine.model, first.encode(predictor.schema)).to_warn_of)
    column_type = from_arrow_type(_arrow_type(predictor))
    schema = StructType([*frame.schema, *(StructField(f"p{i}", column_type) for i in range(len(names)))])
    work = partial(_predict_batches, predictor, source.names, schema.names)
    return frame.mapInArrow(work, schema).toDF(*source.names, *names)


def _arrow_type(predictor: Predictor) -> pa.DataType:
    """Of the columns that it adds."""
    return pa.float64() if predictor.labels is None else pa.array(predictor.labels.tolist()).type


def _plainly_named(source: Source) -> Any:
    """The Spark frame with numbered columns, since Spark reads a dot in a name as a path."""
    from bayesmagic.data.backends.expressions import numbered

    assert isinstance(source.frame, nw.LazyFrame)
    return numbered(source.frame)[0].to_native()


def _renamed(batch: pa.RecordBatch, columns: tuple[str, ...]) -> pa.Table:
    return pa.Table.from_arrays(batch.columns, list(columns))


def _predict_batches(
    predictor: Predictor, columns: tuple[str, ...], names: list[str], batches: Iterator[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    kind = _arrow_type(predictor)
    for batch in batches:
        result = pd.DataFrame(predictor.predict(_renamed(batch, columns))[0])
        added = [pa.array(column, kind) for column in result.to_numpy().T]
        yield pa.RecordBatch.from_arrays([*batch.columns, *added], names)


def _total_of_batches(
    scorer: Scorer, columns: tuple[str, ...], batches: Iterator[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    parts = [scorer.log_likelihood(_renamed(batch, columns)) for batch in batches]
    total = sum((log_likelihood for log_likelihood, _ in parts), 0.0)
    unseen = sum((cells for _, cells in parts), Counter[str]())
    yield pa.record_batch({"total": [total], "unseen": [json.dumps(unseen)]})

"""Counting one partition at a time, and adding the results."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from typing import Any, TypeVar

import narwhals as nw

from bayesmagic.common.progress import progress
from bayesmagic.data.backends.memory import MemoryBackend
from bayesmagic.data.counting import Families, add_statistics
from bayesmagic.data.histogram import Histogram, Ranges
from bayesmagic.data.profile import Depth, Survey
from bayesmagic.data.schema import DataSchema, RowRules
from bayesmagic.data.source import Source
from bayesmagic.errors import DataError
from bayesmagic.model.cpd.statistics import RowCounts, SufficientStatistics

T = TypeVar("T")


class PartitionedBackend:
    """A table that is in memory a part at a time: the chunks of a file, or a Dask frame's partitions."""

    def __init__(self, source: Source) -> None:
        self.source = source

    def _map_reduce(
        self, columns: Sequence[str], work: Callable[[MemoryBackend], T], add: Callable[[T, T], T]
    ) -> T:
        if self.source.dask is not None:
            return _on_dask(self.source.dask[list(columns)], work, add)
        total: T | None = None
        with progress(f"reading {self.source.description}") as advance:
            for chunk in self.source.parts():
                assert isinstance(chunk, nw.DataFrame)
                result = work(MemoryBackend(chunk))
                total = result if total is None else add(total, result)
                advance(len(chunk))
        if total is None:
            raise DataError(f"{self.source.description} has no rows")
        return total

    def survey(self, rules: RowRules, depths: Mapping[str, Depth]) -> Survey:
        columns = rules.origins([*depths, rules.label, rules.weight])
        return self._map_reduce(columns, operator.methodcaller("survey", rules, depths), Survey.__add__)

    def histograms(self, schema: DataSchema, wanted: Mapping[int, Ranges]) -> dict[int, Histogram]:
        return self._map_reduce(
            schema.needed, operator.methodcaller("histograms", schema, wanted), _add_histograms
        )

    def count(self, schema: DataSchema, families: Families) -> dict[int, SufficientStatistics]:
        return self._map_reduce(
            schema.needed, operator.methodcaller("count", schema, families), add_statistics
        )

    def distinct_rows(self, schema: DataSchema) -> RowCounts:
        return self._map_reduce(
            schema.needed, operator.methodcaller("distinct_rows", schema), RowCounts.__add__
        )


def _add_histograms(one: dict[int, Histogram], other: dict[int, Histogram]) -> dict[int, Histogram]:
    return {v: histogram + other[v] for v, histogram in one.items()}


def _on_partition(work: Callable[[MemoryBackend], T], partition: Any) -> T:
    return work(MemoryBackend(nw.from_native(partition, eager_only=True)))


def _on_dask(frame: Any, work: Callable[[MemoryBackend], T], add: Callable[[T, T], T]) -> T:
    """Workers count their own partitions, and add the results up in a tree."""
    from dask import delayed

    task = delayed(work, traverse=False)
    parts = [delayed(_on_partition)(task, partition) for partition in frame.to_delayed()]
    while len(parts) > 1:
        parts = [delayed(reduce)(add, parts[i : i + 8]) for i in range(0, len(parts), 8)]
    result: T = parts[0].compute()
    return result

"""Where a table is counted. Training is a map and a reduce, and only the sums come back."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Protocol

import narwhals as nw

from bayesmagic.data.backends.memory import MemoryBackend
from bayesmagic.data.backends.partitions import PartitionedBackend
from bayesmagic.data.counting import Families
from bayesmagic.data.histogram import Histogram, Ranges
from bayesmagic.data.profile import Depth, Survey
from bayesmagic.data.schema import DataSchema, RowRules
from bayesmagic.data.source import Source
from bayesmagic.model.cpd.statistics import RowCounts, SufficientStatistics


class Backend(Protocol):
    """Each method makes one or two passes over the table, however many columns it is asked about."""

    def survey(self, rules: RowRules, depths: Mapping[str, Depth]) -> Survey:
        """A profile of each of these columns, from which their kinds and states are decided."""

    def histograms(self, schema: DataSchema, wanted: Mapping[int, Ranges]) -> dict[int, Histogram]:
        """A histogram of each of these numeric variables, split by the class if there is one."""

    def count(self, schema: DataSchema, families: Families) -> dict[int, SufficientStatistics]:
        """Each variable's statistics given its parents, over the rows that have all those cells."""

    def distinct_rows(self, schema: DataSchema) -> RowCounts:
        """Each distinct row of states, missing cells included, and its weight."""


def backend_for(source: Source) -> Backend:
    frame = source.frame
    if isinstance(frame, nw.DataFrame):
        return MemoryBackend(frame)
    if frame is None:
        return PartitionedBackend(source)
    from bayesmagic.data.backends.lazy import LazyBackend  # a table in memory need not wait for it

    return LazyBackend(frame)


def in_memory(source: Source, columns: Sequence[str]) -> MemoryBackend:
    """All the rows of these columns, brought here."""
    if isinstance(source.frame, nw.DataFrame):
        return MemoryBackend(source.frame)
    if source.dask is not None:
        return MemoryBackend(nw.from_native(source.dask[list(columns)].compute(), eager_only=True))
    if source.frame is None:
        assert source.chunks is not None
        return MemoryBackend(nw.concat([chunk.select(*columns) for chunk in source.chunks()]))
    from bayesmagic.data.backends.expressions import numbered

    frame, alias = numbered(source.frame)
    collected = frame.select(*(alias[name] for name in columns)).collect()
    return MemoryBackend(collected.rename({alias[name]: name for name in columns}))

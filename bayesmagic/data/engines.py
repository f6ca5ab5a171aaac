"""Where the counting happens. Training is a map and a reduce, and only its sums come back."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from typing import Any, Protocol, TypeVar

import narwhals as nw

from bayesmagic.common.progress import progress
from bayesmagic.data.counting import Families, add_tallies
from bayesmagic.data.expressions import numbered
from bayesmagic.data.ladder import Ladder, Ranges
from bayesmagic.data.layout import Layout, Rules
from bayesmagic.data.piece import Piece
from bayesmagic.data.profile import Depth, Survey
from bayesmagic.data.source import Source
from bayesmagic.errors import DataError
from bayesmagic.model.cpd.statistics import RowCounts, SufficientStatistics

T = TypeVar("T")


class Engine(Protocol):
    """Each method makes one or two passes over the table, however many columns it is asked about."""

    def survey(self, rules: Rules, depths: Mapping[str, Depth]) -> Survey: ...

    def ladders(self, layout: Layout, wanted: Mapping[int, Ranges]) -> dict[int, Ladder]: ...

    def count(self, layout: Layout, families: Families) -> dict[int, SufficientStatistics]: ...

    def distinct_rows(self, layout: Layout) -> RowCounts: ...


class Pieces:
    """A table that comes as pieces in memory: the chunks of a file, or the partitions of a Dask frame."""

    def __init__(self, source: Source) -> None:
        self.source = source

    def gather(self, columns: Sequence[str], work: Callable[[Piece], T], add: Callable[[T, T], T]) -> T:
        if self.source.dask is not None:
            return _on_dask(self.source.dask[list(columns)], work, add)
        total: list[T] = []
        with progress(f"reading {self.source.description}") as advance:
            for chunk in self.source.parts():
                assert isinstance(chunk, nw.DataFrame)
                total = [reduce(add, [*total, work(Piece(chunk))])]
                advance(len(chunk))
        if not total:
            raise DataError(f"{self.source.description} has no rows")
        return total[0]

    def survey(self, rules: Rules, depths: Mapping[str, Depth]) -> Survey:
        columns = dict.fromkeys(name for name in (*depths, rules.label, rules.weight) if name is not None)
        return self.gather(list(columns), operator.methodcaller("survey", rules, depths), Survey.__add__)

    def ladders(self, layout: Layout, wanted: Mapping[int, Ranges]) -> dict[int, Ladder]:
        return self.gather(layout.needed, operator.methodcaller("ladders", layout, wanted), _add_ladders)

    def count(self, layout: Layout, families: Families) -> dict[int, SufficientStatistics]:
        return self.gather(layout.needed, operator.methodcaller("count", layout, families), add_tallies)

    def distinct_rows(self, layout: Layout) -> RowCounts:
        return self.gather(layout.needed, operator.methodcaller("distinct_rows", layout), RowCounts.__add__)


def _add_ladders(one: dict[int, Ladder], other: dict[int, Ladder]) -> dict[int, Ladder]:
    return {v: ladder + other[v] for v, ladder in one.items()}


def _on_partition(work: Callable[[Piece], T], partition: Any) -> T:
    return work(Piece(nw.from_native(partition, eager_only=True)))


def _on_dask(frame: Any, work: Callable[[Piece], T], add: Callable[[T, T], T]) -> T:
    """Workers count their own partitions, and add the results up in a tree."""
    from dask import delayed

    task = delayed(work, traverse=False)
    parts = [delayed(_on_partition)(task, partition) for partition in frame.to_delayed()]
    while len(parts) > 1:
        parts = [delayed(reduce)(add, parts[i : i + 8]) for i in range(0, len(parts), 8)]
    result: T = parts[0].compute()
    return result


def engine_for(source: Source) -> Engine:
    frame = source.frame
    if isinstance(frame, nw.DataFrame):
        return Piece(frame)
    if frame is None:
        return Pieces(source)
    from bayesmagic.data.queries import Queries

    return Queries(frame)


def in_memory(source: Source, columns: Sequence[str]) -> Piece:
    """All the rows of these columns, brought here."""
    if isinstance(source.frame, nw.DataFrame):
        return Piece(source.frame)
    if source.dask is not None:
        return Piece(nw.from_native(source.dask[list(columns)].compute(), eager_only=True))
    if source.frame is None:
        assert source.chunks is not None
        return Piece(nw.concat([chunk.select(*columns) for chunk in source.chunks()]))
    frame, alias = numbered(source.frame)
    collected = frame.select(*(alias[name] for name in columns)).collect()
    return Piece(collected.rename({alias[name]: name for name in columns}))

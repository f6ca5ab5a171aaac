"""Counting one partition at a time, and adding the results."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import chain
from typing import Any, Generic, NoReturn, TypeVar

import narwhals as nw

from bayesmagic.common.progress import DATA_PASS, listening, progress
from bayesmagic.data.backends.memory import MemoryBackend
from bayesmagic.data.counting import Families, add_statistics
from bayesmagic.data.histogram import Histogram, Ranges
from bayesmagic.data.profile import Depth, Survey
from bayesmagic.data.schema import DataSchema, RowRules
from bayesmagic.data.source import Source
from bayesmagic.data.threads import threaded_map
from bayesmagic.errors import BayesError, DataError
from bayesmagic.model.cpd.statistics import RowCounts, SufficientStatistics

T = TypeVar("T")


@dataclass(frozen=True)
class _Job(Generic[T]):
    """A call of `MemoryBackend` on every partition, and how the results add up."""

    method: str
    arguments: tuple[Any, ...]
    columns: Sequence[str] = field(compare=False)
    add: Callable[[T, T], T] = field(compare=False)

    @property
    def work(self) -> Callable[[MemoryBackend], T]:
        return operator.methodcaller(self.method, *self.arguments)


class PartitionedBackend:
    """A table that is in memory a part at a time: the chunks of a file, or a Dask frame's partitions."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self._done: list[tuple[_Job[Any], Any]] = []  # by `prefetch`, with their results

    def prefetch(self, learn: Callable[[Source, PartitionedBackend], object]) -> None:
        """Do in one pass over a file all the jobs that `learn` asks of its first chunk.

        The whole file mostly leads to the same jobs. Any other job has a pass of its own.
        """
        if self.source.dask is not None:
            return
        chunks = self._chunks()
        first = next(chunks)
        dry_run = _DryRun(self.source, first)
        with listening(None), suppress(BayesError, _EndOfDryRun):  # a true mistake is met again
            learn(dry_run.source, dry_run)
        if jobs := dry_run.jobs:
            self._done = list(zip(jobs, self._one_pass(jobs, chain([first], chunks)), strict=True))

    def _chunks(self) -> Iterator[MemoryBackend]:
        chunk = None
        for chunk in self.source.parts():
            assert isinstance(chunk, nw.DataFrame)
            yield MemoryBackend(chunk)
        if chunk is None:
            raise DataError(f"{self.source.description} has no rows")

    def _one_pass(self, jobs: Sequence[_Job[T]], chunks: Iterable[MemoryBackend]) -> list[T]:
        totals: list[T] = []

        def work(chunk: MemoryBackend) -> tuple[int, list[T]]:
            profiles = (its for total in totals if isinstance(total, Survey) for its in total.columns.items())
            chunk.crowded = {name for name, profile in profiles if profile.crowded and profile.non_numeric}
            return len(chunk.frame), [job.work(chunk) for job in jobs]

        with progress(DATA_PASS, self.source.about_rows) as advance:
            for rows, results in threaded_map(work, chunks):
                totals = [
                    job.add(*pair) for job, *pair in zip(jobs, totals, results, strict=False)
                ] or results
                advance(rows)
        return totals

    def _run(self, job: _Job[T]) -> T:
        if self.source.dask is not None:
            return _on_dask(self.source.dask[list(job.columns)], job.work, job.add)
        results: list[T] = [result for done, result in self._done if done == job]
        return (results or self._one_pass([job], self._chunks()))[0]

    def survey(self, rules: RowRules, depths: Mapping[str, Depth]) -> Survey:
        columns = rules.origins([*depths, rules.label, rules.weight])
        return self._run(_Job("survey", (rules, depths), columns, Survey.__add__))

    def histograms(self, schema: DataSchema, wanted: Mapping[int, Ranges]) -> dict[int, Histogram]:
        return self._run(_Job("histograms", (schema, wanted), schema.needed, _add_histograms))

    def count(self, schema: DataSchema, families: Families) -> dict[int, SufficientStatistics]:
        counts = self._prefetched_counts(schema, families)
        if rest := {v: parents for v, parents in families.items() if v not in counts}:
            read = schema.only({schema.target, *rest, *chain(*rest.values())})
            job = _Job[dict[int, SufficientStatistics]]("count", (read, rest), read.needed, add_statistics)
            counts |= self._run(job)
        return {v: counts[v] for v in families}

    def _prefetched_counts(self, schema: DataSchema, families: Families) -> dict[int, SufficientStatistics]:
        """Of the families whose variables have just the states that the first chunk showed."""
        for job, counts in self._done:
            if job.method != "count":
                continue
            early, early_families = job.arguments
            if replace(early, variables=schema.variables, columns=schema.columns) != schema:
                continue
            pairs = zip(early.variables, early.columns, schema.variables, schema.columns, strict=False)
            same = {v for v, pair in enumerate(pairs) if pair[:2] == pair[2:]}
            return {
                v: counts[v]
                for v, parents in families.items()
                if early_families.get(v) == parents and same.issuperset((v, *parents))
            }
        return {}

    def distinct_rows(self, schema: DataSchema) -> RowCounts:
        return self._run(_Job("distinct_rows", (schema,), schema.needed, RowCounts.__add__))


class _EndOfDryRun(Exception):
    """No later job can be foreseen."""


class _DryRun(PartitionedBackend):
    """Answers from one chunk, and lists the jobs that it is given."""

    def __init__(self, source: Source, chunk: MemoryBackend) -> None:
        super().__init__(replace(source, chunks=self._end))
        self.chunk = chunk
        self.jobs: list[_Job[Any]] = []

    def _end(self) -> NoReturn:
        raise _EndOfDryRun

    def _run(self, job: _Job[T]) -> T:
        if job.method != "histograms":  # whose ranges, and so the bins, depend on every row
            self.jobs.append(job)
        return job.work(self.chunk) if job.method == "survey" else self._end()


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
    with progress("waiting for Dask"):
        result: T = parts[0].compute()
    return result

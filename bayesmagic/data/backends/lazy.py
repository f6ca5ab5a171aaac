"""Counting by queries that the frame's own library runs: DuckDB, Spark or lazy polars.

Many columns are unpivoted into one, so that a single `group by` counts them all. The library groups by
cells as they are spelled, and the few rows that come back are matched to states here.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import narwhals as nw
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayesmagic.common.arrays import MISSING, Floats, Ints
from bayesmagic.data.backends import expressions as read
from bayesmagic.data.backends.lazy_survey import survey_by_queries
from bayesmagic.data.backends.queries import LazyTable, by_column, fetch, floats_in, unpivoted
from bayesmagic.data.counting import Families, by_parents
from bayesmagic.data.documents import one_term_each, tokenize
from bayesmagic.data.histogram import Histogram, Ranges
from bayesmagic.data.profile import Depth, Survey
from bayesmagic.data.schema import DataSchema, RowRules
from bayesmagic.errors import DataError
from bayesmagic.model.cpd.gaussian.statistics import Moments
from bayesmagic.model.cpd.statistics import RowCounts, RowGroups, SufficientStatistics
from bayesmagic.model.cpd.tabular.statistics import StateCounts
from bayesmagic.model.cpd.text.statistics import WordCounts
from bayesmagic.model.variables import Domain

_BETWEEN = "\x1f"  # the unit separator, between the cells of a family


class LazyBackend:
    """Only sums come back from its queries."""

    def __init__(self, frame: nw.LazyFrame[Any]) -> None:
        self.table = LazyTable(frame)

    def survey(self, rules: RowRules, depths: Mapping[str, Depth]) -> Survey:
        return survey_by_queries(self.table, rules, depths)

    def _column(self, schema: DataSchema, v: int) -> read.LazyColumn:
        name = schema.columns[v]
        assert name is not None
        return self.table.column(name, schema.rules)

    def _rows(self, schema: DataSchema, keys: Iterable[int], **more: nw.Expr) -> nw.LazyFrame[Any]:
        """The rows that count: the weight `w`, `k7` for variable 7's cell (or bin number), and more."""
        rules, frame = schema.rules, self.table.frame
        if rules.label is not None:
            frame = frame.filter(self.table.column(rules.label, rules).texts() != "")
        for v in keys:
            column, edges = self._column(schema, v), schema.variables[v].edges
            more[f"k{v}"] = text = column.texts()
            if edges is not None:
                more[f"k{v}"] = nw.coalesce(read.bin_of(column.numbers(), edges).cast(nw.String), text)
        # `everywhere` is the one group of a variable that has no parents.
        frame = frame.with_columns(**more, w=self.table.weights(rules), everywhere=nw.lit(0))
        return frame.select(*more, "w", "everywhere").filter(nw.col("w") > 0)

    def _codes(self, schema: DataSchema, v: int, keys: pa.ChunkedArray) -> Ints:
        """The state that each returned key means."""
        variable, column = schema.variables[v], self._column(schema, v)
        coded = pa.chunked_array(keys).combine_chunks().cast(pa.large_string()).dictionary_encode()

        def code(key: str) -> int:
            if variable.edges is not None and key.isdecimal():
                return int(key)
            state = variable.lookup(column.spelled(key)) if key else None
            return MISSING if state is None else state

        states = np.array([code(key) for key in coded.dictionary.to_pylist()], dtype=np.int32)
        return np.asarray(states[coded.indices.to_numpy()])

    def _grouped(
        self, schema: DataSchema, scope: Sequence[int], keys: Sequence[pa.ChunkedArray], weights: Floats
    ) -> RowGroups:
        """The returned rows, by the states that their keys mean."""
        codes = [self._codes(schema, v, its) for v, its in zip(scope, keys, strict=True)]
        return RowGroups.of(codes, _shape(schema, scope), len(weights), weights)

    def _groups(self, schema: DataSchema, scope: Sequence[int], table: pa.Table) -> RowGroups:
        return self._grouped(schema, scope, [table[f"k{v}"] for v in scope], floats_in(table, "w"))

    def count(self, schema: DataSchema, families: Families) -> dict[int, SufficientStatistics]:
        def of_domain(domain: Domain) -> Families:
            return {v: parents for v, parents in families.items() if schema.variables[v].domain == domain}

        discrete = {v: (*parents, v) for v, parents in of_domain("discrete").items()}
        statistics: dict[int, SufficientStatistics] = {**self._tables(schema, discrete)}
        for parents, children in by_parents(of_domain("continuous")).items():
            statistics.update(self._moments(schema, parents, children))
        for v, parents in of_domain("text").items():
            statistics[v] = self._words(schema, parents, v)
        return statistics

    def _tables(self, schema: DataSchema, scopes: Mapping[int, tuple[int, ...]]) -> dict[int, StateCounts]:
        """N(parents, variable) for each family, whose cells are joined into one key."""
        if not scopes:
            return {}
        joined = {
            f"f{v}": nw.concat_str([nw.col(f"k{member}") for member in scope], separator=_BETWEEN)
            for v, scope in scopes.items()
        }
        rows = self._rows(schema, sorted({member for scope in scopes.values() for member in scope}))
        long = unpivoted(rows.select("w", **joined), joined, ["w"])
        parts = by_column(fetch(long.group_by("variable", "value").agg(nw.col("w").sum())))
        tables = {}
        for v, scope in scopes.items():
            tables[v] = StateCounts(np.zeros(_shape(schema, scope)))
            if (part := parts.get(f"f{v}")) is not None:
                split = pc.split_pattern(part["value"].cast(pa.large_string()), _BETWEEN)
                if pc.max(pc.list_value_length(split)).as_py() > len(scope):
                    raise DataError(
                        "a cell holds the control character U+001F", hint="remove it from the data"
                    )
                keys = [pc.list_element(split, i) for i in range(len(scope))]
                tables[v] = StateCounts(self._grouped(schema, scope, keys, floats_in(part, "w")).totals())
        return tables

    def _moments(
        self, schema: DataSchema, parents: tuple[int, ...], children: list[int]
    ) -> dict[int, Moments]:
        """Sums of distances from each group's least reading, which lose no digits to a large mean.

        With o that least reading: n = Σ w, s = Σ w (x − o) and q = Σ w (x − o)². Then the mean is o + s / n,
        and the sum of squared distances from it is q − s² / n.
        """
        numbers = {f"x{v}": self._column(schema, v).numbers() for v in children}
        rows, keys = self._rows(schema, parents, **numbers), _keys(parents)
        least = rows.group_by(keys).agg(**{f"o{v}": nw.col(f"x{v}").min() for v in children})
        w = nw.col("w")
        sums: dict[str, nw.Expr] = {}
        for v in children:
            gap = nw.col(f"x{v}") - nw.col(f"o{v}")
            own = nw.when(~gap.is_null()).then(w)
            sums |= {f"n{v}": own, f"s{v}": w * gap, f"q{v}": w * gap * gap, f"r{v}": own * w}
        table = fetch(
            rows.join(least, on=keys)
            .with_columns(**sums)
            .group_by(keys)
            .agg(nw.col(*sums, "w").sum(), nw.col(*(f"o{v}" for v in children)).min())
        )
        groups, moments = self._groups(schema, parents, table), {}
        for v in children:
            weight, first, second, origin = (floats_in(table, f"{part}{v}") for part in ("n", "s", "q", "o"))
            offset = first / np.where(weight > 0, weight, 1)
            squares = np.maximum(second - offset * first, 0)
            by_spelling = Moments(weight, origin + offset, squares, floats_in(table, f"r{v}"))
            moments[v] = by_spelling.regrouped(groups.index, groups.shape)
        return moments

    def _words(self, schema: DataSchema, parents: tuple[int, ...], v: int) -> WordCounts:
        keys, presence = _keys(parents), v in schema.presence
        rows = self._rows(schema, parents, body=self._column(schema, v).texts())
        rows = rows.filter(nw.col("body") != "")
        texts = fetch(rows.group_by(keys).agg(nw.col("w").sum()))
        needs_terms = presence or v in schema.pairs  # which only a whole text can give
        pieces = read.pieces_of(nw.col("body"))
        if needs_terms:
            pieces = read.terms_of(nw.col("body"), v in schema.pairs, rows.implementation)
        if presence:
            pieces = pieces.list.unique()
        table = fetch(
            rows.with_columns(body=pieces).explode("body").group_by(*keys, "body").agg(nw.col("w").sum())
        )
        # Each distinct piece is now a short text of its own, weighted by how often it came.
        split = one_term_each if needs_terms else tokenize
        words = WordCounts.of(split(table["body"].combine_chunks()), self._groups(schema, parents, table))
        return WordCounts(
            words.vocabulary, words.counts, self._groups(schema, parents, texts).totals(), presence
        )

    def distinct_rows(self, schema: DataSchema) -> RowCounts:
        observed = [v for v, name in enumerate(schema.columns) if name is not None]
        table = fetch(self._rows(schema, observed).group_by(_keys(observed)).agg(nw.col("w").sum()))
        codes = np.full((len(schema.variables), len(table)), MISSING, dtype=np.int32)
        for v in observed:
            codes[v] = self._codes(schema, v, table[f"k{v}"])
        return RowCounts.of(codes, floats_in(table, "w"))

    def histograms(self, schema: DataSchema, wanted: Mapping[int, Ranges]) -> dict[int, Histogram]:
        scope = () if schema.target is None else (schema.target,)
        numbers = {f"x{v}": self._column(schema, v).numbers() for v in wanted}
        long = unpivoted(self._rows(schema, scope, **numbers), numbers, [*_keys(scope), "w"])
        value = nw.col("value")
        keys = [
            nw.when(nw.col("variable") == f"x{v}").then(read.histogram_key(value, its))
            for v, its in wanted.items()
        ]
        table = fetch(
            long.with_columns(key=nw.coalesce(*keys) if len(keys) > 1 else keys[0])
            .filter(~nw.col("key").is_null())
            .group_by("variable", "key", *_keys(scope))
            .agg(nw.col("w").sum(), low=value.min(), high=value.max())
        )
        parts, size, histograms = by_column(table), math.prod(_shape(schema, scope)), {}
        for v in wanted:
            part = parts.get(f"x{v}", table.slice(0, 0))
            key, low, high, weights = (floats_in(part, name) for name in ("key", "low", "high", "w"))
            histograms[v] = Histogram.of(
                key, low, high, self._groups(schema, scope, part).index, weights, size
            )
        return histograms


def _keys(scope: Sequence[int]) -> list[str]:
    return [f"k{v}" for v in scope] or ["everywhere"]


def _shape(schema: DataSchema, scope: Sequence[int]) -> tuple[int, ...]:
    return tuple(len(schema.variables[v].states) for v in scope)

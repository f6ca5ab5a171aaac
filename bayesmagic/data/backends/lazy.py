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
from bayesmagic.common.config import MAX_STATES
from bayesmagic.common.names import as_number, spell
from bayesmagic.data.backends import expressions as read
from bayesmagic.data.columns import unreadable
from bayesmagic.data.counting import Families, by_parents
from bayesmagic.data.documents import tokenize
from bayesmagic.data.histogram import Histogram, Ranges
from bayesmagic.data.profile import FEW_VALUES, MOST_NON_NUMERIC, Depth, Profile, Survey
from bayesmagic.data.schema import DataSchema, RowRules
from bayesmagic.errors import DataError
from bayesmagic.model.cpd.gaussian.statistics import Moments
from bayesmagic.model.cpd.statistics import RowCounts, RowGroups, SufficientStatistics
from bayesmagic.model.cpd.tabular.statistics import StateCounts
from bayesmagic.model.cpd.text.statistics import WordCounts
from bayesmagic.model.variables import Domain

_BETWEEN = "\x1f"  # the unit separator, between the cells of a family


def _fetch(query: nw.LazyFrame[Any]) -> pa.Table:
    return query.collect(backend="pyarrow").to_native()


def _floats(table: pa.Table, name: str) -> Floats:
    return np.asarray(table[name].cast(pa.float64()).fill_null(0).to_numpy())


def _by_column(table: pa.Table) -> dict[str, pa.Table]:
    """An unpivoted result, by the column that each row came from."""
    table = table.take(pc.sort_indices(table["variable"].cast(pa.string())))
    parts, start = {}, 0
    for entry in table["variable"].cast(pa.string()).value_counts().to_pylist():
        parts[entry["values"]] = table.slice(start, entry["counts"])
        start += entry["counts"]
    return parts


def _summaries(values: nw.LazyFrame[Any]) -> dict[str, dict[str, Any]]:
    """From the counts of each value, the sums that a column's profile needs, by its alias."""
    value, rows = nw.col("value"), nw.col("rows")
    x, filled = nw.col("x"), value != ""
    is_word = filled & x.is_null()
    sums = {
        "every": rows,
        "cells": rows * filled.cast(nw.Int64),
        "missing": nw.col("used") * (~filled).cast(nw.Int64),
        "numeric": rows * (~x.is_null()).cast(nw.Int64),
        "different": filled.cast(nw.Int64),
        "non_numeric": is_word.cast(nw.Int64),
        "fractions": (x % 1 != 0).cast(nw.Int64),
        "total": x * rows,
        "words": nw.when(is_word).then(read.word_count(value) * rows),
    }
    summary = _fetch(
        values.with_columns(**sums, word=nw.when(is_word).then(value))
        .group_by("variable")
        .agg(
            nw.col(*sums, "used", "w").sum(),
            low=x.min(),
            high=x.max(),
            first=nw.col("word").min(),
            last=nw.col("word").max(),
        )
    )
    return {row["variable"]: row for row in summary.to_pylist()}


def _listed_values(values: nw.LazyFrame[Any], complete: list[str], partial: list[str]) -> dict[str, pa.Table]:
    """Every value of the `complete` columns, and those of the `partial` ones that are not numbers."""
    if not complete and not partial:
        return {}
    chosen = nw.col("variable").is_in(complete + partial) & (nw.col("value") != "")
    if partial:
        chosen &= nw.col("x").is_null() | ~nw.col("variable").is_in(partial)
    return _by_column(_fetch(values.filter(chosen).select("variable", "value", "used")))


class LazyBackend:
    """Only sums come back from its queries. In them, each column of the table goes by its `alias`."""

    def __init__(self, frame: nw.LazyFrame[Any]) -> None:
        self.dtypes = frame.collect_schema()
        self.frame, self.alias = read.numbered(frame)

    def _text(self, name: str, rules: RowRules) -> nw.Expr:
        if self.dtypes[name].is_nested():
            raise unreadable(name, self.dtypes[name])
        return read.as_texts(nw.col(self.alias[name]), self.dtypes[name], rules.missing_values(name))

    def _number(self, name: str, rules: RowRules) -> nw.Expr:
        return read.as_numbers(nw.col(self.alias[name]), self.dtypes[name], rules.missing_values(name))

    def _weight(self, rules: RowRules) -> nw.Expr:
        return nw.lit(1.0, nw.Float64) if rules.weight is None else self._number(rules.weight, rules)

    def _spelled(self, name: str, value: str) -> str:
        """Each library prints a float in its own way."""
        dtype = self.dtypes[name]
        return spell(float(value)) if value and dtype.is_numeric() and not dtype.is_integer() else value

    def survey(self, rules: RowRules, depths: Mapping[str, Depth]) -> Survey:
        """One query sums up every column, and a second lists the values of those that have few enough."""
        values = self._value_counts(rules, depths)
        summaries = _summaries(values)
        if not summaries:
            return Survey(dict.fromkeys(depths, Profile()), 0, 0.0, 0)

        complete, partial = [], []  # the columns to list whole, and those to list without their numbers
        for name, depth in depths.items():
            if depth == "gaps":
                continue
            summary = summaries[self.alias[name]]
            most = MAX_STATES if depth == "values" or summary["non_numeric"] else FEW_VALUES
            if summary["different"] <= most:
                complete.append(self.alias[name])
            elif 0 < summary["non_numeric"] <= most:
                partial.append(self.alias[name])
        listed = _listed_values(values, complete, partial)
        profiles = {}
        for name in depths:
            alias = self.alias[name]
            profiles[name] = self._profile(name, summaries[alias], listed.get(alias), alias in complete)
        totals = next(iter(summaries.values()))
        return Survey(
            profiles, int(totals["used"]), float(totals["w"] or 0), int(totals["every"] - totals["used"])
        )

    def _value_counts(self, rules: RowRules, depths: Mapping[str, Depth]) -> nw.LazyFrame[Any]:
        """Each `value` of each column, with its `rows`, those `used`, their weight `w` and its number `x`."""
        cells = {}
        for name, depth in depths.items():
            text = self._text(name, rules)
            cells[self.alias[name]] = text.str.slice(0, 1) if depth == "gaps" else text
        used = nw.lit(1) if rules.label is None else self._text(rules.label, rules) != ""
        return (
            self.frame.select(**cells, used=used.cast(nw.Int64), w=self._weight(rules))
            .with_columns(w=nw.col("w") * nw.col("used"))
            .unpivot(list(cells), index=["used", "w"])
            .group_by("variable", "value")
            .agg(nw.col("used", "w").sum(), rows=nw.len())
            .with_columns(nw.col("rows", "used").cast(nw.Int64), x=read.parsed(nw.col("value")))
        )

    def _profile(self, name: str, row: Mapping[str, Any], listed: pa.Table | None, complete: bool) -> Profile:
        values: dict[str, int] = {}
        for entry in [] if listed is None else listed.to_pylist():
            value = self._spelled(name, entry["value"])
            values[value] = values.get(value, 0) + entry["used"]
        non_numeric = sorted(value for value in values if as_number(value) is None)
        if row["non_numeric"] and listed is None:  # too many to bring back
            non_numeric = [row["first"], row["last"]] * MOST_NON_NUMERIC
        return Profile(
            cells=int(row["cells"]),
            missing=int(row["missing"]),
            numeric=int(row["numeric"]),
            low=math.inf if row["low"] is None else row["low"],
            high=-math.inf if row["high"] is None else row["high"],
            whole=not row["fractions"],
            total=float(row["total"] or 0),
            words=int(row["words"] or 0),
            values=values if complete else None,
            crowded=row["different"] > MAX_STATES,
            non_numeric=tuple(non_numeric[:MOST_NON_NUMERIC]),
        )

    def _rows(self, schema: DataSchema, keys: Iterable[int], **more: nw.Expr) -> nw.LazyFrame[Any]:
        """The rows that count: the weight `w`, `k7` for variable 7's cell (or bin number), and more."""
        rules, frame = schema.rules, self.frame
        if rules.label is not None:
            frame = frame.filter(self._text(rules.label, rules) != "")
        for v in keys:
            name, edges = schema.columns[v], schema.variables[v].edges
            assert name is not None
            more[f"k{v}"] = text = self._text(name, rules)
            if edges is not None:
                more[f"k{v}"] = nw.coalesce(
                    read.bin_of(self._number(name, rules), edges).cast(nw.String), text
                )
        # `everywhere` is the one group of a variable that has no parents.
        frame = frame.with_columns(**more, w=self._weight(rules), everywhere=nw.lit(0))
        return frame.select(*more, "w", "everywhere").filter(nw.col("w") > 0)

    def _codes(self, schema: DataSchema, v: int, keys: pa.ChunkedArray) -> Ints:
        """The state that each returned key means."""
        variable, name = schema.variables[v], schema.columns[v] or ""
        coded = pa.chunked_array(keys).combine_chunks().cast(pa.large_string()).dictionary_encode()

        def code(key: str) -> int:
            if variable.edges is not None and key.isdecimal():
                return int(key)
            state = variable.lookup(self._spelled(name, key)) if key else None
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
        return self._grouped(schema, scope, [table[f"k{v}"] for v in scope], _floats(table, "w"))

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
        long = rows.select("w", **joined).unpivot(list(joined), index="w")
        parts = _by_column(_fetch(long.group_by("variable", "value").agg(nw.col("w").sum())))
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
                tables[v] = StateCounts(self._grouped(schema, scope, keys, _floats(part, "w")).totals())
        return tables

    def _moments(
        self, schema: DataSchema, parents: tuple[int, ...], children: list[int]
    ) -> dict[int, Moments]:
        """Sums of distances from each group's least reading, which lose no digits to a large mean.

        With o that least reading: n = Σ w, s = Σ w (x − o) and q = Σ w (x − o)². Then the mean is o + s / n,
        and the sum of squared distances from it is q − s² / n.
        """
        numbers = {f"x{v}": self._number(schema.columns[v] or "", schema.rules) for v in children}
        rows, keys = self._rows(schema, parents, **numbers), _keys(parents)
        least = rows.group_by(keys).agg(**{f"o{v}": nw.col(f"x{v}").min() for v in children})
        w = nw.col("w")
        sums: dict[str, nw.Expr] = {}
        for v in children:
            gap = nw.col(f"x{v}") - nw.col(f"o{v}")
            sums |= {f"n{v}": nw.when(~gap.is_null()).then(w), f"s{v}": w * gap, f"q{v}": w * gap * gap}
        table = _fetch(
            rows.join(least, on=keys)
            .with_columns(**sums)
            .group_by(keys)
            .agg(nw.col(*sums, "w").sum(), nw.col(*(f"o{v}" for v in children)).min())
        )
        groups, moments = self._groups(schema, parents, table), {}
        for v in children:
            weight, first, second, origin = (_floats(table, f"{part}{v}") for part in ("n", "s", "q", "o"))
            offset = first / np.where(weight > 0, weight, 1)
            by_spelling = Moments(weight, origin + offset, np.maximum(second - offset * first, 0))
            moments[v] = by_spelling.regrouped(groups.index, groups.shape)
        return moments

    def _words(self, schema: DataSchema, parents: tuple[int, ...], v: int) -> WordCounts:
        keys, presence = _keys(parents), v in schema.presence
        rows = self._rows(schema, parents, body=self._text(schema.columns[v] or "", schema.rules))
        rows = rows.filter(nw.col("body") != "")
        texts = _fetch(rows.group_by(keys).agg(nw.col("w").sum()))
        pieces = read.words_of(nw.col("body"), presence, rows.implementation)
        table = _fetch(
            rows.with_columns(body=pieces).explode("body").group_by(*keys, "body").agg(nw.col("w").sum())
        )
        # Each distinct piece is now a short text of its own, weighted by how often it came.
        words = WordCounts.of(tokenize(table["body"].combine_chunks()), self._groups(schema, parents, table))
        return WordCounts(
            words.vocabulary, words.counts, self._groups(schema, parents, texts).totals(), presence
        )

    def distinct_rows(self, schema: DataSchema) -> RowCounts:
        observed = [v for v, name in enumerate(schema.columns) if name is not None]
        table = _fetch(self._rows(schema, observed).group_by(_keys(observed)).agg(nw.col("w").sum()))
        codes = np.full((len(schema.variables), len(table)), MISSING, dtype=np.int32)
        for v in observed:
            codes[v] = self._codes(schema, v, table[f"k{v}"])
        return RowCounts.of(codes, _floats(table, "w"))

    def histograms(self, schema: DataSchema, wanted: Mapping[int, Ranges]) -> dict[int, Histogram]:
        scope = () if schema.target is None else (schema.target,)
        numbers = {f"x{v}": self._number(schema.columns[v] or "", schema.rules) for v in wanted}
        long = self._rows(schema, scope, **numbers).unpivot(list(numbers), index=[*_keys(scope), "w"])
        value = nw.col("value")
        keys = [
            nw.when(nw.col("variable") == f"x{v}").then(read.histogram_key(value, its))
            for v, its in wanted.items()
        ]
        table = _fetch(
            long.with_columns(key=nw.coalesce(*keys) if len(keys) > 1 else keys[0])
            .filter(~nw.col("key").is_null())
            .group_by("variable", "key", *_keys(scope))
            .agg(nw.col("w").sum(), low=value.min(), high=value.max())
        )
        parts, size, histograms = _by_column(table), math.prod(_shape(schema, scope)), {}
        for v in wanted:
            part = parts.get(f"x{v}", table.slice(0, 0))
            key, low, high, weights = (_floats(part, name) for name in ("key", "low", "high", "w"))
            histograms[v] = Histogram.of(
                key, low, high, self._groups(schema, scope, part).index, weights, size
            )
        return histograms


def _keys(scope: Sequence[int]) -> list[str]:
    return [f"k{v}" for v in scope] or ["everywhere"]


def _shape(schema: DataSchema, scope: Sequence[int]) -> tuple[int, ...]:
    return tuple(len(schema.variables[v].states) for v in scope)

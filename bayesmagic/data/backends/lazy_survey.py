"""The profiles of a query engine's columns, from the counts of their values."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypeAlias

import narwhals as nw
import numpy as np
import pyarrow as pa

from bayesmagic.common.config import MAX_STATES
from bayesmagic.common.names import as_number, natural_order
from bayesmagic.data.backends.expressions import LazyColumn, parsed, word_count
from bayesmagic.data.backends.queries import LazyTable, by_column, fetch, floats_in, unpivoted
from bayesmagic.data.majority import Vote
from bayesmagic.data.profile import FEW_VALUES, MOST_NON_NUMERIC, PADDED, Categories, Depth, Profile, Survey
from bayesmagic.data.schema import SPACES, RowRules

_Summary: TypeAlias = Mapping[str, Any]  # one column's row of `_summaries`

_GAP = "\x1e"  # the record separator, before the spelling of a missing cell
_MOST_SPELLINGS = 8  # of one number, such as 0, 0.0 and 0.00


def survey_by_queries(table: LazyTable, rules: RowRules, depths: Mapping[str, Depth]) -> Survey:
    """One query sums up every column, and a second lists the values of those that have few enough.

    A third looks for a majority, among many numbers of which one is common. In them, a column goes by a key.
    """
    keys = {name: f"v{i}" for i, name in enumerate(depths)}
    columns = {keys[name]: (table.column(name, rules), depth) for name, depth in depths.items()}
    values = _value_counts(table, rules, columns)
    summaries = _summaries(values)
    if not summaries:
        return Survey(dict.fromkeys(depths, Profile()), 0, 0.0, 0)

    complete, partial = [], []  # the columns to list whole, and those to list without their numbers
    lopsided = {}  # the weight of the numbers in each column whose majority the lists may not show
    for key, (column, depth) in columns.items():
        summary = summaries[key]
        if depth == "gaps":
            continue
        lists_all = depth == "values" or summary["non_numeric"] or _is_categorical(column)
        most = MAX_STATES if lists_all else FEW_VALUES
        if summary["different"] <= most:
            complete.append(key)
        elif 0 < summary["non_numeric"] <= most:
            partial.append(key)
        elif depth == "kind" and (summary["heaviest"] or 0) * 2 * _MOST_SPELLINGS > (summary["weight"] or 0):
            lopsided[key] = summary["weight"]
    with_gaps = any(summary["gaps"] for summary in summaries.values())
    listed = _listed_values(values, complete, partial) if complete or partial or with_gaps else {}
    heavy = {}
    if lopsided:
        heavy = _heavy_numbers(_value_counts(table, rules, {key: columns[key] for key in lopsided}), lopsided)

    profiles = {}
    for name, key in keys.items():
        (column, depth), summary = columns[key], summaries[key]
        profiles[name] = _profile(column, summary, listed.get(key), key in complete)
        if depth in ("kind", "values") and not summary["non_numeric"]:
            profiles[name] = _with_repeats(profiles[name], summary, heavy.get(key) or listed.get(key))
    totals = next(iter(summaries.values()))
    return Survey(
        profiles, int(totals["used"]), float(totals["w"] or 0), int(totals["every"] - totals["used"])
    )


def _value_counts(
    table: LazyTable, rules: RowRules, columns: Mapping[str, tuple[LazyColumn, Depth]]
) -> nw.LazyFrame[Any]:
    """Each `value` of each column, with its `rows`, those `used`, their weight `w` and its number `x`.

    A missing cell's value is empty, and `gap` is how it was spelled.
    """
    cells = {key: column.marked_texts(_GAP, depth == "gaps") for key, (column, depth) in columns.items()}
    used = nw.lit(1) if rules.label is None else table.column(rules.label, rules).texts() != ""
    value = nw.col("value")
    is_gap = value.str.starts_with(_GAP)
    wide = table.frame.select(**cells, used=used.cast(nw.Int64), w=table.weights(rules))
    return (
        unpivoted(wide.with_columns(w=nw.col("w") * nw.col("used")), cells, ["used", "w"])
        .group_by("variable", "value")
        .agg(nw.col("used", "w").sum(), rows=nw.len())
        .with_columns(gap=nw.when(is_gap & (value != _GAP)).then(value))
        .with_columns(nw.col("rows", "used").cast(nw.Int64), value=nw.when(~is_gap).then(value).fill_null(""))
        .with_columns(x=parsed(value))
    )


def _summaries(values: nw.LazyFrame[Any]) -> dict[str, _Summary]:
    """From the counts of each value, the sums that each column's profile needs."""
    value, rows = nw.col("value"), nw.col("rows")
    x, filled = nw.col("x"), value != ""
    is_word = filled & x.is_null()
    sums = {
        "every": rows,
        "cells": rows * filled.cast(nw.Int64),
        "missing": nw.col("used") * (~filled).cast(nw.Int64),
        "gaps": (~nw.col("gap").is_null()).cast(nw.Int64),
        "numeric": rows * (~x.is_null()).cast(nw.Int64),
        "different": filled.cast(nw.Int64),
        "non_numeric": is_word.cast(nw.Int64),
        "fractions": (x % 1 != 0).cast(nw.Int64),
        "padded": value.str.contains(PADDED).cast(nw.Int64),
        "weight": nw.when(~x.is_null()).then(nw.col("w")),
        "words": nw.when(is_word).then(word_count(value) * rows),
    }
    summary = fetch(
        values.with_columns(**sums, word=nw.when(is_word).then(value))
        .group_by("variable")
        .agg(
            nw.col(*sums, "used", "w").sum(),
            low=x.min(),
            high=x.max(),
            heaviest=nw.col("weight").max(),
            first=nw.col("word").min(),
            last=nw.col("word").max(),
        )
    )
    return {row["variable"]: row for row in summary.to_pylist()}


def _listed_values(values: nw.LazyFrame[Any], complete: list[str], partial: list[str]) -> dict[str, pa.Table]:
    """Every value of the `complete` columns, the words of the `partial` ones, and every gap."""
    column, chosen = nw.col("variable"), ~nw.col("gap").is_null()
    if complete:
        chosen |= column.is_in(complete) & (nw.col("value") != "")
    if partial:
        chosen |= column.is_in(partial) & (nw.col("value") != "") & nw.col("x").is_null()
    return by_column(fetch(values.filter(chosen).select("variable", "value", "gap", "used", "x", "w")))


def _heavy_numbers(values: nw.LazyFrame[Any], weights: Mapping[str, float]) -> dict[str, pa.Table]:
    """Each number `x` whose weight `w` is over half of its column's."""
    column = nw.col("variable")
    numbers = values.filter(~nw.col("x").is_null())
    over_half = [(column == key) & (nw.col("w") > weight / 2) for key, weight in weights.items()]
    totals = numbers.group_by("variable", "x").agg(nw.col("w").sum())
    return by_column(fetch(totals.filter(nw.any_horizontal(*over_half, ignore_nulls=True))))


def _is_categorical(column: LazyColumn) -> bool:
    return column.dtype in (nw.Enum, nw.Categorical) and not column.rules.rewrites


def _categories(column: LazyColumn, values: Mapping[str, int]) -> Categories | None:
    if not _is_categorical(column):
        return None
    if not isinstance(column.dtype, nw.Enum) or len(column.dtype.categories) > MAX_STATES:
        return Categories(tuple(natural_order(values)))
    states = dict.fromkeys(category.strip(SPACES) for category in column.dtype.categories)
    return Categories(tuple(state for state in states if not column.rules.missing.marks(state)), ordered=True)


def _profile(column: LazyColumn, summary: _Summary, listed: pa.Table | None, complete: bool) -> Profile:
    values: dict[str, int] = {}
    gaps = set()
    for entry in [] if listed is None else listed.select(["value", "gap", "used"]).to_pylist():
        if entry["gap"]:
            gaps.add(column.spelled(entry["gap"].removeprefix(_GAP)))
        else:
            value = column.spelled(entry["value"])
            values[value] = values.get(value, 0) + entry["used"]
    non_numeric = sorted(value for value in values if as_number(value) is None)
    if summary["non_numeric"] and not values:  # too many to bring back
        non_numeric = [summary["first"], summary["last"]] * MOST_NON_NUMERIC
    return Profile(
        cells=int(summary["cells"]),
        missing=int(summary["missing"]),
        gaps=frozenset(gaps),
        numeric=int(summary["numeric"]),
        low=math.inf if summary["low"] is None else summary["low"],
        high=-math.inf if summary["high"] is None else summary["high"],
        whole=not summary["fractions"],
        padded=bool(summary["padded"]),
        words=int(summary["words"] or 0),
        values=values if complete else None,
        crowded=summary["different"] > MAX_STATES,
        non_numeric=tuple(non_numeric[:MOST_NON_NUMERIC]),
        categories=_categories(column, values),
    )


def _with_repeats(profile: Profile, summary: _Summary, numbers: pa.Table | None) -> Profile:
    """`numbers` has the weight `w` of each number `x` that could be the majority."""
    weight, majority = float(summary["weight"] or 0), Vote()
    if numbers is not None:
        x = np.asarray(numbers["x"].cast(pa.float64()).to_numpy())
        majority = Vote.of(x, floats_in(numbers, "w"), weight)
    unique = profile.whole and summary["different"] == profile.cells
    return replace(profile, unique=unique, weight=weight, majority=majority)

"""The rules for reading a cell, as narwhals expressions that DuckDB, Spark and polars all run."""

from __future__ import annotations

from typing import Any

import narwhals as nw
from narwhals.dtypes import DType

from bayesmagic.data.histogram import GRID_BINS, Ranges
from bayesmagic.data.schema import NUMBER, SPACES, ZERO_TIME, MissingValues
from bayesmagic.model.cpd.text.documents import ONE_BY_ONE


def numbered(frame: nw.LazyFrame[Any]) -> tuple[nw.LazyFrame[Any], dict[str, str]]:
    """The frame with plain names, so that no library reads a dot or a quote in one as syntax."""
    alias = {name: f"c{i}" for i, name in enumerate(frame.collect_schema().names())}
    if frame.implementation.is_spark_like():
        return nw.from_native(frame.to_native().toDF(*alias.values())), alias
    if frame.implementation.is_duckdb():  # by position: before 2.0, a dot in a name is read as a table's
        places = (f"#{place} AS {name}" for place, name in enumerate(alias.values(), 1))
        return nw.from_native(frame.to_native().project(", ".join(places))), alias
    return frame.rename(alias), alias


def _known(number: nw.Expr, missing: MissingValues) -> nw.Expr:
    return ~number.is_nan() & ~number.is_in(missing.numbers) if missing.numbers else ~number.is_nan()


def parsed(text: nw.Expr) -> nw.Expr:
    """The finite number that trimmed text spells, or null."""
    number = nw.when(text.str.contains(NUMBER)).then(text).cast(nw.Float64)
    return nw.when(number.is_finite()).then(number)


def as_texts(column: nw.Expr, dtype: DType, missing: MissingValues) -> nw.Expr:
    """A cell as trimmed text: empty if it is missing."""
    if dtype.is_numeric():
        return nw.when(_known(column.cast(nw.Float64), missing)).then(column.cast(nw.String)).fill_null("")
    if dtype == nw.Boolean:
        return nw.coalesce(
            nw.when(column).then(nw.lit("True")), nw.when(~column).then(nw.lit("False")), nw.lit("")
        )
    text = column.cast(nw.String).str.strip_chars(SPACES)
    if dtype == nw.Datetime:
        text = text.str.replace_all(ZERO_TIME, "")
    absent = text.str.to_lowercase().is_in(missing.words)
    if missing.spared:
        absent &= ~text.is_in(missing.spared)
    if missing.numbers:
        absent |= parsed(text).is_in(missing.numbers).fill_null(False)
    return nw.when(~absent).then(text).fill_null("")


def as_numbers(column: nw.Expr, dtype: DType, missing: MissingValues) -> nw.Expr:
    """A cell as a finite number, or null."""
    if dtype.is_numeric() or dtype == nw.Boolean:
        number = column.cast(nw.Float64)
    else:
        number = parsed(column.cast(nw.String).str.strip_chars(SPACES))
    return nw.when(number.is_finite() & _known(number, missing)).then(number)


def bin_of(number: nw.Expr, edges: tuple[float, ...]) -> nw.Expr:
    """As `columns.bin_codes`, with null for MISSING."""
    passed = [(number >= edge).cast(nw.Int32) for edge in edges]
    return nw.when(~number.is_null()).then(nw.sum_horizontal(*passed) if passed else nw.lit(0)).cast(nw.Int32)


def histogram_key(number: nw.Expr, ranges: Ranges) -> nw.Expr:
    """As `histogram.bin_keys`, with null for NaN."""
    if ranges is None:
        return number
    keys = [
        nw.when(number.is_between(low, high)).then(
            ((number - low) / (high - low) * (GRID_BINS - 1)).floor() + i * GRID_BINS
        )
        for i, (low, high) in enumerate(ranges)
    ]
    return (nw.coalesce(*keys) if len(keys) > 1 else keys[0]).cast(nw.Float64)


def word_count(text: nw.Expr) -> nw.Expr:
    """Roughly: what spaces separate, and each Han or kana character."""
    length = text.str.len_chars().cast(nw.Int64)
    spaces, han = (
        length - text.str.replace_all(gone, "").str.len_chars() for gone in (" ", f"[{ONE_BY_ONE}]")
    )
    return spaces + han.clip(lower_bound=1)


def _first_group(library: nw.Implementation) -> str:
    """How a replacement names what the first brackets of its pattern matched."""
    if library.is_polars():
        return "${1}"
    return "$1" if library.is_spark_like() else r"\1"


def words_of(text: nw.Expr, once: bool, library: nw.Implementation) -> nw.Expr:
    """A list of a text's runs of letters. With `once` they are its words, and none comes twice."""
    runs = text.str.replace_all(r"[^\p{L}\p{M}\p{N}_]+", " ")
    if not once:
        return runs.str.split(" ")
    first_group = _first_group(library)
    # Libraries differ on the two capitals whose small letter depends on more than themselves.
    runs = runs.str.replace_all("İ", "i\u0307").str.replace_all(r"(\p{L})Σ(?: |$)", f"{first_group}ς ")
    runs = runs.str.replace_all(f"([{ONE_BY_ONE}])", f" {first_group} ")
    return runs.str.to_lowercase().str.split(" ").list.unique()

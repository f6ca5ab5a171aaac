"""The rules for reading a cell, as narwhals expressions that DuckDB, Spark and polars all run."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import narwhals as nw
from narwhals.dtypes import DType

from bayesmagic.common.names import spell
from bayesmagic.data.histogram import GRID_BINS, Ranges
from bayesmagic.data.rewriting import first_group, rewritten
from bayesmagic.data.schema import NUMBER, SPACES, ZERO_TIME, CellRules, MissingValues
from bayesmagic.model.cpd.text.documents import LETTERS_IN_A_WORD, ONE_BY_ONE, TWO_BY_TWO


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
    gaps = [*missing.numbers, *(float(word) for word in missing.words if word in ("inf", "-inf"))]
    return ~number.is_nan() & ~number.is_in(gaps) if gaps else ~number.is_nan()


def parsed(text: nw.Expr) -> nw.Expr:
    """The finite number that trimmed text spells, or null."""
    return finite(nw.when(text.str.contains(NUMBER)).then(text).cast(nw.Float64))


def finite(number: nw.Expr) -> nw.Expr:
    """Null in place of NaN and ±∞. Every engine takes NaN to be above ∞."""
    # Not `is_finite`, for which Spark copies the expression four times.
    return nw.when(number.abs() < math.inf).then(number)


class LazyColumn(NamedTuple):
    """A column of a frame that a query engine holds, and how to read its cells."""

    cells: nw.Expr
    dtype: DType
    rules: CellRules
    library: nw.Implementation

    def spelled(self, text: str) -> str:
        """A cell that came back as text. Each library prints a float in its own way."""
        return (
            spell(float(text)) if text and self.dtype.is_numeric() and not self.dtype.is_integer() else text
        )

    def _trimmed(self) -> nw.Expr:
        if self.dtype == nw.Boolean:
            return nw.coalesce(
                nw.when(self.cells).then(nw.lit("True")), nw.when(~self.cells).then(nw.lit("False"))
            )
        text = self.cells.cast(nw.String)
        if self.dtype.is_numeric():
            return nw.when(~self.cells.cast(nw.Float64).is_nan()).then(text)
        text = text.str.strip_chars(SPACES)
        if self.dtype == nw.Datetime and not self.rules.date_part:
            return text.str.replace_all(ZERO_TIME, "")
        return text

    def _rewritten(self) -> nw.Expr:
        text = self._trimmed()
        return text if self.dtype.is_numeric() else rewritten(text, self.rules, self.library)

    def _is_absent(self) -> nw.Expr:
        missing, text = self.rules.missing, self._trimmed()
        if self.dtype.is_numeric():
            return ~_known(self.cells.cast(nw.Float64), missing)
        absent = text.str.to_lowercase().is_in(missing.words)
        if missing.spared:
            absent &= ~text.is_in(missing.spared)
        if missing.numbers:
            absent |= parsed(self._rewritten()).is_in(missing.numbers).fill_null(False)
        return absent

    def texts(self) -> nw.Expr:
        """A cell as trimmed text: empty if it is missing."""
        return nw.when(~self._is_absent()).then(self._rewritten()).fill_null("")

    def marked_texts(self, mark: str, first_letter: bool) -> nw.Expr:
        """As `texts`, but a missing cell keeps its spelling, after the mark."""
        text = self._rewritten().str.slice(0, 1) if first_letter else self._rewritten()
        gap = nw.concat_str(nw.lit(mark), self._trimmed())
        return nw.when(self._is_absent()).then(gap).otherwise(text).fill_null("")

    def numbers(self) -> nw.Expr:
        """A cell as a finite number, or null."""
        if self.dtype.is_numeric() or self.dtype == nw.Boolean:
            number = finite(self.cells.cast(nw.Float64))
        else:
            number = parsed(self._rewritten())
        if self.rules.amounts and self.rules.missing.extra:  # `missing "$ -"` looks like an amount
            number = nw.when(~self._is_absent()).then(number)
        gaps = self.rules.missing.numbers
        return nw.when(~number.is_in(gaps)).then(number) if gaps else number


def bin_of(number: nw.Expr, edges: tuple[float, ...]) -> nw.Expr:
    """As `bin_codes`, with null for MISSING."""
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
    """Roughly: what spaces separate, or more in the scripts that have no spaces."""
    length = text.str.len_chars().cast(nw.Int64)
    spaces, han, joined = (
        length - text.str.replace_all(gone, "").str.len_chars()
        for gone in (" ", f"[{ONE_BY_ONE}]", f"[{TWO_BY_TWO}]")
    )
    return spaces + (han + joined // LETTERS_IN_A_WORD).clip(lower_bound=1)


def _runs(text: nw.Expr) -> nw.Expr:
    return text.str.replace_all(r"[^\p{L}\p{M}\p{N}_]+", " ")


def pieces_of(text: nw.Expr) -> nw.Expr:
    """A list of a text's runs of letters, each of which `tokens` has still to read."""
    return _runs(text).str.split(" ")


def terms_of(text: nw.Expr, pairs: bool, library: nw.Implementation) -> nw.Expr:
    """As `tokens`: a list of a text's words, and perhaps of their neighbouring pairs. Some are empty."""
    group, runs = first_group(library), _runs(text)
    # Libraries differ on the two capitals whose small letter depends on more than themselves.
    runs = runs.str.replace_all("İ", "i\u0307").str.replace_all(r"(\p{L})Σ(?: |$)", f"{group}ς ")
    runs = runs.str.replace_all(f"([{ONE_BY_ONE}][\u3099\u309a]?|[{TWO_BY_TWO}]+)", f" {group} ")
    words = runs.str.replace_all(rf"([{TWO_BY_TWO}]\p{{M}}*)", f"{group} {group}").str.to_lowercase()
    if not pairs:
        return words.str.split(" ")
    # Each word stands between its two pairs, as in `a;a;a b;b;b `, and the half pair at each end is cut off.
    joined = words.str.replace_all(" *([^ ]+) *", f"{group};{group};{group} ")
    return joined.str.replace_all("^[^;]*;|;[^;]*$|^ +$", "").str.split(";")

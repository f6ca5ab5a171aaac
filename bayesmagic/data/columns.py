"""One column in memory. It is factorised once, and all later work is on its distinct values."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any, Literal, TypeAlias

import narwhals as nw
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from bayesmagic.common.arrays import MISSING, Floats, Ints, Mask, bin_codes
from bayesmagic.common.config import MAX_STATES
from bayesmagic.common.names import natural_order, spell
from bayesmagic.data.cells import edge_bytes
from bayesmagic.data.documents import tokenize
from bayesmagic.data.number_texts import NumberTexts, read_numbers
from bayesmagic.data.profile import PADDED, Categories
from bayesmagic.data.rewriting import rewritten
from bayesmagic.data.schema import NUMBER, SPACES, ZERO_TIME, CellRules
from bayesmagic.data.threads import cached
from bayesmagic.errors import DataError
from bayesmagic.model.cpd.text.documents import Documents
from bayesmagic.model.variables import Variable

Unseen: TypeAlias = dict[str, int]  # each value that means nothing to the model, and how many cells hold it

# What the order of a categorical type's values means: they rise, or were listed so, or nothing.
_CategoryOrder: TypeAlias = Literal["rising", "listed", "none"]


def as_mask(flags: pa.Array) -> Mask:
    return np.asarray((flags.fill_null(False) if flags.null_count else flags).to_numpy(zero_copy_only=False))


def _is_number(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind))


def unreadable(name: str, what: object) -> DataError:
    return DataError(
        f"the column {name} holds {what}, not states, numbers or text",
        hint="convert it, or leave it out with `ignore`",
    )


def interval_codes(numbers: Floats, intervals: Sequence[tuple[float, float]]) -> Ints:
    """The interval that each number lies in, or MISSING."""
    lows, highs = np.array(intervals).T
    order = np.argsort(lows)
    nearest = order[np.searchsorted(lows[order], numbers, side="right") - 1]
    return np.where((lows[nearest] <= numbers) & (numbers <= highs[nearest]), nearest, MISSING)


class MemoryColumn:
    """A column of any frame library, read as numbers, as states or as texts."""

    def __init__(self, series: nw.Series[Any], rules: CellRules, crowded: bool = False) -> None:
        self.name = series.name
        self.crowded = crowded and not rules.rewrites  # its table has too many values to list or to look for
        self.rules = rules
        self.typed: NDArray[np.number[Any]] | None = None  # its cells, if it is of a numeric type
        self._category_order: _CategoryOrder | None = None  # if it is of a categorical type
        self._cells: pa.Array = None  # all its cells, or the values that `_indices` picks from
        self._indices: Ints | None = None
        native = series.to_native()
        if isinstance(native, pa.ChunkedArray):
            self._take_arrow(native)
        elif not isinstance(native, pd.Series):
            self._take_other(series)
        elif isinstance(native.dtype, np.dtype) and native.dtype.kind in "iuf":
            kind = np.dtype(float) if native.dtype == np.float16 else native.dtype.newbyteorder("=")
            self.typed = native.to_numpy().astype(kind, copy=False)
        elif native.dtype.kind == "c":
            raise unreadable(self.name, "complex numbers")
        elif isinstance(native.dtype, pd.CategoricalDtype):
            self._take_labels(native.cat.codes.to_numpy(), native.cat.categories)
            self._declare("rising" if native.cat.ordered else "listed")
        elif native.dtype == object or isinstance(native.dtype, pd.PeriodDtype | pd.IntervalDtype):
            try:
                self._take_labels(*pd.factorize(native.to_numpy()))
            except TypeError:
                raise unreadable(self.name, "lists or other containers") from None
        elif isinstance(native.dtype, pd.SparseDtype):
            self._take_arrow(pa.array(native.to_numpy(), from_pandas=True))
        else:
            self._take_arrow(pa.array(native))

    def _declare(self, order: _CategoryOrder) -> None:
        self._category_order, self.rules = order, self.rules.among_categories()

    def _take_other(self, series: nw.Series[Any]) -> None:
        """Polars shares one list of categories among its `Categorical` columns, so that list says nothing."""
        if series.dtype == nw.Categorical:
            self._take_arrow(series.cast(nw.String).to_arrow())
            self._declare("none")
            return
        self._take_arrow(series.to_arrow())
        if series.dtype == nw.Enum:
            self._declare("rising")

    def _take_dictionary(self, cells: pa.Array | pa.ChunkedArray) -> None:
        """Unless it is ordered, a dictionary may list its values as the rows happened to bring them."""
        coded = cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
        labels = coded.dictionary
        if pa.types.is_nested(labels.type):
            raise unreadable(self.name, labels.type)
        blanked = labels.to_pandas().astype(object).where(as_mask(labels.is_valid()), "")
        self._take_labels(coded.indices.cast(pa.int64()).fill_null(MISSING).to_numpy(), blanked)
        self._declare("rising" if coded.type.ordered else "none")

    def _take_labels(self, indices: NDArray[np.integer[Any]], labels: Iterable[object]) -> None:
        """Row i holds `labels[indices[i]]`, or nothing where the index is negative."""
        self._cells = pa.array([*map(spell, labels), None], pa.large_string())
        self._indices = np.where(indices < 0, np.int32(len(self._cells) - 1), indices)

    def _take_arrow(self, cells: pa.Array | pa.ChunkedArray) -> None:
        if pa.types.is_dictionary(cells.type):
            self._take_dictionary(cells)
            return
        if pa.types.is_decimal(cells.type):  # through text, which rounds as a written number does
            cells = cells.cast(pa.string()).cast(pa.float64())
        if pa.types.is_duration(cells.type):  # as seconds, whatever unit the frame counts in
            ticks = np.timedelta64(1, "s") / np.timedelta64(1, cells.type.unit)
            cells = pc.divide(cells.cast(pa.int64()).cast(pa.float64(), safe=False), ticks)
        if pa.types.is_nested(cells.type):
            raise unreadable(self.name, cells.type)
        if _is_number(cells.type):
            self.typed, self._cells = cells.to_numpy(zero_copy_only=False), cells
        elif pa.types.is_timestamp(cells.type):
            self._take_timestamps(cells)
        elif pa.types.is_boolean(cells.type):
            flags = cells.cast(pa.int8()).fill_null(MISSING).to_numpy(zero_copy_only=False)
            self._take_labels(flags, [False, True])
        else:
            self._cells = cells if pa.types.is_string(cells.type) else cells.cast(pa.large_string())

    def _take_timestamps(self, cells: pa.Array | pa.ChunkedArray) -> None:
        if self.rules.date_part:  # no part is finer than an hour, and few values are quick to spell
            cells = pc.floor_temporal(pc.local_timestamp(cells), unit="hour")
        self._indices, moments = _dictionary(cells)
        self._cells = moments.cast(pa.string())
        if not self.rules.date_part:
            self._cells = pc.replace_substring_regex(self._cells, ZERO_TIME, "")

    @cached
    def _spelled(self) -> tuple[Ints, pa.Array]:
        """Each row's place among the distinct values, and those values as trimmed text."""
        indices, values = self._indices, self._cells
        if indices is None and self.crowded and self.typed is None:
            indices = np.arange(len(values))
            values = values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values
        elif indices is None:
            indices, values = _dictionary(pa.array(self.typed) if values is None else values)
        if self.typed is not None:
            whole = pa.types.is_integer(values.type)
            numbers = values.to_numpy(zero_copy_only=False)
            spelled = (None if math.isnan(number) else spell(number) for number in numbers)
            values = values.cast(pa.string()) if whole else pa.array(spelled, pa.string())
        return indices, pc.utf8_trim(values, SPACES)

    @cached
    def _read(self) -> tuple[pa.Array, Mask]:
        """What the rules make of each of those values, and which of them mark a missing cell."""
        values, missing = self._spelled[1], self.rules.missing
        short = as_mask(pc.less_equal(pc.binary_length(values), 4 * max(map(len, missing.words))))
        candidates = values.filter(short)
        is_word = as_mask(pc.is_in(pc.utf8_lower(candidates), pa.array(missing.words)))
        absent = np.zeros(len(values), dtype=bool)
        absent[short] = is_word & ~as_mask(pc.is_in(candidates, pa.array(missing.spared, pa.string())))
        if self.rules.rewrites and self.typed is None:
            texts = nw.from_native(pa.table({"text": values.cast(pa.string())}))
            change = rewritten(nw.col("text"), self.rules, texts.implementation)
            values = texts.select(text=change).to_native()["text"].combine_chunks()
        if missing.numbers:
            absent |= np.isin(_parse(values), missing.numbers)
        return values, absent

    @cached
    def factorised(self) -> tuple[Ints, pa.Array]:
        """Each row's place among the distinct values, and those values as they are read: null if missing."""
        indices, (values, absent) = self._spelled[0], self._read
        if absent.any():
            values = pc.if_else(absent, None, values)
        if not self.rules.rewrites:
            return indices, values
        places, fewer = _dictionary(values)
        return places[indices], fewer

    @property
    def gaps(self) -> frozenset[str]:
        """How missing cells are spelled, other than as nothing."""
        if self._number_texts:
            return self._number_texts.gaps
        if self.plain_numbers is not None:
            codes = self.rules.missing.numbers
            return frozenset(spell(code) for code in codes if (np.asarray(self.typed, float) == code).any())
        (indices, values), absent = self._spelled, self._read[1]
        if absent.any() and self._category_order:  # a category may have no rows
            absent = absent & (np.bincount(indices, minlength=len(values)) > 0)
        return frozenset(values.filter(absent).to_pylist()) - {""}

    @property
    def categories(self) -> Categories | None:
        if self._category_order is None or self.rules.rewrites:
            return None
        values = self.factorised[1].drop_null()
        states = tuple(dict.fromkeys(values.to_pylist())) if len(values) <= MAX_STATES else ()
        if self._category_order == "none":
            return Categories(tuple(natural_order(states)))
        return Categories(states, ordered=self._category_order == "rising")

    @cached
    def value_numbers(self) -> Floats:
        return _parse(self.factorised[1])

    @cached
    def _typed_numbers(self) -> tuple[Floats, bool]:
        """With NaN for what is not finite, and whether any was infinite."""
        numbers = np.asarray(self.typed, dtype=float)
        if self.rules.missing.numbers:
            numbers = np.where(np.isin(numbers, self.rules.missing.numbers), np.nan, numbers)
        infinite = np.isinf(numbers)
        return (np.where(infinite, np.nan, numbers), True) if infinite.any() else (numbers, False)

    @cached
    def _number_texts(self) -> NumberTexts | None:
        is_text = self.typed is None and self._indices is None and not self.rules.rewrites
        return read_numbers(self._cells, self.rules.missing) if is_text else None

    @property
    def plain_numbers(self) -> Floats | None:
        """(rows,): if it holds only numbers and gaps, and so need not be factorised."""
        if self.typed is None:
            return self._number_texts.numbers if self._number_texts else None
        numbers, any_infinite = self._typed_numbers
        return None if any_infinite else numbers

    @property
    def padded(self) -> bool:
        """Whether one of its `plain_numbers` is written with zeros in front."""
        if self.typed is not None:
            return False
        zeros = self._cells.filter(pc.starts_with(self._cells, "0"))
        return bool(pc.any(pc.match_substring_regex(zeros, PADDED)).as_py())

    @cached
    def absent(self) -> Mask:
        """(rows,): where the cell is missing."""
        indices, values = self.factorised
        gaps = as_mask(values.is_null())
        return gaps[indices] if gaps.any() else np.zeros(len(indices), dtype=bool)

    def numbers(self) -> tuple[Floats, Unseen]:
        """NaN for a cell that is missing or is no number."""
        if self.plain_numbers is not None:
            return self.plain_numbers, {}
        rows = self.value_numbers[self.factorised[0]] if self.typed is None else self._typed_numbers[0]
        return rows, self._unseen(np.isnan(self.value_numbers))

    def codes(self, variable: Variable, out: Ints) -> Unseen:
        """Write each row's state into `out`."""
        if variable.edges is not None and self.plain_numbers is not None:
            out[:] = bin_codes(self.plain_numbers, variable.edges)
            return {}
        indices, values = self.factorised
        states = np.full(len(values), MISSING, dtype=out.dtype)
        if variable.edges is not None:
            states[:] = bin_codes(self.value_numbers, variable.edges)
        elif variable.intervals:
            states[:] = interval_codes(self.value_numbers, variable.intervals)
        by_name = np.flatnonzero((states == MISSING) & as_mask(values.is_valid()))
        found = map(variable.lookup, values.take(by_name).to_pylist())
        states[by_name] = [MISSING if state is None else state for state in found]
        np.take(states, indices, out=out, mode="clip")
        return self._unseen(states == MISSING)

    def documents(self, pairs: bool) -> Documents:
        indices, values = self.factorised
        documents = tokenize(values, pairs)
        in_order = len(values) == len(indices) and (indices == np.arange(len(indices))).all()
        return documents if in_order else documents.take(indices)

    def _unseen(self, lost: Mask) -> Unseen:
        """How many cells hold each of the distinct values that `lost` marks."""
        indices, values = self.factorised
        lost = lost & as_mask(values.is_valid())
        if not lost.any():
            return {}
        rows = np.bincount(indices, minlength=len(values))
        lost &= rows > 0
        return totals_by_value(values.filter(lost), rows[lost])


def totals_by_value(values: pa.Array, counts: Ints) -> dict[str, int]:
    """Each value's count. A value comes twice where trimming made two spellings the same."""
    texts = values.to_numpy(zero_copy_only=False).tolist()
    totals: dict[str, int] = dict(zip(texts, counts.tolist(), strict=True))
    if len(totals) < len(texts):
        totals = dict.fromkeys(totals, 0)
        for value, count in zip(texts, counts.tolist(), strict=True):
            totals[value] += count
    return totals


def _dictionary(cells: pa.Array | pa.ChunkedArray) -> tuple[Ints, pa.Array]:
    """Each cell's place among the distinct values, and those values. Null is one of them."""
    coded = pc.dictionary_encode(cells, null_encoding="encode")
    coded = coded.combine_chunks() if isinstance(coded, pa.ChunkedArray) else coded
    return coded.indices.to_numpy(), coded.dictionary


def _parse(values: pa.Array) -> Floats:
    """The finite number that each string spells, or NaN."""
    numbers = np.full(len(values), np.nan)
    first = edge_bytes(values, last=False)
    plain = (first >= ord("+")) & (first <= ord("9"))  # spares most words the pattern
    plain[plain] = as_mask(pc.match_substring_regex(values.filter(plain), NUMBER))
    numbers[plain] = values.filter(plain).cast(pa.float64()).to_numpy()
    return np.where(np.isinf(numbers), np.nan, numbers)

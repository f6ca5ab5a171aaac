"""One column in memory. It is factorised once, and all later work is on its distinct values.

A call to Arrow costs as much as reading a few values in Python, so up to `FEW_VALUES` are read there.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from itertools import compress
from typing import Any, Literal, NamedTuple, TypeAlias

import narwhals as nw
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from bayesmagic.common.arrays import MISSING, Floats, Ints, Mask, bin_codes
from bayesmagic.common.config import MAX_STATES
from bayesmagic.common.names import as_number, natural_order, spell
from bayesmagic.data.cells import edge_bytes
from bayesmagic.data.documents import tokenize
from bayesmagic.data.number_texts import NumberTexts, read_numbers
from bayesmagic.data.profile import FEW_VALUES, PADDED, Categories
from bayesmagic.data.rewriting import rewritten
from bayesmagic.data.schema import NUMBER, SPACES, ZERO_TIME, CellRules
from bayesmagic.data.threads import cached
from bayesmagic.errors import DataError
from bayesmagic.model.cpd.text.documents import Documents
from bayesmagic.model.variables import Variable

Unseen: TypeAlias = dict[str, int]  # each value that means nothing to the model, and how many cells hold it

# What the order of a categorical type's values means: they rise, or were listed so, or nothing.
_CategoryOrder: TypeAlias = Literal["rising", "listed", "none"]

_MANY_ROWS = 10_000
_FEW_LABELS = 16


def as_mask(flags: pa.Array) -> Mask:
    return np.asarray((flags.fill_null(False) if flags.null_count else flags).to_numpy(zero_copy_only=False))


def texts_at(values: pa.Array, chosen: Mask) -> list[str]:
    if len(values) <= FEW_VALUES:
        return list(compress(values.to_pylist(), chosen.tolist()))
    return list(values.filter(chosen).to_numpy(zero_copy_only=False).tolist())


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


class PlainNumbers(NamedTuple):
    """A column of finite numbers and gaps."""

    cells: Floats  # (rows,), with NaN for a gap
    low: float  # ∞ if there are no numbers
    high: float
    has_gaps: bool

    @staticmethod
    def of(cells: Floats) -> PlainNumbers:
        low = float(np.minimum.reduce(cells, initial=np.inf))
        if has_gaps := math.isnan(low):
            low = float(np.fmin.reduce(cells, initial=np.inf))
        return PlainNumbers(cells, low, float(np.fmax.reduce(cells, initial=-np.inf)), has_gaps)


class MemoryColumn:
    """A column of any frame library, read as numbers, as states or as texts."""

    def __init__(
        self, name: str, series: nw.Series[Any] | pd.Series[Any], rules: CellRules, crowded: bool = False
    ) -> None:
        self.name = name
        self.crowded = crowded and not rules.rewrites  # its table has too many values to list or to look for
        self.rules = rules
        self.typed: NDArray[np.number[Any]] | None = None  # its cells, if it is of a numeric type
        self._category_order: _CategoryOrder | None = None  # if it is of a categorical type
        self._cells: pa.Array = None  # all its cells, or the values that `_indices` picks from
        self._indices: Ints | None = None
        if isinstance(series, pd.Series):
            self._take_pandas(series)
        elif isinstance(native := series.to_native(), pa.ChunkedArray):
            self._take_arrow(native)
        else:
            self._take_other(series)

    def _take_pandas(self, native: pd.Series[Any]) -> None:
        dtype = native.dtype
        if isinstance(dtype, np.dtype) and dtype.kind in "iuf":
            kind = np.dtype(float) if dtype.type is np.float16 else dtype.newbyteorder("=")
            self.typed = np.asarray(native.values, kind)
        elif dtype.kind == "c":
            raise unreadable(self.name, "complex numbers")
        elif isinstance(dtype, pd.CategoricalDtype):
            self._take_labels(pd.Categorical(native).codes, dtype.categories)
            self._declare("rising" if dtype.ordered else "listed")
        elif dtype.type is np.object_ or isinstance(dtype, pd.PeriodDtype | pd.IntervalDtype):
            try:
                self._take_labels(*pd.factorize(native.to_numpy()))
            except TypeError:
                raise unreadable(self.name, "lists or other containers") from None
        elif isinstance(dtype, pd.SparseDtype):
            self._take_arrow(pa.array(native.to_numpy(), from_pandas=True))
        elif isinstance(cells := native.array, pd.arrays.ArrowExtensionArray):
            self._take_arrow(pa.array(cells))  # quicker than from the Series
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
        if indices is None and self.typed is None and (self.crowded or len(values) == 1):
            indices = np.arange(len(values))
            values = values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values
        elif indices is None:
            indices, values = _dictionary(values) if values is not None else _number_dictionary(self.typed)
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
        if len(values) <= FEW_VALUES and not self.rules.rewrites:
            marked = [text is not None and missing.marks(text) for text in values.to_pylist()]
            return values, np.array(marked, dtype=bool)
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

    @cached
    def valid(self) -> Mask:
        """Which of the distinct values are not missing."""
        values = self.factorised[1]
        return as_mask(values.is_valid()) if values.null_count else np.ones(len(values), dtype=bool)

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
        return frozenset(texts_at(values, absent)) - {""}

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
    def _typed_numbers(self) -> Floats:
        numbers, codes = np.asarray(self.typed, dtype=float), self.rules.missing.numbers
        return np.where(np.isin(numbers, codes), np.nan, numbers) if codes else numbers

    @cached
    def _number_texts(self) -> NumberTexts | None:
        is_text = self.typed is None and self._indices is None and not self.rules.rewrites
        return read_numbers(self._cells, self.rules.missing) if is_text else None

    @cached
    def plain_numbers(self) -> PlainNumbers | None:
        """If it holds only finite numbers and gaps, and so need not be factorised."""
        if self.typed is None:
            return PlainNumbers.of(self._number_texts.numbers) if self._number_texts else None
        numbers = PlainNumbers.of(self._typed_numbers)
        return numbers if numbers.low > -math.inf and numbers.high < math.inf else None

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
        indices = self.factorised[0]
        return np.zeros(len(indices), dtype=bool) if self.valid.all() else ~self.valid[indices]

    def numbers(self) -> tuple[Floats, Unseen]:
        """NaN for a cell that is missing or is no number."""
        if self.plain_numbers is not None:
            return self.plain_numbers.cells, {}
        if self.typed is None:
            rows = self.value_numbers[self.factorised[0]]
        else:
            rows = np.where(np.isinf(self._typed_numbers), np.nan, self._typed_numbers)
        return rows, self._unseen(np.isnan(self.value_numbers))

    def codes(self, variable: Variable, out: Ints) -> Unseen:
        """Write each row's state into `out`."""
        if variable.edges is not None and self.plain_numbers is not None:
            out[:] = bin_codes(self.plain_numbers.cells, variable.edges)
            return {}
        indices, values = self.factorised
        states = np.full(len(values), MISSING, dtype=out.dtype)
        if variable.edges is not None:
            states[:] = bin_codes(self.value_numbers, variable.edges)
        elif variable.intervals:
            states[:] = interval_codes(self.value_numbers, variable.intervals)
        by_name = (states == MISSING) & self.valid
        found = map(variable.lookup, texts_at(values, by_name))
        states[by_name] = [MISSING if state is None else state for state in found]
        if len(indices) > _MANY_ROWS and np.array_equal(states, np.arange(len(states))):
            out[:] = indices
        else:
            states.take(indices, out=out, mode="clip")
        return self._unseen(states == MISSING)

    def documents(self, pairs: bool) -> Documents:
        indices, values = self.factorised
        documents = tokenize(values, pairs)
        in_order = len(values) == len(indices) and (indices == np.arange(len(indices))).all()
        return documents if in_order else documents.take(indices)

    def _unseen(self, lost: Mask) -> Unseen:
        """How many cells hold each of the distinct values that `lost` marks."""
        indices, values = self.factorised
        lost = lost & self.valid
        if not lost.any():
            return {}
        rows = np.bincount(indices, minlength=len(values))
        lost &= rows > 0
        return totals_by_value(texts_at(values, lost), rows[lost])


def totals_by_value(texts: list[str], counts: Ints) -> dict[str, int]:
    """Each value's count. A value comes twice where trimming made two spellings the same."""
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


def _number_dictionary(numbers: Any) -> tuple[Ints, pa.Array]:
    """As `_dictionary`. A long column of a few consecutive whole numbers, as labels are, needs no hashing."""
    if numbers.dtype.kind in "iu" and len(numbers) > _MANY_ROWS:
        low, high = numbers.min(), numbers.max()
        if (count := int(high) - int(low) + 1) <= _FEW_LABELS:
            places = np.subtract(numbers, low, out=np.empty(len(numbers), np.int8), casting="unsafe")
            if all((places == place).any() for place in range(count)):
                return places, pa.array(np.arange(count, dtype=numbers.dtype) + low)
    return _dictionary(pa.array(numbers))


def _parse(values: pa.Array) -> Floats:
    """The finite number that each string spells, or NaN."""
    if len(values) <= FEW_VALUES:
        return np.array([as_number(text or "") for text in values.to_pylist()], dtype=float)
    numbers = np.full(len(values), np.nan)
    first = edge_bytes(values, last=False)
    plain = (first >= ord("+")) & (first <= ord("9"))  # spares most words the pattern
    plain[plain] = as_mask(pc.match_substring_regex(values.filter(plain), NUMBER))
    numbers[plain] = values.filter(plain).cast(pa.float64()).to_numpy()
    return np.where(np.isinf(numbers), np.nan, numbers)

"""One column in memory. It is factorised once, and all later work is on its distinct values."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import Any, TypeAlias

import narwhals as nw
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from bayesmagic.common.arrays import MISSING, Floats, Ints, Mask
from bayesmagic.common.config import MAX_STATES
from bayesmagic.common.names import spell
from bayesmagic.data.documents import tokenize
from bayesmagic.data.profile import FEW_VALUES, MOST_NON_NUMERIC, Depth, Profile
from bayesmagic.data.schema import NUMBER, SPACES, ZERO_TIME, MissingValues
from bayesmagic.errors import DataError
from bayesmagic.model.cpd.text.documents import ONE_BY_ONE, Documents
from bayesmagic.model.variables import Variable

Unseen: TypeAlias = dict[str, int]  # each value that means nothing to the model, and how many cells hold it

_FIRST_ROWS = 512  # rows that are enough to tell that most numeric columns have many values


def _mask(flags: pa.Array) -> Mask:
    return np.asarray((flags.fill_null(False) if flags.null_count else flags).to_numpy(zero_copy_only=False))


def _is_number(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind))


def unreadable(name: str, what: object) -> DataError:
    return DataError(
        f"the column {name} holds {what}, not states, numbers or text",
        hint="convert it, or leave it out with `ignore`",
    )


def bin_codes(numbers: Floats, edges: tuple[float, ...]) -> Ints:
    """Each number's bin, closed on the left. NaN is MISSING."""
    return np.where(np.isnan(numbers), MISSING, np.searchsorted(edges, numbers, side="right"))


class MemoryColumn:
    """A column of any frame library, read as a profile, as numbers, as states or as texts."""

    def __init__(self, series: nw.Series[Any], missing: MissingValues) -> None:
        self.name = series.name
        self.missing = missing
        self.categories = False  # the frame itself says that it is categorical
        self._typed: NDArray[np.number[Any]] | None = None  # its cells, if it is of a numeric type
        self._cells: pa.Array = None  # all its cells, or the values that `_indices` picks from
        self._indices: Ints | None = None
        native = series.to_native()
        if not isinstance(native, pd.Series):
            self._take_arrow(native if isinstance(native, pa.ChunkedArray) else series.to_arrow())
        elif isinstance(native.dtype, np.dtype) and native.dtype.kind in "iuf":
            kind = np.dtype(float) if native.dtype == np.float16 else native.dtype.newbyteorder("=")
            self._typed = native.to_numpy().astype(kind, copy=False)
        elif native.dtype.kind == "c":
            raise unreadable(self.name, "complex numbers")
        elif isinstance(native.dtype, pd.CategoricalDtype):
            self.categories = True
            self._take_labels(native.cat.codes.to_numpy(), native.cat.categories)
        elif native.dtype == object or isinstance(native.dtype, pd.PeriodDtype | pd.IntervalDtype):
            try:
                self._take_labels(*pd.factorize(native.to_numpy()))
            except TypeError:
                raise unreadable(self.name, "lists or other containers") from None
        elif isinstance(native.dtype, pd.SparseDtype):
            self._take_arrow(pa.array(native.to_numpy(), from_pandas=True))
        else:
            self._take_arrow(pa.array(native))

    def _take_labels(self, indices: NDArray[np.integer[Any]], labels: Iterable[object]) -> None:
        """Row i holds `labels[indices[i]]`, or nothing where the index is negative."""
        self._cells = pa.array([*map(spell, labels), None], pa.large_string())
        self._indices = np.where(indices < 0, np.int32(len(self._cells) - 1), indices)

    def _take_arrow(self, cells: pa.Array | pa.ChunkedArray) -> None:
        if pa.types.is_dictionary(cells.type):
            cells = cells.cast(cells.type.value_type)
        if pa.types.is_decimal(cells.type):  # through text, which rounds as a written number does
            cells = cells.cast(pa.string()).cast(pa.float64())
        if pa.types.is_duration(cells.type):  # as seconds, whatever unit the frame counts in
            ticks = np.timedelta64(1, "s") / np.timedelta64(1, cells.type.unit)
            cells = pc.divide(cells.cast(pa.int64()).cast(pa.float64(), safe=False), ticks)
        if pa.types.is_nested(cells.type):
            raise unreadable(self.name, cells.type)
        if _is_number(cells.type):
            self._typed, self._cells = cells.to_numpy(zero_copy_only=False), cells
        elif pa.types.is_timestamp(cells.type):
            self._cells = pc.replace_substring_regex(cells.cast(pa.string()), ZERO_TIME, "")
        elif pa.types.is_boolean(cells.type):
            flags = cells.cast(pa.int8()).fill_null(MISSING).to_numpy(zero_copy_only=False)
            self._take_labels(flags, [False, True])
        else:
            self._cells = cells if pa.types.is_string(cells.type) else cells.cast(pa.large_string())

    @cached_property
    def _factorised(self) -> tuple[Ints, pa.Array]:
        """Each row's place among the distinct values, and those values as trimmed text: null if missing."""
        indices, values = self._indices, self._cells
        if indices is None:
            cells = pa.array(self._typed) if values is None else values
            coded = pc.dictionary_encode(cells, null_encoding="encode")
            coded = coded.combine_chunks() if isinstance(coded, pa.ChunkedArray) else coded
            indices, values = coded.indices.to_numpy(), coded.dictionary
        if self._typed is not None:
            whole = pa.types.is_integer(values.type)
            numbers = values.to_numpy(zero_copy_only=False)
            values = values.cast(pa.string()) if whole else pa.array(map(spell, numbers), pa.string())
        values = pc.utf8_trim(values, SPACES)
        short = _mask(pc.less_equal(pc.binary_length(values), 4 * max(map(len, self.missing.words))))
        candidates = values.filter(short)
        absent = np.zeros(len(values), dtype=bool)
        absent[short] = _mask(pc.is_in(pc.utf8_lower(candidates), pa.array(self.missing.words))) & ~_mask(
            pc.is_in(candidates, pa.array(self.missing.spared, pa.string()))
        )
        if self.missing.numbers:
            absent |= np.isin(_parse(values), self.missing.numbers)
        return indices, pc.if_else(absent, None, values) if absent.any() else values

    @cached_property
    def _value_numbers(self) -> Floats:
        return _parse(self._factorised[1])

    @cached_property
    def _typed_numbers(self) -> tuple[Floats, bool]:
        """With NaN for what is not finite, and whether any was infinite."""
        numbers = np.asarray(self._typed, dtype=float)
        if self.missing.numbers:
            numbers = np.where(np.isin(numbers, self.missing.numbers), np.nan, numbers)
        infinite = np.isinf(numbers)
        return (np.where(infinite, np.nan, numbers), True) if infinite.any() else (numbers, False)

    @property
    def _only_numbers(self) -> bool:
        """Whether it holds only numbers and gaps, and so need not be factorised."""
        return self._typed is not None and not self._typed_numbers[1]

    @cached_property
    def absent(self) -> Mask:
        """(rows,): where the cell is missing."""
        indices, values = self._factorised
        gaps = _mask(values.is_null())
        return gaps[indices] if gaps.any() else np.zeros(len(indices), dtype=bool)

    def profile(self, depth: Depth, used: Mask | None) -> Profile:
        """`used` marks the rows that learning will use, if not all."""
        if self._typed is not None and self._only_numbers:
            few = depth == "kind" and len(np.unique(self._typed[:_FIRST_ROWS])) <= FEW_VALUES
            if depth != "values" and not few:
                return self._numeric_profile(used)
        return self._profile_by_value(depth, used)

    def _profile_by_value(self, depth: Depth, used: Mask | None) -> Profile:
        """The arrays here have an entry for each distinct value."""
        indices, values = self._factorised
        rows = np.bincount(indices, minlength=len(values))
        rows_used = rows if used is None else np.bincount(indices[used], minlength=len(values))
        valid = _mask(values.is_valid())
        missing, live = int(rows_used[~valid].sum()), valid & (rows > 0)
        rows = np.where(valid, rows, 0)
        is_number = live & ~np.isnan(self._value_numbers)
        numbers, non_numeric = self._value_numbers[is_number], values.filter(live & ~is_number)
        whole = bool((numbers == np.floor(numbers)).all())
        list_all = depth == "values" or self.categories or (depth == "kind" and len(non_numeric))
        listed = None
        if live.sum() <= (MAX_STATES if list_all else FEW_VALUES):
            listed = _totals(values.filter(live), rows_used[live])
        return Profile(
            cells=int(rows.sum()),
            missing=missing,
            numeric=int(rows[is_number].sum()),
            low=float(numbers.min(initial=np.inf)),
            high=float(numbers.max(initial=-np.inf)),
            whole=whole,
            total=float((numbers * rows[is_number]).sum()) if whole else 0.0,
            words=int(_word_counts(non_numeric) @ rows[live & ~is_number]) if depth == "kind" else 0,
            values=listed,
            crowded=bool(live.sum() > MAX_STATES),
            non_numeric=_least(non_numeric, MOST_NON_NUMERIC),
            categories=self.categories,
        )

    def _numeric_profile(self, used: Mask | None) -> Profile:
        numbers = self._typed_numbers[0]
        gaps = np.isnan(numbers)
        absent = int(np.count_nonzero(gaps))
        whole = not any((np.floor(part) < part).any() for part in (numbers[:_FIRST_ROWS], numbers))
        return Profile(
            cells=len(numbers) - absent,
            missing=absent if used is None else int(np.count_nonzero(gaps & used)),
            numeric=len(numbers) - absent,
            low=float(np.fmin.reduce(numbers, initial=np.inf)),
            high=float(np.fmax.reduce(numbers, initial=-np.inf)),
            whole=whole,
            total=float(np.nansum(numbers)) if whole else 0.0,
            values=None,
        )

    def numbers(self) -> tuple[Floats, Unseen]:
        """NaN for a cell that is missing or is no number."""
        if self._only_numbers:
            return self._typed_numbers[0], {}
        rows = self._value_numbers[self._factorised[0]] if self._typed is None else self._typed_numbers[0]
        return rows, self._unseen(np.isnan(self._value_numbers))

    def codes(self, variable: Variable, out: Ints) -> Unseen:
        """Write each row's state into `out`."""
        if variable.edges is not None and self._only_numbers:
            out[:] = bin_codes(self._typed_numbers[0], variable.edges)
            return {}
        indices, values = self._factorised
        states = np.full(len(values), MISSING, dtype=out.dtype)
        if variable.edges is not None:
            states[:] = bin_codes(self._value_numbers, variable.edges)
        by_name = np.flatnonzero((states == MISSING) & _mask(values.is_valid()))
        found = map(variable.lookup, values.take(by_name).to_pylist())
        states[by_name] = [MISSING if state is None else state for state in found]
        np.take(states, indices, out=out, mode="clip")
        return self._unseen(states == MISSING)

    def documents(self) -> Documents:
        indices, values = self._factorised
        documents = tokenize(values)
        in_order = len(values) == len(indices) and (indices == np.arange(len(indices))).all()
        return documents if in_order else documents.take(indices)

    def _unseen(self, lost: Mask) -> Unseen:
        """How many cells hold each of the distinct values that `lost` marks."""
        indices, values = self._factorised
        lost = lost & _mask(values.is_valid())
        if not lost.any():
            return {}
        rows = np.bincount(indices, minlength=len(values))
        lost &= rows > 0
        return _totals(values.filter(lost), rows[lost])


def _totals(values: pa.Array, counts: Ints) -> dict[str, int]:
    """Each value's count. A value comes twice where trimming made two spellings the same."""
    totals: dict[str, int] = {}
    for value, count in zip(values.to_pylist(), counts.tolist(), strict=True):
        totals[value] = totals.get(value, 0) + count
    return totals


def _least(values: pa.Array, count: int) -> tuple[str, ...]:
    """The first few in sorted order, so that every backend shows the same ones."""
    if not len(values):
        return ()
    return tuple(sorted(values.take(pc.bottom_k_unstable(values, count)).to_pylist()))


def _parse(values: pa.Array) -> Floats:
    """The finite number that each string spells, or NaN."""
    numbers = np.full(len(values), np.nan)
    plain = _mask(pc.match_substring_regex(values, NUMBER))
    numbers[plain] = values.filter(plain).cast(pa.float64()).to_numpy()
    return np.where(np.isinf(numbers), np.nan, numbers)


def _word_counts(values: pa.Array) -> Ints:
    """Roughly: what spaces separate, and each Han or kana character."""
    counts = pc.count_substring(values, " ").to_numpy() + 1
    wide = ~_mask(pc.string_is_ascii(values))
    if wide.any():
        han = pc.count_substring_regex(values.filter(wide), f"[{ONE_BY_ONE}]").to_numpy()
        counts[wide] += np.maximum(han - 1, 0)
    return np.asarray(counts, dtype=np.int64)

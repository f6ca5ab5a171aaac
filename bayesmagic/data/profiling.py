"""The profile of a column in memory."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayesmagic.common.arrays import Floats, Ints, Mask, count_codes, weighted_count
from bayesmagic.common.config import MAX_STATES
from bayesmagic.data.cells import is_simple
from bayesmagic.data.columns import MemoryColumn, PlainNumbers, as_mask, texts_at, totals_by_value
from bayesmagic.data.majority import Vote
from bayesmagic.data.profile import FEW_VALUES, FIRST_ROWS, MOST_NON_NUMERIC, PADDED, Depth, Profile
from bayesmagic.model.cpd.text.documents import LETTERS_IN_A_WORD, ONE_BY_ONE, TWO_BY_TWO

_FEW_FRACTIONS = 10  # no guess asks how many more there are


def profile_of(column: MemoryColumn, depth: Depth, used: Mask | None, weights: Floats | None) -> Profile:
    """`used` marks the rows that learning will use, if not all. The `weights` of the others are 0."""
    numbers = None if depth == "values" else column.plain_numbers
    if numbers is not None and (depth == "gaps" or _are_many(column, numbers.cells)):
        return _of_numbers(column, numbers, depth, used, weights)
    return _by_value(column, depth, used, weights)


def _are_many(column: MemoryColumn, numbers: Floats) -> bool:
    """Floats are slow to spell, so for those the first rows, which may be mostly zeros, are not enough."""
    are_floats = column.typed is not None and column.typed.dtype.kind == "f"
    for part in [numbers[:FIRST_ROWS], numbers] if are_floats else [numbers[:FIRST_ROWS]]:
        ordered = np.sort(part)
        steps = np.count_nonzero(ordered[1:] > ordered[:-1])  # one fewer than the different values
        steps += len(ordered) > 1 and math.isnan(ordered[-1])  # NaN may be one of the values
        if steps > FEW_VALUES or (steps > _FEW_FRACTIONS and _has_fractions(ordered)):
            return True
    return False


def _has_fractions(numbers: Floats) -> bool:
    return bool(np.count_nonzero(np.floor(numbers) < numbers))


def _by_value(column: MemoryColumn, depth: Depth, used: Mask | None, weights: Floats | None) -> Profile:
    """The arrays here have an entry for each distinct value."""
    indices, values = column.factorised
    rows = count_codes(indices, len(values))
    rows_used = rows if used is None else np.bincount(indices[used], minlength=len(values))
    valid = column.valid
    missing, live = int(rows_used[~valid].sum()), valid & (rows > 0)
    rows = np.where(valid, rows, 0)
    is_number = live & ~np.isnan(column.value_numbers)
    numbers, non_numeric = column.value_numbers[is_number], values.filter(live & ~is_number)
    whole = not _has_fractions(numbers)
    categories = column.categories
    list_all = depth == "values" or categories or (depth != "gaps" and len(non_numeric))
    listed = None
    distinct = int(np.count_nonzero(live))
    if not column.crowded and distinct <= (MAX_STATES if list_all else FEW_VALUES):
        listed = totals_by_value(texts_at(values, live), rows_used[live])
    profile = Profile(
        cells=int(rows.sum()),
        missing=missing,
        gaps=column.gaps,
        numeric=int(rows[is_number].sum()),
        low=float(numbers.min(initial=np.inf)),
        high=float(numbers.max(initial=-np.inf)),
        whole=whole,
        padded=len(numbers) > 0 and bool(as_mask(pc.match_substring_regex(values, PADDED))[live].any()),
        words=0 if depth == "gaps" else int(_word_counts(non_numeric) @ rows[live & ~is_number]),
        values=listed,
        crowded=column.crowded or distinct > MAX_STATES,
        non_numeric=_least(non_numeric, MOST_NON_NUMERIC),
        categories=categories,
    )
    if depth in ("numbers", "gaps") or len(non_numeric):
        return profile
    held = rows.astype(float) if weights is None else weighted_count(indices, weights, len(values))
    weight = float(held[is_number].sum())
    majority = Vote.of(numbers, held[is_number], weight)
    return replace(profile, unique=whole and len(numbers) == profile.cells, weight=weight, majority=majority)


def _of_numbers(
    column: MemoryColumn, plain: PlainNumbers, depth: Depth, used: Mask | None, weights: Floats | None
) -> Profile:
    numbers, low, high, has_gaps = plain
    whole = not (_has_fractions(numbers[:FIRST_ROWS]) or _has_fractions(numbers))
    cells, missing, present = len(numbers), 0, None
    if has_gaps:
        present = ~np.isnan(numbers)
        cells = int(np.count_nonzero(present))
        missing = len(numbers) - cells if used is None else int(np.count_nonzero(used & ~present))
    unique, weight, majority = False, 0.0, Vote()
    if depth == "kind":
        if whole and (high - low + 1 >= cells or high > 2**53):
            exact = numbers if column.typed is None else column.typed
            unique = _all_differ(exact if present is None else exact[present])
        weight = float(cells if weights is None else weights @ ~np.isnan(numbers))
        majority = Vote.of(numbers, weights, weight)
    return Profile(
        cells=cells,
        missing=missing,
        gaps=column.gaps,
        numeric=cells,
        low=low,
        high=high,
        whole=whole,
        padded=whole and column.padded,
        values=None,
        unique=unique,
        weight=weight,
        majority=majority,
    )


def _all_differ(numbers: np.ndarray) -> bool:
    """The first rows spare most columns the sorting of the rest."""
    ordered = (np.sort(part) for part in (numbers[: 16 * FIRST_ROWS], numbers))
    return not any((part[1:] == part[:-1]).any() for part in ordered)


def _least(values: pa.Array, count: int) -> tuple[str, ...]:
    """The first few in sorted order, so that every backend shows the same ones."""
    if len(values) > FEW_VALUES:
        values = values.take(pc.bottom_k_unstable(values, count))
    return tuple(sorted(values.to_pylist())[:count])


def _word_counts(values: pa.Array) -> Ints:
    """Roughly: what spaces separate, or more in the scripts that have no spaces."""
    if is_simple(values):
        return np.ones(len(values), dtype=np.int64)
    counts = pc.count_substring(values, " ").to_numpy() + 1
    wide = ~as_mask(pc.string_is_ascii(values))
    if wide.any():
        han, joined = (
            pc.count_substring_regex(values.filter(wide), f"[{script}]").to_numpy()
            for script in (ONE_BY_ONE, TWO_BY_TWO)
        )
        counts[wide] += np.maximum(han + joined // LETTERS_IN_A_WORD - 1, 0)
    return np.asarray(counts, dtype=np.int64)

"""The sufficient statistics of a table: how often each state came with each combination of parents."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Self

import numpy as np

from bayesmagic.common.arrays import Floats, Ints, Mask, count_codes
from bayesmagic.model.cpd.additive import backoff_pseudocounts, is_thin
from bayesmagic.model.cpd.base import Origin
from bayesmagic.model.cpd.statistics import (
    EstimationSettings,
    Fallback,
    RowGroups,
    SufficientStatistics,
    in_units,
    restated_axis,
)
from bayesmagic.model.cpd.tabular import TabularCPD


@dataclass(frozen=True, eq=False)
class StateCounts(SufficientStatistics):
    counts: Floats  # (*parents, states)

    def __add__(self, other: Self) -> Self:
        return replace(self, counts=self.counts + other.counts)

    def restated(self, axis: int, moves: Ints, size: int) -> Self:
        return replace(self, counts=restated_axis(self.counts, axis, moves, size))

    def in_units_of(self, unit: float) -> Self:
        return replace(self, counts=in_units(self.counts, unit))

    def estimate(self, settings: EstimationSettings, origin: Origin = "counted") -> TabularCPD:
        if self.backs_off(settings):
            return TabularCPD.from_counts(self.counts, backoff_pseudocounts(self.counts), origin)
        return TabularCPD.from_counts(self.counts, settings.pseudocounts(self.counts.shape[-1]), origin)

    def backs_off(self, settings: EstimationSettings) -> bool:
        """Whether the table is thin, and so takes its prior from the additive model."""
        counts = self.counts
        return settings.may_back_off(counts.ndim - 1) and is_thin(counts.sum(axis=-1), counts.shape[-1])

    def fallbacks(self, settings: EstimationSettings) -> dict[Fallback, Mask]:
        if self.backs_off(settings):
            return {"thin": np.ones(self.counts.shape[:-1], dtype=bool)}
        return {} if settings.smoothing else {"uniform": np.asarray(self.counts.sum(axis=-1) == 0)}


def count_states(columns: Sequence[Ints], sizes: Sequence[int], groups: RowGroups) -> list[StateCounts]:
    """Count each column of codes, which has `sizes[i]` states, over the rows where it is not missing."""
    if not groups.shape and groups.weights is None:
        return [StateCounts(count_codes(*pair).astype(float)) for pair in zip(columns, sizes, strict=True)]

    # Each group has a spare first cell, where the code MISSING (−1) falls. That saves masking the rows.
    @lru_cache(maxsize=8)
    def first_state(size: int) -> Ints:
        return groups.index * (size + 1) + 1

    statistics = []
    for codes, size in zip(columns, sizes, strict=True):
        cells = np.bincount(first_state(size) + codes, groups.weights, (groups.size + 1) * (size + 1))
        counts = cells.reshape(-1, size + 1)[:-1, 1:]
        statistics.append(StateCounts(counts.astype(float).reshape(*groups.shape, size)))
    return statistics

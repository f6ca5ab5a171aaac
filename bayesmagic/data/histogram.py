"""A fine histogram of a numeric column, from which learning cuts a variable's few bins.

A column with too many values to bring back is first counted on a grid. The bins in which a cut may lie are
then counted again on finer grids, until the cut is exact.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from bayesmagic.common.arrays import Floats, Ints
from bayesmagic.common.indexing import flat_index

# The (low, high) stretches of a column to count, each in GRID_BINS bins. None asks for a bin for every value.
Ranges: TypeAlias = tuple[tuple[float, float], ...] | None
GRID_BINS = 8192


@dataclass(frozen=True, eq=False)
class Histogram:
    """The bins that hold anything, in rising order. Histograms of parts of a table add up to the whole's."""

    keys: Floats  # (bins,): the same for a bin in every part of the table
    low: Floats  # (bins,): the least value that each holds
    high: Floats  # (bins,): the greatest, which is `low` where it holds a single value
    weights: Floats  # (bins, classes)

    @staticmethod
    def of(
        keys: Floats, low: Floats, high: Floats, classes: Ints, weights: Floats, class_count: int
    ) -> Histogram:
        """Gather the entries that share a key. One with no key, no class or no weight is left out."""
        kept = ~np.isnan(keys) & (classes >= 0) & (weights > 0)
        distinct, bins = np.unique(keys[kept], return_inverse=True)
        lows, highs = np.full(len(distinct), np.inf), np.full(len(distinct), -np.inf)
        np.minimum.at(lows, bins, low[kept])
        np.maximum.at(highs, bins, high[kept])
        cells = flat_index([bins, classes[kept]], (len(distinct), class_count), len(bins))
        totals = np.bincount(cells, weights[kept], len(distinct) * class_count)
        return Histogram(distinct, lows, highs, totals.astype(float).reshape(-1, class_count))

    def __add__(self, other: Histogram) -> Histogram:
        count = self.weights.shape[1]
        keys = np.concatenate([self.keys, other.keys]).repeat(count)
        low = np.concatenate([self.low, other.low]).repeat(count)
        high = np.concatenate([self.high, other.high]).repeat(count)
        weights = np.concatenate([self.weights, other.weights]).ravel()
        return Histogram.of(keys, low, high, np.arange(len(keys)) % count, weights, count)

    def refined(self, bins: list[int], finer: Histogram) -> Histogram:
        """With these bins replaced by the finer ones inside them."""
        low = np.concatenate([np.delete(self.low, bins), finer.low])
        high = np.concatenate([np.delete(self.high, bins), finer.high])
        weights = np.concatenate([np.delete(self.weights, bins, axis=0), finer.weights])
        order = np.argsort(low)
        return Histogram(low[order], low[order], high[order], weights[order])


def bin_keys(numbers: Floats, ranges: Ranges) -> Floats:
    """The key of each number's bin: NaN for one outside the ranges. Where they overlap, the first counts."""
    if ranges is None:
        return numbers
    keys = np.full(len(numbers), np.nan)
    for i, (low, high) in reversed(list(enumerate(ranges))):
        inside = (numbers >= low) & (numbers <= high)
        keys[inside] = np.floor((numbers[inside] - low) / (high - low) * (GRID_BINS - 1)) + i * GRID_BINS
    return keys

"""A numeric column in sorted steps, from which bins are cut."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from bayesmagic.common.arrays import Floats, Ints

# The stretches of a column to look at, each in GRID steps; None asks for a step for every value.
Ranges: TypeAlias = tuple[tuple[float, float], ...] | None
GRID = 8192


@dataclass(frozen=True, eq=False)
class Histogram:
    """Steps that do not overlap. One whose `low` is its `high` holds a single value."""

    keys: Floats  # (steps,), ascending: what tells one step from another, in every part of the table
    low: Floats
    high: Floats
    weights: Floats  # (steps, classes)

    @staticmethod
    def of(keys: Floats, low: Floats, high: Floats, classes: Ints, weights: Floats, size: int) -> Histogram:
        """Gather entries that share a key. One with no key, no class or no weight is left out."""
        kept = ~np.isnan(keys) & (classes >= 0) & (weights > 0)
        steps, step = np.unique(keys[kept], return_inverse=True)
        lows, highs = np.full(len(steps), np.inf), np.full(len(steps), -np.inf)
        np.minimum.at(lows, step, low[kept])
        np.maximum.at(highs, step, high[kept])
        totals = np.bincount(step * size + classes[kept], weights[kept], len(steps) * size)
        return Histogram(steps, lows, highs, totals.astype(float).reshape(-1, size))

    def __add__(self, other: Histogram) -> Histogram:
        size = self.weights.shape[1]
        keys, low, high = (
            np.concatenate([getattr(self, part), getattr(other, part)]).repeat(size)
            for part in ("keys", "low", "high")
        )
        weights = np.concatenate([self.weights, other.weights]).ravel()
        return Histogram.of(keys, low, high, np.arange(len(keys)) % size, weights, size)

    def refined(self, steps: list[int], finer: Histogram) -> Histogram:
        """With some steps replaced by the finer ones inside them."""
        low, high, weights = (
            np.concatenate([np.delete(getattr(self, part), steps, axis=0), getattr(finer, part)])
            for part in ("low", "high", "weights")
        )
        order = np.argsort(low)
        return Histogram(low[order], low[order], high[order], weights[order])


def bin_keys(numbers: Floats, ranges: Ranges) -> Floats:
    """NaN for a number outside the ranges."""
    if ranges is None:
        return numbers
    keys = np.full(len(numbers), np.nan)
    for i, (low, high) in enumerate(ranges):
        inside = (numbers >= low) & (numbers <= high)
        keys[inside] = np.floor((numbers[inside] - low) / (high - low) * (GRID - 1)) + i * GRID
    return keys

"""Sufficient statistics: all that the rows say about a CPD, in a form that adds up over parts of a table.

A "group" is one combination of the parents' states, numbered as in a flat table.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal, Self, TypeAlias

import numpy as np

from bayesmagic.common.arrays import MISSING, Floats, Ints, Mask, weighted_count
from bayesmagic.common.indexing import flat_index, unique_rows
from bayesmagic.model.cpd.base import CPD, Origin

# Why a group's estimate is not simply what its rows say.
Fallback: TypeAlias = Literal[
    "uniform", "thin", "no_readings", "additive_mean", "borrowed_spread", "no_spread"
]


@dataclass(frozen=True)
class EstimationSettings:
    """What an estimate takes besides the statistics. Each kind reads the settings that apply to it."""

    smoothing: Fraction = Fraction(0)  # added to the count of each outcome
    spread: bool = False  # whether `smoothing` is instead an equivalent sample size, shared by the outcomes
    shares: tuple[Fraction, ...] = ()  # each state's share of that total; even if empty
    sample_variance: bool = True  # divide by n − 1, not by n
    relative_weights: bool = False  # whether a row is one observation, whatever its weight
    backoff_from: int | None = None  # the fewest parents with which a thin table backs off; None for never

    def may_back_off(self, parents: int) -> bool:
        return self.backoff_from is not None and parents >= self.backoff_from

    def pseudocount(self, outcomes: int) -> Fraction:
        """What is added to the count of each of this many outcomes, where all get the same."""
        return self.smoothing / max(outcomes, 1) if self.spread else self.smoothing

    def pseudocounts(self, states: int) -> tuple[Fraction, ...]:
        if self.shares:
            return tuple(self.smoothing * share for share in self.shares)
        return (self.pseudocount(states),) * states


class SufficientStatistics(ABC):
    """Of one variable given its parents. Arrays have an axis for each parent, as the CPD's do."""

    @abstractmethod
    def __add__(self, other: Self) -> Self:
        """The statistics of both sets of rows together."""

    @abstractmethod
    def restated(self, axis: int, moves: Ints, size: int) -> Self:
        """With `size` states along an axis, where state s becomes `moves[s]`. MISSING drops it."""

    @abstractmethod
    def in_units_of(self, unit: float) -> Self:
        """As if every row's weight had been divided by `unit`."""

    @abstractmethod
    def estimate(self, settings: EstimationSettings, origin: Origin = "counted") -> CPD:
        """Raises OverflowError if the data holds numbers that are too large for it."""

    def fallbacks(self, settings: EstimationSettings) -> dict[Fallback, Mask]:
        """(*parents) for each reason: the groups with too little data for the usual estimate."""
        return {}


def in_units(weights: Floats, unit: float) -> Floats:
    """weights / unit. What is whole but for rounding becomes whole, so equal weights give plain counts."""
    if unit == 1:
        return weights
    scaled = np.asarray(weights / unit)
    whole = np.round(scaled)
    return np.where(np.abs(scaled - whole) <= 1e-10 * scaled, whole, scaled)


def restated_axis(counts: Floats, axis: int, moves: Ints, size: int) -> Floats:
    """`SufficientStatistics.restated`, for an array that simply adds."""
    kept = np.flatnonzero(moves != MISSING)
    before = np.moveaxis(counts, axis, 0)
    after = np.zeros((size, *before.shape[1:]))
    np.add.at(after, moves[kept], before[kept])
    return np.ascontiguousarray(np.moveaxis(after, 0, axis))


@dataclass(frozen=True, eq=False)
class RowGroups:
    """Rows, sorted into groups by the states of some variables."""

    index: Ints  # (rows,): each row's group; `size`, one past the last, for a row that is in none
    shape: tuple[int, ...]  # how many states each of the variables has
    weights: Floats | None = None  # (rows,); None counts each row once

    @classmethod
    def of(cls, columns: Sequence[Ints], shape: Sequence[int], rows: int, weights: Floats | None) -> Self:
        """From each variable's codes. A row with a missing cell among them is in no group."""
        index = flat_index(columns, shape, rows)
        for codes in columns:
            if codes.min(initial=0) == MISSING:
                index[codes == MISSING] = math.prod(shape)
        return cls(index, tuple(shape), weights)

    @property
    def size(self) -> int:
        """How many groups there are."""
        return math.prod(self.shape)

    def totals(self) -> Floats:
        """(*shape): the weight of each group's rows."""
        return np.bincount(self.index, self.weights, self.size + 1)[:-1].astype(float).reshape(self.shape)


@dataclass(frozen=True, eq=False)
class RowCounts:
    """A joint distribution's statistics: distinct rows in sorted order, gaps included, and their weights."""

    codes: Ints  # (variables, rows)
    weights: Floats  # (rows,)

    @staticmethod
    def of(codes: Ints, weights: Floats) -> RowCounts:
        """Merge the rows that are the same, and drop those of no weight."""
        examples, group = unique_rows(codes)
        totals = weighted_count(group, weights, len(examples)).astype(float)
        return RowCounts(codes[:, examples[totals > 0]], totals[totals > 0])

    def __add__(self, other: RowCounts) -> RowCounts:
        return RowCounts.of(np.hstack([self.codes, other.codes]), np.hstack([self.weights, other.weights]))

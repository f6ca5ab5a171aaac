"""The sufficient statistics of a Gaussian leaf, and its estimate from them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np

from bayesmagic.common.arrays import MISSING, Floats, Ints, Mask, weighted_count
from bayesmagic.model.cpd.additive import additive_means, is_thin
from bayesmagic.model.cpd.base import Origin
from bayesmagic.model.cpd.gaussian import GaussianCPD
from bayesmagic.model.cpd.statistics import (
    EstimationSettings,
    Fallback,
    RowGroups,
    SufficientStatistics,
    in_units,
)

_ROUNDING = 1e-15  # of a mean: a smaller standard deviation is only the rounding of floats
_SAFE_TO_SQUARE = 1e75
_DEGREES_IF_THIN = 5  # of freedom: in a thin table, a variance with fewer is shrunk to the pooled one
_BLOCK = 1 << 18  # numbers that stay in the processor's cache
_MOST_ROWS = 1 << 14  # in a block, for each of which the indicator matrix has a column
_FEW_GROUPS = 32  # up to here, multiplying by an indicator matrix beats `bincount`
_FEW_ROWS = 1000  # below this, setting up the blocks costs more than they save


@dataclass(frozen=True, eq=False)
class Moments(SufficientStatistics):
    weight: Floats  # (*parents): how many readings, n
    mean: Floats  # (*parents): x̄, or 0 where there are none
    squares: Floats  # (*parents): S = Σ (x − x̄)²
    weight_squares: Floats  # (*parents): Σ w², which tells how many readings relative weights are worth

    @classmethod
    @np.errstate(over="ignore", invalid="ignore")  # `estimate` refuses numbers that are too large to square
    def of(cls, column: Floats, groups: RowGroups) -> Self:
        """The two-pass algorithm. Each group is shifted by one of its readings, so equal ones give S = 0."""
        size = groups.size
        kept = ~np.isnan(column) & (groups.index < size)
        if groups.weights is not None:
            kept &= groups.weights > 0
        column, index = column[kept], groups.index[kept]
        weights = np.ones(len(column)) if groups.weights is None else groups.weights[kept]
        origin = np.zeros(size)
        origin[index] = column
        shifted = column - origin[index]
        weight = weighted_count(index, weights, size).astype(float)
        offset = weighted_count(index, weights * shifted, size) / np.where(weight > 0, weight, 1)
        squares = weighted_count(index, weights * (shifted - offset[index]) ** 2, size).astype(float)
        weight_squares = (
            weight if groups.weights is None else weighted_count(index, weights**2, size).astype(float)
        )
        return cls(
            *(part.reshape(groups.shape) for part in (weight, origin + offset, squares, weight_squares))
        )

    @classmethod
    def stacked(cls, groups: Sequence[Self], shape: tuple[int, ...]) -> Self:
        """From one for each group."""
        return cls(*(np.reshape([getattr(its, part.name) for its in groups], shape) for part in fields(cls)))

    def __add__(self, other: Self) -> Self:
        """Chan, Golub and LeVeque's update, which loses no digits to a large mean.

        With δ = x̄₂ − x̄₁:  x̄ = x̄₁ + δ n₂ / n,  and  S = S₁ + S₂ + δ² n₁ n₂ / n.
        """
        weight = self.weight + other.weight
        share = np.divide(other.weight, weight, out=np.zeros(weight.shape), where=weight > 0)
        delta = other.mean - self.mean
        between = (delta * self.weight) * (delta * share)
        squares = self.squares + other.squares + between
        weight_squares = self.weight_squares + other.weight_squares
        return type(self)(weight, self.mean + delta * share, squares, weight_squares)

    def regrouped(self, index: Ints, shape: tuple[int, ...]) -> Self:
        """With group g put into group `index[g]` of a flat table of this shape, or past its end for none.

        The squares of a new group are those between the old groups' means, plus those within them.
        """
        between = self.of(self.mean.ravel(), RowGroups(index, shape, self.weight.ravel()))
        within, weight_squares = (
            RowGroups(index, shape, part.ravel()).totals() for part in (self.squares, self.weight_squares)
        )
        return replace(between, squares=between.squares + within, weight_squares=weight_squares)

    def restated(self, axis: int, moves: Ints, size: int) -> Self:
        shape = (*self.weight.shape[:axis], size, *self.weight.shape[axis + 1 :])
        index = np.arange(math.prod(shape)).reshape(shape).take(moves, axis)
        np.moveaxis(index, axis, 0)[moves == MISSING] = math.prod(shape)
        return self.regrouped(index.ravel(), shape)

    def in_units_of(self, unit: float) -> Self:
        if unit == 1:
            return self
        weight_squares = np.asarray(self.weight_squares / unit / unit)
        return type(self)(
            in_units(self.weight, unit), self.mean, np.asarray(self.squares / unit), weight_squares
        )

    def pooled(self) -> Self:
        """All the readings as one group."""
        return self.regrouped(np.zeros(self.weight.size, dtype=np.intp), ())

    def estimate(self, settings: EstimationSettings, origin: Origin = "counted") -> GaussianCPD:
        """μ = x̄, and σ² = S / (n − 1) or S / n, in a group that has a spread of its own.

        Any other borrows: σ² = λ σ²(own) + (1 − λ) σ²(pooled), with λ from `_own_shares`. A group with no
        readings takes the whole column's density, or under several parents that of their additive model.
        """
        if self._needs_no_fallback(settings):
            return GaussianCPD(self.mean, self._variance(settings), origin)
        whole = self.pooled()
        if not np.isfinite(whole.squares):
            raise OverflowError("too large to square")
        variance, own = self._variance(settings), self._own_shares(settings)
        if (own == 1).all():
            return GaussianCPD(self.mean, variance, origin)
        overall = float(whole._variance(settings)) if whole.has_spread else 1.0
        pooled = self._pooled_variance(settings, overall)
        guess, its_variance = whole.mean, overall
        seen = self.weight > 0
        if self._has_additive_means:
            guess = additive_means(self.weight, self.mean)
            its_variance = pooled + float(np.average((self.mean - guess) ** 2, weights=self.weight))
        variance = np.where(seen, own * variance + (1 - own) * pooled, its_variance)
        return GaussianCPD(np.where(seen, self.mean, guess), variance, origin, np.asarray(own < 1))

    def _needs_no_fallback(self, settings: EstimationSettings) -> bool:
        """Whether plainly no group borrows, and no square overflows. Most columns are so."""
        return (
            self._all_vary_safely
            and min(self._sample_size(settings).ravel().tolist()) >= _DEGREES_IF_THIN + 1
        )

    @cached_property
    def _all_vary_safely(self) -> bool:
        parts = np.array([self.weight, self.mean, self.squares])
        return bool(np.abs(parts).max() < _SAFE_TO_SQUARE and self.has_spread.all())

    @property
    def has_spread(self) -> Mask:
        """(*parents): whether the readings differ by more than a float's rounding."""
        return np.asarray(np.sqrt(self.squares) > np.sqrt(self.weight) * _ROUNDING * np.abs(self.mean))

    @property
    def _has_additive_means(self) -> bool:
        return self.weight.ndim > 1 and bool(self.weight.any()) and not self.weight.all()

    def _degrees(self, settings: EstimationSettings) -> Floats:
        """(*parents): the degrees of freedom, n − 1. Under EM, n need not be whole."""
        return np.asarray(np.maximum(self._sample_size(settings) - 1, 0))

    def _sample_size(self, settings: EstimationSettings) -> Floats:
        """(*parents): n. Under relative weights it is Kish's effective sample size, (Σ w)² / Σ w²."""
        if not settings.relative_weights:
            return self.weight
        known = np.isfinite(self.weight_squares) & (self.weight_squares > 0)
        return np.divide(self.weight**2, self.weight_squares, out=np.array(self.weight), where=known)

    def _degrees_needed(self, settings: EstimationSettings) -> int:
        thin = settings.may_back_off(self.weight.ndim) and is_thin(self.weight, 2)
        return _DEGREES_IF_THIN if thin else 1

    def _own_shares(self, settings: EstimationSettings) -> Floats:
        """(*parents): λ, the degrees of freedom that a group has, over those needed. 0 with no spread."""
        shares = self._degrees(settings) / self._degrees_needed(settings)
        return np.where(self.has_spread, np.where(shares > 1 - 1e-9, 1, shares), 0)

    def _variance(self, settings: EstimationSettings) -> Floats:
        """(*parents): S / (n − 1) or S / n, where S is taken with weights that sum to n."""
        divisor = self.weight
        if settings.sample_variance:
            degrees = self._degrees(settings)
            row_weight = self.weight / (degrees + 1)
            divisor = np.where(degrees > 0, degrees * row_weight, divisor)
        return np.asarray(self.squares / np.where(divisor > 0, divisor, 1))

    def _pooled_variance(self, settings: EstimationSettings, overall: float) -> float:
        """The mean of the groups' own variances, by their degrees of freedom.

        Any degrees that are still needed come from the column's `overall` variance, as one more reading
        among all those that showed no spread.
        """
        degrees, spread = self._degrees(settings), self.has_spread
        held = float(degrees[spread].sum())
        lacking = max(self._degrees_needed(settings) - held, 0)
        total = (degrees * self._variance(settings))[spread].sum()
        return float((total + lacking * overall / (1 + degrees[~spread].sum())) / (held + lacking))

    def fallbacks(self, settings: EstimationSettings) -> dict[Fallback, Mask]:
        if self._needs_no_fallback(settings):
            return {}
        empty = np.asarray(self.weight == 0)
        borrowing = ~empty & (self._own_shares(settings) < 1)
        return {
            "additive_mean" if self._has_additive_means else "no_readings": empty,
            "borrowed_spread" if self.has_spread.any() else "no_spread": borrowing,
        }


@np.errstate(over="ignore", invalid="ignore")
def count_moments(columns: Sequence[Floats], groups: RowGroups) -> list[Moments]:
    """`Moments.of` for each column, in one pass: S = Σ d² − (Σ d)² / n, where d = x − an early reading.

    A column that would lose digits to that subtraction is done again, in two passes.
    """
    if len(groups.index) < _FEW_ROWS:
        return _end_to_end(columns, groups)
    if groups.size > _FEW_GROUPS:
        return [Moments.of(column, groups) for column in columns]
    origins = np.array([np.nan_to_num(np.fmax.reduce(column[:64])) for column in columns])
    sums = _power_sums(columns, origins, groups)
    moments = []
    for column, origin, weight, first, second, weight_squares in zip(columns, origins, *sums, strict=True):
        offset = np.divide(first, weight, out=np.zeros(groups.size), where=weight > 0)
        squares = second - offset * first
        if (squares >= 1e-4 * second).all():
            mean = np.where(weight > 0, origin + offset, 0)
            moments.append(
                Moments(*(part.reshape(groups.shape) for part in (weight, mean, squares, weight_squares)))
            )
        else:
            moments.append(Moments.of(column, groups))
    return moments


def _end_to_end(columns: Sequence[Floats], groups: RowGroups) -> list[Moments]:
    """`Moments.of` for short columns, as one long column in which each has groups of its own."""
    count, size = len(columns), groups.size
    index = np.where(groups.index < size, groups.index + size * np.arange(count)[:, None], size * count)
    weights = None if groups.weights is None else np.tile(groups.weights, count)
    every = Moments.of(np.concatenate(columns), RowGroups(index.ravel(), (count, *groups.shape), weights))
    parts = every.weight, every.mean, every.squares, every.weight_squares
    return [Moments(*(part[i, ...] for part in parts)) for i in range(count)]


def _power_sums(columns: Sequence[Floats], origins: Floats, groups: RowGroups) -> Floats:
    """(4, columns, groups): the sums of w, w d, w d² and w², where d is a reading less its origin."""
    sums = np.zeros((4, len(columns), groups.size))
    step = max(_BLOCK // len(columns), 4096)
    step = min(step, _MOST_ROWS, len(groups.index))
    space, every_group = np.empty((len(columns), step)), np.arange(groups.size)[:, None]
    for start in range(0, len(groups.index), step):
        rows = slice(start, start + step)
        members = (groups.index[rows] == every_group).astype(float)  # (groups, rows)
        if groups.weights is not None:
            members *= groups.weights[rows]
        block = space[:, : members.shape[1]]
        for column, origin, shifted in zip(columns, origins, block, strict=True):
            np.subtract(column[rows], origin, out=shifted)
        first, present = block @ members.T, None
        if np.isnan(first).any():
            missing = np.isnan(block)
            block[missing] = 0
            first = block @ members.T
            present = (~missing).astype(float)
        by_weight = {0: members} if groups.weights is None else {0: members, 3: members**2}
        for place, weights in by_weight.items():
            sums[place] += weights.sum(axis=1) if present is None else present @ weights.T
        sums[1] += first
        sums[2] += np.square(block, out=block) @ members.T
    if groups.weights is None:
        sums[3] = sums[0]
    return sums

"""Gaussian leaves, as EM and the gradient move them."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from bayesmagic.common.arrays import Floats
from bayesmagic.common.config import check_memory
from bayesmagic.model.cpd.base import CPD
from bayesmagic.model.cpd.gaussian import GaussianCPD, log_density_coefficients
from bayesmagic.model.cpd.gaussian.statistics import Moments, count_moments
from bayesmagic.model.cpd.parameters import LeafData, LeafParameters
from bayesmagic.model.cpd.statistics import RowGroups, SufficientStatistics

_LEAST_VARIANCE = 1e-12  # in standard units: under it, the sums of z² have no digits left


def gaussian_parameters(
    leaves: Mapping[int, LeafData[Floats, Moments]], shape: tuple[int, ...], weights: Floats
) -> list[LeafParameters]:
    """One block for all the leaves, so that a step is a few matrix products."""
    return [GaussianParameters(leaves, shape, weights)]


class GaussianParameters(LeafParameters):
    """Each column is standardised, as z = (reading − its mean) / its standard deviation.

    `x` is (2, groups, leaves), flattened: the mean μ, and r, where the variance is σ² = floor + r².
    `expected` is (3, groups, leaves): the sums s₀, s₁ and s₂ of 1, z and z², earlier rows included.
    """

    def __init__(
        self, leaves: Mapping[int, LeafData[Floats, Moments]], shape: tuple[int, ...], weights: Floats
    ) -> None:
        check_memory(6 * len(leaves) * len(weights), "EM on these numbers", "use a sample of the rows")
        self.variables = tuple(leaves)
        self._leaves, self._parent_shape, self._weights = leaves, shape, weights
        self._shape = (2, math.prod(shape), len(leaves))
        self.size = math.prod(self._shape)

        pooled = [_pooled(leaf, weights) for leaf in leaves.values()]
        self._centre = np.array([its.mean for its in pooled])
        self._unit = np.array([np.sqrt(its.squares / its.weight) if its.squares > 0 else 1 for its in pooled])
        readings = np.array([leaf.column for leaf in leaves.values()])
        seen = np.isfinite(readings)
        z = np.where(seen, (readings - self._centre[:, None]) / self._unit[:, None], 0)
        self._powers = np.vstack([seen, z, z**2])  # (3 × leaves, rows)
        self._z = self._powers[len(leaves) : 2 * len(leaves)]
        # Without a floor, a group could shrink onto one repeated value and win any likelihood.
        floor = np.array([_least_variance(its[known]) for its, known in zip(z, seen, strict=True)])
        self._floor = np.tile(floor, (self._shape[1], 1))  # (groups, leaves)
        for i, leaf in enumerate(leaves.values()):
            if leaf.observed is not None:
                # A group's own rows already keep it from that, and no floor may outweigh them.
                assured = leaf.observed.squares / (leaf.observed.weight + weights.sum()) / self._unit[i] ** 2
                lowered = np.clip(assured / 4, _LEAST_VARIANCE, floor[i])
                self._floor[:, i] = np.where(leaf.observed.has_spread, lowered, floor[i]).ravel()

        self._earlier = np.zeros((3, *self._shape[1:]))
        for i, leaf in enumerate(leaves.values()):
            if leaf.earlier is not None:
                weight = leaf.earlier.weight.ravel()
                mean = (leaf.earlier.mean.ravel() - self._centre[i]) / self._unit[i]
                squares = leaf.earlier.squares.ravel() / self._unit[i] ** 2
                self._earlier[:, :, i] = weight, weight * mean, squares + weight * mean**2
        self.has_earlier = bool(self._earlier.any())

    def _mean_and_variance(self, x: Floats) -> tuple[Floats, Floats]:
        """Each is (groups, leaves), in standard units."""
        mean, root = x.reshape(self._shape)
        return mean, self._floor + root**2

    def _coefficients(self, x: Floats) -> Floats:
        """(3, groups, leaves): a reading's log density, in its own units, is these times 1, z and z²."""
        coefficients = log_density_coefficients(*self._mean_and_variance(x))
        coefficients[0] -= np.log(self._unit)
        return coefficients

    def cpds(self, x: Floats) -> dict[int, CPD]:
        mean, variance = self._mean_and_variance(x)
        means = self._by_leaf(self._centre + mean * self._unit)
        variances = self._by_leaf(variance * self._unit**2)
        return {v: GaussianCPD(means[v], variances[v], "fitted") for v in self.variables}

    def log_likelihoods(self, x: Floats) -> Floats:
        return np.asarray(np.concatenate(self._coefficients(x), axis=1) @ self._powers)

    def log_prior(self, x: Floats) -> float:
        """The log-likelihood of the earlier rows."""
        return float((self._coefficients(x) * self._earlier).sum()) if self.has_earlier else 0.0

    def expected(self, responsibilities: Floats) -> Floats:
        sums = (responsibilities @ self._powers.T).reshape(len(responsibilities), 3, -1)
        return np.asarray(sums.swapaxes(0, 1) + self._earlier)

    def m_step(self, expected: Floats) -> Floats:
        """μ = s₁ / s₀, and σ² = s₂ / s₀ − μ². A group that no reading reaches looks like the whole column."""
        s0, s1, s2 = expected
        reached = s0 > 1e-300
        mean = np.divide(s1, s0, out=np.zeros(s0.shape), where=reached)
        variance = np.divide(s2, s0, out=np.ones(s0.shape), where=reached) - mean**2
        return np.ravel([mean, np.sqrt(np.maximum(variance - self._floor, 0))])

    def gradient(self, x: Floats, expected: Floats) -> Floats:
        """By μ: Σ (z − μ) / σ². By r: r (Σ (z − μ)² / σ² − s₀) / σ²."""
        s0, s1, s2 = expected
        mean, variance = self._mean_and_variance(x)
        root = x.reshape(self._shape)[1]
        squares = s2 - 2 * mean * s1 + s0 * mean**2
        return np.ravel([(s1 - s0 * mean) / variance, (squares / variance - s0) * root / variance])

    def curvature(self, x: Floats, expected: Floats) -> Floats:
        by_mean = (expected[0] + 1) / self._mean_and_variance(x)[1]
        return np.ravel([by_mean, 2 * by_mean])

    def start(self, responsibilities: Floats) -> Floats:
        mean, root = self.m_step(self.expected(responsibilities)).reshape(self._shape)
        return np.ravel([mean, root + 0.01])  # at r = 0 the gradient vanishes

    def started_at(self, x: Floats, cpds: Mapping[int, CPD]) -> Floats:
        """A floor that is above a written variance is lowered."""
        mean, root = x.reshape(self._shape).copy()
        for i, v in enumerate(self.variables):
            if isinstance(cpd := cpds.get(v), GaussianCPD):
                variance = cpd.variance.ravel() / self._unit[i] ** 2
                self._floor[:, i] = np.minimum(self._floor[:, i], variance / 2)
                mean[:, i] = (cpd.mean.ravel() - self._centre[i]) / self._unit[i]
                root[:, i] = np.sqrt(variance - self._floor[:, i])
        return np.ravel([mean, root])

    def randomized(
        self, x: Floats, variables: Collection[int], rng: np.random.Generator, spread: float
    ) -> Floats:
        """Means at rows that lie far apart, each wide enough to reach the others.

        As in k-means++, a row is picked in proportion to its squared distance from the nearest mean so far.
        """
        if self.variables[0] not in variables:
            return x
        _, groups, leaves = self._shape
        means, distances, chances = [], np.full(len(self._weights), np.inf), self._weights
        for _ in range(groups):
            means.append(self._z[:, rng.choice(len(chances), p=chances / chances.sum())])
            distances = np.minimum(distances, ((self._z - means[-1][:, None]) ** 2).sum(axis=0))
            chances = self._weights * distances if distances.any() else self._weights
        return np.ravel([np.array(means), np.full((groups, leaves), 1 / np.sqrt(groups))])

    def statistics(self, responsibilities: Floats) -> dict[int, SufficientStatistics]:
        """From the readings themselves, since standard units can lose a narrow group's digits."""
        columns = [leaf.column for leaf in self._leaves.values()]
        one_group = np.zeros(len(self._weights), np.intp)
        by_group = [count_moments(columns, RowGroups(one_group, (), its)) for its in responsibilities]
        floors = self._by_leaf(self._floor * self._unit**2)
        statistics: dict[int, SufficientStatistics] = {}
        for (v, leaf), groups in zip(self._leaves.items(), zip(*by_group, strict=True), strict=True):
            moments = Moments.stacked(groups, self._parent_shape)
            moments = replace(
                moments, weight_squares=np.asarray(moments.weight * _typical_weights(leaf.observed))
            )
            statistics[v] = _floored(
                moments if leaf.earlier is None else leaf.earlier + moments, floors[v], leaf.observed
            )
        return statistics

    def _by_leaf(self, values: Floats) -> dict[int, Floats]:
        """From (groups, leaves) to an array for each leaf, with an axis for each parent."""
        return {v: values[:, i].reshape(self._parent_shape) for i, v in enumerate(self.variables)}


def _pooled(leaf: LeafData[Floats, Moments], weights: Floats) -> Moments:
    """All of a leaf's readings, old and new, as one group."""
    moments = Moments.of(leaf.column, RowGroups.of((), (), len(weights), weights))
    return moments if leaf.earlier is None else moments + leaf.earlier.pooled()


def _typical_weights(observed: Moments | None) -> Floats | float:
    """Σ w² / Σ w in each group, from its own rows: EM's rows are merged, and have lost their weights."""
    if observed is None:
        return 1.0
    return np.divide(
        observed.weight_squares,
        observed.weight,
        out=np.ones(observed.weight.shape),
        where=observed.weight > 0,
    )


def _floored(moments: Moments, floor: Floats, observed: Moments | None) -> Moments:
    """The moments, with the variance raised to the floor in each group that has no observed spread.

    The exception is a group whose observed and expected readings are all equal. It keeps S = 0, as it would
    with complete data, so that `estimate` gives it the pooled variance.
    """
    least = floor * moments.weight
    squares = np.maximum(moments.squares, least)
    if observed is None:
        return replace(moments, squares=np.asarray(squares))
    constant = (observed.weight > 0) & ~observed.has_spread & (moments.squares < least)
    squares = np.where(observed.has_spread, moments.squares, squares)
    return replace(
        moments, mean=np.where(constant, observed.mean, moments.mean), squares=np.where(constant, 0, squares)
    )


def _least_variance(z: Floats) -> float:
    """The floor on a variance, in standard units: max(min(w² / 12, 0.01²), h² / 12).

    w is the narrowest width that holds a fiftieth of the distinct values, and h the finest step between two.
    A uniform distribution of width w has the variance w² / 12.
    """
    values = np.unique(z)
    run = max(len(values) // 50, 5)
    tightest = float((values[run:] - values[:-run]).min(initial=np.inf))
    rounding = float(np.diff(values).min()) if len(values) > 3 else 0.0
    return max(min(tightest**2 / 12, 0.01**2), rounding**2 / 12, _LEAST_VARIANCE)

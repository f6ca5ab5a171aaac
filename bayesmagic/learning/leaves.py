"""Gaussian and text leaves during EM: their log-likelihood in each row, and their expected tallies.

The parents' axes are flattened into one, of "groups". `shares` is (groups, rows): each row's weight,
shared out by the posterior.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from bayesmagic.common.arrays import Floats
from bayesmagic.common.config import check_memory
from bayesmagic.data.counting import careful_moments
from bayesmagic.learning.estimating import LEAST_SPREAD
from bayesmagic.learning.problem import Bag
from bayesmagic.model.cpd.statistics import Moments, WordCounts

TINY = 1e-300  # stands in for 0 under a logarithm


class Normals:
    """The Gaussian leaves of one set of parents, in units of each column's standard deviation.

    Their parameters are (2, groups, leaves): the mean, and the root of the variance above its floor.
    Their sums are (3, groups, leaves): of weights, readings and squared readings.
    """

    def __init__(
        self, columns: Sequence[Floats], weights: Floats, groups: int, earlier: Sequence[Moments | None]
    ) -> None:
        check_memory(6 * len(columns) * len(weights), "EM on these numbers", "use a sample of the rows")
        readings = np.array(columns)
        seen = np.isfinite(readings)
        self._weights = weights
        self.shape = (2, groups, len(columns))
        whole = [_moments(x[s], weights[s], old) for x, s, old in zip(readings, seen, earlier, strict=True)]
        self._centre = np.array([m.mean for m in whole])
        self._unit = np.array([np.sqrt(m.squares / m.weight) if m.squares > 0 else 1.0 for m in whole])
        scaled = np.where(seen, (readings - self._centre[:, None]) / self._unit[:, None], 0)
        self._powers = np.vstack([seen, scaled, scaled**2])
        # Without a floor, a group could shrink onto one repeated value and win any likelihood.
        self._floor = np.array([_least_variance(x[s]) for x, s in zip(scaled, seen, strict=True)])
        self.earlier = np.zeros((3, groups, len(columns)))
        for i, old in enumerate(earlier):
            if old is not None:
                weight, mean = old.weight.ravel(), (old.mean.ravel() - self._centre[i]) / self._unit[i]
                squares = old.squares.ravel() / self._unit[i] ** 2 + weight * mean**2
                self.earlier[:, :, i] = weight, weight * mean, squares

    def coefficients(self, x: Floats) -> Floats:
        """The log density is these times 1, the reading and its square."""
        mean, variance = x[0], self._floor + x[1] ** 2
        constant = -0.5 * (mean**2 / variance + np.log(2 * np.pi * variance)) - np.log(self._unit)
        return np.array([constant, mean / variance, -0.5 / variance])

    def logs(self, x: Floats) -> Floats:
        return np.asarray(np.concatenate(self.coefficients(x), axis=1) @ self._powers)

    def sums(self, shares: Floats) -> Floats:
        found = (shares @ self._powers.T).reshape(len(shares), 3, -1)
        return np.asarray(found.swapaxes(0, 1) + self.earlier)

    def best(self, sums: Floats) -> Floats:
        """A group that no reading reaches looks like the whole column."""
        reached = sums[0] > TINY
        mean = np.divide(sums[1], sums[0], out=np.zeros(reached.shape), where=reached)
        square = np.divide(sums[2], sums[0], out=np.ones(reached.shape), where=reached)
        return np.array([mean, np.sqrt(np.maximum(square - mean**2 - self._floor, 0))])

    def gradient(self, x: Floats, sums: Floats) -> Floats:
        mean, variance = x[0], self._floor + x[1] ** 2
        squares = sums[2] - 2 * mean * sums[1] + sums[0] * mean**2
        return np.array([sums[1] - sums[0] * mean, (squares / variance - sums[0]) * x[1]] / variance)

    def curvature(self, x: Floats, sums: Floats) -> Floats:
        bend = (sums[0] + 1) / (self._floor + x[1] ** 2)
        return np.array([bend, 2 * bend])

    def scattered(self, rng: np.random.Generator) -> Floats:
        """Means at rows that lie far apart (k-means++), each with a spread that reaches the others."""
        _, groups, leaves = self.shape
        points = self._powers[leaves : 2 * leaves]
        distances, means = np.full(points.shape[1], np.inf), []
        chances = self._weights
        for _ in range(groups):
            means.append(points[:, rng.choice(len(chances), p=chances / chances.sum())])
            distances = np.minimum(distances, ((points - means[-1][:, None]) ** 2).sum(axis=0))
            chances = self._weights * distances if distances.any() else self._weights
        return np.array([means, np.full((groups, leaves), 1 / np.sqrt(groups))])

    def moments(self, sums: Floats, shape: tuple[int, ...]) -> list[Moments]:
        mean, excess = self.best(sums)
        means = np.where(sums[0] > 0, self._centre + mean * self._unit, 0)
        squares = sums[0] * (self._floor + excess**2) * self._unit**2
        return [
            Moments(*(part[:, i].reshape(shape) for part in (sums[0], means, squares)))
            for i in range(self.shape[2])
        ]


def _moments(readings: Floats, weights: Floats, earlier: Moments | None) -> Moments:
    found = careful_moments(readings, np.zeros(len(readings), dtype=np.intp), (), weights)
    return found if earlier is None else found + earlier.pooled()


def _least_variance(scaled: Floats) -> float:
    """No less than rounding to the column's finest step would leave, if it holds enough values to tell."""
    steps = np.diff(np.unique(scaled))
    return max(LEAST_SPREAD**2, float(steps.min()) ** 2 / 12 if len(steps) > 2 else 0)


class Texts:
    """A text leaf as a table: (groups, words) or, for presence, (groups, words, present or absent)."""

    def __init__(self, bag: Bag, groups: int, earlier: WordCounts | None) -> None:
        """`earlier` has the same vocabulary as `bag`."""
        self.presence, self.vocabulary = bag.presence, bag.vocabulary
        self._counts = bag.counts.astype(float)
        self._written = self._counts.sum(axis=1) > 0
        self._documents = np.zeros(groups) if earlier is None else earlier.documents.ravel()
        old = (
            np.zeros((groups, len(bag.vocabulary))) if earlier is None else earlier.counts.reshape(groups, -1)
        )
        self.earlier = self._as_table(old, self._documents)

    def _as_table(self, counts: Floats, documents: Floats) -> Floats:
        if not self.presence:
            return counts
        return np.stack([counts, np.maximum(documents[:, None] - counts, 0)], axis=-1)

    def logs(self, table: Floats) -> Floats:
        logs = np.log(np.maximum(table, TINY))
        if not self.presence:
            return np.asarray((self._counts @ logs.T).T)
        present, absent = logs[..., 0], logs[..., 1]
        return np.asarray(
            (self._counts @ (present - absent).T).T + absent.sum(axis=1)[:, None] * self._written
        )

    def counts(self, shares: Floats) -> Floats:
        return self._as_table(shares @ self._counts, shares @ self._written)

    def tally(self, table: Floats, shares: Floats, shape: tuple[int, ...]) -> WordCounts:
        counts = table[..., 0] if self.presence else table
        documents = shares @ self._written + self._documents
        return WordCounts(self.vocabulary, counts.reshape(*shape, -1), documents.reshape(shape))

"""What the leaves that are numbers share: the probability of a range, and moments and draws within it."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from bayesmagic.common.arrays import Floats, Ints, draw_states, log_sum, shift_of
from bayesmagic.model.cpd.base import LeafCPD, ParentStates, Value
from bayesmagic.model.regions import NOWHERE, Reading, Region

_CERTAIN = -1e-13  # in logs: nearer to 1 than this is the rounding of a sum


class NumericCPD(LeafCPD[Floats]):
    """A column of its values is an array of numbers, with NaN for a missing cell."""

    @abstractmethod
    def log_density(self, value: float) -> Floats:
        """(*parents): for a count, the log of a probability."""

    @abstractmethod
    def points(self, low: float, high: float) -> tuple[Floats, Floats]:
        """Values x and log weights, both (*parents, points), that stand for the distribution on an interval.

        Σ f(x) exp(weight) is the integral of f times the density, for any polynomial f of low degree.
        """

    @abstractmethod
    def draw_between(self, low: float, high: float, rows: Ints, rng: np.random.Generator) -> Floats:
        """A value in the interval for each of these flat positions among the parents' combinations."""

    def points_in(self, region: Region) -> tuple[Floats, Floats]:
        if region == NOWHERE:
            values, logs = self.points(0, 1)
            return values, np.full(logs.shape, -np.inf)
        values, logs = (
            np.concatenate(parts, axis=-1)
            for parts in zip(*(self.points(*one) for one in region.intervals), strict=True)
        )
        return values, logs

    def log_likelihood(self, value: Value, parents: ParentStates = ...) -> Floats:
        if not isinstance(value, Region):
            return np.asarray(self.log_density(float(value))[parents])
        logs = log_sum(self.points_in(value)[1], axis=-1)
        return np.asarray(np.where(logs > _CERTAIN, 0.0, logs)[parents])

    def distribution_in(self, region: Region) -> tuple[Floats, Floats]:
        """As `points_in`, with weights that sum to 1 in each row. A row that rules it out has zeros."""
        values, logs = self.points_in(region)
        return values, _shares(logs)

    def sample_given(
        self, reading: Reading | None, parents: Sequence[Ints], count: int, rng: np.random.Generator
    ) -> Floats:
        if reading is None:
            return np.asarray(self.sample(parents, count, rng))
        if isinstance(reading, Region):
            return self._sample_in(reading, parents, count, rng)
        return np.full(count, float(reading))

    def _sample_in(
        self, region: Region, parents: Sequence[Ints], count: int, rng: np.random.Generator
    ) -> Floats:
        """As `sample`, given that the value lies in the region: first its interval, and then its place."""
        logs = np.stack([self.log_likelihood(Region((one,))) for one in region.intervals], axis=-1)
        rows = np.broadcast_to(np.arange(logs[..., 0].size).reshape(logs.shape[:-1])[tuple(parents)], count)
        chosen = draw_states(_shares(logs).reshape(-1, logs.shape[-1])[rows], count, rng)
        values = np.empty(count)
        for place, (low, high) in enumerate(region.intervals):
            values[chosen == place] = self.draw_between(low, high, rows[chosen == place], rng)
        return values


def _shares(logs: Floats) -> Floats:
    weights = np.exp(logs - shift_of(logs, -1))
    return np.asarray(weights / np.maximum(weights.sum(axis=-1, keepdims=True), 1))

"""A count with no upper limit: a Poisson distribution for each combination of its parents' states."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bayesmagic.common.arrays import Floats, Ints, log, log_gamma
from bayesmagic.common.config import check_memory
from bayesmagic.common.numbers import short
from bayesmagic.errors import ModelError
from bayesmagic.model.cpd.base import LeafColumnKind, Origin
from bayesmagic.model.cpd.numeric import NumericCPD

MOST_MEAN = 10**6  # past this, the logarithms would leave under eight right digits


def poisson_log_probability(counts: Floats | float, mean: Floats) -> Floats:
    """log P(k) = k log λ − λ − log k!, and −∞ for what is no count. The arguments broadcast together."""
    is_count = (counts >= 0) & (counts == np.floor(counts)) & (counts < 1e300)
    k = np.where(is_count, counts, 0)
    distinct, places = np.unique(k, return_inverse=True)
    log_factorials = log_gamma(distinct + 1)[places].reshape(k.shape)
    return np.where(is_count, k * np.where(k > 0, log(mean), 0) - mean - log_factorials, -np.inf)


def not_learned(what: str) -> ModelError:
    hint = "write its poisson(…) rows in the cell that has the data, which holds them fixed"
    return ModelError(f"{what} is not learned from data", hint=hint)


@dataclass(frozen=True, eq=False)
class PoissonCPD(NumericCPD):
    mean: Floats  # (*parents)
    origin: Origin = "written"

    @property
    def column_kind(self) -> LeafColumnKind:
        raise not_learned("a Poisson distribution")

    def log_density(self, value: float) -> Floats:
        return poisson_log_probability(value, self.mean)

    def points(self, low: float, high: float) -> tuple[Floats, Floats]:
        """The counts within twelve standard deviations, and some more, of the interval's likeliest."""
        reach = math.ceil(12 * math.sqrt(self.mean.max())) + 40
        low = max(low, 0)
        width = int(max(min(2 * reach + 1, high - low), 1))
        check_memory(8 * self.mean.size * width, "this range of a count", "give the variable fewer parents")
        mean = self.mean[..., None]
        counts = np.maximum(np.minimum(np.floor(mean) - reach, high - width), low) + np.arange(width)
        return counts, np.where(counts < high, poisson_log_probability(counts, mean), -np.inf)

    @classmethod
    def row_log_likelihoods(cls, leaves: Sequence[Self], columns: Sequence[Floats]) -> Floats:
        logs = np.zeros((leaves[0].mean.size, len(columns[0])))
        for leaf, column in zip(leaves, columns, strict=True):
            seen = ~np.isnan(column)
            logs[:, seen] += poisson_log_probability(column[seen], leaf.mean.reshape(-1, 1))
        return logs

    def sample(self, parents: Sequence[Ints], count: int, rng: np.random.Generator) -> Floats:
        return rng.poisson(self.mean[tuple(parents)], count).astype(float)

    def draw_between(self, low: float, high: float, rows: Ints, rng: np.random.Generator) -> Floats:
        counts, logs = (array.reshape(self.mean.size, -1) for array in self.points(low, high))
        values = np.empty(len(rows))
        for row in np.unique(rows).tolist():
            weights, here = np.exp(logs[row] - logs[row].max()), rows == row
            values[here] = rng.choice(counts[row], int(here.sum()), p=weights / weights.sum())
        return values

    def reordered(self, orders: Sequence[Ints]) -> Self:
        return replace(self, mean=np.asarray(self.mean[np.ix_(*orders)]))

    def row_text(self, parents: tuple[int, ...]) -> str:
        return f"poisson({short(float(self.mean[parents])).replace(',', '')})"

    def usual_range(self) -> tuple[float, float]:
        reach = 4 * np.sqrt(self.mean) + 2
        return max(math.floor((self.mean - reach).min()), 0), math.ceil((self.mean + reach).max())

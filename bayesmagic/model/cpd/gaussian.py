"""A continuous leaf: a normal density for each combination of its parents' states."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bayesmagic.common.arrays import Floats, Ints
from bayesmagic.common.numbers import normal
from bayesmagic.model.cpd.base import CPD, AddVariable, ConditionalFactor, Origin, ParentStates, Value


def normal_log_density(x: Floats | float, mean: Floats, variance: Floats) -> Floats:
    """log N(x; μ, σ²) = −½ ((x − μ)² / σ² + log 2πσ²). The arguments broadcast together."""
    return np.asarray(-0.5 * ((x - mean) ** 2 / variance + np.log(2 * np.pi * variance)))


@dataclass(frozen=True, eq=False)
class GaussianCPD(CPD):
    mean: Floats  # (*parents)
    variance: Floats  # (*parents)
    origin: Origin = "written"

    def factors(self, family: tuple[int, ...], add_variable: AddVariable) -> list[ConditionalFactor]:
        return []

    def log_likelihood(self, value: Value, parents: ParentStates = ...) -> Floats:
        return np.asarray(normal_log_density(float(value), self.mean, self.variance)[parents])

    def sample(self, parents: Sequence[Ints], count: int, rng: np.random.Generator) -> Floats:
        rows = tuple(parents)
        return np.asarray(self.mean[rows] + np.sqrt(self.variance)[rows] * rng.standard_normal(count))

    def row_text(self, parents: tuple[int, ...]) -> str:
        return normal(self.mean[parents], np.sqrt(self.variance[parents]))

    def usual_range(self) -> tuple[float, float]:
        """Three standard deviations either side of every mean."""
        reach = 3 * np.sqrt(self.variance)
        return float((self.mean - reach).min()), float((self.mean + reach).max())

    def reordered(self, orders: Sequence[Ints]) -> Self:
        index = np.ix_(*orders)
        return replace(self, mean=np.asarray(self.mean[index]), variance=np.asarray(self.variance[index]))

"""A continuous leaf: a normal density for each combination of its parents' states."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bayesmagic.common.arrays import Floats, Ints, Mask
from bayesmagic.common.numbers import normal
from bayesmagic.model.cpd.base import LeafColumnKind, LeafCPD, Origin, ParentStates, Value

_BLOCK = 1 << 17  # numbers that stay in the processor's cache
_NEAR = 1e4  # squared standard deviations from the centre, within which expanding the square is safe
_FARTHEST = 1e150  # standard deviations: its square is still a float


def normal_log_density(x: Floats | float, mean: Floats | float, variance: Floats) -> Floats:
    """log N(x; μ, σ²) = −½ ((x − μ)² / σ² + log 2πσ²). The arguments broadcast together."""
    return np.asarray(-0.5 * ((x - mean) ** 2 / variance + np.log(2 * np.pi * variance)))


def log_density_coefficients(mean: Floats, variance: Floats) -> Floats:
    """(3, …): a, b and c such that log N(x; μ, σ²) = a + b x + c x²."""
    return np.array([normal_log_density(0.0, mean, variance), mean / variance, -0.5 / variance])


@dataclass(frozen=True, eq=False)
class GaussianCPD(LeafCPD[Floats]):
    """A column of its values is an array of numbers, with NaN for a missing cell."""

    mean: Floats  # (*parents)
    variance: Floats  # (*parents)
    origin: Origin = "written"
    borrowed: Mask | None = None  # (*parents): where the variance is not all from the group's own readings

    @property
    def column_kind(self) -> LeafColumnKind:
        return "gaussian"

    def log_likelihood(self, value: Value, parents: ParentStates = ...) -> Floats:
        return np.asarray(normal_log_density(float(value), self.mean, self.variance)[parents])

    @classmethod
    def row_log_likelihoods(cls, leaves: Sequence[Self], columns: Sequence[Floats]) -> Floats:
        """By matrix products, but for any leaf whose means lie so far apart that they would lose digits."""
        mean = np.array([leaf.mean.ravel() for leaf in leaves]).T  # (groups, leaves)
        variance = np.array([leaf.variance.ravel() for leaf in leaves]).T
        distances = (mean - mean.mean(axis=0)) ** 2 / variance
        near = np.flatnonzero((distances < _NEAR).all(axis=0)).tolist()
        logs = np.zeros((len(mean), len(columns[0])))
        if near:
            _fill_as_quadratics(logs, mean[:, near], variance[:, near], [columns[i] for i in near])
            if not np.isfinite(logs).all():  # a reading so wild that its square overflowed
                near, logs = [], np.zeros(logs.shape)
        for i in sorted(set(range(len(leaves))).difference(near)):
            logs += _bounded_log_densities(columns[i], mean[:, i, None], variance[:, i, None])
        return logs

    def sample(self, parents: Sequence[Ints], count: int, rng: np.random.Generator) -> Floats:
        rows = tuple(parents)
        return np.asarray(self.mean[rows] + np.sqrt(self.variance)[rows] * rng.standard_normal(count))

    def reordered(self, orders: Sequence[Ints]) -> Self:
        index = np.ix_(*orders)
        mean, variance = np.asarray(self.mean[index]), np.asarray(self.variance[index])
        borrowed = None if self.borrowed is None else np.asarray(self.borrowed[index])
        return replace(self, mean=mean, variance=variance, borrowed=borrowed)

    def row_text(self, parents: tuple[int, ...]) -> str:
        return normal(self.mean[parents], np.sqrt(self.variance[parents]))

    def usual_range(self) -> tuple[float, float]:
        """Three standard deviations either side of every mean."""
        reach = 3 * np.sqrt(self.variance)
        return float((self.mean - reach).min()), float((self.mean + reach).max())


@np.errstate(over="ignore", invalid="ignore")
def _fill_as_quadratics(logs: Floats, mean: Floats, variance: Floats, columns: Sequence[Floats]) -> None:
    """Set `logs`, (groups, rows), to Σ (a + b x + c x²) over the leaves. Parameters are (groups, leaves)."""
    centres = mean.mean(axis=0)
    constant, linear, square = log_density_coefficients(mean - centres, variance)
    rows = logs.shape[1]
    step = max(_BLOCK // len(columns), 2048)
    space = np.empty((len(columns), min(step, rows)))
    for start in range(0, rows, step):
        out = logs[:, start : start + step]
        x = space[:, : out.shape[1]]
        for column, centre, shifted in zip(columns, centres, x, strict=True):
            np.subtract(column[start : start + step], centre, out=shifted)
        lower_terms = linear @ x
        if np.isnan(lower_terms).any():
            missing = np.isnan(x)
            x[missing] = 0
            lower_terms = linear @ x + constant @ (~missing).astype(float)
        else:
            lower_terms += constant.sum(axis=1, keepdims=True)
        np.add(lower_terms, square @ np.square(x, out=x), out=out)


@np.errstate(over="ignore")
def _bounded_log_densities(column: Floats, mean: Floats, variance: Floats) -> Floats:
    """(groups, rows): finite however far out a reading lies, and 0 for a missing one."""
    deviation = np.sqrt(variance)
    z = np.minimum(np.abs(column - mean) / deviation, _FARTHEST)
    return np.asarray(np.nan_to_num(normal_log_density(z, 0.0, np.ones(())) - np.log(deviation)))

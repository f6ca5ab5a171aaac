"""A continuous leaf: a normal density for each combination of its parents' states."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bayesmagic.common.arrays import Floats, Ints, Mask, gauss_legendre, log
from bayesmagic.common.config import check_memory
from bayesmagic.common.numbers import normal
from bayesmagic.model.cpd.base import LeafColumnKind, Origin
from bayesmagic.model.cpd.numeric import NumericCPD

_NODES = 96  # of the quadrature over one interval
_BLOCK = 1 << 17  # numbers that stay in the processor's cache
_FEW_DENSITIES = 4096  # up to here, working out each costs less than setting up the products
_NEAR = 1e4  # squared standard deviations from the centre, within which expanding the square is safe
_FARTHEST = 1e150  # standard deviations: its square is still a float


def normal_log_density(x: Floats | float, mean: Floats | float, variance: Floats) -> Floats:
    """log N(x; μ, σ²) = −½ ((x − μ)² / σ² + log 2πσ²). The arguments broadcast together."""
    return np.asarray(-0.5 * ((x - mean) ** 2 / variance + np.log(2 * np.pi * variance)))


def log_density_coefficients(mean: Floats, variance: Floats) -> Floats:
    """(3, …): a, b and c such that log N(x; μ, σ²) = a + b x + c x²."""
    return np.array([normal_log_density(0.0, mean, variance), mean / variance, -0.5 / variance])


@dataclass(frozen=True, eq=False)
class GaussianCPD(NumericCPD):
    mean: Floats  # (*parents)
    variance: Floats  # (*parents)
    origin: Origin = "written"
    borrowed: Mask | None = None  # (*parents): where the variance is not all from the group's own readings

    @property
    def column_kind(self) -> LeafColumnKind:
        return "gaussian"

    def log_density(self, value: float) -> Floats:
        return normal_log_density(value, self.mean, self.variance)

    def points(self, low: float, high: float) -> tuple[Floats, Floats]:
        """By Gauss–Legendre quadrature, which subtracts nothing, and so keeps the digits of a far tail."""
        nodes, weights = gauss_legendre(_NODES)
        check_memory(6 * self.mean.size * len(nodes), "this range", "give the variable fewer parents")
        mean, deviation = self.mean[..., None], np.sqrt(self.variance)[..., None]
        peak, z, first, width = _window(low, high, mean, deviation)
        offsets = first + width * nodes
        logs = -(z**2 + np.log(2 * np.pi)) / 2 - offsets * (z + offsets / 2) + log(width * weights)
        return peak + offsets * deviation, logs

    def draw_between(self, low: float, high: float, rows: Ints, rng: np.random.Generator) -> Floats:
        """By rejection, from even draws over the window that holds all but e⁻⁶⁰ of the interval's mass."""
        deviation = np.sqrt(self.variance).ravel()[rows]
        peak, z, first, width = _window(low, high, self.mean.ravel()[rows], deviation)
        offsets, waiting = np.empty(len(rows)), np.arange(len(rows))
        while len(waiting):
            offsets[waiting] = tried = first[waiting] + width[waiting] * rng.random(len(waiting))
            waiting = waiting[rng.random(len(waiting)) > np.exp(-tried * (z[waiting] + tried / 2))]
        return np.asarray(peak + offsets * deviation)

    @classmethod
    def row_log_likelihoods(cls, leaves: Sequence[Self], columns: Sequence[Floats]) -> Floats:
        """By matrix products. A leaf whose means lie far apart would lose digits so, and is done alone."""
        mean = np.array([leaf.mean for leaf in leaves]).reshape(len(leaves), -1).T  # (groups, leaves)
        variance = np.array([leaf.variance for leaf in leaves]).reshape(len(leaves), -1).T
        if mean.size * len(columns[0]) <= _FEW_DENSITIES:
            densities = _bounded_log_densities(np.array(columns), mean[..., None], variance[..., None])
            return np.asarray(densities.sum(axis=1))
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


@np.errstate(over="ignore")
def _window(
    low: float, high: float, mean: Floats, deviation: Floats
) -> tuple[Floats, Floats, Floats, Floats]:
    """The interval's likeliest value and its z-score, then the start and the width of the window around it.

    Those two are in standard deviations from that value. Beyond, the density is under e⁻⁶⁰ of its peak.
    """
    peak = np.clip(mean, low, high)
    z = np.clip((peak - mean) / deviation, -_FARTHEST, _FARTHEST)
    reach = 120 / (np.sqrt(z**2 + 120) + np.abs(z))
    first = np.maximum((low - peak) / deviation, -reach)
    return peak, z, first, np.minimum((high - peak) / deviation, reach) - first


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
    """Finite however far out a reading lies, and 0 for a missing one. The arguments broadcast together."""
    deviation = np.sqrt(variance)
    z = np.minimum(np.abs(column - mean) / deviation, _FARTHEST)
    logs = -0.5 * z**2 - np.log(math.sqrt(2 * math.pi) * deviation)
    return np.where(np.isnan(logs), 0.0, logs)

"""The Beta distribution, p(θ) = θᵃ⁻¹ (1 − θ)ᵇ⁻¹ / B(a, b), and mixtures of it."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Self

import numpy as np

from bayesmagic.common.arrays import Floats, log, log_sum

MAX_BETA = 10**10  # for a or b; past this, log B(a, b) has too few right digits
_NEGLIGIBLE = 1e-18  # of the heaviest component's weight
_TIE = 1e-9  # between the logs of two peaks
_MOST_DRAWN = 60  # components that get points of their own


def log_gamma(x: Floats | float) -> Floats:
    return np.asarray(np.vectorize(math.lgamma, otypes=[float])(x))


def log_beta(a: Floats | float, b: Floats | float) -> Floats:
    """log B(a, b) = log Γ(a) + log Γ(b) − log Γ(a + b)."""
    return np.asarray(log_gamma(a) + log_gamma(b) - log_gamma(a + b))


def log_kernel(x: Floats | float, successes: Floats | float, failures: Floats | float) -> Floats:
    """log xˢ (1 − x)ᶠ, with 0⁰ = 1."""
    with np.errstate(divide="ignore", invalid="ignore"):
        first = np.where(np.equal(successes, 0), 0, successes * np.log(x))
        return np.asarray(first + np.where(np.equal(failures, 0), 0, failures * np.log1p(-x)))


def _log_lower_tail(x: float, a: float, b: float) -> float:
    """log P(θ < x) for x up to about the mean, by its continued fraction (DLMF 8.17.22) and Lentz's way."""
    if x <= 0:
        return -math.inf
    fraction, above, below = 1.0, 1.0, 0.0
    for step in count(1):
        m = step // 2
        top = -(a + m) * (a + b + m) if step % 2 else m * (b - m)
        term = top * x / ((a + (step - 1)) * (a + step))
        above, below = (1 + term / above) or 1e-300, 1 / ((1 + term * below) or 1e-300)
        fraction *= above * below
        if step % 2 and abs(above * below - 1) < 1e-15:
            break
    log_front = a * math.log(x) + b * math.log1p(-x) - math.lgamma(a) - math.lgamma(b) + math.lgamma(a + b)
    return min(log_front - math.log(a * fraction), 0.0)


def _log_between(low: float, high: float, a: float, b: float) -> float:
    """From the smaller tails, so that a far one keeps its digits."""
    low, high, middle = max(low, 0), min(high, 1), (a + 1) / (a + b + 2)
    if low >= high:
        return -math.inf
    if high <= middle:
        whole, rest = _log_lower_tail(high, a, b), _log_lower_tail(low, a, b)
    elif low >= middle:
        whole, rest = _log_lower_tail(1 - low, b, a), _log_lower_tail(1 - high, b, a)
    else:
        whole, rest = 0.0, float(np.logaddexp(_log_lower_tail(low, a, b), _log_lower_tail(1 - high, b, a)))
    return whole + math.log(-math.expm1(rest - whole)) if rest < whole else -math.inf


def log_between(low: float, high: float, a: Floats, b: Floats) -> Floats:
    """log P(low < θ < high), for each a and b."""
    logs = [
        _log_between(low, high, *pair) for pair in zip(a.ravel().tolist(), b.ravel().tolist(), strict=True)
    ]
    return np.array(logs).reshape(a.shape)


@dataclass(frozen=True, eq=False)
class BetaMixture:
    """p(θ) = Σₖ wₖ Beta(θ; aₖ, bₖ), where each Beta is cut to `low` < θ < `high` and scaled to make 1."""

    weights: Floats  # (components,)
    a: Floats
    b: Floats
    low: float = 0.0
    high: float = 1.0

    @classmethod
    def of(cls, weights: Floats, a: Floats, b: Floats, low: float = 0.0, high: float = 1.0) -> Self:
        """From arrays of one shape. Components that are alike become one, and the heaviest come first."""
        pairs, which = np.unique(np.column_stack([a.ravel(), b.ravel()]), axis=0, return_inverse=True)
        shares = np.bincount(which.ravel(), weights.ravel())
        kept = np.argsort(-shares, kind="stable")[: np.count_nonzero(shares)]
        return cls(shares[kept] / shares.sum(), pairs[kept, 0], pairs[kept, 1], max(low, 0.0), min(high, 1.0))

    @property
    def is_cut(self) -> bool:
        return self.low > 0 or self.high < 1

    @cached_property
    def _log_scales(self) -> Floats:
        """(components,): of what multiplies each whole Beta."""
        return np.asarray(log(self.weights) - log_between(self.low, self.high, self.a, self.b))

    def log_chance(self, low: float, high: float) -> float:
        """log P(low < θ < high)."""
        inside = log_between(max(low, self.low), min(high, self.high), self.a, self.b)
        return min(float(log_sum(self._log_scales + inside)), 0.0)

    def log_density(self, x: Floats) -> Floats:
        constants = self._log_scales - log_beta(self.a, self.b)
        logs = np.logaddexp.reduce(constants + log_kernel(x[:, None], self.a - 1, self.b - 1), axis=1)
        return np.where((self.low <= x) & (x <= self.high), logs, -np.inf)

    def moment(self, power: int) -> float:
        """E[θᵏ] = a (a + 1) … (a + k − 1) / ((a + b) (a + b + 1) … (a + b + k − 1)), for one whole Beta."""
        steps = np.arange(power)[:, None]
        whole = ((self.a + steps) / (self.a + self.b + steps)).prod(axis=0)
        return float(
            whole @ np.exp(self._log_scales + log_between(self.low, self.high, self.a + power, self.b))
        )

    @property
    def mean(self) -> float:
        return self.moment(1)

    @property
    def variance(self) -> float:
        """Of one whole Beta, it is mean (1 − mean) / (a + b + 1)."""
        if self.is_cut:
            return max(self.moment(2) - self.mean**2, 0.0)
        total = self.a + self.b
        return float(
            self.weights @ (self.a * self.b / total**2 / (total + 1) + (self.a / total - self.mean) ** 2)
        )

    def quantile(self, share: float) -> float:
        """The θ with this share of the probability below it, by bisection over the floats themselves."""
        heavy = self.weights > _NEGLIGIBLE * self.weights[0]
        main = BetaMixture(self.weights[heavy], self.a[heavy], self.b[heavy], self.low, self.high)
        # Floats are in the order of their bits, so halving those reaches a θ of any size in 64 steps.
        left, right = np.array([self.low, self.high], dtype=float).view(np.int64).tolist()
        while right - left > 16:
            middle = (left + right) // 2
            if main.log_chance(0, float(np.int64(middle).view(float))) < math.log(share):
                left = middle
            else:
                right = middle
        return float(np.int64(right).view(float))

    def interval(self, level: float) -> tuple[float, float]:
        """The central one that holds this share of the probability."""
        return self.quantile((1 - level) / 2), self.quantile((1 + level) / 2)

    def points(self) -> Floats:
        """Enough values of θ to show the density's shape: they follow each component's own width."""
        a, b = self.a[:_MOST_DRAWN, None], self.b[:_MOST_DRAWN, None]
        near = (a + np.sqrt(a * b / (a + b + 1)) * np.linspace(-5, 5, 61)) / (a + b)
        return np.unique(np.clip(np.append(near, np.linspace(self.low, self.high, 201)), self.low, self.high))

    def mode(self) -> float | None:
        """Where the density is highest, if that is one place. Of one Beta, it is (a − 1) / (a + b − 2)."""
        if len(self.weights) == 1 and min(self.a[0], self.b[0]) > 1:
            return float(np.clip((self.a[0] - 1) / (self.a[0] + self.b[0] - 2), self.low, self.high))
        x = self.points()
        logs = self.log_density(x)
        if logs.max() - logs.min() < _TIE:
            return None
        padded = np.pad(logs, 1, constant_values=-np.inf)
        tops = np.flatnonzero((logs > padded[:-2]) & (logs >= padded[2:])).tolist()
        peaks = np.array([self._peak_between(x[max(i - 1, 0)], x[min(i + 1, len(x) - 1)]) for i in tops])
        heights = self.log_density(peaks)
        best = peaks[heights >= heights.max() - _TIE]
        return float(best[0]) if np.ptp(best) < 1e-6 else None

    def _peak_between(self, left: float, right: float) -> float:
        for _ in range(8):
            x = np.linspace(left, right, 21)
            best = int(self.log_density(x).argmax())
            left, right = x[max(best - 1, 0)], x[min(best + 1, 20)]
        return float(x[best])

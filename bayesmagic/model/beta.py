"""The Beta distribution, p(θ) = θᵃ⁻¹ (1 − θ)ᵇ⁻¹ / B(a, b), and mixtures of it."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Self

import numpy as np

from bayesmagic.common.arrays import Floats, gauss_legendre, log, log_gamma, log_sum
from bayesmagic.common.config import check_count, check_memory
from bayesmagic.model.regions import EVERYWHERE, Region

UNIT = Region(((0.0, 1.0),))
MAX_BETA = 10**10  # for a or b; past this, log B(a, b) has too few right digits
MAX_COMPONENTS = 10_000  # of a mixture whose density or quantiles are wanted
_BLOCK = 1 << 20  # densities that are held at once
_NEGLIGIBLE = 1e-18  # of the heaviest component's weight
_PANELS, _NODES = 64, 16
_TIE = 1e-9  # between the logs of two peaks
_MOST_DRAWN = 60  # components around which the density is evaluated closely


def log_beta(a: Floats | float, b: Floats | float) -> Floats:
    """log B(a, b) = log Γ(a) + log Γ(b) − log Γ(a + b)."""
    return np.asarray(log_gamma(a) + log_gamma(b) - log_gamma(a + b))


def log_kernel(x: Floats | float, successes: Floats | float, failures: Floats | float) -> Floats:
    """log xˢ (1 − x)ᶠ, with 0⁰ = 1."""
    with np.errstate(divide="ignore", invalid="ignore"):
        first = np.where(np.equal(successes, 0), 0, successes * np.log(x))
        return np.asarray(first + np.where(np.equal(failures, 0), 0, failures * np.log1p(-x)))


def _log_lower_tail(x: float, a: float, b: float) -> float:
    """log P(θ < x) for x up to about the mean: a continued fraction (DLMF 8.17.22), by Lentz's method."""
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
    """log P(low < θ < high), from the smaller tails, so that a far one keeps its digits."""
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


def log_within(region: Region, a: Floats, b: Floats) -> Floats:
    """log P(θ is in the region), for each a and b."""
    total = np.full(np.shape(a), -np.inf)
    for low, high in region.intervals:
        logs = [
            _log_between(low, high, *pair)
            for pair in zip(np.ravel(a).tolist(), np.ravel(b).tolist(), strict=True)
        ]
        total = np.logaddexp(total, np.reshape(logs, total.shape))
    return np.asarray(np.minimum(total, 0))


def central_moments(region: Region, a: Floats, b: Floats, order: int) -> tuple[Floats, Floats]:
    """The mean of θ within a region, and E[(θ − mean)^order] there.

    For a whole Beta, with n = a + b and m = a / n, integrating by parts gives each from the last two:

        (n + k) Mₖ₊₁ = k m (1 − m) Mₖ₋₁ + k (1 − 2m) Mₖ
    """
    if (region := region & UNIT) != UNIT:
        parts = zip(*(_quadrature(low, high, a, b) for low, high in region.intervals), strict=True)
        values, logs = (np.concatenate(part, axis=-1) for part in parts)
        weights = np.exp(logs - log_sum(logs, -1)[..., None])
        mean = np.asarray((weights * values).sum(axis=-1))
        return mean, np.asarray((weights * (values - mean[..., None]) ** order).sum(axis=-1))
    n = a + b
    moments = [np.ones(np.shape(a))]
    for k in range(order):
        moments.append(k * (a * b / n**2 * moments[k - 1] + (b - a) / n * moments[k]) / (n + k))
    return np.asarray(a / n), np.asarray(moments[order])


def _sinh_substitution(
    low: float, high: float, a: Floats, b: Floats
) -> tuple[Floats, Floats, Floats, Floats]:
    """A change of variable for integrating a Beta over an interval: peak, width, first u and last u.

    In z = logit θ a Beta is smooth, with one peak. Even steps in u, where z = peak + width · sinh u,
    follow a narrow peak and still reach the end of a long tail.
    """
    first, last = log(np.array([low, high])) - log(1 - np.array([low, high]))
    peak = np.clip(np.log(a / b), first, last)
    rate = 1 / (1 + np.exp(-peak))
    width = 1 / (1 + np.abs(a - (a + b) * rate) + np.sqrt((a + b) * rate * (1 - rate)))
    reach = 100 / np.minimum(np.minimum(a, b), 1)
    start, end = (np.arcsinh(np.clip(z - peak, -reach, reach) / width) for z in (first, last))
    return peak, width, start, end


def _log_in_logits(z: Floats, a: Floats | float, b: Floats | float) -> Floats:
    """log θᵃ (1 − θ)ᵇ, to which the density of z = logit θ is in proportion."""
    return np.asarray(-a * np.logaddexp(0, -z) - b * np.logaddexp(0, z))


def _quadrature(low: float, high: float, a: Floats, b: Floats) -> tuple[Floats, Floats]:
    """Values of θ and log weights, both (…, points), that stand for θᵃ⁻¹ (1 − θ)ᵇ⁻¹ on an interval."""
    check_memory(
        8 * np.size(a) * _PANELS * _NODES, "the moments of this rate", "observe more of its children"
    )
    a, b = np.asarray(a)[..., None], np.asarray(b)[..., None]
    peak, width, start, end = _sinh_substitution(low, high, a, b)
    nodes, weights = gauss_legendre(_NODES)
    u = start + (end - start) * np.add.outer(np.arange(_PANELS), nodes).ravel() / _PANELS
    z = peak + width * np.sinh(u)
    lengths = (end - start) * width * np.cosh(u) * np.tile(weights, _PANELS)
    return np.exp(-np.logaddexp(0, -z)), _log_in_logits(z, a, b) + log(lengths)


def probability_greater(a: float, b: float, c: float, d: float) -> float:
    """P(X > Y) = ∫ p(y) P(X > y) dy, for X ~ Beta(a, b) and Y ~ Beta(c, d) that are independent.

    The panels, in logits, follow both peaks and the gap between them. P(X > y) is the mass of X in the
    panels above y, and in the rest of y's own.
    """
    peaks, widths, starts, ends = _sinh_substitution(0, 1, np.array([a, c]), np.array([b, d]))
    around = peaks + widths * np.sinh(np.linspace(starts, ends, _PANELS + 1))
    edges = np.unique(np.append(around, np.linspace(peaks[0], peaks[1], _PANELS // 2)))
    nodes, weights = gauss_legendre(_NODES)

    def points(low: Floats, high: Floats) -> tuple[Floats, Floats]:
        lengths = np.maximum(high - low, 0)[..., None]
        return low[..., None] + lengths * nodes, log(lengths * weights)

    y, log_lengths = points(edges[:-1], edges[1:])  # (panels, nodes)
    x, log_rests = points(y, edges[1:, None])  # (panels, nodes, nodes)
    of_y, of_x = _log_in_logits(y, c, d) + log_lengths, log_sum(_log_in_logits(y, a, b) + log_lengths, -1)
    from_each = np.logaddexp.accumulate(of_x[::-1])[::-1]
    above = np.append(from_each[1:], -np.inf)[:, None]
    tails = np.logaddexp(above, log_sum(_log_in_logits(x, a, b) + log_rests, -1)) - from_each[0]
    return min(math.exp(log_sum((of_y + tails).ravel()) - log_sum(of_y.ravel())), 1.0)


@dataclass(frozen=True, eq=False)
class BetaMixture:
    """p(θ) = Σₖ wₖ Beta(θ; aₖ, bₖ), where each Beta is truncated to the region."""

    weights: Floats  # (components,)
    a: Floats
    b: Floats
    region: Region = UNIT

    @classmethod
    def single(cls, a: float, b: float) -> Self:
        return cls(np.ones(1), np.array([a], dtype=float), np.array([b], dtype=float))

    @classmethod
    def of(cls, weights: Floats, a: Floats, b: Floats, region: Region = EVERYWHERE) -> Self:
        """From arrays of one shape. Components that are alike become one, and the heaviest come first."""
        pairs, which = np.unique(np.column_stack([a.ravel(), b.ravel()]), axis=0, return_inverse=True)
        shares = np.bincount(which.ravel(), weights.ravel())
        kept = np.argsort(-shares, kind="stable")[: np.count_nonzero(shares)]
        return cls(shares[kept] / shares.sum(), pairs[kept, 0], pairs[kept, 1], region & UNIT)

    @property
    def is_cut(self) -> bool:
        return self.region != UNIT

    @cached_property
    def _log_scales(self) -> Floats:
        """(components,): log (wₖ / Pₖ(region)), the factor on each Beta before it is truncated."""
        return np.asarray(log(self.weights) - log_within(self.region, self.a, self.b))

    def check_size(self) -> None:
        """Refuses a mixture whose density or quantiles would take minutes."""
        way_out = "give its children's exact counts; or ask for its mean, or the probability of a range"
        check_count(len(self.weights), MAX_COMPONENTS, "Betas in this rate's posterior", way_out)

    def log_chance(self, region: Region) -> float:
        return min(float(log_sum(self._log_scales + log_within(region & self.region, self.a, self.b))), 0.0)

    def log_density(self, x: Floats) -> Floats:
        self.check_size()
        constants = self._log_scales - log_beta(self.a, self.b)
        blocks = np.array_split(x, len(x) * len(self.a) // _BLOCK + 1)
        terms = (constants + log_kernel(block[:, None], self.a - 1, self.b - 1) for block in blocks)
        logs = np.concatenate([np.logaddexp.reduce(its, axis=1) for its in terms])
        inside = np.any([(low <= x) & (x <= high) for low, high in self.region.intervals], axis=0)
        return np.where(inside, logs, -np.inf)

    @property
    def mean(self) -> float:
        return float(self.weights @ central_moments(self.region, self.a, self.b, 1)[0])

    @property
    def variance(self) -> float:
        means, variances = central_moments(self.region, self.a, self.b, 2)
        return max(float(self.weights @ (variances + (means - self.mean) ** 2)), 0.0)

    def quantile(self, share: float) -> float:
        """The θ with this share of the probability below it, by bisection."""
        heavy = self.weights > _NEGLIGIBLE * self.weights[0]
        main = BetaMixture(self.weights[heavy], self.a[heavy], self.b[heavy], self.region)
        main.check_size()
        # Floats are in the order of their bits, so halving those reaches a θ of any size in 64 steps.
        left, right = 0, int(np.float64(1).view(np.int64))
        while right - left > 16:
            middle = (left + right) // 2
            if main.log_chance(Region(((0, float(np.int64(middle).view(float))),))) < math.log(share):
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
        ends = np.add.outer(np.ravel(self.region.intervals), [-1e-9, 0, 1e-9] if self.is_cut else [0])
        return np.unique(np.concatenate([near.ravel(), ends.ravel(), np.linspace(0, 1, 201)]).clip(0, 1))

    def mode(self) -> float | None:
        """Where the density is highest, if that is one place. Of one Beta, it is (a − 1) / (a + b − 2)."""
        if len(self.weights) == 1 and min(self.a[0], self.b[0]) > 1 and not self.is_cut:
            return float((self.a[0] - 1) / (self.a[0] + self.b[0] - 2))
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
        ends = np.array([left, right])
        for _ in range(8):
            x = np.linspace(left, right, 21)
            best = int(self.log_density(x).argmax())
            left, right = x[max(best - 1, 0)], x[min(best + 1, 20)]
        # At 0 or 1 the density may be flat to the last digit.
        at_end = np.isin(ends, [0, 1]) & (self.log_density(ends) >= self.log_density(x)[best] - 1e-12)
        return float(ends[at_end][0] if at_end.any() else x[best])

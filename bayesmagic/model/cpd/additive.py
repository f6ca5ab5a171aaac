"""Backing off: where a table has too little data, its prior comes from a model with one effect per parent.

Arrays have an axis for each parent. Only the groups that hold data take part in a fit.
"""

from __future__ import annotations

import numpy as np

from bayesmagic.common.arrays import Floats, weighted_count

_WELL_FILLED = 20  # rows of data in one group
_MOST_PRIOR_SHARE = 0.05
_BY_HAND = (12, 50)  # groups, and rows of data: a table this small is worked as the textbooks do it
_SHRINKAGE = 2.0  # the prior's weight, in rows, on each effect being none
_EVEN_ROWS = 0.2  # pseudocounts that are spread evenly, so that no state is ruled out
_STRENGTHS = 2.0 ** np.arange(7)
_MOST_SWEEPS = 50


def is_thin(rows: Floats, outcomes: int) -> bool:
    """Whether Laplace's prior would make up over 5% of a table, in the groups that have under 20 `rows`.

    In a group of n rows, the prior's share is outcomes / (n + outcomes). The groups are weighed as if
    the parents were independent, since that is how an intervention or a root's table will combine them.
    """
    total = rows.sum()
    if not total or rows.min() >= _WELL_FILLED or (rows.size <= _BY_HAND[0] and total <= _BY_HAND[1]):
        return False
    share = np.where(rows < _WELL_FILLED, outcomes / (rows + outcomes), 0)
    for axis in reversed(range(rows.ndim)):
        share = share @ (rows.sum(axis=_other_axes(rows.ndim, axis)) / total)
    return bool(share > _MOST_PRIOR_SHARE)


def backoff_pseudocounts(counts: Floats) -> Floats:
    """(*parents, states): m P(x | u) + 0.2 / states, with P from the additive model and m its worth."""
    chances = _additive_probabilities(counts)
    return np.asarray(_prior_strength(counts, chances) * chances + _EVEN_ROWS / counts.shape[-1])


def _additive_probabilities(counts: Floats) -> Floats:
    """Multinomial logistic regression on the parents' states: P(x | u) ∝ P(x) ∏ᵢ fᵢ(uᵢ, x).

    It is fitted by iterative scaling. Each fᵢ in turn is multiplied by (N + a) / (E + a fᵢ), where N and E
    are the observed and the expected counts of (uᵢ, x). That is the step under a Gamma prior of a rows on
    fᵢ = 1. With one parent that model would be the table itself, so the answer is P(x).
    """
    *shape, states = counts.shape
    places = np.nonzero(counts.any(axis=-1))
    seen = counts[places]  # (groups with data, states)
    overall = (seen.sum(axis=0) + 1) / (seen.sum() + states)
    if len(shape) == 1:
        return np.broadcast_to(overall, counts.shape)

    cells = [(place[:, None] * states + np.arange(states)).ravel() for place in places]  # of each (uᵢ, x)
    factors = [np.ones(size * states) for size in shape]
    observed = [weighted_count(its, seen.ravel(), len(f)) for its, f in zip(cells, factors, strict=True)]
    rows, fitted = seen.sum(axis=1, keepdims=True), np.tile(overall, (len(seen), 1))
    for _ in range(_MOST_SWEEPS):
        before = fitted
        for its_cells, factor, its_counts in zip(cells, factors, observed, strict=True):
            expected = weighted_count(its_cells, (rows * fitted).ravel(), len(factor))
            step = (its_counts + _SHRINKAGE) / (expected + _SHRINKAGE * factor)
            factor *= step
            fitted = fitted * step[its_cells].reshape(seen.shape)
            fitted /= fitted.sum(axis=1, keepdims=True)
        if np.abs(fitted - before).max() < 2e-3:
            break

    table = overall
    for factor in reversed(factors):
        table = table * np.expand_dims(factor.reshape(-1, states), tuple(range(1, table.ndim)))
    return np.asarray(table / table.sum(axis=-1, keepdims=True))


def _prior_strength(counts: Floats, chances: Floats) -> float:
    """How many rows m the additive model is worth, from 1 to 64: more, the closer the groups are to it.

    log m is averaged by the marginal likelihood, ∏ᵤ Γ(m) / Γ(nᵤ + m) ∏ₓ Γ(nᵤₓ + m pᵤₓ) / Γ(m pᵤₓ).
    """
    from scipy.special import gammaln

    rows, held = counts.sum(axis=-1), counts > 0
    rows, counts, chances = rows[rows > 0], counts[held], chances[held]
    m = _STRENGTHS[:, None]
    logs = (gammaln(counts + m * chances) - gammaln(m * chances)).sum(axis=1)
    logs -= (gammaln(rows + m) - gammaln(m)).sum(axis=1)
    return float(np.exp(np.average(np.log(_STRENGTHS), weights=np.exp(logs - logs.max()))))


def additive_means(weights: Floats, means: Floats) -> Floats:
    """The weighted least-squares fit of μ(u) = μ + Σᵢ fᵢ(uᵢ) to the groups' means, by backfitting.

    Each fᵢ in turn takes the mean residual of each of its states. A state with no data has no effect.
    """
    places = np.nonzero(weights)
    weight, overall = weights[places], np.average(means, weights=weights)
    residuals = means[places] - overall
    effects = [np.zeros(size) for size in weights.shape]
    for _ in range(_MOST_SWEEPS):
        for place, effect in zip(places, effects, strict=True):
            totals = weighted_count(place, weight, len(effect))
            step = weighted_count(place, weight * residuals, len(effect)) / np.where(totals > 0, totals, 1)
            effect += step
            residuals -= step[place]
    return np.asarray(overall + sum(np.ix_(*effects)))


def _other_axes(count: int, axis: int) -> tuple[int, ...]:
    return tuple(other for other in range(count) if other != axis)

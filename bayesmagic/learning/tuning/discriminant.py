"""Fisher's linear discriminant: what each feature says once the others are allowed for.

Naive Bayes counts twice what two features share. This takes the classes to have one covariance, so its score
is still a sum with one term for each feature.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import compress, product

import numpy as np

from bayesmagic.common.arrays import MISSING, Floats, Ints
from bayesmagic.learning.tuning.features import Feature
from bayesmagic.learning.tuning.rows import Rows
from bayesmagic.model.tuning import or_zero

_MOST_COLUMNS = 600
_KNOTS = np.linspace(0, 1, 4)  # ranks


def _basis(feature: Feature, bends: bool) -> Floats:
    """(columns, steps), centred: one for each group of states; or a number, and some bends in its line."""
    columns = feature.members.T * 1.4 if feature.scale is None else feature.scale.standard[None]
    if feature.scale is not None and bends:
        hats = np.maximum(1 - np.abs(feature.scale.ranks - _KNOTS[:, None]) / _KNOTS[1], 0)
        columns = np.concatenate([columns, hats / 2])  # small, so that the ridge prefers a straight line
    return np.asarray(columns - (columns @ feature.shares)[:, None])


def _chosen_bases(features: Sequence[Feature]) -> list[tuple[Feature, Floats]]:
    """All the features if they fit. Otherwise those that stand out: the merely lucky would look useful."""
    clear = [feature for feature in features if feature.stands_out(len(features))][:_MOST_COLUMNS]
    bases: list[tuple[Feature, Floats]] = []
    for some, bends in product([features, clear], [True, False]):
        if len(some) <= _MOST_COLUMNS:
            bases = [(feature, _basis(feature, bends)) for feature in some]
            if sum(len(basis) for _, basis in bases) <= _MOST_COLUMNS:
                return bases
    return list(compress(bases, np.cumsum([len(basis) for _, basis in bases]) <= _MOST_COLUMNS))


def discriminant(
    features: Sequence[Feature], tested: Rows, places: Ints
) -> tuple[dict[int, Floats], Floats] | None:
    """(classes, steps) logs by variable, and their (classes, rows) sum with each row left out.

    Class c scores −½ (x − μ꜀)ᵀ Σ⁻¹ (x − μ꜀), where Σ is the covariance within the classes, plus a ridge.
    Leaving a row out moves one mean and takes k r rᵀ from the scatter, where r = x − μ; the
    Sherman–Morrison formula gives the new inverse.
    """
    chosen = _chosen_bases(features)
    if not chosen:
        return None
    ends = np.cumsum([len(basis) for _, basis in chosen])
    used = [(feature, basis, end) for (feature, basis), end in zip(chosen, ends, strict=True)]
    steps = [feature.steps[places] for feature, _, _ in used]
    x = np.concatenate(
        [or_zero(basis).take(its, axis=1) for (_, basis, _), its in zip(used, steps, strict=True)]
    )  # (columns, rows)

    labels, total = tested.labels, tested.totals.sum()
    shares = np.zeros((tested.classes, len(labels)))
    shares.put(tested.own, tested.weights / tested.totals[labels])
    means = shares @ x.T  # (classes, columns)
    residuals = x - means.T.take(labels, axis=1)
    weighted = residuals * np.sqrt(tested.weights / total)
    ridge = max(0.2 / total**0.5, 1e-3)
    precision = np.linalg.inv(weighted @ weighted.T + ridge * np.eye(len(x)))
    slopes = means @ precision  # (classes, columns)

    # With d = x − μ꜀: each row's rᵀ Σ⁻¹ r, and for each class dᵀ Σ⁻¹ r and dᵀ Σ⁻¹ d.
    r_r = np.einsum("jr,jr->r", precision @ residuals, residuals)
    along = slopes @ residuals
    d_r = r_r + along.take(tested.own) - along
    between = slopes @ means.T
    apart = np.diag(between)[:, None] + np.diag(between) - 2 * between
    d_d = 2 * d_r - r_r + apart.take(labels, axis=1)
    others = tested.totals[labels] - tested.units
    has_others = others > 1e-9 * tested.units
    stretch = tested.totals[labels] / np.where(has_others, others, 1)
    k = tested.units * stretch / total
    distances = d_d + k * d_r**2 / np.maximum(1 - k * r_r, 1e-3)
    distances.put(tested.own, distances.take(tested.own) * stretch**2)
    held_out = -distances / 2

    logs = {}
    for (feature, basis, end), its in zip(used, steps, strict=True):
        columns = slice(end - len(basis), end)
        constant = (slopes[:, columns] * means[:, columns]).sum(axis=1, keepdims=True) / 2
        logs[feature.variable] = slopes[:, columns] @ basis - constant
        if its.min() == MISSING:  # a gap adds nothing, not even this
            held_out += constant * (its == MISSING)
    return logs, np.where(has_others, held_out - held_out.mean(axis=0), 0)

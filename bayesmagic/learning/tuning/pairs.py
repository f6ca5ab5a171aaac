"""Which pairs of features to count together, and what each pair adds to its two features."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from bayesmagic.common.arrays import MISSING, Floats, Ints
from bayesmagic.learning.tuning.estimates import LineEstimate
from bayesmagic.learning.tuning.features import Feature
from bayesmagic.learning.tuning.rows import Rows
from bayesmagic.model.tuning import grouped, or_zero, pair_cells

MOST_PAIRS = 40

_MOST_CANDIDATES = 32  # features
_MOST_CELLS = 1 << 20  # classes × groups × groups, over all the candidates
_PSEUDOCOUNTS = 5.0  # in each cell, over all the classes
_LEAST_GAIN = 4.0  # of log-likelihood, beyond the log of how many pairs were tried


def _if_independent(first: Floats, second: Floats, totals: Floats) -> Floats:
    """The count that a cell expects from its two margins, within a class."""
    product = (np.maximum(first, 0) + 0.5) * (np.maximum(second, 0) + 0.5)
    return np.asarray(product / (np.maximum(totals, 0) + 1))


def choose_pairs(features: Sequence[Feature], tested: Rows, places: Ints) -> list[tuple[Feature, Feature]]:
    """The pairs whose joint table predicts a left-out row's class better than naive Bayes on the two does.

    The gain is Σ n(a, b, c) log P(c | a, b) / Q(c | a, b), where Q is naive Bayes, and P is counted with
    pseudocounts shared out as Q says. `features` are strongest first, and `places` are the tested rows.
    """
    ends = np.cumsum([feature.members.shape[1] for feature in features[:_MOST_CANDIDATES]])
    ends = ends[tested.classes * ends**2 <= _MOST_CELLS]
    if len(ends) < 2:
        return []
    starts = np.append(0, ends[:-1])
    one_hot = np.empty((len(places), ends[-1]))
    for feature, start, end in zip(features, starts, ends, strict=False):
        one_hot[:, start:end] = or_zero(feature.members.T).T.take(feature.steps[places], 0)
    one_hot *= np.sqrt(tested.weights)[:, None]
    by_class = (one_hot[tested.labels == c] for c in range(tested.classes))
    counts = np.array([rows.T @ rows for rows in by_class])  # (classes, groups, groups)
    margins, totals = np.einsum("cgg->cg", counts), tested.totals[:, None, None]

    unit = np.average(tested.units, weights=tested.weights)
    expected = _if_independent(margins[:, :, None], margins[:, None], totals)
    own = _if_independent(margins[:, :, None] - unit, margins[:, None] - unit, totals - unit)
    naive = own / (expected.sum(axis=0) - expected + own)
    others = np.maximum(counts.sum(axis=0) - unit, 0)
    joint = (np.maximum(counts - unit, 0) + _PSEUDOCOUNTS * naive) / (others + _PSEUDOCOUNTS)
    by_cell = (counts * np.log(joint / naive)).sum(axis=0) / unit

    first, second = np.triu_indices(len(ends), 1)
    gains = np.add.reduceat(np.add.reduceat(by_cell, starts, axis=0), starts, axis=1)[first, second]
    best = np.argsort(-gains, kind="stable")[: min(3 * len(ends) // 2, MOST_PAIRS)]
    return [
        (features[first[i]], features[second[i]]) for i in best if gains[i] > np.log(len(gains)) + _LEAST_GAIN
    ]


def pair_estimate(first: Feature, second: Feature, rows: Rows, tested: Rows, places: Ints) -> LineEstimate:
    """log P(a, b | c) / (P(a | c) P(b | c)), drawn towards what all classes share, with flat cells."""
    shape = first.members.shape[1], second.members.shape[1]
    a, b = grouped(first.groups, first.steps), grouped(second.groups, second.steps)
    cells = pair_cells(a, b, shape[1])
    counts = rows.count(cells, shape[0] * shape[1])
    table = counts.reshape(rows.classes, *shape)
    with_a, with_b, totals = table.sum(axis=2), table.sum(axis=1), counts.sum(axis=1)
    expected = _if_independent(with_a[:, :, None], with_b[:, None], totals[:, None, None]).reshape(
        counts.shape
    )
    lift = (counts.sum(axis=0) + 1) / (expected.sum(axis=0) + 1)
    pseudocount = _PSEUDOCOUNTS / rows.classes
    logs = np.log((counts + pseudocount) / (expected * lift + pseudocount))

    a, b, cells, label, unit = a[places], b[places], cells[places], tested.labels, tested.units
    own_count = np.maximum(counts[label, cells] - unit, 0)
    own_expected = _if_independent(with_a[label, a] - unit, with_b[label, b] - unit, totals[label] - unit)
    own = np.log((own_count + pseudocount) / (own_expected * lift[cells] + pseudocount))
    held_out = or_zero(logs).take(cells, axis=1)
    held_out.put(tested.own, np.where(cells == MISSING, 0, own))
    return LineEstimate("pair", logs, held_out)

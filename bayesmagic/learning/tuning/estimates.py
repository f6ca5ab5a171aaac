"""Estimates of what a feature or a text says about the class, each from counts.

Every tested row is also scored with itself taken out of the counts. Those scores are as good as new rows',
so the weights can be fitted to them with no folds.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from bayesmagic.common.arrays import MISSING, Floats, Ints
from bayesmagic.learning.tuning.features import Feature
from bayesmagic.learning.tuning.rows import Rows
from bayesmagic.model.cpd.text.documents import SparseMatrix
from bayesmagic.model.tuning import or_zero

Kind = Literal[
    "states", "curve", "steps", "discriminant", "pair", "rare words", "common words", "telling words"
]

_PSEUDOCOUNTS: dict[Kind, float] = {
    "states": 2.0,
    "curve": 2.0,
    "steps": 6.0,
    "rare words": 0.3,
    "common words": 10.0,
    "telling words": 5.0,
}
_BANDWIDTH = 1.8  # × rows^(−1/5), in standard deviations


class LineEstimate(NamedTuple):
    kind: Kind
    logs: Floats  # (classes, steps or words)
    held_out: Floats  # (classes, tested rows)


def _log_ratio(
    counts: Floats, totals: Floats, shares: Floats, floor: float, without: Floats | float = 0
) -> Floats:
    """log P(x | c) / P(x), where x has `counts` of the class's `totals` less `without`.

    Half a row of the overall `shares` steadies a small class. Its part does not change when a row is left
    out, or an empty cell would tell which class had lost one. The floor makes a rare x say little.
    """
    rest = totals - without
    has_rows = rest > 1e-9 * totals
    frequencies = np.where(has_rows, np.maximum(counts, 0) / np.where(has_rows, rest, 1), shares)
    likelihoods = (totals * frequencies + shares / 2) / (totals + 1 / 2)
    return np.asarray(np.log((likelihoods + floor) / (shares + floor)))


def feature_estimates(feature: Feature, tested: Rows, steps: Ints) -> Iterator[LineEstimate]:
    """A table of the steps and, if they have an order, a Gaussian kernel's smooth curve through them."""
    totals = feature.counts.sum(axis=1)
    total = float(totals.sum())
    versions: dict[Kind, Floats] = {"states": feature.counts}
    if scale := feature.scale:
        # Halfway between rank and value, both of variance 1, so that crowds and tails are smoothed alike.
        places = (scale.ranks * 12**0.5 + scale.standard) / (2 * _BANDWIDTH * total**-0.2)
        kernel = np.exp(-np.minimum((places[:, None] - places) ** 2, 100) / 2)
        versions = {"steps": feature.counts, "curve": feature.counts @ kernel}
    has_value = steps != MISSING
    own_totals, units = totals[tested.labels], tested.units
    for kind, counts in versions.items():
        shares, floor = counts.sum(axis=0) / total, _PSEUDOCOUNTS[kind] / total
        logs = _log_ratio(counts, totals[:, None], shares, floor)
        held_out = or_zero(logs).take(steps, axis=1)
        own = _log_ratio(counts[tested.labels, steps] - units, own_totals, shares[steps], floor, units)
        held_out.put(tested.own, np.where(has_value, own, 0))
        yield LineEstimate(kind, logs, held_out)


def word_counts(holds: SparseMatrix, rows: Rows) -> Floats:
    """(classes, words): the texts that hold each word. `holds` is (rows, words), of zeros and ones."""
    from scipy.sparse import csr_array

    members = csr_array(
        (rows.weights, (rows.labels, np.arange(len(rows.labels)))), (rows.classes, holds.shape[0])
    )
    return np.asarray((members @ holds).toarray())


def word_estimates(counts: Floats, tested: Rows, holds: SparseMatrix) -> Iterator[LineEstimate]:
    """One estimate believes rare words, and one does not. The third cubes each word's evidence for a class,
    so that a few telling words can outweigh many faint ones. Texts are scored as in `TextLine`.
    """
    totals, mass = counts.sum(axis=1), counts.sum(axis=0)
    total, size = float(totals.sum()), len(tested.labels)
    lengths = np.diff(holds.indptr)
    text, word = np.repeat(np.arange(size), lengths), holds.indices
    label, unit = tested.labels[text], tested.units[text]
    # A word that only this text holds would be unknown without it.
    known = holds.copy()
    known.data = (mass[word] > unit * (1 + 1e-9)).astype(float)
    root = np.sqrt(np.maximum(known.sum(axis=1), 1))
    own_counts, own_totals = counts[label, word] - unit, totals[label]
    kinds: tuple[Kind, ...] = ("rare words", "common words", "telling words")
    for kind in kinds:
        shares, floor = mass / total, _PSEUDOCOUNTS[kind] / total
        logs = _log_ratio(counts, totals[:, None], shares, floor)
        own = _log_ratio(own_counts, own_totals, shares[word], floor, unit * lengths[text])
        if kind == "telling words":
            logs, own = np.maximum(logs, 0) ** 3, np.maximum(own, 0) ** 3
        held_out = np.ascontiguousarray((known @ logs.T).T)
        held_out.put(tested.own, np.bincount(text, own * known.data, size))
        yield LineEstimate(kind, logs, held_out / root)

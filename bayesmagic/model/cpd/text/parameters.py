"""A text leaf, as EM and the gradient move it."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping
from fractions import Fraction

import numpy as np

from bayesmagic.common.arrays import Floats
from bayesmagic.model.cpd.base import CPD
from bayesmagic.model.cpd.parameters import LEAST_PROBABILITY, LeafData, LeafParameters
from bayesmagic.model.cpd.statistics import EstimationSettings, SufficientStatistics
from bayesmagic.model.cpd.tabular.parameters import TableParameters
from bayesmagic.model.cpd.text import word_weights
from bayesmagic.model.cpd.text.documents import Documents
from bayesmagic.model.cpd.text.statistics import WordCounts


def word_parameters(
    leaves: Mapping[int, LeafData[Documents, WordCounts]], shape: tuple[int, ...], weights: Floats
) -> list[LeafParameters]:
    """A block for each leaf."""
    return [WordParameters(v, leaf, shape, weights) for v, leaf in leaves.items()]


class WordParameters(LeafParameters):
    """One table of probabilities: (groups, words) or, for presence, (groups, words, present or absent).

    So `x`, `expected` and the M-step are those of `TableParameters`.
    """

    def __init__(
        self, variable: int, leaf: LeafData[Documents, WordCounts], shape: tuple[int, ...], weights: Floats
    ) -> None:
        documents, groups = leaf.column, math.prod(shape)
        self.variables, self._variable, self._parent_shape = (variable,), variable, shape
        if leaf.earlier is None:
            earlier_counts = np.zeros((groups, len(documents.vocabulary)))
            self._earlier_texts: Floats = np.zeros(groups)
        else:
            documents = documents.over(tuple(sorted({*documents.vocabulary, *leaf.earlier.vocabulary})))
            earlier_counts = leaf.earlier.over(documents.vocabulary).counts.reshape(groups, -1)
            self._earlier_texts = leaf.earlier.documents.ravel()
        self._documents = documents

        earlier = self._as_table(earlier_counts, self._earlier_texts)
        pseudocount = np.array(float(leaf.settings.pseudocount(earlier.shape[-1])))
        self._table = TableParameters(
            {variable: earlier.shape}, {variable: pseudocount}, {variable: earlier}, weights
        )
        self.size, self.has_earlier = self._table.size, bool(earlier.any())

    def _as_table(self, counts: Floats, texts: Floats) -> Floats:
        if not self._documents.presence:
            return counts
        return np.stack([counts, np.maximum(texts[:, None] - counts, 0)], axis=-1)

    def _as_statistics(self, table: Floats, texts: Floats) -> WordCounts:
        """The reverse of `_as_table`, with an axis for each parent."""
        vocabulary, presence = self._documents.vocabulary, self._documents.presence
        counts = (table[..., 0] if presence else table).reshape(*self._parent_shape, len(vocabulary))
        return WordCounts(vocabulary, counts, texts.reshape(self._parent_shape), presence)

    def cpds(self, x: Floats) -> dict[int, CPD]:
        # Probabilities are the counts of one text, unsmoothed.
        table = self._table.tables(x)[self._variable]
        statistics = self._as_statistics(table, np.ones(len(table)))
        return {self._variable: statistics.estimate(EstimationSettings(smoothing=Fraction(0)), "fitted")}

    def log_likelihoods(self, x: Floats) -> Floats:
        logs = np.log(np.maximum(self._table.tables(x)[self._variable], LEAST_PROBABILITY))
        if self._documents.presence:
            return self._documents.linear_scores(*word_weights(logs[..., 0], logs[..., 1]))
        return self._documents.linear_scores(*word_weights(logs, None))

    def expected(self, responsibilities: Floats) -> Floats:
        counts = responsibilities @ self._documents.counts
        return self._as_table(counts, responsibilities @ self._documents.present).ravel()

    def start(self, responsibilities: Floats) -> Floats:
        return self._table.start(self.expected(responsibilities))

    def statistics(self, responsibilities: Floats) -> dict[int, SufficientStatistics]:
        table = self._table.final_counts(self.expected(responsibilities))[self._variable]
        texts = responsibilities @ self._documents.present + self._earlier_texts
        return {self._variable: self._as_statistics(table, texts).without_unseen()}

    def normalized(self, x: Floats) -> Floats:
        return self._table.normalized(x)

    def log_prior(self, x: Floats) -> float:
        return self._table.log_prior(x)

    def m_step(self, expected: Floats) -> Floats:
        return self._table.m_step(expected)

    def gradient(self, x: Floats, expected: Floats) -> Floats:
        return self._table.gradient(x, expected)

    def curvature(self, x: Floats, expected: Floats) -> Floats:
        return self._table.curvature(x, expected)

    def randomized(
        self, x: Floats, variables: Collection[int], rng: np.random.Generator, spread: float
    ) -> Floats:
        return self._table.randomized(x, variables, rng, spread)

    def without_zeros(self, x: Floats) -> Floats:
        return self._table.without_zeros(x)

"""The sufficient statistics of a text leaf: how often each word came in each group."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Self

import numpy as np

from bayesmagic.common.arrays import Floats, Ints
from bayesmagic.model.cpd.base import Origin
from bayesmagic.model.cpd.statistics import (
    EstimationSettings,
    RowGroups,
    SufficientStatistics,
    in_units,
    restated_axis,
)
from bayesmagic.model.cpd.text import BagOfWordsCPD
from bayesmagic.model.cpd.text.documents import Documents


@dataclass(frozen=True, eq=False)
class WordCounts(SufficientStatistics):
    vocabulary: tuple[str, ...]  # sorted
    counts: Floats  # (*parents, words): occurrences, or for presence the texts that hold the word
    documents: Floats  # (*parents): how many texts
    presence: bool

    @classmethod
    def of(cls, documents: Documents, groups: RowGroups) -> Self:
        from scipy.sparse import csr_array

        rows = np.flatnonzero(documents.present & (groups.index < groups.size))
        index = groups.index[rows]
        weights = np.ones(len(rows)) if groups.weights is None else groups.weights[rows]
        places = index.astype(np.int32), rows.astype(np.int32)
        members = csr_array((weights, places), (groups.size, len(groups.index)))
        counts = (members @ documents.counts).toarray().reshape(*groups.shape, len(documents.vocabulary))
        texts = RowGroups(index, groups.shape, weights).totals()
        return cls(documents.vocabulary, counts, texts, documents.presence).without_unseen()

    def without_unseen(self) -> Self:
        """Without the words that were never counted."""
        seen = np.asarray(self.counts.any(axis=tuple(range(self.documents.ndim))))
        if seen.all():
            return self
        vocabulary = tuple(compress(self.vocabulary, seen))
        return replace(self, vocabulary=vocabulary, counts=self.counts[..., seen])

    def over(self, vocabulary: tuple[str, ...]) -> Self:
        """The same counts in a vocabulary that holds all of this one's words."""
        position = {word: i for i, word in enumerate(vocabulary)}
        counts = np.zeros((*self.documents.shape, len(vocabulary)))
        counts[..., [position[word] for word in self.vocabulary]] = self.counts
        return replace(self, vocabulary=vocabulary, counts=counts)

    def __add__(self, other: Self) -> Self:
        vocabulary = tuple(sorted({*self.vocabulary, *other.vocabulary}))
        counts = self.over(vocabulary).counts + other.over(vocabulary).counts
        return replace(self, vocabulary=vocabulary, counts=counts, documents=self.documents + other.documents)

    def restated(self, axis: int, moves: Ints, size: int) -> Self:
        return replace(
            self,
            counts=restated_axis(self.counts, axis, moves, size),
            documents=restated_axis(self.documents, axis, moves, size),
        )

    def in_units_of(self, unit: float) -> Self:
        return replace(self, counts=in_units(self.counts, unit), documents=in_units(self.documents, unit))

    def estimate(self, settings: EstimationSettings, origin: Origin = "counted") -> BagOfWordsCPD:
        if self.presence:  # each word has two outcomes, present and absent
            return BagOfWordsCPD(
                self.vocabulary, self.counts, self.documents, settings.pseudocount(2), origin
            )
        pseudocount = settings.pseudocount(len(self.vocabulary))
        return BagOfWordsCPD(self.vocabulary, self.counts, None, pseudocount, origin)


def count_words(columns: Sequence[Documents], groups: RowGroups) -> list[WordCounts]:
    return [WordCounts.of(documents, groups) for documents in columns]

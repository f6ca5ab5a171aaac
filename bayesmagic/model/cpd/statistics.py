"""What counting keeps of the rows. Tallies of two tables add up to the tally of both."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import compress
from typing import TypeAlias

import numpy as np

from bayesmagic.common.arrays import Floats, Ints
from bayesmagic.common.indexing import unique_rows


@dataclass(frozen=True, eq=False)
class Moments:
    """The readings of a Gaussian variable. Arrays have an axis for each parent."""

    weight: Floats  # how many readings
    mean: Floats  # 0 where there are none
    squares: Floats  # the sum of squared distances from the mean

    def __add__(self, other: Moments) -> Moments:
        """Chan, Golub and LeVeque's update, which loses no digits to a large mean."""
        weight = self.weight + other.weight
        share = np.divide(other.weight, weight, out=np.zeros(weight.shape), where=weight > 0)
        gap = other.mean - self.mean
        between = (gap * self.weight) * (gap * share)
        return Moments(weight, self.mean + gap * share, self.squares + other.squares + between)

    @np.errstate(over="ignore", invalid="ignore")
    def pooled(self) -> Moments:
        """All the readings as one group."""
        weight = np.asarray(self.weight.sum())
        if not weight:
            return Moments(weight, weight, weight)
        origin = self.mean.flat[self.weight.argmax()]  # so that equal means leave no rounding behind
        mean = origin + (self.weight * (self.mean - origin)).sum() / weight
        between = (self.weight * (self.mean - mean)) * (self.mean - mean)
        return Moments(weight, np.asarray(mean), np.asarray(self.squares.sum() + between.sum()))


@dataclass(frozen=True, eq=False)
class WordCounts:
    """The words of a text variable."""

    vocabulary: tuple[str, ...]  # sorted
    counts: Floats  # (*parents, words): occurrences, or for presence the texts that hold the word
    documents: Floats  # (*parents): how many texts

    def seen(self) -> WordCounts:
        """Without the words that were never counted."""
        seen = np.asarray(self.counts.any(axis=tuple(range(self.documents.ndim))))
        if seen.all():
            return self
        return WordCounts(tuple(compress(self.vocabulary, seen)), self.counts[..., seen], self.documents)

    def __add__(self, other: WordCounts) -> WordCounts:
        vocabulary = sorted({*self.vocabulary, *other.vocabulary})
        position = {word: i for i, word in enumerate(vocabulary)}
        counts = np.zeros((*self.documents.shape, len(vocabulary)))
        for part in (self, other):
            counts[..., [position[word] for word in part.vocabulary]] += part.counts
        return WordCounts(tuple(vocabulary), counts, self.documents + other.documents)


@dataclass(frozen=True, eq=False)
class RowCounts:
    """Distinct rows in sorted order, gaps included, and how often each came."""

    codes: Ints  # (variables, rows)
    weights: Floats  # (rows,)

    @staticmethod
    def of(codes: Ints, weights: Floats) -> RowCounts:
        """Merge the rows that are the same, and drop those of no weight."""
        first, group = unique_rows(codes)
        totals = np.bincount(group, weights, len(first)).astype(float)
        return RowCounts(codes[:, first[totals > 0]], totals[totals > 0])

    def __add__(self, other: RowCounts) -> RowCounts:
        return RowCounts.of(np.hstack([self.codes, other.codes]), np.hstack([self.weights, other.weights]))


# For a discrete variable, counts shaped as its table.
SufficientStatistics: TypeAlias = Floats | Moments | WordCounts

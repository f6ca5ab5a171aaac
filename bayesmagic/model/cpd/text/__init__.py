"""A text variable: a bag of words given its parents."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, reduce
from typing import Self

import numpy as np

from bayesmagic.common.arrays import Floats, Ints, log
from bayesmagic.model.cpd.base import LeafColumnKind, LeafCPD, Origin, ParentStates, Value
from bayesmagic.model.cpd.text.documents import Documents, tokens


def word_weights(log_word: Floats, log_absent: Floats | None) -> tuple[Floats, Floats | None]:
    """A text's log-likelihood is linear in its words' counts n. This is each word's weight, and the constant.

    Multinomial:  Σ n log θ.
    Presence:     Σ n log θ + (1 − n) log(1 − θ)  =  Σ n (log θ − log(1 − θ)) + Σ log(1 − θ).

    `log_word` is log θ. `log_absent` is log(1 − θ), or None for the multinomial. Both are (groups, words).
    """
    if log_absent is None:
        return log_word, None
    return log_word - log_absent, log_absent.sum(axis=-1)


@dataclass(frozen=True, eq=False)
class BagOfWordsCPD(LeafCPD[Documents]):
    """Multinomial over the vocabulary or, with `documents`, Bernoulli for each word's presence."""

    vocabulary: tuple[str, ...]
    counts: Floats  # (*parents, words): occurrences, or for presence the documents that hold the word
    documents: Floats | None = None  # (*parents): set for the presence model alone
    pseudocounts: Fraction = Fraction(1)  # added to each word's count
    origin: Origin = "counted"

    @property
    def presence(self) -> bool:
        return self.documents is not None

    @property
    def column_kind(self) -> LeafColumnKind:
        return "presence" if self.presence else "text"

    @cached_property
    def position(self) -> dict[str, int]:
        return {word: i for i, word in enumerate(self.vocabulary)}

    @cached_property
    def totals(self) -> Floats:
        """(*parents): the denominator of each word's probability."""
        if self.documents is not None:
            return self.documents + 2 * float(self.pseudocounts)
        return np.asarray(self.counts.sum(axis=-1) + len(self.vocabulary) * float(self.pseudocounts))

    @cached_property
    def values(self) -> Floats:
        """(*parents, words): θ = (count + α) / total, the probability of each word or of its presence."""
        even = 0.5 if self.presence else 1 / max(len(self.vocabulary), 1)
        totals = self.totals[..., None]
        filled = self.counts + float(self.pseudocounts)
        return np.asarray(np.divide(filled, totals, out=np.full(filled.shape, even), where=totals > 0))

    def log_likelihood(self, value: Value, parents: ParentStates = ...) -> Floats:
        """Σ log θ(word) over the text's known words; for presence, also Σ log(1 − θ) over those it lacks."""
        known = [i for word in tokens(str(value)) if (i := self.position.get(word)) is not None]
        if self.presence:
            present = np.zeros(len(self.vocabulary), dtype=bool)
            present[known] = True
            chances = np.where(present, self.values, 1 - self.values)
        else:
            chances = self.values[..., known]
        return np.asarray(np.asarray(log(chances).sum(axis=-1))[parents])

    @classmethod
    def row_log_likelihoods(cls, leaves: Sequence[Self], columns: Sequence[Documents]) -> Floats:
        return reduce(np.add, map(cls._document_log_likelihoods, leaves, columns))

    def _document_log_likelihoods(self, documents: Documents) -> Floats:
        """(groups, rows): `log_likelihood` of each text, by one sparse product."""
        documents = replace(documents, presence=self.presence)
        places = documents.places_in(self.position)

        def scores(per_word: Floats, per_text: Floats | None) -> Floats:
            # The place of an unknown word, MISSING, picks an added last row of zeros.
            padded = np.vstack([per_word.T, np.zeros(len(per_word))])
            return documents.linear_scores(padded[places].T, per_text)

        chances = self.values.reshape(self.totals.size, len(self.vocabulary))
        if not self.presence:
            return scores(*word_weights(log(chances), None))
        # A word that always comes has log(1 − θ) = −∞, which cannot be subtracted. So those are counted
        # apart, and a text that lacks one is ruled out.
        certain = chances >= 1
        logs = scores(*word_weights(log(chances), np.log1p(-np.where(certain, 0, chances))))
        if certain.any():
            lacking = scores(-certain.astype(float), certain.sum(axis=1, dtype=float))
            logs[lacking > 0] = -np.inf
        return logs

    def sample(self, parents: Sequence[Ints], count: int, rng: np.random.Generator) -> None:
        """A bag of words says nothing of a text's length."""

    def without_smoothing(self) -> Self:
        return replace(self, pseudocounts=Fraction(0)) if self.pseudocounts else self

    def reordered(self, orders: Sequence[Ints]) -> Self:
        index = np.ix_(*orders)
        documents = None if self.documents is None else np.asarray(self.documents[index])
        return replace(self, counts=self.counts[index], documents=documents)

"""A text variable: a bag of words given its parents."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, reduce
from typing import Self

import numpy as np

from bayesmagic.common.arrays import MISSING, Floats, Ints, Mask, log
from bayesmagic.model.cpd.base import LeafColumnKind, LeafCPD, Origin, ParentStates, Value
from bayesmagic.model.cpd.text.documents import Documents, tokens

_BLOCK = 1 << 21  # probabilities at a time: the table of all classes and words may fill the memory by itself


def word_weights(log_word: Floats, log_absent: Floats | None) -> tuple[Floats, Floats | None]:
    """A text's log-likelihood is linear in its words' counts n. This is each word's weight, and the constant.

    Multinomial:  Σ n log θ.
    Presence:     Σ n log θ + (1 − n) log(1 − θ)  =  Σ n (log θ − log(1 − θ)) + Σ log(1 − θ).

    `log_word` is log θ. `log_absent` is log(1 − θ), or None for the multinomial. Both are (groups, words).
    """
    if log_absent is None:
        return log_word, None
    return log_word - log_absent, log_absent.sum(axis=-1)


def _absences(chances: Floats) -> tuple[Floats, Mask]:
    """log(1 − θ), and where θ is 1. There it would be −∞, which cannot be subtracted, so it is left at 0."""
    certain = chances >= 1
    return np.log1p(-np.where(certain, 0, chances)), certain


def _without_unused_words(documents: Documents) -> Documents:
    used = np.unique(documents.matrix.indices)
    vocabulary = tuple(documents.vocabulary[word] for word in used.tolist())
    return replace(documents, vocabulary=vocabulary, matrix=documents.matrix[:, used])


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

    @cached_property
    def pairs(self) -> bool:
        """Whether it counts neighbouring pairs of words too. Only a pair holds a space."""
        return " " in "".join(self.vocabulary)

    @property
    def column_kind(self) -> LeafColumnKind:
        if self.presence:
            return "presence"
        return "pairs" if self.pairs else "text"

    @cached_property
    def position(self) -> dict[str, int]:
        return {word: i for i, word in enumerate(self.vocabulary)}

    @cached_property
    def totals(self) -> Floats:
        """(*parents): the denominator of each word's probability."""
        if self.documents is not None:
            return self.documents + 2 * float(self.pseudocounts)
        return np.asarray(self.counts.sum(axis=-1) + len(self.vocabulary) * float(self.pseudocounts))

    @property
    def values(self) -> Floats:
        """(*parents, words): the whole table. Prefer `probabilities` for a few words or groups."""
        return self.probabilities().reshape(self.counts.shape)

    def probabilities(self, groups: slice = slice(None), words: Ints | slice = slice(None)) -> Floats:
        """(groups, words): θ = (count + α) / total, the probability of each word or of its presence."""
        even = 0.5 if self.presence else 1 / max(len(self.vocabulary), 1)
        totals = self.totals.reshape(-1, 1)[groups]
        filled = self._flat_counts[groups][:, words] + float(self.pseudocounts)
        return np.asarray(np.divide(filled, totals, out=np.full(filled.shape, even), where=totals > 0))

    def mixture(self, shares: Floats) -> Floats:
        """(words,): Σ share · θ over the groups."""
        totals = self.totals.ravel()
        factors = np.divide(shares, totals, out=np.zeros(len(totals)), where=totals > 0)
        mixed = factors @ self._flat_counts + factors.sum() * float(self.pseudocounts)
        if (empty := totals == 0).any():
            first = int(empty.argmax())  # the groups with no words all have the same θ
            mixed += shares[empty].sum() * self.probabilities(slice(first, first + 1))[0]
        return np.asarray(mixed)

    @property
    def _flat_counts(self) -> Floats:
        return self.counts.reshape(self.totals.size, len(self.vocabulary))

    def _slices(self, words: int) -> list[slice]:
        """The groups, so few at a time that the probabilities of this many words take little memory."""
        step = max(_BLOCK // max(words, 1), 1)
        return [slice(start, start + step) for start in range(0, self.totals.size, step)]

    @cached_property
    def _all_absent(self) -> tuple[Floats, Floats]:
        """(groups,) twice: Σ log(1 − θ) over the words that a text may lack, and how many it may not."""
        sums = [
            [part.sum(axis=1, dtype=float) for part in _absences(self.probabilities(groups))]
            for groups in self._slices(len(self.vocabulary))
        ]
        logs, certain = np.concatenate(sums, axis=1)
        return logs, certain

    def log_absent(self, present: Ints) -> Floats:
        """(*parents): Σ log(1 − θ) over all the words but these."""
        logs, certain = _absences(self.probabilities(words=present))
        every_log, every_certain = self._all_absent
        total = np.where(every_certain > certain.sum(axis=1), -np.inf, every_log - logs.sum(axis=1))
        return total.reshape(self.totals.shape)

    def log_likelihood(self, value: Value, parents: ParentStates = ...) -> Floats:
        """Σ log θ(word) over the text's known words; for presence, also Σ log(1 − θ) over those it lacks."""
        places = [i for word in tokens(str(value), self.pairs) if (i := self.position.get(word)) is not None]
        known, times = np.unique(np.array(places, dtype=np.intp), return_counts=True)
        logs = log(self.probabilities(words=known)).reshape(*self.totals.shape, len(known))
        total = logs.sum(axis=-1) + self.log_absent(known) if self.presence else (logs * times).sum(axis=-1)
        return np.asarray(np.asarray(total)[parents])

    @classmethod
    def row_log_likelihoods(cls, leaves: Sequence[Self], columns: Sequence[Documents]) -> Floats:
        return reduce(np.add, map(cls._document_log_likelihoods, leaves, columns))

    def _document_log_likelihoods(self, documents: Documents) -> Floats:
        """(groups, rows): `log_likelihood` of each text, by sparse products."""
        documents = replace(documents, presence=self.presence)
        if len(self._slices(len(documents.vocabulary))) > 1:
            documents = _without_unused_words(documents)
        places = documents.places_in(self.position)
        known = np.flatnonzero(places != MISSING)

        def scores(per_word: Floats, per_text: Floats | None) -> Floats:
            padded = np.zeros((len(places), len(per_word)))  # an unknown word adds 0
            padded[known] = per_word.T
            return documents.linear_scores(padded.T, per_text)

        def of_groups(groups: slice) -> Floats:
            chances = self.probabilities(groups, places[known])
            if not self.presence:
                return scores(log(chances), None)
            log_absent, certain = _absences(chances)
            every_log, every_certain = (sums[groups] for sums in self._all_absent)
            logs = scores(log(chances) - log_absent, every_log)  # as in `word_weights`
            if every_certain.any():
                logs[scores(-certain.astype(float), every_certain) > 0] = -np.inf
            return logs

        return np.concatenate([of_groups(groups) for groups in self._slices(len(places))])

    def sample(self, parents: Sequence[Ints], count: int, rng: np.random.Generator) -> None:
        """A bag of words says nothing of a text's length."""

    def without_smoothing(self) -> Self:
        return replace(self, pseudocounts=Fraction(0)) if self.pseudocounts else self

    def reordered(self, orders: Sequence[Ints]) -> Self:
        index = np.ix_(*orders)
        documents = None if self.documents is None else np.asarray(self.documents[index])
        return replace(self, counts=self.counts[index], documents=documents)

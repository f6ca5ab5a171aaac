"""A text variable: a bag of words given its parents."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Self

import numpy as np

from bayesmagic.common.arrays import Floats, Ints, log
from bayesmagic.model.cpd.base import CPD, AddVariable, ConditionalFactor, Origin, ParentStates, Value

ONE_BY_ONE = "\u3041-\u3096\u30a1-\u30fa\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_ASCII_WORD = re.compile(r"\w+")


def tokens(text: str) -> list[str]:
    """Lower-cased runs of letters, combining marks, digits or `_`; each Han or kana character is one."""
    text = text.lower()
    if text.isascii():
        return _ASCII_WORD.findall(text)
    text = unicodedata.normalize("NFC", text)
    # `re` has no class for combining marks, so name the ones that this text holds.
    marks = "".join(sorted(c for c in set(text) if unicodedata.category(c)[0] == "M"))
    letter = f"[^\\W{ONE_BY_ONE}]"
    return re.findall(
        f"[{ONE_BY_ONE}]|(?:{letter}|[{marks}])+" if marks else f"[{ONE_BY_ONE}]|{letter}+", text
    )


@dataclass(frozen=True, eq=False)
class BagOfWordsCPD(CPD):
    """Multinomial over the vocabulary or, with `documents`, Bernoulli for each word's presence."""

    vocabulary: tuple[str, ...]
    counts: Floats  # (*parents, words): occurrences, or for presence the documents that hold the word
    documents: Floats | None = None  # (*parents): set for the presence model alone
    pseudocounts: Fraction = Fraction(1)  # added to each word's count
    origin: Origin = "counted"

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
        """(*parents, words): the probability of each word, or of its presence."""
        even = 0.5 if self.documents is not None else 1 / max(len(self.vocabulary), 1)
        totals = self.totals[..., None]
        filled = self.counts + float(self.pseudocounts)
        return np.asarray(np.divide(filled, totals, out=np.full(filled.shape, even), where=totals > 0))

    def factors(self, family: tuple[int, ...], add_variable: AddVariable) -> list[ConditionalFactor]:
        return []

    def log_likelihood(self, value: Value, parents: ParentStates = ...) -> Floats:
        """Σ log θ(word) over the text's known words; for presence, also Σ log(1 − θ) over those it lacks."""
        known = [i for word in tokens(str(value)) if (i := self.position.get(word)) is not None]
        if self.documents is None:
            chances = self.values[..., known]
        else:
            present = np.zeros(len(self.vocabulary), dtype=bool)
            present[known] = True
            chances = np.where(present, self.values, 1 - self.values)
        return np.asarray(np.asarray(log(chances).sum(axis=-1))[parents])

    def sample(self, parents: Sequence[Ints], count: int, rng: np.random.Generator) -> None:
        """A bag of words says nothing of a text's length."""

    def without_smoothing(self) -> Self:
        return replace(self, pseudocounts=Fraction(0)) if self.pseudocounts else self

    def reordered(self, orders: Sequence[Ints]) -> Self:
        index = np.ix_(*orders)
        documents = None if self.documents is None else np.asarray(self.documents[index])
        return replace(self, counts=self.counts[index], documents=documents)

"""What a word is, and a column of texts as a sparse matrix of word counts."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import repeat
from typing import Any, Self, TypeAlias

import numpy as np

from bayesmagic.common.arrays import MISSING, Floats, Ints, Mask

SparseMatrix: TypeAlias = Any  # a scipy `csr_array`; scipy has no annotations, and is slow to import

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
class Documents:
    vocabulary: tuple[str, ...]  # sorted
    matrix: SparseMatrix  # (rows, words): how often each word comes in each text
    present: Mask  # (rows,): false where the cell is missing
    presence: bool = False  # whether a word counts once in a text, however often it comes

    @cached_property
    def counts(self) -> SparseMatrix:
        """(rows, words): what each word counts for in each text."""
        return self.matrix.sign() if self.presence else self.matrix

    def take(self, rows: Ints) -> Self:
        return replace(self, matrix=self.matrix[rows], present=self.present[rows])

    def over(self, vocabulary: tuple[str, ...]) -> Self:
        """With a column for each of these words. Any other word is skipped."""
        from scipy.sparse import csr_array

        places = self.places_in({word: i for i, word in enumerate(vocabulary)})
        known = np.flatnonzero(places != MISSING)
        moves = csr_array((np.ones(len(known)), (known, places[known])), (len(places), len(vocabulary)))
        return replace(self, vocabulary=vocabulary, matrix=self.matrix @ moves)

    def places_in(self, position: Mapping[str, int]) -> Ints:
        """(words,): where each word stands in another vocabulary, or MISSING."""
        return np.fromiter(map(position.get, self.vocabulary, repeat(MISSING)), np.intp, len(self.vocabulary))

    def linear_scores(self, per_word: Floats, per_text: Floats | None = None) -> Floats:
        """(groups, rows): Σ count × `per_word` (groups, words), plus `per_text` (groups,). 0 if missing."""
        scores = np.ascontiguousarray((self.counts @ per_word.T).T)
        if per_text is not None:
            scores += per_text[:, None] * self.present
        return scores

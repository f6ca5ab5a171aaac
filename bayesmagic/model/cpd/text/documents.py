"""What a word is, and a column of texts as a sparse matrix of word counts."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import pairwise, repeat
from typing import Any, Self, TypeAlias

import numpy as np

from bayesmagic.common.arrays import MISSING, Floats, Ints, Mask

SparseMatrix: TypeAlias = Any  # a scipy `csr_array`; scipy has no annotations, and is slow to import

# Kana and Han characters, each of which counts as a word.
ONE_BY_ONE = "\u3041-\u3096\u30a1-\u30fa\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
# The letters, marks and digits of Thai, Lao, Burmese and Khmer, which put no spaces between words.
TWO_BY_TWO = (
    "\u0e01-\u0e3a\u0e40-\u0e4e\u0e50-\u0e59\u0e81-\u0edf\u1000-\u1049\u1050-\u109d"
    "\u1780-\u17d3\u17d7\u17dc\u17dd\u17e0-\u17e9"
)
LETTERS_IN_A_WORD = 5  # of those scripts, roughly
_ASCII_WORD = re.compile(r"\w+")
_UNSPACED_RUN = re.compile(f"([{TWO_BY_TWO}]+)")


def tokens(text: str, pairs: bool = False) -> list[str]:
    """A text's words and then, if asked for, each neighbouring pair of them, with a space between."""
    words = _words(text)
    return [*words, *map(" ".join, pairwise(words))] if pairs else words


def _words(text: str) -> list[str]:
    """Lower-cased runs of letters, combining marks, digits or `_`. Each Han or kana character is one word.

    In Thai and the like, only a dictionary could find the words, and one letter says little. So every two
    neighbouring letters, with their marks, count as a word: `abc` gives `a`, `ab`, `bc` and `c`.
    """
    text = text.lower()
    if text.isascii():
        return _ASCII_WORD.findall(text)
    text = unicodedata.normalize("NFC", text)
    # `re` has no class for combining marks, so name the ones that this text holds.
    marks = _marks_among(set(text))
    if _UNSPACED_RUN.search(text):
        its_marks = _unspaced_marks()
        text = re.sub(f"([{TWO_BY_TWO}][{its_marks}]*)", r"\1 \1", _UNSPACED_RUN.sub(r" \1 ", text))
        marks = its_marks + _UNSPACED_RUN.sub("", marks)  # one pattern then serves every such text
    letter = f"[^\\W{ONE_BY_ONE}]"
    return re.findall(
        f"[{ONE_BY_ONE}]|(?:{letter}|[{marks}])+" if marks else f"[{ONE_BY_ONE}]|{letter}+", text
    )


def _marks_among(characters: Iterable[str]) -> str:
    return "".join(sorted(c for c in characters if unicodedata.category(c)[0] == "M"))


@cache
def _unspaced_marks() -> str:
    return _marks_among(filter(_UNSPACED_RUN.match, map(chr, range(0x0E00, 0x1800))))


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

"""A column of texts, as a sparse matrix of word counts."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import repeat
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayesmagic.common.arrays import MISSING, Ints, Mask
from bayesmagic.model.cpd.text import tokens

# Lower-cases ASCII and turns its punctuation into spaces. The bytes of other characters pass through.
_ASCII = bytes(b if b > 127 else ord(word[0]) if (word := tokens(chr(b))) else 32 for b in range(256))


@dataclass(frozen=True, eq=False)
class Documents:
    vocabulary: tuple[str, ...]  # sorted
    matrix: Any  # scipy CSR, (rows, words): how often each word comes in each text
    present: Mask  # (rows,): false where the cell is missing

    def take(self, rows: Ints) -> Documents:
        return Documents(self.vocabulary, self.matrix[rows], self.present[rows])

    def over(self, vocabulary: tuple[str, ...]) -> Documents:
        """With a column for each of these words. Any other word is skipped."""
        from scipy.sparse import csr_array

        places = self.places_in({word: i for i, word in enumerate(vocabulary)})
        known = np.flatnonzero(places >= 0)
        moves = csr_array((np.ones(len(known)), (known, places[known])), (len(places), len(vocabulary)))
        return Documents(vocabulary, self.matrix @ moves, self.present)

    def places_in(self, position: Mapping[str, int]) -> Ints:
        """Where each word stands in another vocabulary, or MISSING."""
        return np.fromiter(map(position.get, self.vocabulary, repeat(MISSING)), np.intp, len(self.vocabulary))

    def counts(self, presence: bool) -> Any:
        """The matrix, with each word counted once in a text if `presence`."""
        return self.matrix.sign() if presence else self.matrix

    @staticmethod
    def of(texts: pa.Array) -> Documents:
        """Split in bulk. The rule for words then runs only on the distinct pieces that are not ASCII."""
        from scipy.sparse import csr_array

        present = texts.is_valid().to_numpy(zero_copy_only=False)
        texts = texts.cast(pa.large_string()).fill_null("")
        _, offsets, data = texts.buffers()
        plain = pa.py_buffer(data.to_pybytes().translate(_ASCII) if data else b"")
        split = pc.ascii_split_whitespace(
            pa.Array.from_buffers(texts.type, len(texts), [None, offsets, plain], offset=texts.offset)
        )
        pieces = split.values.dictionary_encode()
        found = pieces.indices.to_numpy()
        by_piece = csr_array(
            (np.ones(len(found)), found, split.offsets.to_numpy()), (len(texts), len(pieces.dictionary))
        )

        simple = pc.string_is_ascii(pieces.dictionary).to_numpy(zero_copy_only=False)
        filled = pc.binary_length(pieces.dictionary).to_numpy() > 0
        whole, others = np.flatnonzero(simple & filled), np.flatnonzero(~simple)
        inside = [tokens(piece) for piece in pieces.dictionary.take(others).to_pylist()]
        more = pa.array([word for its_words in inside for word in its_words], texts.type)
        words = pa.concat_arrays([pieces.dictionary.take(whole), more]).dictionary_encode()
        order = pc.sort_indices(words.dictionary).to_numpy()
        owners = np.concatenate([whole, np.repeat(others, np.array([len(w) for w in inside], dtype=int))])
        places = np.argsort(order)[words.indices.to_numpy()]
        spread = csr_array(
            (np.ones(len(owners)), (owners.astype(np.int32), places.astype(np.int32))),
            (len(pieces.dictionary), len(order)),
        )
        return Documents(tuple(words.dictionary.take(order).to_pylist()), by_piece @ spread, present)

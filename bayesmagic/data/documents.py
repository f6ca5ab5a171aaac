"""Split a whole column of texts into words at once."""

from __future__ import annotations

import unicodedata
from collections import Counter
from itertools import accumulate

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayesmagic.common.arrays import Ints
from bayesmagic.model.cpd.text.documents import Documents, SparseMatrix, tokens


def _ascii_translation() -> bytes:
    """Lower-cases ASCII and turns its punctuation into spaces. The bytes of other characters pass through."""
    characters = [tokens(chr(code)) or [" "] for code in range(128)]
    return bytes([ord(character) for (character,) in characters] + list(range(128, 256)))


_ASCII = _ascii_translation()
_FEW_TEXTS, _FEW_BYTES = 16, 4096  # up to here, setting Arrow to work costs more than it saves


def tokenize(texts: pa.Array, pairs: bool = False) -> Documents:
    """As `tokens` would for each text. Arrow splits at ASCII, and `tokens` sees only what is left."""
    if len(texts) <= _FEW_TEXTS and texts.nbytes <= _FEW_BYTES:
        return _one_by_one(texts.to_pylist(), pairs)
    present = texts.is_valid().to_numpy(zero_copy_only=False)
    pieces, pieces_of_texts = _split_at_ascii(texts)
    vocabulary, words_of_pieces = _words_in(pieces)
    if pairs:
        return Documents(*_with_pairs(vocabulary, pieces_of_texts, words_of_pieces), present)
    return Documents(tuple(vocabulary.to_pylist()), pieces_of_texts @ words_of_pieces, present)


def _one_by_one(texts: list[str | None], pairs: bool) -> Documents:
    from scipy.sparse import csr_array

    counts = [Counter(tokens(text or "", pairs)) for text in texts]
    vocabulary = sorted(set().union(*counts))
    position = {word: i for i, word in enumerate(vocabulary)}
    entries = (
        np.array([count for words in counts for count in words.values()], dtype=float),
        np.array([position[word] for words in counts for word in words], dtype=np.int32),
        np.array(list(accumulate(map(len, counts), initial=0)), dtype=np.int32),
    )
    present = np.array([text is not None for text in texts], dtype=bool)
    return Documents(tuple(vocabulary), csr_array(entries, (len(texts), len(vocabulary))), present)


def one_term_each(terms: pa.Array) -> Documents:
    """For words or pairs that a query engine has split already: each is a text, unless it is empty."""
    composed = pa.array([unicodedata.normalize("NFC", term or "") for term in terms.to_pylist()], pa.string())
    filled = np.flatnonzero(pc.binary_length(composed).to_numpy())
    vocabulary, matrix = _in_rows(composed.take(filled), filled, len(terms))
    return Documents(tuple(vocabulary.to_pylist()), matrix, np.ones(len(terms), dtype=bool))


def _split_at_ascii(texts: pa.Array) -> tuple[pa.Array, SparseMatrix]:
    """The distinct pieces between ASCII spaces and punctuation, and (texts, pieces): how often each comes."""
    from scipy.sparse import csr_array

    texts = texts.cast(pa.large_string()).fill_null("")
    _, offsets, data = texts.buffers()
    plain = pa.py_buffer(data.to_pybytes().translate(_ASCII) if data else b"")
    split = pc.ascii_split_whitespace(
        pa.Array.from_buffers(texts.type, len(texts), [None, offsets, plain], offset=texts.offset)
    )
    pieces = split.values.dictionary_encode()
    indices = pieces.indices.to_numpy()
    shape = len(texts), len(pieces.dictionary)
    return pieces.dictionary, csr_array((np.ones(len(indices)), indices, split.offsets.to_numpy()), shape)


def _words_in(pieces: pa.Array) -> tuple[pa.Array, SparseMatrix]:
    """The sorted vocabulary, and (pieces, words): how often each word comes. An ASCII piece is one word."""
    is_ascii = pc.string_is_ascii(pieces).to_numpy(zero_copy_only=False)
    filled = pc.binary_length(pieces).to_numpy() > 0
    whole, others = np.flatnonzero(is_ascii & filled), np.flatnonzero(~is_ascii)
    inside = [tokens(piece) for piece in pieces.take(others).to_pylist()]
    more = pa.array([word for its_words in inside for word in its_words], pieces.type)
    owners = np.concatenate([whole, np.repeat(others, np.array(list(map(len, inside)), dtype=int))])
    return _in_rows(pa.concat_arrays([pieces.take(whole), more]), owners, len(pieces))


def _in_rows(words: pa.Array, owners: Ints, rows: int) -> tuple[pa.Array, SparseMatrix]:
    """The sorted vocabulary, and (rows, words) with an entry for each word in its owner's row, in order."""
    from scipy.sparse import csr_array

    coded = words.dictionary_encode()
    order = pc.sort_indices(coded.dictionary).to_numpy()
    places = np.argsort(order)[coded.indices.to_numpy()][np.argsort(owners, kind="stable")]
    starts = np.concatenate([[0], np.cumsum(np.bincount(owners, minlength=rows))])
    entries = np.ones(len(places)), places.astype(np.int32), starts.astype(np.int32)
    return coded.dictionary.take(order), csr_array(entries, (rows, len(order)))


def _with_pairs(
    words: pa.Array, pieces_of_texts: SparseMatrix, words_of_pieces: SparseMatrix
) -> tuple[tuple[str, ...], SparseMatrix]:
    """The sorted words and pairs, and (texts, those). Both matrices still list their entries as they came."""
    from scipy.sparse import csr_array

    texts = pieces_of_texts.shape[0]
    in_order = words_of_pieces[pieces_of_texts.indices]  # a row for each piece of each text
    word = in_order.indices.astype(np.int64)
    text = np.repeat(np.arange(texts), np.diff(in_order.indptr[pieces_of_texts.indptr]))
    follows = np.flatnonzero(text[1:] == text[:-1])
    keys, pair = np.unique(word[follows] * len(words) + word[follows + 1], return_inverse=True)
    first, second = (words.take(half) for half in np.divmod(keys, max(len(words), 1)))
    terms = pa.concat_arrays([words, pc.binary_join_element_wise(first, second, pa.scalar(" ", words.type))])
    order = pc.sort_indices(terms).to_numpy()
    columns = np.argsort(order)[np.concatenate([word, len(words) + pair])]
    entries = np.ones(len(columns)), (np.concatenate([text, text[follows]]), columns)
    return tuple(terms.take(order).to_pylist()), csr_array(entries, (texts, len(terms)))

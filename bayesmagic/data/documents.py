"""Split a whole column of texts into words at once."""

from __future__ import annotations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayesmagic.model.cpd.text.documents import Documents, SparseMatrix, tokens


def _ascii_translation() -> bytes:
    """Lower-cases ASCII and turns its punctuation into spaces. The bytes of other characters pass through."""
    characters = [tokens(chr(code)) or [" "] for code in range(128)]
    return bytes([ord(character) for (character,) in characters] + list(range(128, 256)))


_ASCII = _ascii_translation()


def tokenize(texts: pa.Array) -> Documents:
    """As `tokens` would for each text. Arrow splits at ASCII, and `tokens` sees only what is left."""
    present = texts.is_valid().to_numpy(zero_copy_only=False)
    pieces, pieces_of_texts = _split_at_ascii(texts)
    vocabulary, words_of_pieces = _words_in(pieces)
    return Documents(vocabulary, pieces_of_texts @ words_of_pieces, present)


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


def _words_in(pieces: pa.Array) -> tuple[tuple[str, ...], SparseMatrix]:
    """The sorted vocabulary, and (pieces, words): how often each word comes. An ASCII piece is one word."""
    from scipy.sparse import csr_array

    is_ascii = pc.string_is_ascii(pieces).to_numpy(zero_copy_only=False)
    filled = pc.binary_length(pieces).to_numpy() > 0
    whole, others = np.flatnonzero(is_ascii & filled), np.flatnonzero(~is_ascii)
    inside = [tokens(piece) for piece in pieces.take(others).to_pylist()]
    more = pa.array([word for its_words in inside for word in its_words], pieces.type)
    words = pa.concat_arrays([pieces.take(whole), more]).dictionary_encode()
    order = pc.sort_indices(words.dictionary).to_numpy()
    owners = np.concatenate([whole, np.repeat(others, np.array(list(map(len, inside)), dtype=int))])
    places = np.argsort(order)[words.indices.to_numpy()]
    entries = np.ones(len(owners)), (owners.astype(np.int32), places.astype(np.int32))
    return tuple(words.dictionary.take(order).to_pylist()), csr_array(entries, (len(pieces), len(order)))

"""Stratified folds that depend on what the rows hold and on the seed, never on the rows' order."""

from __future__ import annotations

import zlib
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bayesmagic.common.arrays import Floats, Ints, Mask
from bayesmagic.common.names import casefold
from bayesmagic.data.encoded import EncodedData
from bayesmagic.model.cpd.statistics import in_units

_MOST_UNROLLED = 1_000_000  # a table of counts is dealt one observation at a time, up to this many
_FEWEST_DISTINCT = 50  # rows; a shorter table may well list every kind of case
_LEAST_COPIES = 1.2  # of a row, on average; fewer do no harm
_MOSTLY = 0.8
_MANY = 10  # equal rows


class Copies(NamedTuple):
    first: Ints  # (distinct rows,): a row of each, in an order that the table's own does not change
    original: Ints  # (rows,): which of those each row is a copy of


def has_whole_weights(table: EncodedData) -> bool:
    """Whether the weights are whole numbers, so that a row stands for observations that folds can share."""
    return table.weights is not None and bool((table.weights % 1 == 0).all() and table.weights.max() < 2**53)


def in_rows(table: EncodedData) -> EncodedData:
    """Without the rows of no weight, and with fractional weights scaled to a mean of 1."""
    if table.weights is None:
        return table
    table = table.take(np.flatnonzero(table.weights))
    if not table.rows or has_whole_weights(table):
        return table
    weights = in_units(table.row_weights, float(table.row_weights.mean()))
    return replace(table, weights=None if (weights == 1).all() else weights)


def copies_in(table: EncodedData, target: int | None) -> Copies | None:
    """None unless its equal rows are no coincidence, as a survey's whole weights and oversampling make them.

    A row that is held out must take such copies along, or memorising would seem to pay.
    """
    if table.weights is not None and not has_whole_weights(table):
        return None
    everything = range(len(table.variables))
    _, first, original = np.unique(digests(table, everything), return_index=True, return_inverse=True)
    copies = np.bincount(original, table.row_weights).astype(float)
    if len(first) < _FEWEST_DISTINCT or copies.mean() < _LEAST_COPIES:
        return None
    distinct = table.take(first)
    common = _common_cases(distinct, copies, target)
    if common.all() or copies[~common].mean() < _LEAST_COPIES:
        return None

    def told_apart_by(variables: Iterable[int]) -> float:
        return len(np.unique(digests(distinct, variables))) / distinct.rows

    # Rows that agree by chance often differ in class, leave some rows single, and hold no exact reading.
    if told_apart_by(v for v in everything if v != target) < _MOSTLY:
        return None
    are_copies = copies.min() > 1 or any(told_apart_by([v]) > 1 / 2 for v in table.numbers)
    if not are_copies:
        return None
    # Each row of a common case stands alone.
    order = np.lexsort((table.row_weights, original))
    opens = common[original[order]] | (np.diff(original[order], prepend=-1) > 0)
    original[order] = np.cumsum(opens) - 1
    return Copies(order[opens], original)


def _common_cases(distinct: EncodedData, copies: Floats, target: int | None) -> Mask:
    """(distinct rows,): those that recur of themselves, as a row of zeros does.

    Such a row is there many times, and either half of its class's other rows are single, or it makes 1% of
    the table and another class has its features too.
    """
    features = digests(distinct, (v for v in range(len(distinct.variables)) if v != target))
    _, alike, classes_with = np.unique(features, return_inverse=True, return_counts=True)
    labels = np.zeros(distinct.rows, dtype=np.intp) if target is None else distinct.codes[target] + 1
    among_singles = 2 * np.bincount(labels, copies == 1) >= np.bincount(labels) - 1
    shared = (classes_with[alike] > 1) & (copies > copies.sum() / 100)
    return np.asarray((copies > _MANY) & (among_singles[labels] | shared))


def folds_of_copies(table: EncodedData, copies: Copies, target: int, count: int, seed: int) -> Ints:
    """(rows,): the fold of each, which is that of all its copies."""
    folds = np.empty(len(copies.first), dtype=np.intp)
    folds[_shuffled_by_class(table.codes[target, copies.first], seed)] = np.arange(len(folds)) % count
    return folds[copies.original]


def _shuffled_by_class(labels: Ints, seed: int) -> Ints:
    """An order in which dealing to the folds in turn gives each its share of each class."""
    order = np.random.default_rng(seed).permutation(len(labels))
    return order[np.argsort(labels[order], kind="stable")]


def stratified_folds(table: EncodedData, target: int, count: int, seed: int) -> tuple[EncodedData, Ints]:
    """The rows, shuffled, and the fold of each. Each fold gets its share of each class, to within one.

    The table is in its `canonical_order`.
    """
    rows, shared_rows = np.arange(table.rows), None
    if table.weights is not None and has_whole_weights(table):
        counts = table.weights.astype(np.int64)
        if table.weights.sum() > _MOST_UNROLLED:
            # Most of a large count goes evenly to every fold, and only the rest is dealt.
            shared_rows = np.repeat(np.flatnonzero(counts >= count), count)
            shared_weights, counts = counts[shared_rows] // count, counts % count
        rows, table = np.repeat(rows, counts), replace(table, weights=None)
    rows = rows[_shuffled_by_class(table.codes[target, rows], seed)]
    folds = np.arange(len(rows)) % count
    if shared_rows is None:
        return table.take(rows), folds
    dealt = table.take(np.concatenate([rows, shared_rows]))
    dealt = replace(dealt, weights=np.append(np.ones(len(rows)), shared_weights))
    return dealt, np.concatenate([folds, np.arange(len(shared_rows)) % count])


def canonical_order(table: EncodedData) -> EncodedData:
    """Sorted by a digest of each row. Rows that tie are alike, so their order cannot matter."""
    digest = digests(table, range(len(table.variables)))
    return table.take(np.argsort(digest) if table.weights is None else np.lexsort((table.weights, digest)))


def digests(table: EncodedData, variables: Iterable[int]) -> NDArray[np.uint64]:
    """(rows,): equal where the rows agree in these variables."""
    digest = np.zeros(table.rows, dtype=np.uint64)
    for v in sorted(variables, key=lambda v: casefold(table.variables[v].name)):
        if v in table.numbers:
            values = np.nan_to_num(table.numbers[v] + 0.0, nan=np.inf).view(np.uint64)
        elif v in table.texts:
            texts = table.texts[v]
            words = np.array([zlib.crc32(word.encode()) for word in texts.vocabulary], dtype=np.int64)
            values = (texts.matrix.astype(np.int64) @ words + texts.present).view(np.uint64)
        else:
            values = table.codes[v].astype(np.int64).view(np.uint64)
        digest = _scrambled(digest + values)
    return digest


def _scrambled(bits: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """The last step of the SplitMix64 generator."""
    bits = bits + np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))

"""The rows that `tune` works on. All are counted, and some of them test each line of evidence."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bayesmagic.common.arrays import Floats, Ints
from bayesmagic.data.encoded import EncodedData
from bayesmagic.learning.evaluation.folds import copies_in, has_whole_weights, in_rows


def as_sampled(table: EncodedData) -> EncodedData:
    """As `in_rows`, but the copies of a row become one row with a fractional weight, to go as one."""
    table = in_rows(table)
    if (copies := copies_in(table, table.target)) is None:
        return table
    weights = np.bincount(copies.original, table.row_weights)
    return replace(table.take(copies.first), weights=weights / weights.mean())


def stratified_sample(labels: Ints, size: int) -> Ints:
    """About `size` rows, evenly spaced within each class. A small class keeps all its rows."""
    if len(labels) <= size:
        return np.arange(len(labels))
    counts = np.bincount(labels)
    rising = np.sort(counts)
    # If the classes before the k-th keep all their rows, each of the rest can keep this many.
    allowed = (size - np.cumsum(rising) + rising) // np.arange(len(rising), 0, -1)
    most = max(int(allowed[np.argmax(allowed < rising)]), 1)
    by_class = np.split(np.argsort(labels, kind="stable"), np.cumsum(counts)[:-1])
    kept = [rows[np.linspace(0, len(rows) - 1, min(most, len(rows))).astype(int)] for rows in by_class]
    return np.sort(np.concatenate(kept))


@dataclass(frozen=True, eq=False)
class Rows:
    """Arrays are (rows,)."""

    classes: int
    labels: Ints
    weights: Floats
    units: Floats  # the weight that goes when a row is left out: 1 of a count, and all of a fraction

    @classmethod
    def of(cls, table: EncodedData) -> Rows:
        assert table.target is not None
        units = np.ones(table.rows) if has_whole_weights(table) else table.row_weights
        classes = len(table.variables[table.target].states)
        return cls(classes, table.codes[table.target].astype(np.intp), table.row_weights, units)

    def take(self, rows: Ints) -> Rows:
        return Rows(self.classes, self.labels[rows], self.weights[rows], self.units[rows])

    @cached_property
    def totals(self) -> Floats:
        """(classes,): the weight of each."""
        return np.bincount(self.labels, self.weights, self.classes).astype(float)

    @cached_property
    def own(self) -> Ints:
        """Where each row's own class stands in a flattened (classes, rows) array."""
        return self.labels * len(self.labels) + np.arange(len(self.labels))

    def count(self, cells: Ints, size: int) -> Floats:
        """(classes, size): the weight of the rows in each cell. MISSING is in none."""
        counts = np.bincount(self.labels * (size + 1) + cells + 1, self.weights, self.classes * (size + 1))
        return counts.reshape(self.classes, size + 1)[:, 1:].astype(float)

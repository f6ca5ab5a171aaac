"""Counting for structure search: a set of variables against every other variable at once.

With a 0/1 indicator column for each state, those counts are one product: (groups, rows) @ (rows, states),
where the sparse matrix on the left sends each row to its combination of the set's states, its "group".
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bayesmagic.common.arrays import Floats, Ints
from bayesmagic.common.indexing import flat_index, unique_rows
from bayesmagic.model.cpd.statistics import RowGroups

_BLOCK = (1 << 16) - 1  # rows whose counts fit in 16 bits
_MOST_CELLS = 1 << 22  # of one dense table of counts
_MOST_INDICATOR_BYTES = 1 << 28
_MOST_GROUPINGS = 64
_FEW_STATES = 24  # past this, `bincount` beats a variable's indicator columns


class CrossTabs:
    """Complete rows. `codes` is (variables, rows)."""

    def __init__(self, codes: Ints, sizes: Sequence[int], weights: Floats | None = None) -> None:
        self.codes, self.sizes = codes, list(sizes)
        self.rows = codes.shape[1]
        self.total = float(self.rows if weights is None else weights.sum())
        self.starts = np.cumsum([0, *sizes])  # of each variable's states, when all are laid end to end
        self.states = int(self.starts[-1])

        # Rows of equal weight are counted as small integers, and scaled afterwards.
        even = weights is None or bool(weights.min() == weights.max())
        self._weights = None if even else weights
        self._unit = self.total / self.rows if even else 1.0
        self._row_weights: NDArray[Any] = np.ones(self.rows, np.uint16)
        if self._weights is not None:
            small = self.total <= _BLOCK and not (self._weights % 1).any()  # as those of a resample are
            self._row_weights = self._weights.astype(np.uint16) if small else self._weights
        self._pointers = np.arange(min(self.rows, _BLOCK) + 1)

        # A variable's last state needs no indicator: it has whatever the others leave.
        room = _MOST_INDICATOR_BYTES // self._row_weights.nbytes
        self._indicated: list[tuple[int, int]] = []  # (variable, state)
        self._without_indicators = []
        for v, size in enumerate(self.sizes):
            if size <= min(_FEW_STATES, room - len(self._indicated)):
                self._indicated += [(v, state) for state in range(size - 1)]
            else:
                self._without_indicators.append(v)
        self._places = np.array([self.starts[v] + state for v, state in self._indicated], dtype=np.intp)
        self._last_places = self.starts[1:] - 1

        # For a set: the sums of a set with one more variable, and that variable's axis.
        self._supersets: dict[tuple[int, ...], tuple[Floats, int]] = {}
        self._cells_held = 0
        self._groupings: dict[tuple[int, int], Any] = {}

    def counts(self, members: Sequence[int]) -> Floats:
        """The weight of each combination of these variables. Those that never occur may be left out."""
        return np.bincount(self._groups(members)[0], self._weights) * self._unit

    def joint(self) -> Floats:
        """The counts of every combination of all the variables, with an axis for each."""
        return RowGroups.of(list(self.codes), self.sizes, self.rows, self._weights).totals() * self._unit

    def against_all(self, members: Sequence[int]) -> Floats | None:
        """(combinations that occur, all states end to end), or None if that table is too large."""
        combinations = math.prod(self.sizes[v] for v in members)
        if combinations <= min(self.rows, _MOST_CELLS // self.states) and not self._without_indicators:
            sums = self._sums_of_all_combinations(tuple(members))
        else:
            group, groups = self._groups(members)
            if groups * self.states > _MOST_CELLS:
                return None
            sums = self._indicator_sums(group, groups)
        occurs = sums[:, 0].nonzero()[0]
        sums = sums.take(occurs, axis=0)
        counts = np.zeros((len(sums), self.states))
        counts[:, self._places] = sums[:, 1 : len(self._places) + 1]
        last_states = sums[:, :1] - np.add.reduceat(counts, self.starts[:-1], axis=1)
        counts[:, self._last_places] = np.maximum(last_states, 0)
        for v in self._without_indicators:
            cells = np.bincount(group * self.sizes[v] + self.codes[v], self._weights, groups * self.sizes[v])
            counts[:, self.starts[v] : self.starts[v + 1]] = cells.reshape(groups, -1)[occurs]
        return counts * self._unit

    @cached_property
    def _indicators(self) -> NDArray[Any]:
        """(rows, columns). The first is all 1s, and so are some at the end that fill a vector register."""
        indicators = np.ones(((len(self._indicated) // 8 + 1) * 8, self.rows), dtype=bool)
        for column, (v, state) in zip(indicators[1:], self._indicated, strict=False):
            np.equal(self.codes[v], state, out=column)
        return indicators.T.astype(self._row_weights.dtype, order="C")

    def _groups(self, members: Sequence[int]) -> tuple[Ints, int]:
        """Each row's group, and how many there are. Where most could not occur, only those that do count."""
        shape = [self.sizes[v] for v in members]
        if (combinations := math.prod(shape)) <= max(self.rows, 256):
            return flat_index([self.codes[v] for v in members], shape, self.rows), combinations
        examples, group = unique_rows(self.codes.take(members, axis=0))
        return group, len(examples)

    def _indicator_sums(self, group: Ints, groups: int) -> Floats:
        """(groups, columns): the weighted sum of each indicator over each group's rows."""
        sums = np.zeros((groups, self._indicators.shape[1]))
        for start in range(0, self.rows, _BLOCK):
            block = slice(start, start + _BLOCK)
            sums += self._grouping(group[block], groups, self._row_weights[block]) @ self._indicators[block]
        return sums

    def _grouping(self, group: Ints, groups: int, weights: NDArray[Any]) -> Any:
        """(groups, rows), sparse. Making one costs more than a small product, so each shape is made once."""
        shape = groups, len(group)
        if shape not in self._groupings:
            from scipy.sparse import csc_array

            if len(self._groupings) == _MOST_GROUPINGS:
                self._groupings.clear()
            self._groupings[shape] = csc_array((weights, group, self._pointers[: len(group) + 1]), shape)
        matrix = self._groupings[shape]
        matrix.data, matrix.indices = weights, group.astype(matrix.indptr.dtype, copy=False)
        return matrix

    def _sums_of_all_combinations(self, members: tuple[int, ...]) -> Floats:
        """As `_indicator_sums`, but from a set with one more variable if that was counted."""
        if members in self._supersets:
            larger, axis = self._supersets[members]
            sums: Floats = larger.sum(axis=axis)
        else:
            sums = self._indicator_sums(*self._groups(members)).reshape(*(self.sizes[v] for v in members), -1)
        self._cells_held += sums.size
        if self._cells_held > _MOST_CELLS:
            self._supersets, self._cells_held = {}, sums.size
        for axis in range(len(members)):
            self._supersets[members[:axis] + members[axis + 1 :]] = sums, axis
        return sums.reshape(-1, sums.shape[-1])

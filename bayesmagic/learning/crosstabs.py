"""Counting for structure search: a set of variables against every other variable at once."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bayesmagic.common.arrays import Floats, Ints
from bayesmagic.data.counting import cell_index

_BLOCK = (1 << 16) - 1  # rows whose counts fit in 16 bits
_MOST_CELLS = 1 << 22  # of one dense table of counts
_MOST_MARKS = 1 << 28  # bytes of indicator columns
_FEW_STATES = 24  # past this, `bincount` beats a variable's indicator columns


def table_counts(codes: Ints, scope: Sequence[int], sizes: Sequence[int], weights: Floats | None) -> Floats:
    """With an axis for each variable of the scope, among the rows that show them all."""
    shape = [sizes[v] for v in scope]
    counts = np.bincount(cell_index(codes, scope, sizes), weights, math.prod(shape) + 1)
    return counts[:-1].astype(float).reshape(shape)


def _combinations(codes: Sequence[Ints], sizes: Sequence[int], rows: int) -> tuple[Ints, int]:
    """A number for each row's combination of codes, in their sort order, and a bound on those numbers."""
    keys: Ints = np.zeros(rows, dtype=np.int32 if math.prod(sizes) < 1 << 31 else np.int64)
    bound = 1
    for column, size in zip(codes, sizes, strict=True):
        if bound * size >= 1 << 62:
            keys, bound = _renumbered(keys)
        keys *= size
        keys += column
        bound *= size
    return _renumbered(keys) if bound > max(rows, 256) else (keys, bound)


def _renumbered(keys: Ints) -> tuple[Ints, int]:
    distinct, places = np.unique(keys, return_inverse=True)
    return places, len(distinct)


class CrossTabs:
    """Complete rows, held as a 0/1 column for each state, so that counting is one sparse product."""

    def __init__(self, codes: Ints, sizes: Sequence[int], weights: Floats | None = None) -> None:
        self.codes, self.sizes = codes, list(sizes)
        self.rows = codes.shape[1]
        self.total = float(self.rows if weights is None else weights.sum())
        even = weights is None or bool(weights.min() == weights.max())
        self._weights = None if even else weights
        self._unit = self.total / self.rows if even else 1.0
        self.starts = np.cumsum([0, *sizes])
        self.states = int(self.starts[-1])

        dtype = np.dtype(np.uint16 if even else np.float64)
        room = _MOST_MARKS // (self.rows * dtype.itemsize)
        # A variable's last state needs no column: it has whatever the others leave.
        marked: list[tuple[int, int]] = []
        self._unmarked = []
        for v, size in enumerate(self.sizes):
            if size <= min(_FEW_STATES, room - len(marked)):
                marked += [(v, state) for state in range(size - 1)]
            else:
                self._unmarked.append(v)
        self._marked, self._dtype = marked, dtype
        self._places = np.array([self.starts[v] + state for v, state in marked], dtype=np.intp)
        self._each = np.ones(self.rows, dtype) if self._weights is None else self._weights
        self._pointers = np.arange(min(self.rows, _BLOCK) + 1, dtype=np.int32)
        self._sorters: dict[tuple[int, int], Any] = {}
        self._wider: dict[tuple[int, ...], tuple[Floats, int]] = {}
        self._held = 0

    @cached_property
    def _marks(self) -> NDArray[Any]:
        """(rows, columns). The first is all 1s, and so are some at the end that fill a vector register."""
        marks = np.ones(((len(self._marked) // 8 + 1) * 8, self.rows), dtype=bool)
        for column, (v, state) in zip(marks[1:], self._marked, strict=False):
            np.equal(self.codes[v], state, out=column)
        return marks.T.astype(self._dtype, order="C")

    def _keys(self, members: Sequence[int]) -> tuple[Ints, int]:
        return _combinations([self.codes[v] for v in members], [self.sizes[v] for v in members], self.rows)

    def _sorter(self, keys: Ints, weights: NDArray[Any], bound: int) -> Any:
        """The sparse matrix that sends each row to its key. Making one is slow, so they are reused."""
        from scipy.sparse import csc_array

        shape, places = (bound, len(keys)), keys.astype(np.int32, copy=False)
        if shape not in self._sorters:
            self._sorters = {} if len(self._sorters) > 64 else self._sorters
            self._sorters[shape] = csc_array((weights, places, self._pointers[: len(keys) + 1]), shape)
        sorter = self._sorters[shape]
        sorter.data, sorter.indices = weights, places
        return sorter

    def counts(self, members: Sequence[int]) -> Floats:
        """The weight of each combination of these variables. Those that never occur may be left out."""
        return np.bincount(self._keys(members)[0], self._weights) * self._unit

    def joint(self) -> Floats:
        """The counts of every combination of all the variables, with an axis for each."""
        return table_counts(self.codes, range(len(self.sizes)), self.sizes, self._weights) * self._unit

    def _summed(self, keys: Ints, bound: int) -> Floats:
        found = np.zeros((bound, self._marks.shape[1]))
        for at in range(0, self.rows, _BLOCK):
            block = slice(at, at + _BLOCK)
            found += self._sorter(keys[block], self._each[block], bound) @ self._marks[block]
        return found

    def _whole(self, members: tuple[int, ...]) -> Floats:
        """The columns' sums in every combination: from a set with one more variable, if that was counted."""
        shape = [self.sizes[v] for v in members]
        if members in self._wider:
            wider, axis = self._wider[members]
            found: Floats = wider.sum(axis=axis)
        else:
            found = self._summed(*self._keys(members)).reshape(*shape, -1)
        self._held += found.size
        if self._held > _MOST_CELLS:
            self._wider, self._held = {}, found.size
        for axis in range(len(members)):
            self._wider[members[:axis] + members[axis + 1 :]] = found, axis
        return found.reshape(-1, found.shape[-1])

    def against_all(self, members: Sequence[int]) -> Floats | None:
        """(combinations that occur, all states end to end), or None if that table is too large."""
        bound = math.prod(self.sizes[v] for v in members)
        if bound <= min(self.rows, _MOST_CELLS // self.states) and not self._unmarked:
            found = self._whole(tuple(members))
        else:
            keys, bound = self._keys(members)
            if bound * self.states > _MOST_CELLS:
                return None
            found = self._summed(keys, bound)
        occurs = found[:, 0] > 0
        found = found[occurs]
        counts = np.zeros((len(found), self.states))
        counts[:, self._places] = found[:, 1 : len(self._places) + 1]
        rest = found[:, :1] - np.add.reduceat(counts, self.starts[:-1], axis=1)
        counts[:, self.starts[1:] - 1] = np.maximum(rest, 0)
        for v in self._unmarked:
            cells = np.bincount(keys * self.sizes[v] + self.codes[v], self._weights, bound * self.sizes[v])
            counts[:, self.starts[v] : self.starts[v + 1]] = cells.reshape(bound, -1)[occurs]
        return counts * self._unit

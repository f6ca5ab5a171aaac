"""BIC, BDeu and the log-likelihood of a family, cached.

Each is `term(parents and child) - term(parents)` for a function `term` of a set of variables. So terms are
what is cached, and graphs that say the same thing share them. A set is an int, with bit v for variable v.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from bayesmagic.common.arrays import Floats
from bayesmagic.learning.crosstabs import CrossTabs

IMAGINED_ROWS = 1.0  # BDeu's equivalent sample size


def members(variables: int) -> list[int]:
    found = []
    while variables:
        lowest = variables & -variables
        found.append(lowest.bit_length() - 1)
        variables ^= lowest
    return found


def as_set(variables: Iterable[int]) -> int:
    return sum(1 << v for v in set(variables))


@dataclass(frozen=True)
class Criterion:
    method: Literal["bic", "bdeu", "tree"]
    rows: float

    def fit(self, counts: Floats, cells: Floats | float) -> Floats:
        """What each count adds to the term of a table that has this many cells."""
        if self.method != "bdeu":
            return counts * np.log(np.maximum(counts, 1e-300))
        from scipy.special import gammaln

        return np.asarray(gammaln(counts + IMAGINED_ROWS / cells) - gammaln(IMAGINED_ROWS / cells))

    @property
    def price(self) -> float:
        """Of one cell. Weights that are shares of 1 must not turn it into a reward."""
        return math.log(max(self.rows, 1)) / 2 if self.method == "bic" else 0.0

    def term(self, counts: Floats, cells: float) -> float:
        return float(self.fit(counts, cells).sum()) - self.price * cells

    def family(self, counts: Floats) -> float:
        """The score of a whole table of counts, whose last axis is the child's."""
        rows = counts.sum(axis=-1)
        return self.term(counts, counts.size) - self.term(rows, rows.size)


class Scores:
    def __init__(self, tabs: CrossTabs, method: Literal["bic", "bdeu", "tree"]) -> None:
        self.tabs = tabs
        self.criterion = Criterion(method, tabs.total)
        self.sizes = np.array(tabs.sizes, dtype=float)
        # Two scores closer than this differ only by rounding.
        self.noise = 1e-12 * tabs.total * (1 + abs(math.log(tabs.total))) + 1e-12
        self._state_sizes = np.repeat(self.sizes, tabs.sizes)
        self._cells: dict[int, float] = {}
        self._terms: dict[int, float] = {}
        self._extended: dict[int, Floats] = {}

    def cells(self, variables: int) -> float:
        if variables not in self._cells:
            self._cells[variables] = math.prod(float(self.tabs.sizes[v]) for v in members(variables))
        return self._cells[variables]

    def term(self, variables: int) -> float:
        if variables not in self._terms:
            self._terms[variables] = self._new_term(variables)
        return self._terms[variables]

    def _new_term(self, variables: int) -> float:
        inside = members(variables)
        for v in inside:
            if (known := self._extended.get(variables ^ 1 << v)) is not None:
                return float(known[v])
        return self.criterion.term(self.tabs.counts(inside), self.cells(variables))

    def extended(self, variables: int) -> Floats:
        """For each x outside the set, the term of the set with x added."""
        if variables not in self._extended:
            cells = self.cells(variables)
            counts = self.tabs.against_all(members(variables))
            if counts is None:
                terms = np.array([self.term(variables | 1 << x) for x in range(len(self.sizes))])
            else:
                fits = self.criterion.fit(counts, cells * self._state_sizes).sum(axis=0)
                terms = np.add.reduceat(fits, self.tabs.starts[:-1])
                terms -= self.criterion.price * cells * self.sizes
            self._extended[variables] = terms
        return self._extended[variables]

    def family(self, child: int, parents: int) -> float:
        return self.term(parents | 1 << child) - self.term(parents)

    def gains(self, child: int, parents: int) -> Floats:
        """For each x outside the family, how much the score rises when x becomes a parent too."""
        wider = self.extended(parents | 1 << child) - self.extended(parents)
        return wider - self.family(child, parents)

    def information(self, v: int) -> Floats:
        """For each x, the log-likelihood that an arc between x and v gains: rows × mutual information."""
        if self.criterion.method == "bdeu":
            return self._plain.information(v)
        penalties = self.criterion.price * (self.tabs.sizes[v] - 1) * (self.sizes - 1)
        return np.asarray(self.gains(v, 0) + penalties)

    @cached_property
    def _plain(self) -> Scores:
        return Scores(self.tabs, "tree")

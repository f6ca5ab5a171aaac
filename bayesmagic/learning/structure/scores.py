"""The score of a graph: BIC, BDeu or the log-likelihood. Each is a sum over the variables' families.

For a child of r states whose parents have q combinations, with counts Nⱼₖ and Nⱼ = Σₖ Nⱼₖ among N rows:

    log-likelihood = Σⱼₖ Nⱼₖ log(Nⱼₖ / Nⱼ)
    BIC            = log-likelihood − ½ log N · q (r − 1)
    BDeu           = Σⱼₖ log [Γ(Nⱼₖ + α/qr) / Γ(α/qr)] − Σⱼ log [Γ(Nⱼ + α/q) / Γ(α/q)]

Each of the three is term(parents and child) − term(parents), where the term of a set of variables whose table
has c cells, with counts n, is

    Σ n log n,    Σ n log n − ½ log N · c,    or    Σ log [Γ(n + α/c) / Γ(α/c)].

So terms are what is cached, and equivalent graphs share them. Sets are those of `constraints.py`.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from bayesmagic.common.arrays import Floats
from bayesmagic.learning.structure.constraints import members
from bayesmagic.learning.structure.counts import CrossTabs

EQUIVALENT_SAMPLE_SIZE = 1.0  # BDeu's α


@dataclass(frozen=True)
class Criterion:
    method: Literal["bic", "bdeu", "tree"]  # a tree is scored by its log-likelihood
    rows: float

    def cell_terms(self, counts: Floats, cells: Floats | float) -> Floats:
        """What each count adds to the term of a table that has this many cells. A count of 0 adds 0."""
        if self.method != "bdeu":
            return counts * np.log(np.maximum(counts, 1e-300))
        from scipy.special import gammaln

        pseudocount = EQUIVALENT_SAMPLE_SIZE / cells
        return np.asarray(gammaln(counts + pseudocount) - gammaln(pseudocount))

    @property
    def penalty(self) -> float:
        """BIC's ½ log N for each cell. Weights that are shares of 1 must not turn it into a reward."""
        return math.log(max(self.rows, 1)) / 2 if self.method == "bic" else 0.0

    def term(self, counts: Floats, cells: float) -> float:
        return float(self.cell_terms(counts, cells).sum()) - self.penalty * cells

    def family(self, counts: Floats) -> float:
        """The score of a whole table of counts, (*parents, child)."""
        totals = counts.sum(axis=-1)
        return self.term(counts, counts.size) - self.term(totals, totals.size)


class FamilyScores:
    """The scores of families in one table of complete rows, each worked out once."""

    def __init__(self, tabs: CrossTabs, method: Literal["bic", "bdeu", "tree"], unscored: int = 0) -> None:
        """The families of the set `unscored` are the same in every graph, and count as 0."""
        self.tabs = tabs
        self.criterion = Criterion(method, tabs.total)
        self.sizes = np.array(tabs.sizes, dtype=float)
        # Two scores closer than this differ only by rounding.
        self.noise = 1e-12 * tabs.total * (1 + abs(math.log(tabs.total))) + 1e-12
        self._unscored = unscored
        self._size_by_state = np.repeat(self.sizes, tabs.sizes)
        self._cells: dict[int, float] = {}
        self._terms: dict[int, float] = {}
        self._extended_terms: dict[int, Floats] = {}

    def family(self, child: int, parents: int) -> float:
        if self._unscored >> child & 1:
            return 0.0
        return self.term(parents | 1 << child) - self.term(parents)

    def gains(self, child: int, parents: int) -> Floats:
        """(variables,): for each x outside the family, how much its score rises when x is a parent too."""
        family = parents | 1 << child
        after = self.extended_terms(family) - self.extended_terms(parents)
        return after - (self.term(family) - self.term(parents))

    def information(self, v: int) -> Floats:
        """(variables,): for each x, the log-likelihood that an arc between x and v gains, N · I(x; v)."""
        if self.criterion.method == "bdeu":
            return self._log_likelihoods.information(v)
        penalties = self.criterion.penalty * (self.tabs.sizes[v] - 1) * (self.sizes - 1)
        return np.asarray(self.gains(v, 0) + penalties)

    def cells(self, variables: int) -> float:
        """Of the set's table."""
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
            if (known := self._extended_terms.get(variables ^ 1 << v)) is not None:
                return float(known[v])
        return self.criterion.term(self.tabs.counts(inside), self.cells(variables))

    def extended_terms(self, variables: int) -> Floats:
        """(variables,): for each x outside the set, the term of the set with x added."""
        if variables not in self._extended_terms:
            cells = self.cells(variables)
            counts = self.tabs.against_all(members(variables))
            if counts is None:
                terms = np.array([self.term(variables | 1 << x) for x in range(len(self.sizes))])
            else:
                by_state = self.criterion.cell_terms(counts, cells * self._size_by_state).sum(axis=0)
                terms = np.add.reduceat(by_state, self.tabs.starts[:-1])
                terms -= self.criterion.penalty * cells * self.sizes
            self._extended_terms[variables] = terms
        return self._extended_terms[variables]

    @cached_property
    def _log_likelihoods(self) -> FamilyScores:
        return FamilyScores(self.tabs, "tree")

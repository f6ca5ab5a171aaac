"""What EM and the search for arcs are given: the data as arrays, with every name resolved."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np

from bayesmagic.common.arrays import MISSING, Floats, Ints
from bayesmagic.common.indexing import unique_rows
from bayesmagic.learning.crosstabs import table_counts
from bayesmagic.model.cpd.base import CPD
from bayesmagic.model.cpd.statistics import SufficientStatistics
from bayesmagic.model.provenance import LearningSpec
from bayesmagic.model.variables import Variable

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Bag:
    """A text column."""

    vocabulary: tuple[str, ...]
    counts: Any  # a scipy sparse array, (rows, words); a missing text is an empty row
    presence: bool = False
    pseudocounts: Fraction = Fraction(1)  # added to each word's count


@dataclass(frozen=True, eq=False, kw_only=True)
class TrainingSet:
    spec: LearningSpec  # read for method, search, max_parents, hidden, seed, variance and places alone
    variables: tuple[Variable, ...]  # hidden ones included
    parents: tuple[tuple[int, ...], ...]  # as written; in a classifier the class is every feature's first
    codes: Ints  # (variables, rows); all MISSING for a hidden, Gaussian or text variable
    weights: Floats | None = None  # (rows,)
    pseudocounts: Mapping[int, tuple[Fraction, ...]] = field(default_factory=dict)  # as Table.imagined
    fixed: Mapping[int, CPD] = field(default_factory=dict)  # axes follow `parents`
    readings: Mapping[int, Floats] = field(default_factory=dict)  # Gaussian columns; NaN is missing
    bags: Mapping[int, Bag] = field(default_factory=dict)
    forbid: tuple[tuple[int, int], ...] = ()
    target: int | None = None
    earlier: Mapping[int, SufficientStatistics] = field(
        default_factory=dict
    )  # of rows seen before, for `update`

    @cached_property
    def sizes(self) -> tuple[int, ...]:
        return tuple(len(variable.states) for variable in self.variables)

    @cached_property
    def has_missing(self) -> tuple[int, ...]:
        """The discrete variables that some row leaves unknown."""
        lowest = self.codes.min(axis=1, initial=0)
        return tuple(v for v, size in enumerate(self.sizes) if size and lowest[v] == MISSING)

    @cached_property
    def hidden(self) -> tuple[int, ...]:
        """The discrete variables that every row leaves unknown."""
        return tuple(v for v in self.has_missing if self.codes[v].max() == MISSING)

    @cached_property
    def row_weights(self) -> Floats:
        return np.ones(self.codes.shape[1]) if self.weights is None else self.weights

    def shape(self, v: int) -> tuple[int, ...]:
        """Of a discrete variable's table."""
        return tuple(self.sizes[member] for member in (*self.parents[v], v))

    def counted(self, v: int) -> Floats:
        """A discrete variable's counts, among the rows that show it and all its parents."""
        return table_counts(self.codes, (*self.parents[v], v), self.sizes, self.weights)

    def reordered(self, order: list[int]) -> Self:
        """The same problem, in which variable i is what `order[i]` was."""
        place = {v: i for i, v in enumerate(order)}

        def moved(values: Mapping[int, T]) -> dict[int, T]:
            return {i: values[v] for i, v in enumerate(order) if v in values}

        return replace(
            self,
            variables=tuple(self.variables[v] for v in order),
            parents=tuple(tuple(place[p] for p in self.parents[v]) for v in order),
            codes=self.codes[order],
            pseudocounts=moved(self.pseudocounts),
            fixed=moved(self.fixed),
            readings=moved(self.readings),
            bags=moved(self.bags),
            forbid=tuple((place[a], place[b]) for a, b in self.forbid),
            target=None if self.target is None else place[self.target],
            earlier=moved(self.earlier),
        )

    def merged(self) -> Self:
        """Identical rows as one, in an order that does not depend on the table's. Texts are not compared."""
        keys = [*self.codes, *(np.unique(x, return_inverse=True)[1] for x in self.readings.values())]
        if self.bags:
            keys.append(np.arange(self.codes.shape[1]))
        rows, group = unique_rows(np.array(keys))
        return self.reweighted(rows, np.bincount(group, self.weights).astype(float))

    def reweighted(self, rows: Ints, weights: Floats) -> Self:
        """Just these rows, less those of no weight."""
        rows = rows[weights > 0]
        return replace(
            self,
            codes=self.codes.take(rows, axis=1),
            weights=weights[weights > 0],
            readings={v: column[rows] for v, column in self.readings.items()},
            bags={v: replace(bag, counts=bag.counts.tocsr()[rows]) for v, bag in self.bags.items()},
        )

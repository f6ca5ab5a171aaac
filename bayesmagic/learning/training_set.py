"""What EM and the search for arcs are given: the data as arrays, with every name resolved."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self, TypeVar

import numpy as np

from bayesmagic.common.arrays import MISSING, Floats, Ints
from bayesmagic.common.indexing import unique_rows
from bayesmagic.data.encoded import LeafColumn
from bayesmagic.model.cpd.base import CPD
from bayesmagic.model.cpd.statistics import EstimationSettings, RowGroups, SufficientStatistics
from bayesmagic.model.cpd.text.documents import Documents
from bayesmagic.model.provenance import LearningSpec
from bayesmagic.model.variables import Variable

_Value = TypeVar("_Value")


@dataclass(frozen=True, eq=False, kw_only=True)
class TrainingSet:
    """Mappings are by variable. A leaf without states has a column, or is fixed, or both."""

    spec: LearningSpec  # read for method, steps, search, max_parents, hidden, seed and places alone
    variables: tuple[Variable, ...]  # hidden ones included
    parents: tuple[tuple[int, ...], ...]  # in a classifier, the class is every feature's first
    codes: Ints  # (variables, rows); all MISSING for a variable that is hidden or has no states
    weights: Floats | None = None  # (rows,)
    relative_weights: bool = False  # whether a row is one observation, whatever its weight
    numbers: Mapping[int, Floats] = field(default_factory=dict)  # (rows,), with NaN for a missing cell
    texts: Mapping[int, Documents] = field(default_factory=dict)
    settings: Mapping[int, EstimationSettings]  # of every variable that is not fixed
    fixed: Mapping[int, CPD] = field(default_factory=dict)
    start: Mapping[int, CPD] = field(default_factory=dict)  # where EM begins, for some that are not fixed
    earlier: Mapping[int, SufficientStatistics] = field(default_factory=dict)  # of rows seen before
    # Of each of `numbers`: the earlier rows, and the present ones that show all its parents.
    observed: Mapping[int, SufficientStatistics] = field(default_factory=dict)
    forbid: tuple[tuple[int, int], ...] = ()
    target: int | None = None

    @cached_property
    def sizes(self) -> tuple[int, ...]:
        return tuple(len(variable.states) for variable in self.variables)

    @cached_property
    def discrete(self) -> tuple[int, ...]:
        return tuple(v for v, variable in enumerate(self.variables) if variable.discrete)

    @property
    def leaves(self) -> dict[int, LeafColumn]:
        return {**self.numbers, **self.texts}

    @cached_property
    def incomplete(self) -> tuple[int, ...]:
        """The discrete variables that some row leaves unknown."""
        lowest = self.codes.min(axis=1, initial=0)
        return tuple(v for v in self.discrete if lowest[v] == MISSING)

    @cached_property
    def hidden(self) -> tuple[int, ...]:
        """The discrete variables that every row leaves unknown."""
        return tuple(v for v in self.incomplete if self.codes[v].max() == MISSING)

    @property
    def rows(self) -> int:
        return int(self.codes.shape[1])

    @cached_property
    def row_weights(self) -> Floats:
        return np.ones(self.rows) if self.weights is None else self.weights

    def family(self, variable: int) -> tuple[int, ...]:
        return (*self.parents[variable], variable)

    def shape(self, scope: Sequence[int]) -> tuple[int, ...]:
        return tuple(self.sizes[v] for v in scope)

    def counts(self, scope: Sequence[int]) -> Floats:
        """With an axis for each of these discrete variables, among the rows that show them all."""
        return RowGroups.of(
            [self.codes[v] for v in scope], self.shape(scope), self.rows, self.weights
        ).totals()

    def reordered(self, order: Sequence[int]) -> Self:
        """The same data, in which variable i is what `order[i]` was."""
        position = {v: i for i, v in enumerate(order)}

        def moved(values: Mapping[int, _Value]) -> dict[int, _Value]:
            return {i: values[v] for i, v in enumerate(order) if v in values}

        return replace(
            self,
            variables=tuple(self.variables[v] for v in order),
            parents=tuple(tuple(position[parent] for parent in self.parents[v]) for v in order),
            codes=self.codes.take(order, axis=0),
            numbers=moved(self.numbers),
            texts=moved(self.texts),
            settings=moved(self.settings),
            fixed=moved(self.fixed),
            start=moved(self.start),
            earlier=moved(self.earlier),
            observed=moved(self.observed),
            forbid=tuple((position[a], position[b]) for a, b in self.forbid),
            target=None if self.target is None else position[self.target],
        )

    def distinct_rows(self, by_weight: bool = False) -> tuple[Ints, Ints]:
        """As `unique_rows`, in an order that does not depend on the table's. Texts are not compared."""
        numbers = [*self.numbers.values(), self.row_weights] if by_weight else self.numbers.values()
        keys = [*self.codes, *(np.unique(column, return_inverse=True)[1] for column in numbers)]
        if self.texts:
            keys.append(np.arange(self.rows))
        return unique_rows(np.array(keys))

    def merged(self) -> Self:
        """Identical rows as one."""
        examples, group = self.distinct_rows()
        return self.reweighted(examples, np.bincount(group, self.weights).astype(float))

    def reweighted(self, rows: Ints, weights: Floats) -> Self:
        """Just these rows with these weights, less those of no weight."""
        rows = rows[weights > 0]
        return replace(
            self,
            codes=self.codes.take(rows, axis=1),
            weights=weights[weights > 0],
            numbers={v: column[rows] for v, column in self.numbers.items()},
            texts={v: documents.take(rows) for v, documents in self.texts.items()},
        )

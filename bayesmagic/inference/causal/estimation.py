"""From the formula for a district's factor, and counts of the observed variables, to ordinary tables."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from bayesmagic.common.arrays import Floats, Mask
from bayesmagic.inference.causal.formula import Conditional, Formula, evaluate, free_variables, shares
from bayesmagic.model.cpd.tabular import TabularCPD


class EstimatedTable(NamedTuple):
    parents: tuple[int, ...]
    cpd: TabularCPD
    undefined: Mask  # (*parents): the rows that rest on no row of the data. They are filled in evenly.


def counted_table(
    term: Conditional, scope: tuple[int, ...], counts: Floats, pseudocounts: Callable[[int], Floats]
) -> Floats:
    """With an axis for each of `scope`, as `counts` has, of length 1 where the term does not name it."""
    axis = scope.index(term.variable)
    own = counts.sum(tuple(i for i, v in enumerate(scope) if v not in term.free), keepdims=True)
    added = np.expand_dims(pseudocounts(term.variable), [i for i in range(len(scope)) if i != axis])
    return shares(own + added, (axis,))


def estimated_tables(
    formula: Formula,
    members: set[int],
    order: Sequence[int],
    scope: tuple[int, ...],
    counts: Floats,
    pseudocounts: Callable[[int], Floats],
) -> dict[int, EstimatedTable]:
    """A table for each member, Q[up to v] / Q[before v], whose product is the formula's Q[members].

    `counts` has an axis for each of `scope`. Each P(v | …) is smoothed as a table of v would be.
    """
    table = partial(counted_table, scope=scope, counts=counts, pseudocounts=pseudocounts)
    factor, free = evaluate(formula, scope, table), free_variables(formula)
    left = [v for v in order if v in free]
    factor = factor.transpose([scope.index(v) for v in (*left, *(set(scope) - free))])
    factor = factor.reshape(factor.shape[: len(left)])
    tables: dict[int, EstimatedTable] = {}
    while members.difference(tables):
        v = left.pop()
        if v in members:
            values = shares(factor, (-1,))
            undefined = np.asarray(np.isnan(values).any(axis=-1))
            values[undefined] = 1 / values.shape[-1]
            tables[v] = EstimatedTable(tuple(left), TabularCPD(values), undefined)
            factor = np.asarray(factor.sum(axis=-1))
        else:  # no earlier member depends on it, so any of its states that is defined will do
            factor = np.asarray(np.fmax.reduce(factor, axis=-1))
    return tables

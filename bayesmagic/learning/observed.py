"""Counts of the observed variables of a network with hidden ones, which its causal formulas are worked on.

The fitted tables cannot stand in for them: a hidden variable with few states may be unable to fit the rows.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from contextlib import suppress

from bayesmagic.common.arrays import MISSING, Floats
from bayesmagic.data.encoded import EncodedData
from bayesmagic.errors import DataError, LimitError
from bayesmagic.learning.estimate import state_moves
from bayesmagic.learning.joint import completed
from bayesmagic.model.cpd.statistics import RowCounts, RowGroups, restated_axis
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.model.projection import LatentProjection
from bayesmagic.model.provenance import MOST_OBSERVED_CELLS, ObservedCounts
from bayesmagic.model.variables import Variable


def observed_counts(graph: BayesianNetwork, data: EncodedData) -> ObservedCounts:
    """A table for each district with a hidden cause, over its variables and their parents.

    A district with no arc to or from an observed variable, as in clustering, has no effect to tell.
    """
    hidden = {v for v in graph.discrete if data.codes[v].max(initial=MISSING) == MISSING}
    if not hidden:
        return {}
    observed, projection = set(graph.discrete) - hidden, LatentProjection(graph.parents, hidden)
    linked = {u for v, its in enumerate(projection.parents) if its and v not in hidden for u in (v, *its)}

    def is_small(variables: Collection[int]) -> bool:
        return math.prod(max(graph.sizes[v], 2) for v in variables) <= MOST_OBSERVED_CELLS

    counts, wholes = {}, {}
    for district in projection.districts(observed):
        scope = tuple(sorted(projection.with_parents(district)))
        if district & linked and any(projection.causes[v] for v in district) and is_small(scope):
            # Whether a cell is missing may depend on any other, so gaps are filled from all, where they fit.
            columns = tuple(sorted(observed)) if is_small(observed) else scope
            with suppress(DataError, LimitError):  # too many gaps: the effect is then refused
                if columns not in wholes:
                    wholes[columns] = _table(graph, data, columns)
                counts[scope] = wholes[columns].sum(tuple(i for i, v in enumerate(columns) if v not in scope))
    # A table with gaps was fitted beside the hidden variables, so a formula takes that from the counts too.
    whole = tuple(sorted(observed))
    has_gaps = data.codes[list(whole)].min(initial=0) == MISSING
    return wholes if whole in wholes and has_gaps else counts


def _table(graph: BayesianNetwork, data: EncodedData, columns: Sequence[int]) -> Floats:
    rows = RowCounts.of(data.codes[list(columns)], data.row_weights)
    if (rows.codes == MISSING).any():
        rows = completed(rows)
    shape = [graph.sizes[v] for v in columns]
    return RowGroups.of(list(rows.codes), shape, len(rows.weights), rows.weights).totals()


def added_counts(
    earlier: ObservedCounts, old: Sequence[Variable], later: ObservedCounts, new: Sequence[Variable]
) -> ObservedCounts:
    """The tables that both sets of rows have, over the `new` variables' states."""
    totals = {}
    for scope in earlier.keys() & later.keys():
        counts = earlier[scope]
        for axis, v in enumerate(scope):
            counts = restated_axis(counts, axis, state_moves(old[v], new[v]), len(new[v].states))
        totals[scope] = counts + later[scope]
    return dict(sorted(totals.items()))

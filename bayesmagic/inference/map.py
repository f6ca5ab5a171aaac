"""The most probable states of some variables (MAP): argmax over the targets of Σ_rest ∏ᵢ φᵢ."""

from __future__ import annotations

import math
from collections.abc import Collection

import numpy as np

from bayesmagic.common.arrays import Floats
from bayesmagic.common.config import check_memory
from bayesmagic.inference.elimination import VariableElimination
from bayesmagic.inference.factor_graph import FactorGraph
from bayesmagic.inference.factors import LOG_SUM_EXP, MAX_SUM, Factor
from bayesmagic.inference.pareto import best_states_in_any_order
from bayesmagic.inference.passes import forward, traceback
from bayesmagic.inference.plan import WAY_OUT, Plan, make_plan
from bayesmagic.model.network import BayesianNetwork

_COSTLY = 1e6  # from here, summing first is worth a look at the other way


def best_states(
    elimination: VariableElimination, graph: FactorGraph, targets: Collection[int], chained: bool
) -> tuple[dict[int, int], float]:
    """Those states, and log P(those states, evidence).

    `chained` says that some CPD came as a chain of factors, which summing first would undo.
    """
    free = {v for v in targets if v not in graph.fixed}
    if free.issuperset(graph.table_at) or (chained and _rest_follows(elimination.network, graph, free)):
        planning = elimination.planning(graph, entry_cost=2)
        buckets = elimination.buckets(graph, planning)
        if found := buckets and buckets.best_states():
            states, log_total = found[0], math.log(found[1])
        else:
            states, log_total = _max_product(planning.plan, graph.log_factors())
    else:
        states, log_total = _sums_then_maxima(graph, free, chained)
    return {v: states[v] if v in free else graph.fixed[v] for v in targets}, graph.log_scale + log_total


def _rest_follows(network: BayesianNetwork, graph: FactorGraph, free: set[int]) -> bool:
    """Whether the targets fix all else, as they do the steps of a sum. Its maximum is then its total."""
    rest = graph.table_at.keys() - free
    return all(_is_certain(network.table(v).values) for v in rest)


def _is_certain(table: Floats) -> bool:
    return bool((np.count_nonzero(table, axis=-1) == 1).all())


def _sums_then_maxima(graph: FactorGraph, free: set[int], chained: bool) -> tuple[dict[int, int], float]:
    """An event's auxiliary variables follow from the rest, and suit either."""
    factors = graph.log_factors()
    sums = make_plan(graph.sizes, graph.scopes, free, entry_cost=4, join=False)
    if chained and (sums.cost > _COSTLY or not sums.fits(hold=False)):
        plan = make_plan(graph.sizes, graph.scopes, entry_cost=4)
        plan.check(hold=True)
        if best := best_states_in_any_order(plan, factors, free):
            return best
    sums.check(hold=False)
    results = forward(sums, factors, LOG_SUM_EXP)
    factors = [results[i] for i in sums.left]
    return _max_product(make_plan(graph.sizes, [scope for scope, _ in factors], entry_cost=2), factors)


def _max_product(plan: Plan, log_factors: list[Factor]) -> tuple[dict[int, int], float]:
    """Maximise every variable out, and then trace the best states back."""
    check_memory(plan.held, "finding the most probable states", f"name fewer, {WAY_OUT}")
    factors = forward(plan, log_factors, MAX_SUM, hold=True)
    # Rounding lets a tie go to the first state, whatever the order of the additions.
    picked = traceback(plan, factors, MAX_SUM, 1, lambda logs: logs.round(11).argmax(axis=1))
    return {v: int(states[0]) for v, states in picked.items()}, float(factors[-1][1])

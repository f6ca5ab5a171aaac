"""The most probable states of some variables (MAP): argmax over the targets of Σ_rest ∏ᵢ φᵢ."""

from __future__ import annotations

from collections.abc import Collection

from bayesmagic.common.config import check_memory
from bayesmagic.inference.factor_graph import FactorGraph
from bayesmagic.inference.factors import LOG_SUM_EXP, MAX_SUM
from bayesmagic.inference.passes import forward, traceback
from bayesmagic.inference.plan import WAY_OUT, make_plan


def best_states(
    graph: FactorGraph, targets: Collection[int], determined: Collection[int]
) -> tuple[dict[int, int], float]:
    """Those states, and log P(those states, evidence).

    Sums must come before maxima, but a variable that is `determined` by the others may be taken with either.
    """
    free = {v for v in targets if v not in graph.fixed}
    factors = graph.log_factors()
    if not free.union(determined).issuperset(graph.table_at):
        sums = make_plan(graph.sizes, graph.scopes, free, entry_cost=4, join=False)
        sums.check(hold=False)
        factors = forward(sums, factors, LOG_SUM_EXP)
        factors = [factors[i] for i in sums.left]

    plan = make_plan(graph.sizes, [scope for scope, _ in factors], entry_cost=2)
    check_memory(plan.held, "finding the most probable states", f"name fewer, {WAY_OUT}")
    factors = forward(plan, factors, MAX_SUM, hold=True)
    # Rounding lets a tie go to the first state, whatever the order of the additions.
    picked = traceback(plan, factors, MAX_SUM, 1, lambda logs: logs.round(11).argmax(axis=1))
    states = {v: int(picked[v][0]) if v in free else graph.fixed[v] for v in targets}
    return states, graph.log_scale + float(factors[-1][1])

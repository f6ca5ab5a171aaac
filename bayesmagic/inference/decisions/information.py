"""The value of information of many variables at once.

Let S be all that the decisions know and choose, and all that the utilities depend on. One pass forward and
back gives P(X, S) for every X. Each X's problem is then a small decision tree, and all are rolled back
together: sum over what is never known, maximise over the last decision, sum over what it alone knew, and so
on to the first.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

import numpy as np

from bayesmagic.common.arrays import Floats, aligned
from bayesmagic.common.config import settings
from bayesmagic.inference.decisions.induction import BackwardInduction
from bayesmagic.inference.elimination import VARIABLE_COST
from bayesmagic.inference.factors import SUM_PRODUCT
from bayesmagic.inference.plan import NOTHING

_MOST_ENTRIES = 1 << 23  # of all the trees together


def informed_utilities(induction: BackwardInduction, before: Mapping[int, int]) -> dict[int, float] | None:
    """For each variable, the best expected utility if it is known from the decision that `before` gives it.

    None where solving the diagram once for each would cost less.
    """
    sizes, decisions = induction.diagram.sizes, induction.open
    in_order = [v for d in decisions for v in (*induction.known[d], d) if v not in induction.fixed]
    axes = tuple(dict.fromkeys([*in_order, *(v for payoff in induction.payoffs for v in payoff.scope)]))
    entries = math.prod(sizes[v] for v in axes) * sum(sizes[v] for v in before)
    if entries > min(_MOST_ENTRIES, settings.memory_limit // 32) or not set(decisions) <= set(axes):
        return None
    joints = _joints(induction, list(before), axes)
    if joints is None:
        return None
    gains = sum((aligned(payoff[:2], axes) for payoff in induction.payoffs), np.zeros([1] * len(axes)))
    utilities: dict[int, float] = {}
    for decision in dict.fromkeys(before.values()):
        group = [v for v in before if before[v] == decision]
        trees = np.concatenate([joints[v] for v in group]) * gains
        starts = np.cumsum([0, *(sizes[v] for v in group[:-1])])
        for v in reversed(axes):
            trees = trees.max(axis=-1) if v in decisions else trees.sum(axis=-1)
            if v == decision:
                trees = np.add.reduceat(trees, starts)
        utilities.update(zip(group, trees.tolist(), strict=True))
    return utilities


def _joints(
    induction: BackwardInduction, variables: Sequence[int], axes: tuple[int, ...]
) -> dict[int, Floats] | None:
    """For each variable, (its states, *axes): the probability of the chance variables, given the decisions.

    This is `passes.backward`, with `axes` kept in every derivative.
    """
    elimination, sizes = induction.elimination, induction.diagram.sizes
    graph = elimination.ancestral_graph(induction.evidence, [*variables, *axes])
    shape = [sizes[v] for v in axes]
    plan = elimination.plan(graph, axes)
    one_by_one = len(variables) * (plan.cost / 4 + VARIABLE_COST * len(graph.factors))
    if plan.cost * math.prod(shape) > 4 * one_by_one or not plan.fits(hold=True):
        return None
    kept = frozenset(axes)
    widest = max((math.prod(graph.sizes[v] for v in scope | kept) for _, _, scope in plan.steps), default=1)
    if 64 * widest > settings.memory_limit:
        return None
    factors, semiring, _ = elimination.run(graph, plan, hold=True)
    if semiring is not SUM_PRODUCT:
        return None

    whole = aligned(factors[-1], axes)
    scale = math.prod(sizes[d] for d in induction.open) / whole.sum()  # each decision was made at random
    wanted = {graph.table_at[v]: v for v in variables if v not in kept}
    joints = {
        v: whole * scale * np.stack([aligned(((v,), row), axes) for row in np.eye(sizes[v])])
        for v in kept.intersection(variables)
    }
    gradients = {len(factors) - 1: semiring.one}
    for result, (a, b, _) in zip(reversed(range(len(factors))), reversed(plan.steps), strict=False):
        gradient = gradients.pop(result)
        for own, other in ((a, b),) if b == NOTHING else ((a, b), (b, a)):
            if own < len(graph.factors) and own not in wanted:
                continue
            partner = semiring.one if other == NOTHING else factors[other]
            derivative = semiring.product(gradient, partner, kept.union(factors[own][0]))
            if own in wanted:
                v = wanted[own]
                joint = aligned(semiring.product(derivative, factors[own], kept | {v}), (v, *axes))
                joints[v] = np.broadcast_to(joint * scale, (sizes[v], *shape))
            else:
                gradients[own] = derivative
    return joints

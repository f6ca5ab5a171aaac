"""Drawing states from a network. Draws are (variables, rows) codes, which a leaf leaves MISSING."""

from __future__ import annotations

import math
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from bayesmagic.common.arrays import MISSING, Floats, Ints
from bayesmagic.common.config import check_memory
from bayesmagic.common.progress import progress
from bayesmagic.common.wording import counted
from bayesmagic.inference.elimination import VariableElimination
from bayesmagic.inference.evidence import by_scope, likelihood_factors, log_weights
from bayesmagic.inference.factors import reduced
from bayesmagic.inference.passes import at_random, traceback
from bayesmagic.model.cpd.tabular import TabularCPD
from bayesmagic.model.evidence import Evidence
from bayesmagic.model.network import BayesianNetwork, CoreModel

_MOST_TRACED = 1 << 24  # states held at once, while tracing back


def blank_sample(model: CoreModel, count: int) -> Ints:
    dtype = np.min_scalar_type(-max(model.sizes, default=1) - 1)
    numbers = count * (len(model.sizes) * dtype.itemsize / 8 + 2)
    check_memory(numbers, f"a sample of {counted(count, 'row')}", "draw fewer rows")
    return np.full((len(model.sizes), count), MISSING, dtype=dtype)


def likelihood_weighting(
    network: BayesianNetwork,
    count: int,
    evidence: Evidence,
    rng: np.random.Generator,
    wanted: Collection[int],
) -> tuple[Ints, Floats]:
    """Draws, parents first and with the observed states held, and log weights: w = ∏ P(eᵢ | its parents).

    Only what `wanted` and the evidence need is drawn.
    """
    codes, logs = blank_sample(network, count), np.zeros(count)
    needed = network.ancestral_set(evidence, wanted).intersection(network.discrete)
    for v in network.order:
        if v not in needed:
            continue
        parents = tuple(codes[parent] for parent in network.parents[v])
        if v in evidence.do:
            codes[v] = evidence.do[v]
        elif v in evidence.observed:
            codes[v] = evidence.observed[v]
            logs += network.table(v).log_likelihood(evidence.observed[v], parents)
        else:
            codes[v] = network.table(v).sample(parents, count, rng)
    # A state that is both set and seen may conflict. The other observed states hold by construction.
    seen_and_set = {v: state for v, state in evidence.observed.items() if v in evidence.do}
    return codes, logs + log_weights(network, replace(evidence, observed=seen_and_set), codes)


def heaviest_weight(network: BayesianNetwork, evidence: Evidence) -> float:
    """A bound on the log weight of likelihood weighting: each finding's largest likelihood, multiplied."""
    fixed = {**evidence.observed, **evidence.do}
    factors = likelihood_factors(network, evidence)
    for v, state in evidence.observed.items():
        if v not in evidence.do and isinstance(cpd := network.table(v), TabularCPD):
            factors.append((network.parents[v], cpd.log_likelihood(state)))
    return float(sum(reduced(scope, logs, fixed)[1].max() for scope, logs in by_scope(factors).items()))


def fill_exactly(
    network: BayesianNetwork,
    elimination: VariableElimination,
    codes: Ints,
    evidence: Evidence,
    rng: np.random.Generator,
) -> bool:
    """Fill `codes` with draws from the posterior, or return False if the evidence is impossible.

    The evidence's ancestors are drawn by undoing their elimination, and the rest forward from their CPDs.
    """
    graph = elimination.ancestral_graph(evidence)
    plan = elimination.plan(graph)
    result = elimination.run(graph, plan, hold=True)
    if result.log_total == -math.inf:
        return False
    for v, state in graph.fixed.items():
        if v < len(codes):
            codes[v] = state

    count = codes.shape[1]
    drawn = set(network.discrete).difference(graph.table_at, graph.fixed)
    rest = [v for v in network.order if v in drawn]
    block = max(_MOST_TRACED // (len(graph.factors) + 1), 1)
    with progress("sampling", count * (len(rest) + len(graph.table_at))) as advance:
        for start in range(0, count, block):
            part = codes[:, start : start + block]
            traced = traceback(plan, result.factors, result.semiring, part.shape[1], at_random(rng))
            for v, states in traced.items():
                if v < len(codes):  # not an auxiliary variable
                    part[v] = states
            advance(part.shape[1] * len(graph.table_at))
        for v in rest:
            codes[v] = network.table(v).sample([codes[parent] for parent in network.parents[v]], count, rng)
            advance(count)
    return True

"""Whether a network's numbers make variables independent, where a path between them is open.

A gap that rounding cannot explain settles it. Only where there is none is the work done again with no
rounding, since a long path or a rare cause can leave a dependence of any size.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from bayesmagic.common.arrays import Ints
from bayesmagic.common.config import check_memory
from bayesmagic.inference import PRIME, Engine
from bayesmagic.model.cpd.gaussian import GaussianCPD
from bayesmagic.model.cpd.poisson import PoissonCPD
from bayesmagic.model.cpd.tabular import TabularCPD
from bayesmagic.model.cpd.text import BagOfWordsCPD
from bayesmagic.model.evidence import Evidence, StateWeights
from bayesmagic.model.graph import requisite_nodes
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.model.variables import Variable
from bayesmagic.questions.independent.comparison import MOST_LISTED, Factorisation, compare
from bayesmagic.questions.independent.separation import Separation, Sides
from bayesmagic.questions.shared.query import Given

_TRIED_CASES = 16  # of what is given, before all are compared at once


class NumericalVerdict(NamedTuple):
    independent: bool
    comparison: (
        Factorisation | None
    )  # None where it is large, or of a leaf's distributions, which have no names


def by_the_numbers(
    engine: Engine, asked: tuple[int, ...], given: Given, graph: Separation
) -> NumericalVerdict:
    """`given.each` has the variables that are given by name alone, leaves included."""
    engine = engine.identified(asked, graph.evidence)
    for rate in set(asked).intersection(graph.network.rates):
        own = next(side for side in graph.sides if rate in side)
        for child in set(asked).difference(own).intersection(graph.network.children[rate]):
            if not given.each and np.count_nonzero(engine.posterior([child], given.evidence)) > 1:
                return NumericalVerdict(False, None)  # a higher rate makes more successes likelier
    requisite = requisite_nodes(graph.parents, asked, graph.known)
    bearing = requisite.union(*(graph.parents[v] for v in requisite))
    each = [v for v in given.each if v in bearing and v not in given.forced]
    evidence = given.evidence
    leaves = [v for v in (*asked, *each) if not graph.network.variables[v].discrete]
    if leaves:
        engine, evidence = _with_states(engine, leaves, asked, evidence)
    conditions = tuple(v for v in each if v not in leaves)

    ends = graph.path[:1], graph.path[-1:]
    for _, case in Given(evidence, tuple(sorted(given.forced)), given.forced).cases(engine.model):
        whole, table = Given(case, conditions), None
        if math.prod(engine.model.sizes[v] for v in (*conditions, *asked)) <= MOST_LISTED:
            table = compare(engine, graph.sides, whole)
        for comparison in [table] if table else _single_cases(engine, ends, whole):
            if not comparison.agrees:
                return NumericalVerdict(False, None if leaves else comparison)
        independent = _factorises(engine.residues((*conditions, *asked), case), list(map(len, graph.sides)))
        if not independent:
            break
    return NumericalVerdict(independent, None if leaves else table)


def _single_cases(engine: Engine, pair: Sides, given: Given) -> Iterator[Factorisation]:
    """In place of a large table: two of the variables under a few cases of what is given."""
    engine.require_possible(given.evidence)
    codes, logs = engine.weighted_sample(_TRIED_CASES, given.evidence, np.random.default_rng(0), given.each)
    for states in dict.fromkeys(map(tuple, codes[list(given.each)].T[logs > -np.inf].tolist())):
        yield compare(engine, pair, Given(given.case(states)))


def _factorises(weights: Ints, widths: Sequence[int]) -> bool:
    """Whether w(z, x₁ … xₙ) w(z)ⁿ⁻¹ = ∏ᵢ w(z, xᵢ), for residues whose last axes are the x, by `widths`."""
    bounds = list(accumulate(widths, initial=weights.ndim - sum(widths)))
    sizes = [math.prod(weights.shape[start:end]) for start, end in pairwise(bounds)]
    weights, axes = weights.reshape(-1, *sizes), tuple(range(-len(widths), 0))
    left, right = weights, np.ones_like(weights)
    for axis in axes:
        right = right * (weights.sum(tuple(set(axes) - {axis}), keepdims=True) % PRIME) % PRIME
    for _ in axes[1:]:
        left = left * (weights.sum(axes, keepdims=True) % PRIME) % PRIME
    return bool(np.array_equal(left, right))


def _with_states(
    engine: Engine, leaves: Sequence[int], asked: Sequence[int], evidence: Evidence
) -> tuple[Engine, Evidence]:
    """Each leaf becomes a variable whose state says which of its distributions applies.

    Mixtures of different distributions are equal only if their weights are, so that variable is independent
    of whatever the leaf is. A leaf given by name stands for any reading, and so gets an arbitrary likelihood.
    """
    network = engine.model
    assert isinstance(network, BayesianNetwork)
    variables, cpds, rng = list(network.variables), list(network.cpds), np.random.default_rng(0)
    for v in leaves:
        kinds = _kinds_of_row(network, v)
        count = int(kinds.max()) + 1
        check_memory(kinds.size * count, f"comparing the distributions of {network.names[v]}", "use `bins`")
        variables[v] = Variable(network.names[v], tuple(map(str, range(count))))
        cpds[v] = TabularCPD(np.eye(count)[kinds])
        if v not in asked:
            weights = StateWeights(v, tuple(map(Fraction, rng.uniform(0.1, 1, count).tolist())))
            evidence = replace(evidence, likelihoods=(*evidence.likelihoods, weights))
    return Engine(replace(network, variables=tuple(variables), cpds=tuple(cpds), learned=None)), evidence


def _kinds_of_row(network: BayesianNetwork, leaf: int) -> Ints:
    """(*parents): a number for each distribution of the leaf, the same wherever two are alike."""
    cpd, shape = network.cpds[leaf], [network.sizes[parent] for parent in network.parents[leaf]]
    count = math.prod(shape)
    if isinstance(cpd, GaussianCPD):
        rows = np.column_stack([cpd.mean.ravel(), cpd.variance.ravel()])
    elif isinstance(cpd, PoissonCPD):
        rows = cpd.mean.reshape(count, 1)
    elif isinstance(cpd, BagOfWordsCPD):
        rows = cpd.values.reshape(count, -1)
    else:
        rows = np.arange(count, dtype=float)[:, None]
    return np.unique(rows, axis=0, return_inverse=True)[1].reshape(shape)

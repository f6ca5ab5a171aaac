"""Variable elimination with no rounding, to tell whether two probabilities are exactly equal.

Fractions would grow too long, so each number is kept as its residue modulo a prime p, where a/b is a · b⁻¹.
Sums and products of equal fractions then agree, and those of unequal ones agree only about once in p.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import TypeAlias

import numpy as np

from bayesmagic.common.arrays import Floats, Ints, aligned
from bayesmagic.common.config import check_count, check_memory
from bayesmagic.common.numbers import exact
from bayesmagic.inference.elimination import VariableElimination
from bayesmagic.inference.factor_graph import FactorGraph
from bayesmagic.inference.plan import NOTHING
from bayesmagic.model.evidence import Evidence

PRIME = 2**31 - 1  # the product of two residues fits 64 bits
_MOST_COST = 200_000_000  # a unit takes longer here than in floats, which have matmul

_Factor: TypeAlias = tuple[tuple[int, ...], Ints]


def posterior_residues(
    elimination: VariableElimination, targets: tuple[int, ...], evidence: Evidence
) -> Ints:
    """In proportion to P(targets | evidence), with an axis for each target."""
    network = elimination.network
    check_memory(4 * math.prod(network.sizes[v] for v in targets), "a table of these variables", "give fewer")
    graph = FactorGraph(network, evidence, elimination.requisite(evidence, targets), merge=False)
    tables = {i: v for v, i in graph.table_at.items()}
    factors: dict[int, _Factor] = {}
    for i, (scope, values) in enumerate(graph.factors):
        if i in tables:
            table = _rescaled(_residues(network.table(tables[i]).values))
            factors[i] = scope, table[(*graph.index(network.family(tables[i])), ...)]
        else:
            factors[i] = scope, _residues(values)

    free = tuple(v for v in targets if v not in graph.fixed)
    plan = elimination.plan(graph, free)
    plan.check(hold=False)
    check_count(int(plan.cost), _MOST_COST, "steps of arithmetic with no rounding", "give fewer variables")
    for result, (a, b, kept) in enumerate(plan.steps, len(factors)):
        pair = [factors.pop(i) for i in (a, b) if i != NOTHING]
        factors[result] = _sum_of_products(pair, tuple(kept), graph.sizes)
    whole = np.zeros([graph.sizes[v] for v in targets], dtype=np.int64)
    whole[graph.index(targets)] = aligned(factors.popitem()[1], free) if factors else 1
    return whole


def _sum_of_products(factors: Sequence[_Factor], kept: tuple[int, ...], sizes: Sequence[int]) -> _Factor:
    """One combination of the summed variables at a time, so that the whole product is never held."""
    summed = tuple({v for scope, _ in factors for v in scope}.difference(kept))
    shape = [sizes[v] for v in summed]
    arrays = [aligned(factor, summed + kept) for factor in factors]
    arrays = [np.broadcast_to(array, (*shape, *array.shape[len(summed) :])) for array in arrays]
    total = sum(math.prod(array[states] for array in arrays) % PRIME for states in np.ndindex(*shape))
    return kept, np.asarray(total % PRIME)


def _residues(values: Floats) -> Ints:
    distinct, places = np.unique(values, return_inverse=True)
    fractions = map(_meant_by, distinct.tolist())
    return _looked_up(
        [x.numerator * pow(x.denominator, -1, PRIME) % PRIME for x in fractions], places, values.shape
    )


def _rescaled(table: Ints) -> Ints:
    """With each row summing to exactly 1, which one of long decimals may not."""
    totals, places = np.unique(table.sum(axis=-1) % PRIME, return_inverse=True)
    inverses = [pow(total, PRIME - 2, PRIME) for total in totals.tolist()]
    return np.asarray(table * _looked_up(inverses, places, (*table.shape[:-1], 1)) % PRIME)


def _looked_up(residues: Sequence[int], places: Ints, shape: tuple[int, ...]) -> Ints:
    return np.array(residues, dtype=np.int64)[places.ravel()].reshape(shape)


def _meant_by(value: float) -> Fraction:
    """The fraction that a float stands for: a short decimal, or a simple one that it rounds, like 1/3."""
    if float(f"{value:.14g}") != value:
        simple = Fraction(value).limit_denominator(10**7)
        if math.isclose(simple, value, rel_tol=2e-15):
            return simple
    return exact(value)

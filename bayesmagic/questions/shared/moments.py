"""The mean and the variance of a quantity, under some evidence."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from bayesmagic.common.arrays import Floats, Ints, aligned
from bayesmagic.errors import LimitError
from bayesmagic.inference import Engine, refuse_tuned
from bayesmagic.model.beta import central_moments
from bayesmagic.model.evidence import Evidence
from bayesmagic.model.network import BayesianNetwork, CoreModel
from bayesmagic.model.quantities import Quantity, variables_of
from bayesmagic.model.rates import prior_of
from bayesmagic.model.regions import EVERYWHERE, Region
from bayesmagic.questions.shared.polynomials import Polynomial, expanded, multiplied, plus

_NOISE = 1e-14  # a sum this much smaller than its terms is rounding error


class MeanVariance(NamedTuple):
    mean: float
    variance: float


def too_large() -> LimitError:
    return LimitError("the result is too large to hold: it is past 1e308", hint="scale the numbers down")


def cancelling_sum(terms: Floats) -> float:
    """Their sum, which is exactly 0 if they cancel."""
    amount = float(terms.sum())
    if not math.isfinite(amount):
        raise too_large()
    return 0.0 if abs(amount) <= _NOISE * np.abs(terms).sum() else amount


@np.errstate(over="ignore", invalid="ignore")
def moments_from(values: Floats, chances: Floats) -> MeanVariance:
    """E[X] = Σₓ x P(x), and Var(X) = Σₓ (x − E[X])² P(x)."""
    mean = cancelling_sum(values * chances)
    return MeanVariance(mean, cancelling_sum((values - mean) ** 2 * chances))


def moments_of(engine: Engine, quantity: Quantity, evidence: Evidence) -> MeanVariance:
    if leaves_of(engine.model, quantity):
        chances, means, variances = conditional_moments(engine, quantity, evidence)[1:]
        between = moments_from(means, chances)
        return MeanVariance(between.mean, between.variance + cancelling_sum(variances * chances))
    values, chances = engine.distribution(quantity, evidence)
    return moments_from(np.array(values, dtype=float), chances)


def leaves_of(model: CoreModel, quantity: Quantity) -> list[int]:
    return [v for v in variables_of(quantity) if not model.variables[v].discrete]


class ConditionalMoments(NamedTuple):
    """Of a quantity with leaves. Each array has an axis for each variable of `scope`."""

    scope: tuple[int, ...]  # its variables with states, and its leaves' parents
    chances: Floats
    means: Floats
    variances: Floats


@np.errstate(over="ignore", invalid="ignore")
def conditional_moments(engine: Engine, quantity: Quantity, evidence: Evidence) -> ConditionalMoments:
    """Given the states of `scope` the leaves are independent, so E[∏ᵢ (Xᵢ − μᵢ)^kᵢ] = ∏ᵢ E[(Xᵢ − μᵢ)^kᵢ]."""
    named, rates = variables_of(quantity), engine.model.rates
    unknown_rates = [v for v in named if v in rates and not isinstance(evidence.leaf_values.get(v), float)]
    engine, evidence = engine.rates_as_leaves(named, evidence)
    network = engine.model
    assert isinstance(network, BayesianNetwork), "only a network has leaves"
    leaves = leaves_of(network, quantity)
    scope = tuple(dict.fromkeys(u for v in named for u in (network.parents[v] if v in leaves else [v])))
    refuse_tuned(network, named, evidence, "arithmetic on the class and a feature")
    chances = _posterior(engine.untuned.identified(named, evidence), scope, evidence)
    codes: dict[int, Ints] = dict(zip(scope, np.indices(chances.shape, sparse=True), strict=True))

    @cache
    def moments(v: int, order: int) -> list[Floats]:
        """A leaf's mean and its central moment of this order, on the axes of `scope`."""
        by_parents = (_rate_moments if v in unknown_rates else _leaf_moments)(network, v, evidence, order)
        return [aligned((network.parents[v], np.asarray(one)), scope) for one in by_parents]

    def mean_of(polynomial: Polynomial) -> Floats:
        mean = np.zeros(chances.shape)
        for term, factor in polynomial.items():
            mean = mean + math.prod((moments(*power)[1] for power in Counter(term).items()), start=factor)
        return np.where(chances > 0, mean, 0)

    polynomial = expanded(quantity, codes.__getitem__, {v: moments(v, 1)[0] for v in leaves})
    means = mean_of(polynomial)
    deviation = plus(polynomial, {(): -means})
    return ConditionalMoments(scope, chances, means, mean_of(multiplied(deviation, deviation)))


def _rate_moments(network: BayesianNetwork, v: int, evidence: Evidence, order: int) -> tuple[Floats, Floats]:
    """As `_leaf_moments`, for a Beta that is cut to a region."""
    beta, region = prior_of(network, v), evidence.leaf_values[v]
    assert isinstance(region, Region)
    return central_moments(region, beta.a, beta.b, order)


def _leaf_moments(network: BayesianNetwork, v: int, evidence: Evidence, order: int) -> tuple[Floats, Floats]:
    """(*parents) each: the mean μ, and E[(X − μ)^order]. What may be rounding error is 0."""
    values, weights = leaf_distribution(network, v, evidence)
    mean = _sums_or_zero(values * weights, _NOISE)
    if order == 1:
        return mean, np.zeros(mean.shape)
    return mean, _sums_or_zero((values - mean[..., None]) ** order * weights, 100 * _NOISE)


def _sums_or_zero(terms: Floats, noise: float) -> Floats:
    sums = terms.sum(axis=-1)
    return np.where(np.abs(sums) <= noise * np.abs(terms).sum(axis=-1), 0.0, sums)


def leaf_distribution(network: BayesianNetwork, leaf: int, evidence: Evidence) -> tuple[Floats, Floats]:
    """Values and their weights, both (*parents, points), given what the evidence says of the leaf itself."""
    reading = evidence.leaf_values.get(leaf, EVERYWHERE)
    if isinstance(reading, Region):
        return network.numeric(leaf).distribution_in(reading)
    shape = (*(network.sizes[parent] for parent in network.parents[leaf]), 1)
    return np.full(shape, float(reading)), np.ones(shape)


def parents_posterior(engine: Engine, network: BayesianNetwork, leaf: int, evidence: Evidence) -> Floats:
    return _posterior(engine.untuned.identified([leaf], evidence), network.parents[leaf], evidence)


def _posterior(engine: Engine, variables: Sequence[int], evidence: Evidence) -> Floats:
    """Of no variables, it is 1."""
    if variables:
        return engine.posterior(variables, evidence)
    engine.require_possible(evidence)
    return np.ones(())

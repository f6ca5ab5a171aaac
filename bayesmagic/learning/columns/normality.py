"""The Gaussian features whose densities give a class rows that the data gives to the others.

A class that is nearly all zeros has a tall, narrow density, which wins the zeros of every other class too.
The moments point to the few columns in which that can happen, and only those are read again.
A code such as −999 does the opposite harm: it widens every density, until the column tells nothing.
"""

from __future__ import annotations

from collections.abc import Collection

import numpy as np

from bayesmagic.common.arrays import Floats, log
from bayesmagic.data.backends import Backend
from bayesmagic.data.histogram import Histogram
from bayesmagic.data.schema import DataSchema
from bayesmagic.model.cpd.gaussian import GaussianCPD, normal_log_density
from bayesmagic.model.cpd.gaussian.statistics import Moments
from bayesmagic.model.network import BayesianNetwork

_NARROW = 4  # a class is narrow if another's standard deviation is this many times its own
_PILED = 0.5  # standard deviations from an end of the column; a normal class's mean lies 2 or more away
_REACH = 1.5  # standard deviations about a mean, which hold over half of any class (Chebyshev)
_TOO_SURE = 3  # times the true odds
_BY_CHANCE = 4  # rows
_FEW_RIVALS = 0.1  # for each row of the class: so few that it is right to be sure
_CODES = frozenset(sign * (10**digits - 1) for sign in (-1, 1) for digits in range(2, 10))  # for "not known"
_FEWEST_ROWS = 20


def far_from_normal(
    model: BayesianNetwork, features: Collection[int], schema: DataSchema, backend: Backend
) -> list[int]:
    """Those of these Gaussian `features` of a classifier that the rows contradict."""
    learned = model.learned
    assert learned is not None
    assert isinstance(learned.statistics, tuple)
    extents = {column.name: column.extent for column in learned.report.columns}
    unit, doubts, coded = learned.report.unit(learned.spec), {}, []
    for v in features:
        moments, cpd, extent = learned.statistics[v], model.cpds[v], extents[model.names[v]]
        assert isinstance(moments, Moments)
        assert isinstance(cpd, GaussianCPD)
        if extent and _ends_in_a_code(moments, extent, unit):
            coded.append(v)
        elif extent and (ranges := _doubtful_ranges(moments, cpd, extent, unit)):
            doubts[v] = (moments, cpd, ranges)
    if not doubts:
        return coded
    histograms = backend.histograms(schema, {v: tuple(ranges.values()) for v, (*_, ranges) in doubts.items()})
    return coded + [
        v
        for v, (moments, cpd, ranges) in doubts.items()
        if any(_is_too_sure(moments, cpd, c, its, histograms[v], unit) for c, its in ranges.items())
    ]


def _ends_in_a_code(moments: Moments, extent: tuple[float, float], unit: float) -> bool:
    """Whether one end is such as −999, and so far out that the other lies within a standard deviation."""
    ends = [other for end, other in (extent, extent[::-1]) if end in _CODES]
    if not ends or moments.weight.sum() < _FEWEST_ROWS * unit:
        return False
    whole = moments.pooled()
    return any((other - whole.mean) ** 2 * whole.weight < whole.squares for other in ends)


def _doubtful_ranges(
    moments: Moments, cpd: GaussianCPD, extent: tuple[float, float], unit: float
) -> dict[int, tuple[float, float]]:
    """Where each class lies that is narrow or piled at an end, and is favoured there. Narrowest first."""
    classes = zip(moments.weight.tolist(), moments.mean.tolist(), moments.squares.tolist(), strict=True)
    spreads = [((squares / n) ** 0.5, mean, c) for c, (n, mean, squares) in enumerate(classes) if n > unit]
    if not spreads:
        return {}
    widest, (low, high), ranges = max(spreads)[0], extent, {}
    for deviation, mean, c in sorted(spreads):
        if _NARROW * deviation < widest or min(mean - low, high - mean) < _PILED * deviation:
            rivals = moments.weight.sum() - moments.weight[c]
            if _TOO_SURE * moments.weight[c] * _odds_against(moments, cpd, c, np.array([mean]))[0] < rivals:
                reach = _REACH * deviation + 1e-6 * max(abs(mean), 1e-3 * widest)  # a float32 may be rounded
                ranges[c] = (mean - reach, mean + reach)
    return ranges


def _odds_against(moments: Moments, cpd: GaussianCPD, c: int, x: Floats) -> Floats:
    """(readings,): Σ n_d N(x; μ_d, σ_d²) over the other classes d, divided by n_c N(x; μ_c, σ_c²)."""
    logs = log(moments.weight) + normal_log_density(x[:, None], cpd.mean, cpd.variance)
    return np.asarray(np.exp(np.delete(logs, c, axis=1) - logs[:, [c]]).sum(axis=1))


def _is_too_sure(
    moments: Moments, cpd: GaussianCPD, c: int, ends: tuple[float, float], histogram: Histogram, unit: float
) -> bool:
    """Whether the other classes have far more rows between the `ends` than the densities expect.

    They expect the sum, over the rows that class `c` has there, of the odds against it.
    """
    inside = (histogram.low >= ends[0]) & (histogram.high <= ends[1])
    rows = histogram.weights[inside] / unit  # (bins, classes)
    own, rivals = rows[:, c].sum(), rows.sum() - rows[:, c].sum()
    expected = rows[:, c] @ _odds_against(moments, cpd, c, histogram.low[inside])
    return bool(rivals > max(_TOO_SURE * expected + _BY_CHANCE, _FEW_RIVALS * own))

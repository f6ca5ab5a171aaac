"""Where to cut a numeric column into bins: at quantiles, or by class.

Both rules read a histogram, whose narrow bins are called "steps" here to tell them from the result.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from decimal import ROUND_FLOOR, ROUND_HALF_EVEN, Context
from typing import NamedTuple

import numpy as np

from bayesmagic.common.arrays import Floats
from bayesmagic.data.histogram import Histogram, Ranges
from bayesmagic.learning.spec import written_variables
from bayesmagic.model.cpd.statistics import in_units
from bayesmagic.model.provenance import Bins, LearningSpec
from bayesmagic.model.variables import Variable

DEFAULT_BINS = Bins(count=4)

_STEPS_AT_ONCE = 16  # of one column, that a pass looks into
_MOST_PASSES = 200


class Cuts(NamedTuple):
    edges: list[float]
    steps: list[int]  # those that decided the edges


def bins_to_learn(spec: LearningSpec, variables: Sequence[Variable]) -> dict[int, Bins]:
    """The rule for each binned variable whose edges must come from the data."""
    written = written_variables(spec)
    rules = {
        v: spec.bins.get(variable.name, DEFAULT_BINS)
        for v, variable in enumerate(variables)
        if variable.edges is not None and variable.name not in written
    }
    return {v: rule for v, rule in rules.items() if not rule.edges}


def with_edges(variables: Sequence[Variable], edges: Mapping[int, list[float]]) -> tuple[Variable, ...]:
    return tuple(
        replace(Variable.binned(old.name, edges[v]), amounts=old.amounts) if v in edges else old
        for v, old in enumerate(variables)
    )


def learn_edges(
    rules: Mapping[int, Bins],
    ranges: Mapping[int, Ranges],
    histograms_over: Callable[[Mapping[int, Ranges]], dict[int, Histogram]],
    unit: float = 1.0,
) -> dict[int, list[float]]:
    """Cut each column of `ranges`. Any step that decides an edge and holds several values is read again.

    `unit` is the weight that counts as one row.
    """
    histograms = histograms_over(ranges)
    edges: dict[int, list[float]] = {}
    for _ in range(_MOST_PASSES):
        coarse: dict[int, list[int]] = {}
        for v, weighted in histograms.items():
            parts, histogram = rules[v].count, replace(weighted, weights=in_units(weighted.weights, unit))
            if parts is None:
                edges[v], steps = mdl_cuts(histogram)
                # A long tail can crowd all the rows that matter into one step.
                mass = histogram.weights.sum(axis=1)
                steps += np.flatnonzero(mass > mass.sum() / 64).tolist()
            else:
                edges[v], steps = quantile_cuts(histogram, parts)
            if wide := [s for s in sorted(set(steps)) if histogram.low[s] < histogram.high[s]]:
                coarse[v] = wide[:_STEPS_AT_ONCE]
        if not coarse:
            break
        finer = histograms_over({v: _ranges_of(histograms[v], steps) for v, steps in coarse.items()})
        histograms = {v: histograms[v].refined(steps, finer[v]) for v, steps in coarse.items()}
    return edges


def _ranges_of(histogram: Histogram, steps: Sequence[int]) -> Ranges:
    return tuple((float(histogram.low[s]), float(histogram.high[s])) for s in steps)


def quantile_cuts(histogram: Histogram, parts: int) -> Cuts:
    """Edge k lies at rank (n − 1) k / parts, between two values if need be, as in numpy and pandas.

    Equal edges merge, and one at the minimum moves up to the next value.
    """
    mass = histogram.weights.sum(axis=1)
    if len(mass) < 2:
        return Cuts([], list(range(len(mass))))
    reached = np.cumsum(mass)
    if (mass == np.floor(mass)).all():
        ranks, remainders = np.divmod((int(reached[-1]) - 1) * np.arange(1.0, parts), parts)
    else:  # weights that are no counts of rows leave nothing to interpolate between
        total = reached[-1] * (1 + 1e-12)  # rounding must not decide a tie
        ranks, remainders = total * np.arange(1, parts) / parts, np.zeros(parts - 1)
    last = len(mass) - 1
    lower = np.minimum(np.searchsorted(reached, ranks, side="right"), last).tolist()
    upper = np.minimum(np.searchsorted(reached, ranks + (remainders > 0), side="right"), last).tolist()
    edges: dict[int, float] = {}  # by the first step of the bin that the edge opens
    for a, b, share in zip(lower, upper, (remainders / parts).tolist(), strict=True):
        step = max(b, 1)
        below, above = histogram.high[step - 1], histogram.low[step]
        edge = above if a == b else below + share * (above - below)
        edges.setdefault(step, _rounded_edge(edge, below, above))
    return Cuts(sorted(edges.values()), [*lower, *upper])


def mdl_cuts(histogram: Histogram) -> Cuts:
    """Fayyad and Irani's rule of minimum description length (1993).

    Split n rows where the classes' entropy left over, n₁ H₁ + n₂ H₂, is least. Keep the split, and try again
    on each side, if

        n H − (n₁ H₁ + n₂ H₂)  >  log₂(n − 1) + log₂(3ᵏ − 2) − (k H − k₁ H₁ − k₂ H₂),

    where H, H₁ and H₂ are in bits, and k, k₁ and k₂ are how many classes the whole and its sides hold.
    """
    cuts: list[int] = []
    waiting = [(0, len(histogram.low))]
    while waiting:
        start, stop = waiting.pop()
        if stop - start < 2:
            continue
        running = np.cumsum(histogram.weights[start:stop], axis=0)  # (steps, classes)
        whole, rows = running[-1], running[-1].sum()
        left_over = _total_entropy(running[:-1]) + _total_entropy(whole - running[:-1])
        best = int(np.argmax(left_over <= left_over.min() + 1e-12 * rows))  # rounding must not decide a tie
        gain = _total_entropy(whole) - left_over[best]
        if gain > max(_description_cost(whole, running[best]), 1e-9 * rows):
            cut = start + best + 1
            cuts.append(cut)
            waiting += [(start, cut), (cut, stop)]
    gaps = [(histogram.high[cut - 1], histogram.low[cut]) for cut in sorted(cuts)]
    edges = [_rounded_edge(below / 2 + above / 2, below, above) for below, above in gaps]
    return Cuts(edges, [step for cut in cuts for step in (cut - 1, cut)])


def _description_cost(whole: Floats, left: Floats) -> float:
    """The right-hand side of the rule in `mdl_cuts`, from the class counts of the whole and of one side."""

    def classes_times_entropy(counts: Floats) -> float:
        return float(np.count_nonzero(counts) * _total_entropy(counts) / counts.sum())

    saved = classes_times_entropy(whole) - classes_times_entropy(left) - classes_times_entropy(whole - left)
    return math.log2(max(whole.sum() - 1, 1)) + math.log2(3 ** int(np.count_nonzero(whole)) - 2) - saved


def _total_entropy(counts: Floats) -> Floats:
    """n H = n log₂ n − Σ nᵢ log₂ nᵢ, for class counts nᵢ along the last axis."""

    def x_log_x(x: Floats) -> Floats:
        return x * np.log2(np.where(x > 0, x, 1))

    return np.asarray(x_log_x(counts.sum(axis=-1)) - x_log_x(counts).sum(axis=-1))


def _rounded_edge(edge: float, below: float, above: float) -> float:
    """A short number near `edge` that still has `below` under it and `above` not."""
    for digits in range(6, 18):
        for rounding in (ROUND_HALF_EVEN, ROUND_FLOOR):
            short = float(Context(digits, rounding).create_decimal_from_float(float(edge)))
            if below < short <= above:
                return short
    return float(above)

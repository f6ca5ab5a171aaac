"""Where to cut a numeric column: at quantiles, or by class."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import TypeAlias

import numpy as np

from bayesmagic.common.arrays import Floats
from bayesmagic.data.histogram import Histogram, Ranges
from bayesmagic.model.provenance import Bins

DEFAULT_BINS = Bins(count=4)

# The edges, and the steps that decided them.
Cuts: TypeAlias = tuple[list[float], list[int]]

_AT_ONCE = 16  # steps of one column that a pass looks into
_MOST_PASSES = 200


def learn_edges(
    rules: Mapping[int, Bins],
    first: Mapping[int, Ranges],
    look: Callable[[Mapping[int, Ranges]], dict[int, Histogram]],
) -> dict[int, list[float]]:
    """Cut every column, looking again into any step that holds several values and decides an edge."""
    histograms = look(first)
    edges: dict[int, list[float]] = {}
    for _ in range(_MOST_PASSES):
        coarse: dict[int, list[int]] = {}
        for v, histogram in histograms.items():
            parts = rules[v].count
            edges[v], steps = by_class(histogram) if parts is None else at_quantiles(histogram, parts)
            if parts is None:  # a long tail can crowd all the rows that matter into one step
                mass = histogram.weights.sum(axis=1)
                steps += np.flatnonzero(mass > mass.sum() / 64).tolist()
            if unsettled := [s for s in sorted(set(steps)) if histogram.low[s] < histogram.high[s]]:
                coarse[v] = unsettled[:_AT_ONCE]
        if not coarse:
            break
        finer = look(
            {
                v: tuple((float(histograms[v].low[s]), float(histograms[v].high[s])) for s in steps)
                for v, steps in coarse.items()
            }
        )
        histograms = {v: histograms[v].refined(steps, finer[v]) for v, steps in coarse.items()}
    return edges


def _tidy(edge: float, below: float, above: float) -> float:
    """A short number near `edge` that still has `below` under it and `above` not."""
    for digits in range(6, 18):
        short = float(f"{edge:.{digits}g}")
        if below < short <= above:
            return short
    return float(above)


def at_quantiles(histogram: Histogram, parts: int) -> Cuts:
    """Interpolated as numpy and pandas do. Equal edges merge, and one at the minimum moves up."""
    mass = histogram.weights.sum(axis=1)
    if len(mass) < 2:
        return [], list(range(len(mass)))
    reached = np.cumsum(mass)
    if (mass == np.floor(mass)).all():
        ranks, shares = np.divmod((int(reached[-1]) - 1) * np.arange(1.0, parts), parts)
    else:  # weights that are no counts of rows leave nothing to interpolate between
        ranks, shares = reached[-1] * np.arange(1, parts) / parts, np.zeros(parts - 1)
    last = len(mass) - 1
    lower = np.minimum(np.searchsorted(reached, ranks, side="right"), last)
    upper = np.minimum(np.searchsorted(reached, ranks + (shares > 0), side="right"), last)
    edges: dict[int, float] = {}  # by the first step of the bin that the edge opens
    for a, b, share in zip(lower.tolist(), upper.tolist(), (shares / parts).tolist(), strict=True):
        if a == b:
            edges.setdefault(max(a, 1), float(histogram.low[max(a, 1)]))
        else:
            below, above = histogram.high[a], histogram.low[b]
            edges.setdefault(b, _tidy(below + share * (above - below), below, above))
    return sorted(edges.values()), [*lower.tolist(), *upper.tolist()]


def _bits(weights: Floats) -> Floats:
    """Rows × entropy, for class counts along the last axis."""

    def x_log_x(x: Floats) -> Floats:
        return x * np.log2(np.where(x > 0, x, 1))

    return np.asarray(x_log_x(weights.sum(axis=-1)) - x_log_x(weights).sum(axis=-1))


def by_class(histogram: Histogram) -> Cuts:
    """Fayyad and Irani (1993): split at the least entropy, for as long as the gain pays for the split."""
    cuts: list[int] = []
    waiting = [(0, len(histogram.low))]
    while waiting:
        start, stop = waiting.pop()
        if stop - start < 2:
            continue
        running = np.cumsum(histogram.weights[start:stop], axis=0)
        whole, rows = running[-1], running[-1].sum()
        costs = _bits(running[:-1]) + _bits(whole - running[:-1])
        best = int(np.argmax(costs <= costs.min() + 1e-12 * rows))  # rounding must not decide a tie
        sides = (whole, running[best], whole - running[best])
        all_of, left, right = (np.count_nonzero(side) * _bits(side) / side.sum() for side in sides)
        price = math.log2(max(rows - 1, 1)) + math.log2(3 ** int(np.count_nonzero(whole)) - 2)
        if _bits(whole) - costs[best] > max(price - (all_of - left - right), 1e-9 * rows):
            cut = start + best + 1
            cuts.append(cut)
            waiting += [(start, cut), (cut, stop)]
    gaps = [(histogram.high[cut - 1], histogram.low[cut]) for cut in sorted(cuts)]
    edges = [_tidy(below / 2 + above / 2, below, above) for below, above in gaps]
    return edges, [step for cut in cuts for step in (cut - 1, cut)]

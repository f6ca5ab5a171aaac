"""How far the data settles each arc, by the bootstrap of Friedman, Goldszmidt and Wyner (1999).

The search runs afresh on each of B resamples of the rows, drawn with replacement. Then

    support(X — Y)   = (graphs that join X and Y) / B
    direction(X → Y) = (those with X → Y, a reversible arc counting ½ each way) / (those that join them).
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from bayesmagic.common.progress import progress
from bayesmagic.learning.training_set import TrainingSet
from bayesmagic.model.provenance import ArcSupport, SearchTrace


def arc_support(data: TrainingSet, search: Callable[[TrainingSet], SearchTrace]) -> tuple[ArcSupport, ...]:
    """Of each pair that some resample joins, the best supported first, and pointing its commoner way."""
    resamples = data.spec.resamples
    votes: defaultdict[tuple[int, int], float] = defaultdict(float)
    with progress("resampling", resamples) as advance:
        for resample in _resampled(data):
            found = search(resample)
            for parent, child in found.arcs:
                share = 0.5 if (parent, child) in found.undirected else 1.0
                votes[parent, child] += share
                votes[child, parent] += 1 - share
            advance(1)
    arcs = []
    for (parent, child), forward in votes.items():
        backward = votes[child, parent]
        if (forward, child) > (backward, parent):
            joined = forward + backward
            arcs.append(ArcSupport(parent, child, joined / resamples, forward / joined))
    return tuple(sorted(arcs, key=lambda arc: (-arc.support, arc.parent, arc.child)))


def _resampled(data: TrainingSet) -> Iterator[TrainingSet]:
    """A whole weight stands for that many rows, each drawn by itself. Any other goes with its row."""
    weights = data.row_weights
    are_counts = bool((weights % 1 == 0).all())
    distinct = data.merged() if are_counts else _merged_by_weight(data)
    copies = distinct.row_weights
    own_weight = 1.0 if are_counts else distinct.numbers[_WEIGHT]
    distinct = replace(distinct, numbers={v: distinct.numbers[v] for v in data.numbers})
    rng, rows = np.random.default_rng(data.spec.seed), np.arange(distinct.rows)
    for _ in range(data.spec.resamples):
        draws = rng.multinomial(int(copies.sum()), copies / copies.sum())
        yield distinct.reweighted(rows, draws.astype(float) * own_weight)


_WEIGHT = -1  # no variable's position


def _merged_by_weight(data: TrainingSet) -> TrainingSet:
    """Rows that agree in their weight too as one, counted, with that weight as a column of numbers."""
    return replace(data, weights=None, numbers={**data.numbers, _WEIGHT: data.row_weights}).merged()

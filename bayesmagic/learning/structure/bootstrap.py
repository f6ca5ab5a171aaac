"""How far the data settles each arc, by the bootstrap of Friedman, Goldszmidt and Wyner (1999).

The search runs afresh on each of B resamples of the rows, drawn with replacement. Then

    support(X — Y)   = (graphs that join X and Y) / B
    direction(X → Y) = (those with X → Y, a reversible arc counting ½ each way) / (those that join them).
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator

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
    """A count stands for that many rows, each drawn by itself. A relative weight goes with its row."""
    data = data.reweighted(np.arange(data.rows), data.row_weights)
    if data.relative_weights:
        examples, group = data.distinct_rows(by_weight=True)
        copies, weights = np.bincount(group), data.row_weights[examples]
    else:
        examples, group = data.distinct_rows()
        copies, weights = np.bincount(group, data.weights), np.ones(len(examples))
    rng = np.random.default_rng(data.spec.seed)
    for _ in range(data.spec.resamples):
        yield data.reweighted(examples, weights * rng.multinomial(int(copies.sum()), copies / copies.sum()))

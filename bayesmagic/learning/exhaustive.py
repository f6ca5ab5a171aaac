"""The best of all graphs on a few variables, by Silander and Myllymäki's dynamic programme (2006)."""

from __future__ import annotations

import math

import numpy as np

from bayesmagic.common.arrays import Floats
from bayesmagic.learning.scores import Scores, members
from bayesmagic.learning.search import Graph, Rules

_MOST_VARIABLES = 12
_MOST_CELLS = 1 << 22  # in the tables of all their subsets


def feasible(scores: Scores) -> bool:
    sizes = scores.tabs.sizes
    return len(sizes) <= _MOST_VARIABLES and math.prod(size + 1 for size in sizes) <= _MOST_CELLS


def _every_term(scores: Scores) -> Floats:
    """For each set of variables. One array holds all their counts: place 0 of an axis sums it out."""
    tabs = scores.tabs
    counts = tabs.joint()
    sets, cells = np.zeros(1, dtype=np.uint16), np.ones(1)
    for v, size in reversed(list(enumerate(tabs.sizes))):
        counts = np.concatenate([counts.sum(axis=v, keepdims=True), counts], axis=v)
        sets = np.concatenate([sets, *[sets | 1 << v] * size])
        cells = np.outer(cells, [1, size]).ravel()
    filled = np.flatnonzero(counts > 0)
    owners = sets[filled]
    fits = scores.criterion.fit(counts.ravel()[filled], cells[owners])
    return np.bincount(owners, fits, len(cells)) - scores.criterion.price * cells


def best_graph(scores: Scores, rules: Rules) -> Graph:
    count = len(rules.kept)
    sets = np.arange(1 << count)
    # In whole units of rounding, graphs that say the same thing tie exactly, and the first one wins.
    terms = np.round(_every_term(scores) / scores.noise)

    best: list[list[float]] = []  # for each variable and set: the score of its best parents within the set
    chosen = []
    for v, kept in enumerate(rules.kept):
        possible = (sets & kept == kept) & (sets & ~(kept | rules.allowed[v]) == 0)
        possible &= np.bitwise_count(sets) <= rules.most_parents
        possible[kept] = True
        # A parent must gain more than rounding does.
        score = np.where(possible, terms[sets | 1 << v] - terms - 4 * np.bitwise_count(sets), -np.inf)
        parents = sets
        for other in range(count):
            fewer = sets & ~(1 << other)
            parents = np.where(score[fewer] >= score, parents[fewer], parents)
            score = np.maximum(score, score[fewer])
        best.append(score.tolist())
        chosen.append(parents)

    totals, last = [0.0], [0]  # for each set: the score of its best graph, and a childless variable of that
    for inside in range(1, 1 << count):
        total, v = max((totals[inside ^ 1 << v] + best[v][inside ^ 1 << v], v) for v in members(inside))
        totals.append(total)
        last.append(v)
    graph, inside = [0] * count, (1 << count) - 1
    while inside:
        v = last[inside]
        inside ^= 1 << v
        graph[v] = int(chosen[v][inside])
    return graph

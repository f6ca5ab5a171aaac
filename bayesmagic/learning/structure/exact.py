"""The best of all graphs on a few variables, by Silander and Myllymäki's dynamic programme (2006).

Every acyclic graph has a sink, a variable with no children. So the best score on a set S of variables is

    best(S) = max over v in S of  best(S − v) + max over parents P ⊆ S − v of score(v, P).

Arrays have an entry for each set, which is an int as in `constraints.py`.
"""

from __future__ import annotations

import math

import numpy as np

from bayesmagic.common.arrays import Floats, Ints
from bayesmagic.learning.structure.constraints import ArcConstraints, ParentSets, members
from bayesmagic.learning.structure.scores import FamilyScores

_MOST_VARIABLES = 12
_MOST_CELLS = 1 << 22  # in the tables of all their subsets


def exact_is_feasible(scores: FamilyScores) -> bool:
    sizes = scores.tabs.sizes
    return len(sizes) <= _MOST_VARIABLES and math.prod(size + 1 for size in sizes) <= _MOST_CELLS


def best_graph(scores: FamilyScores, constraints: ArcConstraints) -> ParentSets:
    count = len(constraints.kept)
    # In whole units of rounding, equivalent graphs tie exactly, and the first one wins.
    terms = np.round(_every_term(scores) / scores.noise)
    families = [_best_parents(v, terms, constraints) for v in range(count)]
    family_scores = [score.tolist() for score, _ in families]

    best, sinks = [0.0], [0]
    for subset in range(1, 1 << count):
        options = ((best[subset ^ 1 << v] + family_scores[v][subset ^ 1 << v], v) for v in members(subset))
        score, sink = max(options)
        best.append(score)
        sinks.append(sink)

    graph, subset = [0] * count, (1 << count) - 1
    while subset:
        sink = sinks[subset]
        subset ^= 1 << sink
        graph[sink] = int(families[sink][1][subset])
    return graph


def _best_parents(child: int, terms: Floats, constraints: ArcConstraints) -> tuple[Floats, Ints]:
    """For each set: the score of the child's best parents within it, and those parents."""
    sets, kept = np.arange(len(terms)), constraints.kept[child]
    possible = (sets & kept == kept) & (sets & ~(kept | constraints.allowed[child]) == 0)
    possible &= np.bitwise_count(sets) <= constraints.most_parents
    possible[kept] = True
    # A parent must gain more than rounding does.
    score = np.where(possible, terms[sets | 1 << child] - terms - 4 * np.bitwise_count(sets), -np.inf)
    parents = sets
    for other in range(len(constraints.kept)):
        fewer = sets & ~(1 << other)
        parents = np.where(score[fewer] >= score, parents[fewer], parents)
        score = np.maximum(score, score[fewer])
    return score, parents


def _every_term(scores: FamilyScores) -> Floats:
    """The term of each set. One array holds all their counts: place 0 of a variable's axis sums it out."""
    tabs, criterion = scores.tabs, scores.criterion
    counts = tabs.joint()
    set_of_count, cells = np.zeros(1, dtype=np.uint16), np.ones(1)
    for v, size in reversed(list(enumerate(tabs.sizes))):
        counts = np.concatenate([counts.sum(axis=v, keepdims=True), counts], axis=v)
        set_of_count = np.concatenate([set_of_count, np.tile(set_of_count | 1 << v, size)])
        cells = np.outer(cells, [1, size]).ravel()
    filled = np.flatnonzero(counts > 0)
    owners = set_of_count[filled]
    cell_terms = criterion.cell_terms(counts.ravel()[filled], cells[owners])
    return np.bincount(owners, cell_terms, len(cells)) - criterion.penalty * cells

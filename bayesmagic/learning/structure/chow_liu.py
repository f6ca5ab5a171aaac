"""Chow and Liu's tree (1968) and Friedman, Geiger and Goldszmidt's tree-augmented naive Bayes (1997).

A tree's log-likelihood is a constant plus N Σ I(X; Y) over its edges, so the likeliest tree is a maximum
spanning tree by mutual information. Given a class C, the weights are I(X; Y | C).
"""

from __future__ import annotations

import numpy as np

from bayesmagic.common.progress import progress
from bayesmagic.learning.structure.constraints import MOST_CELLS, ArcConstraints, ParentSets, members
from bayesmagic.learning.structure.scores import FamilyScores


def best_tree(scores: FamilyScores, constraints: ArcConstraints, target: int | None) -> ParentSets:
    """Join the most informative pairs first (Kruskal). Where no arc is permitted or gains, it is a forest."""
    kept, count = constraints.kept, len(constraints.kept)
    given = 0 if target is None else 1 << target

    def permits(parent: int, child: int) -> bool:
        free = not kept[child] & ~given and kept[child].bit_count() < constraints.most_parents
        small = scores.cells(given | 1 << parent | 1 << child) <= MOST_CELLS
        return free and small and constraints.permits(parent, child)

    connected = [{v} for v in range(count)]  # by any arc, so that no loop closes
    for child, parents in enumerate(kept):
        for parent in members(parents & ~given):
            _unite(connected, parent, child)
    subtrees = [{v} for v in range(count)]  # by learned edges alone
    roots = [{v} for v in range(count)]  # of each one's subtree: those from which every arc is permitted
    neighbours: list[list[int]] = [[] for _ in range(count)]
    for a, b in _pairs_by_information(scores, target):
        if connected[a] is connected[b]:
            continue
        possible_roots: set[int] = set()
        for parent, child in ((a, b), (b, a)):
            if child in roots[child] and permits(parent, child):
                possible_roots |= roots[parent]
        if possible_roots:
            _unite(connected, a, b)
            for v in _unite(subtrees, a, b):
                roots[v] = possible_roots
            neighbours[a].append(b)
            neighbours[b].append(a)

    # Point the edges away from each subtree's root.
    graph, reached = list(kept), sorted({min(options) for options in roots})
    for parent in reached:
        for child in neighbours[parent]:
            neighbours[child].remove(parent)
            graph[child] |= 1 << parent
            reached.append(child)
    return graph


def _pairs_by_information(scores: FamilyScores, target: int | None) -> list[tuple[int, int]]:
    """Related pairs, by falling mutual information given the class."""
    count = len(scores.sizes)
    gains = np.zeros((count, count))
    with progress("comparing pairs of variables", count) as advance:
        for v in range(count):
            if v != target and scores.sizes[v] > 1:
                gains[v, v + 1 :] = scores.gains(v, 0 if target is None else 1 << target)[v + 1 :]
            advance(1)
    if target is not None:
        gains[:, target] = 0
    first, second = np.nonzero(gains > scores.noise)
    order = np.argsort(-np.round(gains[first, second] / scores.noise), kind="stable")
    return list(zip(first[order].tolist(), second[order].tolist(), strict=True))


def _unite(components: list[set[int]], a: int, b: int) -> set[int]:
    """Merge the components of a and b. Each variable's entry is its component, shared with the rest of it."""
    small, large = sorted((components[a], components[b]), key=len)
    large |= small
    for v in small:
        components[v] = large
    return large

"""Chow and Liu's tree and, given the class, Friedman, Geiger and Goldszmidt's tree-augmented naive Bayes."""

from __future__ import annotations

import numpy as np

from bayesmagic.common.progress import progress
from bayesmagic.learning.scores import Scores, members
from bayesmagic.learning.search import MOST_CELLS, Graph, Rules


def best_tree(scores: Scores, rules: Rules, target: int | None) -> Graph:
    """Join the most informative pairs first (Kruskal). Where no arc is permitted or gains, it is a forest."""
    count = len(rules.kept)
    given = 0 if target is None else 1 << target
    graph = list(rules.kept)

    def permits(parent: int, child: int) -> bool:
        free = not graph[child] & ~given and graph[child].bit_count() < rules.most_parents
        small = scores.cells(given | 1 << parent | 1 << child) <= MOST_CELLS
        return free and small and rules.permits(parent, child)

    joined = [{v} for v in range(count)]  # by any arc, so that no loop closes
    for child, parents in enumerate(rules.kept):
        for parent in members(parents & ~given):
            _unite(joined, parent, child)
    # For each piece of learned tree, where its root may be if every arc is to point a permitted way.
    pieces, roots = [{v} for v in range(count)], [{v} for v in range(count)]
    neighbours: list[list[int]] = [[] for _ in range(count)]
    for a, b in _pairs(scores, target):
        if joined[a] is joined[b]:
            continue
        possible = set().union(*(roots[p] for p, c in ((a, b), (b, a)) if c in roots[c] and permits(p, c)))
        if possible:
            _unite(joined, a, b)
            for v in _unite(pieces, a, b):
                roots[v] = possible
            neighbours[a].append(b)
            neighbours[b].append(a)

    reached = sorted({min(possible) for possible in roots})
    for parent in reached:
        for child in neighbours[parent]:
            neighbours[child].remove(parent)
            graph[child] |= 1 << parent
            reached.append(child)
    return graph


def _pairs(scores: Scores, target: int | None) -> list[tuple[int, int]]:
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


def _unite(groups: list[set[int]], a: int, b: int) -> set[int]:
    small, large = sorted((groups[a], groups[b]), key=len)
    large |= small
    for v in small:
        groups[v] = large
    return large

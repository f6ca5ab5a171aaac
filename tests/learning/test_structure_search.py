"""The search's parts against brute force: every count, every graph, every tree."""

import itertools
import math
from collections import Counter

import numpy as np
import pytest
from oracle import random_network, weights

from bayesmagic.learning.structure import counts
from bayesmagic.learning.structure.chow_liu import best_tree
from bayesmagic.learning.structure.constraints import ArcConstraints, as_set, members
from bayesmagic.learning.structure.counts import CrossTabs
from bayesmagic.learning.structure.exact import best_graph
from bayesmagic.learning.structure.hill_climbing import hill_climb
from bayesmagic.learning.structure.scores import FamilyScores
from bayesmagic.model.graph import find_cycle, reversible_arcs


def drawn(seed, count, rows=1500):
    rng = np.random.default_rng(seed)
    network = random_network(rng, count, zeros=0.1)
    worlds = weights(network)
    picks = rng.choice(worlds.size, rows, p=worlds.ravel())
    return np.array(np.unravel_index(picks, worlds.shape)), list(network.sizes)


def by_the_book(codes, sizes, each, child, parents, method):
    cells, rows = Counter(), Counter()
    for row, weight in zip(codes.T.tolist(), each, strict=True):
        cells[tuple(row[p] for p in parents), row[child]] += weight
        rows[tuple(row[p] for p in parents)] += weight
    q, r = math.prod(sizes[p] for p in parents), sizes[child]
    if method == "bdeu":
        return sum(math.lgamma(n + 1 / q / r) - math.lgamma(1 / q / r) for n in cells.values()) + sum(
            math.lgamma(1 / q) - math.lgamma(n + 1 / q) for n in rows.values()
        )
    fit = sum(n * math.log(n / rows[key]) for (key, _), n in cells.items())
    return fit - (math.log(sum(each)) / 2 * q * (r - 1) if method == "bic" else 0)


def free(count):
    return ArcConstraints([0] * count, [as_set(range(count)) ^ 1 << v for v in range(count)], count)


def total(scores, graph):
    return sum(scores.family(v, parents) for v, parents in enumerate(graph))


def acyclic(graph):
    return find_cycle([members(parents) for parents in graph]) is None


def every_graph(count):
    pairs = list(itertools.combinations(range(count), 2))
    for ways in itertools.product(range(3), repeat=len(pairs)):
        graph = [0] * count
        for (a, b), way in zip(pairs, ways, strict=True):
            if way:
                graph[b if way == 1 else a] |= 1 << (a if way == 1 else b)
        if acyclic(graph):
            yield graph


def arcs(graph):
    return {(p, v) for v, parents in enumerate(graph) for p in members(parents)}


def random_rules(rng, count):
    order = rng.permutation(count).tolist()
    kept = [0] * count
    for a, b in itertools.combinations(order, 2):
        kept[b] |= (rng.random() < 0.12) << a
    allowed = [as_set(p for p in range(count) if p != v and rng.random() < 0.7) for v in range(count)]
    return ArcConstraints(kept, allowed, int(rng.integers(1, 4)))


def obeys(graph, rules):
    return acyclic(graph) and all(
        parents & kept == kept
        and not parents & ~kept & ~allowed
        and (parents == kept or parents.bit_count() <= rules.most_parents)
        for parents, kept, allowed in zip(graph, rules.kept, rules.allowed, strict=True)
    )


@pytest.mark.parametrize("method", ["bic", "bdeu", "tree"])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    "limit", [{}, {"_BLOCK": 70}, {"_MOST_CELLS": 10}, {"_MOST_INDICATOR_BYTES": 2000}, {"_FEW_STATES": 40}]
)
def test_scores_equal_their_formulas(method, weighted, limit, monkeypatch):
    for name, value in limit.items():
        monkeypatch.setattr(counts, name, value)
    rng = np.random.default_rng(1)
    sizes = [2, 3, 1, 40, 4, 30]
    codes = np.array([rng.integers(0, size, 200) for size in sizes], dtype=np.int8)
    each = rng.random(200) + 0.1 if weighted else np.ones(200)
    scores = FamilyScores(CrossTabs(codes, sizes, each if weighted else None), method)
    for child, parents in [(0, []), (1, [0]), (4, [1, 3]), (3, [0, 2, 5]), (0, [1])]:
        before = by_the_book(codes, sizes, each, child, parents, method)
        assert scores.family(child, as_set(parents)) == pytest.approx(before)
        for x in set(range(6)) - {child, *parents}:
            after = by_the_book(codes, sizes, each, child, [*parents, x], method)
            assert scores.gains(child, as_set(parents))[x] == pytest.approx(after - before, abs=1e-6)


def test_counts_past_sixteen_bits():
    codes = np.zeros((2, 200_000), dtype=np.int8)
    codes[1, :10] = 1
    assert CrossTabs(codes, [2, 2]).against_all([0]).tolist() == [[200_000, 0, 199_990, 10]]


@pytest.mark.parametrize("method", ["bic", "bdeu"])
def test_search_finds_the_best_of_all_small_graphs(method):
    graphs = list(every_graph(4))
    for seed in range(30):
        scores = FamilyScores(CrossTabs(*drawn(seed, 4)), method)
        best = max(total(scores, graph) for graph in graphs)
        assert total(scores, hill_climb(scores, free(4)).graph) == pytest.approx(best, abs=1e-6), seed


@pytest.mark.parametrize("seed", range(15))
def test_no_permitted_change_of_one_arc_improves_the_result(seed):
    scores = FamilyScores(CrossTabs(*drawn(seed, 6)), "bic")
    rules = random_rules(np.random.default_rng(seed), 6)
    graph = hill_climb(scores, rules).graph
    assert obeys(graph, rules)
    for a, b in itertools.permutations(range(6), 2):
        other = list(graph)
        other[b] ^= 1 << a
        other[a] &= ~(1 << b)
        assert not obeys(other, rules) or total(scores, other) <= total(scores, graph) + 1e-6


def test_a_few_variables_get_the_best_graph_that_the_rules_permit():
    graphs = list(every_graph(4))
    for seed in range(40):
        scores = FamilyScores(CrossTabs(*drawn(seed, 4, 300)), "bdeu" if seed % 2 else "bic")
        rules = random_rules(np.random.default_rng(seed), 4)
        found = best_graph(scores, rules)
        assert obeys(found, rules)
        assert total(scores, found) == pytest.approx(max(total(scores, g) for g in graphs if obeys(g, rules)))


def test_an_arc_between_variables_that_look_unrelated_is_still_found():
    rng = np.random.default_rng(0)
    codes = (rng.random((16, 4000)) < 0.5).astype(np.int8)
    codes[0] = rng.random(4000) < 0.2
    codes[2] = codes[0] ^ codes[1]  # says nothing about variable 0 until variable 1 is known
    graph = hill_climb(FamilyScores(CrossTabs(codes, [2] * 16), "bic"), free(16)).graph
    assert any(graph[v] | 1 << v == 0b111 for v in range(3))


@pytest.mark.parametrize("target", [None, 0])
def test_the_tree_is_the_likeliest_of_all_trees(target):
    given = 0 if target is None else 1
    count = 4 + given
    kept = [0, *[given] * (count - 1)]
    trees = [graph for graph in every_graph(4) if all(parents.bit_count() <= 1 for parents in graph)]
    trees = [[0] * given + [parents << given | given for parents in graph] for graph in trees]
    for seed in range(10):
        scores = FamilyScores(CrossTabs(*drawn(seed, count)), "tree")
        found = best_tree(scores, ArcConstraints(kept, free(count).allowed, count), target)
        assert found in trees
        assert total(scores, found) == pytest.approx(max(total(scores, tree) for tree in trees))


@pytest.mark.parametrize("seed", range(30))
def test_a_tree_obeys_the_rules(seed):
    rules = random_rules(np.random.default_rng(seed), 6)
    graph = best_tree(FamilyScores(CrossTabs(*drawn(seed, 6, 300)), "tree"), rules, None)
    assert obeys(graph, rules)
    assert all(
        parents == kept or parents.bit_count() == 1 for parents, kept in zip(graph, rules.kept, strict=True)
    )


def test_undirected_arcs_are_those_that_differ_among_equivalent_graphs():
    def signature(graph):
        edges = frozenset(map(frozenset, arcs(graph)))
        pairs = ((pair, v) for v, ups in enumerate(graph) for pair in itertools.combinations(members(ups), 2))
        return edges, frozenset((pair, v) for pair, v in pairs if frozenset(pair) not in edges)

    classes = {}
    for graph in every_graph(4):
        classes.setdefault(signature(graph), []).append(graph)
    for alike in classes.values():
        for graph in alike:
            for known in (set(c) for n in range(3) for c in itertools.combinations(arcs(graph), n)):
                shared = set.intersection(*(arcs(other) for other in alike if known <= arcs(other)))
                found = reversible_arcs(
                    [members(ups) for ups in graph], lambda a, b, known=known: (a, b) in known
                )
                assert set(found) == arcs(graph) - shared

"""Learning the arcs from complete rows: which search runs, under which constraints, and its record."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

import numpy as np

from bayesmagic.common.config import check_memory
from bayesmagic.common.names import name_text
from bayesmagic.errors import ModelError
from bayesmagic.learning.spec import place
from bayesmagic.learning.structure.chow_liu import best_tree
from bayesmagic.learning.structure.constraints import MOST_CELLS, ArcConstraints, ParentSets, as_set, members
from bayesmagic.learning.structure.counts import CrossTabs
from bayesmagic.learning.structure.exact import best_graph, exact_is_feasible
from bayesmagic.learning.structure.hill_climbing import FoundGraph, greedy_climb, hill_climb
from bayesmagic.learning.structure.scores import FamilyScores
from bayesmagic.learning.training_set import TrainingSet
from bayesmagic.model.graph import reversible_arcs, topological_order
from bayesmagic.model.provenance import ArcMove, SearchTrace


def search_arcs(data: TrainingSet) -> tuple[TrainingSet, SearchTrace]:
    """The same rows under the best graph that the search finds."""
    constraints, scores = arc_constraints(data), family_scores(data, data.spec.search or "bic")
    if data.spec.steps:
        graph, moves = greedy_climb(scores, constraints, data.spec.steps)
    else:
        graph, moves = best_arcs(scores, constraints, data.target)
    data = with_arcs(data, graph)
    score = sum(scores.family(v, parents) for v, parents in enumerate(graph))
    trace = search_trace(data, constraints, score)
    if moves is None:
        return data, replace(trace, moves=tuple(_one_by_one(scores, constraints, graph)))
    return data, replace(trace, moves=moves, climbed=True)


def _one_by_one(scores: FamilyScores, constraints: ArcConstraints, graph: ParentSets) -> Iterator[ArcMove]:
    """A graph's learned arcs, parents first, with what each adds to the score."""
    for child in topological_order([members(parents) for parents in graph]):
        before = constraints.kept[child]
        for parent in members(graph[child] & ~before):
            after = before | 1 << parent
            yield ArcMove("add", parent, child, scores.family(child, after) - scores.family(child, before))
            before = after


def best_arcs(
    scores: FamilyScores, constraints: ArcConstraints, target: int | None, start: ParentSets | None = None
) -> FoundGraph:
    if scores.criterion.method == "tree":
        return FoundGraph(best_tree(scores, constraints, target))
    if exact_is_feasible(scores):
        return FoundGraph(best_graph(scores, constraints))
    return hill_climb(scores, constraints, start)


def arc_constraints(data: TrainingSet) -> ArcConstraints:
    """Arcs may join variables of two or more states. The class and a written CPD gain no parents."""
    count = len(data.variables)
    check_memory(3 * count**2, f"a search among {count:,} variables", "choose columns with `keep`")
    linkable = [v for v in data.discrete if data.sizes[v] > 1]
    any_parent, allowed = as_set(linkable), [0] * count
    for v in linkable:
        if v not in data.fixed and v != data.target:
            allowed[v] = any_parent ^ 1 << v
    for parent, child in data.forbid:
        if parent in data.parents[child]:
            arc = " -> ".join(name_text(data.variables[v].name) for v in (parent, child))
            why = "the class is a parent of every feature" if parent == data.target else "the cell draws it"
            raise ModelError(f"{arc} is forbidden, but {why}", place(data.spec, "forbid"))
        allowed[child] &= ~(1 << parent)
    most_parents = count if data.spec.max_parents is None else data.spec.max_parents
    return ArcConstraints([as_set(parents) for parents in data.parents], allowed, most_parents)


def family_scores(
    data: TrainingSet, method: Literal["bic", "bdeu", "tree"], row_weight: float = 1
) -> FamilyScores:
    """Of complete rows, each counted `row_weight` times. A variable without states is a constant here."""
    sizes = [len(variable.states) if variable.discrete else 1 for variable in data.variables]
    tabs = CrossTabs(np.maximum(data.codes, 0), sizes, data.row_weights * row_weight)
    # Scored as a full table, a written CPD of many parents would have a penalty that swamps every gain.
    too_wide = [v for v in data.fixed if math.prod(sizes[member] for member in data.family(v)) > MOST_CELLS]
    return FamilyScores(tabs, method, unscored=as_set(too_wide))


def with_arcs(data: TrainingSet, graph: ParentSets) -> TrainingSet:
    """Each variable's new parents come after those that it has."""
    pairs = zip(data.parents, graph, strict=True)
    return replace(data, parents=tuple((*kept, *members(parents & ~as_set(kept))) for kept, parents in pairs))


def search_trace(
    data: TrainingSet, constraints: ArcConstraints, score: float, rounds: int = 0
) -> SearchTrace:
    """The record of a search that ended at the arcs of `data`."""
    names, doubted = [variable.name for variable in data.variables], set(data.spec.undirected)

    def is_forced(parent: int, child: int) -> bool:
        is_written = constraints.keeps(parent, child) and (names[parent], names[child]) not in doubted
        return is_written or not constraints.permits(child, parent)

    arcs = ((parent, child) for child, parents in enumerate(data.parents) for parent in parents)
    learned = tuple(arc for arc in arcs if not constraints.keeps(*arc))
    undirected = tuple(reversible_arcs(data.parents, is_forced))
    return SearchTrace(data.spec.search or "bic", score, learned, undirected, rounds)

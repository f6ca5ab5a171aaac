"""Count an encoded table: the sufficient statistics of each variable given its parents."""

from __future__ import annotations

import math
from collections.abc import Mapping
from functools import lru_cache
from typing import TypeAlias

from bayesmagic.data.encoded import EncodedData, LeafColumn
from bayesmagic.data.threads import map_over_table, threads_for
from bayesmagic.model.cpd.kinds import LEAF_KINDS
from bayesmagic.model.cpd.statistics import RowGroups, SufficientStatistics
from bayesmagic.model.cpd.tabular.statistics import count_states

Families: TypeAlias = Mapping[int, tuple[int, ...]]  # the variables to count, and their parents

_MOST_SIBLINGS = 32  # that are counted at once, by all the threads


def count(data: EncodedData, families: Families) -> dict[int, SufficientStatistics]:
    """Each family is counted over the rows that have all its cells."""
    cells = data.rows * len(families)
    step = max(math.ceil(min(len(families), _MOST_SIBLINGS) / threads_for(cells)), 1)
    parts = (
        (parents, children[start : start + step])
        for parents, children in by_parents(families).items()
        for start in range(0, len(children), step)
    )

    @lru_cache(maxsize=1)
    def groups_of(parents: tuple[int, ...]) -> RowGroups:
        shape = [len(data.variables[parent].states) for parent in parents]
        return RowGroups.of([data.codes[parent] for parent in parents], shape, data.rows, data.weights)

    leaves, statistics = data.leaves, dict[int, SufficientStatistics]()
    work = ((children, groups_of(parents)) for parents, children in parts)
    for found in map_over_table(lambda part: _of_siblings(data, leaves, *part), work, cells):
        statistics |= found
    return statistics


def _of_siblings(
    data: EncodedData, leaves: Mapping[int, LeafColumn], children: list[int], groups: RowGroups
) -> dict[int, SufficientStatistics]:
    variables = data.variables
    discrete = [v for v in children if variables[v].discrete]
    sizes = [len(variables[v].states) for v in discrete]
    counts = count_states([data.codes[v] for v in discrete], sizes, groups)
    statistics: dict[int, SufficientStatistics] = dict(zip(discrete, counts, strict=True))
    for domain, kind in LEAF_KINDS.items():
        if siblings := [v for v in children if variables[v].domain == domain]:
            statistics.update(zip(siblings, kind.count([leaves[v] for v in siblings], groups), strict=True))
    return statistics


def by_parents(families: Families) -> dict[tuple[int, ...], list[int]]:
    """The variables that share each tuple of parents."""
    siblings: dict[tuple[int, ...], list[int]] = {}
    for v, parents in families.items():
        siblings.setdefault(parents, []).append(v)
    return siblings


def add_statistics(
    one: Mapping[int, SufficientStatistics], other: Mapping[int, SufficientStatistics]
) -> dict[int, SufficientStatistics]:
    """For each variable of `one`, with what `other` has of it."""
    return {v: other[v] + statistics if v in other else statistics for v, statistics in one.items()}

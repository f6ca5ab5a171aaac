"""Count an encoded table: the sufficient statistics of each variable given its parents."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TypeAlias

from bayesmagic.data.encoded import EncodedData
from bayesmagic.model.cpd.kinds import LEAF_KINDS
from bayesmagic.model.cpd.statistics import RowGroups, SufficientStatistics
from bayesmagic.model.cpd.tabular.statistics import count_states

Families: TypeAlias = Mapping[int, tuple[int, ...]]  # the variables to count, and their parents


def count(data: EncodedData, families: Families) -> dict[int, SufficientStatistics]:
    """Each family is counted over the rows that have all its cells."""
    variables, leaves = data.variables, data.leaves
    statistics: dict[int, SufficientStatistics] = {}
    for parents, children in by_parents(families).items():
        shape = [len(variables[parent].states) for parent in parents]
        groups = RowGroups.of([data.codes[parent] for parent in parents], shape, data.rows, data.weights)
        discrete = [v for v in children if variables[v].discrete]
        sizes = [len(variables[v].states) for v in discrete]
        counts = count_states([data.codes[v] for v in discrete], sizes, groups)
        statistics.update(zip(discrete, counts, strict=True))
        for domain, kind in LEAF_KINDS.items():
            if siblings := [v for v in children if variables[v].domain == domain]:
                columns = [leaves[v] for v in siblings]
                statistics.update(zip(siblings, kind.count(columns, groups), strict=True))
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

"""How the search holds a graph, and which graphs it may try.

A set of variables is an int, with bit v for variable v. A graph is a list of each variable's set of parents.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeAlias

ParentSets: TypeAlias = list[int]

MOST_CELLS = 1 << 20  # of a table that gains a parent


def members(variables: int) -> list[int]:
    """The variables of a set, in ascending order."""
    listed = []
    while variables:
        lowest = variables & -variables
        listed.append(lowest.bit_length() - 1)
        variables ^= lowest
    return listed


def as_set(variables: Iterable[int]) -> int:
    return sum(1 << v for v in set(variables))


@dataclass(frozen=True)
class ArcConstraints:
    kept: ParentSets  # the written arcs
    allowed: ParentSets  # the parents that each variable may gain
    most_parents: int

    def keeps(self, parent: int, child: int) -> bool:
        return bool(self.kept[child] >> parent & 1)

    def permits(self, parent: int, child: int) -> bool:
        return bool(self.allowed[child] >> parent & 1)

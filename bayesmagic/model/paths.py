"""Listing the paths between variables. There may be exponentially many, so only the shortest are found."""

from __future__ import annotations

import heapq
from collections import deque
from collections.abc import Collection, Iterable
from typing import NamedTuple, TypeAlias

from bayesmagic.model.graph import Links, children_of

Path: TypeAlias = tuple[int, ...]

MOST_PATHS = 10
_MOST_VISITS = 300_000  # to a neighbour, in all the searches of one listing


class PathListing(NamedTuple):
    paths: list[Path]
    complete: bool


def shortest_paths(parents: Links, ends: Iterable[tuple[Collection[int], Collection[int]]]) -> PathListing:
    """From the first set of each pair to the second, along arcs either way, with neither set in between.

    By Yen's (1971) method: the next shortest path follows one that is already found, and then leaves it.
    """
    neighbours = [(*ups, *downs) for ups, downs in zip(parents, children_of(parents), strict=True)]
    visits = 0

    def extended(start: Path, first_steps: Iterable[int], sources: set[int], targets: set[int]) -> Path:
        """The shortest path that begins with `start` and one of these steps. Empty if there is none."""
        nonlocal visits
        before: dict[int, int | None] = dict.fromkeys(first_steps)
        waiting, closed = deque(before), sources.union(start)
        visits += len(closed)
        while waiting:
            v = waiting.popleft()
            if v in targets:
                backwards = [v]
                while (earlier := before[backwards[-1]]) is not None:
                    backwards.append(earlier)
                return (*start, *reversed(backwards))
            visits += len(neighbours[v])
            for other in neighbours[v]:
                if other not in before and other not in closed:
                    before[other] = v
                    waiting.append(other)
        return ()

    found: list[Path] = []
    for first, second in ends:
        sources, targets = set(first), set(second)
        own: list[Path] = []
        candidates = [(0, extended((), first, sources, targets))]
        while candidates and (path := heapq.heappop(candidates)[1]):
            if len(found) == MOST_PATHS:
                return PathListing(found, complete=False)
            found.append(path)
            own.append(path)
            alike = own  # those that start as this path does
            for place, v in enumerate(path):
                taken = {other[place] for other in alike}
                options = set(neighbours[path[place - 1]]) - sources if place else sources
                if steps := options - taken - {path[max(place - 2, 0)]}:
                    if visits > _MOST_VISITS:
                        return PathListing(found, complete=False)
                    start = path[:place]
                    detour = extended(start, sorted(steps.difference(start)), sources, targets)
                    if detour and (len(detour), detour) not in candidates:
                        heapq.heappush(candidates, (len(detour), detour))
                alike = [other for other in alike if other[place] == v]
    return PathListing(found, complete=True)

"""Rows with scattered gaps: the known cells cut a network into components, which are independent."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from bayesmagic.common.arrays import Ints, Mask
from bayesmagic.common.indexing import equal_rows


def missing_components(
    scopes: Sequence[Sequence[int]], gaps: Mask, most: float
) -> list[tuple[list[int], Ints]] | None:
    """Sets of scopes that missing cells tie together, each with the rows in which they do.

    In every row, each scope is in exactly one component. `gaps` is (variables, rows). The answer is None if
    the components would hold more than `most` scopes in all.
    """
    holders: dict[int, list[int]] = {}
    for i, scope in enumerate(scopes):
        for v in scope:
            holders.setdefault(v, []).append(i)
    used = np.array(sorted(holders), dtype=np.intp)
    tied: dict[frozenset[int], tuple[list[int], list[Ints]]] = {}
    size = len(scopes)
    for rows in equal_rows(gaps[used].view(np.int8)):
        missing = set(used[gaps[used, rows[0]]].tolist())
        while missing:
            together = _take_connected(missing, scopes, holders)
            if together not in tied:
                tied[together] = sorted({i for v in together for i in holders[v]}), []
                size += len(tied[together][0])
            tied[together][1].append(rows)
        if size > most:
            return None
    components = [(members, np.sort(np.concatenate(rows))) for members, rows in tied.values()]
    known = [([i], np.flatnonzero(~gaps[list(scope)].any(axis=0))) for i, scope in enumerate(scopes)]
    return components + [component for component in known if len(component[1])]


def _take_connected(
    missing: set[int], scopes: Sequence[Sequence[int]], holders: Mapping[int, list[int]]
) -> frozenset[int]:
    """Remove from `missing` one variable, and all that it reaches through scopes that they share."""
    taken = [missing.pop()]
    for v in taken:
        for i in holders[v]:
            if near := missing.intersection(scopes[i]):
                missing -= near
                taken += near
    return frozenset(taken)

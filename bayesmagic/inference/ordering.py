"""The order in which to sum variables out, chosen greedily from sizes alone (Kjærulff, 1990).

Eliminating a variable makes a table over it and its neighbours, and links those neighbours to each other.
Min-weight takes the variable whose table is smallest. Weighted min-fill takes the one whose new links (u, w)
have the least Σ size(u) · size(w): it is slower, and often much better.
"""

from __future__ import annotations

import heapq
import math
import random
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

# What the search itself costs, in numbers touched.
_SEARCH_STEP = 4_000  # placing one variable by least fill
_SEARCH_PAIR = 250  # and more for each pair of its neighbours
_MOST_SEARCH = 5e7
_PATIENCE = 12  # tries in a row that gain nothing
_NOT_WORTH_LUCK = 2**35  # entries; a lucky try seldom saves the hundredfold that these would need
_HOPELESS_BITS = 56


class Ordering(NamedTuple):
    order: list[int]
    neighbours: list[set[int]]  # of each variable, at the moment when it goes
    clique_entries: list[float]  # of each variable and those neighbours
    entries: float  # in all the tables that this makes
    complete: bool  # False if the search gave up, at a table that no machine could hold


def find_ordering(
    sizes: Sequence[int], scopes: Sequence[Collection[int]], keep: Collection[int], entry_cost: float
) -> Ordering:
    """Min-weight, and then min-fill with random ties for as long as a better order could repay the search.

    `entry_cost` is what each entry of the order's tables will cost when the plan is run.
    """
    best = _greedy(sizes, scopes, keep, by_fill=False)
    effort = _SEARCH_STEP * (len(best.order) + 1)
    if effort * 2 >= best.entries * entry_cost:
        return best
    effort += _SEARCH_PAIR * sum([len(near) ** 2 for near in best.neighbours])
    tries = last_gain = 0
    if not best.complete and len(scopes) > 500:  # a second opinion would hold up the refusal
        return best
    while (tries + 1) * effort * 2 < best.entries * entry_cost:
        stalled = tries * effort > _MOST_SEARCH or tries - last_gain > _PATIENCE
        if tries and (stalled or best.entries > _NOT_WORTH_LUCK):
            break
        other = _greedy(sizes, scopes, keep, by_fill=True, rng=random.Random(tries) if tries else None)
        tries += 1
        if other.entries < best.entries:
            best, last_gain = other, tries
    return best


def elimination_order(
    sizes: Sequence[int], scopes: Iterable[Collection[int]], keep: Collection[int] = ()
) -> list[int]:
    """A good order for the variables of these scopes, other than `keep`."""
    scopes = list(scopes)
    order = find_ordering(sizes, scopes, keep, entry_cost=1).order
    return order + sorted({v for scope in scopes for v in scope}.difference(order, keep))


def least_fill(sizes: Sequence[int], scopes: Sequence[Collection[int]]) -> Ordering:
    """Weighted min-fill alone, as it is done by hand. It adds no link to a graph that needs none."""
    return _greedy(sizes, scopes, (), by_fill=True)


def _greedy(
    sizes: Sequence[int],
    scopes: Sequence[Collection[int]],
    keep: Collection[int],
    by_fill: bool,
    rng: random.Random | None = None,
) -> Ordering:
    """Min-weight or, `by_fill`, weighted min-fill, whose scores `rng` disturbs."""
    links: dict[int, set[int]] = {}  # each variable is linked to itself
    for scope in scopes:
        for v in scope:
            if v in links:
                links[v].update(scope)
            else:
                links[v] = set(scope)
    size_of = sizes.__getitem__
    bits_of = {v: math.log2(sizes[v]) for v in links}.__getitem__
    bits = {v: sum(map(bits_of, near)) for v, near in links.items()}

    def fill(v: int) -> float:
        if bits[v] > _HOPELESS_BITS:  # a hub's fill takes long to count, and it cannot be next
            return 1e30 * bits[v]
        near = links[v]
        weight = sum([sizes[u] * sum(map(size_of, gap)) for u in near if (gap := near - links[u])])
        return weight * (1 + rng.random() if rng else 1) + bits[v] / 100

    score = fill if by_fill else bits.__getitem__
    scores = {v: score(v) for v in links if v not in keep}
    heap = [(value, v) for v, value in scores.items()]
    heapq.heapify(heap)
    order: list[int] = []
    neighbours: list[set[int]] = []
    entries: list[float] = []
    while heap:
        value, v = heapq.heappop(heap)
        if scores.get(v) != value:
            continue
        entries.append(2 ** min(bits[v], 900))
        if bits[v] > _HOPELESS_BITS:
            return Ordering(order, neighbours, entries, sum(entries), complete=False)
        del scores[v]
        near = links.pop(v)
        near.remove(v)
        order.append(v)
        neighbours.append(near)
        changed = set(near) if by_fill else near
        for u in near:
            its = links[u]
            its.remove(v)
            bits[u] -= bits_of(v)
            if new := near - its:
                if by_fill:
                    changed.update(*[its & links[w] for w in new if w > u])
                its |= new
                bits[u] += sum(map(bits_of, new))
        for u in changed:
            if u in scores:
                scores[u] = value = score(u)
                heapq.heappush(heap, (value, u))
    return Ordering(order, neighbours, entries, sum(entries), complete=True)

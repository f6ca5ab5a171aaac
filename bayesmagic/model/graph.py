"""Walks over a directed graph, given as each variable's parents. None recurses."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import combinations
from typing import TypeAlias

Links: TypeAlias = Sequence[Sequence[int]]
_Place: TypeAlias = tuple[int, bool]  # a variable, and whether a path came to it along an arrow


def children_of(parents: Links) -> tuple[tuple[int, ...], ...]:
    children: list[list[int]] = [[] for _ in parents]
    for child, its_parents in enumerate(parents):
        for parent in its_parents:
            children[parent].append(child)
    return tuple(map(tuple, children))


def reachable(links: Links | Mapping[int, Sequence[int]], start: Iterable[int]) -> set[int]:
    """`start` and all that it leads to: ancestors through parents, descendants through children."""
    seen = set(start)
    waiting = list(seen)
    while waiting:
        for other in links[waiting.pop()]:
            if other not in seen:
                seen.add(other)
                waiting.append(other)
    return seen


def topological_order(parents: Links) -> list[int]:
    """By Kahn's algorithm. It leaves out whatever lies on or below a cycle."""
    children = children_of(parents)
    waiting = [len(its_parents) for its_parents in parents]
    order = [v for v, count in enumerate(waiting) if not count]
    for v in order:
        for child in children[v]:
            waiting[child] -= 1
            if not waiting[child]:
                order.append(child)
    return order


def find_cycle(parents: Links) -> list[int] | None:
    """The variables of one cycle, in the direction of its arcs."""
    stuck = set(range(len(parents))).difference(topological_order(parents))
    if not stuck:
        return None
    path: dict[int, int] = {}
    v = min(stuck)
    while v not in path:
        path[v] = len(path)
        v = next(parent for parent in parents[v] if parent in stuck)
    cycle = list(path)[path[v] :]
    return [cycle[0], *cycle[:0:-1]]


def cycle_message(cycle: Sequence[str]) -> str:
    """The error for these names, which are in the direction of the arcs."""
    shown = cycle if len(cycle) <= 12 else [*cycle[:6], "…", *cycle[-5:]]
    return f"the arcs form a cycle: {' -> '.join([*shown, cycle[0]])}"


def cut(parents: Links, variables: Collection[int]) -> Links:
    """The mutilated graph: without the arcs into these variables."""
    return [() if v in variables else its_parents for v, its_parents in enumerate(parents)]


def components(links: Mapping[int, Iterable[int]]) -> list[set[int]]:
    """The sets of variables that these links join, whichever way they are followed."""
    neighbours: defaultdict[int, list[int]] = defaultdict(list)
    for v, others in links.items():
        for other in others:
            neighbours[v].append(other)
            neighbours[other].append(v)
    parts: list[set[int]] = []
    seen: set[int] = set()
    for v in links:
        if v not in seen:
            parts.append(reachable(neighbours, [v]))
            seen |= parts[-1]
    return parts


def open_path(parents: Links, a: int, b: int, given: Collection[int]) -> list[int] | None:
    """A shortest path from `a` to `b` that `given` leaves open, or None if they are d-separated."""
    return open_path_between(parents, [a], [b], given)


def open_path_between(
    parents: Links, sources: Iterable[int], targets: Iterable[int], given: Collection[int]
) -> list[int] | None:
    """As `open_path`, from any of the sources to any of the targets."""
    ends = set(targets).difference(given)
    before = _open_steps(parents, [(v, False) for v in sources if v not in given], set(given))
    place = next((place for place in before if place[0] in ends), None)
    path = []
    while place is not None:
        path.append(place[0])
        place = before[place]
    return path[::-1] or None


def influenced_by(parents: Links, v: int, given: Collection[int]) -> set[int]:
    """The variables whose posteriors can change with the table of `v`."""
    return {other for other, _ in _open_steps(parents, [(v, True)], set(given)) if other not in given}


def _open_steps(parents: Links, starts: Iterable[_Place], given: set[int]) -> dict[_Place, _Place | None]:
    """The Bayes-ball walk: each place that an open path reaches, nearest first, and the one before it."""
    children = children_of(parents)
    opens_collider = reachable(parents, given)
    before: dict[_Place, _Place | None] = dict.fromkeys(starts)
    waiting = deque(before)
    while waiting:
        v, along = place = waiting.popleft()
        onward = [] if v in given else [(child, True) for child in children[v]]
        may_go_up = v in opens_collider if along else v not in given
        if may_go_up:
            onward += [(parent, False) for parent in parents[v]]
        for step in onward:
            if step not in before:
                before[step] = place
                waiting.append(step)
    return before


def requisite_nodes(parents: Links, targets: Collection[int], observed: Collection[int]) -> set[int]:
    """The variables whose tables can change P(targets | evidence)."""
    tables_of: dict[int, list[int]] = {}
    for v in reachable(parents, [*targets, *observed]):
        for member in (*parents[v], v):
            if member not in observed:
                tables_of.setdefault(member, []).append(v)
    requisite: set[int] = set()
    waiting = list(targets)
    while waiting:
        for v in tables_of.pop(waiting.pop(), ()):
            if v not in requisite:
                requisite.add(v)
                waiting += (*parents[v], v)
    return requisite


def v_structures(parents: Links, children: Iterable[int] | None = None) -> Iterator[tuple[int, int, int]]:
    """Each a → child ← b in which no arc joins a and b."""
    for child in range(len(parents)) if children is None else children:
        for a, b in combinations(sorted(parents[child]), 2):
            if a not in parents[b] and b not in parents[a]:
                yield a, child, b


def reversible_arcs(parents: Links, known: Callable[[int, int], bool]) -> list[tuple[int, int]]:
    """The arcs that neither a collider, the `known` directions nor Meek's four rules (1995) direct."""
    # For each variable: its neighbours, and the parents whose arcs to it are compelled.
    neighbours = [{*ups, *downs} for ups, downs in zip(parents, children_of(parents), strict=True)]
    compelled = [
        {a for a in ups if known(a, b) or any(c != a and c not in neighbours[a] for c in ups)}
        for b, ups in enumerate(parents)
    ]

    def follows(a: int, b: int) -> bool:
        """Whether one of Meek's rules, 1 to 4 in this order, compels a → b."""
        shared = compelled[b] & neighbours[a]
        loose = [c for c in shared if c not in compelled[a] and a not in compelled[c]]
        return (
            any(c not in neighbours[b] for c in compelled[a])
            or any(a in compelled[c] for c in shared)
            or any(d not in neighbours[c] for c, d in combinations(loose, 2))
            or any(c != b and c not in neighbours[b] for d in shared for c in compelled[d] & neighbours[a])
        )

    left = [(a, b) for b in topological_order(parents) for a in parents[b] if a not in compelled[b]]
    while True:
        for a, b in left:
            if follows(a, b):
                compelled[b].add(a)
        still = [(a, b) for a, b in left if a not in compelled[b]]
        if len(still) == len(left):
            return sorted(left)
        left = still


def equivalent_graph(parents: Links, reversible: Iterable[tuple[int, int]], a: int, b: int) -> Links:
    """A graph that differs only in `reversible` arcs, has a → b, and gives b as few other parents as it can.

    By Dor and Tarsi's (1992) method: take away a variable that can be the last, with all its arcs pointing
    into it, and repeat. b is taken only when nothing else can be.
    """
    neighbours = [{*ups, *downs} for ups, downs in zip(parents, children_of(parents), strict=True)]
    open_arcs = {frozenset(arc) for arc in reversible}
    children = [
        {child for child in its if frozenset((v, child)) not in open_arcs}
        for v, its in enumerate(children_of(parents))
    ]
    children[a].add(b)

    def can_be_last(v: int) -> bool:
        """Whether that would turn no fixed arc, and make no new collider."""
        loose = (other for other in neighbours[v] if v not in children[other])
        return not children[v] and all(neighbours[v] - {other} <= neighbours[other] for other in loose)

    graph: dict[int, tuple[int, ...]] = {}
    waiting = [b, *range(len(parents))]
    while waiting:
        v = waiting.pop()
        if v not in graph and (v != b or not waiting) and can_be_last(v):
            graph[v] = tuple(neighbours[v])
            for other in graph[v]:
                neighbours[other].remove(v)
                children[other].discard(v)
            waiting += graph[v]
    return [graph[v] for v in range(len(parents))]

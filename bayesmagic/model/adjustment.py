"""Pearl's back-door and front-door criteria.

Z meets the back-door criterion for X and Y if it holds no descendant of X, and d-separates them once the arcs
out of X are cut. Then P(y | do(x)) = Σ_z P(z) P(y | x, z).

The minimal such sets are the minimal separators of X and Y in the moral graph of their ancestors (Tian, Paz
and Pearl, 1998). Each leads to the next by moving one of its members towards Y (Kloks and Kratsch, 1998).
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from itertools import islice

from bayesmagic.model.graph import Links, children_of, open_path_between, reachable

MOST_SETS = 50  # that are looked for


def without_arcs_from(parents: Links, variables: Collection[int]) -> Links:
    return [tuple(parent for parent in its if parent not in variables) for its in parents]


class BackDoors:
    """`given` is conditioned on already, and joins every set. It must hold no descendant of a cause."""

    def __init__(
        self,
        parents: Links,
        causes: Collection[int],
        effects: Collection[int],
        hidden: Collection[int] = (),
        given: Collection[int] = (),
    ) -> None:
        self.causes, self.effects, self.hidden, self.given = causes, effects, hidden, given
        self.graph = without_arcs_from(parents, causes)
        self.descendants = reachable(children_of(parents), causes)
        self._barred = self.descendants.union(effects, hidden, given)

    @property
    def candidates(self) -> set[int]:
        """All that a minimal set can hold. If any set meets the criterion, this one does."""
        return reachable(self.graph, [*self.causes, *self.effects, *self.given]) - self._barred

    def open_path(self, adjusted: Collection[int]) -> list[int] | None:
        return open_path_between(self.graph, self.causes, self.effects, {*adjusted, *self.given})

    def admits(self, adjusted: Collection[int]) -> bool:
        return self._barred.isdisjoint(adjusted) and not self.open_path(adjusted)

    def redundant_member(self, adjusted: frozenset[int]) -> int | None:
        """A member without which the set still meets the criterion. Only a minimal set has none."""
        return next((v for v in sorted(adjusted) if self.admits(adjusted - {v})), None)

    def minimal_sets(self) -> list[frozenset[int]]:
        """The first `MOST_SETS` that are found, sorted by size."""
        return sorted(islice(self._separators(), MOST_SETS), key=lambda one: (len(one), sorted(one)))

    def _separators(self) -> Iterator[frozenset[int]]:
        # A node for each family joins its members, where marrying them would take an edge for each pair.
        count = len(self.graph)
        links: list[list[int]] = [[] for _ in range(2 * count)]
        ancestors = reachable(self.graph, [*self.causes, *self.effects, *self.given])
        for v in ancestors:
            for member in {v, *self.graph[v]}.difference(self.given):
                links[member].append(count + v)
                links[count + v].append(member)
        allowed = self.candidates

        def border(start: Iterable[int], walls: set[int]) -> set[int]:
            """The walls that are met on spreading out from `start`."""
            seen = set(start)
            waiting, met = list(seen), set()
            while waiting:
                for other in links[waiting.pop()]:
                    if other not in seen:
                        seen.add(other)
                        if other in walls:
                            met.add(other)
                        else:
                            waiting.append(other)
            return met

        stops = allowed.union(self.effects)
        nearest = border(self.causes, stops)
        if not nearest.isdisjoint(self.effects):
            return
        separators = [frozenset(border(self.effects, nearest))]
        last = border(self.effects, allowed)  # these have no room to move
        yield separators[0]
        for separator in separators:
            for v in sorted(separator - last):
                moved = frozenset(border(self.effects, border([v], stops).union(separator)))
                if moved not in separators:
                    separators.append(moved)
                    yield moved


def front_door(parents: Links, cause: int, effect: int, hidden: Collection[int]) -> frozenset[int] | None:
    """Mediators M, for P(y | do(x)) = Σₘ P(m | x) Σₓ′ P(x′) P(y | x′, m), if there are any.

    M must meet every directed path from X to Y, have no open back door from X, and have every back door to Y
    blocked by X. Candidates that fail are dropped until none does (Jeong, Tian and Bareinboim, 2022).
    """
    children = children_of(parents)
    between = (reachable(children, [cause]) & reachable(parents, [effect])).difference(
        [cause, effect], hidden
    )
    behind = without_arcs_from(parents, [cause])
    mediators = {v for v in between if not open_path_between(behind, [cause], [v], ())}

    def unblocked(members: set[int]) -> list[int] | None:
        return open_path_between(without_arcs_from(parents, members), sorted(members), [effect], [cause])

    def intercepts(members: set[int]) -> bool:
        return cause not in reachable(without_arcs_from(parents, members), [effect])

    while path := unblocked(mediators):
        mediators.remove(path[0])
    if not mediators or not intercepts(mediators):
        return None
    for v in sorted(mediators):
        if intercepts(mediators - {v}) and not unblocked(mediators - {v}):
            mediators.remove(v)
    return frozenset(mediators)

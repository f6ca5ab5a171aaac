"""The latent projection (Verma, 1990): what a graph with hidden variables says of the observed ones alone.

A → B stands for a directed path with only hidden variables between its ends. Two variables are confounded,
A ↔ B, if such paths lead to both from one hidden variable. A district (or c-component) is a largest set of
variables that ↔ joins.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable

from bayesmagic.model.graph import Links, components, open_path, reachable


class LatentProjection:
    def __init__(self, parents: Links, hidden: Collection[int]) -> None:
        self._graph = parents
        self._hidden_parents = [[p for p in its if p in hidden] for its in parents]
        self.causes: list[set[int]] = []  # each variable's hidden ancestors, with nothing observed between
        self.parents: list[tuple[int, ...]] = []  # observed ones
        for v in range(len(parents)):
            causes = reachable(self._hidden_parents, self._hidden_parents[v])
            self.causes.append(causes)
            self.parents.append(tuple({p for u in (v, *causes) for p in parents[u] if p not in hidden}))

    def districts(self, among: Iterable[int]) -> list[set[int]]:
        """Of the graph that has only these observed variables."""
        observed = set(among)
        return [part & observed for part in components({v: self.causes[v] for v in observed})]

    def district_of(self, v: int, among: Iterable[int]) -> set[int]:
        return next(district for district in self.districts(among) if v in district)

    def with_parents(self, variables: Collection[int]) -> set[int]:
        return {*variables, *(parent for v in variables for parent in self.parents[v])}

    def ancestors(self, variables: Collection[int], among: Collection[int]) -> set[int]:
        """These variables and their ancestors, in the graph that has only `among`."""
        return reachable([[p for p in its if p in among] for its in self.parents], variables)

    def confounded_path(self, a: int, b: int, among: Collection[int]) -> list[int]:
        """From one variable to another of its district, by way of hidden causes: a ← U → b."""
        members = {*among, *(cause for v in among for cause in self.causes[v])}
        arcs = [self._hidden_parents[v] if v in members else [] for v in range(len(self._graph))]
        return open_path(arcs, a, b, set(among) - {a, b}) or [a, b]

"""Whether an effect depends on the direction of a learned arc that the data cannot tell.

Graphs that fit equally well have one joint distribution, and one leads to another by turning single arcs
(Chickering, 1995). do(x) divides that distribution by P(x | its parents), so only turning an arc x → n can
change an answer, and it does so when n's table bears on the answer. One graph is tried for each such arc:
that in which n has the fewest other parents. Without findings, this is Perković's (2020) criterion.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence

from bayesmagic.model.graph import Links, cut, equivalent_graph, influenced_by


def doubtful_arcs(
    parents: Links, undirected: Sequence[tuple[int, int]], do: Collection[int], observed: Collection[int]
) -> dict[int, tuple[int, int]]:
    """For each variable whose posterior the graphs disagree on, an arc that they disagree about."""
    doubts: dict[int, tuple[int, int]] = {}
    for arc in undirected:
        for forced, neighbour in (arc, arc[::-1]):
            if forced in do and neighbour not in do:
                graph = cut(equivalent_graph(parents, undirected, forced, neighbour), do)
                for v in influenced_by(graph, neighbour, {*do, *observed}):
                    if v == neighbour or v not in doubts:
                        doubts[v] = forced, neighbour
    return doubts

"""A tree of cliques as a reader sees it: numbered, with a home for each table, and drawn."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from bayesmagic.common.wording import listing
from bayesmagic.model.graph import children_of
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.model.variables import Variable
from bayesmagic.render.boxes import NodeBox
from bayesmagic.render.edges import EdgeKind, edges_svg
from bayesmagic.render.svg import elided, text_width

_MOST_DRAWN = 12  # cliques
_WIDEST_LABEL = 230  # pixels


@dataclass(frozen=True, eq=False)
class CliqueTree:
    network: BayesianNetwork
    cliques: Sequence[frozenset[int]]  # the root first, and each after the one above it
    above: Sequence[int | None]

    @cached_property
    def below(self) -> Sequence[Sequence[int]]:
        return children_of([() if above is None else (above,) for above in self.above])

    @cached_property
    def tables(self) -> list[list[int]]:
        """The variables whose tables each clique holds. Each goes to the first that has its family."""
        having: list[list[int]] = [[] for _ in self.network.variables]
        for i, clique in enumerate(self.cliques):
            for v in clique:
                having[v].append(i)
        tables: list[list[int]] = [[] for _ in self.cliques]
        for v in self.network.order:
            tables[next(i for i in having[v] if self.cliques[i].issuperset(self.network.parents[v]))].append(
                v
            )
        return tables

    def name(self, i: int) -> str:
        return f"C{i + 1}"

    def separator(self, i: int) -> tuple[int, ...]:
        """What a clique shares with the one above it."""
        above = self.above[i]
        return () if above is None else tuple(sorted(self.cliques[i] & self.cliques[above]))

    def drawn(self, around: Sequence[int] = (0,)) -> list[int]:
        """These cliques and the nearest others, as many as can be read."""
        reached = list(around)
        for i in reached:
            near = (other for other in (self.above[i], *self.below[i]) if other is not None)
            reached += [other for other in near if other not in reached][: _MOST_DRAWN - len(reached)]
        return sorted(reached)

    def svg(self, marked: Sequence[int] = ()) -> str:
        """With each separator on its edge. The separator between two `marked` cliques is marked too."""
        drawn, count = self.drawn(marked or (0,)), len(self.cliques)
        boxes = {i: self._box(f"{self.name(i)}: ", self.cliques[i], 32) for i in drawn}
        edges: dict[tuple[int, int], EdgeKind] = {}
        lit = set(marked)
        for i in drawn:
            if (above := self.above[i]) is not None and above in drawn:
                boxes[count + i] = self._box("", self.separator(i), 20)
                edges[above, count + i] = edges[count + i, i] = "plain"
                if i in marked and above in marked:
                    lit.add(count + i)
        return edges_svg(boxes, edges, lit, separators=range(count, 2 * count))

    def _box(self, prefix: str, variables: Collection[int], height: int) -> NodeBox:
        label = prefix + (listing([self.network.names[v] for v in sorted(variables)], 60) or "nothing")
        title = elided(label, _WIDEST_LABEL)
        return NodeBox(Variable(label), title, math.ceil(1.1 * text_width(title)) + 20, height)

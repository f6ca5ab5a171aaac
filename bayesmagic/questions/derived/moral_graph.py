"""The moral graph: join each two parents of a child, and drop the arrows."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING

from bayesmagic.common.config import check_count
from bayesmagic.common.wording import counted
from bayesmagic.model.graph import v_structures
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.questions.shared.result import Result
from bayesmagic.questions.shared.set_keys import SetsKey, as_sets, sets_text
from bayesmagic.render.document import MOST_ROWS, Block, Grid, Line, Note, strong
from bayesmagic.render.edges import EdgeKind, Edges, edges_blocks
from bayesmagic.render.page import Page

if TYPE_CHECKING:
    import pandas as pd

_MOST_PAIRS = 1_000_000  # of parents


def edge_text(network: BayesianNetwork, a: int, b: int) -> str:
    return f"{network.names[a]} – {network.names[b]}"


def edges_frame(network: BayesianNetwork, edges: Edges) -> pd.DataFrame:
    import pandas as pd

    rows = [(network.names[a], network.names[b], kind) for (a, b), kind in edges.items()]
    return pd.DataFrame(rows, columns=["from", "to", "kind"])


def pairs_key(network: BayesianNetwork, pairs: list[tuple[int, int]], what: str) -> SetsKey:
    form = f"{what}, as in {{A, B}}, {{C, D}}, or {{}} for none"
    return SetsKey(network, sets_text(network, pairs), as_sets(pairs).__eq__, form)


@dataclass(frozen=True, eq=False)
class MoralGraph(Result):
    network: BayesianNetwork

    def __post_init__(self) -> None:
        pairs = sum(len(its) * (len(its) - 1) // 2 for its in self.network.parents)
        check_count(pairs, _MOST_PAIRS, "pairs of parents to marry", "give the variables fewer parents")

    @cached_property
    def _rank(self) -> dict[int, int]:
        return {v: place for place, v in enumerate(self.network.order)}

    def downward(self, a: int, b: int) -> tuple[int, int]:
        """An edge's ends in an order that, with the arcs, makes no cycle."""
        return (a, b) if self._rank[a] < self._rank[b] else (b, a)

    @cached_property
    def marriages(self) -> dict[tuple[int, int], int]:
        """Each new edge, and a child of both its ends."""
        return {self.downward(a, b): child for a, child, b in v_structures(self.network.parents)}

    @cached_property
    def edges(self) -> Edges:
        edges: dict[tuple[int, int], EdgeKind] = dict.fromkeys(self.network.arcs, "plain")
        for pair in self.marriages:
            edges[pair] = "marriage"
        return edges

    def key(self) -> SetsKey:
        return pairs_key(self.network, list(self.marriages), "the pairs that are married")

    def frame(self) -> pd.DataFrame:
        return edges_frame(self.network, self.edges)

    def page(self) -> Page:
        network, marriages = self.network, self.marriages
        summary = (
            f": {counted(len(network.arcs), 'arc')} undirected, and {counted(len(marriages), 'marriage')}."
        )
        blocks: list[Block] = [Line([strong("Moral graph"), summary])]
        blocks += edges_blocks(network, self.edges, "the moral graph", next(iter(marriages), ()))
        if marriages:
            first = islice(marriages.items(), MOST_ROWS)
            rows = [[edge_text(network, *pair), network.names[child]] for pair, child in first]
            blocks.append(Grid(["marriage", "parents of"], rows, total=len(marriages)))
            blocks.append(Note("A marriage, drawn dashed, joins two parents of one child that no arc joins."))
        return Page(blocks)

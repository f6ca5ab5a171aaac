"""The equivalence class, as a partly directed graph: only the arcs that all its graphs share have arrows."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from bayesmagic.common.wording import counted
from bayesmagic.model.graph import reversible_arcs
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.questions.derived.moral_graph import edge_text, edges_frame, pairs_key
from bayesmagic.questions.equivalent import v_structure_text
from bayesmagic.questions.shared.result import Result
from bayesmagic.questions.shared.set_keys import SetsKey
from bayesmagic.render.document import MOST_ROWS, Block, Cell, Grid, Line, Note, muted, strong
from bayesmagic.render.edges import Edges, edges_blocks
from bayesmagic.render.page import Page

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class EquivalenceClass(Result):
    network: BayesianNetwork

    @cached_property
    def reversible(self) -> list[tuple[int, int]]:
        return reversible_arcs(self.network.parents, lambda a, b: False)

    @cached_property
    def edges(self) -> Edges:
        reversible = set(self.reversible)
        return {arc: "plain" if arc in reversible else "arc" for arc in self.network.arcs}

    def key(self) -> SetsKey:
        return pairs_key(self.network, self.reversible, "the edges that could point either way")

    def frame(self) -> pd.DataFrame:
        return edges_frame(self.network, self.edges).replace(
            {"kind": {"plain": "reversible", "arc": "compelled"}}
        )

    def page(self) -> Page:
        network, names, reversible = self.network, self.network.names, self.reversible
        compelled = [arc for arc, kind in self.edges.items() if kind == "arc"]
        edges = counted(len(reversible), "reversible edge")
        summary = f": {counted(len(compelled), 'compelled arc')}, and {edges}."
        blocks: list[Block] = [Line([strong("Equivalence class"), summary])]
        around = reversible[0] if reversible else ()
        blocks += edges_blocks(network, self.edges, "the equivalence class", around)
        rows: list[list[Cell]] = [
            [edge_text(network, a, b), muted("could point either way")] for a, b in reversible[:MOST_ROWS]
        ]
        rows += [[f"{names[a]} → {names[b]}", muted(self._reason(a, b))] for a, b in compelled[:MOST_ROWS]]
        if rows:
            blocks.append(Grid(["edge", ""], rows, total=len(self.edges)))
        note = "Observations alone cannot tell apart the graphs that have these edges and these v-structures."
        return Page([*blocks, Note(note)])

    def _reason(self, a: int, child: int) -> str:
        network = self.network
        for b in network.parents[child]:
            if b != a and a not in network.parents[b] and b not in network.parents[a]:
                return f"in the v-structure {v_structure_text(network, a, child, b)}"
        return "turned round, it would force a new v-structure or a cycle"

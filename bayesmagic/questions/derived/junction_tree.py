"""The junction tree, as it is built by hand: moralise, triangulate, and join the maximal cliques.

The engine starts from such a tree, and then merges and splits cliques to make fewer numpy calls.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, combinations
from typing import TYPE_CHECKING

from bayesmagic.common.wording import counted, listing
from bayesmagic.errors import LimitError, QuestionError
from bayesmagic.inference import Engine, clique_tree, least_fill, top_down
from bayesmagic.model.evidence import Evidence
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.questions.derived.cliques import CliqueTree
from bayesmagic.questions.derived.messages import message_steps
from bayesmagic.questions.derived.moral_graph import MoralGraph, edge_text
from bayesmagic.questions.shared.result import Result
from bayesmagic.questions.shared.set_keys import Sets, SetsKey, set_text, sets_text
from bayesmagic.questions.shared.steps import Walkthrough
from bayesmagic.render.document import MOST_ROWS, Block, Grid, Line, Note, Picture, strong
from bayesmagic.render.edges import EdgeKind, edges_blocks
from bayesmagic.render.figures import count_text
from bayesmagic.render.labels import names_of
from bayesmagic.render.page import Page

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class ShownJunctionTree(Result):
    tree: CliqueTree
    moral: MoralGraph
    order: list[int]  # of the elimination that made the cliques
    evidence: Evidence

    @property
    def network(self) -> BayesianNetwork:
        return self.tree.network

    @cached_property
    def fill_in(self) -> list[tuple[int, int]]:
        pairs = (pair for clique in self.tree.cliques for pair in combinations(sorted(clique), 2))
        edges = dict.fromkeys(self.moral.downward(*pair) for pair in pairs)
        return [edge for edge in edges if edge not in self.moral.edges]

    def key(self) -> SetsKey:
        actual, form = sets_text(self.network, self.tree.cliques), "the cliques, as in {A, B}, {B, C}"
        return SetsKey(self.network, actual, lambda typed: not self._fault(typed), form, self._fault)

    def _fault(self, cliques: Sets) -> str:
        """Empty for the cliques of any junction tree with no more width or fill-in than this one."""
        network = self.network
        if not all(any(map(set(network.family(v)).issubset, cliques)) for v in network.order):
            return "Not right. Each variable must share a clique with all its parents."
        if any(a < b for a in cliques for b in cliques):
            return "Not right. One of these lies within another."
        if not _form_a_tree(cliques):
            return "Not right. No tree of these has the running-intersection property: triangulate first."
        edges = {pair for clique in cliques for pair in combinations(sorted(clique), 2)}
        is_wider = max(map(len, cliques)) > max(map(len, self.tree.cliques))
        if is_wider or len(edges) > len(self.moral.edges) + len(self.fill_in):
            return "These make a junction tree, but smaller cliques will do."
        return ""

    def frame(self) -> pd.DataFrame:
        import pandas as pd

        tree, names = self.tree, self.network.names
        rows = [
            ([names[v] for v in sorted(clique)], tree.above[i], [names[v] for v in tree.separator(i)])
            for i, clique in enumerate(tree.cliques)
        ]
        return pd.DataFrame(rows, columns=["clique", "joins", "separator"]).astype({"joins": "Int64"})

    @cached_property
    def _messages(self) -> Walkthrough:
        return message_steps(self.tree, self.evidence, list(self._construction()))

    @property
    def walkthrough(self) -> Walkthrough | None:
        return self._messages if len(self._messages.steps) > 1 else None

    def page(self) -> Page:
        """The stepping view draws the tree at each step, and the list draws it once."""
        blocks, place = self._messages.blocks(), len(self._messages.before)
        blocks.insert(place, Picture(self.tree.svg, "the junction tree"))
        return Page(blocks)

    def _construction(self) -> Iterator[Block]:
        network, tree, fill_in = self.network, self.tree, self.fill_in
        widest = counted(max(map(len, tree.cliques)), "variable")
        yield Line(
            [strong("Junction tree"), f": {counted(len(tree.cliques), 'clique')} of at most {widest}."]
        )
        for label, pairs in (("Marriages, dashed", list(self.moral.marriages)), ("Fill-in, dotted", fill_in)):
            yield Line(f"{label}: {listing([edge_text(network, *pair) for pair in pairs], 8) or 'none'}.", 1)
        yield Line(
            f"The cliques come from eliminating {names_of(network, self.order, 12)}, in that order.", 1
        )
        added: dict[tuple[int, int], EdgeKind] = dict.fromkeys(fill_in, "fill-in")
        around = fill_in[0] if fill_in else ()
        yield from edges_blocks(network, {**self.moral.edges, **added}, "the triangulated graph", around)
        rows = [
            [
                f"{tree.name(i)} = {set_text(network, clique)}",
                count_text(math.prod(max(network.sizes[v], 1) for v in clique)),
                "" if above is None else f"{tree.name(above)}, by {set_text(network, tree.separator(i))}",
                listing([network.names[v] for v in tree.tables[i]], 6),
            ]
            for i, (clique, above) in enumerate(zip(tree.cliques[:MOST_ROWS], tree.above, strict=False))
        ]
        yield Grid(["clique", "entries", "joins", "holds the tables of"], rows, total=len(tree.cliques))
        if len(drawn := tree.drawn()) < len(tree.cliques):
            yield Note(f"Only {len(drawn)} of the {len(tree.cliques):,} cliques are drawn.")


def _form_a_tree(cliques: Collection[frozenset[int]]) -> bool:
    """By Graham's reduction: take away a clique whose shared variables all lie in one other, and repeat."""
    left = list(cliques)
    while len(left) > 1:
        uses = Counter(chain(*left))
        for clique in left:
            shared = {v for v in clique if uses[v] > 1}
            if any(shared <= other for other in left if other is not clique):
                left.remove(clique)
                break
        else:
            return False
    return True


def junction_tree_of(network: BayesianNetwork, evidence: Evidence, engine: Engine) -> ShownJunctionTree:
    if evidence.do or evidence.jeffrey or evidence.soft_scopes or evidence.trials:
        hint = "give states and readings, as in `| A = a, not B`; `explain P(…)` works with any evidence"
        raise QuestionError("the junction tree's messages take only plain observations", hint=hint)
    if evidence:
        network.require_tables()
        engine.require_possible(evidence)
    ordering = least_fill([max(size, 2) for size in network.sizes], list(map(network.family, network.order)))
    if not ordering.complete:
        hint = "`show moral graph` draws its first stage"
        raise LimitError("this junction tree has a clique too large for any machine to hold", hint=hint)
    root = clique_tree(ordering)
    if not root.members:  # unconnected parts, which an empty separator can join
        root, *others = root.children
        root.children += others
    cliques = top_down(root)
    above = {child: place for place, clique in enumerate(cliques) for child in clique.children}
    tree = CliqueTree(network, [clique.members for clique in cliques], list(map(above.get, cliques)))
    return ShownJunctionTree(tree, MoralGraph(network), ordering.order, evidence)

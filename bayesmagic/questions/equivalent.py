"""`equivalent A <- B -> C`: two graphs state the same independences exactly when they have the same edges
and the same v-structures (Verma and Pearl, 1990).
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice

from bayesmagic.common.names import name_text
from bayesmagic.common.wording import listing
from bayesmagic.language.syntax import Equivalent
from bayesmagic.model.graph import v_structures
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.questions.shared.context import Context
from bayesmagic.questions.shared.keys import TruthKey
from bayesmagic.questions.shared.result import Result
from bayesmagic.render.document import Beside, Block, Line, Note, Picture, strong
from bayesmagic.render.graph import MOST_WHOLE, graph_svg
from bayesmagic.render.page import Page

_MOST_DIFFERENCES = 8


def v_structure_text(network: BayesianNetwork, a: int, child: int, b: int) -> str:
    return "{} → {} ← {}".format(*(name_text(network.names[v]) for v in (a, child, b)))


def _differences(own: BayesianNetwork, other: BayesianNetwork) -> Iterator[str]:
    """The edges that differ or, if none does, the v-structures."""
    sides = (("the model", own, other), ("the graph asked about", other, own))
    same_edges = True
    for whose, first, second in sides:
        edges = set(map(frozenset, second.arcs))
        for a, b in first.arcs:
            if frozenset((a, b)) not in edges:
                same_edges = False
                yield f"Only {whose} joins {name_text(own.names[a])} and {name_text(own.names[b])}."
    if not same_edges:
        return
    for whose, first, second in sides:
        changed = [v for v, its in enumerate(first.parents) if not set(its).issubset(second.parents[v])]
        for a, child, b in v_structures(first.parents, changed):
            if a not in second.parents[child] or b not in second.parents[child]:
                yield f"Only {whose} has the v-structure {v_structure_text(own, a, child, b)}."


@dataclass(frozen=True, eq=False)
class Equivalence(Result):
    network: BayesianNetwork
    other: BayesianNetwork  # a bare graph on the same variables

    @cached_property
    def differences(self) -> list[str]:
        """One more than are shown, if there are that many."""
        return list(islice(_differences(self.network, self.other), _MOST_DIFFERENCES + 1))

    @property
    def truth(self) -> bool:
        return not self.differences

    def key(self) -> TruthKey:
        return TruthKey(
            self.truth, "Not right. Compare the edges without their arrows, and then the v-structures."
        )

    def page(self) -> Page:
        network, other = self.network, self.other
        claim = "the same" if self.truth else "different"
        blocks: list[Block] = [
            Line([strong("Yes" if self.truth else "No"), f": the two graphs state {claim} independences."])
        ]
        if self.truth:
            shared = [v_structure_text(network, *one) for one in islice(v_structures(network.parents), 5)]
            which = listing([*shared[:4], "others"] if len(shared) > 4 else shared, last=" and ")
            both = f"the same v-structures: {which}" if shared else "neither has a v-structure"
            blocks.append(Line(f"They have the same edges, and {both}."))
        blocks += map(Line, self.differences[:_MOST_DIFFERENCES])
        if len(self.differences) > _MOST_DIFFERENCES:
            blocks.append(Note("The list of differences is cut short."))
        if len(network.variables) <= MOST_WHOLE:
            own = Picture(lambda: graph_svg(network), "the model's graph")
            blocks.append(Beside([own, Picture(lambda: graph_svg(other), "the graph asked about")]))
            blocks.append(Note("The model's graph is drawn first."))
        if set(chain(*network.arcs)).difference(*other.arcs):
            blocks.append(
                Note("Write the whole graph, with ; between its parts: `equivalent A -> B; C -> B`.")
            )
        return Page(blocks)


def answer(statement: Equivalent, context: Context) -> Equivalence:
    network = context.network("equivalent")
    parents: list[dict[int, None]] = [{} for _ in network.variables]
    for tails, heads in statement.links:
        for head in heads:
            parents[context.variable(head)].update(dict.fromkeys(map(context.variable, tails)))
    return Equivalence(
        network, BayesianNetwork(variables=network.variables, parents=tuple(map(tuple, parents)))
    )

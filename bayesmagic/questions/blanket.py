"""`blanket X`: the Markov blanket, which is X's parents, its children, and its children's other parents."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING

from bayesmagic.common.wording import listing
from bayesmagic.language.syntax import Blanket
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.questions.shared.context import Context
from bayesmagic.questions.shared.decisions import with_no_forgetting_arcs
from bayesmagic.questions.shared.result import Result
from bayesmagic.questions.shared.set_keys import Sets, SetsKey, as_sets, set_text
from bayesmagic.render.document import Block, Heading, Line, Note, Picture, muted, strong
from bayesmagic.render.graph import MOST_WHOLE, graph_svg
from bayesmagic.render.page import Page

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class MarkovBlanket(Result):
    network: BayesianNetwork
    variable: int

    @cached_property
    def groups(self) -> tuple[tuple[int, ...], ...]:
        """The parents, the children, and the spouses that are neither."""
        network, v = self.network, self.variable
        parents, children = network.parents[v], network.children[v]
        spouses = {p for child in children for p in network.parents[child]} - {v, *parents, *children}
        return parents, children, tuple(sorted(spouses))

    @property
    def members(self) -> list[int]:
        return list(chain(*self.groups))

    def key(self) -> SetsKey:
        def advise(typed: Sets) -> str:
            if set(self.members).issuperset(chain(*typed)):
                return "Some are missing. Take the parents, the children, and the children's other parents."
            return "Not right. Take only the parents, the children, and the children's other parents."

        right = as_sets([self.members])
        return SetsKey(self.network, set_text(self.network, self.members), right.__eq__, advise=advise)

    def frame(self) -> pd.DataFrame:
        import pandas as pd

        roles = zip(("parent", "child", "spouse"), self.groups, strict=True)
        rows = [(self.network.names[v], role) for role, group in roles for v in group]
        return pd.DataFrame(rows, columns=["variable", "role"])

    def page(self) -> Page:
        name, members = self.network.names[self.variable], set_text(self.network, self.members, 30)
        verdict = Line([f"The Markov blanket of {name} is ", strong(members), "."])
        return Page([verdict, *(self._working() if self.members else self.summary())])

    def summary(self) -> list[Block]:
        """For `show X`."""
        name, members = self.network.names[self.variable], self.members
        if not members:
            return [Note(f"{name} has no arcs, so it is independent of everything else.")]
        if len(members) == 1:  # as for a classifier's feature; there is nothing to draw
            other = self.network.names[members[0]]
            return [
                Note(f"The Markov blanket of {name} is {other}: given that, nothing else bears on {name}.")
            ]
        return [Heading(f"The Markov blanket of {name}"), *self._working()]

    def _working(self) -> list[Block]:
        network, v = self.network, self.variable
        name, count = network.names[v], len(self.members) + 1
        blocks: list[Block] = [
            Line([muted(f"{label}: "), listing([network.names[other] for other in group], 30)])
            for label, group in zip(
                ("parents", "children", "its children's other parents"), self.groups, strict=True
            )
            if group
        ]
        # The smaller groups first, so that hundreds of parents do not crowd out the children.
        drawn = sorted([v, *chain(*sorted(self.groups, key=len))][:MOST_WHOLE])
        alt = f"{name} and its Markov blanket, drawn"
        blocks.append(Picture(lambda: graph_svg(network, path=[v], only=drawn), alt))
        if len(drawn) < count:
            blocks.append(Note(f"Only {len(drawn)} of these {count:,} variables are drawn."))
        return [*blocks, Note(f"Given these, {name} is independent of every other variable.")]


def answer(statement: Blanket, context: Context) -> MarkovBlanket:
    return MarkovBlanket(
        with_no_forgetting_arcs(context.network("blanket")), context.variable(statement.name)
    )

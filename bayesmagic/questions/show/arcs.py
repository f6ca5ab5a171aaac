"""`show arcs`: each arc of a network and, after `learn structure with … resamples`, its support."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from bayesmagic.model.network import BayesianNetwork
from bayesmagic.model.provenance import SearchTrace
from bayesmagic.questions.shared.result import Result
from bayesmagic.render.document import Bar, Block, Cell, Grid, Line, Note, muted
from bayesmagic.render.page import Page

if TYPE_CHECKING:
    import pandas as pd

_MOST_ROWS = 200
_LEAST_SUPPORT = 0.2  # for an arc that the graph lacks to be worth a row
_MEANING = (
    "Support is the share of {:,} resamples whose graph joins the two. Direction is the share of those "
    "that point this way: 50% means that the data cannot tell."
)


class ListedArc(NamedTuple):
    parent: str
    child: str
    origin: str  # "learned", "written" or "not in the graph"
    support: float | None = None
    direction: float | None = None


@dataclass(frozen=True, eq=False)
class ShownArcs(Result):
    network: BayesianNetwork

    def arcs(self) -> list[ListedArc]:
        """The graph's arcs, the best supported first; then those that only resamples have."""
        network, names = self.network, self.network.names
        search = network.search or SearchTrace("bic", 0, (), ())
        support = {frozenset((arc.parent, arc.child)): arc for arc in search.support}
        learned, listed = set(search.arcs), []
        for parent, child in network.arcs:
            row = ListedArc(
                names[parent], names[child], "learned" if (parent, child) in learned else "written"
            )
            if arc := support.pop(frozenset((parent, child)), None):
                direction = arc.direction if arc.parent == parent else 1 - arc.direction
                row = row._replace(support=arc.support, direction=direction)
            elif search.resamples and (parent, child) in learned:
                row = row._replace(support=0.0)
            listed.append(row)
        listed.sort(key=lambda row: 1 if row.support is None else -row.support)
        return listed + [
            ListedArc(names[arc.parent], names[arc.child], "not in the graph", arc.support, arc.direction)
            for arc in support.values()
        ]

    def frame(self) -> pd.DataFrame:
        import pandas as pd

        frame = pd.DataFrame(self.arcs(), columns=list(ListedArc._fields))
        return frame.astype({"support": "Float64", "direction": "Float64"})

    def page(self) -> Page:
        arcs, search = self.arcs(), self.network.search
        if not arcs:
            return Page([Line("This network has no arcs.")])
        if search and search.resamples:
            return Page(_support_blocks(arcs, search.resamples))
        rows: list[list[Cell]] = [[f"{arc.parent} → {arc.child}", muted(arc.origin)] for arc in arcs]
        blocks: list[Block] = [Grid(["arc", ""], rows, most=_MOST_ROWS)]
        if search:
            blocks.append(Note("`learn structure with 200 resamples` shows how sure each arc is."))
        return Page(blocks)


def _support_blocks(arcs: list[ListedArc], resamples: int) -> list[Block]:
    shown = [arc for arc in arcs if arc.origin != "not in the graph" or (arc.support or 0) >= _LEAST_SUPPORT]
    rows: list[list[Cell]] = [
        [
            f"{arc.parent} → {arc.child}",
            "" if arc.support is None else f"{arc.support:.0%}",
            "" if arc.support is None else Bar(arc.support),
            "" if arc.direction is None else f"{arc.direction:.0%}",
            muted("" if arc.origin == "learned" else arc.origin),
        ]
        for arc in shown
    ]
    note = _MEANING.format(resamples)
    if len(shown) < len(arcs):
        note += f" Other pairs have less than {_LEAST_SUPPORT:.0%} support."
    return [Grid(["arc", "support", "", "direction", ""], rows, most=_MOST_ROWS), Note(note)]

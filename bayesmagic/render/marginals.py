"""A network's graph, with each variable's posterior beside its prior; or with its table, or its name."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, TypeAlias

from bayesmagic.common.wording import listing
from bayesmagic.errors import LimitError
from bayesmagic.inference import Engine, Posteriors
from bayesmagic.model.diagram import with_utility_nodes
from bayesmagic.model.evidence import Evidence
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.render.cpds import view_of
from bayesmagic.render.distributions import given_line, marginals_grid
from bayesmagic.render.document import Block, Details, Grid, Line, Note, Picture
from bayesmagic.render.graph import boxes_svg, node_boxes, part_to_draw
from bayesmagic.render.labels import names_of
from bayesmagic.render.table_boxes import TableBox
from bayesmagic.render.text import page_text, plain
from bayesmagic.render.utilities import utility_grid, utility_grids

if TYPE_CHECKING:
    import pandas as pd

BoxContents: TypeAlias = Literal["names", "tables", "beliefs"]

_MOST_COST = 4e8  # of marginals that were not asked for: about two seconds
_MOST_DRAWN = 250  # variables; a larger graph is only ever drawn to a file
_MOST_ROWS = 32  # of a table in a box
_TOO_SLOW = (
    "Working out these probabilities would be slow or past the memory limit, so none is drawn. "
    "Ask one `P(…)` at a time, or use `approximate`."
)


@dataclass(frozen=True, eq=False)
class MarginalsOnGraph:
    """Only a part of a large network is drawn, so marginals are worked out as they are needed."""

    engine: Engine
    evidence: Evidence
    insist: bool = False  # work them out however long they take, or refuse at the limit
    log_evidence: float | None = None
    contents: BoxContents = "beliefs"
    diagram: BayesianNetwork | None = None  # to draw, if the engine's network follows its policies

    @property
    def network(self) -> BayesianNetwork:
        assert isinstance(self.engine.model, BayesianNetwork)
        return self.diagram or self.engine.model

    @property
    def has_beliefs(self) -> bool:
        return self.contents == "beliefs" and not self.network.bare and not self.network.is_undecided

    def blocks(self, offer_whole: bool = False) -> list[Block]:
        """The picture, of a part if the network is large, and what needs saying about it."""
        network, evidence = self.network, self.evidence
        count = len(network.variables)
        part = part_to_draw(network, sorted(evidence.mentioned))
        whole = offer_whole and count <= _MOST_DRAWN
        needed = None if whole else part
        posteriors, priors = self._marginals(evidence, needed, self.insist), None
        if posteriors is not None and evidence:
            priors = self._marginals(Evidence(), needed, insist=False)

        def picture(only: Sequence[int] | None) -> Picture:
            drawn = only or range(count)
            tables = []
            if self.contents == "tables":
                tables = [*map(self._table, drawn), *utility_grids(network, _MOST_ROWS)]
            return Picture(
                lambda: self._svg(posteriors, priors, only),
                f"the graph of {listing([network.names[v] for v in drawn])}",
                page_text([*_graph_blocks(network, posteriors, priors, drawn), *tables]),
            )

        blocks: list[Block] = [given_line(network, evidence, self.log_evidence)] if evidence else []
        blocks.append(picture(part))
        if priors is not None:
            blocks.append(Note("The ticks mark the priors."))
        if posteriors is not None and posteriors.unsettled:
            blocks.append(Note(unsettled_text(network, posteriors)))
        if part:
            shown = f"{len(part)} of {count:,} variables are shown"
            blocks.append(Note(f'{shown}; `save "graph.svg"` draws them all.'))
            if whole:
                blocks.append(Details(f"All {count} variables", [picture(None)]))
        if posteriors is None and self.has_beliefs:
            blocks.append(Note(_TOO_SLOW))
        return blocks

    def whole_svg(self) -> str:
        return self._svg(self._marginals(self.evidence, None, self.insist), None, None)

    def _svg(
        self, posteriors: Posteriors | None, priors: Posteriors | None, only: Sequence[int] | None
    ) -> str:
        network = self.network
        graph = with_utility_nodes(network)
        if only is not None:
            utilities = range(len(network.names), len(graph.names))
            only = [*only, *(u for u in utilities if set(graph.parents[u]) <= set(only))]
        boxes = node_boxes(graph, only, bars=posteriors is not None)
        if self.contents == "tables":
            boxes |= {
                v: TableBox.holding(box, self._table(v), plain(view_of(network, v).title))
                for v, box in boxes.items()
                if v < len(network.names)
            }
            for v, utility in enumerate(network.utilities, len(network.names)):
                if v in boxes:
                    grid = utility_grid(network, utility, _MOST_ROWS)
                    boxes[v] = TableBox.holding(boxes[v], grid, plain(grid.title))
        return boxes_svg(graph, boxes, posteriors, priors, self.evidence, undirected=network.undirected)

    def _table(self, v: int) -> Grid:
        return view_of(self.network, v).grid(_MOST_ROWS)

    def frame(self) -> pd.DataFrame:
        """The marginals, with NaN for what the data does not settle; or, with no beliefs drawn, the arcs."""
        import pandas as pd

        network = self.network
        if not self.has_beliefs:
            arcs = [(network.names[a], network.names[b]) for a, b in network.arcs]
            return pd.DataFrame(arcs, columns=["parent", "child"])
        columns = {"probability": self.engine.settled_marginals(self.evidence).flat}
        if self.evidence:
            with suppress(LimitError):  # evidence can bring a network within the limit
                columns["prior"] = self.engine.marginals().flat
        pairs = [(variable.name, state) for variable in network.variables for state in variable.states]
        return pd.DataFrame(columns, pd.MultiIndex.from_tuples(pairs, names=["variable", "state"]))

    def _marginals(self, evidence: Evidence, only: Sequence[int] | None, insist: bool) -> Posteriors | None:
        """Of `only`, or of every variable. None if no beliefs are drawn, or if they would cost too much."""
        engine = self.engine
        if not self.has_beliefs or not (insist or engine.cost(evidence, only) <= _MOST_COST):
            return None
        try:
            return engine.settled_marginals(evidence, only)
        except LimitError:
            if insist:
                raise
            return None


def graph_under(engine: Engine, evidence: Evidence, insist: bool = False) -> MarginalsOnGraph:
    """For a network's engine. Impossible evidence is refused here, before anything is drawn."""
    checked = insist or (evidence and engine.cost(evidence, ()) <= _MOST_COST)
    return MarginalsOnGraph(engine, evidence, insist, engine.require_possible(evidence) if checked else None)


def unsettled_text(network: BayesianNetwork, posteriors: Posteriors) -> str:
    """Which variables have no figure, and why the first has none. Backticks mark what to type."""
    unsettled = posteriors.unsettled
    refusal = unsettled[min(unsettled, key=lambda v: v in network.hidden)]
    names = names_of(network, list(unsettled))
    return f"No figure for {names}, as {refusal.message}. To get one, {refusal.hint}."


def _graph_blocks(
    network: BayesianNetwork,
    posteriors: Posteriors | None,
    priors: Posteriors | None,
    drawn: Sequence[int],
) -> list[Block]:
    """The arcs as they are typed, then the marginals."""
    blocks: list[Block] = [
        Line(f"{listing([network.names[p] for p in network.parents[v]])} -> {network.names[v]}")
        for v in drawn
        if network.parents[v]
    ]
    if posteriors is None or not network.discrete:
        blocks += [Line(network.names[v]) for v in drawn if not (network.parents[v] or network.children[v])]
    else:
        marginals = [
            (network.variables[v], posteriors[v], None if priors is None else priors[v])
            for v in drawn
            if network.variables[v].discrete and v not in posteriors.unsettled
        ]
        blocks.append(marginals_grid(marginals))
    return blocks

"""Boxes of bars that can be clicked: what the live network and the live joint table share."""

from __future__ import annotations

from typing import TYPE_CHECKING

from traitlets import Dict, List

from bayesmagic.common.names import name_text
from bayesmagic.common.numbers import number
from bayesmagic.errors import LimitError
from bayesmagic.inference import query
from bayesmagic.model.evidence import Evidence, evidence_text
from bayesmagic.model.network import BayesianNetwork, CoreModel
from bayesmagic.notebook.controls import control, control_value
from bayesmagic.notebook.whatif import WhatIf, without
from bayesmagic.notebook.widget import Json, script
from bayesmagic.render import graph
from bayesmagic.render.boxes import NodeBox, evidence_tag
from bayesmagic.render.document import Page
from bayesmagic.render.model import report_blocks

if TYPE_CHECKING:
    from bayesmagic.inference import Posteriors

# In numbers touched, of which a second does about 2e8.
_PER_SECOND = 2e8
_MOST_UNASKED = 3e8
_MOST_EXTRA = 2e6  # spent on finding out which other states an observed variable could take
_MOST_DRAWN = 2000  # variables; a browser draws more than this too slowly


class LiveGraph(WhatIf):
    """`drawing` changes only with the part shown. A click changes `frame`, which holds the numbers."""

    _esm = script("controls.js", "stage.js", "panel.js", "graph.js")

    drawing = Dict().tag(sync=True)
    names: List[str] = List().tag(sync=True)  # to search, when the graph is large

    def _shape(self) -> BayesianNetwork:
        """The variables and arcs to draw."""
        raise NotImplementedError

    def _asked(self) -> CoreModel:
        """The model that beliefs come from."""
        return self._model

    def _start(self, introduce: bool) -> None:
        self._graph = self._shape()
        self._selected: int | None = None
        self._cost = 0.0  # of the beliefs last wanted
        self._last: tuple[CoreModel, Evidence, Posteriors] | None = None
        self._priors: Posteriors | None = None
        self._wanted = False
        if introduce and (blocks := report_blocks(self._model)):
            self.about = Page(blocks, framed=False).html()
        if len(self._graph.names) > graph.NEIGHBOURS:
            self.names = list(self._graph.names)
        given = self._given
        around = [*given.do, *given.observed, *given.leaf_values][:1]
        self._centre = around[0] if around else graph.hub(self._graph)
        self._draw(graph.opening(self._graph, [*around, *given.do, *given.observed][: graph.NEIGHBOURS]))

    def _draw(self, only: tuple[int, ...] | None) -> None:
        network = self._graph
        self._boxes = boxes = graph.node_boxes(network, only, bars=True)
        dashed = graph.undirected_arcs(network)
        self.drawing = {
            "svg": graph.boxes_svg(network, boxes, undirected=dashed),
            "boxes": {
                str(v): {
                    "name": box.variable.name,
                    "states": () if box.compact else box.variable.states,
                    "beyond": sum(u not in boxes for u in (*network.parents[v], *network.children[v])),
                }
                for v, box in boxes.items()
            },
            "centre": self._centre,
            "whole": only is None,
            "drawable": len(network.names) <= _MOST_DRAWN,
            "causal": isinstance(self._model, BayesianNetwork),
        }

    def _beliefs(self, given: Evidence) -> Posteriors | None:
        """None where they would keep the notebook waiting, and nobody has asked for that."""
        model = self._asked()
        if self._last and self._last[0] is model and self._last[1] == given:
            return self._last[2]
        self._cost = query.cost(model, given)
        if self._cost > _MOST_UNASKED and not self._wanted:
            return None
        beliefs = query.marginals(model, given)
        if model is self._model and not given:
            self._priors = beliefs
        elif self._priors is None and query.cost(self._model) <= max(self._cost, _MOST_UNASKED):
            self._priors = query.marginals(self._model)
        self._last = model, given, beliefs
        return beliefs

    def _frame(self, given: Evidence) -> Json:
        beliefs = self._beliefs(given)
        others = self._alternatives(given) if beliefs else {}
        nodes = {str(v): self._node(v, box, given, beliefs, others) for v, box in self._boxes.items()}
        return {
            "nodes": nodes,
            "weight": self._weight(given, beliefs.log_evidence) if beliefs else "",
            "paused": None if beliefs else self._pause(),
            "question": self._question(given),
            "panel": None if self._selected is None else self._panel(self._selected, given, beliefs),
        }

    def _alternatives(self, given: Evidence) -> dict[int, Posteriors]:
        """For each observed variable, the beliefs without it: they say which of its states are possible.

        Where that costs too much, a click on an impossible one is refused instead.
        """
        drawn = [v for v in given.observed if v in self._boxes]
        if len(drawn) > 12 or self._cost * len(drawn) > _MOST_EXTRA or given.jeffrey:
            return {}
        return {v: query.marginals(self._asked(), without(given, v)) for v in drawn}

    def _node(
        self, v: int, box: NodeBox, given: Evidence, beliefs: Posteriors | None, others: dict[int, Posteriors]
    ) -> list[object]:
        """The tag, chosen state and note; then `[state, belief, prior, text, impossible]` for each row."""
        chosen = given.do.get(v, given.observed.get(v))
        rows = []
        if box.variable.discrete:
            belief = beliefs[v] if beliefs else None
            possible = belief if chosen is None else others[v][v] if v in others else None
            for row in box.bars(belief, self._priors[v] if self._priors else None, chosen):
                shares = [None if share is None else round(share, 3) for share in (row.posterior, row.prior)]
                impossible = possible is not None and not possible[row.state]
                names = [box.variable.states[row.state], box.label(row.state)] if box.compact else []
                rows.append([row.state, *shares, row.text, impossible, *names])
        note = box.note(given.leaf_values.get(v)) if box.compact or not rows else ""
        return [evidence_tag(v, given), chosen, note, rows]

    def _pause(self) -> Json:
        if self._cost == float("inf"):
            text = "All the beliefs of this network at once are past the memory limit. Choose evidence here, "
            return {"text": text + "then ask the question below in a cell, with `approximate` if need be."}
        seconds = max(self._cost / _PER_SECOND, 2)
        return {
            "text": f"Beliefs take about {seconds:,.0f} s in this network, so they wait for you.",
            "offer": True,
        }

    def _question(self, given: Evidence) -> str:
        """About the variable last opened or, failing that, the best connected one that is still unknown."""
        network, variables = self._graph, self._model.variables
        text = evidence_text(given, variables)
        free = [v for v in self._boxes if variables[v].discrete and not evidence_tag(v, given)]
        if not free:
            seen = evidence_text(Evidence(given.observed), variables)
            done = evidence_text(Evidence(do=given.do), variables)
            return f"P({seen}{f' | {done}' * bool(done)})" if seen else ""
        v = max(free, key=lambda v: (v == self._selected, len(network.parents[v]) + len(network.children[v])))
        return f"P({name_text(variables[v].name)}{f' | {text}' * bool(text)})"

    def _panel(self, v: int, given: Evidence, beliefs: Posteriors | None) -> Json:
        """What opens under a variable's title."""
        variable = self._model.variables[v]
        panel: Json = {"v": v, "name": variable.name}
        if self._boxes[v].compact or not variable.discrete or not isinstance(self._model, BayesianNetwork):
            panel["control"] = control(self._model, v)
            panel["value"] = control_value(self._model, given, v)
            if beliefs and variable.discrete and panel["control"]["kind"] == "choice":
                panel["beliefs"] = [number(belief) for belief in beliefs[v].tolist()]
        return panel

    def _on_click(self, v: int, state: int, do: bool) -> None:
        """Decided here and not in the browser, whose picture may be a click behind."""
        held = self._given.do if do else self._given.observed
        self._on_set(v, None if held.get(v) == state else state, do)

    def _on_open(self, v: int | None) -> None:
        self._selected = v if v in self._boxes else None
        self._show(self._given)

    def _on_compute(self) -> None:
        self._wanted = True
        try:
            self._show(self._given)
        finally:
            self._wanted = False

    def _on_focus(self, v: int) -> None:
        self._centre = v
        only = (
            graph.opening(self._graph, [v]) if not self._graph.arcs else graph.neighbourhood(self._graph, [v])
        )
        self._draw(only)
        self._on_open(self._selected)

    def _on_whole(self) -> None:
        if len(self._graph.names) > _MOST_DRAWN:
            raise LimitError(
                f"{len(self._graph.names):,} variables are past the {_MOST_DRAWN:,} that can be drawn"
            )
        self._draw(None)
        self._show(self._given)

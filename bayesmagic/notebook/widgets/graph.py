"""Boxes of bars that can be clicked: what the live network and the live joint table share."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import ClassVar, NamedTuple

from traitlets import Dict, List

from bayesmagic.common.arrays import Floats
from bayesmagic.common.names import name_text
from bayesmagic.common.numbers import from_log, number
from bayesmagic.errors import LimitError
from bayesmagic.inference import Engine, Posteriors
from bayesmagic.model.evidence import Evidence
from bayesmagic.model.graph import reachable
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.model.notation import evidence_text
from bayesmagic.notebook.widgets.base import Actions, JsonObject, inner_html, script, sentence_html
from bayesmagic.notebook.widgets.controls import control, control_value, is_listed
from bayesmagic.notebook.widgets.whatif import WhatIfWidget, why_not_forced, without
from bayesmagic.render import graph
from bayesmagic.render.boxes import evidence_tag, fixed_state
from bayesmagic.render.distributions import evidence_measure
from bayesmagic.render.marginals import unsettled_text
from bayesmagic.render.math import Prob
from bayesmagic.render.model import report_blocks

# Costs, in the units of `Engine.cost`.
_COST_PER_SECOND = 2e8
_MOST_UNASKED = 3e8  # past this, posteriors wait for the Compute button
_MOST_FOR_RELEASED = 2e6

_MOST_RELEASED = 12  # observed variables
_MOST_DRAWN = 2000  # variables; a browser draws more than this too slowly


class _Propagation(NamedTuple):
    engine: Engine
    evidence: Evidence
    posteriors: Posteriors


class GraphWidget(WhatIfWidget):
    """`drawing` changes only with the part shown. A click changes `frame`, which holds the numbers."""

    _esm = script("controls.js", "stage.js", "panel.js", "nodes.js", "graph.js")
    _causal: ClassVar[bool]  # whether the model has arcs to cut and tables to open
    _has_decisions: ClassVar[bool] = False

    drawing = Dict().tag(sync=True)
    names: List[str] = List().tag(sync=True)  # to search, when the graph is large

    def _graph_to_draw(self) -> BayesianNetwork:
        raise NotImplementedError

    def _current_engine(self) -> Engine:
        """The one that posteriors come from. Priors always come from the model as it was given."""
        return self._engine

    def _actions(self) -> Actions:
        return {
            **super()._actions(),
            "click": self._on_click,
            "open": self._on_open,
            "compute": self._on_compute,
            "find": self._on_find,
            "focus": self._on_focus,
            "whole": self._on_whole,
        }

    def _start(self) -> None:
        self._graph = self._graph_to_draw()
        self._opened: int | None = None  # the variable whose panel is open
        self._subject: int | None = None  # the one last opened or searched for
        self._cost = 0.0  # of the posteriors last wanted
        self._ignoring_cost = False
        self._last: _Propagation | None = None
        self._priors: Posteriors | None = None
        if len(self._graph.names) > graph.NEIGHBOURS:
            self.names = list(self._graph.names)
        given = self._given
        fixed = [*given.do, *given.observed] or list(given.leaf_values)[:1]
        self._centre = fixed[0] if fixed else graph.central_variable(self._graph)
        self._draw(graph.part_to_draw(self._graph, fixed[: graph.NEIGHBOURS - 1]))

    def _introduction(self) -> str:
        blocks = report_blocks(self._model)
        return inner_html(blocks) if blocks else ""

    def _draw(self, only: tuple[int, ...] | None) -> None:
        """Send the boxes and arcs of these variables, or of all, with no numbers in them."""
        network = self._graph
        self._boxes = boxes = graph.node_boxes(network, only, bars=True)
        self.drawing = {
            "svg": graph.boxes_svg(network, boxes, undirected=network.undirected),
            "boxes": {
                str(v): {
                    "name": box.variable.name,
                    "states": () if box.compact else box.variable.states,
                    "measure": "expected value" if box.variable.role == "decision" else "probability",
                    "beyond": sum(u not in boxes for u in (*network.parents[v], *network.children[v])),
                }
                for v, box in boxes.items()
            },
            "centre": self._centre,
            "whole": only is None,
            "drawable": len(network.names) <= _MOST_DRAWN,
            "causal": self._causal,
            "decisions": self._has_decisions,
        }

    def _frame(self, given: Evidence) -> JsonObject:
        posteriors = self._posteriors(given)
        if_released = self._posteriors_if_released(given) if posteriors else {}
        return {
            "nodes": {str(v): self._node(v, given, posteriors, if_released) for v in self._boxes},
            "summary": self._evidence_probability(given, posteriors.log_evidence) if posteriors else "",
            "paused": self._why_unsettled(posteriors) if posteriors else self._why_paused(),
            "question": self._question(given),
            "panel": None if self._opened is None else self._panel(self._opened, given, posteriors),
        }

    def _posteriors(self, given: Evidence) -> Posteriors | None:
        """None where they would keep the notebook waiting, and nobody has asked for that."""
        engine = self._current_engine()
        if self._last and self._last.engine is engine and self._last.evidence == given:
            return self._last.posteriors
        self._cost = engine.cost(given)
        if self._must_wait():
            return None
        posteriors = engine.settled_marginals(given)
        if engine is self._engine and not given:
            self._priors = posteriors
        elif self._priors is None and self._engine.cost() <= max(self._cost, _MOST_UNASKED):
            self._priors = self._engine.marginals()
        self._last = _Propagation(engine, given, posteriors)
        return posteriors

    def _must_wait(self) -> bool:
        return self._cost > _MOST_UNASKED and not self._ignoring_cost

    def _posteriors_if_released(self, given: Evidence) -> dict[int, Floats | None]:
        """For each observed variable, P(it | the other evidence), which says what else it could be.

        Where that costs too much, a click on an impossible state is refused instead.
        """
        drawn = [v for v in given.observed if v in self._boxes]
        if len(drawn) > _MOST_RELEASED or self._cost * len(drawn) > _MOST_FOR_RELEASED:
            return {}
        if given.jeffrey:
            return {}
        return {v: self._current_engine().settled_marginals(without(given, v)).get(v) for v in drawn}

    def _node(
        self,
        v: int,
        given: Evidence,
        posteriors: Posteriors | None,
        if_released: Mapping[int, Floats | None],
    ) -> list[object]:
        """`[tag, fixed state, note, rows]`: lists and not dicts, since a frame can hold thousands.

        A row is `[state, posterior, prior, text, impossible]`. In a compact box, whose rows change their
        states, the state's name and its shortened label follow.
        """
        box, fixed = self._boxes[v], fixed_state(v, given)
        rows, posterior = [], None
        if box.has_bars:
            posterior = posteriors.get(v) if posteriors else None
            chances = posterior if fixed is None else if_released.get(v)
            if given.leaf_values:  # a long text or a far reading can make a chance too small for a float
                chances = None
            for bar in box.bars(posterior, self._priors[v] if self._priors else None, fixed):
                impossible = chances is not None and not chances[bar.state]
                row = [bar.state, _rounded(bar.posterior), _rounded(bar.prior), bar.text, impossible]
                if box.compact:
                    row += [box.variable.states[bar.state], bar.label]
                rows.append(row)
        note = box.note(given.leaf_values.get(v), posterior)
        return [evidence_tag(v, given), fixed, note, rows]

    def _evidence_probability(self, given: Evidence, log_evidence: float) -> str:
        """`P(evidence) = 0.2086`, where that is a probability or a density."""
        measure = evidence_measure(self._model, given)
        if measure is None or math.isnan(log_evidence):
            return ""
        function = "density" if measure == "density" else "P"
        argument = "evidence | do" if given.do else "evidence"
        return f"{function}({argument}) = {from_log(log_evidence)}"

    def _why_unsettled(self, posteriors: Posteriors) -> JsonObject | None:
        if not posteriors.unsettled:
            return None
        return {"text": sentence_html(unsettled_text(self._graph, posteriors))}

    def _why_paused(self) -> JsonObject:
        """With `offer`, the view shows the Compute button."""
        if self._cost == math.inf:
            text = (
                "All the beliefs of this network at once are past the memory limit. Choose evidence here, "
                "then ask the question below in a cell, with `approximate` if need be."
            )
            return {"text": sentence_html(text)}
        seconds = max(self._cost / _COST_PER_SECOND, 2)
        return {
            "text": f"Beliefs take about {seconds:,.0f} s in this network, so they wait for you.",
            "offer": True,
        }

    def _question(self, given: Evidence) -> str:
        """To copy: about the variable last looked at or, failing that, the best connected unknown one."""
        variables = self._model.variables
        # `P(…)` refuses a descendant of a repeated variable, since nothing says of which trial it is.
        children = self._graph.children
        refused = reachable(children, [v for trials in given.trials for v in children[trials.event.variable]])
        askable = (v for v in self._boxes if variables[v].discrete and v not in refused)
        unknown = [v for v in askable if not evidence_tag(v, given)]
        if unknown:
            v = max(unknown, key=lambda v: (v == self._subject, graph.degree(self._graph, v)))
            return Prob(name_text(variables[v].name), evidence_text(given, variables)).text
        # Nothing on show is unknown, so the figure left to ask for is P(evidence).
        seen = evidence_text(Evidence(given.observed, given.events, given.leaf_values), variables)
        rest = evidence_text(replace(given, observed={}, events=(), leaf_values={}), variables)
        return Prob(seen, rest).text if seen else ""

    def _panel(self, v: int, given: Evidence, posteriors: Posteriors | None) -> JsonObject:
        """What opens under a variable's name: here, a control for the evidence that its box cannot set."""
        variable = self._model.variables[v]
        panel: JsonObject = {"v": v, "name": variable.name}
        if self._boxes[v].compact or not variable.discrete or not self._causal:
            panel["control"] = control(self._graph, v)
            panel["value"] = control_value(self._model, given, v)
            if not variable.discrete:
                panel["unforced"] = why_not_forced(variable)
            if posteriors and is_listed(variable) and v not in posteriors.unsettled:
                panel["posteriors"] = [number(chance) for chance in posteriors[v].tolist()]
        return panel

    def _on_click(self, v: int, state: int, do: bool) -> None:
        """Whether it sets or releases is decided here, since the browser's picture may be a click behind."""
        held = self._given.do if do else self._given.observed
        self._on_set(v, None if held.get(v) == state else state, do)

    def _on_open(self, v: int | None) -> None:
        self._opened = v if v in self._boxes else None
        if self._opened is not None:
            self._subject = v
        self._show(self._given)

    def _on_compute(self) -> None:
        self._ignoring_cost = True
        try:
            self._show(self._given)
        finally:
            self._ignoring_cost = False

    def _on_find(self, v: int) -> None:
        """In a whole drawing, the browser has already moved to it."""
        if self.drawing["whole"]:
            self._subject = v
            self._show(self._given)
        else:
            self._on_focus(v)

    def _on_focus(self, v: int) -> None:
        network, self._centre, self._subject = self._graph, v, v
        self._draw(graph.neighbourhood(network, [v]) if network.arcs else graph.part_to_draw(network, [v]))
        if self._opened not in self._boxes:
            self._opened = None
        self._show(self._given)

    def _on_whole(self) -> None:
        count = len(self._graph.names)
        if count > _MOST_DRAWN:
            raise LimitError(f"{count:,} variables are past the {_MOST_DRAWN:,} that can be drawn")
        self._draw(None)
        self._show(self._given)


def _rounded(share: float | None) -> float | None:
    """A bar is under 1,000 pixels long."""
    return None if share is None else round(share, 3)

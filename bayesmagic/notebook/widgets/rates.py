"""The live view of unknown rates: a counter for each kind of trial, and the densities that they move."""

from __future__ import annotations

from dataclasses import replace

from traitlets import List

from bayesmagic.common.config import MAX_TRIALS
from bayesmagic.compiler.trials import check_trials
from bayesmagic.errors import QuestionError
from bayesmagic.model.evidence import Evidence, Trials, state_is
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.model.notation import event_text, evidence_text
from bayesmagic.notebook.widgets.base import Actions, JsonObject, inner_html, script
from bayesmagic.notebook.widgets.controls import control, control_value
from bayesmagic.notebook.widgets.whatif import WhatIfWidget
from bayesmagic.questions.whatif import static_view
from bayesmagic.render.cpds import tables_blocks
from bayesmagic.render.document import Details
from bayesmagic.render.model import report_blocks

_MOST_TABLES = 12


class RatesWidget(WhatIfWidget):
    """A rate's child with two states has a counter for each. Any other variable but a rate has a control."""

    _esm = script("controls.js", "rates.js")
    _model: BayesianNetwork

    counters: List[JsonObject] = List().tag(sync=True)
    controls: List[JsonObject] = List().tag(sync=True)

    def _start(self) -> None:
        model = self._model
        repeated = [v for rate in model.rates for v in model.children[rate] if model.sizes[v] == 2]
        self._counted = [
            state_is(v, state)
            for v in repeated
            for state in (model.variables[v].yes or 0, 1 - (model.variables[v].yes or 0))
        ]
        self._controlled = [v for v in range(len(model.variables)) if v not in (*repeated, *model.rates)]
        self.counters = [{"name": event_text(event, model.variables)} for event in self._counted]
        self.controls = [control(model, v) for v in self._controlled]

    def _introduction(self) -> str:
        return inner_html(
            [Details("Tables", tables_blocks(self._model, _MOST_TABLES)), *report_blocks(self._model)]
        )

    def _actions(self) -> Actions:
        return {**super()._actions(), "count": self._on_count, "step": self._on_step}

    def _chip_terms(self, given: Evidence) -> list[Evidence]:
        """A counter or a control already shows its own term."""

        def is_shown(term: Evidence) -> bool:
            if term.trials:
                return term.trials[0].event in self._counted
            return not term.ranges and any(v in self._controlled for v in (*term.observed, *term.leaf_values))

        return [term for term in given.terms() if not is_shown(term)]

    def _frame(self, given: Evidence) -> JsonObject:
        model = self._model
        check_trials(model, given)
        text = evidence_text(given, model.variables)
        return {
            "counts": [str(self._count(given, place)) for place in range(len(self._counted))],
            "values": {str(v): control_value(model, given, v) for v in self._controlled},
            "posterior": inner_html(static_view(self._engine, given).page().blocks),
            "question": f"whatif {text}" if text else "",
        }

    def _count(self, given: Evidence, counter: int) -> int:
        return sum(trials.count for trials in given.trials if trials.event == self._counted[counter])

    def _on_count(self, counter: int, value: str) -> None:
        text = value.strip() or "0"
        if not (text.isdecimal() and len(text) < 20 and int(text) <= MAX_TRIALS):
            raise QuestionError(f"a count of trials is a whole number from 0 to {MAX_TRIALS:,}")
        event = self._counted[counter]
        runs = [trials for trials in self._given.trials if trials.event != event]
        if int(text):
            runs.append(Trials(event, int(text), self._model.parents[event.variable]))
        # In the counters' order, and not the order of the clicks.
        runs.sort(
            key=lambda trials: self._counted.index(trials.event) if trials.event in self._counted else -1
        )
        self._set_evidence(replace(self._given, trials=tuple(runs)))

    def _on_step(self, counter: int, by: int) -> None:
        self._on_count(counter, str(max(self._count(self._given, counter) + by, 0)))

"""The live classifier: a control for each feature, the posterior and the working."""

from __future__ import annotations

import numpy as np
from traitlets import List

from bayesmagic.model.evidence import Evidence
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.model.notation import evidence_text
from bayesmagic.notebook.widgets.base import JsonObject, inner_html, script
from bayesmagic.notebook.widgets.controls import control, control_value
from bayesmagic.notebook.widgets.whatif import WhatIfWidget
from bayesmagic.questions.classify import Classification, classify
from bayesmagic.render.document import Bar, Grid, Row, muted
from bayesmagic.render.model import classifier_blocks

_MOST_BARS = 8


class ClassifierWidget(WhatIfWidget):
    _esm = script("controls.js", "classifier.js")
    _model: BayesianNetwork

    controls: List[JsonObject] = List().tag(sync=True)

    def _start(self) -> None:
        model = self._model
        self.controls = [control(model, v) for v in range(len(model.variables)) if v != model.target]

    def _introduction(self) -> str:
        return inner_html(classifier_blocks(self._model))

    def _chip_terms(self, given: Evidence) -> list[Evidence]:
        """A feature's control already shows its value."""
        return [term for term in given.terms() if not term.observed and (term.ranges or not term.leaf_values)]

    def _frame(self, given: Evidence) -> JsonObject:
        result = classify(self._engine, given)
        known = [*given.observed, *given.leaf_values]
        # In the form's order, and not the order of the clicks.
        terms = sorted(given.terms(), key=lambda term: min(term.mentioned, default=0))
        case = ", ".join(evidence_text(term, self._model.variables) for term in terms)
        return {
            "values": {str(v): control_value(self._model, given, v) for v in known},
            "posterior": inner_html([_posterior_grid(result)]),
            "working": inner_html(result.page().blocks),
            "question": f"classify {case}" if case else "",
        }


def _posterior_grid(result: Classification) -> Grid:
    """In the declared order while all fit, so that bars move and rows do not."""
    count = len(result.classes)
    shown = range(count) if count <= _MOST_BARS else result.ranking[:_MOST_BARS]
    posterior, prior, best = result.posterior, np.exp(result.prior.logs), result.best
    rows = [
        Row([result.classes[c], Bar(posterior[c], prior[c]), result.posterior_figure(c)], strong=c == best)
        for c in shown
    ]
    return Grid([], rows, title=muted("the posterior; the tick is the prior"), total=count)

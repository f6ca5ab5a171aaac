"""The live classifier: a control for each feature, the posterior and the working."""

from __future__ import annotations

import numpy as np
from traitlets import List

from bayesmagic.common.numbers import number
from bayesmagic.inference.query import engine_of
from bayesmagic.model.evidence import Evidence, evidence_text
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.notebook.controls import control, control_value
from bayesmagic.notebook.whatif import WhatIf
from bayesmagic.notebook.widget import Json, script
from bayesmagic.questions.classify import Classification, classify
from bayesmagic.render import classify as board
from bayesmagic.render.document import Bar, Grid, Page, Row, muted
from bayesmagic.render.model import tables_page

_MOST_BARS = 8


class LiveClassifier(WhatIf):
    _esm = script("controls.js", "classifier.js")
    _model: BayesianNetwork

    controls: List[Json] = List().tag(sync=True)

    def _start(self, introduce: bool) -> None:
        model = self._model
        self.controls = [control(model, v) for v in range(len(model.variables)) if v != model.target]
        if introduce:
            self.about = Page(tables_page(model).blocks, framed=False).html()

    def _frame(self, given: Evidence) -> Json:
        found = classify(engine_of(self._model), given)
        known = [*given.observed, *given.leaf_values]
        # In the form's order, and not the order of the clicks.
        terms = sorted(given.terms(), key=lambda term: min(term.mentioned, default=0))
        text = ", ".join(evidence_text(term, self._model.variables) for term in terms)
        return {
            # A feature's control already shows its value.
            "chips": [c for c in self._chips(given) if c["key"] not in self._model.spellings.exact],
            "values": {str(v): control_value(self._model, given, v) for v in known},
            "posterior": Page([_posterior(found)], framed=False).html(),
            "working": Page(board.page(found).blocks, framed=False).html(),
            "question": f"classify {text}" if text else "",
        }


def _posterior(found: Classification) -> Grid:
    """In the declared order while all fit, so that bars move and rows do not."""
    classes = range(len(found.classes))
    shown = classes if len(classes) <= _MOST_BARS else found.ranking[:_MOST_BARS]
    prior, best = np.exp(found.prior.logs), found.best
    rows = [
        Row(
            [found.classes[c], Bar(found.posterior[c], prior[c]), number(found.posterior[c])],
            strong=c == best,
        )
        for c in shown
    ]
    return Grid([], rows, title=muted("the posterior; the tick is the prior"), total=len(classes))

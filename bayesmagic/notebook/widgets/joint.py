"""The live joint table: click states, and the rows that match are marked and summed."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from bayesmagic.common.numbers import from_log, number, short
from bayesmagic.common.wording import counted
from bayesmagic.inference import Engine
from bayesmagic.model.evidence import Evidence
from bayesmagic.model.network import BayesianNetwork, JointDistribution, unlinked
from bayesmagic.notebook.widgets.base import JsonObject, inner_html
from bayesmagic.notebook.widgets.graph import GraphWidget
from bayesmagic.render.document import Bar, Grid, Row, muted
from bayesmagic.render.joint import JointColumns, matching_rows, rows_under
from bayesmagic.render.labels import state_names

_MOST_ROWS = 32  # a longer table shows just its likeliest matching rows
_SHOWN_OF_MANY = 12
_MOST_BEFORE_FIGURES = 30  # characters; the sum must be in sight in a narrow window


class JointWidget(GraphWidget):
    _model: JointDistribution
    _causal = False

    def _graph_to_draw(self) -> BayesianNetwork:
        return unlinked(self._model.variables)

    def _frame(self, given: Evidence) -> JsonObject:
        grid = _marked_table(self._engine, self._model, given)
        return {**super()._frame(given), "table": inner_html([grid])}


def _marked_table(engine: Engine, joint: JointDistribution, given: Evidence) -> Grid:
    """The table, and the sum of the rows that match."""
    columns = JointColumns.of(joint, given, _MOST_BEFORE_FIGURES)
    rows = rows_under(engine, given)
    hard = replace(given, likelihoods=(), jeffrey=None)
    matches = matching_rows(engine, joint.codes, hard)
    posteriors = rows.priors if rows.posteriors is None else rows.posteriors
    is_long = len(matches) > _MOST_ROWS
    shown, full_bar = np.arange(len(matches)), 1.0
    if is_long:
        shown = shown[matches][np.argsort(-posteriors[matches], kind="stable")[:_SHOWN_OF_MANY]]
        full_bar = float(posteriors[shown].max(initial=0)) or 1.0
    gap = ["…"] if len(columns.variables) < len(joint.variables) else []

    def cells(states: list[str], count: str, prior: str, posterior: str) -> list[str]:
        """A written table has no counts, and with no evidence there is no posterior."""
        counts = [count] if joint.written is None else []
        return columns.arranged(states, [*counts, prior, posterior] if given else [*counts, prior])

    body = []
    for i in shown:
        states = state_names(joint, columns.variables, joint.codes[columns.variables, i]) + gap
        posterior = number(posteriors[i]) if matches[i] else ""
        texts = cells(states, short(joint.weights[i]), number(rows.priors[i]), posterior)
        if matches[i]:
            bars = [] if columns.is_wide else [Bar(posteriors[i] / full_bar)]
            body.append(Row([*texts, *bars], marked=bool(hard)))
        else:
            body.append(Row([muted(text) for text in texts]))

    foot, blanks = [], [""] * (len(columns.variables) + len(gap) - 1)
    log_sum = engine.log_probability(hard)
    unseen = math.exp(log_sum) - rows.priors[matches].sum()  # what smoothing gives rows that are not stored
    if rows.rest and unseen > 1e-12:
        foot.append(
            Row(cells(["unseen", *blanks], "0", number(unseen), number(max(1 - posteriors.sum(), 0))))
        )
    count = short(joint.weights[matches].sum())
    foot.append(Row(cells(["sum", *blanks], count, from_log(log_sum), "1"), strong=True))

    names = [joint.names[v] for v in columns.variables]
    header = cells(names + gap, "count", "probability", "given the evidence")
    matching = int(matches.sum())
    title = f"{matching:,} of {counted(len(matches), 'row')} match" if hard else counted(matching, "row")
    if is_long:
        return Grid(header, body, foot, muted(f"{title}, likeliest first"), total=matching)
    return Grid(header, body, foot, muted(title))

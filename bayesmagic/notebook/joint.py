"""The live joint table: click states, and the rows that match are marked and summed."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from bayesmagic.common.numbers import from_log, number, short
from bayesmagic.common.wording import counted
from bayesmagic.inference import query
from bayesmagic.model.evidence import Evidence
from bayesmagic.model.network import BayesianNetwork, JointDistribution
from bayesmagic.notebook.graph import LiveGraph
from bayesmagic.notebook.widget import Json
from bayesmagic.questions.rows import fitting, rows_under
from bayesmagic.render.document import Bar, Cell, Grid, Page, Row, muted

_MOST_ROWS = 32  # a longer table shows just its likeliest matching rows
_SHOWN_OF_MANY = 12
_MOST_COLUMNS = 10


class LiveJoint(LiveGraph):
    _model: JointDistribution

    def _shape(self) -> BayesianNetwork:
        return BayesianNetwork(variables=self._model.variables, parents=((),) * len(self._model.variables))

    def _frame(self, given: Evidence) -> Json:
        return {**super()._frame(given), "table": Page([self._table(given)], framed=False).html()}

    def _table(self, given: Evidence) -> Grid:
        joint = self._model
        found = rows_under(query.engine_of(joint), given)
        hard = replace(given, likelihoods=(), jeffrey=None)
        matches = np.broadcast_to(fitting(hard, joint.codes.__getitem__), found.priors.shape)
        shares = found.priors if found.posteriors is None else found.posteriors
        shown = np.arange(len(matches))
        if len(shown) > _MOST_ROWS:
            shown = shown[matches][np.argsort(-shares[matches], kind="stable")[:_SHOWN_OF_MANY]]
        columns = list(self._boxes)[:_MOST_COLUMNS]
        gap = ["…"] * (len(columns) < len(joint.variables))
        has_counts = joint.written is None
        tallest = (float(shares[shown].max(initial=0)) if len(matches) > _MOST_ROWS else 0) or 1

        rows = []
        for i in shown:
            texts = [joint.variables[v].states[joint.codes[v, i]] for v in columns] + gap
            texts += [short(joint.weights[i])] * has_counts + [number(found.priors[i])]
            texts += [number(shares[i]) if matches[i] else ""] * bool(given)
            cells: list[Cell] = [*texts, Bar(shares[i] / tallest)] if matches[i] else [*map(muted, texts)]
            rows.append(Row(cells, marked=bool(hard and matches[i])))

        def total(label: str, count: str, share: str, posterior: str) -> list[str]:
            blank = [""] * (len(columns) + len(gap) - 1)
            return [label, *blank, *[count] * has_counts, share, *[posterior] * bool(given)]

        foot = []
        log_sum = query.log_probability(joint, hard)
        unseen = math.exp(log_sum) - found.priors[matches].sum()
        if found.rest and unseen > 1e-12:
            foot.append(Row(total("unseen", "0", number(unseen), number(max(1 - shares.sum(), 0)))))
        foot.append(
            Row(total("sum", short(joint.weights[matches].sum()), from_log(log_sum), "1"), strong=True)
        )
        header = [joint.names[v] for v in columns] + gap + ["count"] * has_counts + ["probability"]
        matching = int(matches.sum())
        title = f"{matching:,} of {counted(len(matches), 'row')} match" if hard else counted(matching, "row")
        return Grid(
            header + ["given the evidence"] * bool(given),
            rows,
            foot,
            muted(title + (", likeliest first" if len(matches) > _MOST_ROWS else "")),
            total=matching if len(matches) > _MOST_ROWS else None,
        )

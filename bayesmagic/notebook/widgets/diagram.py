"""The live influence diagram: each option shows its expected utility, and utilities have sliders."""

from __future__ import annotations

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import numpy as np

from bayesmagic.common.arrays import Floats
from bayesmagic.common.numbers import short, try_number, without_commas
from bayesmagic.errors import BayesError, LimitError, ModelError, QuestionError
from bayesmagic.inference import DecisionProblem, Posteriors
from bayesmagic.model.diagram import with_utility_nodes
from bayesmagic.model.evidence import Evidence
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.model.notation import evidence_text
from bayesmagic.model.utilities import LARGEST_UTILITY
from bayesmagic.notebook.widgets.base import Actions, JsonObject
from bayesmagic.notebook.widgets.controls import slider_scale
from bayesmagic.notebook.widgets.edits import Edits, RowAddress
from bayesmagic.notebook.widgets.network import NetworkWidget
from bayesmagic.notebook.widgets.panel import rows_and_pickers
from bayesmagic.notebook.widgets.whatif import without
from bayesmagic.questions.shared.decisions import Measure
from bayesmagic.questions.value import learnable
from bayesmagic.render.boxes import fixed_state
from bayesmagic.render.labels import names_of, state_names, states_text

_MOST_POLICY_ROWS = 32
_MOST_SLIDERS = 128  # in one row of a utility table
_MOST_SOLVED = 60  # options of later decisions, each of which takes a solution of its own
_BEST = "✓"


class DiagramWidget(NetworkWidget):
    """In the drawing the utilities follow the variables, so a position past those is a utility's."""

    _has_decisions = True

    def _graph_to_draw(self) -> BayesianNetwork:
        return with_utility_nodes(self._model)

    def _actions(self) -> Actions:
        return {**super()._actions(), "worth": self._on_worth}

    def _start(self) -> None:
        self._measure = Measure.of(self._model)
        self._shows_worth = False
        self._worth: Mapping[int, float] = {}  # the value of information, by variable
        self._problem: DecisionProblem | None = None  # None while the figures wait
        super()._start()

    def _posteriors(self, given: Evidence) -> Posteriors | None:
        """Under the policy that is best given the evidence."""
        problem, self._problem = DecisionProblem(self._edited_engine, given), None
        try:
            self._cost = problem.acting.cost(problem.evidence)
        except LimitError:
            self._cost = math.inf
        if self._must_wait():
            return None
        posteriors = problem.acting.marginals(problem.evidence)
        if self._priors is None and self._engine.cost() <= 2 * self._cost:
            self._priors = self._engine.marginals()
        drawn = {v: d for v, d in learnable(problem).items() if v in self._boxes} if self._shows_worth else {}
        self._problem, self._worth = problem, problem.information_values(drawn)
        return posteriors

    def _posteriors_if_released(self, given: Evidence) -> dict[int, Floats | None]:
        return {}

    def _frame(self, given: Evidence) -> JsonObject:
        frame = {**super()._frame(given), "worth": self._shows_worth}
        if self._problem:
            frame["summary"] = f"E[{self._measure.name}] = {short(self._measure.mean(self._problem))}"
        return frame

    def _node(
        self,
        v: int,
        given: Evidence,
        posteriors: Posteriors | None,
        if_released: Mapping[int, Floats | None],
    ) -> list[object]:
        """As for any box, and then the words for its corner."""
        problem, count = self._problem, len(self._model.variables)
        if v >= count:
            sign = "−" if self._model.utilities[v - count].is_loss and self._measure.name != "loss" else ""
            return ["", None, "", [], sign + short(problem.table_mean(v - count)) if problem else ""]
        tag, fixed, note, rows = super()._node(v, given, posteriors, if_released)
        corner = f"worth {short(self._worth[v], 3)}" if problem and v in self._worth else ""
        if v in self._model.decisions:
            assert isinstance(rows, list)
            utilities, best = self._options(v, given) if problem else ({}, [])
            for row in rows:
                option = row[0]
                figure = short(self._measure.reported(utilities[option])) if option in utilities else ""
                row[3] = f"{_BEST} {figure}".strip() if option in best else figure
                row[4] = False  # an option that the policy never takes can still be chosen
            corner = "depends" if problem and not best else ""
            if tag == "observed":
                corner = "chosen"
        return [tag, fixed, note, rows, corner]

    def _options(self, d: int, given: Evidence) -> tuple[dict[int, float], list[int]]:
        """Each option's expected utility, and the best ones. Some may have no figure."""
        problem = self._problem
        assert problem is not None
        if fixed_state(d, given) is not None:
            try:
                problem = DecisionProblem(problem.engine, without(given, d))
            except QuestionError:  # something seen follows from this choice
                return {problem.made.do[d]: problem.strategy.utility}, []
        later = sum(self._model.sizes[other] for other in problem.open[1:] if other in self._boxes)
        with suppress(LimitError):
            best = problem.best_options(d)
            is_quick = d == problem.open[0] or later <= _MOST_SOLVED
            return dict(enumerate(problem.option_utilities(d).tolist() if is_quick else ())), best
        return {}, []

    def _question(self, given: Evidence) -> str:
        is_open = any(fixed_state(d, given) is None for d in self._model.decisions)
        evidence = f" | {evidence_text(given, self._model.variables)}" if given else ""
        return f"decide{evidence}" if is_open else f"E[{self._measure.name}{evidence}]"

    def _panel(self, v: int, given: Evidence, posteriors: Posteriors | None) -> JsonObject:
        if v >= len(self._model.variables):
            return self._utility_panel(v)
        panel = super()._panel(v, given, posteriors)
        if v in self._model.decisions:
            panel |= {"title": f"decision {self._model.names[v]}", **self._policy_rows(v)}
        return panel

    def _policy_rows(self, d: int) -> JsonObject:
        problem, diagram = self._problem, self._model
        if problem is None or d not in problem.open:
            return {"rows": [], "note": ""}
        policy, possible = problem.strategy.policies[d], problem.possible_rows(d)
        rows = []
        for flat in np.flatnonzero(possible)[:_MOST_POLICY_ROWS]:
            row = tuple(map(int, np.unravel_index(flat, possible.shape)))
            best = " or ".join(
                diagram.variables[d].states[option] for option in np.flatnonzero(policy.best[row])
            )
            case = states_text(diagram, policy.given, row)
            rows.append({"row": [*row, best], "given": case or "The best option", "formula": best})
        more = int(possible.sum()) - len(rows)
        note = f"The best policy, by {names_of(diagram, policy.given)}" if policy.given else ""
        return {"rows": rows, "more": f"and {more:,} more rows" if more else note}

    def _utility_panel(self, v: int) -> JsonObject:
        diagram, position = self._edits.network, v - len(self._model.variables)
        utility, first = diagram.utilities[position], self._model.utilities[position].values
        *others, last = utility.parents
        picked = self._picked_rows.setdefault(v, (0,) * len(others))
        shown, pickers = rows_and_pickers(diagram, others, picked, entries_per_row=diagram.sizes[last])
        room = float(np.ptp(first)) or abs(float(first.max())) or 1.0
        scale = slider_scale(float(first.min()) - room / 2, float(first.max()) + room / 2)
        limits = {"min": scale["low"], "max": scale["high"], "step": scale["step"]}
        rows = []
        for row in shown:
            sliders = [
                {
                    "state": state,
                    "name": state_names(diagram, [last], [state])[0],
                    "label": utility.entry_text(diagram.variables, (*row, state)),
                    "value": value,
                    "text": short(value, 12).replace(",", ""),
                    "range": limits,
                    "typed": False,
                }
                for state, value in islice(enumerate(utility.values[row].tolist()), _MOST_SLIDERS)
            ]
            edited = bool((utility.values[row] != first[row]).any())
            given = states_text(diagram, others, row)
            rows.append({"table": 0, "row": row, "given": given, "edited": edited, "sliders": sliders})
        title = utility.head(", ".join(diagram.names[p] for p in utility.parents))
        return {"v": v, "name": self._graph.names[v], "title": title, "rows": rows, "pickers": pickers}

    def _with_entry(self, edits: Edits, address: RowAddress, state: int, text: str, typed: bool) -> Edits:
        position = address.variable - len(self._model.variables)
        if position < 0:
            return super()._with_entry(edits, address, state, text, typed)
        is_ambiguous = "," in text and len(text.strip().rpartition(",")[2]) == 3  # 1,200 is 1200 or 1.2
        number = None if is_ambiguous else try_number(without_commas(text))
        if number is None or abs(number.value) > LARGEST_UTILITY:
            raise ModelError(f"{text} is not a utility", hint="type a number, such as 1000, -2.5 or 1/3")
        changed = edits.network.utilities[position].with_entry((*address.row, state), float(number.value))
        return replace(edits, utilities={**edits.utilities, position: changed})

    def _on_worth(self) -> None:
        self._shows_worth = not self._shows_worth
        try:
            self._show(self._given)
        except BayesError:
            self._shows_worth = False
            raise

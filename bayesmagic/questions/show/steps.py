"""`show steps`: how the model was learned, by a search for arcs, by EM, or by both."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from bayesmagic.errors import QuestionError
from bayesmagic.model.network import BayesianNetwork, CoreModel
from bayesmagic.model.provenance import FitHistory
from bayesmagic.questions.shared.result import Result
from bayesmagic.questions.shared.steps import Walkthrough
from bayesmagic.questions.show.em import fit_walkthrough
from bayesmagic.questions.show.search import scores_after, search_walkthrough
from bayesmagic.render.page import Page

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class ShownSteps(Result):
    network: BayesianNetwork
    history: FitHistory

    @cached_property
    def walkthrough(self) -> Walkthrough:
        if self.history.tables:
            return fit_walkthrough(self.network, self.history.tables)
        assert self.history.structure
        return search_walkthrough(self.network, self.history.structure)

    def page(self) -> Page:
        return Page(self.walkthrough.blocks())

    def frame(self) -> pd.DataFrame:
        import pandas as pd

        if fit := self.history.tables:
            return pd.DataFrame({"log-likelihood": fit.log_likelihoods}).rename_axis("step")
        search, names = self.history.structure, self.network.names
        assert search
        rows = [
            (move.action, names[move.parent], names[move.child], move.gain, score)
            for move, score in zip(search.moves, scores_after(search)[1:], strict=True)
        ]
        steps = pd.RangeIndex(1, len(rows) + 1, name="step")
        return pd.DataFrame(rows, steps, ["move", "parent", "child", "gain", "score"])


def shown_steps(model: CoreModel) -> ShownSteps:
    if model.learned is None:
        hint = "`explain P(…) eliminating A, B` and `explain approximate P(…)` show the steps of a question"
        raise QuestionError("this model was not learned from data, so it took no steps", hint=hint)
    history = model.learned.history
    if not (isinstance(model, BayesianNetwork) and history and (history.tables or history.structure)):
        hint = "EM runs where a variable is hidden or has gaps, and a search after `learn structure`"
        raise QuestionError("counting was enough to learn this model, so it took no steps", hint=hint)
    if not history.tables and history.structure and history.structure.arcs and not history.structure.moves:
        raise QuestionError("this model has not kept the moves of its search", hint="learn it again")
    return ShownSteps(model, history)

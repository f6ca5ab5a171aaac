"""`sensitivity E[utility]`: how fast the expected utility moves with each probability and each utility.

A small change leaves the best policy as it is, so the slopes are those of the network that follows it. There
a utility u is the probability (u − least) / (greatest − least) of one more variable (Cooper, 1988).
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from bayesmagic.common.arrays import Floats
from bayesmagic.common.numbers import short
from bayesmagic.errors import QuestionError
from bayesmagic.inference import DecisionProblem, Engine
from bayesmagic.language import syntax as s
from bayesmagic.model.cpd.tabular import TabularCPD
from bayesmagic.model.evidence import state_is
from bayesmagic.model.utilities import Utility
from bayesmagic.model.variables import Variable
from bayesmagic.questions.sensitivity import Tornado, tornado
from bayesmagic.questions.shared.context import Context
from bayesmagic.questions.shared.decisions import diagram_context, measure_in, problem_under
from bayesmagic.questions.shared.result import Result
from bayesmagic.questions.shared.sensitivity_function import Parameter
from bayesmagic.render.document import Grid, Note
from bayesmagic.render.page import Page

if TYPE_CHECKING:
    import pandas as pd

_MOST_ENTRIES = 10


@dataclass(frozen=True, eq=False)
class UtilityTornado(Result):
    problem: DecisionProblem
    probabilities: Tornado
    slopes: Sequence[Floats]  # shaped as each utility table

    def _entries(self, most: int | None) -> list[tuple[str, str, float, float]]:
        """The steepest first."""
        variables, rows = self.problem.diagram.variables, []
        for utility, slopes in zip(self.problem.diagram.utilities, self.slopes, strict=True):
            for flat in np.argsort(-np.abs(slopes).round(12), axis=None, kind="stable")[:most]:
                index = tuple(map(int, np.unravel_index(flat, slopes.shape)))
                figures = float(utility.values[index]), float(slopes[index])
                rows.append((utility.entry_text(variables, index), utility.title(variables), *figures))
        return sorted(rows, key=lambda row: -round(abs(row[-1]), 12))[:most]

    def frame(self) -> pd.DataFrame:
        import pandas as pd

        utilities = pd.DataFrame(self._entries(None), columns=["entry", "variable", "value", "slope"])
        return pd.concat(
            [its for its in (self.probabilities.frame(), utilities.set_index("entry")) if len(its)]
        )

    def page(self) -> Page:
        rows = [
            [text, short(value), short(slope)]
            for text, _, value, slope in self._entries(_MOST_ENTRIES)
            if slope
        ]
        note = Note(
            "A utility's slope is the probability of its outcome under the best policy. "
            "`solve ENTRY for decide` finds where the best choice changes."
        )
        return Page([*self.probabilities.page().blocks, Grid(["this entry", "is", "slope"], rows), note])


def answer(statement: s.UtilitySensitivity, context: Context) -> UtilityTornado:
    question = statement.question
    measure = measure_in(question, context.model)
    if measure is None or measure.table is not None:
        raise QuestionError("`sensitivity` takes a P(…), E[utility] or E[loss]", question.span)
    problem = problem_under(question.given, diagram_context(context, "sensitivity"))
    diagram, sign = problem.diagram, measure.reported(1.0)
    gradients = {
        v: [np.zeros(its.values.shape) for its in diagram.table(v).parameters] for v in diagram.discrete
    }
    slopes = []
    for utility in diagram.utilities:
        for v, its in _gradients(problem, utility).items():
            for total, gradient in zip(gradients.get(v, ()), its, strict=False):
                total += sign * gradient
        chances = problem.acting.posterior(utility.parents, problem.evidence)
        slopes.append(chances * (-sign if utility.is_loss else sign))

    def answers(parameter: Parameter, values: list[float]) -> list[float]:
        engines = (problem.engine.with_cpds({parameter.variable: parameter.cpd_at(x)}) for x in values)
        return [measure.mean(DecisionProblem(engine, problem.given)) for engine in engines]

    size = sum(float(np.abs(utility.values).max()) for utility in diagram.utilities)
    asked = measure.phrase(diagram, problem.given)
    return UtilityTornado(
        problem, tornado(diagram, asked, measure.mean(problem), gradients, answers, size), slopes
    )


def _gradients(problem: DecisionProblem, utility: Utility) -> dict[int, list[Floats]]:
    """Of one table's expected gain, by every parameter of every CPD."""
    network, gains = problem.strategy.network, utility.gains
    spread = float(np.ptp(gains)) or 1.0
    share = (gains - gains.min()) / spread
    with_prize = replace(
        network,
        variables=(*network.variables, Variable("prize", ("yes", "no"))),
        parents=(*network.parents, utility.parents),
        cpds=(*network.cpds, TabularCPD(np.stack([share, 1 - share], axis=-1))),
    )
    _, gradients = Engine(with_prize).gradients(state_is(len(network.variables), 0), problem.made)
    return {v: [spread * gradient for gradient in its] for v, its in gradients.items()}

"""`whatif`: where the live view starts, and what stands in for it with no kernel."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, TypeAlias

from bayesmagic.errors import QuestionError
from bayesmagic.inference import DecisionProblem, Engine, no_one_joint
from bayesmagic.language.syntax import WhatIf
from bayesmagic.model.evidence import Evidence
from bayesmagic.model.network import CoreModel, JointDistribution
from bayesmagic.questions.classify import classify
from bayesmagic.questions.decide import Choice
from bayesmagic.questions.probability.rates import posterior_under
from bayesmagic.questions.shared.context import Context
from bayesmagic.questions.shared.query import Given
from bayesmagic.questions.shared.result import Result
from bayesmagic.questions.shared.views import ShownGraph, ShownRows
from bayesmagic.render.document import Note
from bayesmagic.render.joint import rows_under
from bayesmagic.render.labels import names_of
from bayesmagic.render.marginals import MarginalsOnGraph, graph_under
from bayesmagic.render.page import Page

if TYPE_CHECKING:
    import pandas as pd


ViewKind: TypeAlias = Literal["network", "diagram", "classifier", "joint", "rates"]


_MOST_DRAWN = 4  # rates, in one view


@dataclass(frozen=True, eq=False)
class WhatIfStart(Result):
    engine: Engine
    evidence: Evidence
    static: Result

    def page(self) -> Page:
        return self.static.page()

    def frame(self) -> pd.DataFrame:
        return self.static.frame()


@dataclass(frozen=True, eq=False)
class ShownDiagram(Result):
    """The beliefs and the choices of someone who knows the evidence."""

    problem: DecisionProblem

    @property
    def graph(self) -> MarginalsOnGraph:
        return MarginalsOnGraph(self.problem.acting, self.problem.evidence, diagram=self.problem.diagram)

    def page(self) -> Page:
        return Page([*self.graph.blocks(), *Choice(self.problem, tuple(self.problem.open)).policy_blocks()])

    def frame(self) -> pd.DataFrame:
        return self.graph.frame()


@dataclass(frozen=True, eq=False)
class ShownRates(Result):
    """What the live view of a model with rates shows: their densities, and the other variables."""

    graph: MarginalsOnGraph

    def frame(self) -> pd.DataFrame:
        return self.graph.frame()

    def page(self) -> Page:
        engine, evidence, network = self.graph.engine, self.graph.evidence, self.graph.network
        unknown = [rate for rate in network.rates if not isinstance(evidence.leaf_values.get(rate), float)]
        densities = (posterior_under(engine, rate, Given(evidence)) for rate in unknown[:_MOST_DRAWN])
        blocks = [block for one in densities for block in one.density_blocks()]
        if rest := unknown[_MOST_DRAWN:]:
            blocks.append(Note(f"Not drawn: {names_of(network, rest)}. `P(NAME | …)` draws any one."))
        return Page([*blocks, *self.graph.blocks()])


def answer(statement: WhatIf, context: Context) -> WhatIfStart:
    evidence = context.evidence(statement.given)
    return WhatIfStart(context.engine, evidence, static_view(context.engine, evidence))


def view_kind(model: CoreModel, evidence: Evidence) -> ViewKind:
    """The live view and its static form both follow this.

    A classifier's form cannot set the class, and its working starts from a class with no parents.
    """
    if isinstance(model, JointDistribution):
        if model.is_open:
            raise no_one_joint()
        return "joint"
    model.require_tables()
    if model.is_undecided:
        raise QuestionError("this model has no utilities to decide by", hint="add a table, `U(…):`")
    if model.utilities:
        return "diagram"
    if model.rates:
        return "rates"
    if model.target is None or model.target in evidence.mentioned or model.parents[model.target]:
        return "network"
    return "classifier"


def static_view(engine: Engine, evidence: Evidence) -> Result:
    """What the live view shows under this evidence, without its controls."""
    match view_kind(engine.model, evidence):
        case "joint":
            return ShownRows(rows_under(engine, evidence))
        case "classifier":
            return classify(engine, evidence)
        case "rates":
            return ShownRates(graph_under(engine, evidence))
        case "diagram":
            return ShownDiagram(DecisionProblem(engine, evidence))
        case "network":
            return ShownGraph(graph_under(engine, evidence))

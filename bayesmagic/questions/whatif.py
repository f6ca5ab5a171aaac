"""`whatif`: where the live view starts, and what stands in for it with no kernel."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, TypeAlias

from bayesmagic.inference import Engine, no_one_joint
from bayesmagic.language.syntax import WhatIf
from bayesmagic.model.evidence import Evidence
from bayesmagic.model.network import CoreModel, JointDistribution
from bayesmagic.questions.classify import classify
from bayesmagic.questions.rates import ShownRates
from bayesmagic.questions.shared.context import Context
from bayesmagic.questions.shared.result import Result
from bayesmagic.questions.shared.views import ShownGraph, ShownRows
from bayesmagic.render.joint import rows_under
from bayesmagic.render.marginals import graph_under
from bayesmagic.render.page import Page

if TYPE_CHECKING:
    import pandas as pd

ViewKind: TypeAlias = Literal["network", "classifier", "joint", "rates"]


@dataclass(frozen=True, eq=False)
class WhatIfStart(Result):
    engine: Engine
    evidence: Evidence
    still: Result

    def page(self) -> Page:
        return self.still.page()

    def frame(self) -> pd.DataFrame:
        return self.still.frame()


def answer(statement: WhatIf, context: Context) -> WhatIfStart:
    evidence = context.evidence(statement.given)
    return WhatIfStart(context.engine, evidence, still_view(context.engine, evidence))


def view_kind(model: CoreModel, evidence: Evidence) -> ViewKind:
    """The live view and its static form both follow this.

    A classifier's form cannot set the class, and its working starts from a class with no parents.
    """
    if isinstance(model, JointDistribution):
        if model.is_open:
            raise no_one_joint()
        return "joint"
    model.require_tables()
    if model.rates:
        return "rates"
    if model.target is None or model.target in evidence.mentioned or model.parents[model.target]:
        return "network"
    return "classifier"


def still_view(engine: Engine, evidence: Evidence) -> Result:
    """What the live view shows under this evidence, without its controls."""
    match view_kind(engine.model, evidence):
        case "joint":
            return ShownRows(rows_under(engine, evidence))
        case "classifier":
            return classify(engine, evidence)
        case "rates":
            return ShownRates(graph_under(engine, evidence))
        case "network":
            return ShownGraph(graph_under(engine, evidence))

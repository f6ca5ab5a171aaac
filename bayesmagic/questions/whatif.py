"""`whatif`: where the live view starts, and what stands in for it with no kernel."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, TypeAlias

from bayesmagic.inference import Engine
from bayesmagic.language.syntax import WhatIf
from bayesmagic.model.evidence import Evidence
from bayesmagic.model.network import CoreModel, JointDistribution
from bayesmagic.questions.asking import Context
from bayesmagic.questions.beliefs import Graph, graph_under
from bayesmagic.questions.classify import Classification, classify
from bayesmagic.questions.rows import JointRows, rows_under

if TYPE_CHECKING:
    import pandas as pd

ViewKind: TypeAlias = Literal["network", "classifier", "joint"]


@dataclass(frozen=True, eq=False)
class View:
    engine: Engine
    evidence: Evidence
    still: Graph | Classification | JointRows

    def frame(self) -> pd.DataFrame:
        return self.still.frame()


def answer(statement: WhatIf, context: Context) -> View:
    return view(context.engine, context.evidence(statement.given))


def view_kind(model: CoreModel, evidence: Evidence) -> ViewKind:
    """The live view and its static form both follow this.

    A classifier's form cannot set the class, and its working starts from a class with no parents.
    """
    if isinstance(model, JointDistribution):
        return "joint"
    model.require_tables()
    if model.target is None or model.target in evidence.mentioned or model.parents[model.target]:
        return "network"
    return "classifier"


def view(engine: Engine, evidence: Evidence) -> View:
    model = engine.model
    if isinstance(model, JointDistribution):
        return View(engine, evidence, rows_under(engine, evidence))
    if view_kind(model, evidence) == "classifier":
        return View(engine, evidence, classify(engine, evidence))
    return View(engine, evidence, graph_under(model, evidence))

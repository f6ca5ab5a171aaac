"""The live views, and which of them shows what. Importing this loads ipywidgets."""

from __future__ import annotations

from collections.abc import Mapping

from bayesmagic.inference import Engine
from bayesmagic.model.evidence import Evidence
from bayesmagic.notebook.widgets.base import LiveWidget
from bayesmagic.notebook.widgets.classifier import ClassifierWidget
from bayesmagic.notebook.widgets.joint import JointWidget
from bayesmagic.notebook.widgets.network import NetworkWidget
from bayesmagic.notebook.widgets.quiz import QuizWidget
from bayesmagic.notebook.widgets.whatif import WhatIfWidget
from bayesmagic.questions.quiz import Quiz
from bayesmagic.questions.whatif import View, ViewKind, view_kind

WIDGETS: Mapping[ViewKind, type[WhatIfWidget]] = {
    "network": NetworkWidget,
    "classifier": ClassifierWidget,
    "joint": JointWidget,
}


def model_widget(
    engine: Engine, evidence: Evidence | None = None, name: str | None = None, introduce: bool = False
) -> WhatIfWidget:
    evidence = evidence or Evidence()
    return WIDGETS[view_kind(engine.model, evidence)](engine, evidence, name, introduce)


def result_widget(result: View | Quiz, name: str | None) -> LiveWidget:
    if isinstance(result, Quiz):
        return QuizWidget(result)
    return model_widget(result.engine, result.evidence, name)

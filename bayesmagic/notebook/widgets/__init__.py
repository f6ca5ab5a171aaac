"""The live views, and which of them shows what. Importing this loads ipywidgets."""

from __future__ import annotations

from collections.abc import Mapping

from bayesmagic.inference import Engine
from bayesmagic.language.syntax import Term
from bayesmagic.model.dynamic import DynamicNetwork
from bayesmagic.model.evidence import Evidence
from bayesmagic.notebook.widgets.base import LiveWidget
from bayesmagic.notebook.widgets.classifier import ClassifierWidget
from bayesmagic.notebook.widgets.diagram import DiagramWidget
from bayesmagic.notebook.widgets.joint import JointWidget
from bayesmagic.notebook.widgets.network import NetworkWidget
from bayesmagic.notebook.widgets.quiz import QuizWidget
from bayesmagic.notebook.widgets.rates import RatesWidget
from bayesmagic.notebook.widgets.steps import StepsWidget
from bayesmagic.notebook.widgets.strip import StripWidget
from bayesmagic.notebook.widgets.whatif import WhatIfWidget
from bayesmagic.questions.quiz import QuizItem
from bayesmagic.questions.shared.result import Result
from bayesmagic.questions.time.strip import Strip
from bayesmagic.questions.whatif import ViewKind, WhatIfStart, view_kind

_VIEWS: Mapping[ViewKind, type[WhatIfWidget]] = {
    "network": NetworkWidget,
    "diagram": DiagramWidget,
    "classifier": ClassifierWidget,
    "joint": JointWidget,
    "rates": RatesWidget,
}


def model_widget(engine: Engine, evidence: Evidence | None = None, introduce: bool = False) -> LiveWidget:
    """With `introduce`, the view says how the model was made."""
    if isinstance(engine.model, DynamicNetwork):
        return strip_widget(engine.model, (), introduce)
    evidence = evidence or Evidence()
    return _VIEWS[view_kind(engine.model, evidence)](engine, evidence, introduce)


def strip_widget(network: DynamicNetwork, given: tuple[Term, ...], introduce: bool = False) -> LiveWidget:
    return StripWidget(Strip.of(network, given), introduce)


def result_widget(result: Result) -> LiveWidget:
    """For the results of `whatif` and `quiz`, and those that have steps, which magics.py picks out."""
    if walkthrough := result.walkthrough:
        return StepsWidget(walkthrough)
    if isinstance(result, WhatIfStart):
        return model_widget(result.engine, result.evidence)
    if isinstance(result, Strip):
        return StripWidget(result)
    assert isinstance(result, QuizItem)
    return QuizWidget(result)

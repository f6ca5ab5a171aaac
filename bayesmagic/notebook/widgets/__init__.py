"""The live views, and which of them shows what. Each is imported when needed, to keep start-up short."""

from __future__ import annotations

from importlib import import_module

from bayesmagic.inference import Engine
from bayesmagic.language.syntax import Term
from bayesmagic.model.dynamic import DynamicNetwork
from bayesmagic.model.evidence import Evidence
from bayesmagic.notebook.widgets.base import LiveWidget
from bayesmagic.notebook.widgets.whatif import WhatIfWidget
from bayesmagic.questions.shared.result import Result
from bayesmagic.questions.whatif import WhatIfStart, view_kind


def model_widget(engine: Engine, evidence: Evidence | None = None, introduce: bool = False) -> LiveWidget:
    """With `introduce`, the view says how the model was made."""
    if isinstance(engine.model, DynamicNetwork):
        return strip_widget(engine.model, (), introduce)
    evidence = evidence or Evidence()
    kind = view_kind(engine.model, evidence)  # `network` is shown by `NetworkWidget`, in network.py
    view: type[WhatIfWidget] = getattr(import_module(f"{__name__}.{kind}"), f"{kind.title()}Widget")
    return view(engine, evidence, introduce)


def strip_widget(network: DynamicNetwork, given: tuple[Term, ...], introduce: bool = False) -> LiveWidget:
    from bayesmagic.notebook.widgets.strip import StripWidget
    from bayesmagic.questions.time.strip import Strip

    return StripWidget(Strip.of(network, given), introduce)


def result_widget(result: Result) -> LiveWidget:
    """For the results of `whatif` and `quiz`, and those that have steps, which magics.py picks out."""
    from bayesmagic.notebook.widgets.quiz import QuizWidget
    from bayesmagic.notebook.widgets.steps import StepsWidget
    from bayesmagic.notebook.widgets.strip import StripWidget
    from bayesmagic.questions.quiz import QuizItem
    from bayesmagic.questions.time.strip import Strip

    if walkthrough := result.walkthrough:
        return StepsWidget(walkthrough)
    if isinstance(result, WhatIfStart):
        return model_widget(result.engine, result.evidence)
    if isinstance(result, Strip):
        return StripWidget(result)
    assert isinstance(result, QuizItem)
    return QuizWidget(result)

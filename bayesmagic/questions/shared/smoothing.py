"""What smoothing does to an answer, found by asking again of the plain counts."""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction

import numpy as np

from bayesmagic.errors import BayesError
from bayesmagic.inference import Engine
from bayesmagic.language.syntax import Arithmetic, Classify, Probability, Question
from bayesmagic.model.dynamic import DynamicNetwork
from bayesmagic.model.network import JointDistribution
from bayesmagic.questions import ask
from bayesmagic.questions.shared.context import Context
from bayesmagic.questions.shared.result import Result
from bayesmagic.render.report import smoothing_note

_MOST_ROWS = 500  # nobody counts more by hand, and each answer here is worked out twice
_NOTICEABLE = 0.005


def unsmoothed(engine: Engine) -> Engine | None:
    """An engine for the plain counts, if the model has any smoothing."""
    model = engine.model
    if isinstance(model, JointDistribution):
        return Engine(replace(model, pseudocounts=Fraction(0))) if model.pseudocounts else None
    changes = {v: plain for v, cpd in enumerate(model.cpds) if (plain := cpd.without_smoothing()) is not cpd}
    if not changes:
        return None
    return (
        Engine(model.with_cpds(changes)) if isinstance(model, DynamicNetwork) else engine.with_cpds(changes)
    )


def default_smoothing_note(question: Question, result: Result, context: Context) -> str | None:
    """For an answer from little data, which smoothing that nobody asked for has moved."""
    learned = context.model.learned
    if not learned or learned.spec.smoothing or learned.spec.smoothing_of:
        return None
    is_small = learned.report.sample_size <= _MOST_ROWS
    if not is_small or not isinstance(question, Probability | Arithmetic | Classify):
        return None
    if any(variable.domain == "text" for variable in context.model.variables):
        return None  # books smooth the counts of words too
    try:
        engine = unsmoothed(context.engine)
        plain = ask(question, replace(context, engine=engine)).figures if engine else ()
    except BayesError:  # the plain counts give no answer, so they are no way out
        return None
    if len(plain) != len(result.figures) or np.allclose(plain, result.figures, rtol=0, atol=_NOTICEABLE):
        return None
    # The working of `classify` ends by naming its smoothing.
    return (
        "`smooth none` uses the plain counts." if isinstance(question, Classify) else smoothing_note(learned)
    )

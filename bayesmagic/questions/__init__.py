"""The questions, and the one table that sends a statement to the module that answers it.

Each module has `answer(statement, context)`, which gives a `Result`. It is imported when it is first asked.
What several of them need is in `shared/`.
"""

from __future__ import annotations

from collections.abc import Mapping
from importlib import import_module
from typing import NamedTuple

from bayesmagic.errors import QuestionError, at
from bayesmagic.language import syntax
from bayesmagic.language.keywords import KEYWORDS
from bayesmagic.model.dynamic import DynamicNetwork
from bayesmagic.questions.shared.assumptions import check_exclusivity, check_hidden, check_repeats
from bayesmagic.questions.shared.context import Context
from bayesmagic.questions.shared.result import Result


class QuestionKind(NamedTuple):
    module: str  # in this folder; also the question's keyword, if it has one
    single_answer: bool = False  # whether its result has a `key` that a student could type
    reads_tables: bool = False  # if so, an influence diagram's decisions get their best policies as tables
    whole_graph: bool = False  # if so, the first few steps of a model over time would give another answer


QUESTIONS: Mapping[type[syntax.Question], QuestionKind] = {
    syntax.Probability: QuestionKind("probability", single_answer=True),
    syntax.Moment: QuestionKind("moment", single_answer=True),
    syntax.Arithmetic: QuestionKind("arithmetic", single_answer=True),
    syntax.Solve: QuestionKind("solve", single_answer=True),
    syntax.Classify: QuestionKind("classify", single_answer=True, reads_tables=True),
    syntax.Map: QuestionKind("map", single_answer=True),
    syntax.Independent: QuestionKind("independent", single_answer=True, reads_tables=True),
    syntax.Blanket: QuestionKind("blanket", single_answer=True),
    syntax.Parameters: QuestionKind("parameters", single_answer=True, whole_graph=True),
    syntax.Equivalent: QuestionKind("equivalent", single_answer=True, whole_graph=True),
    syntax.Score: QuestionKind("score", single_answer=True, whole_graph=True),
    syntax.Adjust: QuestionKind("adjust", single_answer=True, whole_graph=True),
    syntax.ShowDerived: QuestionKind("derived", single_answer=True, whole_graph=True),
    syntax.Interval: QuestionKind("interval", single_answer=True),
    syntax.Decide: QuestionKind("decide", single_answer=True),
    syntax.Value: QuestionKind("value", single_answer=True),
    syntax.SolveDecision: QuestionKind("threshold", single_answer=True),
    syntax.UtilitySensitivity: QuestionKind("utility_sensitivity"),
    syntax.Explain: QuestionKind("explain"),
    syntax.Informative: QuestionKind("informative", reads_tables=True),
    syntax.Sensitivity: QuestionKind("sensitivity"),
    syntax.Approximate: QuestionKind("approximate", reads_tables=True),
    syntax.Evaluate: QuestionKind("evaluate"),
    syntax.Predict: QuestionKind("predict"),
    syntax.Show: QuestionKind("show"),
    syntax.WhatIf: QuestionKind("whatif"),
    syntax.Sample: QuestionKind("sample"),
    syntax.Save: QuestionKind("save"),
    syntax.Expect: QuestionKind("expect"),
    syntax.Quiz: QuestionKind("quiz"),
}
# Its `answer` takes any statement to a model over time, and passes most of them back, unrolled.
OVER_TIME = "time"


def ask(statement: syntax.Question, context: Context) -> Result:
    if not isinstance(context.model, DynamicNetwork):
        return _answer(statement, context)
    with at(statement.span):
        if QUESTIONS[type(statement)].whole_graph:
            hint = "write out the steps that you need as plain variables, such as Rain1 -> Rain2"
            raise QuestionError(
                "this question is about a whole graph, and this model has no last step", hint=hint
            )
        result: Result = import_module(f"{__name__}.{OVER_TIME}").answer(statement, context, _answer)
    return result


def _answer(statement: syntax.Question, context: Context) -> Result:
    kind = QUESTIONS[type(statement)]
    module = import_module(f"{__name__}.{kind.module}")
    with at(statement.span):
        check_exclusivity(statement, context.model)
        check_repeats(statement, context.model)
        check_hidden(statement, context.model)
        result: Result = module.answer(statement, context.acting() if kind.reads_tables else context)
    return result


def single_answer_keywords() -> list[str]:
    """In backticks, for a hint. `P(…)`, moments and arithmetic have no keyword."""
    kinds = QUESTIONS.values()
    return [f"`{kind.module}`" for kind in kinds if kind.single_answer and kind.module in KEYWORDS]

"""One `P(…)` or moment inside arithmetic or `expect`, asked of a dynamic network as a whole question."""

from __future__ import annotations

from bayesmagic.errors import QuestionError
from bayesmagic.language.syntax import Moment, Probability
from bayesmagic.questions import ask
from bayesmagic.questions.shared.context import Context


def number_over_time(statement: Probability | Moment, context: Context) -> float:
    number = ask(statement, context).number
    if number is None:
        hint = "number the step and name a state, as in `P(Sky[3] = sun)`; ask it alone to see the answer"
        raise QuestionError("no one number answers this, and one is needed here", statement.span, hint)
    return number

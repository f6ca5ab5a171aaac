"""`P(…)`: about variables with states (`discrete.py`), or about one without (`leaves.py`)."""

from __future__ import annotations

from bayesmagic.errors import QuestionError, at
from bayesmagic.language.syntax import Probability
from bayesmagic.model.dynamic import DynamicNetwork
from bayesmagic.model.network import CoreModel
from bayesmagic.questions.probability.bounds import bounded
from bayesmagic.questions.probability.discrete import Probabilities, probabilities
from bayesmagic.questions.probability.leaves import about_leaves, leaves_in, probability_of_findings
from bayesmagic.questions.shared.context import Context
from bayesmagic.questions.shared.over_time import number_over_time
from bayesmagic.questions.shared.query import asks_for_trials, resolve, resolve_given
from bayesmagic.questions.shared.result import Result


def answer(statement: Probability, context: Context) -> Result:
    if asks_for_trials(statement):
        given = resolve_given(statement.given, context)
        return probability_of_findings(context.engine, context.evidence(statement.targets), given)
    if leaves_in(statement, context.model):
        return about_leaves(statement, context)
    query = resolve(statement, context)
    return bounded(query) if context.model.is_open else probabilities(query)


def is_about_states(statement: Probability, model: CoreModel) -> bool:
    """Whether it asks for an event or a table, and so can be put as a `Query`."""
    return not (asks_for_trials(statement) or leaves_in(statement, model))


def number_of(statement: Probability, context: Context) -> float:
    """The one number that the question stands for, with none of the table or prior that its page shows."""
    if isinstance(context.model, DynamicNetwork):
        return number_over_time(statement, context)
    with at(statement.span):
        if is_about_states(statement, context.model):
            query = resolve(statement, context)
            return context.engine.probability(query.one_event(), query.evidence)
        number = answer(statement, context).number
        if number is None:
            raise QuestionError(
                "this is a whole distribution or table, and one number is needed here",
                hint="give each variable a value or a bound, as in `P(Temp < 70 | Play = yes)`",
            )
        return number


def log_of(statement: Probability, context: Context) -> float | None:
    """The logarithm of that number, if it is worked out as one: that of trials, a range or a density is."""
    if isinstance(context.model, DynamicNetwork) or is_about_states(statement, context.model):
        return None
    result = answer(statement, context)
    return result.log if isinstance(result, Probabilities) else None

"""`interval P(…)`: a credible interval, under the Dirichlet posterior of a learned model's tables."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from functools import reduce
from typing import NamedTuple, TypeAlias

import numpy as np

from bayesmagic.common.arrays import Floats
from bayesmagic.common.config import check_count, check_memory
from bayesmagic.errors import QuestionError, at
from bayesmagic.inference import Conditioned, refuse_tuned
from bayesmagic.language import syntax as s
from bayesmagic.model.beta import MAX_BETA, BetaMixture
from bayesmagic.model.evidence import state_is, variables_in
from bayesmagic.model.network import JointDistribution
from bayesmagic.model.quantities import ValueOf
from bayesmagic.questions import moment
from bayesmagic.questions.interval.joint import joint_answers_under_draws, joint_entry_posterior
from bayesmagic.questions.probability import is_about_states
from bayesmagic.questions.shared.context import Context
from bayesmagic.questions.shared.query import resolve

DRAWS = 10_000
_IN_EACH_TAIL = 100  # draws; a level near 100% takes more draws, to keep this many
_MOST_DRAWS = 10**6
_OPERATIONS: Mapping[s.Operator, np.ufunc] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
    "max": np.maximum,
    "min": np.minimum,
}
_FromAnswers: TypeAlias = Callable[[Floats], Floats]  # (probabilities, draws) to (draws,)


class PosteriorInterval(NamedTuple):
    ends: tuple[float, float]
    beta: BetaMixture | None = None  # the answer's exact posterior, if it is one entry
    draws: int = 0


def posterior_interval(expression: s.Expression, level: float, context: Context) -> PosteriorInterval:
    engine, model = context.engine, context.model
    asked: list[Conditioned] = []
    evaluate = _evaluator(expression, asked, context)
    if not asked:
        raise QuestionError("this is a plain number, and has no interval", hint="write `interval P(A | B)`")
    if isinstance(expression, s.Probability):
        if isinstance(model, JointDistribution):
            entry = joint_entry_posterior(engine, model, asked[0])
        else:
            entry = engine.entry_posterior(*asked[0])
        if entry and max(entry) <= MAX_BETA:
            beta = BetaMixture.single(*entry)
            return PosteriorInterval(beta.interval(level), beta)

    count = max(DRAWS, math.ceil(2 * _IN_EACH_TAIL / (1 - level)))
    check_count(count, _MOST_DRAWS, "draws of the tables", "ask for a lower level")
    check_memory(2 * count * len(asked), "this interval", "ask about fewer states")
    rng = np.random.default_rng(context.seed)
    if isinstance(model, JointDistribution):
        answers = joint_answers_under_draws(engine, model, asked, count, rng)
    else:
        answers = engine.answers_under_draws(asked, count, rng)
    with np.errstate(all="ignore"):
        values = evaluate(answers)
        low, high = np.quantile(values, [(1 - level) / 2, (1 + level) / 2]).tolist()
    if not (math.isfinite(low) and math.isfinite(high)):
        message = "this has no value under some of the tables that the data allows"
        raise QuestionError(
            message, hint="check for a division by what may be 0, or a root of what may be below 0"
        )
    return PosteriorInterval((low, high), draws=count)


def _evaluator(expression: s.Expression, asked: list[Conditioned], context: Context) -> _FromAnswers:
    """Adds the probabilities that the expression needs to `asked`, and gives what makes its value of them."""
    if isinstance(expression, s.Number):
        return lambda _: np.array(float(expression.value))
    if isinstance(expression, s.Arithmetic):
        first, *rest = (_evaluator(operand, asked, context) for operand in expression.operands)
        steps = list(zip(expression.signs, rest, strict=True))
        return lambda answers: reduce(
            lambda total, step: _OPERATIONS[step[0]](total, step[1](answers)), steps, first(answers)
        )
    start = len(asked)
    with at(expression.span):
        if isinstance(expression, s.Moment):
            own, evaluate = _moment(expression, context)
        elif is_about_states(expression, context.model):
            query = resolve(expression, context)
            own, evaluate = [(query.one_event(), query.evidence)], lambda answers: answers[0]
        else:
            raise _needs_states()
        for event, evidence in own:
            context.engine.from_tables(list(variables_in(event)), evidence, "interval")
    asked += own
    return lambda answers: evaluate(answers[start : start + len(own)])


def _moment(statement: s.Moment, context: Context) -> tuple[list[Conditioned], _FromAnswers]:
    result = moment.answer(statement, context)
    quantity = result.quantity
    if not isinstance(quantity, ValueOf) or not context.model.variables[quantity.variable].discrete:
        raise _needs_states()
    refuse_tuned(context.model, [quantity.variable], result.given.evidence, "`interval`")
    values = np.array(quantity.numbers, dtype=float)[:, None]

    def evaluate(chances: Floats) -> Floats:
        mean = (values * chances).sum(axis=0)
        variance = ((values - mean) ** 2 * chances).sum(axis=0)
        return np.asarray({"E": mean, "Var": variance, "SD": np.sqrt(variance)}[statement.kind])

    return [(state_is(quantity.variable, x), result.given.evidence) for x in range(len(values))], evaluate


def _needs_states() -> QuestionError:
    return QuestionError(
        "an interval takes an event on states, or a moment of one variable with states",
        hint="learn a number with `bins`, and give a formula a name: `Total = A + B`",
    )

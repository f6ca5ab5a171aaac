"""`interval`: the central credible interval of an unknown rate, or of an answer from a learned model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING

from bayesmagic.common.names import name_text
from bayesmagic.common.numbers import fraction_text, number
from bayesmagic.errors import QuestionError
from bayesmagic.language import syntax as s
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.questions.expect import answer_key
from bayesmagic.questions.interval.learned import posterior_interval
from bayesmagic.questions.probability.rates import rate_posterior
from bayesmagic.questions.shared.context import Context
from bayesmagic.questions.shared.interval_key import IntervalKey
from bayesmagic.questions.shared.keys import NumberKey
from bayesmagic.questions.shared.query import whole_variable
from bayesmagic.questions.shared.result import Result
from bayesmagic.render.beta import mixture_text
from bayesmagic.render.document import Block, Line, Note, abridged, muted, strong
from bayesmagic.render.page import Page
from bayesmagic.render.report import smoothing_text

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class CredibleInterval(Result):
    subject: str
    level: Fraction
    ends: tuple[float, float]
    estimate: float  # the model's own answer, or the rate's mean
    remarks: Sequence[Block]

    def key(self) -> IntervalKey:
        return IntervalKey(*self.ends)

    def frame(self) -> pd.DataFrame:
        import pandas as pd

        low, high = self.ends
        row = {"estimate": self.estimate, "low": low, "high": high, "level": float(self.level)}
        return pd.DataFrame(row, [self.subject])

    def page(self) -> Page:
        low, high = map(number, self.ends)
        opening = f"The {fraction_text(100 * self.level)}% credible interval of {abridged(self.subject)} is "
        line = Line(
            [opening, strong(low), " to ", strong(high), muted(f"  (estimate {number(self.estimate)})")]
        )
        return Page([line, *self.remarks])


def answer(statement: s.Interval, context: Context) -> CredibleInterval:
    question, level = statement.question, statement.level
    if isinstance(question, s.Probability) and len(question.targets) == 1:  # `interval P(Bias | …)`
        word = whole_variable(question.targets[0], context.model)
        if word and context.variable(word) in context.model.rates:
            return _of_rate(word, statement._replace(given=question.given), context)
    if isinstance(question, s.Word):
        return _of_rate(question, statement, context)
    learned = context.model.learned
    if learned is None:
        raise QuestionError(
            "an interval of an answer says how far data settles it, and this model was not learned from data",
            hint="add `data`; or for an unknown rate, such as P(Bias) = beta(2, 2), write `interval Bias`",
        )
    plain = s.Arithmetic((question,), (), question.span) if isinstance(question, s.Number) else question
    key = answer_key(plain, context)
    assert isinstance(key, NumberKey)
    interval = posterior_interval(question, float(level), context)
    if interval.beta:
        how = f"Exact: this probability has the posterior {mixture_text(interval.beta)}."
    else:
        how = f"From {interval.draws:,} draws of the tables, seed {context.seed}."
    how += f" The prior is the smoothing: {smoothing_text(learned, none='none')}."
    if isinstance(context.model, BayesianNetwork):
        how += " The arcs and any written tables are held fixed."
    return CredibleInterval(question.span.typed, level, interval.ends, key.value, [Note(how)])


def _of_rate(word: s.Word, statement: s.Interval, context: Context) -> CredibleInterval:
    v = context.variable(word)
    if v not in context.model.rates:
        name = name_text(context.model.names[v])
        hint = f"in a learned model ask about a probability, as in `interval P({name} = …)`"
        raise QuestionError(f"{name} is not an unknown rate, such as beta(2, 2) gives", word.span, hint)
    result = rate_posterior(v, statement.given, context)
    posterior = result.one_case()
    ends = posterior.interval(float(statement.level))
    remarks = result.density_blocks(ends)
    return CredibleInterval(result.question.inside, statement.level, ends, posterior.mean, remarks)

"""The misconceptions about an unknown rate."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from bayesmagic.inference import Engine
from bayesmagic.language import syntax as s
from bayesmagic.model.cpd.rates import BetaCPD
from bayesmagic.model.evidence import Is
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.model.quantities import ValueOf
from bayesmagic.model.rates import draws_of, prior_of
from bayesmagic.questions import moment
from bayesmagic.questions.probability import is_about_states
from bayesmagic.questions.probability.rates import rate_posterior
from bayesmagic.questions.quiz.candidate import Candidate, answer_with
from bayesmagic.questions.shared.context import Context
from bayesmagic.questions.shared.keys import AnswerKey
from bayesmagic.questions.shared.query import resolve

_HALDANE = 1e-12  # stands for the counts of Beta(0, 0), the improper prior that adds nothing


def of_rates(question: s.Question, context: Context) -> Iterator[Candidate]:
    network = context.model
    if not isinstance(network, BayesianNetwork) or not network.rates:
        return
    yield Candidate(
        "prior's counts left out",
        "That counts only the trials: add the prior's two counts to them first.",
        lambda: _without_prior_counts(question, context, network),
    )
    yield Candidate(
        "mode for mean",
        "That is the mode, where the density is highest. The mean of Beta(a, b) is a / (a + b).",
        lambda: _mode_for_mean(question, context, network),
    )
    yield Candidate(
        "mean for mode",
        "That is the mean. The mode of Beta(a, b) is (a − 1) / (a + b − 2).",
        lambda: _mean_for_mode(question, context, network),
    )


def _without_prior_counts(
    question: s.Question, context: Context, network: BayesianNetwork
) -> AnswerKey | None:
    """The answer from the trials alone. For a mode, that takes a flat prior."""
    count = 1.0 if isinstance(question, s.Map) else _HALDANE
    shapes = {rate: prior_of(network, rate).a.shape for rate in network.rates}
    bare = network.with_cpds(
        {rate: BetaCPD(np.full(shape, count), np.full(shape, count)) for rate, shape in shapes.items()}
    )
    return answer_with(Engine(bare), question, context)


def _mode_for_mean(question: s.Question, context: Context, network: BayesianNetwork) -> float | None:
    """Where the rate's mean is asked for: as that, or as the chance of one more trial."""
    if isinstance(question, s.Moment) and question.kind == "E":
        quantity = moment.answer(question, context).quantity
        if isinstance(quantity, ValueOf) and quantity.variable in network.rates:
            return rate_posterior(quantity.variable, question.given, context).one_case().mode()
    if isinstance(question, s.Probability) and is_about_states(question, network):
        event = resolve(question, context).event
        if isinstance(event, Is) and len(event.states) == 1:
            for rate in set(network.parents[event.variable]).intersection(network.rates):
                cpd = draws_of(network, event.variable)
                mode = rate_posterior(rate, question.given, context).one_case().mode()
                if mode is not None and cpd.draws == 1:
                    return mode if cpd.successes[min(event.states)] else 1 - mode
    return None


def _mean_for_mode(question: s.Question, context: Context, network: BayesianNetwork) -> float | None:
    if (
        isinstance(question, s.Map)
        and question.names
        and (v := context.variable(question.names[0])) in network.rates
    ):
        return rate_posterior(v, question.given, context).one_case().mean
    return None

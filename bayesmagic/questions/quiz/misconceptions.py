"""The classic misconceptions, each recognised by working out the answer that it leads to."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial

import numpy as np

from bayesmagic.errors import BayesError
from bayesmagic.inference import Engine
from bayesmagic.language.syntax import Classify, Map, Moment, Probability, Question, Solve
from bayesmagic.model.cpd.tabular import TabularCPD
from bayesmagic.model.evidence import And, Event, Evidence, Is, Not, Or, state_is
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.model.notation import event_text, evidence_text
from bayesmagic.model.quantities import Compound, Constant, Quantity
from bayesmagic.model.tabulation import at_rows
from bayesmagic.questions import moment
from bayesmagic.questions.expect import answer_key
from bayesmagic.questions.probability import is_about_states
from bayesmagic.questions.quiz.candidate import Candidate, answer_with
from bayesmagic.questions.quiz.decisions import of_decision
from bayesmagic.questions.quiz.rates import of_rates
from bayesmagic.questions.quiz.rewritten import with_seeing_for_doing, with_single_trials
from bayesmagic.questions.shared.context import Context
from bayesmagic.questions.shared.decisions import measure_in
from bayesmagic.questions.shared.keys import AnswerKey, NumberKey, StatesKey
from bayesmagic.questions.shared.moments import leaves_of, moments_of
from bayesmagic.questions.shared.query import Query, resolve
from bayesmagic.questions.shared.smoothing import unsmoothed
from bayesmagic.render.math import Prob

_MOST_BRANCHES = 6
_MOST_RIVALS = 100  # states; past this, "all the others" is one rival hypothesis


@dataclass(frozen=True)
class Misconception:
    name: str
    message: str  # says what went wrong, and never the right answer
    key: AnswerKey  # the answer that it leads to


def misconceptions(question: Question, context: Context, right: AnswerKey) -> list[Misconception]:
    """The likeliest first. One that cannot be worked out for this question is left out."""
    known = []
    for name, message, work_out in _candidates(question, context, right):
        with suppress(BayesError, ZeroDivisionError, OverflowError):
            wrong = work_out()
            if wrong is not None:
                key = wrong if isinstance(wrong, AnswerKey) else NumberKey(wrong)
                known.append(Misconception(name, message, key))
    return known


def _candidates(question: Question, context: Context, right: AnswerKey) -> Iterator[Candidate]:
    """A question with misconceptions of its own has a case here."""
    if (once := with_single_trials(question)) != question:
        message = (
            "That counts each kind of trial once. Every trial brings a factor of its own, so use a power."
        )
        yield Candidate("one trial for many", message, lambda: answer_key(once, context))
    if (seen := with_seeing_for_doing(question)) != question:
        message = "That treats do(…) as an observation. An intervention cuts the arcs into its variable."
        yield Candidate("seeing for doing", message, lambda: answer_key(seen, context))
    yield from of_decision(question, context)
    if isinstance(question, Classify) and isinstance(context.model, BayesianNetwork) and context.model.costs:
        free = Engine(replace(context.model, costs={}))
        message = "That is the likeliest class. Weigh each mistake by what it costs."
        yield Candidate("likeliest outcome", message, lambda: answer_with(free, question, context))
    yield from of_rates(question, context)
    match question, right:
        case Probability() as asked, NumberKey(value) if is_about_states(asked, context.model):
            yield from _of_probability(resolve(asked, context), value)
        case Moment() as asked, NumberKey() if not measure_in(asked, context.model):
            yield from _of_moment(asked, context)
        case Solve(), NumberKey(value):
            message = "That is the complement: it is what the rest of that row adds up to."
            yield Candidate("complement", message, lambda: 1 - value)
        case Classify(given=given) | Map(given=given), StatesKey(best=best) if len(best) == 1:
            yield Candidate(
                "prior ignored",
                "That ignores the prior: it makes the evidence most likely, but is not the most probable.",
                lambda: _maximum_likelihood(context.engine, next(iter(best)), context.evidence(given)),
            )
    yield Candidate(
        "smoothing left out",
        "That leaves the smoothing out: add the imagined counts to each numerator and denominator.",
        lambda: _without_smoothing(question, context),
    )
    yield Candidate(
        "prior smoothed too",
        "That smooths the prior too. Here only the likelihoods are smoothed, and the prior is a plain share.",
        lambda: _with_smoothed_prior(question, context),
    )


def _of_probability(query: Query, right: float) -> Iterator[Candidate]:
    engine, event, evidence = query.engine, query.one_event(), query.evidence
    seen, variables = replace(evidence, do={}), query.model.variables
    subject, given = event_text(event, variables), evidence_text(seen, variables)

    def chance(part: Event) -> float:
        return engine.probability(part, evidence)

    if seen and not seen.jeffrey:
        yield Candidate(
            "conditional reversed",
            f"That is {Prob(given, subject).text}: the conditional is reversed. "
            "Bayes' rule turns one into the other.",
            lambda: math.exp(_log_likelihood(engine, event, evidence)),
        )
        yield Candidate(
            "not normalised",
            f"That is P({subject}, {given}), which is not normalised: divide it by P({given}).",
            lambda: math.exp(engine.log_probability(evidence.also(event))),
        )
        yield Candidate(
            "prior ignored",
            f"That ignores the prior: weigh each likelihood by its prior, such as P({subject}), first.",
            lambda: _under_equal_priors(engine, event, evidence),
        )
    message = "That is the complement: the probability that it does not happen."
    yield Candidate("complement", message, lambda: 1 - right)
    if evidence:
        message = f"That is the prior P({subject}): it leaves the evidence out."
        yield Candidate("evidence ignored", message, lambda: engine.probability(event))
    if isinstance(event, Or):
        message = "That adds the probabilities, and so counts twice the cases where they overlap."
        yield Candidate("overlap counted twice", message, lambda: sum(map(chance, event.parts)))
    if isinstance(event, And):
        message = "That multiplies the separate probabilities, which holds only for independent events."
        yield Candidate("independence assumed", message, lambda: math.prod(map(chance, event.parts)))
    for v, state in _branches(query):
        message = f"That leaves out a branch: add a term for every state of {variables[v].name}."
        others = And((event, Not(state_is(v, state))))
        yield Candidate("branch forgotten", message, partial(_if_possible, chance, others))


def _branches(query: Query) -> list[tuple[int, int]]:
    """Each state of each parent that total probability sums over, if there are few enough to do by hand."""
    model, event, evidence = query.model, query.one_event(), query.evidence
    if not isinstance(model, BayesianNetwork) or not isinstance(event, Is):
        return []
    known = {*evidence.observed, *evidence.do}
    parents = [v for v in model.parents[event.variable] if v not in known]
    if sum(model.sizes[v] for v in parents) > _MOST_BRANCHES:
        return []
    return [(v, state) for v in parents for state in range(model.sizes[v])]


def _if_possible(chance: Callable[[Event], float], event: Event) -> float | None:
    """None for 0, which says nothing of how a student came to it."""
    return chance(event) or None


def _of_moment(question: Moment, context: Context) -> Iterator[Candidate]:
    result = moment.answer(question, context)
    engine, quantity, evidence, name = context.engine, result.quantity, result.given.evidence, result.subject
    spread = moments_of(engine, quantity, evidence)
    if question.kind == "SD":
        message = "That is the variance: the standard deviation is its square root."
        yield Candidate("variance for sd", message, lambda: spread.variance)
    if question.kind == "Var":
        message = "That is the standard deviation: the variance is its square."
        yield Candidate("sd for variance", message, lambda: math.sqrt(spread.variance))
    if question.kind != "E":
        second = spread.variance + spread.mean**2
        message = "That leaves out the square of the mean: the variance is E[X²] − E[X]²."
        yield Candidate(
            "mean not subtracted", message, lambda: second if question.kind == "Var" else second**0.5
        )
    if evidence:
        message = "That leaves the evidence out: weigh each value by its probability given the evidence."
        yield Candidate(
            "evidence ignored",
            message,
            lambda: moment.figure_of(question.kind, moments_of(engine, quantity, Evidence())),
        )
    if question.kind != "E":
        return

    def at_the_means(part: Quantity) -> Quantity:
        if isinstance(part, Compound):
            return Compound(tuple(map(at_the_means, part.operands)), part.signs)
        return (
            part
            if isinstance(part, Constant)
            else Constant(Fraction(moments_of(engine, part, evidence).mean))
        )

    if isinstance(quantity, Compound):
        yield Candidate(
            "formula of the means",
            f"That puts each variable's mean into {name}, as E[X]² does for E[X²]. "
            "Work the formula out for each outcome first, and then take the mean.",
            lambda: float(at_rows(at_the_means(quantity), [].__getitem__).values[0]),
        )
    if not leaves_of(context.model, quantity):
        values, chances = engine.distribution(quantity, evidence)
        if np.isclose(chances, chances.max()).sum() == 1:
            message = "That is the mode, the likeliest value. The mean weighs every value by its probability."
            yield Candidate("mode for mean", message, lambda: float(values[int(chances.argmax())]))
        message = "That is the plain average of the values: weigh each by its probability."
        yield Candidate(
            "values not weighted", message, lambda: float(np.array(values, dtype=float)[chances > 0].mean())
        )


def _log_likelihood(engine: Engine, hypothesis: Event, evidence: Evidence) -> float:
    """log P(what was seen | hypothesis), under the same interventions."""
    log_prior = engine.log_probability(Evidence(do=evidence.do).also(hypothesis))
    if log_prior == -math.inf:
        return log_prior
    return engine.log_probability(evidence.also(hypothesis)) - log_prior


def _under_equal_priors(engine: Engine, event: Event, evidence: Evidence) -> float:
    """P(e | event) / Σₕ P(e | h), over the event and its rival hypotheses."""
    rivals: list[Event] = [Not(event)]
    if isinstance(event, Is) and len(event.states) == 1:
        size = engine.model.sizes[event.variable]
        if size <= _MOST_RIVALS:
            rivals = [state_is(event.variable, state) for state in range(size) if state not in event.states]
    logs = [_log_likelihood(engine, hypothesis, evidence) for hypothesis in (event, *rivals)]
    return math.exp(logs[0] - float(np.logaddexp.reduce(logs)))


def _maximum_likelihood(engine: Engine, v: int, evidence: Evidence) -> StatesKey | None:
    """argmaxₓ P(e | x), where argmaxₓ P(x | e) was asked for. None if several states tie."""
    prior, posterior = (engine.posterior([v], given) for given in (Evidence(do=evidence.do), evidence))
    lift = np.divide(posterior, prior, out=np.zeros(len(prior)), where=prior > 0)
    if np.isclose(lift, lift.max()).sum() > 1:
        return None
    return StatesKey(engine.model, {v: int(lift.argmax())})


def _with_smoothed_prior(question: Question, context: Context) -> AnswerKey | None:
    """The answer if each counted root had the imagined counts of the other tables, or else Laplace's."""
    model = context.model
    if not isinstance(model, BayesianNetwork) or all(cpd.without_smoothing() is cpd for cpd in model.cpds):
        return None
    tables = {v: cpd for v, cpd in enumerate(model.cpds) if isinstance(cpd, TabularCPD)}
    added = {count for table in tables.values() for count in table.pseudocounts if count}
    each = added.pop() if len(added) == 1 else Fraction(1)
    changes = {
        v: TabularCPD.from_counts(table.counts, [each] * model.sizes[v])
        for v, table in tables.items()
        if table.counts is not None and not model.parents[v] and not table.is_smoothed
    }
    if not changes:
        return None
    return answer_with(context.engine.with_cpds(changes), question, context)


def _without_smoothing(question: Question, context: Context) -> AnswerKey | None:
    """The answer from plain counts, if the model has any smoothing."""
    engine = unsmoothed(context.engine)
    return answer_with(engine, question, context) if engine else None

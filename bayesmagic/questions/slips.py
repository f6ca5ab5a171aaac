"""The classic slips, each recognised by working out the answer that it leads to."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np

from bayesmagic.errors import BayesError
from bayesmagic.inference import Engine, query
from bayesmagic.language.syntax import Classify, Map, Probability, Question, Solve
from bayesmagic.model.cpd.base import CPD
from bayesmagic.model.cpd.tabular import TabularCPD
from bayesmagic.model.cpd.text import BagOfWordsCPD
from bayesmagic.model.evidence import And, Event, Evidence, Is, Not, Or, event_text, evidence_text
from bayesmagic.model.network import CoreModel, JointDistribution
from bayesmagic.questions import asking, continuous
from bayesmagic.questions.asking import Context
from bayesmagic.questions.query import question_text, resolve

Value = float | dict[str, str]


@dataclass(frozen=True)
class Slip:
    name: str
    message: str  # says what went wrong, and never the right answer
    value: Value


def slips(statement: Question, context: Context, right: Any) -> list[Slip]:
    """The likeliest first. A slip that cannot be worked out for this question is left out."""
    found = []
    for name, message, work in _candidates(statement, context, right):
        with suppress(BayesError, ZeroDivisionError, OverflowError):
            value = work()
            if value is not None:
                found.append(Slip(name, message, value))
    return found


_Candidate = tuple[str, str, Callable[[], Value | None]]


def _candidates(statement: Question, context: Context, right: Any) -> Iterator[_Candidate]:
    model = context.model
    if isinstance(statement, Probability) and not continuous.is_asked(statement, model):
        asked = resolve(statement, context)
        yield from _of_probability(model, asked.one_event(), asked.evidence, right.number)
    elif isinstance(statement, Solve):
        message = "That is the complement: it is what the rest of that row adds up to."
        yield "complement", message, lambda: 1 - right.number
    elif isinstance(statement, Classify | Map) and len(right.states) == 1:
        message = "That ignores the prior: it makes the evidence most likely, but is not the most probable."
        yield "prior ignored", message, lambda: _likeliest(model, right, context.evidence(statement.given))

    def without_smoothing() -> Value | None:
        plain = _unsmoothed(model)
        if plain is None:
            return None
        other = asking.answer(statement, replace(context, engine=Engine(plain)))
        return other.states if isinstance(statement, Classify | Map) else getattr(other, "number", None)

    message = "That leaves the smoothing out: add the imagined counts to each numerator and denominator."
    yield "smoothing left out", message, without_smoothing


def _of_probability(model: CoreModel, event: Event, evidence: Evidence, right: float) -> Iterator[_Candidate]:
    setting, seen = Evidence(do=evidence.do), replace(evidence, do={})
    subject, given = event_text(event, model.variables), evidence_text(seen, model.variables)

    def chance(of: Event) -> float:
        return query.probability(model, of, evidence)

    def log_likelihood(of: Event) -> float:
        prior = query.log_probability(model, setting.also(of))
        return prior if prior == -math.inf else query.log_probability(model, evidence.also(of)) - prior

    def equal_priors() -> float:
        others: list[Event] = [Not(event)]
        if isinstance(event, Is) and len(event.states) == 1 and model.sizes[event.variable] <= 100:
            states = set(range(model.sizes[event.variable])) - event.states
            others = [Is(event.variable, frozenset({state})) for state in sorted(states)]
        logs = [log_likelihood(of) for of in (event, *others)]
        return math.exp(logs[0] - float(np.logaddexp.reduce(logs)))

    if seen and not seen.jeffrey:
        yield (
            "conditional reversed",
            f"That is {question_text(given, subject)}: the conditional is reversed. "
            "Bayes' rule turns one into the other.",
            lambda: math.exp(log_likelihood(event)),
        )
        yield (
            "not normalised",
            f"That is P({subject}, {given}), which is not normalised: divide it by P({given}).",
            lambda: math.exp(query.log_probability(model, evidence.also(event))),
        )
        yield (
            "prior ignored",
            f"That ignores the prior: weigh each likelihood by its prior, such as P({subject}), first.",
            equal_priors,
        )
    yield "complement", "That is the complement: the probability that it does not happen.", lambda: 1 - right
    if evidence.do:
        yield (
            "seeing for doing",
            "That treats do(…) as an observation. An intervention cuts the arcs into its variable.",
            lambda: query.probability(model, event, replace(seen, observed={**seen.observed, **evidence.do})),
        )
    if evidence:
        yield (
            "evidence ignored",
            f"That is the prior P({subject}): it leaves the evidence out.",
            lambda: query.probability(model, event, Evidence()),
        )
    if isinstance(event, Or):
        message = "That adds the probabilities, and so counts twice the cases where they overlap."
        yield "overlap counted twice", message, lambda: sum(map(chance, event.parts))
    if isinstance(event, And):
        message = "That multiplies the separate probabilities, which holds only for independent events."
        yield "independence assumed", message, lambda: math.prod(map(chance, event.parts))


def _likeliest(model: CoreModel, right: Any, evidence: Evidence) -> dict[str, str]:
    """The maximum-likelihood state, where the maximum a posteriori one was asked for."""
    (name,) = right.states
    v = model.index(name)
    prior, posterior = (query.joint(model, [v], given) for given in (Evidence(do=evidence.do), evidence))
    lift = np.divide(posterior, prior, out=np.zeros(len(prior)), where=prior > 0)
    alone = np.isclose(lift, lift.max()).sum() == 1
    return {name: model.variables[v].states[int(lift.argmax())]} if alone else {}


def _unsmoothed(model: CoreModel) -> CoreModel | None:
    """The model on plain counts, or None if it has no smoothing."""
    if isinstance(model, JointDistribution):
        return replace(model, pseudocounts=Fraction(0)) if model.pseudocounts else None
    changes: dict[int, CPD] = {}
    for v, table in enumerate(model.cpds):
        if isinstance(table, TabularCPD) and table.counts is not None and any(table.pseudocounts):
            changes[v] = TabularCPD.from_counts(
                table.counts, [Fraction(0)] * len(table.pseudocounts), table.origin
            )
        elif isinstance(table, BagOfWordsCPD) and table.pseudocounts:
            changes[v] = replace(table, pseudocounts=Fraction(0))
    return model.with_cpds(changes) if changes else None

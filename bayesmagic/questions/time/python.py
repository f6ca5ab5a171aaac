"""What `Model`'s methods ask of a dynamic network."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from bayesmagic.common.arrays import Floats
from bayesmagic.compiler.time.findings import steps_in, terms_from
from bayesmagic.errors import QuestionError, Span
from bayesmagic.inference import Engine
from bayesmagic.language import syntax as s
from bayesmagic.language.literals import SourceLine
from bayesmagic.language.subscripts import with_plain_subscripts
from bayesmagic.model.dynamic import DynamicNetwork
from bayesmagic.model.evidence import Evidence
from bayesmagic.model.variables import Variable
from bayesmagic.questions.time.far import far_answer, long_run
from bayesmagic.questions.time.runs import drawn_run
from bayesmagic.questions.time.unrolling import (
    MOST_UNROLLED,
    chain_for,
    check_effects,
    last_step,
    unrolled,
    unrolled_evidence,
)

if TYPE_CHECKING:
    import pandas as pd


def checked_terms(network: DynamicNetwork, given: object) -> tuple[s.Term, ...]:
    terms = terms_from(given)
    check_effects(network, terms)
    for _, place in steps_in(network, terms):
        if place.kind not in ("step", "range"):
            raise QuestionError(
                "this evidence needs numbered steps", hint='for a row for each step, use ask("P(…[t] | …)")'
            )
    return terms


def posterior(network: DynamicNetwork, name: str, given: object) -> tuple[Variable, Floats]:
    span = Span(1, 1, len(name), name)
    word = with_plain_subscripts(s.Word(name, span), SourceLine(1, name, {}))
    question = s.Probability((s.Bare(word, span),), checked_terms(network, given), span)
    kinds = {place.kind for _, place in steps_in(network, question.targets)}
    answer = long_run(network, question) if "limit" in kinds else None
    if answer and not answer.settles:
        raise QuestionError(f"there is no long run for {name}: the chain goes round in a cycle")
    if kinds <= {"step"} and network.unrolled_size(last_step(network, question)) > MOST_UNROLLED:
        answer = far_answer(network, question)
    if answer and answer.variable and answer.distribution is not None:
        return replace(answer.variable, name=word.text), answer.distribution
    question, context = unrolled(network, question)
    v = context.discrete(word)
    return context.model.variables[v], context.engine.posterior([v], context.evidence(question.given))


def unrolled_for(network: DynamicNetwork, given: object) -> tuple[Engine, Evidence]:
    """Up to the last step of the evidence."""
    context, evidence = unrolled_evidence(network, checked_terms(network, given), 1)
    return context.engine, evidence


def log_probability(network: DynamicNetwork, given: object) -> float:
    terms = checked_terms(network, given)
    last = last_step(network, terms)
    if network.unrolled_size(last) > MOST_UNROLLED and (found := chain_for(network, terms, last)):
        return found[0].log_probability(found[1])
    context, evidence = unrolled_evidence(network, terms, 1)
    return context.engine.log_probability(evidence)


def sample(network: DynamicNetwork, steps: int, given: object, seed: int) -> pd.DataFrame:
    return drawn_run(network, steps, checked_terms(network, given), seed).frame()

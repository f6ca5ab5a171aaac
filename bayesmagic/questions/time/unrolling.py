"""A question about numbered steps, put to the ordinary network that has just those steps."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from bayesmagic.common.config import MAX_VARIABLES
from bayesmagic.common.subscripts import subscripted
from bayesmagic.compiler.time.findings import findings_of, steps_in
from bayesmagic.compiler.time.words import is_run, nodes_within, step_by_step, subscripts_of
from bayesmagic.errors import QuestionError, Span, Unidentified
from bayesmagic.inference import Engine, Findings, MarkovChain, state_count
from bayesmagic.language import syntax as s
from bayesmagic.model.dynamic import DynamicNetwork
from bayesmagic.model.evidence import Evidence
from bayesmagic.questions.shared.context import Context

MOST_UNROLLED = 400  # variables; a question that unrolls to more goes to the chain if it can
_MOST_STATES = 1024  # of a chain that is worth making for a run that could be unrolled

_Node = TypeVar("_Node")


def last_step(network: DynamicNetwork, node: object) -> int:
    """A run to t ends with its last value."""
    ends = [place.last for _, place in steps_in(network, node) if place.kind != "relative"]
    for run in nodes_within(node):
        if isinstance(run, s.Comparison) and is_run(run) and (place := subscripted(run.name.text)):
            ends.append(place.step + len(run.values) - 1)
    return max([network.first, *ends])


def unrolled(
    network: DynamicNetwork, node: _Node, context: Context | None = None, least: int = 0
) -> tuple[_Node, Context]:
    """The same words for each step, and the network up to the last of them, or to step `least`."""
    for place, word in subscripts_of(node):
        if place.kind in ("relative", "so_far", "limit"):
            example = network.processes.names[network.changing[0]]
            raise QuestionError(
                f"{word.text} cannot stand in this question",
                word.span,
                f"number the step; t and ∞ are for P({example}[t] | …) and P({example}[∞])",
            )
    if isinstance(node, s.Show):  # two steps, so that the arcs between steps are seen
        least = max(least, network.first + 1)
    last = max(last_step(network, node), least)
    at_zero = [process for process, place in steps_in(network, node) if place.step == 0]
    engine = Engine(network.unrolled(last, at_zero))
    return step_by_step(node), replace(context, engine=engine) if context else Context(engine)


def unrolled_evidence(
    network: DynamicNetwork, terms: Sequence[s.Term], least: int
) -> tuple[Context, Evidence]:
    statement, context = unrolled(network, s.WhatIf(tuple(terms), Span(1)), least=least)
    return context, context.evidence(statement.given)


def chain_for(
    network: DynamicNetwork, terms: Sequence[s.Term], last: int, also: Sequence[int] = ()
) -> tuple[MarkovChain, Findings] | None:
    """None if the evidence is more than findings, or if the unrolled network would be quicker."""
    findings = findings_of(network, terms)
    if findings is None:
        return None
    carried = {*findings.touched, *also}
    if state_count(network, carried) > _MOST_STATES and network.unrolled_size(last) <= MAX_VARIABLES:
        return None
    return MarkovChain(network, carried), findings


def check_effects(network: DynamicNetwork, node: object) -> None:
    """Tables learned around a hidden variable are one of many that fit, and their effects differ."""
    for part in nodes_within(node) if network.hidden_process else ():
        if isinstance(part, s.Do):
            raise Unidentified(
                f"{network.hidden_process} is hidden, so the data may not settle an effect in this model",
                part.span,
                "to take the learned tables as true, make a model from its `source`, less the `forbid do(…)`",
            )

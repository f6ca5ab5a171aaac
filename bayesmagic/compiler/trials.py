"""Repeated trials, `3 times Heads`: which variables can be drawn again, and beside what."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from bayesmagic.errors import QuestionError
from bayesmagic.language import syntax as s
from bayesmagic.model.cpd.canonical import LogicalCPD
from bayesmagic.model.cpd.computed import ComputedCPD
from bayesmagic.model.evidence import Event, Evidence, Is, Trials, holds, variables_in
from bayesmagic.model.graph import reachable
from bayesmagic.model.network import BayesianNetwork, CoreModel
from bayesmagic.model.notation import event_text


def trials_of(model: CoreModel, term: s.Times, event: Event) -> Trials:
    """`event` is what the term says of each trial."""
    text = event_text(event, model.variables)
    afresh = f"if every trial draws everything afresh, write `P({text})^{term.repeats}`"
    v, *others = dict.fromkeys(variables_in(event))
    if others:
        raise QuestionError("`times` draws one variable again, and this is about several", term.span, afresh)
    if not isinstance(model, BayesianNetwork):
        message = "`times` holds a variable's parents still, and a joint distribution has no arcs"
        raise QuestionError(message, term.span, afresh)
    if v in model.decisions:
        raise QuestionError(
            f"{model.names[v]} is a decision, which is chosen and not drawn", term.span, "name it once"
        )
    if not model.bare and isinstance(model.cpds[v], LogicalCPD | ComputedCPD):
        message = f"{model.names[v]} follows from other variables, which `times` would not draw again"
        raise QuestionError(message, term.span, afresh)
    states = np.flatnonzero(holds(event, lambda _: np.arange(model.sizes[v])))
    return Trials(Is(v, frozenset(states.tolist())), term.repeats, model.parents[v])


def pooled(runs: Iterable[Trials]) -> tuple[Trials, ...]:
    """With the runs of one event added up."""
    by_event: dict[Is, Trials] = {}
    for run in runs:
        earlier = by_event.get(run.event)
        by_event[run.event] = replace(run, count=earlier.count + run.count) if earlier else run
    return tuple(by_event.values())


def check_trials(model: CoreModel, evidence: Evidence, asked: Iterable[int] = ()) -> None:
    """Refuses what cannot stand beside the evidence's trials, in it or among the variables asked about."""
    if not evidence.trials:
        return
    assert isinstance(model, BayesianNetwork), "only a network has trials"
    if evidence.do and model.learned:
        raise QuestionError(
            "in a learned model, do(…) cannot be joined with `times`: the data may not settle their effect",
            hint="write the tables, or leave one of them out",
        )
    repeated = {trials.event.variable for trials in evidence.trials}
    named = {*asked, *evidence.variables, *repeated}
    for v in sorted(repeated):
        name = model.names[v]
        if v in evidence.do:
            message = f"do(…) sets {name}, so `times` cannot draw it again"
            raise QuestionError(message, hint="keep one of them")
        if below := named.intersection(reachable(model.children, model.children[v])):
            other = model.names[min(below)]
            raise QuestionError(
                f"{other} depends on {name}, which is repeated, and nothing says on which of its trials",
                hint=f"leave {other} out, or give the trial that it depends on a variable of its own",
            )

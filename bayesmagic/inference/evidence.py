"""Evidence as factors. Every method of inference gets them here.

An observed state is not a factor: it is sliced out of the tables. Jeffrey's rule has already been turned into
a likelihood by the engine.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TypeAlias

import numpy as np

from bayesmagic.common.arrays import Floats, Ints, log
from bayesmagic.errors import QuestionError
from bayesmagic.model.evidence import Event, Evidence, Is, holds
from bayesmagic.model.network import BayesianNetwork, CoreModel

# Some variables, and logarithms with an axis for each. In a batch, a last axis runs over the rows.
LogFactor: TypeAlias = tuple[tuple[int, ...], Floats]


def likelihood_factors(model: CoreModel, evidence: Evidence) -> list[LogFactor]:
    """log P(finding | some variables), for each leaf, run of trials, likelihood and event on one variable."""
    factors: list[LogFactor] = []
    if isinstance(model, BayesianNetwork):
        for leaf, value in evidence.leaf_values.items():
            factors.append((model.parents[leaf], model.cpds[leaf].log_likelihood(value)))
        for trials in evidence.trials:
            if trials.count:
                factors.append((trials.parents, trials.count * log(model.trial_chances(trials.event))))
    factors += [((weights.variable,), weights.logs) for weights in evidence.likelihoods]
    for event in evidence.events:
        if isinstance(event, Is):
            logs = np.full(model.sizes[event.variable], -np.inf)
            logs[list(event.states)] = 0
            factors.append(((event.variable,), logs))
    return factors


def compound_events(evidence: Evidence) -> list[Event]:
    """The rest of the evidence. One factor over all of such an event's variables could be vast."""
    return [event for event in evidence.events if not isinstance(event, Is)]


def by_scope(factors: Iterable[LogFactor]) -> dict[tuple[int, ...], Floats]:
    """The product of the factors over each scope, taken before any leaves its logarithms."""
    sums: dict[tuple[int, ...], Floats] = {}
    for scope, logs in factors:
        sums[scope] = sums[scope] + logs if scope in sums else logs
    return sums


def log_weights(model: CoreModel, evidence: Evidence, codes: Ints) -> Floats:
    """(rows,): the log of the product of the evidence's factors, at each row of (variables, rows) states."""
    logs = np.zeros(codes.shape[1])
    for scope, values in by_scope(likelihood_factors(model, evidence)).items():
        logs += values[tuple(codes[v] for v in scope)]
    for v, state in evidence.observed.items():
        logs[codes[v] != state] = -np.inf
    for event in compound_events(evidence):
        logs[~holds(event, codes.__getitem__)] = -np.inf
    return logs


def refuse_trials(evidence: Evidence, what: str) -> None:
    """For work that takes an answer to be linear in each entry of each table."""
    if evidence.trials:
        raise QuestionError(
            f"{what} takes each table entry once, and `times` raises entries to a power",
            hint="give each trial a variable of its own",
        )

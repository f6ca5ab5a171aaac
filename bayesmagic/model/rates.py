"""Beta–binomial updating: the successes and failures that some evidence gives an unknown rate."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from bayesmagic.common.arrays import Floats
from bayesmagic.errors import QuestionError
from bayesmagic.model.beta import log_beta
from bayesmagic.model.cpd.rates import AtRateCPD, BetaCPD
from bayesmagic.model.evidence import Evidence, Is, Trials, state_is
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.model.notation import trials_text


def prior_of(network: BayesianNetwork, rate: int) -> BetaCPD:
    cpd = network.cpds[rate]
    assert isinstance(cpd, BetaCPD)
    return cpd


def draws_of(network: BayesianNetwork, child: int) -> AtRateCPD:
    cpd = network.cpds[child]
    assert isinstance(cpd, AtRateCPD)
    return cpd


class Tally(NamedTuple):
    """The likelihood is C θ^successes (1 − θ)^failures, where C multiplies the binomial coefficients."""

    successes: int
    failures: int
    log_coefficients: float

    def added_to(self, prior: BetaCPD) -> BetaCPD:
        """The posterior, Beta(a + successes, b + failures)."""
        return BetaCPD(np.asarray(prior.a + self.successes), np.asarray(prior.b + self.failures))

    def log_likelihoods(self, prior: BetaCPD) -> Floats:
        """(*parents): with θ integrated out, it is C B(a + successes, b + failures) / B(a, b)."""
        posterior = self.added_to(prior)
        return log_beta(posterior.a, posterior.b) - log_beta(prior.a, prior.b) + self.log_coefficients


def tally(network: BayesianNetwork, rate: int, evidence: Evidence) -> Tally:
    """From the trials of the rate's children, and from those children that are observed."""
    children = set(network.children[rate]).difference(evidence.do)
    seen = (Trials(state_is(v, state), 1, (rate,)) for v, state in evidence.observed.items())
    successes, failures, log_coefficients = 0, 0, 0.0
    for trials in (*evidence.trials, *seen):
        if trials.event.variable not in children or not trials.count or _is_sure(network, trials.event):
            continue
        if len(trials.event.states) > 1:
            raise QuestionError(
                f"{trials_text(trials, network.variables)} gives no one count of successes, so no Beta",
                hint="repeat one state at a time, or give each such trial a variable of its own",
            )
        if not trials.event.states:
            return Tally(0, 0, -math.inf)
        cpd, (state,) = draws_of(network, trials.event.variable), trials.event.states
        successes += trials.count * cpd.successes[state]
        failures += trials.count * (cpd.draws - cpd.successes[state])
        log_coefficients += trials.count * float(cpd.log_coefficients[state])
    return Tally(successes, failures, log_coefficients)


def _is_sure(network: BayesianNetwork, event: Is) -> bool:
    return len(event.states) == network.sizes[event.variable]

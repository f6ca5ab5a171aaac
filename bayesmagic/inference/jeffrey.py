"""Jeffrey's rule (1965), for `belief(…)`: X must end with the posterior q, and so

    P(A | belief, e) = Σₓ q(x) P(A | x, e)

Virtual evidence with the likelihood q(x) / P(x | e) gives the same, from one question in place of many.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction

import numpy as np

from bayesmagic.common.arrays import Floats
from bayesmagic.common.names import name_text
from bayesmagic.common.numbers import fraction_from_log
from bayesmagic.errors import LimitError
from bayesmagic.model.evidence import Evidence, StateWeights, state_is

_LEAST_BELIEVED_LOG = -5e7  # a likelihood that undid less than this would leave under eight right digits


class FarBelief(LimitError):
    """A belief that cannot be put as a likelihood."""


def by_jeffreys_rule(evidence: Evidence, answer: Callable[[Evidence], Floats]) -> Floats:
    """Σₓ q(x) answer(x, e), which takes a question for each state and loses no digits."""
    return np.asarray(sum(float(weight) * answer(case) for weight, case in evidence.cases()))


def belief_as_likelihood(
    evidence: Evidence, name: str, before: Floats, log_probability: Callable[[Evidence], float]
) -> Evidence | None:
    """`before` is P(X | e), and `name` is X's. None if the belief is in a state that e rules out."""
    assert evidence.jeffrey is not None
    variable, rest = evidence.jeffrey.variable, replace(evidence, jeffrey=None)
    ratios = []
    for state, wanted in enumerate(evidence.jeffrey.values):
        chance = Fraction(float(before[state]))
        if wanted and before[state] < 1e-100:  # it may have underflowed
            log_both = log_probability(rest.also(state_is(variable, state)))
            if log_both == -math.inf:
                return None
            log_chance = log_both - log_probability(rest)
            if log_chance < _LEAST_BELIEVED_LOG:
                raise FarBelief(
                    f"the belief about {name_text(name)} is too far from what the other evidence says, "
                    "for this question to keep its digits",
                    hint="ask `P(…)`, or give one state in place of the belief",
                )
            chance = fraction_from_log(log_chance)
        ratios.append(wanted / chance if wanted else wanted)
    return replace(rest, likelihoods=(*rest.likelihoods, StateWeights(variable, tuple(ratios))))

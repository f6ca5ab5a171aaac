"""How far data settles an answer from a counted joint distribution, whose posterior is one Dirichlet.

Adding up some entries of a Dirichlet gives a Dirichlet. So the combinations of states are pooled by which of
the question's events hold in them, and only those few pools are drawn.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np

from bayesmagic.common.arrays import Floats
from bayesmagic.common.config import check_count
from bayesmagic.errors import QuestionError
from bayesmagic.inference import SMOOTH_HINT, Conditioned, Engine, dirichlet_draws
from bayesmagic.model.evidence import And, Event, Evidence, Not
from bayesmagic.model.network import JointDistribution
from bayesmagic.model.notation import event_text

_MOST_POOLS = 256


def _condition(evidence: Evidence) -> Event:
    if evidence.likelihoods or evidence.jeffrey:
        message = "an interval from a joint distribution takes no likelihood(…) or belief(…)"
        raise QuestionError(message, hint="write arcs beside the data, or give a state")
    return And(evidence.conditions)


def _pools(
    engine: Engine, joint: JointDistribution, asked: Sequence[Conditioned]
) -> tuple[Floats, Floats, Floats]:
    """The Dirichlet's α for each pool, and two (asked, pools) arrays of 0 and 1.

    The first says where each question's event and evidence both hold, and the second where its evidence does.
    """
    uniform = Engine(replace(joint, pseudocounts=Fraction(1)))
    pools: list[tuple[tuple[Event, ...], tuple[int, ...]]] = [((), ())]  # events, and marks
    for event, evidence in asked:
        given = _condition(evidence)
        # A question marks a pool 0 if its evidence fails, 1 if only that holds, and 2 if its event does too.
        sides = (Not(given),) if given != And(()) else None, (Not(event), given), (event, given)
        pools = [
            (events + side, (*marks, mark))
            for events, marks in pools
            for mark, side in enumerate(sides)
            if side and uniform.is_possible(Evidence().also(And(events + side)))
        ]
        check_count(len(pools), _MOST_POOLS, "cases in one interval", "ask about fewer probabilities")
    pools = [(events, marks) for events, marks in pools if any(marks)]
    total = joint.total_weight
    log_total = math.log(total.numerator) - math.log(total.denominator)
    logs = np.array([engine.log_probability(Evidence().also(And(events))) for events, _ in pools]) + log_total
    if logs.min() == -math.inf:
        parts = [part for part in pools[int(logs.argmin())][0] if part != And(())]
        case = event_text(And(tuple(parts)), joint.variables)
        raise QuestionError(f"this interval would rest on a count of 0: no row has {case}", hint=SMOOTH_HINT)
    states = np.array([marks for _, marks in pools]).T
    return np.exp(np.minimum(logs, 600)), (states == 2).astype(float), (states > 0).astype(float)


def joint_entry_posterior(
    engine: Engine, joint: JointDistribution, asked: Conditioned
) -> tuple[float, float] | None:
    """a and b of the Beta that one probability has, unless logic alone settles it."""
    alphas, _, _ = _pools(engine, joint, [asked])
    return (float(alphas[1]), float(alphas[0])) if len(alphas) == 2 else None


def joint_answers_under_draws(
    engine: Engine,
    joint: JointDistribution,
    asked: Sequence[Conditioned],
    count: int,
    rng: np.random.Generator,
) -> Floats:
    """(asked, count)."""
    alphas, both, given = _pools(engine, joint, asked)
    draws = dirichlet_draws(alphas, count, rng)
    return np.asarray((both @ draws) / (given @ draws))

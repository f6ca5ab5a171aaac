"""`P(A > B | …)` for two unknown rates: the question of an A/B test."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from bayesmagic.common.arrays import Floats
from bayesmagic.common.names import name_text
from bayesmagic.errors import QuestionError
from bayesmagic.inference import Engine
from bayesmagic.language import syntax as s
from bayesmagic.model.beta import probability_greater
from bayesmagic.model.evidence import Evidence
from bayesmagic.model.network import BayesianNetwork, CoreModel
from bayesmagic.model.rates import prior_of
from bayesmagic.questions.probability.discrete import Probabilities
from bayesmagic.questions.shared.query import Given, each_case

MOST_PAIRS = 1000  # of Betas, each of which is one integral


def rates_compared(model: CoreModel, targets: Sequence[s.Condition]) -> tuple[int, int] | None:
    """The higher rate and the lower, if all that is asked is whether one is above another."""
    match targets:
        case [s.Comparison(name=name, sign="<" | "<=" | ">" | ">=" as sign, values=[word])]:
            left, right = model.spellings.get(name.text), model.spellings.get(word.text)
            if left is not None and right is not None and left != right and {left, right} <= set(model.rates):
                return (left, right) if ">" in sign else (right, left)
    return None


def one_above_other(engine: Engine, rates: tuple[int, int], given: Given) -> Probabilities:
    names = [name_text(engine.model.names[rate]) for rate in rates]
    for rate, name in zip(rates, names, strict=True):
        if rate in given.evidence.leaf_values:
            hint = f"leave it out, or compare each with a number, as in `P({name} > 0.5)`"
            raise QuestionError(f"{name} is given, so it cannot also be compared with a rate", hint=hint)
    cases = each_case(engine, given, lambda evidence: _chance(engine, rates, evidence))
    return Probabilities(engine.model, " > ".join(names), (), given, cases)


def _chance(engine: Engine, rates: tuple[int, int], evidence: Evidence) -> Floats:
    """Σᵤ P(u | e) P(A > B | u), since the rates are independent given their parents and counts, u."""
    tables, plain = engine.rates_as_leaves(rates, evidence)
    network = tables.model
    assert isinstance(network, BayesianNetwork)
    scope = list(dict.fromkeys(parent for rate in rates for parent in network.parents[rate]))
    weights = tables.posterior(scope, plain) if scope else np.ones(())
    cases = np.argwhere(weights)
    counts = []
    for rate in rates:
        beta, rows = prior_of(network, rate), tuple(cases[:, scope.index(u)] for u in network.parents[rate])
        counts += [np.broadcast_to(count[rows], len(cases)) for count in (beta.a, beta.b)]
    pairs, which = np.unique(np.column_stack(counts), axis=0, return_inverse=True)
    if len(pairs) > MOST_PAIRS:
        raise QuestionError(
            f"these rates mix {len(pairs):,} pairs of Betas, past the limit of {MOST_PAIRS:,}",
            hint="give each count one value, and no range",
        )
    chances = np.array([probability_greater(*pair) for pair in pairs.tolist()])
    return np.asarray(min(weights[weights != 0] @ chances[which.ravel()], 1.0))

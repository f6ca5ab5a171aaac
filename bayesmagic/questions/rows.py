"""A joint distribution as a list of rows, with each row's probability under some evidence."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from bayesmagic.common.arrays import Floats, Ints, Mask, log
from bayesmagic.common.indexing import unique_rows
from bayesmagic.inference import Engine
from bayesmagic.model.evidence import And, Evidence, holds, state_is
from bayesmagic.model.network import JointDistribution

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class JointRows:
    """Only the stored rows: each other combination has the probability `rest`."""

    joint: JointDistribution
    evidence: Evidence
    priors: Floats
    rest: Fraction
    posteriors: Floats | None = None
    log_evidence: float = 0.0

    def frame(self) -> pd.DataFrame:
        import pandas as pd

        joint = self.joint
        levels = [list(variable.states) for variable in joint.variables]
        index = pd.MultiIndex(levels, joint.codes.tolist(), names=joint.names)
        columns = {"probability": self.priors}
        if self.posteriors is not None:
            columns = {"probability": self.posteriors, "prior": self.priors}
        if joint.written is None:
            columns["count"] = joint.weights
        return pd.DataFrame(columns, index)


def rows_under(engine: Engine, evidence: Evidence) -> JointRows:
    joint = engine.model
    assert isinstance(joint, JointDistribution)
    # Exact, since smoothing can spread over more combinations than a float can count.
    total = Fraction(joint.weights.sum()) + joint.pseudocounts * math.prod(joint.sizes)
    rest = joint.pseudocounts / total
    priors = joint.weights * float(1 / total) + float(rest)
    if not evidence:
        return JointRows(joint, evidence, priors, rest)
    log_evidence = engine.require_possible(evidence)
    plain = engine.without_jeffrey(evidence)
    log_scale = math.log(total.denominator) - math.log(total.numerator) - engine.log_probability(plain)
    logs = log((joint.weights + float(joint.pseudocounts)) * fitting(plain, joint.codes.__getitem__))
    for soft in plain.likelihoods:
        logs = logs + soft.logs[joint.codes[soft.variable]]
    return JointRows(joint, evidence, priors, rest, np.exp(logs + log_scale), log_evidence)


def fitting(evidence: Evidence, column: Callable[[int], Ints]) -> Mask:
    """The rows that the evidence allows, whatever its likelihoods; one True if it says nothing."""
    states = (state_is(v, state) for v, state in evidence.observed.items())
    return holds(And((*states, *evidence.events)), column)


def merged(codes: Ints) -> tuple[Ints, Ints]:
    """The distinct columns in order, and the place of each column among them."""
    examples, places = unique_rows(codes)
    return codes[:, examples].astype(np.intp), places

"""The mean and the variance of a quantity, under some evidence."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from bayesmagic.common.arrays import Floats
from bayesmagic.errors import LimitError
from bayesmagic.inference import Engine
from bayesmagic.model.evidence import Evidence
from bayesmagic.model.quantities import Quantity, variables_of

_NOISE = 1e-14  # a sum this much smaller than its terms is rounding error


class Spread(NamedTuple):
    mean: float
    variance: float


def total(terms: Floats) -> float:
    """Their sum, which is exactly 0 if they cancel."""
    amount = float(terms.sum())
    if not math.isfinite(amount):
        raise LimitError("the result is too large to hold: it is past 1e308", hint="scale the numbers down")
    return 0.0 if abs(amount) <= _NOISE * np.abs(terms).sum() else amount


@np.errstate(over="ignore", invalid="ignore")
def moments_from(values: Floats, chances: Floats) -> Spread:
    """E[X] = Σₓ x P(x), and Var(X) = Σₓ (x − E[X])² P(x)."""
    mean = total(values * chances)
    return Spread(mean, total((values - mean) ** 2 * chances))


def moments_of(engine: Engine, quantity: Quantity, evidence: Evidence) -> Spread:
    if not all(engine.model.variables[v].discrete for v in variables_of(quantity)):
        raise LimitError("a moment needs variables with states")
    values, chances = engine.distribution(quantity, evidence)
    return moments_from(np.array(values, dtype=float), chances)

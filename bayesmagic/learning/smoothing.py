"""A spec's smoothing and class prior, in the terms of one variable."""

from __future__ import annotations

from fractions import Fraction

import numpy as np

from bayesmagic.common.names import spell
from bayesmagic.common.numbers import sums_to_one
from bayesmagic.common.wording import listing
from bayesmagic.errors import ModelError, at
from bayesmagic.learning.spec import place
from bayesmagic.model.cpd.statistics import EstimationSettings
from bayesmagic.model.cpd.tabular import TabularCPD
from bayesmagic.model.provenance import NO_SMOOTHING, DataReport, LearningSpec, Shares
from bayesmagic.model.variables import Variable


def estimation_settings(spec: LearningSpec, variable: Variable, report: DataReport) -> EstimationSettings:
    """A classifier's class is smoothed only by name. A written `smooth` and plain naive Bayes never lean."""
    spec, name = report.effective_spec(spec), variable.name
    is_class = spec.shape == "classifier" and name == spec.target
    smoothing = spec.smoothing_of.get(name, NO_SMOOTHING if is_class else spec.general_smoothing)
    shares: tuple[Fraction, ...] = ()
    if smoothing.shares:
        with at(place(spec, "smoothing_of", name)):
            if not variable.discrete:
                raise ModelError(f"{name} is {variable.adjective}, and has no states to give shares to")
            shares = tuple(shares_by_state(smoothing.shares, variable))
    backoff_from: int | None = 2 if spec.shape == "classifier" else 1
    if variable.discrete and (spec.smoothing is not None or name in spec.smoothing_of):
        backoff_from = None
    return EstimationSettings(
        smoothing.amount,
        smoothing.spread,
        shares,
        sample_variance=spec.variance == "sample",
        relative_weights=report.weighting != "counts",
        backoff_from=backoff_from,
    )


def shares_by_state(shares: Shares, variable: Variable) -> list[Fraction]:
    """A share for each state. One may be left out, and is the remainder."""
    given: dict[int, Fraction] = {}
    for word, share in shares:
        state = variable.find(word)
        if state in given:
            raise ModelError(f"{variable.name} = {variable.states[state]} is given two shares")
        given[state] = share
    total = sum(given.values(), Fraction(0))
    rest = [state for s, state in enumerate(variable.states) if s not in given]
    if len(rest) > 1 or (rest and total == 1):
        raise ModelError(f"no share is given for {listing(rest, last=' or ')} of {variable.name}")
    if rest and total <= 1:
        return [given.get(s, 1 - total) for s in range(len(variable.states))]
    if rest or not sums_to_one(total):  # the compiler has rescaled what rounding explains
        raise ModelError(f"the shares of {variable.name} add up to {spell(total)}, not 1")
    return [given[s] / total for s in range(len(variable.states))]


def prior_table(spec: LearningSpec, variable: Variable) -> TabularCPD:
    size = len(variable.states)
    with at(place(spec, "prior")):
        prior = spec.prior
        shares = shares_by_state(prior, variable) if isinstance(prior, tuple) else [Fraction(1, size)] * size
    return TabularCPD(np.array(shares, dtype=float), "written", np.array(shares, dtype=object))

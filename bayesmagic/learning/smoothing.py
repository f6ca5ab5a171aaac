"""What smoothing and priors add to the counts, and how the report says so."""

from __future__ import annotations

from fractions import Fraction

import numpy as np

from bayesmagic.common.names import spell
from bayesmagic.common.numbers import sums_to_one
from bayesmagic.common.wording import counted, listing
from bayesmagic.errors import ModelError, at
from bayesmagic.learning.naming import place
from bayesmagic.model.cpd.tabular import TabularCPD
from bayesmagic.model.provenance import LearningSpec, Shares, Smoothing
from bayesmagic.model.variables import Variable

_NONE = Smoothing(Fraction(0))


def general(spec: LearningSpec) -> Smoothing:
    return spec.smoothing or (_NONE if spec.shape == "joint" else Smoothing())


def smoothing_of(spec: LearningSpec, name: str) -> Smoothing:
    is_class = spec.shape == "classifier" and name == spec.target
    return spec.smoothing_of.get(name, _NONE if is_class else general(spec))


def pseudocounts(spec: LearningSpec, variable: Variable) -> tuple[Fraction, ...]:
    """What is added to the count of each state, in every row of its table."""
    smoothing, size = smoothing_of(spec, variable.name), len(variable.states)
    if not smoothing.shares:
        return (smoothing.amount / size if smoothing.spread else smoothing.amount,) * size
    with at(place(spec, "smoothing_of", variable.name)):
        return tuple(smoothing.amount * share for share in in_order(smoothing.shares, variable))


def imagined_words(spec: LearningSpec, name: str, outcomes: int) -> Fraction:
    """What is added to the count of each word. Under presence a word has two outcomes."""
    smoothing = smoothing_of(spec, name)
    if smoothing.shares:
        raise ModelError(
            f"{name} is text, and has no states to give shares to", place(spec, "smoothing_of", name)
        )
    return smoothing.amount / max(outcomes, 1) if smoothing.spread else smoothing.amount


def in_order(shares: Shares, variable: Variable) -> list[Fraction]:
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
        shares = in_order(prior, variable) if isinstance(prior, tuple) else [Fraction(1, size)] * size
    return TabularCPD(np.array(shares, dtype=float), "written", np.array(shares, dtype=object))


def _text(smoothing: Smoothing) -> str:
    if not smoothing.amount:
        return "none (plain counts)"
    if not smoothing.spread:
        return f"add {spell(smoothing.amount)} to every count" + " (Laplace)" * (smoothing.amount == 1)
    shares = ", ".join(f"{state} {spell(share)}" for state, share in smoothing.shares)
    how = f"shared as {shares}" if shares else "spread evenly"
    return f"{counted(float(smoothing.amount), 'imagined row')}, {how}"


def smoothing_text(spec: LearningSpec) -> str:
    special = (f"for {name}, {_text(smoothing)}" for name, smoothing in spec.smoothing_of.items())
    return "; ".join([_text(general(spec)), *special])

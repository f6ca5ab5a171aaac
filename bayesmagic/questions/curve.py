"""An answer as a function of one table entry, while the rest of that entry's row keeps its proportions.

Every probability of a network is linear in the entry, so a conditional one is a ratio of two lines
(Castillo, Gutiérrez and Hadi, 1997). Their values at 0 and at 1 fix them.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from bayesmagic.common.arrays import Floats
from bayesmagic.inference import query
from bayesmagic.model.cpd.base import covaried_row
from bayesmagic.model.cpd.tabular import TabularCPD
from bayesmagic.model.evidence import Event, Evidence, event_text, evidence_text, state_is
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.questions.query import question_text


@dataclass(frozen=True)
class Entry:
    network: BayesianNetwork
    variable: int
    index: tuple[int, ...]  # the parents' states, then the variable's

    @property
    def value(self) -> float:
        return float(self.network.table(self.variable).values[self.index])

    @property
    def text(self) -> str:
        variables = self.network.variables
        row = Evidence(dict(zip(self.network.parents[self.variable], self.index, strict=False)))
        subject = event_text(state_is(self.variable, self.index[-1]), variables)
        return question_text(subject, evidence_text(row, variables))

    def row_at(self, value: float) -> Floats:
        """The row with this entry changed. Others that are all 0 share the remainder evenly."""
        return covaried_row(self.network.table(self.variable).values[self.index[:-1]], self.index[-1], value)

    def network_at(self, value: float) -> BayesianNetwork:
        values = self.network.table(self.variable).values.copy()
        values[self.index[:-1]] = self.row_at(value)
        return self.network.with_cpds({self.variable: TabularCPD(values)})


@dataclass(frozen=True)
class Quotient:
    """`weight` times one line over another, each given by its values at 0 and at 1."""

    weight: float
    top: tuple[float, float]
    bottom: tuple[float, float]
    log_scale: float  # both lines were divided by this, against underflow

    def at(self, x: Floats) -> Floats:
        top, bottom = self.top, self.bottom
        if not min(bottom):  # the evidence is impossible at one end, and the entry cancels elsewhere
            return np.full(x.shape, self.weight * max(top) / max(bottom))
        return self.weight * (top[0] * (1 - x) + top[1] * x) / (bottom[0] * (1 - x) + bottom[1] * x)


@dataclass(frozen=True)
class Curve:
    """One quotient or, under a belief, one for each state believed in."""

    quotients: tuple[Quotient, ...]

    def at(self, entries: Floats | list[float]) -> Floats:
        x = np.asarray(entries, dtype=float)
        return np.clip(sum((quotient.at(x) for quotient in self.quotients), np.zeros(x.shape)), 0, 1)


def curve(entry: Entry, event: Event, evidence: Evidence) -> Curve:
    ends = entry.network_at(0), entry.network_at(1)
    quotients = []
    for weight, given in evidence.cases():
        bottoms = [query.log_probability(end, given) for end in ends]
        scale = max(bottoms)
        if scale == -math.inf:
            raise query.impossible(entry.network, evidence)
        tops = [query.log_probability(end, given.also(event)) for end in ends]
        top0, top1, bottom0, bottom1 = (math.exp(log - scale) for log in (*tops, *bottoms))
        quotients.append(Quotient(float(weight), (top0, top1), (bottom0, bottom1), scale))
    return Curve(tuple(quotients))

"""An answer as a function of one parameter, while the rest of that parameter's row keeps its proportions.

Every probability of a network is linear in the parameter x, so a conditional one is a ratio of two lines
(Castillo, Gutiérrez and Hadi, 1997), and their values at 0 and at 1 fix them:

    P(A | e) = (P₀(A, e) (1 − x) + P₁(A, e) x) / (P₀(e) (1 − x) + P₁(e) x)
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayesmagic.common.arrays import Floats
from bayesmagic.inference import Engine
from bayesmagic.model.cpd.base import DiscreteCPD, ParameterTable, covaried_row
from bayesmagic.model.evidence import Event, Evidence, state_is
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.model.notation import event_text
from bayesmagic.render.labels import condition_text
from bayesmagic.render.math import Prob


@dataclass(frozen=True)
class Parameter:
    """One number of one CPD."""

    network: BayesianNetwork
    variable: int
    position: int  # of its table, among the CPD's `parameters`
    index: tuple[int, ...]  # in that table: the states of its parents, then the variable's

    @cached_property
    def table(self) -> ParameterTable:
        return self.network.table(self.variable).parameters[self.position]

    @property
    def value(self) -> float:
        return float(self.table.values[self.index])

    @property
    def text(self) -> str:
        return parameter_text(self.network, self.variable, self.table, self.index)

    def row_at(self, value: float) -> Floats:
        return covaried_row(self.table.values[self.index[:-1]], self.index[-1], value)

    def cpd_at(self, value: float) -> DiscreteCPD:
        values = self.table.values.copy()
        values[self.index[:-1]] = self.row_at(value)
        return self.network.table(self.variable).with_parameters(self.position, values)


def parameter_text(network: BayesianNetwork, v: int, table: ParameterTable, index: tuple[int, ...]) -> str:
    """`P(Wet | not Rain)`, `strength of Flu for Fever`, `leak of Fever`."""
    *row, state = index
    parents = [network.parents[v][place] for place in table.given]
    subject = event_text(state_is(v, state), network.variables)
    given = condition_text(network, parents, row)
    if table.kind == "link":
        return f"strength of {given} for {subject}"
    if table.kind == "leak":
        return f"leak of {subject}"
    return Prob(subject, given).text


@dataclass(frozen=True)
class RatioOfLines:
    """`weight` times one line over another, each given by its values at 0 and at 1."""

    weight: float
    top: tuple[float, float]
    bottom: tuple[float, float]
    log_scale: float  # both lines were divided by this, against underflow

    def at(self, x: Floats) -> Floats:
        top, bottom = self.top, self.bottom
        if not min(bottom):  # the evidence is impossible at one end, and the parameter cancels elsewhere
            return np.full(x.shape, self.weight * max(top) / max(bottom))
        return self.weight * (top[0] * (1 - x) + top[1] * x) / (bottom[0] * (1 - x) + bottom[1] * x)


@dataclass(frozen=True)
class SensitivityFunction:
    """One ratio or, under a belief, the sum of one for each state believed in."""

    ratios: tuple[RatioOfLines, ...]

    def at(self, values: Floats | list[float]) -> Floats:
        x = np.asarray(values, dtype=float)
        return np.clip(sum((ratio.at(x) for ratio in self.ratios), np.zeros(x.shape)), 0, 1)


def sensitivity_function(
    engine: Engine, parameter: Parameter, event: Event, evidence: Evidence
) -> SensitivityFunction:
    ends = [engine.with_cpds({parameter.variable: parameter.cpd_at(x)}) for x in (0, 1)]
    ratios = []
    for weight, case in evidence.cases():
        bottoms = [end.log_probability(case) for end in ends]
        scale = max(bottoms)
        if scale == -math.inf:
            raise engine.impossible(evidence)
        tops = [end.log_probability(case.also(event)) for end in ends]
        top0, top1, bottom0, bottom1 = (math.exp(log - scale) for log in (*tops, *bottoms))
        ratios.append(RatioOfLines(float(weight), (top0, top1), (bottom0, bottom1), scale))
    return SensitivityFunction(tuple(ratios))

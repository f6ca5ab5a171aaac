"""Describes the form control that sets one variable."""

from __future__ import annotations

import math

import numpy as np

from bayesmagic.common.names import spell
from bayesmagic.model.cpd.gaussian import GaussianCPD
from bayesmagic.model.evidence import Evidence
from bayesmagic.model.network import BayesianNetwork, CoreModel
from bayesmagic.notebook.widget import Json

_MOST_CHOICES = 500  # more states than this are typed


def control(model: CoreModel, v: int) -> Json:
    variable = model.variables[v]
    common = {"v": v, "name": variable.name}
    if variable.discrete and len(variable.states) <= _MOST_CHOICES:
        return {**common, "kind": "choice", "states": variable.states}
    table = model.cpds[v] if isinstance(model, BayesianNetwork) else None
    if not isinstance(table, GaussianCPD):
        return {**common, "kind": "word" if variable.discrete else "text"}
    reach = 3 * np.sqrt(table.variance)
    low, high = float((table.mean - reach).min()), float((table.mean + reach).max())
    places = 2 - round(math.log10(high - low or 1))
    step = 10.0**-places
    low, high = round(math.floor(low / step) * step, places), round(math.ceil(high / step) * step, places)
    return {**common, "kind": "number", "low": low, "high": high, "step": step}


def control_value(model: CoreModel, evidence: Evidence, v: int) -> int | str | None:
    """As the control holds it: the position of a choice, else text."""
    if v in evidence.leaf_values:
        return spell(evidence.leaf_values[v])
    state, states = evidence.do.get(v, evidence.observed.get(v)), model.variables[v].states
    return state if state is None or len(states) <= _MOST_CHOICES else states[state]

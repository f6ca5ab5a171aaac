"""Describes the form control that sets one variable, for controls.js to draw."""

from __future__ import annotations

import math

from bayesmagic.common.names import spell
from bayesmagic.model.evidence import Evidence
from bayesmagic.model.network import BayesianNetwork, CoreModel
from bayesmagic.model.regions import Region
from bayesmagic.model.variables import Variable
from bayesmagic.notebook.widgets.base import JsonObject
from bayesmagic.render.boxes import fixed_state

MOST_LISTED = 500  # states; with more, a state is typed


def is_listed(variable: Variable) -> bool:
    """Whether its control is a list of its states."""
    return variable.discrete and len(variable.states) <= MOST_LISTED


def control(network: BayesianNetwork, v: int) -> JsonObject:
    variable = network.variables[v]
    common: JsonObject = {"v": v, "name": variable.name}
    if is_listed(variable):
        return common | {"kind": "choice", "states": variable.states}
    if variable.discrete:
        return common | {"kind": "word"}
    if usual := network.cpds[v].usual_range():
        low, high = _extent_of_data(network, variable) or usual
        scale = {"low": low, "high": high, "step": 1} if variable.whole else slider_scale(low, high)
        return common | {"kind": "number"} | scale
    return common | {"kind": "text"}


def _extent_of_data(network: BayesianNetwork, variable: Variable) -> tuple[float, float] | None:
    columns = network.learned.report.columns if network.learned else ()
    extent = next((column.extent for column in columns if column.name == variable.name), None)
    return extent if extent and extent[0] < extent[1] else None


def slider_scale(low: float, high: float) -> JsonObject:
    """From 100 to 1,000 steps of a power of ten, between round ends that take in this range."""
    places = 2 - math.floor(math.log10(high - low or 1))
    step = 10.0**-places
    return {
        "low": round(math.floor(low / step) * step, places),
        "high": round(math.ceil(high / step) * step, places),
        "step": step,
    }


def control_value(model: CoreModel, evidence: Evidence, v: int) -> int | str | None:
    """As the control holds it: a position in its list, or text. None if the variable is unknown."""
    if v in evidence.leaf_values:
        reading = evidence.leaf_values[v]
        return None if isinstance(reading, Region) else spell(reading)  # a range has a chip
    variable, state = model.variables[v], fixed_state(v, evidence)
    return state if state is None or is_listed(variable) else variable.states[state]

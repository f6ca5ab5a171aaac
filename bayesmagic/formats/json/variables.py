"""Variables in JSON, and the family that gives a flat list of numbers its axes."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bayesmagic.common.config import MAX_AXES
from bayesmagic.formats.json.codec import (
    FLAG,
    NUMBER,
    TEXT,
    TEXTS,
    Codec,
    Fields,
    Json,
    Key,
    list_of,
    one_of,
    record,
    require,
    spelled,
)
from bayesmagic.model.amounts import AmountFormat
from bayesmagic.model.dates import ORDERS, PART_NAMES, DatePart
from bayesmagic.model.variables import Variable

_AMOUNTS = record(AmountFormat, unit=Key("unit", TEXT), decimal=Key("decimal_mark", one_of(".", ",")))
_DATE_PART = record(
    DatePart,
    column=Key("column", TEXT, required=True),
    part=Key("part", one_of(*PART_NAMES), required=True),
    order=Key("order", one_of(*ORDERS)),
)
_VARIABLE = record(
    Variable,
    name=Key("name", TEXT, required=True),
    domain=Key(
        "type", spelled({"discrete": "discrete", "gaussian": "continuous", "text": "text", "rate": "rate"})
    ),
    states=Key("states", TEXTS),
    edges=Key("bin_edges", list_of(NUMBER)),
    whole=Key("whole", FLAG, omit_empty=True),
    ordered=Key("ordered", FLAG, omit_empty=True),
    partial=Key("partial", FLAG, omit_empty=True),
    maybe_exclusive=Key("maybe_exclusive", TEXTS, omit_empty=True),
    amounts=Key("amounts", _AMOUNTS),
    date_part=Key("date", _DATE_PART),
)


def _load_variable(value: Json, path: str) -> Variable:
    variable = _VARIABLE.load(value, path)
    states, edges = variable.states, variable.edges
    require(bool(states) == variable.discrete, path, "must have states if, and only if, it is discrete")
    require(len(set(states)) == len(states), f"{path}.states", "repeats a state")
    require(variable.domain == "continuous" or not variable.whole, f"{path}.whole", "is only for a number")
    if edges is not None:
        rising = all(low < high for low, high in pairwise(edges))
        require(
            rising and len(edges) + 1 == len(states),
            f"{path}.bin_edges",
            "must rise, one between each two states",
        )
    return variable


VARIABLE = Codec(_VARIABLE.dump, _load_variable)


def dump_states(variable: Variable, states: Sequence[int]) -> tuple[str, ...]:
    return tuple(variable.states[state] for state in states)


def load_states(names: Sequence[str], variable: Variable, path: str) -> tuple[int, ...]:
    """The reverse of `dump_states`."""
    positions = variable.spellings.exact
    known = all(name in positions for name in names) and len(set(names)) == len(names)
    require(known, path, f"must name different states of {variable.name}")
    return tuple(positions[name] for name in names)


def load_positions(names: Sequence[str], positions: Mapping[str, int], path: str) -> tuple[int, ...]:
    """Where the variables of these names stand."""
    known = all(name in positions for name in names) and len(set(names)) == len(names)
    require(known, path, "must name different variables")
    return tuple(positions[name] for name in names)


class SavedFamily(NamedTuple):
    """The variable that a saved CPD or its statistics belong to, and its parents."""

    variable: Variable
    parents: tuple[Variable, ...]

    @property
    def parent_sizes(self) -> tuple[int, ...]:
        return tuple(len(parent.states) for parent in self.parents)

    def array(self, values: Fields, key: str, path: str, *last_axes: int) -> NDArray[Any]:
        """The flat list `values[key]`, with an axis for each parent and then `last_axes`."""
        require(len(self.parents) < MAX_AXES, path, "has too many parents")
        flat = np.asarray(values[key])
        shape = (*self.parent_sizes, *last_axes)
        needed = math.prod(shape)
        require(len(flat) == needed, f"{path}.{key}", f"has {len(flat):,} entries, and needs {needed:,}")
        return flat.reshape(shape)

    def optional_array(self, values: Fields, key: str, path: str, *last_axes: int) -> NDArray[Any] | None:
        return self.array(values, key, path, *last_axes) if key in values else None

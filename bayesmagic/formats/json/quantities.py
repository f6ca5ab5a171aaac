"""Quantities in JSON: a parent's name, `{"number": …}`, `{"signs": …, "operands": …}` or `{"count": …}`."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from typing import get_args

from bayesmagic.common.config import MAX_NESTING
from bayesmagic.common.numbers import try_number
from bayesmagic.formats.json.codec import (
    RAW,
    TEXT,
    TEXTS,
    InvalidJson,
    Json,
    fields,
    list_of,
    one_of,
    require,
)
from bayesmagic.formats.json.variables import dump_states, load_states
from bayesmagic.model.evidence import Is, counted_event, indicator
from bayesmagic.model.quantities import Compound, Constant, Count, Operator, Quantity, ValueOf, numbers_of
from bayesmagic.model.variables import Variable, simplest

_STATES_KEYS = fields({"variable": TEXT, "states": TEXTS}, {})
_OPERATION_KEYS = fields({"signs": list_of(one_of(*get_args(Operator))), "operands": list_of(RAW)}, {})
_ALIKE = ({"+", "-"}, {"*", "/"}, {"max"}, {"min"})  # the signs that one operation may mix


def dump_is(event: Is, parents: Sequence[Variable]) -> Json:
    parent = parents[event.variable]
    return _STATES_KEYS.dump({"variable": parent.name, "states": dump_states(parent, sorted(event.states))})


def load_is(value: Json, parents: Sequence[Variable], path: str) -> Is:
    saved = _STATES_KEYS.load(value, path)
    parent = parent_named(saved["variable"], parents, f"{path}.variable")
    return Is(parent, frozenset(load_states(saved["states"], parents[parent], f"{path}.states")))


def parent_named(name: str, parents: Sequence[Variable], path: str) -> int:
    for position, parent in enumerate(parents):
        if parent.name == name:
            return position
    raise InvalidJson(path, "must name a parent")


def dump_quantity(quantity: Quantity, parents: Sequence[Variable]) -> Json:
    if isinstance(quantity, ValueOf):
        return parents[quantity.variable].name
    if isinstance(quantity, Constant):
        return {"number": str(Fraction(quantity.value))}
    if isinstance(quantity, Count):
        return {"count": [dump_is(counted_event(part), parents) for part in quantity.operands]}
    return {
        "signs": list(quantity.signs),
        "operands": [dump_quantity(part, parents) for part in quantity.operands],
    }


def load_quantity(value: Json, parents: Sequence[Variable], path: str, depth: int = 0) -> Quantity:
    require(depth <= 2 * MAX_NESTING, path, "is nested too deep")
    if isinstance(value, str):
        parent = parent_named(value, parents, path)
        if numbers := numbers_of(parents[parent]):
            return ValueOf(parent, numbers)
        raise InvalidJson(path, "must name a variable whose states are numbers")
    keys = list(value) if isinstance(value, dict) else None
    if keys == ["number"]:
        if number := try_number(TEXT.load(value["number"], f"{path}.number")):
            return Constant(simplest(number.value))
        raise InvalidJson(f"{path}.number", "must be a number or a fraction")
    if keys == ["count"] and not depth:
        items = list_of(RAW).load(value["count"], f"{path}.count")
        require(items, f"{path}.count", "must be a list of events")
        events = [load_is(item, parents, f"{path}.count[{i}]") for i, item in enumerate(items)]
        return Count(tuple(indicator(event, len(parents[event.variable].states)) for event in events))
    saved = _OPERATION_KEYS.load(value, path)
    operands = tuple(
        load_quantity(item, parents, f"{path}.operands[{i}]", depth + 1)
        for i, item in enumerate(saved["operands"])
    )
    operation = Compound(operands, tuple(saved["signs"]))
    require(_is_well_formed(operation), f"{path}.signs", "do not fit the operands")
    return operation


def _is_well_formed(operation: Compound) -> bool:
    operands, signs = operation.operands, operation.signs
    if len(operands) == 1:
        return signs in (("-",), ("abs",))
    if signs == ("^",) and len(operands) == 2:
        return isinstance(operands[1], Constant) and operands[1].value.denominator == 1
    return len(signs) == len(operands) - 1 and any(alike.issuperset(signs) for alike in _ALIKE)

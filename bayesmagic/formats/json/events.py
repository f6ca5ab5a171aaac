"""Events in JSON: some states of a variable, a comparison, or `not`, `and` or `or` of other events."""

from __future__ import annotations

from bayesmagic.common.config import MAX_NESTING
from bayesmagic.formats.json.codec import RAW, Fields, InvalidJson, Json, fields, one_of, require
from bayesmagic.formats.json.quantities import dump_is, dump_quantity, load_is, load_quantity, parent_named
from bayesmagic.model.evidence import And, Event, Is, Not, Or
from bayesmagic.model.quantities import Count
from bayesmagic.model.relations import SIGNS, Relation, relation_between
from bayesmagic.model.variables import Variable

_DEEPEST_EVENT = 2 * MAX_NESTING + 10  # the language allows a `not` at each bracket
_RELATION_KEYS = fields({"left": RAW, "sign": one_of(*SIGNS), "right": RAW}, {})


def dump_event(event: Event, variables: tuple[Variable, ...]) -> Json:
    if isinstance(event, Is):
        return dump_is(event, variables)
    if isinstance(event, Relation):
        left, right = (dump_quantity(side, variables) for side in (event.left, event.right))
        return _RELATION_KEYS.dump({"left": left, "sign": event.sign, "right": right})
    if isinstance(event, Not):
        return {"not": dump_event(event.part, variables)}
    return {"and" if isinstance(event, And) else "or": [dump_event(part, variables) for part in event.parts]}


def load_event(saved: Json, variables: tuple[Variable, ...], path: str) -> Event:
    def load(value: Json, place: str, depth: int) -> Event:
        require(depth <= _DEEPEST_EVENT, path, "is nested too deep")
        keys = list(value) if isinstance(value, dict) else None
        if keys == ["not"]:
            return Not(load(value["not"], f"{place}.not", depth + 1))
        if keys in (["and"], ["or"]):
            ((word, items),) = value.items()
            require(isinstance(items, list) and items, f"{place}.{word}", "must be a list of events")
            parts = [load(item, f"{place}.{word}[{i}]", depth + 1) for i, item in enumerate(items)]
            return And(tuple(parts)) if word == "and" else Or(tuple(parts))
        if keys and "sign" in keys:
            return _load_relation(_RELATION_KEYS.load(value, place), variables, place)
        return load_is(value, variables, place)

    return load(saved, path, 0)


def _load_relation(saved: Fields, parents: tuple[Variable, ...], path: str) -> Relation:
    sides, sign = ("left", "right"), saved["sign"]
    if not all(isinstance(saved[side], str) for side in sides):
        left, right = (load_quantity(saved[side], parents, f"{path}.{side}") for side in sides)
        is_plain = not isinstance(right, Count) and (sign == ">=" or not isinstance(left, Count))
        require(is_plain, path, "must have its count on the left of >=")
        return Relation(left, sign, right)
    first, second = (parent_named(saved[side], parents, f"{path}.{side}") for side in sides)
    if relation := relation_between(parents, first, sign, second):
        return relation
    raise InvalidJson(path, "must compare variables that have numbers, or states in common")
